//! Runs the tests that the work has never seen. Nothing that they print, not even their names, reaches a report.

use anyhow::Result;
use cdir_policies::{Code, HARNESS, RepoPath};
use cdir_protocol::{Evidence, Item};

use super::files::stem;
use super::suite::Run;
use super::{Examination, Purpose, claim};
use crate::results::{Outcome, Selection, TestId};
use crate::review::Remark;
use crate::snapshot::Snapshot;

const SUBJECT: &str = "held-out tests";

impl Examination<'_> {
    /// `files` is the replay, on which `visible` ran. They run only if all else passed, since each run tells the
    /// work a little about them.
    pub(super) fn held_out(&mut self, files: &Snapshot, visible: &Run, excused: &[TestId]) -> Result<()> {
        if self.case.holdouts.is_empty() || !matches!(self.suite.purpose, Purpose::VerifyCommand) {
            return Ok(());
        }
        let answer = if self.checks.violations.is_empty() && self.checks.unanswered.is_empty() {
            let run = self.run_held_out(files, excused)?;
            self.judge_held_out(&run, visible, excused)
        } else {
            Err("not run, since the visible checks did not pass".into())
        };
        match answer {
            Ok(item) => self.checks.items.push(item),
            Err(reason) => self.checks.add_unanswered(claim(SUBJECT).unchecked(reason)),
        }
        Ok(())
    }

    fn run_held_out(&mut self, files: &Snapshot, excused: &[TestId]) -> Result<Run> {
        let mut files = files.clone();
        self.case.holdouts.iter().for_each(|holdout| files.set(&holdout.path, Some(holdout.entry)));
        (self.progress)("running the held-out tests");
        let clean = self.setting.baseline.as_ref().unwrap_or(&self.setting.work);
        // Nothing that the work's own harness left in a cache may take part.
        self.prober.sweep(clean.layers())?;
        let selection = if excused.is_empty() { Selection::All } else { Selection::Except(excused) };
        let run = self.run_on(self.suite, &files, selection)?;
        self.prober.sweep(clean.layers())?;
        Ok(run)
    }

    /// The error says why the run gives no answer.
    fn judge_held_out(&mut self, run: &Run, visible: &Run, excused: &[TestId]) -> Result<Item, String> {
        let paths: Vec<&RepoPath> = self.case.holdouts.iter().map(|holdout| &holdout.path).collect();
        let artifact = format!("{} with {} held-out file(s); output withheld", self.suite.command, paths.len());
        if run.exit_code.is_none() {
            return Err(self.suite.timed_out());
        }
        if run.failures().any(|test| !excused.contains(test)) || run.failed_outside_tests() {
            let text = "the held-out tests fail; their output is withheld";
            let remark = Remark { path: paths[0].clone(), ..Remark::clear(Code::HoldoutFailed, text) };
            return Ok(self.conclude(claim(SUBJECT), vec![remark], text, &artifact));
        }
        if !run.ran_tests() {
            return Err("the command gives no per-test results, so nothing shows that they ran".into());
        }
        let is_hidden = |test: &&TestId| {
            !visible.results.contains_key(test) || test.file.as_ref().is_some_and(|file| paths.contains(&file))
        };
        let passed: Vec<&TestId> = run.with(Outcome::Passed).filter(is_hidden).collect();
        let has_passed = |path| passed.iter().any(|test| test.is_defined_as(path, test.leaf()));
        match paths.iter().find(|path| holds_tests(path) && !has_passed(path)) {
            Some(path) => {
                Err(format!("no test in {path} ran and passed; hold it out under a path that the command picks up"))
            }
            None => Ok(claim(SUBJECT).held(Evidence::Measured, format!("{} passed", passed.len()), artifact)),
        }
    }
}

/// A held-out file may instead be their fixture or their data.
fn holds_tests(path: &RepoPath) -> bool {
    HARNESS.is_source(path)
        && !HARNESS.tooling.matches(path.as_bytes())
        && !["__init__", "mod"].contains(&stem(path).as_str())
}
