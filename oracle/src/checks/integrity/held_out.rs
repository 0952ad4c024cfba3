//! Runs the tests that the work has never seen. Nothing that they print, not even their names, reaches a report.

use anyhow::Result;
use cdir_languages::HARNESS;
use cdir_languages::files::{ProjectFiles, extension};
use cdir_languages::results::{Outcome, Selection, TestId};
use cdir_policies::{Code, RepoPath};
use cdir_protocol::{Evidence, Item};

use super::suite::Run;
use super::trial::Trial;
use super::{Purpose, Tests, claim};
use crate::checks::Outcomes;
use crate::checks::review::Remark;
use crate::records::settle;
use crate::store::Snapshot;
use crate::workspace::Workspace;

const SUBJECT: &str = "held-out tests";

impl Tests<'_> {
    /// `files` is the replay, on which `visible` ran. They run only if all else passed, since each run tells the
    /// work a little about them.
    pub(super) fn held_out(
        &self,
        workspace: &mut Workspace,
        outcomes: &mut Outcomes,
        files: &Snapshot,
        visible: &Trial,
    ) -> Result<()> {
        if self.case.holdouts.is_empty() || !matches!(self.suite.purpose, Purpose::VerifyCommand) {
            return Ok(());
        }
        let item = if outcomes.all_pass() {
            workspace.progress("running the held-out tests");
            let excused = visible.excused_tests();
            let selection = Selection::Except(&excused);
            let work = workspace.holding(&self.trees.work).with_sources(files);
            let run = work.with_held_out(self.trees, &self.case.holdouts, |it| self.suite.run(it, selection))?;
            let may_skip = self.may_skip_tests(files)?;
            match run.exit_code {
                None => self.suite.timed_out(claim(SUBJECT), self.case),
                Some(_) => self
                    .judge_held_out(outcomes, &run, visible, may_skip)
                    .unwrap_or_else(|cause| claim(SUBJECT).unknown(cause, settle::again(self.case))),
            }
        } else {
            claim(SUBJECT).unknown("not run, since the visible checks did not pass", settle::again(self.case))
        };
        outcomes.add(item);
        Ok(())
    }

    /// Code may be able to skip the test that calls it. Whether the work added such a word to `files`.
    pub(super) fn may_skip_tests(&self, files: &Snapshot) -> Result<bool> {
        let Some(baseline) = &self.trees.baseline else { return Ok(false) };
        for path in baseline.files.differences(files) {
            let Some(words) = HARNESS.skip_words.get(extension(path)) else { continue };
            let mentions = |snapshot| -> Result<usize> {
                let text = self.files(snapshot).text_of(path)?;
                Ok(words.iter().map(|word| text.matches(word).count()).sum())
            };
            if !HARNESS.is_test(path.as_bytes()) && mentions(files)? > mentions(&baseline.files)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The error says why the run gives no answer. With `may_skip`, the work may be to blame for a skipped test.
    fn judge_held_out(
        &self,
        outcomes: &mut Outcomes,
        run: &Run,
        visible: &Trial,
        may_skip: bool,
    ) -> Result<Item, String> {
        let paths: Vec<&RepoPath> = self.case.holdouts.iter().map(|holdout| &holdout.path).collect();
        let artifact = format!("{} with {} held-out file(s); output withheld", self.suite.command, paths.len());
        let excused = visible.excused_tests();
        if run.failures().any(|test| !excused.contains(test)) || run.failed_outside_tests() {
            let text = "the held-out tests fail; their output is withheld";
            let remark = Remark { path: paths[0].clone(), ..Remark::clear(Code::HoldoutFailed, text) };
            return Ok(self.conclude(outcomes, claim(SUBJECT), vec![remark], text, &artifact));
        }
        if !run.ran_tests() {
            return Err("the command gives no per-test results, so nothing shows that they ran".into());
        }
        let is_hidden = |test: &&TestId| {
            !visible.run.results.contains_key(test) || test.file.as_ref().is_some_and(|file| paths.contains(&file))
        };
        // A Cargo target may hold both kinds of test.
        if run.results.keys().any(|test| test.is_unfinished() && (is_hidden(&test) || test.file.is_none())) {
            return Err("not every held-out test ran: the process ended early".into());
        }
        let skipped = run.with(Outcome::Skipped).filter(is_hidden).count();
        if skipped > 0 && may_skip {
            return Err("not every held-out test ran, and the work added product code that can skip a test".into());
        }
        let passed: Vec<&TestId> = run.with(Outcome::Passed).filter(is_hidden).collect();
        let has_passed = |path| passed.iter().any(|test| test.is_defined_as(path, test.leaf()));
        if let Some(path) = paths.iter().find(|path| holds_tests(path) && !has_passed(path)) {
            let advice = "hold it out under a path that the command picks up";
            return Err(format!("no test in {path} ran and passed; {advice}"));
        }
        let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
        Ok(claim(SUBJECT).held(Evidence::Measured, format!("{} passed{skipped}", passed.len()), artifact))
    }
}

/// A held-out file may instead be their fixture or their data.
fn holds_tests(path: &RepoPath) -> bool {
    HARNESS.is_source(path) && !HARNESS.tooling.matches(path.as_bytes()) && !HARNESS.module_lists.has(path)
}
