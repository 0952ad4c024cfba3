//! What the owner has said about a lock's tests, gathered from the lock, the policy and the checks.

use std::collections::BTreeMap;

use regex::RegexSet;

use crate::secrets::{MARK, Text, mask_for};
use crate::settings::union;
use crate::{Checks, Code, Glob, GlobError, GlobSet, Integrity, Lock, Policy, Severity};

/// Paths and patterns are relative to the project's root.
#[derive(Clone, Debug, Default)]
pub struct TestRules {
    pub integrity: Integrity,
    pub harness: GlobSet,
    pub product: GlobSet,
    /// Where the verify command writes its results. One may be absolute, and its last part may hold a `*`.
    pub result_files: Vec<String>,
    pub may_change: Allowance,
    pub may_fail: Allowance,
    severities: BTreeMap<Code, Severity>,
}

#[derive(Debug, thiserror::Error)]
#[error("tests.{0} cannot be used: {1}; name files or folders instead of many single entries")]
pub struct TestRulesError(&'static str, GlobError);

impl TestRules {
    pub fn new(lock: &Lock, policy: &Policy, checks: Option<&Checks>) -> Result<Self, TestRulesError> {
        let tests = &policy.tests;
        let globs = |key, patterns: &[String]| GlobSet::new(patterns).map_err(|error| TestRulesError(key, error));
        let allowance = |key, own: &[String], shared: &[String]| {
            Allowance::new(own.iter().chain(shared)).map_err(|error| TestRulesError(key, error))
        };
        let result_files = |checks: &Checks| {
            let run = checks.run_by(lock.verify_command.as_deref().unwrap_or_default());
            union(run.filter_map(|check| check.results.clone()).collect(), checks.results.clone())
        };
        Ok(Self {
            integrity: tests.integrity,
            harness: globs("harness", &tests.harness)?,
            product: globs("product", &tests.product)?,
            result_files: checks.map(result_files).unwrap_or_default(),
            may_change: allowance("mayChange", &lock.tests.may_change, &tests.may_change)?,
            may_fail: allowance("mayFail", &lock.tests.may_fail, &tests.may_fail)?,
            severities: tests.severity.clone(),
        })
    }

    /// Only what the policy sets.
    pub fn severity(&self, code: Code) -> Option<Severity> {
        self.severities.get(&code).copied()
    }
}

/// Tests and files that the owner has excused.
#[derive(Clone, Debug, Default)]
pub struct Allowance {
    /// `None` for no entry, as even an empty set takes time to build.
    ids: Option<RegexSet>,
    /// The entry behind each pattern of `ids`.
    id_entries: Vec<String>,
    paths: GlobSet,
    /// The entries that name a test or a file as a report does, with a secret in it masked.
    masked: Vec<String>,
}

impl Allowance {
    pub fn new<S: AsRef<str>>(entries: impl IntoIterator<Item = S>) -> Result<Self, GlobError> {
        let entries: Vec<S> = entries.into_iter().collect();
        let entries = || entries.iter().map(AsRef::as_ref);
        let mut patterns = BTreeMap::new();
        for entry in entries() {
            // `./tests/` means the folder, but the title `GET /` must not lose its slash.
            let folder = (!entry.contains([' ', ':'])).then(|| entry.trim_start_matches("./").trim_end_matches('/'));
            for name in [entry].into_iter().chain(folder).filter(|name| !name.is_empty()) {
                patterns.entry(expression(name)).or_insert_with(|| entry.to_owned());
            }
        }
        let ids = (!patterns.is_empty()).then(|| RegexSet::new(patterns.keys()));
        Ok(Self {
            ids: ids.transpose().map_err(|_| GlobError::TooLong)?,
            id_entries: patterns.into_values().collect(),
            paths: GlobSet::new(entries().filter(|entry| Glob::new(entry).is_ok()))?,
            masked: entries().filter(|entry| entry.contains(MARK)).map(Into::into).collect(),
        })
    }

    /// An entry that is the id, or whole parts of it: a folder, a file, a class, a name without its parameters.
    pub fn entry_for_test(&self, id: &str) -> Option<&str> {
        let entry = |id: &str| Some(&*self.id_entries[self.ids.as_ref()?.matches(id).into_iter().next()?]);
        entry(id).or_else(|| entry(&self.as_reported(id.as_bytes())?))
    }

    /// `path` is relative to the project's root.
    pub fn entry_for_path(&self, path: &[u8]) -> Option<&str> {
        self.paths.first_match(path).map(Glob::as_str).or_else(|| self.masked_entry(path))
    }

    pub fn covers_test(&self, id: &str) -> bool {
        self.entry_for_test(id).is_some()
    }

    pub fn covers_path(&self, path: &[u8]) -> bool {
        self.paths.matches(path) || self.masked_entry(path).is_some()
    }

    fn masked_entry(&self, path: &[u8]) -> Option<&str> {
        let path = self.as_reported(path)?;
        self.masked.iter().find(|entry| **entry == path).map(String::as_str)
    }

    /// `None` unless an entry is masked. No value of the work's counts, or it could bring more tests under one.
    fn as_reported(&self, name: &[u8]) -> Option<String> {
        (!self.masked.is_empty()).then(|| mask_for(Text::Decisive).text(&String::from_utf8_lossy(name)))
    }
}

fn expression(entry: &str) -> String {
    let wildcards = |piece: &str| piece.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    let body = entry.split("**/").map(wildcards).collect::<Vec<_>>().join("(?:.*/)?");
    format!(r"(?s)(?:^|::| > |/){body}(?:$|::| > |/|\[)")
}
