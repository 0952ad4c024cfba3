//! The keys, markers and names that the review looks for. `rules.yaml` explains each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cdir_languages::rules::{Files, Pattern, section};
use cdir_policies::Code;
use serde::Deserialize;

pub static RULES: LazyLock<Rules> = LazyLock::new(|| section("review", include_str!("rules.yaml")));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rules {
    pub discovered: Pattern,
    pub undiscovered: Files,
    pub one_process: Vec<String>,
    pub kinds: BTreeMap<String, Files>,
    pub settings: BTreeMap<Code, Vec<KeyRule>>,
    pub flag_keys: Vec<String>,
    pub levels: Vec<Vec<String>>,
    pub markers: BTreeMap<Code, Vec<Marker>>,
    pub paths: BTreeMap<Code, Files>,
    pub workflows: Files,
    pub workflow_escapes: Pattern,
    pub snapshots: Files,
    pub snapshot_entry: Pattern,
    pub scripts: Scripts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyRule {
    #[serde(rename = "in")]
    pub kinds: Vec<String>,
    #[serde(deserialize_with = "key_ending")]
    pub key: Pattern,
    pub when: When,
    pub default: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    Gains,
    Narrows,
    Loses,
    Falls,
    Rises,
    Extends,
    Weakens,
    Enables,
    Changes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marker {
    pub pattern: Pattern,
    #[serde(default)]
    pub code: bool,
    /// Empty for every language.
    #[serde(default)]
    pub extensions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scripts {
    pub names: Pattern,
    pub runners: Pattern,
    pub package_managers: Vec<String>,
    pub make: Vec<String>,
    pub makefiles: Vec<String>,
    pub shells: Vec<String>,
    pub folder_flags: Vec<String>,
    pub elsewhere_flags: Vec<String>,
    pub idle: Vec<String>,
    pub linters: Vec<String>,
}

fn key_ending<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Pattern, D::Error> {
    Ok(Pattern::new(format!(r"(^|\.)({})$", String::deserialize(deserializer)?)))
}
