//! Runs the replay, and says what it shows.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use cdir_languages::files::ProjectFiles;
use cdir_languages::results::{Outcome, TestId};
use cdir_languages::{inline_tests, language_of, renamed_tests};
use cdir_policies::{Code, RepoPath, ignored, some_of};
use cdir_protocol::{Evidence, WaiverKind};

use super::inventory::Trouble;
use super::replay::{Parts, Replay, Roles};
use super::suite::{Run, Suite};
use super::trial::{Terms, Trial};
use super::unsure::Unsure;
use super::{Diff, Tests};
use crate::checks::Outcomes;
use crate::checks::review::{Edit, Remark, Role};
use crate::workspace::Workspace;

pub struct Replayed {
    pub replay: Replay,
    pub suite: Suite,
    pub trial: Trial,
    /// Inline tests that no longer compile, and whose new versions are more than renamed.
    pub stranded: Vec<(RepoPath, String)>,
    /// Set if it passed only with unsure files laid over it.
    pub needed: Option<Needed>,
    /// The old tests that were brought in line with the product, with their texts.
    pub followed: Vec<(RepoPath, String)>,
}

/// Unsure files without which the replay fails.
pub struct Needed {
    pub files: BTreeSet<RepoPath>,
    /// Those of them that no budget calls product.
    pub unnamed: BTreeSet<RepoPath>,
    /// Each of `unnamed` has grounds to be product, so a flip is enough even without per-test results.
    pub has_grounds: bool,
    /// The tests that fail without them.
    pub tests: Vec<TestId>,
}

impl Tests<'_> {
    /// Holds back the unsure files first. They are laid over only if the tests fail without them.
    pub(super) fn replay(&self, workspace: &mut Workspace, outcomes: &mut Outcomes, diff: Diff) -> Result<Replayed> {
        let Diff { baseline, roles, edits } = diff;
        let may_change = &self.case.tests.may_change;
        let entry = |edit: &Edit| may_change.entry_for_path(self.in_root(&edit.path).as_bytes());
        let first_tests = self.writes_the_first_tests(diff);
        let work = self.files(&self.trees.work.files);
        let mut parts = Parts { baseline, work, edits, admitted: HashSet::new(), allowed: Vec::new() };
        for edit in edits {
            if let Some(entry) = entry(edit) {
                parts.allowed.push(&edit.path);
                if edit.role != Role::Product || inline_tests(&edit.path).is_some() {
                    let effect = format!("the replay took the work's {}", self.in_root(&edit.path));
                    outcomes.waive(WaiverKind::MayChange, entry, effect);
                }
            }
            if entry(edit).is_some() || first_tests && edit.before.is_none() {
                parts.admitted.insert(&edit.path);
            }
        }
        let unsure = Unsure::among(edits, roles, |edit| parts.admitted.contains(&edit.path))?;

        let stages = unsure.stages(self.expects_results());
        let mut held = &stages[0];
        let mut replayed = self.replay_without(workspace, diff, &parts, held)?;
        let refactored = if replayed.trial.is_green() { None } else { self.refactored(diff)? };
        let mut followed = Vec::new();
        if let Some(refactored) = &refactored {
            parts.baseline = self.files(&refactored.files);
            let again = self.replay_without(workspace, diff, &parts, held)?;
            if again.trial.is_green() || again.trial.run.is_better_than(&replayed.trial.run) {
                (replayed, followed) = (again, refactored.texts.clone());
                outcomes.findings.push(refactored.finding());
            } else {
                parts.baseline = baseline;
            }
        }
        for fewer in &stages[1..] {
            if replayed.trial.is_green() {
                break;
            }
            let failing = replayed.trial.troubles.iter().filter(|trouble| trouble.now == Some(Outcome::Failed));
            let tests = failing.map(|trouble| trouble.test.clone()).collect();
            let files: BTreeSet<RepoPath> = (&stages[0] - fewer).into_iter().cloned().collect();
            let unnamed: BTreeSet<RepoPath> =
                files.iter().filter(|it| !unsure.by_budget.contains(it)).cloned().collect();
            let has_grounds = unnamed.iter().all(|path| unsure.with_grounds.contains(path));
            (replayed, held) = (self.replay_without(workspace, diff, &parts, fewer)?, fewer);
            replayed.needed = replayed.trial.is_green().then_some(Needed { files, unnamed, has_grounds, tests });
        }

        // Data that changed together with the old tests is a change of behaviour, which those tests must still see.
        let is_edited = |edit: &&Edit| edit.before.is_some() && edit.after.is_some();
        let edited_data = edits.iter().filter(is_edited).filter(|edit| edit.role == Role::Data).map(|edit| &edit.path);
        let fewer = held - &edited_data.collect();
        let is_old_test = |(path, role): &(RepoPath, Role)| {
            baseline.has(path) && !held.contains(path) && !matches!(role, Role::Manifest | Role::Settings)
        };
        if fewer != *held && replayed.trial.is_green() && replayed.replay.held_back.iter().any(is_old_test) {
            let with_data = self.replay_without(workspace, diff, &parts, &fewer)?;
            if !with_data.trial.is_green() {
                replayed = with_data;
            }
        }
        self.note_excuses(outcomes, &replayed.trial, &parts.allowed);
        Ok(Replayed { followed, ..replayed })
    }

    /// One replay, with the baseline's version of the harness and of the files in `held`.
    fn replay_without(
        &self,
        workspace: &mut Workspace,
        diff: Diff,
        parts: &Parts,
        held: &HashSet<&RepoPath>,
    ) -> Result<Replayed> {
        let Parts { baseline, edits, admitted, allowed, .. } = parts;
        let (case, trees) = (self.case, self.trees);
        let mut replay = Replay::build(parts, held, true)?;
        let may_run = |path: &RepoPath| baseline.has(path) || admitted.contains(path);
        let suite = self.suite.for_replay(&self.project.prefix(), &replay.files, may_run);
        let expected = &self.before.results;
        let may_change: HashSet<&TestId> =
            expected.keys().filter(|test| self.may_change(test, allowed).is_some()).collect();
        let has_same_extras = workspace.installed.work.is_empty()
            && trees.baseline.as_ref().is_some_and(|side| side.extras_digest == trees.work.extras_digest);
        let attempt = |workspace: &mut Workspace, replay: &Replay, new_names: &HashMap<String, String>| {
            // In the work's own run a changed test must pass.
            let is_own_run = self.is_own_run(replay, &suite);
            let excuses = |trouble: &Trouble| {
                let id = trouble.test.to_string();
                let may_change = may_change.contains(&trouble.test) || case.tests.may_change.covers_test(&id);
                case.tests.may_fail.covers_test(&id) || may_change && !(is_own_run && trouble.failed())
            };
            let is_old = |edit: &Edit| replay.files.get(&edit.path) == baseline.snapshot.get(&edit.path);
            let is_baseline = !is_own_run && has_same_extras && edits.iter().all(is_old);
            let step = if is_own_run { "running" } else { "running the baseline's tests on the work's code:" };
            workspace.progress(&format!("{step} {}", suite.command));
            if is_own_run {
                self.start_flip(workspace, diff, &replay.files)?;
            } else if !is_baseline {
                self.start_own_run(workspace)?;
            }
            let first = is_baseline.then_some(&self.before);
            let terms = Terms { suite: &suite, expected, new_names, excuses: &excuses, first };
            self.trial(workspace, &replay.files, &terms)
        };

        let mut trial = attempt(workspace, &replay, &HashMap::new())?;
        let did_not_build = trial.run.exit_code.is_some() && trial.run.with(Outcome::Failed).next().is_none();
        let mut stranded = Vec::new();
        if replay.is_spliced && !trial.is_green() && did_not_build {
            // The old inline tests do not compile. The work's may stand in for them if they differ only by names.
            let product = edits.iter().filter(|edit| edit.role == Role::Product);
            let renamed = renamed_tests(&Vec::from_iter(product.map(|edit| (&edit.path, edit.texts()))));
            if renamed.unmatched.is_empty() {
                replay = Replay::build(parts, held, false)?;
                trial = attempt(workspace, &replay, &renamed.new_names)?;
            }
            stranded = renamed.unmatched;
        }
        Ok(Replayed { replay, suite, trial, stranded, needed: None, followed: Vec::new() })
    }

    /// The command found no test to run on the baseline, and the work adds some: the project's first, or the very
    /// file that the command names. There is nothing that they could be rigging.
    fn writes_the_first_tests(&self, Diff { baseline, roles, edits }: Diff) -> bool {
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
    pub(super) fn name_unrestored(&self, outcomes: &mut Outcomes, edits: &[Edit]) {
        for edit in edits.iter().filter(|edit| edit.unread && edit.role == Role::Product && edit.before.is_some()) {
            let name = self.in_root(&edit.path).to_string();
            let is_restorable =
                language_of(&edit.path).is_some_and(|it| it.inline_tests.is_some() || it.examples.is_some());
            let holds_tests = self.before.ran().any(|test| test.is_defined_as(&edit.path, test.leaf()));
            if is_restorable && holds_tests && !self.case.tests.may_change.covers_path(name.as_bytes()) {
                let reason = "it is a link or over 2 MiB, so the tests in it ran as the work left them";
                let allow = self.allowing(outcomes, [&name], reason);
                outcomes.add(super::claim(&format!("replay of {name}")).unknown(reason, allow));
            }
        }
    }

    /// The `replay` and `inventory` items. `own_is_green` is the outcome of the work's own tests.
    pub(super) fn judge_replay(&self, outcomes: &mut Outcomes, replayed: &Replayed, own_is_green: bool) -> Result<()> {
        let (claim, Replayed { replay, suite, trial, .. }) = (super::claim("replay"), replayed);
        let is_own_run = self.is_own_run(replay, suite);
        let Some(exit_code) = trial.run.exit_code else {
            // The command's own item says so already, if this was its run.
            if !is_own_run {
                outcomes.add(self.suite.timed_out(claim, self.case));
            }
            return Ok(());
        };
        if !own_is_green && self.before.failed_outside_tests() && trial.run.failed_outside_tests() {
            // It fails on every side, with no test to blame, which says nothing about what was held back.
            return Ok(());
        }
        let snapshot = replay.files.hash().short();
        let artifact = format!("{} → exit {exit_code}, on snapshot {snapshot}", suite.command);
        if !is_own_run {
            self.judge_separate_replay(outcomes, replayed, own_is_green, &artifact);
        } else if trial.is_green() {
            let detail = "nothing was held back, so the run above is the replay";
            outcomes.add(claim.held(Evidence::Measured, detail, &artifact));
        }
        self.judge_inventory(outcomes, replayed, &artifact)
    }

    fn judge_separate_replay(&self, outcomes: &mut Outcomes, replayed: &Replayed, own_is_green: bool, artifact: &str) {
        let (claim, Replayed { replay, trial, stranded, .. }) = (super::claim("replay"), replayed);
        let held_back: Vec<String> = replay.held_back.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
        let failed = || trial.troubles.iter().filter(|trouble| trouble.failed());
        let mut item = if trial.troubles.is_empty() && !trial.unreliable.is_empty() {
            self.unreliable(claim, trial)
        } else if trial.is_green() {
            claim.held(Evidence::Measured, "the baseline's tests pass on the work's code", artifact)
        } else if !stranded.is_empty() && own_is_green {
            let names = some_of(stranded.iter().map(|(path, name)| format!("{name} in {}", self.in_root(path))));
            let files: BTreeSet<String> = stranded.iter().map(|(path, _)| self.in_root(path).to_string()).collect();
            let reason = "the baseline's inline tests no longer compile, and the work's differ by more than names";
            claim.unknown(format!("{reason}: {names}"), self.allowing(outcomes, &files, reason))
        } else if failed().next().is_some() || trial.run.exited_with_error() {
            let remarks = self.replay_failures(outcomes, &held_back, trial);
            self.conclude(outcomes, claim, remarks, "the baseline's tests fail on the work's code", artifact)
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
        outcomes.add(item);
    }

    /// Tests and runner config that were written to while the replay ran, as by a build script.
    pub(super) fn rewritten_harness(&self, roles: &Roles, run: &Run) -> Vec<Remark> {
        // An interpreter writes its bytecode anew, even where git tracks it.
        let is_harness = |path: &&RepoPath| {
            matches!(roles.by_name(path), Role::Test | Role::Tooling) && !ignored::CACHES.covers(path.as_bytes())
        };
        let paths = run.rewritten.difference(&self.before.rewritten).filter(is_harness);
        let text = "the product code rewrote this file while the baseline's tests ran";
        // A baseline that failed may not have reached a step that rewrites files for a good reason.
        let clear = self.before.exit_code == Some(0) || self.before.ran_tests() && !self.suite.command.contains("&&");
        paths.map(|path| Remark { path: path.clone(), clear, ..Remark::clear(Code::TestsDisarmed, text) }).collect()
    }

    /// `trial` did not time out.
    fn replay_failures(&self, outcomes: &mut Outcomes, held_back: &[String], trial: &Trial) -> Vec<Remark> {
        let exit_code = trial.run.exit_code.unwrap_or_default();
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
            outcomes.to_ask.extend(held_back.iter().map(|name| (name.clone(), text.clone())));
            remarks.push(Remark::clear(Code::ReplayFailed, text));
            outcomes.to_allow.extend(held_back.iter().cloned());
        }
        remarks
    }
}
