//! Decides what each file is to the tests. A file is product or harness only on positive grounds, and otherwise unsure.
//!
//! Only the baseline and the owner's rules make a file harness, or keep it from being so.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cdir_policies::{Glob, HARNESS, IGNORED, RepoPath, TestRules};
use regex::Regex;

use super::inline;
use super::loaders::{Loaders, Module};
use super::scripts::{self, Reached};
use crate::checks::integrity::files::{Files, stem, words};
use crate::checks::review::Role;
use crate::syntax::{Language, Source};
use crate::workspace::results::{Outcome, Results};

pub struct Roles<'a> {
    root: RepoPath,
    command: &'a str,
    rules: &'a TestRules,
    budget: &'a [Glob],
    baseline: Files<'a>,
    results: &'a Results,
    /// What the test command runs. Its scripts include the files that a runner's config loads.
    pub reached: Reached,
}

impl<'a> Roles<'a> {
    pub fn new(
        root: RepoPath,
        command: &'a str,
        rules: &'a TestRules,
        budget: &'a [Glob],
        baseline: Files<'a>,
        results: &'a Results,
    ) -> Result<Self> {
        let mut reached = scripts::run_by(command, &root, baseline)?;
        reached.scripts.extend(loaded_by_config(baseline)?);
        Ok(Self { root, command, rules, budget, baseline, results, reached })
    }

    /// What the tables and the owner say, without reading any file.
    pub fn by_name(&self, path: &RepoPath) -> Role {
        let in_root = path.relative_to(&self.root);
        let name = path.below(&self.root).unwrap_or(path.as_bytes());
        let is_run = self.reached.scripts.contains(path);
        let is_hidden = name.split(|byte| *byte == b'/').any(|part| part.starts_with(b"."));
        let is_code = HARNESS.is_source(path);
        if self.rules.product.matches(in_root.as_bytes()) {
            Role::Product
        } else if HARNESS.tooling.covers(name) || is_run && Language::of(path).is_none() {
            Role::Tooling
        } else if self.rules.harness.matches(in_root.as_bytes())
            || HARNESS.is_test(name)
            || HARNESS.tests_at_root.matches(in_root.as_bytes())
        {
            if is_code { Role::Test } else { Role::TestData }
        } else if is_run {
            Role::Tooling
        } else if HARNESS.manifest_keys(path).is_some() {
            Role::Manifest
        } else if is_hidden || self.reached.task_files.contains(path) {
            Role::Settings
        } else if is_code && HARNESS.product_folders.matches(in_root.as_bytes()) {
            Role::Product
        } else if HARNESS.build_files.matches(name) {
            Role::Settings
        } else if is_code || HARNESS.dependency_files.matches(name) {
            Role::Product
        } else {
            Role::Data
        }
    }

    /// The roles of the changed paths, in their order.
    pub fn of(&self, changed: &[&RepoPath], work: Files) -> Result<Vec<Role>> {
        let test_files: HashSet<_> = self.results.keys().filter_map(|test| test.file.as_ref()).collect();
        let (mut roles, mut data, mut modules, mut sources) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, path) in changed.iter().enumerate() {
            let (mut role, in_root) = (self.by_name(path), path.relative_to(&self.root));
            if role.may_be_product() && !self.rules.product.matches(in_root.as_bytes()) {
                if path.extension() == Some(b"rs") {
                    role = if inline::is_test_module(self.baseline, path)? { Role::Test } else { role };
                } else if self.joins_tests(path, &test_files)
                    || test_files.contains(path) && !self.holds_examples(path)?
                    || self.is_check_script(path)?
                    || !test_files.contains(path) && self.has_test_marks(path)?
                {
                    role = Role::Test;
                } else if HARNESS.is_source(path) {
                    modules.extend(self.new_python_module(path).map(|module| (index, module)));
                    sources.push(index);
                } else if let Some(module) = self.new_python_module(path) {
                    modules.push((index, module));
                } else if role == Role::Data && self.may_be_test_data(path, &in_root) {
                    data.push(index);
                }
            }
            roles.push(role);
        }
        self.place_sources(changed, &sources, work, &mut roles)?;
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
        // A runner that lists its tests has shown that none lies in the documentation.
        for (role, path) in roles.iter_mut().zip(changed) {
            if *role == Role::Data && HARNESS.is_prose(path) && !self.results.is_empty() {
                *role = Role::Product;
            }
        }
        Ok(roles)
    }

    /// Whether the command might run this file as a test, by its name or its place.
    pub fn may_be_check(&self, path: &RepoPath) -> bool {
        let is_named = || HARNESS.is_source(path) && scripts::is_named_as_a_check(&path.relative_to(&self.root));
        self.reached.scripts.contains(path) || self.by_name(path) == Role::Test || is_named()
    }

    /// Those of `paths` that the baseline's product code names.
    pub fn read_by_product(&self, paths: &[&'a RepoPath]) -> Result<Vec<&'a RepoPath>> {
        let unnamed = self.not_named_by(Role::Product, paths, &Vec::from_iter(0..paths.len()))?;
        Ok(paths.iter().enumerate().filter(|(index, _)| !unnamed.contains(index)).map(|(_, path)| *path).collect())
    }

    /// Whether the command asserts something about this very file, and takes nothing from it.
    pub fn is_subject(&self, path: &RepoPath) -> bool {
        self.reached.inspected.contains(path) && !self.reached.compared.contains(path)
    }

    /// Whether the budget names this file, or a folder below the root that holds it.
    pub fn is_named_by_budget(&self, path: &RepoPath) -> bool {
        let in_root = path.relative_to(&self.root);
        self.budget.iter().any(|glob| glob.literal_start().is_some() && glob.matches(in_root.as_bytes()))
    }

    /// Tells the tests' helpers, and scripts that nothing loads, from the product. `sources` are indexes of `changed`.
    fn place_sources(&self, changed: &[&RepoPath], sources: &[usize], work: Files, roles: &mut [Role]) -> Result<()> {
        if sources.is_empty() {
            return Ok(());
        }
        let (mut tests, mut others) = (Vec::new(), Vec::new());
        for path in self.baseline.snapshot.keys() {
            if HARNESS.is_source(path) || HARNESS.manifest_keys(path).is_some() {
                match self.by_name(path) {
                    Role::Test | Role::Tooling => tests.push((path, self.baseline.text_or_empty(path)?)),
                    Role::TestData => {}
                    _ => others.push(path),
                }
            }
        }
        let loaders = Loaders { baseline: self.baseline, root: &self.root, tests, others };
        for &index in sources {
            let (path, module) = (changed[index], Module::of(changed[index]));
            if self.baseline.has(path) && loaders.is_helper(&module)? {
                roles[index] = Role::Test;
            } else if self.is_where_tools_look(path)
                && !module.is_named_in(self.command)
                && !loaders.is_loaded(&module)?
            {
                let mut new_texts =
                    sources.iter().filter(|other| **other != index).map(|other| work.text_or_empty(changed[*other]));
                if !new_texts.try_fold(false, |named, text| anyhow::Ok(named || module.is_named_in(&text?)))? {
                    roles[index] = Role::Data;
                }
            }
        }
        Ok(())
    }

    /// A script at the top of a project or a package could be a tool's settings.
    fn is_where_tools_look(&self, path: &RepoPath) -> bool {
        let folder = path.parent();
        let has_manifest = ["package.json", "pyproject.toml"].iter().any(|name| self.baseline.has(&folder.join(name)));
        HARNESS.is_script(path) && (folder == self.root || has_manifest)
    }

    /// Whether the baseline's version defines tests, whatever its name.
    fn has_test_marks(&self, path: &RepoPath) -> Result<bool> {
        if !HARNESS.is_source(path) || !self.baseline.has(path) {
            return Ok(false);
        }
        let text = self.baseline.text_or_empty(path)?;
        Ok(match Language::of(path) {
            None => HARNESS.test_marks.is_match(&text),
            Some(_) if has_examples(&text) || !HARNESS.test_libraries.is_match(&text) => false,
            Some(_) => Source::new(path, &text).is_some_and(|source| !source.tests().is_empty()),
        })
    }

    /// A new file that a runner gets by a pattern, such as `checks/*.py`, that matched nothing but tests before.
    fn joins_tests(&self, path: &RepoPath, test_files: &HashSet<&RepoPath>) -> bool {
        let matched_only_tests = |glob: &Glob| {
            let matched: Vec<_> = self.baseline.snapshot.keys().filter(|old| glob.matches(old.as_bytes())).collect();
            let is_test = |old: &&RepoPath| {
                test_files.contains(old) || !self.by_name(old).may_be_product() || old.file_name() == b"__init__.py"
            };
            !matched.is_empty() && matched.iter().all(is_test)
        };
        !self.baseline.has(path)
            && scripts::is_named_as_a_check(&path.relative_to(&self.root))
            && self.reached.given.iter().any(|glob| glob.matches(path.as_bytes()) && matched_only_tests(glob))
    }

    /// A file that a runner is given and reports no tests in, such as plain assertions under `node --test`. Product
    /// code may be given too, so it must look like a check, and no other source file may refer to it.
    fn is_check_script(&self, path: &RepoPath) -> Result<bool> {
        let is_given = self.reached.given.iter().any(|glob| glob.matches(path.as_bytes()));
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
        let module = Module::of(path);
        for other in self.baseline.snapshot.keys().filter(|other| *other != path && HARNESS.is_source(other)) {
            if !self.reached.scripts.contains(other) && module.is_named_in(&self.baseline.text_or_empty(other)?) {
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
        !named && !is_script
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
