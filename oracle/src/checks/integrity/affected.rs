//! The baseline's tests that a change is most likely to break. It goes by names, and only decides what runs first.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_languages::files::{ProjectFiles, words};
use cdir_languages::results::{Outcome, TestId};
use cdir_languages::{HARNESS, inline_tests, new_work, source_of};
use cdir_policies::RepoPath;

use super::flip::module_names;
use super::{Diff, Tests};
use crate::checks::review::Edit;

/// A wider change affects most tests.
const MOST_EDITS: usize = 100;
/// How many modules may lie between a test and the change.
const MOST_STEPS: usize = 2;

impl Tests<'_> {
    /// Closest first: those that name a changed function, those whose file uses a changed file, and those whose file
    /// uses one that does.
    pub(super) fn affected(&self, Diff { roles, edits, .. }: Diff) -> Result<[Vec<TestId>; 3]> {
        let work = self.files(&self.trees.work.files);
        if edits.len() > MOST_EDITS {
            return Ok(Default::default());
        }
        let Some(mut unreached) = work.searchable() else { return Ok(Default::default()) };
        let product = || edits.iter().filter(|edit| edit.role.may_be_product());
        let functions = HashSet::<String>::from_iter(product().flat_map(changed_functions));
        let mut names = HashSet::<String>::from_iter(product().flat_map(|edit| module_names(&edit.path)));
        names.extend(functions.iter().cloned());

        let passed = Passed::of(self);
        let mut groups: [Vec<TestId>; 3] = Default::default();
        for step in 0..=MOST_STEPS {
            let (mut rest, mut further) = (Vec::new(), Vec::new());
            for path in unreached {
                let text = work.text_of(path)?;
                let is_near = |edit: &Edit| {
                    edit.path == *path || HARNESS.folder_modules.has(path) && edit.path.parent() == path.parent()
                };
                if !edits.iter().any(is_near) && !words(&text).any(|word| names.contains(word)) {
                    rest.push(path);
                    continue;
                }
                let is_product = roles.by_name(path).may_be_product();
                if is_product {
                    further.extend(module_names(path));
                }
                if !is_product || inline_tests(path).is_some() {
                    let source = source_of(path, &text);
                    for test in source.iter().flat_map(|source| source.tests()) {
                        let names_change = words(test.node.text()).any(|word| functions.contains(word));
                        let group = if names_change { 0 } else { 1 + usize::from(step > 0) };
                        groups[group].extend(passed.defined_as(path, &test.name).cloned());
                    }
                    groups[1 + usize::from(step > 0)].extend(passed.in_file(path).cloned());
                }
            }
            unreached = rest;
            names.extend(further);
        }
        let mut seen = HashSet::new();
        groups.iter_mut().for_each(|group| group.retain(|test| seen.insert(test.clone())));
        Ok(groups)
    }
}

fn changed_functions(edit: &Edit) -> Vec<String> {
    let [before, after] = [&edit.before, &edit.after].map(|text| source_of(&edit.path, text.as_deref()?));
    let changed = after.iter().flat_map(|after| new_work::changed(before.as_ref(), after, &HashSet::new()));
    changed
        .filter(|function| function.old.is_some_and(|old| old.text() != function.node.text()))
        .map(|it| it.name.into())
        .collect()
}

/// The tests that passed on the baseline and must pass again.
#[derive(Default)]
struct Passed<'a> {
    by_leaf: HashMap<&'a str, Vec<&'a TestId>>,
    by_file: HashMap<&'a RepoPath, Vec<&'a TestId>>,
}

impl<'a> Passed<'a> {
    fn of(tests: &'a Tests) -> Self {
        let mut passed = Self::default();
        let may_fail = |test: &&TestId| tests.case.tests.may_fail.covers_test(&test.to_string());
        for test in tests.before.with(Outcome::Passed).filter(|test| !may_fail(test)) {
            passed.by_leaf.entry(test.leaf()).or_default().push(test);
            test.file.iter().for_each(|file| passed.by_file.entry(file).or_default().push(test));
        }
        passed
    }

    fn defined_as(&self, path: &RepoPath, name: &str) -> impl Iterator<Item = &'a TestId> {
        self.by_leaf.get(name).into_iter().flatten().copied().filter(move |test| test.is_defined_as(path, name))
    }

    fn in_file(&self, path: &RepoPath) -> impl Iterator<Item = &'a TestId> {
        self.by_file.get(path).into_iter().flatten().copied()
    }
}
