//! The files that a push would ship: the baseline's, with only what the work committed laid over them.
//!
//! What the owner had left uncommitted at the baseline stays, since its absence from HEAD is not the work's doing.

use anyhow::Result;
use cdir_policies::{Project, RepoPath};

use super::Comparison;
use crate::store::{Kind, Snapshot};

impl Comparison<'_> {
    /// `None` if the work committed no change, or all of its change.
    pub fn shipped(&self) -> Result<Option<Snapshot>> {
        let (before, now) = (&self.present.before, &self.present.tree.files);
        // A branch is judged as it was committed.
        let (Ok((git, _)), None) = (&self.present.git, &self.case.approval.ci) else { return Ok(None) };
        // Git data that cannot be read is a violation of scope.
        let Ok(Some(head)) = git.head().map(|head| head.map(|id| id.to_string())) else { return Ok(None) };
        if head == self.baseline.refs.head {
            return Ok(None);
        }
        let Ok(committed) = git.between(&self.baseline.refs.head, &head) else { return Ok(None) };

        let mut files = before.clone();
        for (path, version) in committed {
            if version.is_some_and(|version| version.kind() == Kind::Repository) {
                continue;
            }
            let entry = if git.is_on_disk(self.store, now, &path, version.as_ref())? {
                now.get(&path).copied()
            } else if git.is_on_disk(self.store, before, &path, version.as_ref())? {
                before.get(&path).copied()
            } else if let Some(version) = version {
                // Content that git does not give up is left out, so that no check passes by it.
                git.blob(&version).map(|bytes| version.checked_out(self.store, &bytes)).transpose()?
            } else {
                None
            };
            files.set(&path, entry);
        }
        // A submodule has commits of its own, and cdir's own files are no part of the work.
        let own = self.project.prefix().join(Project::FOLDER);
        let nested = now.iter().filter(|(_, entry)| entry.kind() == Kind::Repository).map(|(path, _)| path.parent());
        let as_in_tree: Vec<_> = nested.chain([own]).collect();
        let is_as_in_tree = |path: &RepoPath| as_in_tree.iter().any(|top| path.below(top).is_some());
        let is_same = |other: &Snapshot| files.differences(other).into_iter().all(is_as_in_tree);
        if is_same(before) || is_same(now) {
            return Ok(None);
        }
        let differing: Vec<_> =
            files.differences(now).into_iter().filter(|path| is_as_in_tree(path)).cloned().collect();
        differing.iter().for_each(|path| files.set(path, now.get(path).copied()));
        Ok(Some(files))
    }
}
