//! The requests about checkpoints, undo, diffs and the store's size.

use std::path::PathBuf;

use cdir_policies::{LockId, RepoPath};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UndoRequest {
    /// With an id it also takes that lock's baseline, unless it has one. Gets [`UndoReply::Notes`].
    Checkpoint(Option<LockId>),
    /// Gets [`UndoReply::Plan`]. If it is to be carried out, what it touches is checkpointed.
    Plan(UndoOptions),
    /// The next part of what this step of the plan writes. Gets [`UndoReply::Bytes`], which are empty at the end.
    Content(usize),
    /// The supervisor carried out this many steps. Gets [`UndoReply::Notes`].
    Applied(usize),
    /// Gets [`UndoReply::Latest`].
    Latest,
    /// The ignored files that the lock's work wrote, and that no build makes again. Gets [`UndoReply::Paths`].
    IgnoredWork(LockId),
    /// Gets [`UndoReply::Files`].
    Diff(LockId),
    /// The patch for one of those files. Gets [`UndoReply::Bytes`].
    Patch(usize),
    /// Gets [`UndoReply::Swept`].
    Sweep { dry_run: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UndoReply {
    Notes(Vec<String>),
    Plan(Plan),
    Bytes(Vec<u8>),
    Files(usize),
    Paths(Vec<RepoPath>),
    Latest(Option<Latest>),
    Swept { checkpoints: usize, contents: usize, bytes: u64 },
}

/// What an undo that names no lock would take back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Latest {
    pub at: String,
    pub is_undo: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct UndoOptions {
    pub id: Option<LockId>,
    pub dry_run: bool,
    pub violations: bool,
    pub keep_untracked: bool,
    pub to_baseline: bool,
    /// Go ahead in spite of conflicts.
    pub force: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// What is taken back, in words.
    pub target: String,
    pub steps: Vec<Step>,
    /// The steps, in words.
    pub lines: Vec<String>,
    /// What stays because it is not the work's, and why.
    pub kept: Vec<String>,
    /// What the steps would take that is not the work's, or may not be. The owner must agree to that.
    pub conflicts: Vec<String>,
    /// What will not be as it was, and why.
    pub losses: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// The work tree or a git folder.
    #[serde(with = "cdir_policies::AsOsString")]
    pub anchor: PathBuf,
    pub path: RepoPath,
    pub action: Action,
    /// It is about git's data, and no file of the project's.
    pub in_git: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Delete,
    DeleteFolder,
    Folder,
    /// One that only its owner may enter.
    PrivateFolder,
    File {
        mode: u32,
    },
    Symlink,
}
