//! The baseline's tests, brought in line with names that the product changed and parameters that it gained.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use cdir_languages::language_of;
use cdir_languages::refactoring::{Refactoring, Version, moves};
use cdir_policies::{RepoPath, some_of};
use cdir_protocol::Finding;

use super::replayed::Replayed;
use super::{Diff, Tests};
use crate::checks::review::{Edit, Role};
use crate::store::{Entry, Snapshot};

pub struct Refactored {
    /// The baseline, with those tests.
    pub files: Snapshot,
    pub texts: Vec<(RepoPath, String)>,
    /// What they follow.
    followed: BTreeSet<String>,
}

impl Refactored {
    pub fn finding(&self) -> Finding {
        let (files, what) = (some_of(self.texts.iter().map(|(path, _)| path)), some_of(&self.followed));
        Finding::new(format!("the baseline's tests in {files} ran with their expected values as they were, but {what}"))
    }
}

impl Replayed {
    /// `edits`, as from the old tests that the replay ran.
    pub(super) fn as_followed<'e>(&self, edits: &'e [Edit]) -> Cow<'e, [Edit]> {
        let followed: HashMap<&RepoPath, &String> = self.followed.iter().map(|(path, text)| (path, text)).collect();
        let mut result = Cow::Borrowed(edits);
        for (index, edit) in edits.iter().enumerate().filter(|(_, edit)| edit.role == Role::Test) {
            if let Some(text) = followed.get(&edit.path) {
                result.to_mut()[index].before = Some((*text).clone());
            }
        }
        result
    }
}

impl Tests<'_> {
    /// `None` if no old test has anything to follow.
    pub(super) fn refactored(&self, Diff { baseline, edits, .. }: Diff) -> Result<Option<Refactored>> {
        let product =
            versions(edits, |edit| edit.role == Role::Product && cdir_languages::HARNESS.is_source(&edit.path));
        let refactoring = Refactoring::of(&product);
        if refactoring.is_empty() {
            return Ok(None);
        }
        let holds_tests =
            |path: &RepoPath| language_of(path).is_some_and(|it| it.inline_tests.is_some() || it.examples.is_some());
        let embedding = product.iter().copied().filter(|[(was, _), (is, _)]| was == is && holds_tests(was));
        let is_test =
            |edit: &Edit| edit.role == Role::Test || edit.role == Role::Tooling && language_of(&edit.path).is_some();
        let mut refactored =
            Refactored { files: baseline.snapshot.clone(), texts: Vec::new(), followed: BTreeSet::new() };
        for [(path, old), (_, new)] in versions(edits, is_test).into_iter().chain(embedding) {
            // An argument could carry the very answer that a failing test waits for.
            let may_be_here =
                |test: &cdir_languages::results::TestId| test.file.as_ref().is_none_or(|file| file == path);
            let may_widen =
                self.before.exit_code == Some(0) || self.before.loaded() && !self.before.failures().any(may_be_here);
            if let Some((text, followed)) = refactoring.followed(path, old, new, may_widen) {
                let content = Entry::file(self.store, text.as_bytes())?;
                refactored.files.set_content(path, content);
                refactored.texts.push((path.clone(), text));
                refactored.followed.extend(followed);
            }
        }
        Ok((!refactored.texts.is_empty()).then_some(refactored))
    }
}

/// Each wanted file before and after, be it edited or moved.
fn versions(edits: &[Edit], is_wanted: impl Fn(&Edit) -> bool) -> Vec<[Version<'_>; 2]> {
    let (mut pairs, mut gone, mut new) = (Vec::new(), Vec::new(), Vec::new());
    for edit in edits.iter().filter(|edit| is_wanted(edit) && !edit.unread) {
        match (edit.before.as_deref(), edit.after.as_deref()) {
            (Some(before), Some(after)) => pairs.push([(&edit.path, before), (&edit.path, after)]),
            (Some(before), None) => gone.push((&edit.path, before)),
            (None, after) => new.extend(after.map(|after| (&edit.path, after))),
        }
    }
    pairs.extend(moves(&gone, &new).into_iter().map(|(from, to)| [gone[from], new[to]]));
    pairs
}
