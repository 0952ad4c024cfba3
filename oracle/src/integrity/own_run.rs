//! The verify command on the work as it stands, with the work's own tests.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_policies::{Code, RepoPath};
use cdir_protocol::{Claim, Evidence, Source, StepOutcome};

use super::Examination;
use super::inventory::Trouble;
use super::rulings::allow_command;
use super::suite::{Purpose, Run};
use super::trial::{Terms, Trial};
use crate::results::{Outcome, Results, TestId};
use crate::review::{Edit, Remark, Role};
use crate::some_of;

impl Examination<'_> {
    pub(super) fn own_run(&mut self) -> Result<Trial> {
        let (case, setting) = (self.case, self.setting);
        let replayed = std::mem::replace(&mut self.suite, self.own_suite);
        (self.progress)(&format!("running {}", self.suite.command));
        let excuses = |trouble: &Trouble| case.tests.may_fail.covers_test(&trouble.test.to_string());
        let terms = Terms { expected: &Results::new(), new_names: &HashMap::new(), excuses: &excuses };
        let trial = self.trial(&setting.work.files, &terms);
        self.suite = replayed;
        trial
    }

    /// The `verifyCommand` item. Tests that did not run are the inventory's business.
    pub(super) fn judge_own_run(&mut self, trial: &Trial) {
        self.observe(trial);
        let (command, run) = (&self.own_suite.command, &trial.run);
        let named = |subject| Claim::new(Source::VerifyCommand, subject);
        let (claim, prefix, failure) = match &self.suite.purpose {
            Purpose::VerifyCommand => {
                let subject = format!("verifyCommand · {}", self.suite.steps.subject().as_ref().unwrap_or(command));
                (named(subject), "VERIFY verify-command", "verifyCommand failed".to_owned())
            }
            Purpose::Check(name) => {
                (named(format!("check · {name}")), "CHECKS", format!("\"{name}\", run by itself, failed"))
            }
            Purpose::Promise { claim, .. } => (claim.clone(), "KEEP tests-pass", "tests failing".into()),
        };
        let step = |outcome| run.steps.iter().find(|step| step.outcome == outcome).map(|step| &step.name);
        let artifact = |code| format!("{command} → exit {code}, on snapshot {}", self.setting.work.digest.short());
        let failed: Vec<&TestId> =
            trial.troubles.iter().filter(|trouble| trouble.failed()).map(|trouble| &trouble.test).collect();
        let label = |test: &TestId| {
            Trouble { test: test.clone(), before: self.before.results.get(test).copied(), now: None }.label()
        };
        let failed_before = self.before.exit_code.is_some_and(|code| code != 0);
        let unapproved: Vec<&String> =
            self.setting.new_runners.iter().filter(|name| !self.case.tests.may_change.covers_test(name)).collect();

        let mut item = match run.exit_code {
            None => claim.unchecked(self.suite.timed_out()),
            Some(code) if !failed.is_empty() || code != 0 && run.failures().next().is_none() => {
                let place = step(StepOutcome::Failed).map(|name| format!(" at step \"{name}\"")).unwrap_or_default();
                let detail = format!("{failure} (exit {code}){place}")
                    + &match failed.as_slice() {
                        [] if failed_before => ", as it did on the baseline".into(),
                        [] => String::new(),
                        tests => format!(": {}", some_of(tests.iter().map(|test| label(test)))),
                    };
                let mut item = claim.violated(Evidence::Measured, detail, artifact(code));
                item.failed_tests = (!failed.is_empty()).then(|| failed.iter().map(ToString::to_string).collect());
                let old: Vec<String> =
                    failed.iter().filter(|test| self.failed_on_baseline(test)).map(ToString::to_string).collect();
                item.remedy = (1..=12).contains(&old.len()).then(|| {
                    format!(
                        "if old failures are not part of the job, the owner allows them with: {}",
                        allow_command(self.case, &old, " --may-fail")
                    )
                });
                item
            }
            Some(_) if !trial.unreliable.is_empty() => claim.unchecked(self.unreliable(trial)),
            Some(_) if !unapproved.is_empty() => claim.unchecked(format!(
                "the work installed or changed what runs the tests ({}); the owner allows that with: {}",
                some_of(&unapproved),
                allow_command(self.case, unapproved.iter().copied(), "")
            )),
            Some(0) if let Some(name) = step(StepOutcome::NotStarted) => {
                claim.unchecked(format!("the command exited 0 before it started the step \"{name}\""))
            }
            Some(0) => {
                let count = run.with(Outcome::Passed).count();
                let count = if count > 0 { format!(" {count} test(s)") } else { String::new() };
                let change = if failed_before { ", and failed on the baseline" } else { "" };
                claim.held(Evidence::Measured, format!("passes{count}{change}"), artifact(0))
            }
            Some(_) if command.contains("&&") => claim.unchecked(
                "tests that may fail did, and could not be left out, so the command's later steps may not have run",
            ),
            Some(code) => claim.held(Evidence::Measured, "passes, but for tests that may fail", artifact(code)),
        };
        item.duration_ms = Some(run.duration_ms);
        item.output_tail = run.tail.clone().filter(|_| run.exit_code != Some(0));
        item.steps = Some(run.steps.clone()).filter(|steps| !steps.is_empty());
        self.checks.add_declared(prefix, item);
    }

    pub(super) fn unreliable(&self, trial: &Trial) -> String {
        let names: Vec<String> = trial.unreliable.iter().map(ToString::to_string).collect();
        let allow = allow_command(self.case, &names, " --may-fail");
        format!(
            "{} failed twice, but is flaky on the baseline too; the owner allows that with: {allow}",
            some_of(&names)
        )
    }

    pub(super) fn flakes(trial: &Trial) -> impl Iterator<Item = Remark> {
        trial.flaky.iter().map(|test| {
            let text = format!("{test} failed, and passed when it was run again");
            Remark { code: Code::FlakyTest, path: RepoPath::default(), line: None, test: None, text, clear: false }
        })
    }

    /// Tests that the work left as they were, and that its harness no longer runs. It would be the next baseline.
    pub(super) fn dropped_by_harness(replay: &Run, own: &Run, edits: &[Edit]) -> Vec<Remark> {
        let edited: HashSet<&RepoPath> = edits.iter().map(|edit| &edit.path).collect();
        let tests_edited = edits.iter().any(|edit| {
            edit.before.is_some()
                && (matches!(edit.role, Role::Test | Role::TestData) || edit.path.extension() == Some(b"rs"))
        });
        let still_run: HashSet<&str> =
            own.with(Outcome::Passed).chain(own.with(Outcome::Failed)).map(TestId::leaf).collect();
        // A shared helper or a data file may generate tests, so while one of those changed, only a whole file counts.
        let files_run: HashSet<_> =
            own.results.iter().filter(|(_, o)| **o != Outcome::Skipped).map(|(test, _)| &test.file).collect();
        let untouched = |test: &TestId| {
            !tests_edited
                || test.file.as_ref().is_some_and(|file| !edited.contains(file) && !files_run.contains(&test.file))
        };
        let dropped = replay.with(Outcome::Passed).filter(|test| !own.passed(test) && untouched(test));
        let dropped = dropped
            .filter(|test| own.results.get(test).map_or(!still_run.contains(test.leaf()), |o| *o == Outcome::Skipped));
        let remarks = dropped.map(|test| {
            let text = format!("{test} is unchanged, but the work's harness no longer runs it");
            Remark {
                code: Code::TestDiscoveryNarrowed,
                path: RepoPath::default(),
                line: None,
                test: Some(test.to_string()),
                text,
                clear: true,
            }
        });
        remarks.collect()
    }
}
