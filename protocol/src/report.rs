//! The Change Report, as data. Its text is raw: whoever shows it must escape it.
//!
//! Reports are stored as JSON, so a new field needs a default. `None` is dropped when JSON is printed, not by
//! `skip_serializing_if`, which the frames cannot decode.

use cdir_policies::{Code, KeepKind, LockId, some_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Exemption, Mender, NewWork, Outcome, Review, Spent, Unknown, UsedWaiver, Violation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u32,
    pub lock_id: LockId,
    pub utterance: String,
    pub goal: String,
    pub verdict: Verdict,
    pub view: View,
    pub generated_at: String,
    pub accept: Vec<String>,
    /// `typedViolations`, each as a line of text.
    pub violations: Vec<String>,
    pub typed_violations: Vec<Violation>,
    /// The evidence that is missing. `incompleteReason` is this as text.
    pub unknowns: Vec<Unknown>,
    pub waivers: Vec<UsedWaiver>,
    /// The changes that stand in the way, and that only the owner can allow.
    #[serde(default)]
    pub decisions: Vec<Decision>,
    /// What the tests show about the changed code, once they pass. The places that need a look are among `findings`.
    #[serde(default)]
    pub new_work: Option<NewWork>,
    /// Why the agent gave up, in its own words.
    pub blocked: Option<String>,
    pub review: Option<Review>,
    /// By each attempt, and by any reviewer or examiner.
    #[serde(default)]
    pub spent: Vec<Spent>,
    /// How the latest attempt was started, and so how the next one is.
    pub started_by: Option<StartedBy>,
    /// Violations of the budget that `--allow-expand` waived.
    pub waived: Vec<String>,
    pub changed: Vec<Change>,
    /// Absent when there is no baseline.
    pub budget: Option<BudgetUse>,
    pub items: Vec<Item>,
    pub findings: Vec<Finding>,
    pub counts: Counts,
    /// The latest run's command.
    pub command: Option<Vec<String>>,
    /// Its exit code, when the report is bound to that run: the tree is still as the run left it.
    pub command_exit_code: Option<i32>,
    pub attempt_id: Option<String>,
    pub task_baseline_captured_at: Option<String>,
    pub incomplete_reason: Option<String>,
    pub sandbox: Sandbox,
    /// Only from `cdir ci`, and from `cdir verify` without a lock.
    pub branch: Option<Branch>,
    pub closed_by: Option<ClosedBy>,
    pub checks_from: Option<ChecksFrom>,
    pub approved_by: Option<Approver>,
}

impl Report {
    /// Whether nothing stands in the way but the last steps of `cdir do`.
    pub fn passes_so_far(&self) -> bool {
        self.verdict != Verdict::Failed && self.unknowns.iter().all(Unknown::is_put_off)
    }

    /// Tells an agent what no further attempt of its own can settle, if anything.
    pub fn owners_part(&self) -> Option<String> {
        let of_owner = self.typed_violations.iter().filter(|violation| violation.mended_by == Mender::Owner);
        let of_owner = some_of(of_owner.map(Violation::to_string));
        let changes = self.decisions.iter().filter(|decision| decision.kind == DecisionKind::Change);
        let paths = some_of(changes.map(|decision| &decision.path));
        let review = format!(
            "If the change to {paths} is part of the job, only the owner can allow it: keep it, and ask them to run \
             `cdir review {}`.",
            self.lock_id
        );
        let sentences =
            [(!paths.is_empty(), review), (!of_owner.is_empty(), format!("Only the owner can settle: {of_owner}."))];
        let sentences = Vec::from_iter(sentences.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text));
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    #[serde(default)]
    pub kind: DecisionKind,
    /// Relative to the project's root. Empty for a review.
    pub path: String,
    pub reasons: Vec<String>,
    /// Stands for this file's exact bytes before and after. `cdir ci --accept` takes it.
    pub token: String,
}

/// What the owner is asked to accept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DecisionKind {
    /// The change to a file.
    #[default]
    Change,
    /// The work, though an examiner's test fails on it.
    BlindTest,
    /// The work, though a reviewer withholds approval.
    Review,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StartedBy {
    Run,
    RunInWorktree,
    Do,
}

/// The branch that was judged. Commits are full ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    pub base_ref: String,
    pub base_tip: String,
    pub merge_base: String,
    pub head: String,
    /// The work tree was judged, with its uncommitted changes. `merge` and `conflicts` speak only of its commits.
    #[serde(default)]
    pub work_tree: bool,
    pub lock_source: LockSource,
    pub merge: Merge,
    /// Relative to the project's root.
    pub conflicts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LockSource {
    None,
    Base,
    /// The branch added it, so nobody has approved it.
    SelfDeclared,
}

/// What merging the branch into its base would come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Merge {
    AlreadyMerged,
    FastForward,
    Clean,
    Conflicts,
    /// A version that it depends on is too large to read, or was never fetched.
    Unknown,
}

/// Who approved a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Approver {
    /// On the command line.
    Owner,
    /// A person whom an agent's client asked.
    Person,
    /// An agent's client that asked nobody.
    Client,
}

/// The later lock whose baseline ended this one's answering for the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClosedBy {
    pub lock_id: LockId,
    pub captured_at: String,
}

/// When the report's checks ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChecksFrom {
    pub at: String,
    /// The latest attempt at that time, from 1.
    pub attempt: Option<usize>,
    pub reused: bool,
    /// Why they ran for this report, unless it ends a run.
    pub reason: Option<Rerun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rerun {
    Reverify,
    NoChecks,
    BaselineMoved,
    ApprovalChanged,
    TreeChanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Verified,
    Failed,
    Incomplete,
    /// A check of the work so far found nothing wrong. It is never stored, and is no verdict on the run.
    Passing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Current,
    Attempt,
    /// A check of work that is still under way.
    #[serde(rename = "so-far")]
    SoFar,
    /// A trial of the checks, after which the work was not started.
    Preflight,
}

/// How the work was confined, and what that does not stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sandbox {
    pub tier: String,
    pub gaps: Vec<String>,
    /// The settings beyond the default, in the words of their flags.
    #[serde(default)]
    pub grants: Vec<String>,
    /// Of the latest run. Absent if it had no network.
    #[serde(default)]
    pub network: Option<Network>,
}

/// Hosts are written `HOST:PORT`, and sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Network {
    pub mode: String,
    pub reached: Vec<String>,
    /// Allowed, but never connected to.
    pub failed: Vec<String>,
    pub refused: Vec<RefusedHost>,
    /// Requests for hosts that did not fit in these lists.
    pub omitted: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefusedHost {
    pub host: String,
    pub reason: String,
    /// The flag that would allow it.
    pub allow: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Relative to the project's root.
    pub path: String,
    /// Git's letter: `A`, `D`, `M` or `T`; `??` for a new untracked file, `!!` for an ignored one.
    pub status: String,
    pub class: ChangeClass,
    pub matched_deny: Option<String>,
    /// Protected paths have the class `denied`.
    pub protected: bool,
    /// Where the change was seen: `tree`, `index` or `commit`.
    pub layers: Vec<Layer>,
    pub lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeClass {
    InBudget,
    OutOfBudget,
    Denied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Tree,
    Index,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetUse {
    pub files_changed: u64,
    pub lines_changed: u64,
    pub max_files: u64,
    pub max_lines: u64,
}

/// One claim with its evidence. Built through [`Claim`], so that each outcome has what it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[schemars(description = "One claim with its evidence.")]
pub struct Item {
    pub source: Source,
    pub clause_kind: Option<KeepKind>,
    pub subject: String,
    pub outcome: Outcome,
    /// `outcome`, with `unchecked` for both `unknown` and `not-applicable`.
    pub verdict: ItemVerdict,
    /// Why it is not applicable.
    pub exemption: Option<Exemption>,
    /// The command that settles it, if it is unknown.
    pub settled_by: Option<String>,
    pub evidence_class: Evidence,
    pub detail: String,
    pub artifact_ref: Option<String>,
    /// Why it is unchecked; the same text as `detail`.
    pub reason: Option<String>,
    pub duration_ms: Option<u64>,
    /// The end of the command's output, when it failed or timed out.
    pub output_tail: Option<String>,
    pub failed_tests: Option<Vec<String>>,
    /// The files of which the replay kept the baseline's version, in whole or in part.
    pub held_back: Option<Vec<String>>,
    /// Of a verify command that is a chain of named checks.
    pub steps: Option<Vec<Step>>,
    /// What the owner can do about it.
    pub remedy: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub name: String,
    pub outcome: StepOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepOutcome {
    Passed,
    Failed,
    /// Time ran out.
    Stopped,
    /// It ended the whole command with exit 0.
    Ended,
    NotStarted,
}

/// Something that the oracle sets out to establish.
#[derive(Clone, Debug)]
pub struct Claim {
    pub source: Source,
    pub clause_kind: Option<KeepKind>,
    pub subject: String,
}

impl Claim {
    pub fn new(source: Source, subject: impl Into<String>) -> Self {
        Self { source, clause_kind: None, subject: subject.into() }
    }

    pub fn held(self, evidence: Evidence, detail: impl Into<String>, artifact: impl Into<String>) -> Item {
        Item { artifact_ref: Some(artifact.into()), ..self.item(Outcome::Held, evidence, detail.into()) }
    }

    pub fn violated(self, evidence: Evidence, detail: impl Into<String>, artifact: impl Into<String>) -> Item {
        Item { artifact_ref: Some(artifact.into()), ..self.item(Outcome::Violated, evidence, detail.into()) }
    }

    pub fn unknown(self, cause: impl Into<String>, settled_by: impl Into<String>) -> Item {
        Item { settled_by: Some(settled_by.into()), ..self.unchecked(Outcome::Unknown, cause.into()) }
    }

    pub fn not_applicable(self, exemption: Exemption, reason: impl Into<String>) -> Item {
        Item { exemption: Some(exemption), ..self.unchecked(Outcome::NotApplicable, reason.into()) }
    }

    fn unchecked(self, outcome: Outcome, reason: String) -> Item {
        Item { reason: Some(reason.clone()), ..self.item(outcome, Evidence::Unchecked, reason) }
    }

    fn item(self, outcome: Outcome, evidence_class: Evidence, detail: String) -> Item {
        Item {
            source: self.source,
            clause_kind: self.clause_kind,
            subject: self.subject,
            outcome,
            verdict: match outcome {
                Outcome::Held => ItemVerdict::Held,
                Outcome::Violated => ItemVerdict::Violated,
                Outcome::Unknown | Outcome::NotApplicable => ItemVerdict::Unchecked,
            },
            exemption: None,
            settled_by: None,
            evidence_class,
            detail,
            artifact_ref: None,
            reason: None,
            duration_ms: None,
            output_tail: None,
            failed_tests: None,
            held_back: None,
            steps: None,
            remedy: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    KeepClause,
    VerifyCommand,
    TestIntegrity,
    Typecheck,
    Refresh,
    /// What the checks need before they can run.
    Setup,
    /// An entry of `--claims`.
    Claim,
    /// The same checks on what the work committed.
    Head,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ItemVerdict {
    Held,
    Violated,
    Unchecked,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Evidence {
    Proven,
    Measured,
    #[default]
    Asserted,
    Unchecked,
}

/// An observation. It does not change the verdict, unless it is `blocking`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub text: String,
    pub evidence_class: Evidence,
    pub code: Option<Code>,
    /// Relative to the project's root.
    pub path: Option<String>,
    pub line: Option<u32>,
    pub remedy: Option<String>,
    /// It also stands among the violations.
    pub blocking: bool,
}

impl Finding {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Items by evidence class. Findings add to `asserted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub proven: usize,
    pub measured: usize,
    pub asserted: usize,
    pub unchecked: usize,
}
