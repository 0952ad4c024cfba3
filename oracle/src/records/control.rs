//! Who could write git's control files during a run, and what the owner changed in them.

use std::time::SystemTime;

use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

use crate::store::{Entry, Hash};

/// What a run had mounted read-only. It is recorded before the work starts, so that it outlasts a crash.
#[derive(Default, Serialize, Deserialize)]
pub struct ReadOnly {
    pub places: Vec<(RepoPath, Identity)>,
    /// Files there with a second name, through which the work may be able to write.
    pub linked: Vec<RepoPath>,
    /// `None` until the sandbox has said which mounts stood, and for ever if it was killed.
    pub versions: Option<Vec<Version>>,
}

/// The owner lifts a mount only by putting another file or folder in its place.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub inode: u64,
    pub born: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
pub struct Version {
    pub path: RepoPath,
    pub content: Content,
    pub from_outside: bool,
}

/// A change that is known to be the owner's.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnersChange {
    pub path: RepoPath,
    pub from: Option<Content>,
    pub to: Option<Content>,
}

/// An [`Entry`] in a record.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Content {
    pub mode: u32,
    pub size: u64,
    pub hash: Hash,
}

impl OwnersChange {
    pub fn new(path: &RepoPath, from: Option<&Entry>, to: Option<&Entry>) -> Self {
        Self { path: path.clone(), from: from.copied().map(Content::from), to: to.copied().map(Content::from) }
    }
}

impl From<Entry> for Content {
    fn from(Entry { mode, size, hash }: Entry) -> Self {
        Self { mode, size, hash }
    }
}

impl From<Content> for Entry {
    fn from(Content { mode, size, hash }: Content) -> Self {
        Self { mode, size, hash }
    }
}
