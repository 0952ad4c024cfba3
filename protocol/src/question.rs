//! What may be asked from inside the sandbox, and what hooks and `cdir status` are told. No question changes anything.
//! The text of an answer is raw: whoever shows it must escape it.

use cdir_policies::{LockId, Status};
use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::query::Query;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    /// May these files be written? They are absolute, with symlinks resolved. Gets [`crate::Reply::Gate`].
    Edit(Vec<std::ffi::OsString>),
    /// May this index, or else the usual one, be committed? Gets [`crate::Reply::Gate`].
    Staged(Option<std::ffi::OsString>),
    /// Gets [`crate::Reply::Status`].
    Status(Option<LockId>),
    /// Has anything changed under this lock, which is not being run? Gets [`crate::Reply::HasWork`].
    HasWork(LockId),
    /// Asks the code index. Gets [`crate::Reply::Answer`].
    Index(Query),
    /// Asks, inside a run, for the lock that is being run. Gets [`crate::Reply::Standings`] with that one.
    Running,
    /// Asks what is wrong with the symbol ids in that lock. Gets [`crate::Reply::Problems`].
    RunningSymbols,
    /// Checks that lock's work as it is now. Gets a [`crate::Reply::Report`] that is at best
    /// [`crate::Verdict::Passing`]. With `reuse`, the last such checks stand if the tree is the same.
    CheckSoFar { reuse: bool },
    /// The same with `reuse`, if any work has been done. Gets [`crate::Reply::Obstacle`].
    CheckAnyWork,
}

/// What the governing lock says to a change that is about to be made or committed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gate {
    pub lock_id: LockId,
    pub utterance: String,
    /// The lock is being run.
    pub running: bool,
    /// The lock has no baseline to judge work against.
    pub needs_baseline: bool,
    /// Empty if the change may go ahead.
    pub refusals: Vec<String>,
}

/// A lock as it was approved, and whether its last verdict still matches the tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LockStatus {
    pub lock_id: LockId,
    pub utterance: String,
    pub status: Status,
    pub budget_files: Vec<String>,
    /// The lock's and the policy's.
    pub deny: Vec<String>,
    /// The hooks answer from this lock.
    pub governs: bool,
    pub verdict: Option<Verdict>,
    pub judged_at: Option<String>,
    pub freshness: Freshness,
    /// What stands between the tree and "verified".
    pub reasons: Vec<String>,
}

impl LockStatus {
    pub fn is_verified(&self) -> bool {
        self.freshness == Freshness::Fresh && self.verdict == Some(Verdict::Verified)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Freshness {
    /// Nothing that the verdict rests on has changed.
    Fresh,
    Stale,
    /// There is no verdict under the present approval and baseline.
    Unjudged,
    NoBaseline,
    /// It has run, but this state has no baseline of it, and only a rebase takes another.
    BaselineLost,
    /// The lock's file no longer says what was approved.
    Edited,
    /// A run or a judgement is under way, so the tree was not read.
    Busy,
    /// Abandoned, or closed by a later lock.
    Closed,
}
