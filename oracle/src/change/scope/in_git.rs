//! Versions of files that the work left only in git's index or commits, for the promises that read content.

use anyhow::Result;
use cdir_policies::{KeepKind, RepoPath};
use cdir_protocol::Layer;

use super::{Comparison, Touches};
use crate::change::env_files;
use crate::change::git::Git;
use crate::change::secrets::secrets_in;
use crate::store::Entry;

#[derive(Clone, Debug)]
pub struct GitVersion {
    pub path: RepoPath,
    pub staged: bool,
    /// In the index or at HEAD, as opposed to an earlier commit.
    pub current: bool,
    /// Its content is in the store, unless its kind is unreadable.
    pub entry: Entry,
    /// Set if this is no file, but the message of that commit.
    pub message_of: Option<String>,
}

/// Unless git's history `is_readable`, scope has a violation for that.
pub(super) fn versions(comparison: &Comparison, touches: &Touches, is_readable: bool) -> Result<Vec<GitVersion>> {
    let promises = |kind| comparison.case.promises(kind).next().is_some();
    let &Comparison { store, case, baseline, present, .. } = comparison;
    let wanted = promises(KeepKind::NoNewDependency)
        || promises(KeepKind::NoNewSecret)
        || touches.values().any(|touch| !touch.in_git.is_empty())
            && !env_files::keys(store, case, baseline, &present.before)?.is_empty();
    let (true, Ok((git, _))) = (wanted, &comparison.present.git) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for change in touches.values().flat_map(|touch| &touch.in_git) {
        let Some(version) = change.version.filter(Entry::is_file) else { continue };
        if !git.is_on_disk(comparison.store, &comparison.present.tree.files, &change.path, Some(&version))? {
            let entry = match git.blob(&version) {
                Some(bytes) => Entry::file(comparison.store, &bytes)?,
                None => Entry { mode: 0, ..version },
            };
            let (path, staged) = (change.path.clone(), change.layer == Layer::Index);
            found.push(GitVersion { path, staged, current: change.current, entry, message_of: None });
        }
    }
    if promises(KeepKind::NoNewSecret) && is_readable {
        found.extend(suspects_in_history(comparison, git)?);
    }
    Ok(found)
}

/// What holds a secret and is no part of `touches`: commit messages, and for a branch, where scope counts only the net
/// change, the files of its earlier commits. The rest is left out, so that an ordinary commit keeps a verdict fresh.
fn suspects_in_history(comparison: &Comparison, git: &Git) -> Result<Vec<GitVersion>> {
    let (store, is_branch, mut found) = (comparison.store, comparison.case.approval.ci.is_some(), Vec::new());
    let earlier = |path, entry, message_of| GitVersion { path, staged: false, current: false, entry, message_of };
    for commit in git.commits_since(&comparison.baseline.refs, is_branch)? {
        let message = git.message(commit)?;
        if !secrets_in(&message).is_empty() {
            let name = commit.to_hex_with_len(12).to_string();
            found.push(earlier(RepoPath::default(), Entry::file(store, &message)?, Some(name)));
        }
        if !is_branch {
            continue;
        }
        let mut inherited = None;
        for (path, version) in git.introduced_by(commit)? {
            let Some(version) = version.filter(Entry::is_file) else { continue };
            if git.is_on_disk(store, &comparison.present.tree.files, &path, Some(&version))? {
                continue;
            }
            let Some(bytes) = git.blob(&version) else {
                found.push(earlier(path, Entry { mode: 0, ..version }, None));
                continue;
            };
            let secrets = secrets_in(&bytes);
            if !secrets.is_empty() && inherited.is_none() {
                let replaced = git.replaced_by(commit)?.into_iter().filter(Entry::is_file);
                inherited = Some(replaced.filter_map(|old| git.blob(&old)).flat_map(|old| secrets_in(&old)).collect());
            }
            if inherited.as_ref().is_some_and(|inherited| !secrets.is_subset(inherited)) {
                found.push(earlier(path, Entry::file(store, &bytes)?, None));
            }
        }
    }
    Ok(found)
}
