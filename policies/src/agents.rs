//! The coding agents that cdir knows. Each is a folder in `agents/`, whose README explains the files.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml;

/// An agent's files. Each kind is parsed only when it is needed, since a hook starts on every tool call.
pub(crate) struct Folder {
    pub name: &'static str,
    pub sandbox: &'static str,
    pub install: &'static str,
    scope: &'static str,
    pub plugin: &'static str,
}

macro_rules! agent {
    ($name:literal $(, plugin: $plugin:literal)?) => {
        Folder {
            name: $name,
            sandbox: include_str!(concat!("../agents/", $name, "/sandbox.yaml")),
            install: include_str!(concat!("../agents/", $name, "/install.yaml")),
            scope: include_str!(concat!("../agents/", $name, "/scope.yaml")),
            plugin: concat!($(include_str!(concat!("../agents/", $name, "/", $plugin)))?),
        }
    };
}

pub(crate) const FOLDERS: &[Folder] = &[
    agent!("aider"),
    agent!("claude"),
    agent!("codex"),
    agent!("cursor"),
    agent!("gemini"),
    agent!("opencode", plugin: "plugin.ts"),
];

/// One agent's `scope.yaml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub protected: Vec<String>,
    pub steering: Vec<String>,
    pub ignored: Vec<String>,
    pub notes: Vec<PathBuf>,
    pub readers: Vec<String>,
}

pub static SCOPES: LazyLock<Vec<Scope>> =
    LazyLock::new(|| FOLDERS.iter().map(|agent| yaml::builtin(agent.scope)).collect());
