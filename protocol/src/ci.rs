//! What `cdir ci` asks, and what it adds to a report.

use cdir_policies::LockId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The workflow's flags. They are the maintainer's word, as nothing in the branch is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CiRequest {
    pub base_ref: String,
    pub lock: Option<LockId>,
    pub may_change: Vec<String>,
    pub may_fail: Vec<String>,
    pub allow_config_change: bool,
}

impl CiRequest {
    /// `IL-0000`, which is never handed out, stands for no lock.
    pub fn id(&self) -> LockId {
        self.lock.unwrap_or(LockId(0))
    }
}

/// The branch that was judged. Commits are full ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    pub base_ref: String,
    pub base_tip: String,
    pub merge_base: String,
    pub head: String,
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
