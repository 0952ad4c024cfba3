//! What the oracle tells hooks and `cdir status`. Its text is raw: whoever shows it must escape it.

use cdir_policies::{LockId, Status};
use serde::{Deserialize, Serialize};

use crate::Verdict;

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
