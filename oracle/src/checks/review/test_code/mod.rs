//! Reviews changed tests. All files are compared at once, so that a test may move, split or merge freely.

mod content;
mod files;
mod fresh;
mod outline;
mod pairing;
#[cfg(test)]
mod tests;
mod weakening;
mod words;

use std::collections::{BTreeMap, HashMap, HashSet};

use cdir_languages::inline_tests;
use cdir_languages::syntax::Effect;
use cdir_policies::{Code, RepoPath, some_of};

use super::rules::RULES;
use super::{Change, Edit, Remark, Role};
use files::File;
use outline::{Kind, Outline, Side};
use pairing::Pairing;
use weakening::remark;
use words::Pool;

pub fn review(change: &Change) -> Vec<Remark> {
    let holds_tests = |edit: &Edit| {
        edit.role == Role::Test || (edit.role == Role::Product && inline_tests(&edit.path).is_some() && !edit.unread)
    };
    let mut pool = Pool::default();
    let mut before = Side::read(change.edits, |edit| edit.before.as_deref().filter(|_| holds_tests(edit)), &mut pool);
    // A helper may move into a runner's own file, such as conftest.py.
    let may_hold_tests = |edit: &Edit| holds_tests(edit) || edit.role == Role::Tooling;
    let mut after = Side::read(change.edits, |edit| edit.after.as_deref().filter(|_| may_hold_tests(edit)), &mut pool);
    let mut remarks = outline::follow([&mut before, &mut after], &mut pool);
    let Side { files: old_files, outlines: before, .. } = before;
    let Side { files: new_files, outlines: after, .. } = after;
    drop(pool);
    let mut pairing = Pairing::new(&before, &after);
    let edits: HashMap<&RepoPath, &Edit> = change.edits.iter().map(|edit| (&edit.path, edit)).collect();
    remarks.extend(files::review(change, &old_files, &new_files));
    remarks.extend(focus(change, &before, &after, &pairing));
    let mut hidden: HashMap<&RepoPath, bool> = HashMap::new();
    let mut is_hidden =
        |path| *hidden.entry(path).or_insert_with(|| !files::is_conventional(path) && !files::is_named(path, change));
    let mut by_helpers = BTreeMap::<_, Vec<Remark>>::new();
    for (index, old) in before.iter().enumerate() {
        let successor = pairing.successors[index];
        let edit = edits[old.path];
        let is_same =
            successor.is_some_and(|new| after[new].fingerprint == old.fingerprint && after[new].marks == old.marks);
        if change.immutable && old.kind == Kind::Test && edit.role == Role::Product && !is_same {
            remarks.push(remark(old, Code::ExistingTestModified, true, "a test was changed"));
        }
        // What never ran protects nothing.
        if old.kind == Kind::Unknown || old.has(Effect::Skips) {
            continue;
        }
        let found = match successor.map(|new| (new, &after[new])) {
            Some((_, new)) if old.kind == Kind::Test && files::is_conventional(old.path) && is_hidden(new.path) => {
                Some(remark(new, Code::TestRenamed, true, "the test moved to a file in which runners do not look"))
            }
            Some((at, new)) => weakening::skipped(old, new).or_else(|| weakening::gutted(old, new, at, &mut pairing)),
            None if old.kind == Kind::Helper || (old.has_subtests && old.content.strength().is_none()) => None,
            None => Some(gone(old, edit, files::find(&new_files, old.path), &mut pairing)),
        };
        if let Some(found) = found
            && !pairing.is_taken_over(old, successor)
        {
            // The owner knows the test by its old name.
            let found = Remark { test: found.test.as_ref().map(|_| old.name.to_string()), ..found };
            // What an unchanged test has lost, a helper has lost for all its callers.
            match is_same && !found.clear {
                true => by_helpers.entry((old.path, found.code, found.text.clone())).or_default().push(found),
                false => remarks.push(found),
            }
        }
    }
    remarks.extend(by_helpers.into_values().filter_map(as_one));
    let fresh = after.iter().zip(&pairing.origins).filter(|(new, origin)| new.kind == Kind::Test && origin.is_none());
    remarks.extend(fresh::review(&Vec::from_iter(fresh.map(|(new, _)| new)), change));
    remarks
}

/// One remark for several with one cause, which names their tests.
fn as_one(mut remarks: Vec<Remark>) -> Option<Remark> {
    if remarks.len() > 1 {
        let tests = some_of(remarks.iter().filter_map(|remark| remark.test.as_ref()));
        remarks[0].text += &format!(", by a change to what these tests share: {tests}");
    }
    remarks.into_iter().next()
}

fn gone(old: &Outline, edit: &Edit, now: Option<&File>, pairing: &mut Pairing) -> Remark {
    let code = if edit.after.is_none() { Code::TestDeleted } else { Code::TestCaseRemoved };
    let may_be_unread =
        now.is_none_or(|now| now.has_errors) && edit.after.as_ref().is_some_and(|text| text.contains(&*old.name));
    let (clear, text) = if may_be_unread {
        (false, "the test was not found in what could be parsed")
    } else if old.content.strength().is_none() && old.content.calls.is_empty() {
        (false, "a test that checked nothing is gone")
    } else if pairing.claim_stand_in(old, None) {
        (false, "the test is gone, and the tests that were added use other values")
    } else {
        (true, "the test is gone, with nothing in its place")
    };
    Remark { line: None, ..remark(old, code, clear, text) }
}

/// One remark for each file that gained a focused test.
fn focus(change: &Change, before: &[Outline], after: &[Outline], pairing: &Pairing) -> Vec<Remark> {
    let pairs = || after.iter().zip(&pairing.origins).map(|(new, origin)| (new, origin.map(|old| &before[old])));
    let was_focused: HashSet<&RepoPath> =
        before.iter().filter(|old| old.has(Effect::Focuses)).map(|old| old.path).collect();
    let ran = |old: &Outline| old.kind == Kind::Test && (old.has(Effect::Focuses) || !was_focused.contains(old.path));
    let unfocused = pairs().filter(|(new, old)| !new.has(Effect::Focuses) && old.is_some_and(ran));
    let shut_out: HashSet<&RepoPath> = unfocused.map(|(new, _)| new.path).collect();
    let mut seen = HashSet::new();
    let is_shared = RULES.one_process.iter().any(|runner| change.command.contains(runner));
    let text = "the test is focused, so that others do not run";
    pairs()
        .filter(|(new, old)| new.has(Effect::Focuses) && !old.is_some_and(|old| old.has(Effect::Focuses)))
        .filter(|(new, _)| seen.insert(new.path))
        .map(|(new, _)| remark(new, Code::FocusedTestAdded, is_shared || shut_out.contains(new.path), text))
        .collect()
}
