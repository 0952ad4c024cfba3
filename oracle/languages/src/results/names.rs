//! Relates the name that a runner reports to the test's definition in the source.

use std::cell::Cell;
use std::collections::HashMap;

use cdir_policies::RepoPath;

use super::{junit, tap};
use crate::languages::{language_of, runners};
use crate::pattern::Pattern;
use crate::runner::{Runner, TestId};

/// What `test.each` or a template literal fills in.
static PLACEHOLDER: Pattern = Pattern::fixed(r"%[sdifjoOp#$]|\$\{[^}]*\}|\$[\w#][\w.]*");

/// A case of a pytest function, or a Go subtest, as a report names it.
static CASE: Pattern = Pattern::fixed(r"^(\S*?::test\w*)\[.*\]$|^(\S*?::Test\w*)/\S+$");

const TRIES_PER_TEST: usize = 500;

impl TestId {
    /// The innermost name, without parameters. For a Go subtest it is the function's.
    pub fn leaf(&self) -> &str {
        let name = self.plain_name();
        name.rsplit("::").next().unwrap_or(name)
    }

    /// Whether this is the test, or a case of the test, that `path` defines under the innermost name or title `name`.
    pub fn is_defined_as(&self, path: &RepoPath, name: &str) -> bool {
        if let Some(defines) = self.runner().defines {
            return defines(self, path, name);
        }
        if self.file.as_ref().is_some_and(|file| file != path) {
            return false;
        }
        let plain = self.plain_name();
        let pieces: Vec<&str> = PLACEHOLDER.split(name).collect();
        // A title may itself hold `::`, so every tail is tried.
        let has_titles = language_of(path).and_then(|it| it.test_syntax).is_some_and(|dialect| dialect.has_titles);
        let joiners: &[char] = if has_titles && self.is_from_report() { &[' '] } else { &[] };
        let spaces = plain.match_indices(joiners);
        let separators = plain.match_indices("::").chain(spaces);
        let mut tails = separators.map(|(at, separator)| &plain[at + separator.len()..]).chain([plain]);
        !plain.is_empty()
            && (self.name == name || self.name.ends_with(&format!("::{name}")) || tails.any(|tail| fits(&pieces, tail)))
    }

    /// Whether it may be a whole program, of which only the exit code is known.
    pub fn may_be_program(&self) -> bool {
        (self.runner().may_be_program)(self)
    }

    /// The ids that the tests around this one would have.
    pub fn parents(&self) -> impl Iterator<Item = TestId> {
        let separators = self.name.match_indices(self.runner().separator);
        separators.map(|(at, _)| TestId { name: self.name[..at].into(), ..self.clone() })
    }

    /// It was read from JUnit XML or TAP, which name no file.
    pub(super) fn is_from_report(&self) -> bool {
        [junit::PACKAGE, tap::PACKAGE].contains(&self.package.as_str())
    }

    fn plain_name(&self) -> &str {
        let name = match self.name.rsplit_once(" #") {
            Some((name, number)) if number.parse::<u32>().is_ok() => name,
            _ => &self.name,
        };
        match self.is_from_report() {
            true => CASE.captures(name).and_then(|it| it.get(1).or(it.get(2))).map_or(name, |it| it.as_str()),
            false => (self.runner().without_case)(name),
        }
    }

    fn runner(&self) -> &'static Runner {
        runners().find(|runner| (runner.reported)(self)).unwrap_or(&Runner::PLAIN)
    }
}

/// Finds a test that a definition gave rise to, however many definitions are asked about.
pub struct ByDefinition<'a> {
    by_leaf: HashMap<(Option<&'a RepoPath>, &'a str), Vec<&'a TestId>>,
    all: Vec<&'a TestId>,
    /// How many more tests may be tried one by one, for a name that is no test's leaf, such as a template.
    tries_left: Cell<usize>,
}

impl<'a> ByDefinition<'a> {
    pub fn new(tests: impl Iterator<Item = &'a TestId>) -> Self {
        let (all, mut by_leaf) = (Vec::from_iter(tests), HashMap::<_, Vec<_>>::new());
        all.iter().for_each(|test| by_leaf.entry((test.file.as_ref(), test.leaf())).or_default().push(*test));
        Self { by_leaf, tries_left: Cell::new(TRIES_PER_TEST * all.len().max(1000)), all }
    }

    /// One for which [`TestId::is_defined_as`] holds.
    pub fn find(&self, path: &RepoPath, name: &str) -> Option<&'a TestId> {
        let is_its = |test: &&TestId| test.is_defined_as(path, name);
        let namesakes = [Some(path), None].into_iter().filter_map(|file| self.by_leaf.get(&(file, name)));
        namesakes.flatten().copied().find(is_its).or_else(|| {
            self.tries_left.set(self.tries_left.get().checked_sub(self.all.len())?);
            self.all.iter().copied().find(is_its)
        })
    }
}

/// Whether `text` is `pieces` with anything between them.
pub(super) fn fits(pieces: &[&str], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return pieces == [text] };
    let inside = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inside.and_then(|inside| middle.iter().try_fold(inside, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
