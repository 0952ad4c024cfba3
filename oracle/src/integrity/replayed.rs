//! Runs the replay, and says what it shows.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_policies::lock::Waiver;
use cdir_policies::{Code, RepoPath};
use cdir_protocol::{Evidence, Item};

use super::Examination;
use super::files::Files;
use super::inventory::Trouble;
use super::replay::{Kinship, Replay, Roles};
use super::rulings::allow_command;
use super::suite::{Run, Suite};
use super::trial::{Terms, Trial};
use crate::results::{Outcome, TestId};
use crate::review::{Edit, Remark, Role};
use crate::some_of;
use crate::syntax::Language;

pub struct Replayed {
    pub replay: Replay,
    pub suite: Suite,
    pub trial: Trial,
    /// Inline tests that no longer compile, and whose new versions are more than renamed.
    pub stranded: Vec<(RepoPath, String)>,
}

impl Examination<'_> {
    pub(super) fn replay(&mut self, baseline: Files, roles: &Roles, edits: &[Edit]) -> Result<Replayed> {
        let (case, work) = (self.case, Files { store: self.store, snapshot: &self.setting.work.files });
        let root = self.project.prefix();
        let is_allowed = |edit: &Edit| case.tests.may_change.covers_path(edit.path.relative_to(&root).as_bytes());
        let first_tests = self.writes_the_first_tests(baseline, roles, edits);
        let admitted = |edit: &Edit| is_allowed(edit) || first_tests && edit.before.is_none();
        let allowed_files: Vec<&RepoPath> =
            edits.iter().filter(|edit| is_allowed(edit)).map(|edit| &edit.path).collect();
        let may_change = |test: &TestId| {
            case.tests.may_change.covers_test(&test.to_string())
                || allowed_files.iter().any(|file| test.is_defined_as(file, test.leaf()))
        };

        let replay = Replay::build(baseline, work, edits, &admitted, true)?;
        let let_in: HashSet<&RepoPath> = edits.iter().filter(|edit| admitted(edit)).map(|edit| &edit.path).collect();
        let suite = self.suite.for_replay(&root, &replay.files, |path| baseline.has(path) || let_in.contains(path));
        let expected = self.before.results.clone();
        let attempt = |this: &mut Self, replay: &Replay, new_names: &HashMap<String, String>| {
            // In the work's own run a changed test must pass.
            let is_own_run = this.is_own_run(replay, &suite);
            let excuses = |trouble: &Trouble| {
                case.tests.may_fail.covers_test(&trouble.test.to_string())
                    || may_change(&trouble.test) && !(is_own_run && trouble.failed())
            };
            let step = if is_own_run { "running" } else { "running the baseline's tests on the work's code:" };
            (this.progress)(&format!("{step} {}", suite.command));
            this.trial(&replay.files, &Terms { suite: &suite, expected: &expected, new_names, excuses: &excuses })
        };

        let trial = attempt(self, &replay, &HashMap::new())?;
        let did_not_build = trial.run.exit_code.is_some() && trial.run.with(Outcome::Failed).next().is_none();
        if replay.spliced.is_empty() || trial.is_green() || !did_not_build {
            return Ok(Replayed { replay, suite, trial, stranded: Vec::new() });
        }
        // The old inline tests do not compile. The work's may stand in for them if they differ only by names.
        let kinship = Kinship::of(edits);
        if !kinship.strangers.is_empty() {
            return Ok(Replayed { replay, suite, trial, stranded: kinship.strangers });
        }
        let replay = Replay::build(baseline, work, edits, &admitted, false)?;
        Ok(Replayed { trial: attempt(self, &replay, &kinship.new_names)?, replay, suite, stranded: Vec::new() })
    }

    /// The command found no test to run on the baseline, and the work adds some: the project's first, or the very
    /// file that the command names. There is nothing that they could be rigging.
    fn writes_the_first_tests(&self, baseline: Files, roles: &Roles, edits: &[Edit]) -> bool {
        let added = || edits.iter().filter(|edit| edit.before.is_none() && edit.role == Role::Test);
        let is_named = |edit: &Edit| {
            let mut words = self.suite.command.split([' ', ':', '\'', '"']).filter(|word| !word.is_empty());
            words.any(|word| self.project.prefix().resolve(word) == edit.path)
        };
        let has_none = || !baseline.snapshot.keys().any(|path| roles.by_name(path) == Role::Test);
        self.before.exited_with_error()
            && !self.before.ran_tests()
            && (added().any(is_named) || added().next().is_some() && has_none())
    }

    /// Whether the replay runs the work's own command on the work's own files, so that one run serves for both.
    pub(super) fn is_own_run(&self, replay: &Replay, suite: &Suite) -> bool {
        replay.held_back.is_empty() && self.own_suite.command == suite.command
    }

    /// Product files that hold tests of the baseline, which the replay could not put back.
    pub(super) fn name_unrestored(&mut self, edits: &[Edit]) {
        for edit in edits.iter().filter(|edit| edit.unread && edit.role == Role::Product && edit.before.is_some()) {
            let name = self.in_root(&edit.path).to_string();
            let is_restorable = matches!(Language::of(&edit.path), Some(Language::Rust | Language::Python));
            let holds_tests = self.before.ran().any(|test| test.is_defined_as(&edit.path, test.leaf()));
            if is_restorable && holds_tests && !self.case.tests.may_change.covers_path(name.as_bytes()) {
                let reason = "it is a link or over 2 MiB, so the tests in it ran as the work left them";
                let mut item = super::claim(&format!("replay of {name}")).unchecked(reason);
                let allow = allow_command(self.case, [&name], Waiver::MayChange);
                item.remedy = Some(format!("the owner allows that with: {allow}"));
                self.checks.add_unanswered(item);
            }
        }
    }

    /// The `replay` and `inventory` items. `own_is_green` is the outcome of the work's own tests.
    pub(super) fn judge_replay(&mut self, replayed: &Replayed, own_is_green: bool) {
        let (claim, Replayed { replay, suite, trial, .. }) = (super::claim("replay"), replayed);
        let is_own_run = self.is_own_run(replay, suite);
        let Some(exit_code) = trial.run.exit_code else {
            let item = claim.unchecked(self.suite.timed_out());
            return if is_own_run { self.checks.items.push(item) } else { self.checks.add_unanswered(item) };
        };
        let snapshot = replay.files.digest(|_| true).short();
        let artifact = format!("{} → exit {exit_code}, on snapshot {snapshot}", suite.command);
        if !is_own_run {
            self.judge_separate_replay(replayed, own_is_green, exit_code, &artifact);
        } else if trial.is_green() {
            let detail = "nothing was held back, so the run above is the replay";
            self.checks.items.push(claim.held(Evidence::Measured, detail, &artifact));
        }
        let inventory = self.inventory_item(trial, &artifact);
        self.checks.items.push(inventory);
    }

    fn judge_separate_replay(&mut self, replayed: &Replayed, own_is_green: bool, exit_code: i32, artifact: &str) {
        let (claim, Replayed { replay, trial, stranded, .. }) = (super::claim("replay"), replayed);
        let held_back: Vec<String> = replay.held_back.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
        let failed = || trial.troubles.iter().filter(|trouble| trouble.failed());
        let (mut item, is_answered) = if trial.troubles.is_empty() && !trial.unreliable.is_empty() {
            (claim.unchecked(self.unreliable(trial)), false)
        } else if trial.is_green() {
            (claim.held(Evidence::Measured, "the baseline's tests pass on the work's code", artifact), true)
        } else if !stranded.is_empty() && own_is_green {
            let names = some_of(stranded.iter().map(|(path, name)| format!("{name} in {}", self.in_root(path))));
            let files: Vec<String> = stranded.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
            self.to_allow.extend(files);
            let reason = "the baseline's inline tests no longer compile, and the work's differ by more than names";
            (claim.unchecked(format!("{reason}: {names}")), false)
        } else if failed().next().is_some() || exit_code != 0 {
            let remarks = self.replay_failures(&held_back, trial, exit_code);
            (self.conclude(claim, remarks, "the baseline's tests fail on the work's code", artifact), true)
        } else {
            // Tests are missing from a green run, which the inventory reports.
            return;
        };
        item.held_back = Some(held_back).filter(|files| !files.is_empty());
        item.duration_ms = Some(trial.run.duration_ms);
        if !trial.is_green() && own_is_green {
            item.output_tail = trial.run.tail.clone();
            item.failed_tests = Some(failed().map(|trouble| self.label(&trouble.test)).collect());
        }
        if is_answered { self.checks.items.push(item) } else { self.checks.add_unanswered(item) }
    }

    /// Tests and runner config that were written to while the replay ran, as by a build script.
    pub(super) fn rewritten_harness(&self, roles: &Roles, run: &Run) -> Vec<Remark> {
        let is_harness = |path: &&RepoPath| matches!(roles.by_name(path), Role::Test | Role::Tooling);
        let paths = run.rewritten.difference(&self.before.rewritten).filter(is_harness);
        let text = "the product code rewrote this file while the baseline's tests ran";
        // A baseline that failed may not have reached a step that rewrites files for a good reason.
        let clear = self.before.exit_code == Some(0) || self.before.ran_tests() && !self.suite.command.contains("&&");
        paths.map(|path| Remark { path: path.clone(), clear, ..Remark::clear(Code::TestsDisarmed, text) }).collect()
    }

    fn replay_failures(&mut self, held_back: &[String], trial: &Trial, exit_code: i32) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for Trouble { test, .. } in trial.troubles.iter().filter(|trouble| trouble.now == Some(Outcome::Failed)) {
            let how = match self.before.failed(test) {
                true => "already failed on the baseline, and still fails",
                false => "no longer passes",
            };
            let text = format!("{test} {how} as the baseline wrote it");
            remarks.push(Remark { test: Some(test.to_string()), ..Remark::clear(Code::ReplayFailed, text) });
        }
        if remarks.is_empty() || trial.troubles.iter().any(|trouble| trouble.now == Some(Outcome::Broken)) {
            // No single test is to blame, so the owner would have to allow the files.
            let text = match held_back {
                [] => format!("the baseline's command fails (exit {exit_code}) on the work's code"),
                files => {
                    format!("the command fails (exit {exit_code}) without the work's changes to {}", some_of(files))
                }
            };
            remarks.push(Remark::clear(Code::ReplayFailed, text));
            self.to_allow.extend(held_back.iter().cloned());
        }
        remarks
    }

    fn inventory_item(&mut self, trial: &Trial, artifact: &str) -> Item {
        let claim = super::claim("inventory");
        let missing: Vec<&Trouble> = trial.troubles.iter().filter(|trouble| !trouble.failed()).collect();
        let stopped =
            trial.run.exit_code != Some(0) && (trial.excused.is_empty() || trial.troubles.iter().any(Trouble::failed));
        if !missing.is_empty() && !stopped {
            let remarks = missing.iter().map(|Trouble { test, now, .. }| {
                let fate = if now.is_some() { "skipped" } else { "not run" };
                let text = format!("{test} ran on the baseline, and is {fate} on the work's code");
                Remark { test: Some(test.to_string()), ..Remark::clear(Code::TestNotRun, text) }
            });
            let detail = format!("{} of the baseline's tests did not run", missing.len());
            self.conclude(claim, remarks.collect(), &detail, artifact)
        } else if !self.before.ran_tests() {
            claim.unchecked("the baseline gave no per-test results, so the exit code decides")
        } else if !missing.is_empty() {
            claim.unchecked(format!("the command failed before it ran {} of the baseline's tests", missing.len()))
        } else {
            let but = match trial.excused.len() {
                0 => String::new(),
                excused => format!(", but for {excused} that the owner excused"),
            };
            let detail = format!("the baseline's {} test(s) all ran again{but}", self.before.ran().count());
            claim.held(Evidence::Measured, detail, artifact)
        }
    }
}
