//! How a check ends: held, violated, unknown or not applicable.

use std::fmt;

use cdir_policies::{Code, KeepKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Held,
    /// The verdict is `failed`.
    Violated,
    /// The evidence is missing, so the verdict is at best `incomplete`.
    Unknown,
    NotApplicable,
}

/// Every reason for which a check may be left out. Each follows from the baseline and the approved lock alone, so the
/// work cannot bring it about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Exemption {
    /// A `custom` promise.
    PersonJudges,
    /// The policy or a waiver allows what the check would have refused.
    OwnerAllows,
    /// The baseline has no tests for this command.
    NoOldTests,
    /// The baseline ran to its end and uses no runner that cdir reads, so the exit code decides.
    NoPerTestResults,
    /// The baseline's tests have no assertion that cdir can make fail.
    NothingToFlip,
    /// The type checker is not installed, or does not work on the baseline.
    NoChecker,
    /// An agent's claim can only add an objection, and this one gives none.
    ClaimAddsNothing,
    /// A check of the work so far, which is no verdict, leaves this to the run's end.
    LeftForTheVerdict,
}

/// Evidence that is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unknown {
    /// The item that it is about, if there is one.
    pub subject: Option<String>,
    pub cause: String,
    /// The command to run, once the cause is dealt with.
    pub settled_by: String,
}

impl Unknown {
    pub fn new(cause: impl Into<String>, settled_by: impl Into<String>) -> Self {
        Self { subject: None, cause: cause.into(), settled_by: settled_by.into() }
    }

    /// It is about the reviewer or the held-out tests, which `cdir do` leaves until all else has passed.
    pub fn is_put_off(&self) -> bool {
        matches!(self.subject.as_deref(), Some(crate::HELD_OUT | crate::AWAITED_REVIEW))
    }

    /// The cause, after its subject.
    pub fn reason(&self) -> String {
        self.subject.as_ref().map_or_else(|| self.cause.clone(), |subject| format!("{subject}: {}", self.cause))
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (to settle it: {})", self.reason(), self.settled_by)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub rule: Rule,
    /// For the rule `keep`.
    pub promise: Option<KeepKind>,
    /// For the rules `tests` and `claims`.
    pub code: Option<Code>,
    /// Relative to the project's root.
    pub path: Option<String>,
    pub line: Option<u32>,
    pub test: Option<String>,
    pub mended_by: Mender,
    /// What was seen.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Rule {
    Deny,
    Protected,
    ConfigChanged,
    #[strum(serialize = "OUT-OF-BUDGET")]
    OutOfBudget,
    Budget,
    Timeout,
    Checks,
    Keep,
    #[strum(serialize = "VERIFY refresh")]
    Refresh,
    #[strum(serialize = "VERIFY typecheck")]
    Typecheck,
    #[strum(serialize = "VERIFY verify-command")]
    VerifyCommand,
    Tests,
    Claims,
    Lost,
}

/// Who can make a violation go away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mender {
    Work,
    /// No further attempt helps.
    Owner,
}

impl Violation {
    pub fn new(rule: Rule, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { rule, promise: None, code: None, path: None, line: None, test: None, mended_by: Mender::Work, text }
    }

    /// One whose text starts with the file that it is about.
    pub fn of_file(rule: Rule, path: impl fmt::Display, what: impl fmt::Display) -> Self {
        Self { path: Some(path.to_string()), ..Self::new(rule, format!("{path} {what}")) }
    }

    pub fn for_the_owner(self) -> Self {
        Self { mended_by: Mender::Owner, ..self }
    }

    /// What stands before the colon.
    pub fn prefix(&self) -> String {
        let rule: &str = self.rule.into();
        match (self.promise, self.code) {
            (Some(promise), _) => format!("{rule} {promise}"),
            (_, Some(code)) => format!("{rule} {code}"),
            _ => rule.into(),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.prefix())?;
        match (self.rule, &self.path, self.line) {
            (Rule::Tests, Some(path), Some(line)) => write!(f, "{path}:{line}: {}", self.text),
            (Rule::Tests, Some(path), None) => write!(f, "{path}: {}", self.text),
            _ => f.write_str(&self.text),
        }
    }
}

/// An allowance of the owner's without which the report would read otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsedWaiver {
    pub kind: WaiverKind,
    /// As the owner wrote it. Empty for a flag.
    pub entry: String,
    /// What changed or failed under it.
    pub effects: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum WaiverKind {
    MayChange,
    MayFail,
    /// The policy lowers a code's severity.
    Severity,
    AllowExpand,
    AllowConfigChange,
    /// The policy lets a branch change a protected file.
    CiMayChange,
    /// The owner accepted these very bytes.
    Accepted,
}

impl UsedWaiver {
    /// Adds `effect` to the waiver in `used`, which is added first if it is new.
    pub fn note(used: &mut Vec<Self>, kind: WaiverKind, entry: &str, effect: String) {
        match used.iter_mut().find(|waiver| waiver.kind == kind && waiver.entry == entry) {
            Some(waiver) => waiver.effects.push(effect),
            None => used.push(Self { kind, entry: entry.into(), effects: vec![effect] }),
        }
    }

    /// The setting and its entry.
    pub fn name(&self) -> String {
        let setting = match self.kind {
            WaiverKind::MayChange => "tests.mayChange",
            WaiverKind::MayFail => "tests.mayFail",
            WaiverKind::Severity => "tests.severity",
            WaiverKind::AllowExpand => "--allow-expand",
            WaiverKind::AllowConfigChange => "--allow-config-change",
            WaiverKind::CiMayChange => "ci.mayChange",
            WaiverKind::Accepted => "accepted",
        };
        if self.entry.is_empty() { setting.into() } else { format!("{setting} {}", self.entry) }
    }
}
