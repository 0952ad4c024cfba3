//! The closed list of what the supervisor may ask the oracle, and what the oracle may answer.

use std::path::PathBuf;

use cdir_policies::LockId;
use serde::{Deserialize, Serialize};

use crate::{Report, Sandbox, Verdict};

/// Each request gets any number of [`Reply::Progress`] and then one other reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// The owner approves these files. Gets [`Reply::Done`].
    Approve { id: LockId, files: Contract },
    /// Gets [`Reply::Standings`].
    Standings,
    /// Takes or reuses the baseline and opens an attempt. Gets [`Reply::Begun`].
    BeginRun { id: LockId, command: Vec<String>, allow_expand: bool, probes: ProbeOptions },
    /// The work and all that it started have ended. Gets [`Reply::Done`].
    EndRun { exit_code: i32, sandbox: Sandbox },
    /// Asks which of git's control files a run changed, be it this run or one that crashed. Gets [`Reply::PutBack`].
    ControlFiles,
    /// The supervisor has put them back. Gets [`Reply::Done`].
    ControlFilesRestored,
    /// Judges the tree as it is now. With `reuse`, the last checks stand if the tree is the same.
    /// Gets [`Reply::Report`].
    Judge { id: LockId, reuse: bool, probes: ProbeOptions },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Progress(String),
    Done,
    Standings(Vec<Standing>),
    /// What the owner approved, which decides the work's sandbox.
    Begun(Contract),
    PutBack(Vec<PutBack>),
    Report(Box<Report>),
    /// The request could not be met. The text says why and what to do.
    Refused(String),
}

/// The text of a lock, with the repository's policy and checks at the moment of its approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub lock: String,
    pub policy: Option<String>,
    pub checks: Option<String>,
}

/// An approved lock as the oracle knows it, whatever its file now says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    pub id: LockId,
    pub approved: Contract,
    /// The latest verdict since the approval.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeOptions {
    /// The name of the sandbox tier.
    pub tier: String,
    /// Overrides the lock's `verifyTimeoutMs`.
    pub timeout_ms: Option<u64>,
}

/// One of git's control files, and what it was before the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PutBack {
    /// A folder that the work could not have replaced.
    pub anchor: PathBuf,
    /// The file, below `anchor`.
    pub path: cdir_policies::RepoPath,
    pub original: Original,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Original {
    Absent,
    File { mode: u32, bytes: Vec<u8> },
    Symlink { target: Vec<u8> },
}
