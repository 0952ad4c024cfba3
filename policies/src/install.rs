//! What `cdir install` writes for each agent, and where.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::yaml;

pub static AGENTS: LazyLock<BTreeMap<String, Setup>> =
    LazyLock::new(|| yaml::builtin(include_str!("../data/install.yaml")));

/// The data file explains each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    pub aliases: Vec<String>,
    pub commands: Vec<String>,
    pub signs: Vec<String>,
    pub files: Vec<ConfigFile>,
    pub next: Next,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ConfigFile {
    pub project: Vec<String>,
    pub user: Vec<String>,
    pub moved: BTreeMap<String, String>,
    pub server: Option<Server>,
    pub hooks: BTreeMap<String, Value>,
    pub outdated: Vec<String>,
    pub needs: BTreeMap<String, Value>,
    pub whole: Option<Whole>,
    pub pre_commit: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub under: String,
    pub entry: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Next {
    pub always: String,
    pub project: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Whole {
    Skill,
    Plugin,
}

impl Whole {
    /// A file without these words is the user's.
    pub const MARK: &str = "Written by `cdir install`";

    pub fn text(self) -> &'static str {
        match self {
            Self::Skill => include_str!("../data/install/SKILL.md"),
            Self::Plugin => include_str!("../data/install/opencode.ts"),
        }
    }
}
