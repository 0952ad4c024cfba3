//! A lock's id.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// `IL-` and a number of at least four digits. Ids order by their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LockId(pub u32);

impl FromStr for LockId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.strip_prefix("IL-")
            .and_then(|digits| digits.parse().ok())
            .map(LockId)
            .filter(|id| id.to_string() == text)
            .ok_or_else(|| format!("{text:?} is not a lock id; ids look like IL-0001"))
    }
}

impl fmt::Display for LockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IL-{:04}", self.0)
    }
}

impl TryFrom<String> for LockId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<LockId> for String {
    fn from(id: LockId) -> String {
        id.to_string()
    }
}
