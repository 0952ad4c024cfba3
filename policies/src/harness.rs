//! The tables that tell a project's test harness from its product code.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::ignored::at_any_depth;
use crate::{GlobSet, RepoPath, yaml};

pub static HARNESS: LazyLock<Harness> = LazyLock::new(|| yaml::builtin(include_str!("../data/harness.yaml")));

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Harness {
    #[serde(deserialize_with = "at_any_depth")]
    test_folders: GlobSet,
    pub tests_at_root: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    test_files: GlobSet,
    pub test_marks: Pattern,
    pub helper_words: Pattern,
    pub test_libraries: Pattern,
    #[serde(deserialize_with = "at_any_depth")]
    pub build_files: GlobSet,
    #[serde(deserialize_with = "at_any_depth")]
    pub dependency_files: GlobSet,
    prose: HashSet<String>,
    #[serde(deserialize_with = "at_any_depth")]
    pub tooling: GlobSet,
    manifests: HashMap<String, Vec<String>>,
    product_keys: HashMap<String, Vec<String>>,
    interpreters: Vec<String>,
    pub wrappers: HashSet<String>,
    pub value_options: HashSet<String>,
    pub test_runners: BTreeSet<String>,
    pub toolchains: Vec<String>,
    pub task_files: HashMap<String, Vec<String>>,
    pub package_managers: HashSet<String>,
    pub in_each_package: HashSet<String>,
    pub workspace_filters: HashSet<String>,
    pub load_options: HashSet<String>,
    pub load_keys: Vec<String>,
    pub script_words: HashSet<String>,
    pub product_folders: GlobSet,
    scripts: HashSet<String>,
    pub exits: Pattern,
    sources: HashSet<String>,
    pub python_modules: HashSet<String>,
}

/// A regular expression that is compiled when it is first used.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&self.text).expect("cdir's own patterns are valid"))
    }
}

impl Harness {
    /// Whether its folder or its name makes this file a test, or a test's data.
    pub fn is_test(&self, path: &[u8]) -> bool {
        self.test_files.matches(path) || self.test_folders.covers(RepoPath::new(path).parent().as_bytes())
    }

    /// The keys that the format of the manifest at `path` defines.
    pub fn product_keys(&self, path: &RepoPath) -> &[String] {
        str::from_utf8(path.file_name()).ok().and_then(|name| self.product_keys.get(name)).map_or(&[], Vec::as_slice)
    }

    /// The keys that control tests, if `path` is a manifest.
    pub fn manifest_keys(&self, path: &RepoPath) -> Option<&[String]> {
        Some(self.manifests.get(str::from_utf8(path.file_name()).ok()?)?)
    }

    pub fn is_source(&self, path: &RepoPath) -> bool {
        has_extension(path, &self.sources)
    }

    pub fn is_script(&self, path: &RepoPath) -> bool {
        has_extension(path, &self.scripts)
    }

    pub fn is_prose(&self, path: &RepoPath) -> bool {
        has_extension(path, &self.prose)
    }

    pub fn is_interpreter(&self, program: &str) -> bool {
        let matches =
            |name: &String| name.strip_suffix('*').map_or(name == program, |start| program.starts_with(start));
        self.interpreters.iter().any(matches)
    }
}

fn has_extension(path: &RepoPath, extensions: &HashSet<String>) -> bool {
    path.extension()
        .and_then(|extension| str::from_utf8(extension).ok())
        .is_some_and(|found| extensions.contains(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_under_a_test_folder_is_a_test() {
        for path in
            ["tests/helpers.py", "a/src/test/java/A.java", "a/__tests__/b/c.json", "App.Tests/A.cs", "a/b_test.c"]
        {
            assert!(HARNESS.is_test(path.as_bytes()), "{path}");
        }
        for path in ["src/contest.py", "latest/a.js", "testing.py", "a.py"] {
            assert!(!HARNESS.is_test(path.as_bytes()), "{path}");
        }
    }

    #[test]
    fn the_patterns_compile_and_match() {
        assert!(HARNESS.test_marks.is_match("class A {\n  @Test\n  void a() {}"));
        assert!(HARNESS.helper_words.is_match("testutil") && !HARNESS.helper_words.is_match("latest"));
        assert!(HARNESS.test_libraries.is_match("const t = require('node:test');"));
        assert!(HARNESS.exits.is_match("os._exit(0)") && !HARNESS.exits.is_match("exited"));
    }
}
