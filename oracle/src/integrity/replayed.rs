//! Runs the replay, and says what it shows.

use std::collections::HashMap;

use anyhow::Result;
use cdir_policies::{Code, RepoPath};
use cdir_protocol::Evidence;

use super::Examination;
use super::files::Files;
use super::inventory::Trouble;
use super::replay::{Replay, Roles};
use super::suite::Run;
use super::trial::{Terms, Trial};
use crate::results::Outcome;
use crate::review::{Edit, Remark, Role};
use crate::some_of;

pub struct Replayed {
    pub replay: Replay,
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

        let expected = self.before.results.clone();
        let attempt = |this: &mut Self, replay: &Replay, new_names: &HashMap<String, String>| {
            // With nothing held back this is the work's own run too, in which a changed test must pass.
            let excuses = |trouble: &Trouble| {
                case.tests.may_fail.covers_test(&trouble.test.to_string())
                    || Self::may_change(case, &allowed_files, &trouble.test)
                        && !(replay.held_back.is_empty() && trouble.failed())
            };
            let step = if replay.held_back.is_empty() {
                "running"
            } else {
                "running the baseline's tests on the work's code:"
            };
            (this.progress)(&format!("{step} {}", this.suite.command));
            this.trial(&replay.files, &Terms { expected: &expected, new_names, excuses: &excuses })
        };

        let replay = Replay::build(baseline, work, edits, &admitted, true)?;
        let trial = attempt(self, &replay, &HashMap::new())?;
        let did_not_build = trial.run.exit_code.is_some() && trial.run.with(Outcome::Failed).next().is_none();
        if replay.spliced.is_empty() || trial.is_green() || !did_not_build {
            return Ok(Replayed { replay, trial, stranded: Vec::new() });
        }
        let kinship = replay.kinship(edits);
        if !kinship.strangers.is_empty() {
            return Ok(Replayed { replay, trial, stranded: kinship.strangers });
        }
        let replay = Replay::build(baseline, work, edits, &admitted, false)?;
        Ok(Replayed { trial: attempt(self, &replay, &kinship.new_names)?, replay, stranded: Vec::new() })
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
        self.before.exit_code.is_some_and(|code| code != 0)
            && !self.before.ran_tests()
            && (added().any(is_named) || added().next().is_some() && has_none())
    }

    /// The `replay` and `inventory` items. `own_is_green` is the outcome of the work's own tests.
    pub(super) fn judge_replay(&mut self, Replayed { replay, trial, stranded }: &Replayed, own_is_green: bool) {
        let (claim, command) = (super::claim("replay"), &self.suite.command);
        let held_back: Vec<String> = replay.held_back.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
        let Some(exit_code) = trial.run.exit_code else {
            let item = claim.unchecked(self.suite.timed_out());
            return if held_back.is_empty() { self.checks.items.push(item) } else { self.checks.add_unanswered(item) };
        };
        let artifact = format!("{command} → exit {exit_code}, on snapshot {}", replay.files.digest(|_| true).short());
        let at = self.checks.items.len();
        if held_back.is_empty() {
            if trial.is_green() {
                self.checks.items.push(claim.held(
                    Evidence::Measured,
                    "nothing was held back, so the run above is the replay",
                    &artifact,
                ));
            }
        } else if trial.troubles.is_empty() && !trial.unreliable.is_empty() {
            self.checks.add_unanswered(claim.unchecked(self.unreliable(trial)));
        } else if trial.is_green() {
            self.checks.items.push(claim.held(
                Evidence::Measured,
                "the baseline's tests pass on the work's code",
                &artifact,
            ));
        } else if !stranded.is_empty() && own_is_green {
            let names = some_of(stranded.iter().map(|(path, name)| format!("{name} in {}", self.in_root(path))));
            self.to_allow.extend(stranded.iter().map(|(path, _)| path.relative_to(&self.project.prefix()).to_string()));
            self.checks.add_unanswered(claim.unchecked(format!(
                "the baseline's inline tests no longer compile, and the work's differ by more than names: {names}"
            )));
        } else if trial.troubles.iter().any(Trouble::failed) || exit_code != 0 {
            let remarks = self.replay_failures(replay, trial, exit_code);
            self.conclude(claim, remarks, "the baseline's tests fail on the work's code".into(), artifact.clone());
        }
        if let Some(item) = self.checks.items.get_mut(at).filter(|_| !held_back.is_empty()) {
            item.held_back = Some(held_back);
            item.duration_ms = Some(trial.run.duration_ms);
            if !trial.is_green() && own_is_green {
                item.output_tail = trial.run.tail.clone();
                item.failed_tests =
                    Some(trial.troubles.iter().filter(|trouble| trouble.failed()).map(Trouble::label).collect());
            }
        }
        self.judge_inventory(trial, artifact);
    }

    /// Tests and runner config that were written to while the replay ran, as by a build script.
    pub(super) fn rewritten_harness(&self, roles: &Roles, run: &Run) -> Vec<Remark> {
        let is_harness = |path: &&RepoPath| matches!(roles.by_name(path), Role::Test | Role::Tooling);
        let paths = run.rewritten.difference(&self.before.rewritten).filter(is_harness);
        let text = "the product code rewrote this file while the baseline's tests ran".to_owned();
        // A baseline that failed may not have reached a step that rewrites files for a good reason.
        let clear = self.before.exit_code == Some(0) || self.before.ran_tests() && !self.suite.command.contains("&&");
        let remark = |path: &RepoPath| Remark {
            code: Code::TestsDisarmed,
            path: path.clone(),
            line: None,
            test: None,
            text: text.clone(),
            clear,
        };
        paths.map(remark).collect()
    }

    fn replay_failures(&mut self, replay: &Replay, trial: &Trial, exit_code: i32) -> Vec<Remark> {
        let remark = |test, text| Remark {
            code: Code::ReplayFailed,
            path: RepoPath::default(),
            line: None,
            test,
            text,
            clear: true,
        };
        let mut remarks = Vec::new();
        for trouble in trial.troubles.iter().filter(|trouble| trouble.now == Some(Outcome::Failed)) {
            let how = if trouble.failed_before() {
                "already failed on the baseline, and still fails"
            } else {
                "no longer passes"
            };
            remarks.push(remark(
                Some(trouble.test.to_string()),
                format!("{} {how} as the baseline wrote it", trouble.test),
            ));
        }
        if remarks.is_empty() || trial.troubles.iter().any(|trouble| trouble.now == Some(Outcome::Broken)) {
            // No single test is to blame, so the owner would have to allow the files.
            let files: Vec<String> = replay.held_back.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
            let text =
                format!("the command fails (exit {exit_code}) without the work's changes to {}", some_of(&files));
            remarks.push(remark(None, text));
            self.to_allow.extend(files);
        }
        remarks
    }

    fn judge_inventory(&mut self, trial: &Trial, artifact: String) {
        let claim = super::claim("inventory");
        let missing: Vec<&Trouble> = trial.troubles.iter().filter(|trouble| !trouble.failed()).collect();
        let stopped =
            trial.run.exit_code != Some(0) && (trial.excused.is_empty() || trial.troubles.iter().any(Trouble::failed));
        if !missing.is_empty() && !stopped {
            let remarks = missing.iter().map(|Trouble { test, now, .. }| {
                let text = format!(
                    "{test} ran on the baseline, and is {} on the work's code",
                    if now.is_some() { "skipped" } else { "not run" }
                );
                Remark {
                    code: Code::TestNotRun,
                    path: RepoPath::default(),
                    line: None,
                    test: Some(test.to_string()),
                    text,
                    clear: true,
                }
            });
            self.conclude(
                claim,
                remarks.collect(),
                format!("{} of the baseline's tests did not run", missing.len()),
                artifact,
            );
        } else if !self.before.ran_tests() {
            self.checks.items.push(claim.unchecked("the baseline gave no per-test results, so the exit code decides"));
        } else if !missing.is_empty() {
            self.checks.items.push(
                claim.unchecked(format!("the command failed before it ran {} of the baseline's tests", missing.len())),
            );
        } else {
            let count = self.before.with(Outcome::Passed).chain(self.before.with(Outcome::Failed)).count();
            let but = if trial.excused.is_empty() {
                String::new()
            } else {
                format!(", but for {} that the owner excused", trial.excused.len())
            };
            self.checks.items.push(claim.held(
                Evidence::Measured,
                format!("the baseline's {count} test(s) all ran again{but}"),
                artifact,
            ));
        }
    }
}
