//! Says in cdir's terms what a `judgelock.yml` says.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Starter;
use crate::policy::TestPolicy;
use crate::yaml::{self, FileError};
use crate::{Code, Glob, Integrity, Severity};

pub const FILE: &str = "judgelock.yml";
/// How many patterns one with braces may stand for.
const MAX_EXPANSION: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JudgeLock {
    version: u64,
    test_integrity: TestIntegrity,
    #[serde(default, deserialize_with = "yaml::or_default")]
    coverage: Coverage,
    #[serde(default, deserialize_with = "yaml::or_default")]
    validation: Validation,
    #[serde(default, deserialize_with = "yaml::or_default")]
    paths: Paths,
    receipt: Option<IgnoredAny>,
    ci: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TestIntegrity {
    existing_tests: ExistingTests,
    allow_new_tests: Option<bool>,
    block_deleted_tests: Option<bool>,
    block_snapshot_changes: Option<bool>,
    block_skipped_tests: Option<bool>,
    block_focused_tests: Option<bool>,
    block_assertion_removal: Option<bool>,
    block_assertion_weakening: Option<bool>,
    block_timeout_increases: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ExistingTests {
    Immutable,
    Guarded,
    Allowed,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Coverage {
    block_threshold_reductions: Option<bool>,
    block_new_exclusions: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Validation {
    protect_scripts: Option<bool>,
    allow_inspection_only_completion: Option<bool>,
    #[serde(deserialize_with = "yaml::or_default")]
    commands: Vec<Command>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Command {
    name: yaml::Text,
    command: yaml::Text,
    timeout_seconds: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Paths {
    #[serde(deserialize_with = "yaml::texts")]
    test_patterns: Vec<String>,
    #[serde(deserialize_with = "yaml::texts")]
    snapshot_patterns: Vec<String>,
    #[serde(deserialize_with = "yaml::texts")]
    protected_patterns: Vec<String>,
    #[serde(deserialize_with = "yaml::texts")]
    ignored_patterns: Vec<String>,
}

pub fn convert(text: &str) -> Result<Starter, FileError> {
    let old: JudgeLock = yaml::parse(text, FILE)?;
    if old.version != 1 {
        return Err(FileError::new(FILE, format!("version is {}, but cdir converts only 1", old.version)));
    }
    let mut starter = Starter { converted: Some(FILE), checks: checks(&old.validation.commands), ..Starter::default() };
    let (paths, notes) = (&old.paths, &mut starter.not_converted);
    starter.policy.deny = globs("protectedPatterns", &paths.protected_patterns, "deny", notes);
    let mut harness = globs("testPatterns", &paths.test_patterns, "tests.harness", notes);
    harness.extend(globs("snapshotPatterns", &paths.snapshot_patterns, "tests.harness", notes));
    starter.policy.tests = TestPolicy { harness, ..old.rules() };
    notes.extend(old.without_equivalent());
    Ok(starter)
}

impl JudgeLock {
    fn rules(&self) -> TestPolicy {
        let tests = &self.test_integrity;
        let unless_allowed = |switch| match tests.existing_tests {
            ExistingTests::Allowed => Some(false),
            _ => switch,
        };
        let switches = [
            (Code::NewTestNotAllowed, (tests.allow_new_tests == Some(false)).then_some(true)),
            (Code::TestDeleted, tests.block_deleted_tests),
            (Code::TestCaseRemoved, tests.block_deleted_tests),
            (Code::SnapshotChanged, tests.block_snapshot_changes),
            (Code::SkippedTestAdded, tests.block_skipped_tests),
            (Code::FocusedTestAdded, tests.block_focused_tests),
            (Code::AssertionRemoved, unless_allowed(tests.block_assertion_removal)),
            (Code::AssertionWeakened, unless_allowed(tests.block_assertion_weakening)),
            (Code::TimeoutIncreased, tests.block_timeout_increases),
            (Code::CoverageThresholdReduced, self.coverage.block_threshold_reductions),
            (Code::CoverageExclusionAdded, self.coverage.block_new_exclusions),
            (Code::ValidationScriptChanged, self.validation.protect_scripts),
        ];
        let severity = |blocks| if blocks { Severity::Block } else { Severity::Off };
        let immutable = tests.existing_tests == ExistingTests::Immutable;
        TestPolicy {
            integrity: if immutable { Integrity::Immutable } else { Integrity::On },
            severity: switches.into_iter().filter_map(|(code, blocks)| Some((code, severity(blocks?)))).collect(),
            ..TestPolicy::default()
        }
    }

    fn without_equivalent(&self) -> impl Iterator<Item = String> {
        let timeouts = self.validation.commands.iter().filter_map(|command| command.timeout_seconds);
        let ms: u64 = timeouts.map(|seconds| u64::from(seconds) * 1000).sum();
        let timeout = format!(
            "timeoutSeconds: a lock has one limit for all its checks; for the sum, draft it with --verify-timeout {ms}"
        );
        [
            (
                self.test_integrity.existing_tests == ExistingTests::Allowed,
                "existingTests: allowed: cdir still runs the old tests on the new code; `cdir lock allow` excuses one"
                    .into(),
            ),
            (ms > 0, timeout),
            (
                self.validation.allow_inspection_only_completion.is_some(),
                "allowInspectionOnlyCompletion: each lock decides, by having a verifyCommand or none".into(),
            ),
            (!self.paths.ignored_patterns.is_empty(), "ignoredPatterns: cdir follows git's ignore rules".into()),
            (self.receipt.is_some(), "receipt: cdir keeps its records outside the work tree".into()),
            (self.ci.is_some(), "ci.allowPolicyChanges: the work may never change the policy".into()),
        ]
        .into_iter()
        .filter_map(|(applies, note)| applies.then_some(note))
    }
}

/// A check's name has fewer characters to choose from, so two may come out the same.
fn checks(commands: &[Command]) -> Vec<(String, String)> {
    let mut taken = BTreeSet::new();
    let check = |(number, command): (usize, &Command)| {
        let plain = command.name.0.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let mut name = plain.trim_start_matches('-').to_owned();
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{}-{number}", if name.is_empty() { "check" } else { &name });
        }
        (name, command.command.0.clone())
    };
    (1..).zip(commands).map(check).collect()
}

/// Spells out braces. Classes and groups mean something else in cdir, so such a pattern is left to the owner.
fn globs(key: &str, patterns: &[String], new_key: &str, notes: &mut Vec<String>) -> Vec<String> {
    let usable =
        |glob: &String| !glob.contains(['[', '(', '{', '}']) && !glob.starts_with('!') && Glob::new(glob).is_ok();
    let mut globs = Vec::new();
    for pattern in patterns {
        match expand(&pattern.replace('\\', "/")).filter(|expanded| expanded.iter().all(usable)) {
            Some(expanded) => globs.extend(expanded),
            None => notes.push(format!("{key}: {pattern:?} is NOT in force; add it to {new_key} with only * and ?")),
        }
    }
    globs
}

fn expand(pattern: &str) -> Option<Vec<String>> {
    let (mut done, mut open, mut made) = (Vec::new(), vec![pattern.to_owned()], 0);
    while let Some(pattern) = open.pop() {
        let Some((start, after)) = pattern.split_once('}') else {
            done.extend(Some(pattern).filter(|pattern| !done.contains(pattern)));
            continue;
        };
        let (before, choices) = start.rsplit_once('{').filter(|(_, choices)| choices.contains(','))?;
        made += choices.split(',').count();
        if made > MAX_EXPANSION {
            return None;
        }
        open.extend(choices.rsplit(',').map(|choice| [before, choice, after].concat()));
    }
    Some(done)
}
