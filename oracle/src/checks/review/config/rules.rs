//! The keys, markers and names that the review of configuration looks for. `rules.yaml` explains each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cdir_policies::{Code, GlobSet, RepoPath, yaml};
use regex::Regex;
use serde::Deserialize;

pub static RULES: LazyLock<Rules> = LazyLock::new(|| yaml::builtin(include_str!("rules.yaml")));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rules {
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

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Files(GlobSet);

impl From<Vec<String>> for Files {
    fn from(patterns: Vec<String>) -> Self {
        Self(
            GlobSet::new(patterns.iter().map(|pattern| format!("**/{pattern}")))
                .expect("cdir's own patterns are valid"),
        )
    }
}

impl Files {
    pub fn hold(&self, path: &RepoPath) -> bool {
        self.0.matches(path.as_bytes())
    }
}

/// Compiled when first used, since most changes need few of them.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern(LazyLock<Regex, Box<dyn FnOnce() -> Regex + Send>>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(LazyLock::new(Box::new(move || Regex::new(&text).expect("cdir's own expressions are valid"))))
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

fn key_ending<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Pattern, D::Error> {
    Ok(format!(r"(^|\.)({})$", String::deserialize(deserializer)?).into())
}
