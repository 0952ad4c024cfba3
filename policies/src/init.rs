//! A first `policy.yaml` and `checks.yaml` for a project.

mod judgelock;

use std::io;
use std::path::Path;

use crate::no_follow::{open_folder, replace, write_new};
use crate::policy::Integrity;
use crate::yaml::{self, FileError};
use crate::{Checks, Policy, Project, Toolchains};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Starter {
    policy: Policy,
    /// Each check's name and command.
    pub checks: Vec<(String, String)>,
    /// The JudgeLock file that this came from.
    pub converted: Option<&'static str>,
    /// What that file says and cdir cannot.
    pub not_converted: Vec<String>,
}

impl Starter {
    pub fn for_project(root: &Path, toolchains: &Toolchains) -> Result<Self, FileError> {
        let mut starter = match yaml::read(&root.join(judgelock::FILE), judgelock::FILE)? {
            Some(text) => judgelock::convert(&text)?,
            None => Self::default(),
        };
        if starter.checks.is_empty() {
            starter.checks = toolchains.detect(root);
        }
        Policy::parse(&starter.policy_text(), Policy::FILE)?;
        Checks::parse(&starter.checks_text(), Checks::FILE)?;
        Ok(starter)
    }

    pub fn policy_text(&self) -> String {
        let tests = &self.policy.tests;
        let list = |indent: &str, entries: &[String], example: &str| match entries {
            [] => format!("{indent}# - {example}\n"),
            _ => entries.iter().map(|entry| format!("{indent}- {}\n", yaml::quoted(entry))).collect(),
        };
        let severities = match tests.severity.is_empty() {
            true => "    # TIMEOUT_INCREASED: block\n".to_owned(),
            false => tests.severity.iter().map(|(code, set)| format!("    {code}: {set}\n")).collect(),
        };
        let integrity = if tests.integrity == Integrity::Immutable { "immutable" } else { "on" };
        format!(
            "\
# Rules for every lock of this project. An edit reaches a lock when you activate it again.
schemaVersion: 1

# Paths that no lock may change.
deny:
{}
tests:
  # on; immutable, where no existing test file may change; or off.
  integrity: {integrity}
  # Files that belong to the tests, beyond those that cdir knows.
  harness:
{}  # Tests that are known to be flaky or failing.
  mayFail:
    # - test_reaches_the_network
  # block, warn or off for a finding's code.
  severity:
{severities}",
            list("  ", &self.policy.deny, "migrations"),
            list("    ", &tests.harness, "scripts/run-tests.sh"),
        )
    }

    pub fn checks_text(&self) -> String {
        let (checks, areas) = if self.checks.is_empty() {
            ("  # test: ./run-tests.sh\n".into(), "  # - paths: [\"**\"]\n  #   need: [test]\n".into())
        } else {
            // YAML takes a name such as `null` or `007` for something else than text.
            let shown = |name: &String| match name.starts_with(char::is_alphabetic) && name != "null" {
                true => name.clone(),
                false => yaml::quoted(name),
            };
            let lines = self.checks.iter().map(|(name, run)| format!("  {}: {}\n", shown(name), yaml::quoted(run)));
            let names: Vec<String> = self.checks.iter().map(|(name, _)| shown(name)).collect();
            (lines.collect::<String>(), format!("  - paths: [\"**\"]\n    need: [{}]\n", names.join(", ")))
        };
        format!(
            "\
# The project's checks. `cdir lock new` makes a lock's verifyCommand from those that its budget needs.
schemaVersion: 1

checks:
{checks}
# Which paths need which checks.
areas:
{areas}"
        )
    }
}

/// Writes [`Policy::FILE`] or [`Checks::FILE`], never through a symlink. Says whether it did.
pub fn write(project: &Project, file: &str, text: &str, overwrite: bool) -> Result<bool, FileError> {
    let write = || {
        let folder = open_folder(&project.root, Project::FOLDER)?;
        let name = Path::new(file).file_name().unwrap_or_default();
        match write_new(&folder, name, text) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !overwrite => Ok(false),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                replace(&folder, name, |_| Ok(Some(text.into()))).map(|()| true)
            }
            written => written.map(|()| true),
        }
    };
    write().map_err(|error| FileError::new(file, format!("cannot write it: {error}")))
}
