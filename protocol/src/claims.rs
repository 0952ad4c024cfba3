//! What an agent says that it ran. It is compared with what the oracle ran, and never trusted.

use serde::{Deserialize, Serialize};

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
