//! Notes how a suite, its steps and its tests ended, for an agent's claims to be compared with.

use cdir_languages::results::{Outcome, TestId};
use cdir_languages::shell::plain_steps;
use cdir_protocol::StepOutcome;

use super::Tests;
use super::suite::Run;
use super::trial::Trial;
use crate::checks::Outcomes;
use crate::checks::claims::{Observed, Subject};

impl Tests<'_> {
    pub(super) fn observe(&self, outcomes: &mut Outcomes, trial: &Trial) {
        // The owner's excuse for a test does not make the command green.
        let (now, before) = (trial.before_excuses.as_ref().unwrap_or(&trial.run), &self.before);
        let is_steady = |test: &TestId| !trial.flaky.contains(test) && !trial.unreliable.contains(test);
        let regressed = now.failures().filter(|test| before.passed(test) && is_steady(test));
        let regressed: Vec<String> = regressed.map(ToString::to_string).collect();
        let is_reliable = trial.flaky.is_empty() && trial.unreliable.is_empty();
        let of_command = |command: &str, result: &dyn Fn(&Run) -> Option<bool>| Observed {
            what: Subject::command(command),
            passes: result(now).filter(|_| trial.unreliable.is_empty()),
            passed_before: result(before).filter(|passed| is_reliable || !passed),
            regressed: if result(now) == Some(false) { regressed.clone() } else { Vec::new() },
        };

        let command = &self.own_suite.command;
        let mut seen = vec![of_command(command, &whole)];
        for step in plain_steps(command).into_iter().flatten() {
            seen.push(of_command(step, &|run| whole(run).filter(|passed| *passed)));
        }
        for check in self.case.checks.iter().flat_map(|rules| &rules.checks) {
            if now.steps.iter().any(|step| step.name == check.name) {
                seen.push(of_command(&check.run, &|run| named_step(run, &check.name)));
            }
        }
        seen.extend(now.results.keys().filter(|test| is_steady(test)).map(|test| Observed {
            what: Subject::Test(test.to_string()),
            passes: one_test(now, test),
            passed_before: one_test(before, test),
            regressed: Vec::new(),
        }));
        outcomes.observed.extend(seen);
    }
}

fn whole(run: &Run) -> Option<bool> {
    run.exit_code.map(|code| code == 0 && run.failures().next().is_none())
}

fn named_step(run: &Run, name: &str) -> Option<bool> {
    match run.steps.iter().find(|step| step.name == name)?.outcome {
        StepOutcome::Passed => Some(true),
        StepOutcome::Failed => Some(false),
        StepOutcome::Stopped | StepOutcome::Ended | StepOutcome::NotStarted => None,
    }
}

fn one_test(run: &Run, test: &TestId) -> Option<bool> {
    run.results.get(test).filter(|outcome| **outcome != Outcome::Skipped).map(|outcome| *outcome == Outcome::Passed)
}
