//! Who loads a source file in the baseline: the product, only tests, or nothing that cdir can see.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_languages::files::{ProjectFiles, extension, stem, words};
use cdir_languages::syntax::Node;
use cdir_languages::{HARNESS, has_test_syntax, source_of};
use cdir_policies::RepoPath;
use regex::Regex;

use crate::checks::integrity::files::Files;

/// A source file, as other files would refer to it.
pub struct Module<'a> {
    path: &'a RepoPath,
    name: String,
    reference: OnceCell<Regex>,
}

/// The baseline's source files, on the two sides of the line.
pub struct Loaders<'a> {
    baseline: Files<'a>,
    root: &'a RepoPath,
    /// Each test file with its text.
    tests: Vec<(&'a RepoPath, String)>,
    /// What those are named after, in lower case.
    subjects: HashSet<String>,
    /// The places in `tests` of those that hold a word, for the keys of the modules that will be asked about.
    tests_by_key: HashMap<String, Vec<usize>>,
    others: Vec<&'a RepoPath>,
}

impl<'a> Module<'a> {
    pub fn of(path: &'a RepoPath) -> Self {
        let by_folder = HARNESS.entry_names.contains(&stem(path)) || HARNESS.folder_modules.has(path);
        let name = if by_folder { stem(&path.parent()) } else { stem(path) };
        Self { path, name, reference: OnceCell::new() }
    }

    fn reference(&self) -> Regex {
        let path = self.path;
        let escaped = regex::escape(&self.name);
        let pattern = match HARNESS.references.get(extension(path)) {
            Some(pattern) => pattern.replace("NAME", &escaped),
            _ if HARNESS.is_script(path) || has_test_syntax(path) => {
                format!(r#"[/"']{escaped}["'`]|/{escaped}/index\b|\b{escaped}\.(\w+\.)*[a-z]{{2,4}}(["'`\s)]|$)"#)
            }
            _ => format!(r"\b{escaped}\b"),
        };
        Regex::new(&pattern).expect("a file's name is short, and escaped")
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        !self.name.is_empty()
            && text.contains(&self.name)
            && self.reference.get_or_init(|| self.reference()).is_match(text)
    }

    /// A word that any text which names it must hold.
    fn key(&self) -> Option<&str> {
        words(&self.name).max_by_key(|word| word.len())
    }

    /// Whether `other` is part of the same module.
    fn includes(&self, other: &RepoPath) -> bool {
        other == self.path || HARNESS.folder_modules.has(self.path) && other.parent() == self.path.parent()
    }
}

impl<'a> Loaders<'a> {
    pub fn new(
        baseline: Files<'a>,
        root: &'a RepoPath,
        tests: Vec<(&'a RepoPath, String)>,
        others: Vec<&'a RepoPath>,
        asked_about: &[&RepoPath],
    ) -> Self {
        let keys = asked_about.iter().filter_map(|path| Module::of(path).key().map(String::from));
        let mut tests_by_key = HashMap::from_iter(keys.map(|key| (key, Vec::new())));
        for (place, (_, text)) in tests.iter().enumerate() {
            for word in words(text) {
                if let Some(places) = tests_by_key.get_mut(word).filter(|places| places.last() != Some(&place)) {
                    places.push(place);
                }
            }
        }
        let subjects = tests.iter().map(|(test, _)| subject_of(test).to_ascii_lowercase()).collect();
        Self { baseline, root, tests, subjects, tests_by_key, others }
    }

    /// The tests that refer to `module`.
    fn users(&self, module: &Module) -> Vec<&(&'a RepoPath, String)> {
        let mut users = match module.key().and_then(|key| self.tests_by_key.get(key)) {
            Some(places) => Vec::from_iter(places.iter().map(|place| &self.tests[*place])),
            None => Vec::from_iter(&self.tests),
        };
        users.retain(|(_, text)| module.is_named_in(text));
        users
    }

    /// Whether any source file of the baseline refers to `module`.
    pub fn is_loaded(&self, module: &Module) -> Result<bool> {
        Ok(!self.users(module).is_empty() || self.product_loader(module, &[])?.is_some())
    }

    /// A module that only tests load is either what they test, or a helper with which they test it.
    pub fn is_helper(&self, module: &Module) -> Result<bool> {
        self.is_helper_within(module, &mut Vec::new())
    }

    /// `helpers` are the modules that count as tests already.
    fn is_helper_within(&self, module: &Module, helpers: &mut Vec<RepoPath>) -> Result<bool> {
        if self.tests.is_empty() {
            return Ok(false);
        }
        let text = self.baseline.text_of(module.path)?;
        let in_root = module.path.relative_to(self.root).to_string();
        let has_own_tests = self.subjects.contains(&module.name.to_ascii_lowercase())
            || HARNESS.folder_modules.has(module.path)
                && self.tests.iter().any(|(test, _)| *test != module.path && module.includes(test));
        if has_own_tests {
            return Ok(false);
        }
        let users = self.users(module);
        let says_so = name_parts(&in_root).any(|word| HARNESS.helper_words.is_match(word))
            || HARNESS.test_libraries.is_match(&text);
        let uses = || users.iter().flat_map(|(path, text)| uses_in(path, text, module));
        let only_judges = || uses().next().is_some() && uses().all(|used| used == Use::Judge);
        if !(says_so || only_judges()) {
            return Ok(false);
        }
        // One helper may load another.
        helpers.push(module.path.clone());
        let mut is_loaded = !users.is_empty();
        while let Some(loader) = self.product_loader(module, helpers)? {
            if !HARNESS.is_source(loader) || !self.is_helper_within(&Module::of(loader), helpers)? {
                return Ok(false);
            }
            is_loaded = true;
        }
        Ok(is_loaded)
    }

    /// The first file that is no test, and not among `helpers`, that refers to `module`.
    fn product_loader(&self, module: &Module, helpers: &[RepoPath]) -> Result<Option<&RepoPath>> {
        for other in self.others.iter().filter(|other| !module.includes(other) && !helpers.contains(other)) {
            if module.is_named_in(&self.baseline.text_of(other)?) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }
}

/// What a test file is named after: `cart` for `cart.test.js`, `test_cart.py` and `CartTest.java`.
fn subject_of(test: &RepoPath) -> String {
    let name = stem(test);
    let bare = ["_test", "-test", "_spec", "Tests", "Test"].iter().find_map(|end| name.strip_suffix(end));
    bare.or(name.strip_prefix("test_")).or(name.strip_prefix("test-")).unwrap_or(&name).into()
}

/// `src/testUtils.js` has `src`, `test`, `Utils` and `js`.
fn name_parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(|c: char| !c.is_alphanumeric()).flat_map(|word| {
        let starts = word.char_indices().filter(|(at, c)| *at == 0 || c.is_uppercase()).map(|(at, _)| at);
        let starts: Vec<usize> = starts.chain([word.len()]).collect();
        Vec::from_iter(starts.windows(2).map(|pair| &word[pair[0]..pair[1]]))
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Use {
    /// It gives the expected value, or is handed a result to check.
    Judge,
    Other,
}

/// How a test file uses the names that it imports from `module`.
fn uses_in(path: &RepoPath, text: &str, module: &Module) -> Vec<Use> {
    let Some(source) = source_of(path, text) else { return vec![Use::Other] };
    let is_import = |node: &Node| {
        let kinds = ["import_statement", "import_from_statement", "import_spec", "variable_declarator"];
        kinds.contains(&node.kind()) && node.text().len() < 2000 && module.is_named_in(node.text())
    };
    let imports: Vec<Node> = source.root().walk().filter(is_import).collect();
    let mut names: HashSet<&str> = imports.iter().flat_map(|import| words(import.text())).collect();
    names.remove("require");
    let used = source.root().walk_outside(|node| imports.binary_search_by_key(&node.id(), |it| it.id()).is_ok());
    used.filter(|node| node.is("identifier") && names.contains(node.text())).map(|name| use_of(name, &names)).collect()
}

/// Whether `test` has an assertion that does not start with `name`.
fn asserts_without(test: Node, name: &str) -> bool {
    let assertions = || test.walk().filter(|node| node.assertion().is_some());
    let Some(first) = test.find_once("first assertion", || assertions().next()) else { return false };
    let start = first.path().first().copied();
    start != Some(name)
        || test.ask_once("asserts in two ways", || assertions().any(|it| it.path().first().copied() != start))
}

fn use_of(name: Node, names: &HashSet<&str>) -> Use {
    let is_foreign_call =
        |node: Node| node.is_call() && node.path().first().is_some_and(|start| !names.contains(start));
    for outer in name.ancestors().take_while(|outer| !outer.is_function()) {
        if let Some(assertion) = outer.assertion() {
            let is_expected = assertion.expected().is_some_and(|expected| expected.contains(name));
            let is_asserter = outer.path().first() == Some(&name.text());
            let judges = is_asserter || is_expected && assertion.operands[0].walk().any(is_foreign_call);
            return if judges { Use::Judge } else { Use::Other };
        }
        let is_statement =
            outer.parent().is_some_and(|parent| parent.is("expression_statement") || parent.is_function());
        if outer.is_call() && is_statement && outer.path().first() == Some(&name.text()) {
            let arguments = outer.arguments();
            let checks = arguments.len() > 1 && arguments.iter().any(|argument| argument.walk().any(is_foreign_call));
            // In a test that asserts by itself, such a call may well be the one under test.
            let test = outer.ancestors().find(|node| node.is_function()).unwrap_or(outer.root());
            return if checks && !asserts_without(test, name.text()) { Use::Judge } else { Use::Other };
        }
    }
    Use::Other
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_judge_is_told_from_what_it_judges() {
        let imports = "const { same } = require('./verify.js'), m = require('./m'), want = require('./values');\n";
        let uses = |module: &str, test: &str| {
            uses_in(&"a.test.js".into(), &format!("{imports}{test}"), &Module::of(&module.into()))
        };
        let by_helper = "test('a', () => { same(m.double(3), 6); });";
        assert_eq!((uses("verify.js", by_helper), uses("m.js", by_helper)), (vec![Use::Judge], vec![Use::Other]));
        let by_value = "test('a', () => { assert.equal(m.double(3), want.six); });";
        assert_eq!((uses("values.js", by_value), uses("m.js", by_value)), (vec![Use::Judge], vec![Use::Other]));
        assert_eq!(uses("m.js", "test('a', () => { m.add(cart(), 2); assert.ok(done); });"), [Use::Other]);
    }
}
