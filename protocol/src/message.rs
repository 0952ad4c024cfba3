//! The closed list of what the supervisor may ask the oracle, and what the oracle may answer.

use std::path::PathBuf;

use cdir_policies::lock::Waiver;
use cdir_policies::yaml::FileError;
use cdir_policies::{Checks, LockId, Policy, Project, RepoPath, Status};
use serde::{Deserialize, Serialize};

use crate::query::Answer;
use crate::{
    Approver, Copied, CopiedFile, Course, Delivery, Driven, JudgedPaths, KeptReports, Question, Report, Review,
    Sandbox, Spent, Whereabouts,
};

/// The first message. The oracle confines itself to this project, then answers [`Reply::Done`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Open {
    pub project: Project,
    /// The name of the sandbox tier for probes. Without one, the oracle will neither run nor judge.
    pub tier: Option<String>,
    /// It stands beside a run that is under way, takes only [`Request::Question`], and keeps its caches apart.
    pub beside_run: bool,
}

/// Each request gets any number of [`Reply::Progress`] and then one other reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Approves these files. Gets [`Reply::Done`].
    Approve { id: LockId, files: Contract, by: Approver },
    /// Asks why an agent's client could not approve these files. Gets [`Reply::NeedsPerson`].
    NeedsPerson { id: LockId, files: Contract },
    /// Asks what scope a new lock should have. Gets [`Reply::Proposal`].
    Propose(Basis),
    /// Asks what is wrong with these symbol ids. Gets [`Reply::Problems`].
    CheckSymbols(Vec<String>),
    /// Asks which files the `deny` entries of a lock and its policy seem to cover, and do not. Gets [`Reply::Misses`].
    CheckDeny { deny: Vec<String>, budget: Vec<String> },
    /// The owner wrote this draft, so a run that is under way is not to blame for it. Gets [`Reply::Done`].
    Drafted { id: LockId, text: String },
    /// The owner adds these to one of the lock's lists, and approves nothing else. `text` is the lock's file as it is now.
    /// Gets [`Reply::Allowed`].
    Allow { id: LockId, text: String, waiver: Waiver, names: Vec<String> },
    /// The owner accepts the changes that these tokens stand for. Gets [`Reply::Done`].
    Accept { id: LockId, tokens: Vec<String> },
    /// Asks for the change behind one of the last verdict's decisions, by its token. Gets [`Reply::Patch`].
    Patch(String),
    /// Tries the checks of a lock that has no baseline yet. Gets [`Reply::Obstacle`].
    Preflight { id: LockId, paths: PathRules, of_work: WorkOnly },
    /// The owner hands over tests, each with its path from the project's root. All are kept, or none. With
    /// `is_blind` they are an examiner's, and may be wrong. Gets [`Reply::Done`].
    HoldOut { id: LockId, tests: Vec<(String, Vec<u8>)>, executable: bool, is_blind: bool },
    /// Gets [`Reply::Holdouts`].
    Holdouts,
    /// The owner gives up on a lock, whose file is about to say `text`. Gets [`Reply::Done`].
    Abandon { id: LockId, reason: String, text: String },
    /// The owner accepts the tree as the lock's new baseline. Gets [`Reply::Problems`], which are only warnings.
    Rebase { id: LockId },
    /// Asks whether this lock has a baseline, or which locks have. Gets [`Reply::Started`].
    Started(Option<LockId>),
    /// Gets [`Reply::Done`] only if a new worktree's baseline would take in none of the lock's work.
    MayBranch(LockId),
    /// Tells the checkout how a lock's worktree stands. Gets [`Reply::Done`].
    Worktree { id: LockId, stage: WorktreeStage },
    /// The lock's worktree now holds this commit of its base branch. Gets [`Reply::Done`].
    FollowBase { id: LockId, base: String },
    /// Gets [`Reply::Done`] only if `commit` is the verified work on top of `base`.
    Mergeable { id: LockId, base: String, commit: String },
    /// Asks what a commit of the verified work must hold. Gets [`Reply::JudgedPaths`].
    JudgedPaths(LockId),
    /// Gets [`Reply::Done`] only if `commit` brings just the verified work to `parent`.
    Exact { id: LockId, parent: String, commit: String },
    /// The work is on its branch. Gets [`Reply::Done`].
    Delivered { id: LockId, delivery: Delivery },
    /// Asks a worktree for the reports that are to outlive it. Gets [`Reply::Reports`].
    Reports(LockId),
    /// Hands those to the checkout. Gets [`Reply::Done`].
    KeepReports { id: LockId, reports: Box<KeptReports> },
    /// Gets [`Reply::Whereabouts`].
    Whereabouts,
    /// Gets [`Reply::Course`].
    Course(LockId),
    /// Logs what was spent, in the checkout. Gets [`Reply::Done`].
    Spent { id: LockId, spent: Spent },
    /// A reviewer has seen what was last judged. Gets [`Reply::Done`].
    Reviewed { id: LockId, review: Review, spent: Option<Spent> },
    /// Lists files for [`Request::MoreFiles`] to hand out. Gets [`Reply::Done`].
    OfferFiles { id: LockId, which: Copied },
    /// Gets [`Reply::Files`], which is empty once all are handed out.
    MoreFiles,
    /// Gets [`Reply::LeftBehind`].
    LeftBehind,
    /// Asks for the report that an attempt ended in, counting from 1, or else for the last of a worktree that is gone.
    /// Gets [`Reply::Report`].
    Recorded { id: LockId, attempt: Option<usize> },
    /// Asks for one lock's entries, or for all. Gets [`Reply::Log`].
    Log(Option<LockId>),
    /// Asks what is to be masked for this lock, or else the latest. Gets [`Reply::Secrets`].
    Secrets(Option<LockId>),
    /// Gets [`Reply::Standings`].
    Standings,
    /// Takes or reuses the baseline and opens an attempt. Gets [`Reply::Begun`].
    BeginRun { id: LockId, command: Vec<String>, allow_expand: bool, timeout_ms: Option<u64>, paths: PathRules },
    /// The work and all that it started have ended. Gets [`Reply::Done`].
    EndRun { exit_code: i32, aftermath: Box<Aftermath>, sandbox: Sandbox, mounts: Option<crate::control::Mounts> },
    /// Asks which of git's control files a run changed, be it this run or one that crashed. Gets [`Reply::PutBack`].
    ControlFiles,
    /// The supervisor has put them back. Gets [`Reply::Done`].
    ControlFilesRestored,
    /// The owner wants back what that displaced. Gets [`Reply::Restoration`].
    Restore(crate::control::Restore),
    /// What the agent says that it ran, for the next verdict to cross-check. Gets [`Reply::Done`].
    Claims(ClaimsFile),
    /// Judges the tree as it is now. With `reuse`, the last checks stand if the tree is the same.
    /// Held-out tests that are put off leave it incomplete. Gets [`Reply::Report`].
    Judge { id: LockId, reuse: bool, timeout_ms: Option<u64>, puts_off_held_out: bool },
    /// Makes HEAD, or the work tree, the tree for the next [`Request::Judge`], with its rules and baseline from git. Gets [`Reply::Done`].
    BeginCi(CiRequest),
    /// Asks what even the work may know.
    Question(Question),
    /// Asks about checkpoints, undo, a diff or the store's size. Gets [`Reply::Undo`].
    Undo(crate::undo::UndoRequest),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Progress(String),
    /// Like progress, but the oracle waits for a [`TurnOutcome`]. The turn is held until the request's last reply.
    TurnWanted(TurnWanted),
    /// Like progress, but the oracle waits for a [`ProxyOutcome`]. The proxy leads to these registries and no other
    /// host, until the request's last reply.
    ProxyWanted(Vec<String>),
    Done,
    /// The report on a set-up in which no work could be verified, if it is one.
    Obstacle(Option<Box<Report>>),
    Patch(Vec<u8>),
    Standings(Vec<Standing>),
    LeftBehind(Vec<LeftBehind>),
    Log(Log),
    Secrets(cdir_policies::secrets::Secrets),
    /// `None` if no lock governs the tree.
    Gate(Option<crate::Gate>),
    /// `None` if no lock is approved.
    Status(Option<Box<crate::LockStatus>>),
    /// What the lock's file is to say now, and the names that were new.
    Allowed {
        text: String,
        added: Vec<String>,
    },
    /// Only the paths, from the top of the tree. Until the work has passed, no reply carries a held-out test.
    Holdouts(Vec<(LockId, RepoPath)>),
    /// `approved` decides the work's sandbox.
    Begun {
        approved: Contract,
        warnings: Vec<String>,
        /// The folders that hold files which other tools run later, nearest the top of the tree first.
        tool_folders: Vec<RepoPath>,
        /// Ignored files and folders that no checkpoint holds, and that the work therefore may not write.
        too_large: Vec<RepoPath>,
    },
    Proposal(Proposal),
    JudgedPaths(JudgedPaths),
    Reports(Box<KeptReports>),
    Whereabouts(Vec<Whereabouts>),
    Course(Box<Course>),
    Files(Vec<CopiedFile>),
    HasWork(bool),
    Problems(Vec<String>),
    NeedsPerson(NeedsPerson),
    Started(Vec<cdir_policies::lock::Started>),
    Misses(Vec<cdir_policies::lock::Miss>),
    PutBack(crate::control::PutBacks),
    Restoration(crate::control::Restoration),
    Undo(crate::undo::UndoReply),
    Report(Box<Report>),
    Answer(Box<Answer>),
    Refused(crate::Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WorktreeStage {
    InUse,
    Merged,
    Removed,
}

/// Why only a person can approve a lock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeedsPerson {
    /// Empty if an agent's client can.
    pub reasons: Vec<String>,
    /// Those of the policy and the checks that the reasons are about.
    pub files: Vec<String>,
}

/// What only the supervisor can see of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aftermath {
    /// The limit, in seconds, at which the work was ended. That fails it.
    pub timed_out: Option<u64>,
    /// A sentence on the agent's config outside the tree, if that changed. That fails it too.
    pub agent_config: Option<String>,
    /// The protected files that the work could not write. This fails nothing, but may explain a failure.
    #[serde(default)]
    pub read_only: Vec<RepoPath>,
    /// The reason that the work gave to `cdir blocked`.
    pub blocked: Option<String>,
    /// The owner pressed Ctrl-C.
    #[serde(default)]
    pub was_interrupted: bool,
    /// By the work, by an examiner before it, and by a reviewer after it.
    #[serde(default)]
    pub spent: Vec<Spent>,
    pub driven: Option<Driven>,
}

/// The text of a lock, with the repository's policy and checks at the moment of its approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub lock: String,
    pub policy: Option<String>,
    pub checks: Option<String>,
}

impl Contract {
    /// The default policy where there is none. Errors call the file `shown_as`.
    pub fn parse_policy(&self, shown_as: &str) -> Result<Policy, FileError> {
        self.policy.as_deref().map_or_else(|| Ok(Policy::default()), |text| Policy::parse(text, shown_as))
    }

    /// Errors call the file `shown_as`.
    pub fn parse_checks(&self, shown_as: &str) -> Result<Option<Checks>, FileError> {
        self.checks.as_deref().map(|text| Checks::parse(text, shown_as)).transpose()
    }
}

/// The absolute paths that a run's work may write or may not see. Probes must read neither.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PathRules {
    pub written: Vec<String>,
    pub hidden: Vec<String>,
}

/// `turns` of the approved checks.yaml.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnWanted {
    pub prefix: String,
    pub wait_ms: u64,
    /// The absolute paths outside the tree that the lock's work could write.
    pub written: Vec<String>,
}

/// The turn is held, or why not.
pub type TurnOutcome = Result<(), String>;

/// The proxy's port on loopback, or why there is none.
pub type ProxyOutcome = Result<u16, String>;

/// What a run gives the work. The checks may lack it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkOnly {
    pub ports: Vec<u16>,
    pub variables: Vec<String>,
}

/// What a lock is drafted from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Basis {
    Words(String),
    /// How the work tree differs from this commit.
    Diff(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proposal {
    pub budget_files: Vec<String>,
    pub deny: Vec<String>,
    /// How many lines the change that exists has.
    pub lines: u64,
    /// What it rests on, or why there is none.
    pub notes: Vec<String>,
    /// The symbols that the words lead to, and how firmly: exact, name, lexical or none.
    pub anchors: Vec<String>,
    pub strength: String,
}

/// An approved lock as the oracle knows it, whatever its file now says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    pub id: LockId,
    pub approved: Contract,
    pub status: Status,
}

/// One of git's control files, and what it was before the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PutBack {
    /// A folder that the work could not have replaced.
    #[serde(with = "cdir_policies::AsOsString")]
    pub anchor: PathBuf,
    /// The file, below `anchor`.
    pub path: RepoPath,
    pub original: Original,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Original {
    Absent,
    File { mode: u32, bytes: Vec<u8> },
    Symlink { target: Vec<u8> },
}

/// The flags of `cdir ci`, or of `cdir verify` without a lock. They are the maintainer's word, as nothing in the branch is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CiRequest {
    /// Empty for the default branch.
    pub base_ref: String,
    /// Judge the work tree, with its uncommitted changes, in place of HEAD.
    pub work_tree: bool,
    pub verify_command: Option<String>,
    pub lock: Option<LockId>,
    pub may_change: Vec<String>,
    pub may_fail: Vec<String>,
    pub allow_config_change: bool,
    /// The tokens of the decisions that a maintainer has accepted.
    pub accepted: Vec<String>,
}

impl CiRequest {
    /// `IL-0000`, which is never handed out, stands for no lock.
    pub fn id(&self) -> LockId {
        self.lock.unwrap_or(LockId(0))
    }
}

/// What an agent says that it ran. It is compared with what the oracle ran, and never trusted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClaimsFile {
    /// From the project's root, if it lies in the work tree.
    pub path: Option<String>,
    /// Or why it could not be read.
    pub claims: Result<Vec<Claimed>, String>,
}

/// One entry of the file, as it is written there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with name, command and result")]
pub struct Claimed {
    pub name: String,
    pub command: String,
    pub result: Colour,
    #[serde(rename = "pre-existing", alias = "preExisting", alias = "pre_existing")]
    pub pre_existing: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    Green,
    Red,
}

/// Uncommitted files that this lock's work was the last to change, from the project's root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftBehind {
    pub id: LockId,
    pub status: Status,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    pub entries: Vec<LogEntry>,
    /// The first break in the chain. The whole chain is checked, whichever entries were asked for.
    pub flaw: Option<String>,
    /// How many entries the whole log has, and the hash of the last.
    pub length: usize,
    pub head: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogEntry {
    pub number: i64,
    /// JSON, as it was hashed.
    pub text: String,
    pub hash: String,
}
