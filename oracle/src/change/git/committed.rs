//! Whether verified work has reached a commit, and what the next commit would change.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use cdir_policies::RepoPath;

use super::Git;
use crate::store::{Entry, Snapshot, Store};

/// How far back from HEAD the work's commit is looked for.
const MOST_COMMITS: usize = 200;

/// A path with its version at HEAD and in the index.
pub type Staged = (RepoPath, Option<Entry>, Option<Entry>);

impl Git {
    /// Whether a commit from `since` on holds all that differs between the two snapshots, and brought nothing that
    /// `after` lacks. No difference is no work. What lies in the folder `aside` does not count.
    pub fn has_committed(
        &self,
        store: &Store,
        (before, after): (&Snapshot, &Snapshot),
        since: &str,
        aside: &RepoPath,
    ) -> Result<bool> {
        let counts = |path: &RepoPath| path.below(aside).is_none();
        let work = before.differences(after).into_iter().filter(|path| counts(path));
        let work: BTreeSet<_> = work.map(|path| as_git_lists_it(path, after)).collect();
        let is_verified =
            |path: &RepoPath, version: Option<Entry>| self.is_on_disk(store, after, path, version.as_ref());
        let holds_the_work = |tree| {
            work.iter().try_fold(true, |all, path| anyhow::Ok(all && is_verified(path, self.look_up(tree, path)?)?))
        };

        let mut next = self.head()?.filter(|_| !work.is_empty());
        for _ in 0..MOST_COMMITS {
            // A shallow clone's history ends in a commit that is not there.
            let Some(id) = next.filter(|id| self.has(&id.to_string())) else { break };
            let (tree, parents) = self.commit(id)?;
            if since.parse().ok() == Some(id) {
                return holds_the_work(tree);
            }
            next = parents.first().copied();
            if holds_the_work(tree)? {
                let parent = next.filter(|id| self.has(&id.to_string()));
                let parents_tree = parent.map(|id| self.commit(id)).transpose()?.map(|(tree, _)| tree);
                let brought = self.tree_differences(parents_tree, Some(tree))?;
                // A later commit inherits the work, and says nothing of what came with it.
                let brings_work = brought.iter().any(|(path, _)| work.contains(path));
                if brought.into_iter().try_fold(brings_work, |all, (path, version)| {
                    anyhow::Ok(all && (!counts(&path) || is_verified(&path, version)?))
                })? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// How the index in `file` differs from HEAD.
    pub fn staged(&self, file: &Path) -> Result<Vec<Staged>> {
        let (committed, index) = (self.files_at_head()?, self.index_at(file)?);
        let paths = committed.differences(&index).into_iter();
        Ok(paths.map(|path| (path.clone(), committed.get(path).copied(), index.get(path).copied())).collect())
    }
}

/// A submodule is one path to git, whatever changed inside it.
fn as_git_lists_it(path: &RepoPath, files: &Snapshot) -> RepoPath {
    let submodule =
        path.ancestors().map(RepoPath::new).filter(|folder| files.contains_key(&folder.join(".git"))).last();
    submodule.unwrap_or_else(|| path.clone())
}
