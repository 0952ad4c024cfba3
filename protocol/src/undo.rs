//! The requests about checkpoints, undo, diffs and the store's size.

use std::path::PathBuf;

use cdir_policies::{LockId, RepoPath};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ask {
    /// With an id it also takes that lock's baseline, unless it has one. Gets [`Told::Notes`].
    Checkpoint(Option<LockId>),
    /// Gets [`Told::Plan`]. Unless it is a dry run, the present is checkpointed.
    Plan(Wish),
    /// The next part of what this step of the plan writes. Gets [`Told::Bytes`], which are empty at the end.
    Content(usize),
    /// The supervisor carried out this many steps. Gets [`Told::Notes`].
    Applied(usize),
    /// Gets [`Told::Files`].
    Diff(LockId),
    /// The patch for one of those files. Gets [`Told::Bytes`].
    Patch(usize),
    /// Gets [`Told::Swept`].
    Sweep { dry_run: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Told {
    Notes(Vec<String>),
    Plan(Plan),
    Bytes(Vec<u8>),
    Files(usize),
    Swept { checkpoints: usize, contents: usize, bytes: u64 },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Wish {
    pub id: Option<LockId>,
    pub dry_run: bool,
    pub violations: bool,
    pub keep_untracked: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// What is returned to, in words.
    pub target: String,
    pub steps: Vec<Step>,
    /// What will not be as it was, and why.
    pub losses: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// The work tree or a git folder.
    #[serde(with = "cdir_policies::as_os_string")]
    pub anchor: PathBuf,
    pub path: RepoPath,
    pub action: Action,
    /// The step, in words.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Delete,
    File { mode: u32 },
    Symlink,
}
