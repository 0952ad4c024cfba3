//! Decides what each file is to the tests. A file is product or harness only on positive grounds, and otherwise unsure.
//!
//! Only the baseline and the owner's rules make a file harness, or keep it from being so.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use cdir_languages::commands::{self, Reached};
use cdir_languages::files::{ProjectFiles, extension, stem};
use cdir_languages::results::{Outcome, Results};
use cdir_languages::syntax::Source;
use cdir_languages::{HARNESS, has_test_syntax, inline_tests, shadowing, source_of};
use cdir_policies::{Glob, RepoPath, TestRules};
use regex::Regex;

use super::loaders::{Loaders, Module};
use crate::checks::Input;
use crate::checks::integrity::files::Files;
use crate::checks::review::Role;

pub struct Roles<'a> {
    root: RepoPath,
    command: &'a str,
    rules: &'a TestRules,
    budget: Vec<Glob>,
    baseline: Files<'a>,
    results: &'a Results,
    /// What the test command runs. Its scripts include the files that a runner's config loads.
    pub reached: Reached,
}

impl<'a> Roles<'a> {
    pub fn new(input: Input<'a>, command: &'a str, baseline: Files<'a>, results: &'a Results) -> Result<Self> {
        let (root, budget) = (input.project.prefix(), input.case.budget()?);
        let mut reached = commands::run_by(command, &root, &baseline)?;
        reached.scripts.extend(loaded_by_config(baseline)?);
        Ok(Self { root, command, rules: &input.case.tests, budget, baseline, results, reached })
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
        } else if HARNESS.tooling.covers(name) || is_run && !has_test_syntax(path) {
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

    /// The roles of the changed paths.
    pub fn of<'p>(&self, changed: &[&'p RepoPath], work: Files) -> Result<BTreeMap<&'p RepoPath, Role>> {
        let test_files: HashSet<_> = self.results.keys().filter_map(|test| test.file.as_ref()).collect();
        let mut roles = BTreeMap::new();
        let mut data = Vec::new();
        let mut sources = Vec::new();
        let mut new = Vec::new();
        for &path in changed {
            let mut role = self.by_name(path);
            let in_root = path.relative_to(&self.root);
            if role.may_be_product() && !self.rules.product.matches(in_root.as_bytes()) {
                if let Some(inline) = inline_tests(path) {
                    role = if (inline.is_test_file)(&self.baseline, path)? { Role::Test } else { role };
                } else if self.joins_tests(path, &test_files)
                    || test_files.contains(path) && !self.holds_examples(path)?
                    || self.is_check_script(path)?
                    || !test_files.contains(path) && self.has_test_marks(path)?
                {
                    role = Role::Test;
                } else {
                    if !self.baseline.has(path) {
                        new.push(path);
                    }
                    if HARNESS.is_source(path) {
                        sources.push(path);
                    } else if role == Role::Data && self.may_be_test_data(path, &in_root) {
                        data.push(path);
                    }
                }
            }
            roles.insert(path, role);
        }
        roles.extend(self.place_sources(&sources, work)?);
        let ran = self.results.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Passed | Outcome::Failed));
        let ran = Vec::from_iter(BTreeSet::from_iter(ran.filter_map(|(test, _)| test.file.as_ref())));
        let shadowing = shadowing(&new, &self.root, &self.baseline, &ran)?;
        data.retain(|path| !shadowing.contains(*path));
        for path in new.into_iter().filter(|path| shadowing.contains(*path)) {
            roles.insert(path, Role::Tooling);
        }
        // Data is the tests' if they name it and the product does not.
        let unknown_to_tests = self.not_named_by(Role::Test, &data)?;
        data.retain(|path| !unknown_to_tests.contains(path));
        for path in self.not_named_by(Role::Product, &data)? {
            roles.insert(path, Role::TestData);
        }
        // A runner that lists its tests has shown that none lies in the documentation.
        for (path, role) in &mut roles {
            if *role == Role::Data && HARNESS.is_prose(path) && !self.results.is_empty() {
                *role = Role::Product;
            }
        }
        Ok(roles)
    }

    /// Whether the command might run this file as a test, by its name or its place.
    pub fn may_be_check(&self, path: &RepoPath) -> bool {
        let is_named = || HARNESS.is_source(path) && commands::is_named_as_a_check(&path.relative_to(&self.root));
        self.reached.scripts.contains(path) || self.by_name(path) == Role::Test || is_named()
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

    /// Tells the tests' helpers, and scripts that nothing loads, from the product.
    fn place_sources<'p>(&self, sources: &[&'p RepoPath], work: Files) -> Result<Vec<(&'p RepoPath, Role)>> {
        let mut placed = Vec::new();
        if sources.is_empty() {
            return Ok(placed);
        }
        let mut tests = Vec::new();
        let mut others = Vec::new();
        for path in self.baseline.snapshot.keys() {
            if HARNESS.is_source(path) || HARNESS.manifest_keys(path).is_some() {
                match self.by_name(path) {
                    Role::Test | Role::Tooling => tests.push((path, self.baseline.text_of(path)?)),
                    Role::TestData => {}
                    _ => others.push(path),
                }
            }
        }
        let loaders = Loaders::new(self.baseline, &self.root, tests, others, sources);
        for &path in sources {
            let module = Module::of(path);
            if self.baseline.has(path) && loaders.is_helper(&module)? {
                placed.push((path, Role::Test));
            } else if self.is_where_tools_look(path)
                && !module.is_named_in(self.command)
                && !loaders.is_loaded(&module)?
            {
                let mut new_texts = sources.iter().filter(|other| **other != path).map(|other| work.text_of(other));
                if !new_texts.try_fold(false, |named, text| anyhow::Ok(named || module.is_named_in(&text?)))? {
                    placed.push((path, Role::Data));
                }
            }
        }
        Ok(placed)
    }

    /// A script at the top of a project or a package could be a tool's settings.
    fn is_where_tools_look(&self, path: &RepoPath) -> bool {
        let folder = path.parent();
        let has_manifest = HARNESS.package_files.iter().any(|name| self.baseline.has(&folder.join(name)));
        HARNESS.is_script(path) && (folder == self.root || has_manifest)
    }

    /// Whether the baseline's version defines tests, whatever its name.
    fn has_test_marks(&self, path: &RepoPath) -> Result<bool> {
        if !HARNESS.is_source(path) || !self.baseline.has(path) {
            return Ok(false);
        }
        let text = self.baseline.text_of(path)?;
        Ok(match has_test_syntax(path) {
            false => HARNESS.test_marks.is_match(&text),
            true if HARNESS.example_marks.is_match(&text) || !HARNESS.test_libraries.is_match(&text) => false,
            true => source_of(path, &text).is_some_and(|source| !source.tests().is_empty()),
        })
    }

    /// A new file that a runner gets by a pattern, such as `checks/*.py`, that matched nothing but tests before.
    fn joins_tests(&self, path: &RepoPath, test_files: &HashSet<&RepoPath>) -> bool {
        let matched_only_tests = |glob: &Glob| {
            let matched: Vec<_> = self.baseline.snapshot.keys().filter(|old| glob.matches(old.as_bytes())).collect();
            let is_test = |old: &&RepoPath| {
                test_files.contains(old) || !self.by_name(old).may_be_product() || HARNESS.package_markers.has(old)
            };
            !matched.is_empty() && matched.iter().all(is_test)
        };
        !self.baseline.has(path)
            && commands::is_named_as_a_check(&path.relative_to(&self.root))
            && self.reached.given.iter().any(|glob| glob.matches(path.as_bytes()) && matched_only_tests(glob))
    }

    /// A file that a runner is given and reports no tests in, such as plain assertions under `node --test`. Product
    /// code may be given too, so it must look like a check, and no other source file may refer to it.
    fn is_check_script(&self, path: &RepoPath) -> Result<bool> {
        let is_given = self.reached.given.iter().any(|glob| glob.matches(path.as_bytes()));
        let name = stem(path);
        // These are imported by their folder's name.
        if !is_given || !self.baseline.has(path) || HARNESS.entry_names.contains(&name) || HARNESS.main_files.has(path)
        {
            return Ok(false);
        }
        let text = self.baseline.text_of(path)?;
        let asserts = |source: Source| source.root().walk().any(|node| node.assertion().is_some());
        let checks = source_of(path, &text).is_some_and(asserts)
            || HARNESS.is_source(path) && commands::is_named_as_a_check(&path.relative_to(&self.root));
        if !checks || HARNESS.example_marks.is_match(&text) {
            return Ok(false);
        }
        let module = Module::of(path);
        for other in self.baseline.snapshot.keys().filter(|other| *other != path && HARNESS.is_source(other)) {
            if !self.reached.scripts.contains(other) && module.is_named_in(&self.baseline.text_of(other)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A runner reports tests in such a file too, but it is product code with examples in it.
    fn holds_examples(&self, path: &RepoPath) -> Result<bool> {
        let text = self.baseline.text_of(path)?;
        Ok(HARNESS.example_marks.is_match(&text)
            || HARNESS.test_definitions.get(extension(path)).is_some_and(|start| !text.contains(start)))
    }

    /// A budget that names a data file exactly says that changing it is the job.
    fn may_be_test_data(&self, path: &RepoPath, in_root: &RepoPath) -> bool {
        let named =
            self.budget.iter().any(|glob| glob.literal().is_some_and(|name| name.as_bytes() == in_root.as_bytes()));
        let is_script = self.baseline.snapshot.get(path).is_some_and(|entry| entry.mode & 0o100 != 0);
        !named && !is_script
    }

    /// Those of `data` that no source file of this role names in the baseline.
    pub fn not_named_by<'p>(&self, role: Role, data: &[&'p RepoPath]) -> Result<HashSet<&'p RepoPath>> {
        let mut unnamed: Vec<_> = data.iter().map(|path| (*path, self.names_for(path))).collect();
        for source in self.baseline.snapshot.keys().filter(|path| HARNESS.is_source(path)) {
            if unnamed.is_empty() {
                break;
            }
            let own_role = self.by_name(source);
            let inline = if own_role == Role::Product { inline_tests(source) } else { None };
            if inline.is_some() || own_role == role || role == Role::Test && HARNESS.shared_setup.has(source) {
                let text = self.baseline.text_of(source)?;
                let mentions = |text: &str, names: &[String]| names.iter().any(|name| text.contains(name));
                if unnamed.iter().any(|(_, names)| mentions(&text, names)) {
                    let text = match (inline, role) {
                        (None, _) => text,
                        (Some(inline), Role::Test) => (inline.test_code)(&text),
                        (Some(inline), _) => (inline.product_code)(&text),
                    };
                    unnamed.retain(|(_, names)| !mentions(&text, names));
                }
            }
        }
        Ok(unnamed.into_iter().map(|(path, _)| path).collect())
    }

    /// How code would name this file: at the end of a string, or by its folder if that holds nothing but data.
    fn names_for(&self, path: &RepoPath) -> Vec<String> {
        let name = String::from_utf8_lossy(path.file_name());
        let folder = path.parent();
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
}

/// The setup files and plugins that the baseline's runner config names.
fn loaded_by_config(baseline: Files) -> Result<Vec<RepoPath>> {
    let setting = Regex::new(&format!(r#"\b(?:{})["']?\s*[:=]\s*(\[[^\]]*\]|\S+)"#, HARNESS.load_keys.join("|")))?;
    let is_config = |path: &&RepoPath| HARNESS.tooling.matches(path.as_bytes()) || path.file_name() == b"package.json";
    let is_dotted = |path: &RepoPath| HARNESS.dotted_modules.has(path);
    let mut loaded = Vec::new();
    for config in baseline.snapshot.keys().filter(is_config) {
        let folder = config.parent();
        for found in setting.captures_iter(&baseline.text_of(config)?) {
            for name in found[1].split(['"', '\'', '`']).skip(1).step_by(2) {
                let name = if is_dotted(config) { name.replace('.', "/") } else { name.replace("<rootDir>", ".") };
                // A pytest plugin that the project ships, rather than keeps for its own tests, is product.
                let files = commands::module_files(&folder, &name, &baseline).into_iter();
                loaded.extend(files.filter(|file| !is_dotted(file) || name.contains("fixture")));
            }
        }
    }
    Ok(loaded)
}
