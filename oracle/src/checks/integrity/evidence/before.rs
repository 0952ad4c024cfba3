//! Runs the new and changed tests on the baseline's product code.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use cdir_languages::files::words;
use cdir_languages::results::{Outcome, TestId};
use cdir_languages::syntax::Test;
use cdir_languages::{inline_tests, source_of, with_old_tests};
use cdir_policies::{RepoPath, some_of};
use cdir_protocol::{Before, NewTest};

use super::super::Diff;
use super::prober::{Fate, Prober, Which};
use super::{Changed, Found};
use crate::checks::review::Role;
use crate::store::{Entry, Snapshot};

pub struct Tried {
    pub tests: Vec<NewTest>,
    /// Those that fail without the change, the strongest first.
    pub proving: Vec<TestId>,
    /// Every test of the work passes on the baseline's product code.
    pub is_unnoticed: bool,
    /// The passing tests that the work added or changed.
    pub written: Vec<TestId>,
    /// Where the first of those stands, if they all pass on the old code too.
    pub doubt: Option<(RepoPath, u32)>,
}

impl Tried {
    pub fn written_names(&self) -> String {
        some_of(BTreeSet::from_iter(self.written.iter().map(TestId::leaf)))
    }
}

/// A test that the work added or changed.
struct Written<'a> {
    test: &'a TestId,
    path: &'a RepoPath,
    line: u32,
    uses_new_name: bool,
}

pub fn try_tests(prober: &mut Prober, diff: Diff, changed: &[Changed], found: &mut Found) -> Result<Tried> {
    let (own, before) = (prober.own, &prober.tests.before);
    let written = written(prober, diff, changed);
    let mut fared: Vec<(Before, &TestId)> = Vec::new();
    let is_written: HashSet<&TestId> = written.iter().map(|it| it.test).collect();
    let was_broken = before.with(Outcome::Broken).next().is_some();
    for test in own.with(Outcome::Passed).filter(|test| !before.passed(test) && !is_written.contains(test)) {
        let did_not_load = !before.results.contains_key(test) && was_broken;
        fared.extend(
            before.failed(test).then_some((Before::Fails, test)).or(did_not_load.then_some((Before::LacksName, test))),
        );
    }

    let skipped = Vec::from_iter(own.with(Outcome::Skipped).filter(|test| !before.results.contains_key(test)));
    found.left_out.extend((!skipped.is_empty()).then(|| format!("{} new test(s), skipped here", skipped.len())));
    let has_same_tests = diff.edits.iter().all(|edit| matches!(edit.role, Role::Product | Role::Data));
    let mut is_unnoticed = has_same_tests && written.is_empty() && before.exit_code == Some(0);
    let ids = Vec::from_iter(written.iter().map(|it| it.test.clone()));
    let mut doubt = None;
    if !written.is_empty() || !has_same_tests && !own.ran_tests() {
        let files = old_product(prober, diff)?;
        let watched = Vec::from_iter(written.iter().map(|it| it.test));
        let which = if prober.selects() { Which::Only(&ids) } else { Which::All };
        let seen = prober.run("running the new tests on the old code", &files, which, &watched)?;
        found.left_out.extend(seen.is_none().then(|| "the new tests on the old code (out of time)".into()));
        let all_pass = seen.as_ref().is_some_and(|seen| seen.fate == Fate::Passed) && fared.is_empty();
        is_unnoticed = all_pass && !prober.selects();
        for (it, outcome) in written.iter().zip(seen.iter().flat_map(|seen| &seen.outcomes)) {
            let how = match outcome {
                Some(Outcome::Passed) => Before::Passes,
                Some(Outcome::Failed) if !it.uses_new_name => Before::Fails,
                _ => Before::LacksName,
            };
            fared.push((how, it.test));
        }
        let has_changed_function = changed.iter().any(|file| !file.functions.is_empty());
        if let Some(first) = written.first().filter(|_| all_pass && has_changed_function && skipped.is_empty()) {
            doubt = Some((first.path.clone(), first.line));
        }
    }
    fared.sort();
    Ok(Tried {
        tests: fared.iter().map(|(before, test)| NewTest { test: test.to_string(), before: *before }).collect(),
        proving: fared.iter().filter(|(how, _)| *how != Before::Passes).map(|(_, test)| (*test).clone()).collect(),
        is_unnoticed,
        written: ids,
        doubt,
    })
}

fn written<'a>(prober: &Prober<'a>, diff: Diff<'a>, changed: &[Changed]) -> Vec<Written<'a>> {
    let new_names: HashSet<&str> =
        changed.iter().flat_map(|file| &file.functions).filter(|it| it.is_new).map(|it| it.name.as_str()).collect();
    let edits =
        Vec::from_iter(diff.edits.iter().filter(|edit| edit.role == Role::Test || inline_tests(&edit.path).is_some()));
    let code = |test: &Test| Vec::from_iter(test.body.iter().chain(&test.extras).map(|node| node.fingerprint()));
    let old = edits.iter().filter_map(|edit| source_of(&edit.path, edit.before.as_deref()?));
    let old: HashSet<_> = old.flat_map(|source| Vec::from_iter(source.tests().iter().map(code))).collect();
    let had_loaded = prober.tests.before.loaded();
    let mut written = Vec::<Written>::new();
    for edit in &edits {
        let Some(source) = edit.after.as_deref().and_then(|text| source_of(&edit.path, text)) else { continue };
        // For each passing test, the first changed definition that stands for it, and the first that is as it was.
        let mut definitions = BTreeMap::<usize, [Option<Written>; 2]>::new();
        for definition in source.tests() {
            let is_same = old.contains(&code(&definition));
            let uses_new_name = words(definition.node.text()).any(|word| new_names.contains(word));
            for index in prober.passing.defined_as(&edit.path, &definition.name) {
                let test = prober.passing.tests[index];
                if test.file.as_ref().is_none_or(|file| *file == edit.path) {
                    let found = Written { test, path: &edit.path, line: definition.node.line(), uses_new_name };
                    definitions.entry(index).or_default()[usize::from(is_same)].get_or_insert(found);
                }
            }
        }
        for (index, [changed, same]) in definitions {
            let is_old = prober.tests.before.results.contains_key(prober.passing.tests[index]);
            // A title may stand twice in a file, and a table outside a test may have gained a row.
            written.extend(match (changed, is_old) {
                (Some(changed), false) => Some(changed),
                (Some(changed), true) => same.is_none().then_some(changed),
                (None, false) if had_loaded => same,
                (None, _) => None,
            });
        }
    }
    // A new program that CTest runs is one test, which no file declares.
    let is_new = |test: &&TestId| test.may_be_program() && !prober.tests.before.results.contains_key(test);
    let declared: HashSet<&TestId> = written.iter().map(|it| it.test).collect();
    let programs = prober.own.with(Outcome::Passed).filter(is_new).filter(|test| !declared.contains(test));
    if let Some(file) = edits.iter().find(|edit| edit.before.is_none() && had_loaded) {
        let uses_new_name = words(file.texts()[1]).any(|word| new_names.contains(word));
        written.extend(programs.map(|test| Written { test, path: &file.path, line: 1, uses_new_name }));
    }
    written
}

/// The work's tests and harness, over the baseline's product code.
fn old_product(prober: &Prober, Diff { baseline, edits, .. }: Diff) -> Result<Snapshot> {
    let mut files = prober.tests.trees.work.files.clone();
    for edit in edits
        .iter()
        .filter(|edit| edit.role.may_be_product() && cdir_languages::dependencies::format_of(&edit.path).is_none())
    {
        let mut entry = baseline.snapshot.get(&edit.path).copied();
        if let (Some(old), Some(before), Some(after)) = (&mut entry, &edit.before, &edit.after)
            && let Ok(Some(mixed)) = with_old_tests(&edit.path, after.as_bytes(), before.as_bytes(), true)
        {
            *old = Entry { mode: old.mode, ..Entry::file(baseline.store, &mixed.bytes)? };
        }
        files.set(&edit.path, entry);
    }
    Ok(files)
}
