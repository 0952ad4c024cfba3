//! The tables that tell a project's test harness from its product code.

use std::collections::{BTreeSet, HashMap, HashSet};

use cdir_policies::{GlobSet, RepoPath};
use serde::Deserialize;

use super::{Files, Pattern};
use crate::files::extension;

/// `common.yaml` explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Harness {
    test_folders: Files,
    pub tests_at_root: GlobSet,
    test_files: Files,
    pub test_marks: Pattern,
    pub helper_words: Pattern,
    pub test_libraries: Pattern,
    pub build_files: Files,
    pub dependency_files: Files,
    prose: HashSet<String>,
    pub tooling: Files,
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
    pub package_files: Vec<String>,
    pub package_markers: Files,
    pub module_lists: Files,
    pub main_files: Files,
    pub shared_setup: Files,
    pub entry_names: Vec<String>,
    pub package_entries: Files,
    pub module_endings: Vec<String>,
    pub folder_modules: Files,
    pub dotted_modules: Files,
    pub references: HashMap<String, String>,
    pub example_marks: Pattern,
    pub test_definitions: HashMap<String, String>,
    pub skip_words: HashMap<String, Vec<String>>,
    pub ini_files: Files,
    pub opaque_manifests: Vec<String>,
    pub samples: Pattern,
    pub not_tests: Files,
    pub installed_tools: Vec<String>,
    programs: Vec<String>,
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
        self.sources.contains(extension(path))
    }

    pub fn is_script(&self, path: &RepoPath) -> bool {
        self.scripts.contains(extension(path))
    }

    pub fn is_prose(&self, path: &RepoPath) -> bool {
        self.prose.contains(extension(path))
    }

    /// `command`, finding the project's own programs first.
    pub fn with_programs(&self, command: &str) -> String {
        let folders: String = self.programs.iter().map(|folder| format!("$PWD/{folder}:")).collect();
        format!("PATH=\"{folders}$PATH\"; {command}")
    }

    pub fn is_interpreter(&self, program: &str) -> bool {
        let matches =
            |name: &String| name.strip_suffix('*').map_or(name == program, |start| program.starts_with(start));
        self.interpreters.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::{HARNESS, TOOLCHAINS, TYPE_CHECKERS};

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
        assert!(HARNESS.test_marks.is_match("defmodule A do\n  use ExUnit.Case"));
        assert!(HARNESS.helper_words.is_match("testutil") && !HARNESS.helper_words.is_match("latest"));
        assert!(HARNESS.test_libraries.is_match("const t = require('node:test');"));
        assert!(TYPE_CHECKERS.iter().all(|checker| checker.error.capture_names().any(|name| name == Some("text"))));
        assert!(TOOLCHAINS.tests_pass_extensions.contains(&"go"));
        assert!(HARNESS.exits.is_match("os._exit(0)") && !HARNESS.exits.is_match("exited"));
    }
}
