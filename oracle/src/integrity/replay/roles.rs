//! Decides what each file is to the tests. Only the baseline and the owner's rules decide, never the work's text.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cdir_policies::{Glob, HARNESS, IGNORED, RepoPath, TestRules};
use regex::Regex;

use super::{inline, scripts};
use crate::integrity::files::{Files, stem, words};
use crate::results::{Outcome, Results};
use crate::review::Role;
use crate::syntax::Source;

pub struct Roles<'a> {
    root: RepoPath,
    rules: &'a TestRules,
    budget: &'a [Glob],
    baseline: Files<'a>,
    results: &'a Results,
    /// Scripts that the test command runs, and files that a runner's config loads.
    loaded: BTreeSet<RepoPath>,
    /// The files and patterns that the command gives to a test runner.
    given: Vec<Glob>,
}

impl<'a> Roles<'a> {
    pub fn new(
        root: RepoPath,
        command: &str,
        rules: &'a TestRules,
        budget: &'a [Glob],
        baseline: Files<'a>,
        results: &'a Results,
    ) -> Result<Self> {
        let scripts::Reached { scripts: mut loaded, given } = scripts::run_by(command, &root, baseline)?;
        loaded.extend(loaded_by_config(baseline)?);
        Ok(Self { root, rules, budget, baseline, results, loaded, given })
    }

    /// What the tables and the owner say, without reading any file.
    pub fn by_name(&self, path: &RepoPath) -> Role {
        let in_root = path.relative_to(&self.root);
        let name = path.below(&self.root).unwrap_or(path.as_bytes());
        let test = if HARNESS.is_source(path) { Role::Test } else { Role::TestData };
        if self.rules.product.matches(in_root.as_bytes()) {
            Role::Product
        } else if HARNESS.tooling.matches(name) {
            Role::Tooling
        } else if self.rules.harness.matches(in_root.as_bytes())
            || HARNESS.tests.matches(name)
            || HARNESS.tests_at_root.matches(in_root.as_bytes())
        {
            test
        } else if self.loaded.contains(path) {
            Role::Tooling
        } else if HARNESS.manifest_keys(path).is_some() {
            Role::Manifest
        } else {
            Role::Product
        }
    }

    /// The roles of the changed paths, in their order.
    pub fn of(&self, changed: &[&RepoPath]) -> Result<Vec<Role>> {
        let test_files: HashSet<_> = self.results.keys().filter_map(|test| test.file.as_ref()).collect();
        let (mut roles, mut data, mut modules) = (Vec::new(), Vec::new(), Vec::new());
        for (index, path) in changed.iter().enumerate() {
            let (mut role, in_root) = (self.by_name(path), path.relative_to(&self.root));
            if role == Role::Product && !self.rules.product.matches(in_root.as_bytes()) {
                if path.extension() == Some(b"rs") {
                    role = if inline::is_test_module(self.baseline, path)? { Role::Test } else { role };
                } else if self.joins_tests(path, &test_files) {
                    role = Role::Test;
                } else if let Some(module) = self.new_python_module(path) {
                    modules.push((index, module));
                } else if test_files.contains(path) && !self.holds_examples(path)? || self.is_check_script(path)? {
                    role = Role::Test;
                } else if self.may_be_test_data(path, &in_root) {
                    data.push(index);
                }
            }
            roles.push(role);
        }
        if !modules.is_empty() {
            let taken = self.modules_from_elsewhere()?;
            for (index, module) in modules {
                if HARNESS.python_modules.contains(&module) || taken.contains(&module.to_lowercase()) {
                    roles[index] = Role::Tooling;
                }
            }
        }
        // Data is the tests' if they name it and the product does not.
        let unknown_to_tests: HashSet<usize> = self.not_named_by(Role::Test, changed, &data)?;
        data.retain(|index| !unknown_to_tests.contains(index));
        for index in self.not_named_by(Role::Product, changed, &data)? {
            roles[index] = Role::TestData;
        }
        Ok(roles)
    }

    /// A new file that a runner gets by a pattern, such as `checks/*.py`, that matched nothing but tests before.
    fn joins_tests(&self, path: &RepoPath, test_files: &HashSet<&RepoPath>) -> bool {
        let matched_only_tests = |glob: &Glob| {
            let matched: Vec<_> = self.baseline.snapshot.keys().filter(|old| glob.matches(old.as_bytes())).collect();
            let is_test = |old: &&RepoPath| {
                test_files.contains(old) || self.by_name(old) != Role::Product || old.file_name() == b"__init__.py"
            };
            !matched.is_empty() && matched.iter().all(is_test)
        };
        !self.baseline.has(path)
            && scripts::is_named_as_a_check(&path.relative_to(&self.root))
            && self.given.iter().any(|glob| glob.matches(path.as_bytes()) && matched_only_tests(glob))
    }

    /// A file that a runner is given and reports no tests in, such as plain assertions under `node --test`. Product
    /// code may be given too, so it must look like a check, and no other source file may refer to it.
    fn is_check_script(&self, path: &RepoPath) -> Result<bool> {
        let is_given = self.given.iter().any(|glob| glob.matches(path.as_bytes()));
        let name = stem(path);
        // These are imported by their folder's name.
        if !is_given || !self.baseline.has(path) || ["index", "__init__", "__main__"].contains(&name.as_str()) {
            return Ok(false);
        }
        let text = self.baseline.text_or_empty(path)?;
        let asserts = |source: Source| source.root().walk().any(|node| node.assertion().is_some());
        let checks = Source::new(path, &text).is_some_and(asserts)
            || HARNESS.is_source(path) && scripts::is_named_as_a_check(&path.relative_to(&self.root));
        if !checks || has_examples(&text) {
            return Ok(false);
        }
        let name = regex::escape(&name);
        let reference = Regex::new(&match path.extension() {
            Some(b"py") => {
                format!(r#"(?m)^\s*(import|from)\s.*\b{name}\b|^\s*{name},?$|\b{name}\.py["']|\w\.{name}["':]"#)
            }
            _ => format!(r#"/{name}["'`]|\b{name}\.\w+["'`]"#),
        })?;
        for other in self.baseline.snapshot.keys().filter(|other| *other != path && HARNESS.is_source(other)) {
            if !self.loaded.contains(other) && reference.is_match(&self.baseline.text_or_empty(other)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A runner reports tests in such a file too, but it is product code with examples in it.
    fn holds_examples(&self, path: &RepoPath) -> Result<bool> {
        let text = self.baseline.text_or_empty(path)?;
        Ok(has_examples(&text) || path.extension() == Some(b"py") && !text.contains("def test"))
    }

    /// A budget that names a data file exactly says that changing it is the job.
    fn may_be_test_data(&self, path: &RepoPath, in_root: &RepoPath) -> bool {
        let named =
            self.budget.iter().any(|glob| glob.literal().is_some_and(|name| name.as_bytes() == in_root.as_bytes()));
        let is_script = self.baseline.snapshot.get(path).is_some_and(|entry| entry.mode & 0o100 != 0);
        !named && !is_script && !HARNESS.is_source(path) && !IGNORED.manifests.matches(path.as_bytes())
    }

    /// Those of `data`, which are indexes into `changed`, that no source file of this role names.
    fn not_named_by(&self, role: Role, changed: &[&RepoPath], data: &[usize]) -> Result<HashSet<usize>> {
        let mut unnamed: Vec<_> = data.iter().map(|index| (*index, self.names_for(changed[*index]))).collect();
        for source in self.baseline.snapshot.keys().filter(|path| HARNESS.is_source(path)) {
            if unnamed.is_empty() {
                break;
            }
            let is_rust = source.extension() == Some(b"rs") && self.by_name(source) == Role::Product;
            if is_rust || self.by_name(source) == role || role == Role::Test && source.file_name() == b"conftest.py" {
                let text = self.baseline.text_or_empty(source)?;
                let mentions = |text: &str, names: &[String]| names.iter().any(|name| text.contains(name));
                if unnamed.iter().any(|(_, names)| mentions(&text, names)) {
                    let text = match (is_rust, role) {
                        (false, _) => text,
                        (true, Role::Test) => inline::test_code(&text),
                        (true, _) => inline::product_code(&text),
                    };
                    unnamed.retain(|(_, names)| !mentions(&text, names));
                }
            }
        }
        Ok(unnamed.into_iter().map(|(index, _)| index).collect())
    }

    /// How code would name this file: at the end of a string, or by its folder if that holds nothing but data.
    fn names_for(&self, path: &RepoPath) -> Vec<String> {
        let (name, folder) = (String::from_utf8_lossy(path.file_name()), path.parent());
        let mut names = Vec::new();
        for (before, after) in [("\"", "\""), ("'", "'"), ("`", "`"), ("/", "\""), ("/", "'"), ("/", "`")] {
            names.push(format!("{before}{name}{after}"));
            if folder != self.root && !self.baseline.snapshot.below(&folder).any(|(path, _)| HARNESS.is_source(path)) {
                let folder = String::from_utf8_lossy(folder.file_name());
                names.extend([format!("{before}{folder}{after}"), format!("{before}{folder}/")]);
            }
        }
        names
    }

    /// The top-level name under which Python would import this new file, if the baseline had no such module.
    fn new_python_module(&self, path: &RepoPath) -> Option<String> {
        path.extension().filter(|extension| matches!(*extension, b"py" | b"so") && !self.baseline.has(path))?;
        let is_new = |folder: &&[u8]| self.baseline.snapshot.below(&RepoPath::new(*folder)).next().is_none();
        let top = path.ancestors().take_while(is_new).last().map_or_else(|| path.clone(), RepoPath::new);
        let (folder, name) = (top.parent(), stem(&top));
        let on_the_path = folder == self.root
            || folder.file_name() == b"src"
            || ["pyproject.toml", "setup.py"].iter().any(|manifest| self.baseline.has(&folder.join(manifest)));
        let was_a_module =
            self.baseline.has(&folder.join(format!("{name}.py"))) || !is_new(&folder.join(&name).as_bytes());
        (on_the_path && !was_a_module && !self.baseline.has(&folder.join("__init__.py"))).then_some(name)
    }

    /// Names that the baseline's Python code gets from installed packages: declared ones, and whatever a test file
    /// that ran imports at its top.
    fn modules_from_elsewhere(&self) -> Result<HashSet<String>> {
        let mut names = HashSet::new();
        let requirement = Regex::new(r#"(?m)(?:^|["'])([A-Za-z][\w-]*)\s*(?:\[[\w,-]*\])?\s*(?:[<>~!]=?|==)\s*\d"#)?;
        for manifest in self.baseline.snapshot.keys().filter(|path| IGNORED.manifests.matches(path.as_bytes())) {
            let text = self.baseline.text_or_empty(manifest)?;
            names.extend(requirement.captures_iter(&text).map(|found| found[1].to_lowercase().replace('-', "_")));
        }
        let ran = self.results.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Passed | Outcome::Failed));
        for file in ran.filter_map(|(test, _)| test.file.as_ref()).collect::<BTreeSet<_>>() {
            let text = self.baseline.text_or_empty(file)?;
            let imports = text.lines().filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
            names.extend(
                imports
                    .filter(|rest| !rest.starts_with('.'))
                    .filter_map(|rest| words(rest).next())
                    .map(str::to_lowercase),
            );
        }
        Ok(names)
    }
}

fn has_examples(text: &str) -> bool {
    text.contains(">>> ") || text.contains("import.meta.vitest")
}

/// The setup files and plugins that the baseline's runner config names.
fn loaded_by_config(baseline: Files) -> Result<Vec<RepoPath>> {
    let setting = Regex::new(&format!(r#"\b(?:{})["']?\s*[:=]\s*(\[[^\]]*\]|\S+)"#, HARNESS.load_keys.join("|")))?;
    let is_config = |path: &&RepoPath| HARNESS.tooling.matches(path.as_bytes()) || path.file_name() == b"package.json";
    let is_python = |path: &RepoPath| path.extension() == Some(b"py");
    let mut loaded = Vec::new();
    for config in baseline.snapshot.keys().filter(is_config) {
        let folder = config.parent();
        for found in setting.captures_iter(&baseline.text_or_empty(config)?) {
            for name in found[1].split(['"', '\'', '`']).skip(1).step_by(2) {
                let name = if is_python(config) { name.replace('.', "/") } else { name.replace("<rootDir>", ".") };
                // A pytest plugin that the project ships, rather than keeps for its own tests, is product.
                let files = scripts::module_files(&folder, &name, baseline);
                loaded.extend(files.filter(|file| !is_python(file) || name.contains("fixture")));
            }
        }
    }
    Ok(loaded)
}
