//! The commands that the oracle chooses by itself.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml;

pub static LADDER: LazyLock<Ladder> = LazyLock::new(|| yaml::builtin(include_str!("../data/ladder.yaml")));

/// The data file explains each field.
#[derive(Deserialize)]
pub struct Ladder {
    pub typecheckers: Vec<Typechecker>,
    programs: Vec<String>,
}

#[derive(Deserialize)]
pub struct Typechecker {
    pub name: String,
    #[serde(default)]
    pub always: bool,
    pub configs: Vec<String>,
    #[serde(deserialize_with = "crate::ignored::at_any_depth")]
    pub settings: crate::GlobSet,
    pub unless: Option<String>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub run: String,
    pub error: String,
    #[serde(rename = "claimedAs")]
    pub claimed_as: Vec<String>,
}

impl Ladder {
    /// `command`, finding the project's own programs first.
    pub fn with_programs(&self, command: &str) -> String {
        let folders: String = self.programs.iter().map(|folder| format!("$PWD/{folder}:")).collect();
        format!("PATH=\"{folders}$PATH\"; {command}")
    }
}
