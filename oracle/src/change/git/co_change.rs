//! Which files were committed together with a file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::{Project, RepoPath};
use cdir_protocol::query::{CoChange, Companion};
use gix::ObjectId;
use gix::traverse::commit::Simple;
use gix::traverse::commit::simple::{CommitTimeOrder, Sorting};

use super::{Git, unreadable};
use crate::store::Store;

const MOST_COMMITS: usize = 500;
/// In a shorter history, sharing a commit is chance.
const FEWEST_COMMITS: usize = 30;
const SHOWN: usize = 5;
/// HEAD's id, then each commit's paths, joined by NULs, and [`END_OF_COMMIT`].
const CACHE: &str = "co-change-1";
const END_OF_COMMIT: &[u8] = b"\0\0";

/// `file` is relative to the project's root.
pub fn co_change(store: &Store, project: &Project, file: &RepoPath) -> CoChange {
    let unavailable =
        |commits_examined, reason| CoChange { commits_examined, reason: Some(reason), ..CoChange::default() };
    if project.common_dir.join("shallow").exists() {
        return unavailable(0, "shallow clone".into());
    }
    let Ok(log) = Git::of(project).and_then(|git| git.log(store)) else {
        return unavailable(0, "git history unavailable".into());
    };
    let mut commits: Vec<&[u8]> = log.split_str(END_OF_COMMIT).collect();
    commits.pop();
    if commits.len() < FEWEST_COMMITS {
        return unavailable(commits.len(), format!("only {} commit(s) of history", commits.len()));
    }

    let root = project.prefix();
    let (file, mut shared) = (root.join(file.as_bytes()), BTreeMap::<&[u8], usize>::new());
    for commit in commits.iter().filter(|commit| commit.split_str("\0").any(|path| path == file.as_bytes())) {
        commit.split_str("\0").for_each(|path| *shared.entry(path).or_default() += 1);
    }
    shared.remove(file.as_bytes());
    let mut shared = Vec::from_iter(shared);
    shared.sort_by_key(|(_, count)| Reverse(*count));
    let top = shared
        .into_iter()
        .map(|(path, count)| (RepoPath::new(path), count))
        .filter(|(path, _)| project.tree.join(path.as_path()).symlink_metadata().is_ok())
        .map(|(path, shared_commits)| Companion { file: path.relative_to(&root).to_string(), shared_commits });
    CoChange { available: true, commits_examined: commits.len(), reason: None, top: top.take(SHOWN).collect() }
}

impl Git {
    /// The paths that each of the latest commits changed, in the form of [`CACHE`].
    fn log(&self, store: &Store) -> Result<Vec<u8>> {
        let Some(head) = self.head()? else { return Ok(Vec::new()) };
        if let Some(log) = store.cached(CACHE)?.as_deref().and_then(|cached| cached.strip_prefix(head.as_bytes())) {
            return Ok(log.to_vec());
        }
        let walk = Simple::new([head], &self.objects).sorting(Sorting::ByCommitTime(CommitTimeOrder::NewestFirst));
        let mut log = Vec::new();
        for commit in walk.map_err(unreadable("the history"))?.take(MOST_COMMITS) {
            let paths = self.changed_by(commit.map_err(unreadable("the history"))?.id)?;
            log.extend(bstr::join("\0", paths.iter().map(RepoPath::as_bytes)));
            log.extend(END_OF_COMMIT);
        }
        store.cache(CACHE, &[head.as_bytes(), &log].concat())?;
        Ok(log)
    }

    /// As in `git log --name-only`, a merge changes nothing.
    fn changed_by(&self, id: ObjectId) -> Result<Vec<RepoPath>> {
        let (tree, parents) = self.commit(id)?;
        let before = match parents[..] {
            [] => None,
            [parent] => Some(self.commit(parent)?.0),
            _ => return Ok(Vec::new()),
        };
        Ok(self.tree_differences(before, Some(tree))?.into_iter().map(|(path, _)| path).collect())
    }
}
