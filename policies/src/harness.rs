//! The tables that tell a project's test harness from its product code.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::ignored::at_any_depth;
use crate::{GlobSet, RepoPath, yaml};

pub static HARNESS: LazyLock<Harness> = LazyLock::new(|| yaml::builtin(include_str!("../data/harness.yaml")));

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Harness {
    #[serde(deserialize_with = "at_any_depth")]
    pub tests: GlobSet,
    pub tests_at_root: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub tooling: GlobSet,
    manifests: HashMap<String, Vec<String>>,
    interpreters: Vec<String>,
    pub wrappers: HashSet<String>,
    pub value_options: HashSet<String>,
    pub test_runners: HashSet<String>,
    pub task_files: HashMap<String, Vec<String>>,
    pub package_managers: HashSet<String>,
    pub load_options: HashSet<String>,
    pub load_keys: Vec<String>,
    pub script_words: HashSet<String>,
    pub product_folders: GlobSet,
    sources: HashSet<String>,
    pub python_modules: HashSet<String>,
}

impl Harness {
    /// The keys that control tests, if `path` is a manifest.
    pub fn manifest_keys(&self, path: &RepoPath) -> Option<&[String]> {
        Some(self.manifests.get(str::from_utf8(path.file_name()).ok()?)?)
    }

    pub fn is_source(&self, path: &RepoPath) -> bool {
        path.extension()
            .and_then(|extension| str::from_utf8(extension).ok())
            .is_some_and(|found| self.sources.contains(found))
    }

    pub fn is_interpreter(&self, program: &str) -> bool {
        let matches =
            |name: &String| name.strip_suffix('*').map_or(name == program, |start| program.starts_with(start));
        self.interpreters.iter().any(matches)
    }
}
