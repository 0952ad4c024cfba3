//! Finds the changed files behind what only the owner can allow, for `cdir review` to show.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use cdir_languages::results::TestId;
use cdir_policies::RepoPath;

use super::replay::Replay;
use super::{Diff, Tests};
use crate::checks::Outcomes;
use crate::checks::review::Edit;

impl Tests<'_> {
    /// Notes that the owner could let `names` change, which are files or tests, and gives the command for it.
    pub(super) fn allowing<'n>(
        &self,
        outcomes: &mut Outcomes,
        names: impl IntoIterator<Item = &'n String>,
        why: &str,
    ) -> String {
        let names = Vec::from_iter(names);
        outcomes.to_ask.extend(names.iter().map(|name| (name.to_string(), why.to_owned())));
        crate::records::settle::allow(self.case, names, cdir_policies::lock::Waiver::MayChange)
    }

    /// Only for work whose own tests pass, since no acceptance would verify any other.
    pub(super) fn ask_owner(&self, outcomes: &mut Outcomes, Diff { edits, .. }: Diff, replay: &Replay) {
        let results = || self.before.results.keys();
        let tests = LazyCell::new(|| HashMap::<_, _>::from_iter(results().rev().map(|test| (test.to_string(), test))));
        let test_files = LazyCell::new(|| HashSet::<_>::from_iter(results().flat_map(|test| &test.file)));
        let name_of = |path: &RepoPath| self.in_root(path).to_string();
        let edited = LazyCell::new(|| HashMap::<_, _>::from_iter(edits.iter().map(|it| (name_of(&it.path), &it.path))));
        for (name, why) in std::mem::take(&mut outcomes.to_ask) {
            let test = tests.get(&name).copied();
            let mut files: Vec<&RepoPath> = match test {
                Some(TestId { file: Some(file), .. }) => edited.get(&name_of(file)).into_iter().copied().collect(),
                Some(test) => {
                    let outermost = test.parents().next().unwrap_or_else(|| test.clone());
                    let leaf = outermost.leaf();
                    let defines =
                        |edit: &&Edit| edit.texts()[0].contains(leaf) && outermost.is_defined_as(&edit.path, leaf);
                    edits.iter().filter(defines).map(|edit| &edit.path).collect()
                }
                None => edited.get(&name).into_iter().copied().collect(),
            };
            // What a test expects may lie in a snapshot, a helper or a runner's settings.
            if files.is_empty() || test.is_some() && files.iter().all(|path| self.case.accepted.contains(path)) {
                files =
                    replay.held_back.iter().map(|(path, _)| path).filter(|path| !test_files.contains(path)).collect();
            }
            outcomes.asked.extend(files.into_iter().map(|path| (path.clone(), why.clone())));
        }
    }
}
