//! What is said about git's control files: who changed them during a run, and how to restore what was put back.

use std::ffi::OsString;
use std::path::PathBuf;

use cdir_policies::{LockId, RepoPath};
use serde::{Deserialize, Serialize};

use crate::PutBack;

/// What the sandbox saw of the paths that it had mounted read-only. They are absolute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mounts {
    /// Those whose mount stood from the start to the end.
    pub held: Vec<OsString>,
    /// Each file's versions, oldest first.
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    #[serde(with = "cdir_policies::AsOsString")]
    pub path: PathBuf,
    pub mode: u32,
    pub bytes: Vec<u8>,
    /// The work had no part in the step from the version before.
    pub from_outside: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PutBacks {
    pub files: Vec<PutBack>,
    /// The command that restores what they displace.
    pub restored_by: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restore {
    pub id: LockId,
    /// Counting from 1. Without it, the last one after which anything was put back.
    pub attempt: Option<usize>,
    /// Files or folders, from the project's root or absolute. Without any, all.
    pub paths: Vec<OsString>,
    /// Otherwise the result counts as the owner's from now on.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Restoration {
    pub files: Vec<Restored>,
    /// Those of which cdir has no copy, from the project's root.
    pub lost: Vec<RepoPath>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restored {
    pub file: PutBack,
    /// From what the file is now.
    pub patch: String,
    /// It has changed since it was put back, and that change could not be merged.
    pub overwrites: bool,
}
