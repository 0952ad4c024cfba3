//! What the oracle tells of locks' past: the work that they left uncommitted, and the log.

use cdir_policies::{LockId, Status};
use serde::{Deserialize, Serialize};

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
