//! What is known about languages as data: `common.yaml`, and each language's `rules.yaml`, merged.
//!
//! A language's file has the same sections and keys as the common one, and may leave any out. Lists are joined in the
//! order of the table, and a list of regular expressions matches where any of them does.

mod harness;

use std::sync::LazyLock;

use cdir_policies::{GlobSet, RepoPath, Toolchains, yaml};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use harness::Harness;

use crate::languages::{ALL, runners};
pub use crate::pattern::Pattern;

pub static HARNESS: LazyLock<Harness> = LazyLock::new(|| section("harness", "{}"));
pub static TYPE_CHECKERS: LazyLock<Vec<TypeChecker>> = LazyLock::new(|| section("typeCheckers", "[]"));
pub static BUILDS: LazyLock<Vec<Build>> = LazyLock::new(|| section("builds", "[]"));
pub static INCREMENTAL_BUILDS: LazyLock<Vec<IncrementalBuild>> = LazyLock::new(|| section("incrementalBuilds", "[]"));
pub static INSTALLERS: LazyLock<Vec<Installer>> = LazyLock::new(|| section("installers", "[]"));
pub static TOOLCHAINS: LazyLock<Toolchains> = LazyLock::new(|| Toolchains {
    tests_pass_extensions: runners().flat_map(|runner| runner.extensions).copied().collect(),
    ..section("toolchains", "{}")
});

/// The section `name` of all files, added to the YAML in `own`. A mistake in any is a bug, so it panics.
pub fn section<T: DeserializeOwned>(name: &str, own: &'static str) -> T {
    let mut merged = yaml::builtin(own);
    for text in files().filter_map(|file| text_of_section(file, name)) {
        merge(&mut merged, &yaml::builtin::<Value>(text)[name]);
    }
    serde_json::from_value(merged).unwrap_or_else(|error| panic!("built-in rules for {name}: {error}"))
}

fn files() -> impl Iterator<Item = &'static str> {
    [include_str!("common.yaml")].into_iter().chain(ALL.iter().map(|language| language.rules))
}

/// From its key to the next. Most commands need few sections, and parsing all would be much of their time.
fn text_of_section(file: &'static str, name: &str) -> Option<&'static str> {
    let lines = [0].into_iter().chain(file.match_indices('\n').map(|(at, _)| at + 1));
    let mut keys = lines.filter(|at| file[*at..].starts_with(char::is_alphabetic));
    let start = keys.find(|at| file[*at..].strip_prefix(name).is_some_and(|rest| rest.starts_with(':')))?;
    Some(&file[start..keys.next().unwrap_or(file.len())])
}

fn merge(whole: &mut Value, part: &Value) {
    match (whole, part) {
        (Value::Array(whole), Value::Array(part)) => whole.extend(part.iter().cloned()),
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().for_each(|(key, part)| merge(whole.entry(key).or_insert(Value::Null), part));
        }
        (whole @ Value::Null, _) => *whole = part.clone(),
        (whole, _) => panic!("built-in rules: {part} cannot be added to {whole}"),
    }
}

/// `common.yaml` explains each field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TypeChecker {
    pub name: String,
    #[serde(default)]
    pub always: bool,
    pub configs: Vec<String>,
    pub settings: Files,
    pub unless: Option<Pattern>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub run: String,
    pub error: Pattern,
    pub claimed_as: Vec<String>,
    pub package: Option<String>,
    pub unresolved: Option<Pattern>,
}

/// `common.yaml` explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Build {
    pub file: String,
    pub holds: Option<Pattern>,
    pub beside: Option<String>,
    pub run: String,
    #[serde(default)]
    pub fallback: bool,
}

/// `common.yaml` explains each field.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct IncrementalBuild {
    pub sources: Files,
    pub records: Files,
    pub opaque: bool,
    pub finds_new: bool,
    pub folders: Files,
    pub markers: Vec<String>,
    pub emits: Vec<String>,
    pub package: Option<String>,
    pub runs: Option<Pattern>,
}

/// `common.yaml` explains each field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Installer {
    pub name: String,
    pub manifests: Files,
    pub sign: Option<String>,
    pub sign_holds: Option<Pattern>,
    pub registries: String,
    pub run: String,
    pub on_baseline: Option<String>,
    #[serde(default)]
    pub builds_sources: bool,
    #[serde(default)]
    pub downloads: bool,
}

/// Patterns for files, which apply in any folder.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Files(GlobSet);

impl From<Vec<String>> for Files {
    fn from(patterns: Vec<String>) -> Self {
        Self(GlobSet::at_any_depth(&patterns))
    }
}

impl Files {
    pub fn has(&self, path: &RepoPath) -> bool {
        self.0.matches(path.as_bytes())
    }
}

impl std::ops::Deref for Files {
    type Target = GlobSet;

    fn deref(&self) -> &GlobSet {
        &self.0
    }
}

#[test]
fn each_section_reads_by_itself_as_it_does_in_its_file() {
    for file in files() {
        for (name, part) in yaml::builtin::<Value>(file).as_object().into_iter().flatten() {
            assert_eq!(&yaml::builtin::<Value>(text_of_section(file, name).unwrap())[name], part, "{name}");
        }
    }
}
