//! One run of the work: what stood before it, how it ended, and what it and the owner left in git's control files.

use std::time::SystemTime;

use cdir_policies::{LockFile, LockId, Project, RepoPath};
use cdir_protocol::{Aftermath, PathRules, Report, Review, Sandbox};
use serde::{Deserialize, Serialize};

use crate::records::Baseline;
use crate::store::{Entry, Hash, Record, Snapshot};

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub started_at: String,
    /// The row of the last baseline that any lock had taken by then. It orders attempts among baselines.
    pub newest_baseline: Option<i64>,
    pub command: Vec<String>,
    pub allow_expand: bool,
    pub sandbox: Sandbox,
    #[serde(default)]
    pub paths: PathRules,
    /// Snapshots of git's control files, and of the lock files and nested `.git`s, as the run found them.
    pub control_before: Hash,
    pub marks_before: Hash,
    #[serde(default)]
    pub read_only: ReadOnly,
    /// The [`digest`] of the tree as the run found it.
    pub found: Option<Hash>,
    /// A reviewer's word on the tree with this digest.
    pub review: Option<(Review, Hash)>,
    /// `None` if the run was cut short.
    pub exit_code: Option<i32>,
    #[serde(default)]
    pub aftermath: Aftermath,
    /// `None` until the oracle has looked at the tree after the run.
    pub left: Option<Left>,
    /// The supervisor has put back `left.control_changed`.
    pub restored: bool,
    #[serde(default, deserialize_with = "crate::records::old_report::migrated")]
    pub report: Option<Report>,
    /// What a receipt says of `report`.
    #[serde(rename = "testimony")]
    pub receipt_facts: Option<crate::records::ReceiptFacts>,
}

impl Record for Attempt {
    const TABLE: &str = "attempts";
}

#[derive(Serialize, Deserialize)]
pub struct Left {
    /// See [`digest`]. `None` if the tree could not be read.
    pub digest: Option<Hash>,
    /// Holds the displaced version of each control file that was put back.
    pub control_after: Hash,
    pub control_changed: Vec<RepoPath>,
    /// Those of them that the owner has since claimed, with `cdir restore`.
    #[serde(default)]
    pub control_changed_by_owner: Vec<RepoPath>,
    /// What changed during the run where the work could not write.
    #[serde(default)]
    pub control_kept: Vec<OwnersChange>,
    /// What `cdir restore` changed between this run and the next, of whichever attempt.
    #[serde(default)]
    pub control_restored_since: Vec<OwnersChange>,
    /// Lock files that changed while the work ran, with what they then said. Others are the owner's doing.
    pub locks_written: Vec<(RepoPath, Option<Hash>)>,
}

impl Attempt {
    /// Whether a rebase has put it in the past.
    pub fn came_before(&self, baseline: &crate::store::Row<Baseline>) -> bool {
        self.newest_baseline.is_some_and(|newest| newest < baseline.id)
    }

    pub fn changed_nothing(&self) -> bool {
        self.found.is_some_and(|found| self.left_tree(found))
    }

    pub fn left_tree(&self, digest: Hash) -> bool {
        self.left.as_ref().is_some_and(|left| left.digest == Some(digest))
    }

    pub fn is_extra(&self) -> bool {
        self.aftermath.driven.as_ref().is_some_and(|driven| driven.is_extra)
    }

    /// Whether the file of lock `id` changed while the work ran.
    pub fn wrote_lock(&self, id: LockId) -> bool {
        let mut written = self.left.iter().flat_map(|left| &left.locks_written);
        written.any(|(path, _)| LockFile::id_of(path.file_name()) == Some(id))
    }

    /// To git's control files, from the start of this run until the next.
    pub fn owners_changes(&self) -> Vec<OwnersChange> {
        let changes = self.left.iter().flat_map(|left| left.control_kept.iter().chain(&left.control_restored_since));
        changes.cloned().collect()
    }
}

/// Names a tree's content. Lock files are left out, since each verdict rewrites one.
pub fn digest(project: &Project, files: &Snapshot) -> Hash {
    files.hash_without(&project.locks_folder())
}

pub fn is_lock_file(project: &Project, path: &RepoPath) -> bool {
    LockFile::id_of(path.file_name()).is_some() && path.parent() == project.locks_folder()
}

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
    pub content: Entry,
    pub from_outside: bool,
}

/// A change that is known to be the owner's.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnersChange {
    pub path: RepoPath,
    pub from: Option<Entry>,
    pub to: Option<Entry>,
}

impl OwnersChange {
    pub fn new(path: &RepoPath, from: Option<&Entry>, to: Option<&Entry>) -> Self {
        Self { path: path.clone(), from: from.copied(), to: to.copied() }
    }
}
