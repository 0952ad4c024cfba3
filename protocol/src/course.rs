//! The course of a lock's work: what each agent spent, what a reviewer said, and where the work lies and went.

use cdir_policies::drive::Usage;
use cdir_policies::{LockId, RepoPath, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Report, Verdict};

/// The subjects of the items for the owner's held-out tests, and for an examiner's.
pub const HELD_OUT: &str = "held-out tests";
pub const BLIND: &str = "blind tests";
/// The subject of the unknown for a reviewer that has yet to answer.
pub const AWAITED_REVIEW: &str = "the review";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Author,
    Reviewer,
    Examiner,
}

/// One run of a command or an agent. cdir measures the time, and takes the rest on the agent's word.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    pub role: Role,
    /// The attempt that it was, preceded or followed, from 1.
    pub attempt: usize,
    pub duration_ms: u64,
    pub usage: Usage,
}

pub fn total(spent: &[Spent]) -> Usage {
    spent.iter().fold(Usage::default(), |sum, spent| sum.plus(spent.usage))
}

/// What a second agent says of the work. It can withhold approval, and can make nothing pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub agent: String,
    pub approves: bool,
    pub objections: Vec<String>,
    /// Why there is no answer.
    pub failure: Option<String>,
}

/// An agent's conversation, which the next attempt can resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conversation {
    pub agent: String,
    pub id: String,
    /// As the agent last reported it.
    pub reported: Usage,
}

/// What `cdir do` notes of an attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Driven {
    /// The work had passed, and was asked for more. If the attempt changes nothing, its exit code counts for nothing.
    pub is_extra: bool,
    pub conversation: Option<Conversation>,
    /// It could not resume the conversation before it.
    pub lost_conversation: bool,
    /// Who is to review the work once it passes.
    pub reviewer: Option<String>,
}

/// What the loop must know of a lock's attempts so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Course {
    pub attempts: usize,
    /// Those that were not interrupted.
    pub whole_attempts: usize,
    pub last_was_cut_short: bool,
    pub last_changed_nothing: bool,
    pub had_extra: bool,
    pub conversation: Option<Conversation>,
    pub review: Option<Review>,
    /// No attempt has followed the review.
    pub review_is_last: bool,
    pub has_held_out: bool,
    pub has_blind: bool,
    pub spent: Vec<Spent>,
}

/// Where an approved lock's work is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Whereabouts {
    pub id: LockId,
    pub status: Status,
    /// It is not abandoned, closed, committed, merged or delivered.
    pub is_open: bool,
    /// Its work is in the checkout itself.
    pub is_here: bool,
    /// More than a hook has touched it there.
    pub has_run_here: bool,
    /// The checkout has the reports of a worktree that is gone.
    pub has_kept_reports: bool,
    pub delivery: Option<Delivery>,
}

/// The commit that cdir last put on the lock's branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub commit: String,
    /// The branch that it is meant for, if one was checked out.
    pub base_branch: Option<String>,
    pub verdict: Verdict,
}

/// The reports of a lock's worktree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KeptReports {
    pub attempts: Vec<Option<Report>>,
    pub last: Option<Report>,
}

/// What a commit of a lock's verified work is made of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JudgedPaths {
    /// From the top of the tree.
    pub changed: Vec<RepoPath>,
    /// Uncommitted files that the work did not change, though its checks ran with them. From the project's root.
    pub others: Vec<String>,
}

/// Which files a second agent gets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Copied {
    /// The baseline, or the tree as it is if there is none yet.
    Baseline,
    /// What was last judged, with the baseline's instructions and settings for agents.
    Judged,
    /// The held-out tests of a verified lock, for the owner to add to the suite.
    HeldOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CopiedFile {
    /// From the top of the tree.
    pub path: RepoPath,
    /// As git writes it: a plain file, an executable or a symlink.
    pub mode: u32,
    pub bytes: Vec<u8>,
}
