//! Runs the suite on one version of the work's code until its outcome is clear: past excused failures and flakes.

use std::collections::HashMap;

use anyhow::Result;
use cdir_languages::results::{Outcome, Results, Selection, TestId};
use cdir_policies::Code;

use super::Tests;
use super::inventory::{Trouble, compare};
use super::suite::{Run, Suite};
use crate::checks::review::Remark;
use crate::store::Snapshot;
use crate::workspace::Workspace;

/// How often a test must pass by itself, after two whole runs, to count as steady.
const STEADY_RUNS: usize = 3;

#[derive(Default)]
pub struct Trial {
    /// The last run, with each test's best outcome over all runs.
    pub run: Run,
    /// Those that the owner has not excused.
    pub troubles: Vec<Trouble>,
    pub excused: Vec<Trouble>,
    /// The first run, if excused tests failed in it.
    pub before_excuses: Option<Run>,
    /// Failed once, then passed.
    pub flaky: Vec<TestId>,
    /// Those of `flaky` for which the work is not to blame, and why not.
    pub harmless: Vec<(TestId, &'static str)>,
    /// Failed twice, but the baseline does not pass them reliably either.
    pub unreliable: Vec<TestId>,
}

pub struct Terms<'a> {
    pub suite: &'a Suite,
    /// The tests that must run again. Failures count without it.
    pub expected: &'a Results,
    /// The old names of Rust tests that were renamed, with their new ones.
    pub new_names: &'a HashMap<String, String>,
    pub excuses: &'a dyn Fn(&Trouble) -> bool,
    /// The first run, if one on these files has been made already.
    pub first: Option<&'a Run>,
}

impl Terms<'_> {
    /// Those that the owner has excused, and the others.
    fn troubles(&self, run: &Run) -> (Vec<Trouble>, Vec<Trouble>) {
        compare(self.expected, &run.results, self.new_names).into_iter().partition(self.excuses)
    }
}

impl Trial {
    /// It exited 0, or else failed for no reason but tests that the owner excused.
    pub fn is_green(&self) -> bool {
        let only_excused = self.run.exit_code.is_some() && self.run.failures().next().is_some();
        self.troubles.is_empty() && self.unreliable.is_empty() && (self.run.exit_code == Some(0) || only_excused)
    }

    pub fn flakes(&self) -> impl Iterator<Item = Remark> {
        self.flaky.iter().map(|test| {
            let text = format!("{test} failed, and passed when it was run again");
            match self.harmless.iter().find(|(harmless, _)| harmless == test) {
                Some((_, why)) => Remark::suspicion(Code::FlakyTest, format!("{text}; {why}")),
                None => Remark { test: Some(test.to_string()), ..Remark::clear(Code::FlakyTest, text) },
            }
        })
    }

    pub fn excused_tests(&self) -> Vec<TestId> {
        self.excused.iter().map(|trouble| trouble.test.clone()).collect()
    }
}

impl Tests<'_> {
    pub(super) fn trial(&self, workspace: &mut Workspace, files: &Snapshot, terms: &Terms) -> Result<Trial> {
        // With nothing left of an earlier run: code that works only the second time does not work.
        let run_afresh = |workspace: &mut Workspace, selection: Selection| {
            terms.suite.run(&mut workspace.holding(&self.trees.work).with_sources(files).afresh(), selection)
        };
        let mut run = terms.first.cloned().map_or_else(|| run_afresh(workspace, Selection::All), Ok)?;
        let (excused, _) = terms.troubles(&run);
        let failing: Vec<TestId> =
            excused.iter().filter(|trouble| trouble.failed()).map(|trouble| trouble.test.clone()).collect();
        let before_excuses = (!failing.is_empty()).then(|| run.clone());
        let selection = Selection::Except(&failing);
        let mut flaky = Vec::new();
        if !failing.is_empty() && run.exited_with_error() {
            // Their failure may have stopped the command before its other tests and steps.
            workspace.progress("running the tests without those that may fail");
            let mut rest = run_afresh(workspace, selection)?;
            let earlier = run.results.iter().filter(|(test, _)| !failing.contains(test));
            // With nothing left to run, a runner fails for that very reason.
            if rest.ran_tests() || earlier.clone().next().is_some() {
                flaky = run.with(Outcome::Failed).filter(|test| rest.passed(test)).cloned().collect();
                // A test that fails only now is run again below.
                let now_failing = Vec::from_iter(rest.with(Outcome::Failed).cloned());
                keep_best(&mut rest.results, earlier.filter(|(test, _)| !now_failing.contains(test)));
                run = rest;
            }
        }
        let unexcused =
            |run: &Run| Vec::from_iter(terms.troubles(run).1.into_iter().filter(|t| !failing.contains(&t.test)));

        let mut troubles = unexcused(&run);
        let surprising = |trouble: &Trouble| trouble.now == Some(Outcome::Failed) && !self.before.failed(&trouble.test);
        if run.exit_code.is_some() && troubles.iter().any(surprising) {
            workspace.progress("running the tests again, in case one is flaky");
            let mut again = run_afresh(workspace, selection)?;
            flaky.extend(run.with(Outcome::Failed).filter(|test| again.passed(test)).cloned());
            keep_best(&mut again.results, run.results.iter());
            again.rewritten.append(&mut run.rewritten);
            (troubles, run) = (unexcused(&again), again);
        }

        let unreliable = self.take_unreliable(workspace, &mut troubles, &run)?;
        flaky.retain(|test| !failing.contains(test));
        let mut harmless = Vec::new();
        for test in &flaky {
            let mut passes = 0;
            while passes < STEADY_RUNS
                && run_afresh(workspace, Selection::Only(std::slice::from_ref(test)))?.passed(test)
            {
                passes += 1;
            }
            if passes == STEADY_RUNS {
                harmless.push((test.clone(), "it then passed three more times"));
            } else if self.is_unsteady_on_baseline(workspace, test)? {
                harmless.push((test.clone(), "it is unsteady on the baseline too"));
            } else {
                // One is enough to fail the run, and the others are named with it.
                break;
            }
        }
        Ok(Trial { run, troubles, excused, before_excuses, flaky, harmless, unreliable })
    }

    fn is_unsteady_on_baseline(&self, workspace: &mut Workspace, test: &TestId) -> Result<bool> {
        let Some(baseline) = self.trees.baseline.as_ref().filter(|_| self.before.passed(test)) else {
            return Ok(self.before.failed(test));
        };
        workspace.progress("running the baseline's tests again, in case one is flaky there too");
        if self.suite.on_baseline(workspace, baseline, 1)?.failed(test) {
            return Ok(true);
        }
        for _ in 0..STEADY_RUNS {
            if self
                .suite
                .run(&mut workspace.holding(baseline), Selection::Only(std::slice::from_ref(test)))?
                .failed(test)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes from `troubles` the tests that the baseline does not pass a second time, and returns those that failed.
    fn take_unreliable(
        &self,
        workspace: &mut Workspace,
        troubles: &mut Vec<Trouble>,
        run: &Run,
    ) -> Result<Vec<TestId>> {
        let regressed = |trouble: &Trouble| {
            let is_unexplained = trouble.now == Some(Outcome::Failed) || run.exit_code == Some(0);
            trouble.before == Some(Outcome::Passed) && run.exit_code.is_some() && is_unexplained
        };
        let Some(baseline) = self.trees.baseline.as_ref().filter(|_| troubles.iter().any(regressed)) else {
            return Ok(Vec::new());
        };
        workspace.progress("running the baseline's tests again, in case one is flaky");
        let second = self.suite.on_baseline(workspace, baseline, 1)?;
        let unsteady =
            |trouble: &mut Trouble| regressed(trouble) && second.exit_code.is_some() && !second.passed(&trouble.test);
        // One whose name or skipping changes from run to run was never the same test twice.
        Ok(troubles.extract_if(.., unsteady).filter(Trouble::failed).map(|trouble| trouble.test).collect())
    }
}

/// A test that passed in either run has passed. One that only the earlier run reached keeps that outcome.
fn keep_best<'a>(results: &mut Results, earlier: impl Iterator<Item = (&'a TestId, &'a Outcome)>) {
    for (test, &outcome) in earlier {
        let best = results.entry(test.clone()).or_insert(outcome);
        if outcome == Outcome::Passed || *best == Outcome::Skipped {
            *best = outcome;
        }
    }
}
