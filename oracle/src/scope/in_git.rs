//! Versions of files that the work left only in git's index or commits, for the promises that read content.

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_policies::{KeepKind, RepoPath};
use cdir_protocol::Layer;

use super::{Inquiry, Touch};
use crate::snapshot::Entry;

#[derive(Clone, Debug)]
pub struct GitVersion {
    pub path: RepoPath,
    pub staged: bool,
    /// In the index or at HEAD, as opposed to an earlier commit.
    pub current: bool,
    /// Its content is in the store, unless its kind is unreadable.
    pub entry: Entry,
}

pub(super) fn versions(inquiry: &Inquiry, touches: &BTreeMap<RepoPath, Touch>) -> Result<Vec<GitVersion>> {
    let mut kinds = inquiry.case.lock.keep.iter().map(|keep| keep.kind);
    let wanted = kinds.any(|kind| matches!(kind, KeepKind::NoNewDependency | KeepKind::NoNewSecret));
    let (true, Ok((git, _))) = (wanted, &inquiry.present.git) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for change in touches.values().flat_map(|touch| &touch.in_git) {
        let Some(version) = change.version.filter(Entry::is_file) else { continue };
        if !git.is_on_disk(inquiry.store, &inquiry.present.tree.files, &change.path, Some(&version))? {
            let entry = match git.blob(&version) {
                Some(bytes) => Entry::file(inquiry.store, &bytes)?,
                None => Entry { mode: 0, ..version },
            };
            let (path, staged) = (change.path.clone(), change.layer == Layer::Index);
            found.push(GitVersion { path, staged, current: change.current, entry });
        }
    }
    Ok(found)
}
