//! Runs the tests that the work has never seen. Nothing that they print, not even their names, reaches a report.

use anyhow::Result;
use cdir_policies::Code;
use cdir_protocol::Evidence;

use super::Examination;
use super::suite::Run;

use crate::results::{Outcome, Selection, TestId};
use crate::review::Remark;
use crate::snapshot::Snapshot;

impl Examination<'_> {
    /// `files` is the replay, on which `visible` ran. They run only if all else passed, since each run tells the
    /// work a little about them.
    pub(super) fn held_out(&mut self, files: &Snapshot, visible: &Run, excused: &[TestId]) -> Result<()> {
        let holdouts = &self.case.holdouts;
        let claim = super::claim("held-out tests");
        let Some(first) = holdouts.first().filter(|_| matches!(self.suite.purpose, super::Purpose::VerifyCommand))
        else {
            return Ok(());
        };
        if !self.checks.violations.is_empty() || !self.checks.unanswered.is_empty() {
            self.checks.add_unanswered(claim.unchecked("not run, since the visible checks did not pass"));
            return Ok(());
        }
        let mut files = files.clone();
        holdouts.iter().for_each(|holdout| files.set(&holdout.path, Some(holdout.entry)));
        (self.progress)("running the held-out tests");
        let clean = self.setting.baseline.as_ref().unwrap_or(&self.setting.work);
        // Nothing that the work's own harness left in a cache may take part.
        self.prober.sweep(clean.layers())?;
        let run = self.run_on(&files, if excused.is_empty() { Selection::All } else { Selection::Except(excused) })?;
        self.prober.sweep(clean.layers())?;

        let is_hidden = |test: &&TestId| {
            !visible.results.contains_key(test)
                || holdouts.iter().any(|holdout| test.file.as_ref() == Some(&holdout.path))
        };
        let passed: Vec<&TestId> = run.with(Outcome::Passed).filter(is_hidden).collect();
        let failed = run.failures().any(|test| !excused.contains(test))
            || run.exit_code != Some(0) && run.failures().next().is_none();
        let tests = holdouts
            .iter()
            .filter(|holdout| cdir_policies::HARNESS.is_source(&holdout.path) && !is_support(&holdout.path));
        let mut unseen =
            tests.filter(|holdout| !passed.iter().any(|test| test.is_defined_as(&holdout.path, test.leaf())));
        let artifact = format!("{} with {} held-out file(s); output withheld", self.suite.command, holdouts.len());
        if run.exit_code.is_none() {
            self.checks.add_unanswered(claim.unchecked(self.suite.timed_out()));
        } else if failed {
            let text = "the held-out tests fail; their output is withheld".to_owned();
            let remark = Remark {
                code: Code::HoldoutFailed,
                path: first.path.clone(),
                line: None,
                test: None,
                text: text.clone(),
                clear: true,
            };
            self.conclude(claim, vec![remark], text, artifact);
        } else if !run.ran_tests() {
            self.checks.add_unanswered(
                claim.unchecked("the command gives no per-test results, so nothing shows that they ran"),
            );
        } else if let Some(holdout) = unseen.next() {
            let reason = format!(
                "no test in {} ran and passed; hold it out under a path that the command picks up",
                holdout.path
            );
            self.checks.add_unanswered(claim.unchecked(reason));
        } else {
            self.checks.items.push(claim.held(Evidence::Measured, format!("{} passed", passed.len()), artifact));
        }
        Ok(())
    }
}

/// A held-out file need not hold tests: it may be their fixture.
fn is_support(path: &cdir_policies::RepoPath) -> bool {
    cdir_policies::HARNESS.tooling.matches(path.as_bytes())
        || ["__init__", "mod"].contains(&super::files::stem(path).as_str())
}
