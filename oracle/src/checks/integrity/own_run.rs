//! The verify command on the work as it stands, with the work's own tests.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_languages::inline_tests;
use cdir_languages::results::{Outcome, Results, TestId};
use cdir_policies::lock::Waiver;
use cdir_policies::{Code, RepoPath, some_of};
use cdir_protocol::{Claim, Evidence, Item, Rule, StepOutcome, WaiverKind};

use super::Tests;
use super::inventory::Trouble;
use super::rulings::MOST_NAMES;
use super::suite::{Purpose, Run};
use super::trial::{Terms, Trial};
use crate::checks::Outcomes;
use crate::checks::review::{Edit, Remark, Role};
use crate::records::settle;
use crate::workspace::Workspace;

impl Tests<'_> {
    pub(super) fn own_run(&self, workspace: &mut Workspace) -> Result<Trial> {
        let (case, trees, suite) = (self.case, self.trees, self.own_suite);
        workspace.progress(&format!("running {}", suite.command));
        let excuses = |trouble: &Trouble| case.tests.may_fail.covers_test(&trouble.test.to_string());
        let (expected, new_names) = (&Results::new(), &HashMap::new());
        let first = self.own_run_ahead();
        let terms = Terms { suite, expected, new_names, excuses: &excuses, first: first.as_ref() };
        self.trial(workspace, &trees.work.files, &terms)
    }

    /// Adds the command's own item. Tests that did not run are the inventory's business.
    pub(super) fn judge_own_run(&self, workspace: &Workspace, outcomes: &mut Outcomes, trial: &Trial) {
        self.observe(outcomes, trial);
        let (run, mut item) = (&trial.run, self.own_item(trial));
        if item.outcome != cdir_protocol::Outcome::Held {
            let causes = Vec::from_iter(self.causes(workspace, run).iter().map(ToString::to_string));
            item.remedy = (!causes.is_empty())
                .then(|| causes.join(". "))
                .or(item.remedy)
                .or_else(|| self.left_out(workspace, run));
        }
        item.duration_ms = Some(run.duration_ms);
        item.output_tail = run.tail.clone().filter(|_| run.exit_code != Some(0));
        item.steps = Some(run.steps.clone()).filter(|steps| !steps.is_empty());
        match self.suite.purpose {
            Purpose::Check(_) => outcomes.add_under(Rule::Checks, item),
            Purpose::VerifyCommand | Purpose::Promise { .. } => outcomes.add(item),
        }
        outcomes.failed_to_run |= self.is_set_up_failure(run);
        for name in &self.new_runners {
            if let Some(entry) = self.case.tests.may_change.entry_for_test(name) {
                outcomes.waive(WaiverKind::MayChange, entry, format!("the work installed or changed {name}"));
            }
        }
    }

    /// What the checks lack, for a command that got nowhere on either side and does not say why.
    fn left_out(&self, workspace: &Workspace, run: &Run) -> Option<String> {
        let baseline = self.trees.baseline.as_ref().filter(|_| !self.before.loaded() && !run.loaded())?;
        let outputs = baseline.extras.outputs.iter().filter(|_| workspace.refresh.is_empty());
        let lacking = some_of(outputs.map(|folder| format!("{}/", self.in_root(folder))).chain(workspace.withheld()));
        (!lacking.is_empty()).then(|| format!("if it passes outside cdir: the checks ran without {lacking}"))
    }

    /// The command stops before its tests on the baseline and in `run` alike, so the work is not to blame.
    fn is_set_up_failure(&self, run: &Run) -> bool {
        let stops_early = |run: &Run| {
            run.could_not_start()
                || self.runner.is_some() && run.exited_with_error() && !run.reached_runner && run.results.is_empty()
        };
        stops_early(&self.before) && stops_early(run)
    }

    /// The failure of a test that may fail is no news, so it does not show that the work mended anything.
    fn failed_on_baseline(&self) -> bool {
        let mut failures = self.before.failures().peekable();
        self.before.exited_with_error()
            && (failures.peek().is_none()
                || failures.any(|test| !self.case.tests.may_fail.covers_test(&test.to_string())))
    }

    fn own_item(&self, trial: &Trial) -> Item {
        let (claim, command, run) = (self.suite.claim(), &self.own_suite.command, &trial.run);
        let Some(code) = run.exit_code else { return self.suite.timed_out(claim, self.case) };
        let artifact = format!("{command} → exit {code}, on snapshot {}", self.trees.work.digest.short());
        let unapproved: Vec<&String> =
            self.new_runners.iter().filter(|name| !self.case.tests.may_change.covers_test(name)).collect();
        if self.is_set_up_failure(run) {
            let cause =
                format!("a set-up failure: the command exits {code} before any test runs, as it does on the baseline");
            claim.unknown(cause, settle::again(self.case))
        } else if trial.troubles.iter().any(Trouble::failed) || run.failed_outside_tests() {
            self.own_failure(trial, code, artifact)
        } else if !trial.unreliable.is_empty() {
            self.unreliable(claim, trial)
        } else if !unapproved.is_empty() {
            let cause = format!("the work installed or changed what runs the tests ({})", some_of(&unapproved));
            claim.unknown(cause, settle::allow(self.case, unapproved, Waiver::MayChange))
        } else if code != 0 && command.contains("&&") {
            let cause = "tests that may fail did, and could not be left out, so the command's later steps may not have run; put the tests last";
            claim.unknown(cause, settle::approve(self.case))
        } else if code != 0 {
            claim.held(Evidence::Measured, "passes, but for tests that may fail", artifact)
        } else if let Some(name) = first_step(run, StepOutcome::NotStarted) {
            let cause = format!("the command exited 0 before it started the step \"{name}\"");
            claim.unknown(cause, settle::again(self.case))
        } else if let Some(cause) = self.ended_early(run) {
            claim.unknown(cause, settle::again(self.case))
        } else {
            let count = run.with(Outcome::Passed).count();
            let count = if count > 0 { format!(" {count} test(s)") } else { String::new() };
            let change = if self.failed_on_baseline() { ", and failed on the baseline" } else { "" };
            claim.held(Evidence::Measured, format!("passes{count}{change}"), artifact)
        }
    }

    /// What to say if `run` left tests unfinished, unless a passing baseline does so too.
    pub(super) fn ended_early(&self, run: &Run) -> Option<String> {
        let is_usual = |marker: &TestId| self.before.exit_code == Some(0) && self.before.results.contains_key(marker);
        let test = run.unfinished().find(|test| !is_usual(test))?;
        Some(format!("the process exited 0 before its tests had ended: {test}"))
    }

    fn own_failure(&self, trial: &Trial, code: i32, artifact: String) -> Item {
        let failed: Vec<&TestId> =
            trial.troubles.iter().filter(|trouble| trouble.failed()).map(|trouble| &trouble.test).collect();
        let what = match &self.suite.purpose {
            Purpose::VerifyCommand => "verifyCommand failed".into(),
            Purpose::Check(name) => format!("\"{name}\", run by itself, failed"),
            Purpose::Promise { .. } => "tests failing".into(),
        };
        let step = first_step(&trial.run, StepOutcome::Failed);
        let step = step.map(|name| format!(" at step \"{name}\"")).unwrap_or_default();
        let tests = match failed.as_slice() {
            [] if self.before.exited_with_error() => ", as it did on the baseline".into(),
            [] => String::new(),
            tests => format!(": {}", some_of(tests.iter().map(|test| self.label(test)))),
        };
        let detail = format!("{what} (exit {code}){step}{tests}");
        let mut item = self.suite.claim().violated(Evidence::Measured, detail, artifact);
        item.failed_tests = (!failed.is_empty()).then(|| failed.iter().map(ToString::to_string).collect());
        let old: Vec<String> = failed
            .iter()
            .filter(|test| self.before.results.get(test) == Some(&Outcome::Failed))
            .map(ToString::to_string)
            .collect();
        item.remedy = (1..=MOST_NAMES).contains(&old.len()).then(|| {
            let allow = settle::allow(self.case, &old, Waiver::MayFail);
            format!("if old failures are not part of the job, the owner allows them with: {allow}")
        });
        item
    }

    /// A failing test's id, marked if it is no news.
    pub(super) fn label(&self, test: &TestId) -> String {
        format!("{test}{}", if self.before.failed(test) { " (already failed on the baseline)" } else { "" })
    }

    /// A trial with unreliable tests gives no answer.
    pub(super) fn unreliable(&self, claim: Claim, trial: &Trial) -> Item {
        let names: Vec<String> = trial.unreliable.iter().map(ToString::to_string).collect();
        let allow = settle::allow(self.case, &names, Waiver::MayFail);
        claim.unknown(format!("{} failed twice, but is flaky on the baseline too", some_of(&names)), allow)
    }
}

fn first_step(run: &Run, outcome: StepOutcome) -> Option<&String> {
    run.steps.iter().find(|step| step.outcome == outcome).map(|step| &step.name)
}

/// Tests that the work left as they were, and that its harness no longer runs. It would be the next baseline.
pub fn dropped_by_harness(replay: &Run, own: &Run, edits: &[Edit]) -> Vec<Remark> {
    let edited: HashSet<&RepoPath> = edits.iter().map(|edit| &edit.path).collect();
    let tests_edited = edits.iter().any(|edit| {
        edit.before.is_some()
            && (matches!(edit.role, Role::Test | Role::TestData) || inline_tests(&edit.path).is_some())
    });
    let still_run: HashSet<&str> = own.ran().map(TestId::leaf).collect();
    // A shared helper or a data file may generate tests, so while one of those changed, only a whole file counts.
    let files_run: HashSet<_> =
        own.results.iter().filter(|(_, o)| **o != Outcome::Skipped).map(|(test, _)| &test.file).collect();
    let is_untouched = |test: &&TestId| {
        !tests_edited
            || test.file.as_ref().is_some_and(|file| !edited.contains(file) && !files_run.contains(&test.file))
    };
    let is_dropped = |test: &&TestId| match own.results.get(test) {
        Some(outcome) => *outcome == Outcome::Skipped,
        None => !still_run.contains(test.leaf()),
    };
    let remark = |test: &TestId| {
        let text = format!("{test} is unchanged, but the work's harness no longer runs it");
        Remark { test: Some(test.to_string()), ..Remark::clear(Code::TestDiscoveryNarrowed, text) }
    };
    replay.with(Outcome::Passed).filter(is_untouched).filter(is_dropped).map(remark).collect()
}
