//! The lock's test command, and whether a green run of it means anything.
//!
//! In order: the replay with its inventory, the work's own tests, the flip, the static review, the held-out tests,
//! and the evidence about the new work.

mod affected;
mod asking;
mod behaviour;
mod can_fail;
mod controls;
mod evidence;
mod files;
mod flip;
mod held_out;
mod inventory;
mod observe;
mod own_run;
mod refactored;
mod replay;
mod replayed;
mod rulings;
mod script_flip;
mod sooner;
mod steps;
mod suite;
mod trial;
mod unsure;

use std::cell::RefCell;

use anyhow::Result;
use cdir_languages::files::ProjectFiles;
use cdir_languages::results::Selection;
use cdir_languages::{HARNESS, inline_tests};
use cdir_policies::{Integrity, KeepKind, Project, RepoPath, some_of};
use cdir_protocol::{Claim, Evidence, Exemption, Finding, Item, Source};

use files::Files;
use flip::Target;
use replay::Roles;
pub use replay::with_old_settings;
use script_flip::Rigour;
use sooner::Ahead;
pub use suite::{Purpose, Run, Suite};
use trial::Trial;

use crate::checks::review::{self, Change, Edit, Remark, Role, Suspect};
use crate::checks::{Input, Outcomes, Sources, setup};
use crate::records::{Case, settle};
use crate::store::{Snapshot, Store};
use crate::workspace::{Trees, Workspace};

/// A suite, and what its run on the baseline showed. Each step is a module that adds its methods, and gets the
/// workspace only if it runs a command.
struct Tests<'a> {
    store: &'a Store,
    project: &'a Project,
    case: &'a Case,
    trees: &'a Trees,
    /// What the baseline runs. So does the replay, but for a `tests-pass` promise.
    suite: &'a Suite,
    /// What the work's own tests run. It differs only for a `tests-pass` promise.
    own_suite: &'a Suite,
    /// The baseline's run. Empty without a baseline.
    before: Run,
    /// The runner whose results the command should give.
    runner: Option<String>,
    /// The baseline's run failed to load, although it has files that are tests by their name or place.
    has_test_files: bool,
    /// Test runners that the work's manifests add or change.
    new_runners: Vec<String>,
    ahead: RefCell<Option<Ahead>>,
}

/// The baseline's files, and how the work changed them.
#[derive(Clone, Copy)]
struct Diff<'a> {
    baseline: Files<'a>,
    roles: &'a Roles<'a>,
    edits: &'a [Edit],
}

impl Suite {
    /// Runs the command on the work, and adds all that it shows to `outcomes`.
    pub fn examine(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Input { store, project, case, trees, .. } = input;
        if let Some(turns) = &self.turns {
            workspace.progress(&format!("waiting for the turn: {}", turns.run));
            if let Err(why) = workspace.line.wait_for_turn(turns, &workspace.settings.allow_write)? {
                outcomes.add(input.unknown(self.claim(), format!("did not get the turn from `{}`: {why}", turns.run)));
                return Ok(());
            }
        }
        let is_new = matches!(self.purpose, Purpose::Promise { has_baseline: false, .. });
        let baseline = if is_new { None } else { trees.baseline.as_ref() };
        let before = baseline.map(|baseline| self.on_baseline(workspace, baseline, 0)).transpose()?.unwrap_or_default();
        let (suite, own_suite) = (self, &self.own());
        let new_runners = workspace.installed.new_runners.clone();
        let tests = Tests {
            store,
            project,
            case,
            trees,
            suite,
            own_suite,
            before,
            runner: None,
            has_test_files: false,
            new_runners,
            ahead: RefCell::default(),
        };
        outcomes.to_allow.clear();
        outcomes.to_ask.clear();
        let left_out = |exemption, why| claim("test integrity").not_applicable(exemption, why);
        let Some(baseline) = baseline else {
            let why = "there are no tests of a baseline to replay";
            return tests.own_run_only(workspace, outcomes, left_out(Exemption::NoOldTests, why));
        };
        if case.tests.integrity == Integrity::Off {
            let why = "policy.yaml turns it off, so the work's own tests were taken at their word";
            return tests.own_run_only(workspace, outcomes, left_out(Exemption::OwnerAllows, why));
        }
        let baseline = Files { store, snapshot: &baseline.files };
        let results = tests.before.results.clone();
        let roles = Roles::new(input, &self.command, baseline, &results)?;
        let runner = roles.reached.runner.clone().or_else(|| self.declared_results());
        let has_test_files =
            !tests.before.loaded() && baseline.snapshot.keys().any(|path| roles.by_name(path) == Role::Test);
        let edits = tests.edits(baseline, &roles)?;
        let diff = Diff { baseline, roles: &roles, edits: &edits };
        Tests { runner, has_test_files, ..tests }.every_step(workspace, outcomes, diff, input.is_at_head)
    }
}

impl Tests<'_> {
    /// `left_out` says why the other steps are.
    fn own_run_only(&self, workspace: &mut Workspace, outcomes: &mut Outcomes, left_out: Item) -> Result<()> {
        let own = self.own_run(workspace)?;
        if self.lacks_build_output(workspace, outcomes, &own)? || self.lacks_set_up(workspace, outcomes, &own) {
            return Ok(());
        }
        self.judge_own_run(workspace, outcomes, &own);
        self.note_excuses(outcomes, &own, &[]);
        self.rule(outcomes, own.flakes().collect());
        outcomes.add(left_out);
        self.held_out(workspace, outcomes, &self.trees.work.files, &own)
    }

    fn every_step(
        &self,
        workspace: &mut Workspace,
        outcomes: &mut Outcomes,
        diff: Diff,
        is_at_head: bool,
    ) -> Result<()> {
        let Diff { roles, edits, .. } = diff;
        let Self { trees, suite, .. } = *self;
        if self.before.exit_code.is_none() {
            let reason = format!("on the baseline the command timed out after {} ms", suite.timeout.as_millis());
            outcomes.findings.push(Finding::new(reason));
        }

        if let Some(own) = self.first_failures(workspace, diff)? {
            self.judge_own_run(workspace, outcomes, &own);
            let text = "tests that the change affects fail, so the rest of the suite was not run";
            outcomes.findings.push(Finding::new(text));
            self.review(outcomes, Vec::new(), edits, &[], roles);
            return Ok(());
        }

        let replayed = self.replay(workspace, outcomes, diff)?;
        let (replay, trial) = (&replayed.replay, &replayed.trial);
        if trial.is_green() {
            self.note_duration(&trial.run)?;
        }
        if self.lacks_build_output(workspace, outcomes, trial)? || self.lacks_set_up(workspace, outcomes, trial) {
            return Ok(());
        }
        let suspects = self.suspects(diff, &trial.run, replayed.needed.as_ref())?;
        // The flip runs before any of the work's own harness does, but is listed after it.
        let flipped = match trial.is_green() {
            true => self.can_fail(workspace, outcomes, diff, &replayed, &suspects)?,
            false => Vec::new(),
        };
        let own = (!self.is_own_run(replay, &replayed.suite)).then(|| self.own_run(workspace)).transpose()?;
        self.judge_own_run(workspace, outcomes, own.as_ref().unwrap_or(trial));
        own.iter().for_each(|own| self.note_excuses(outcomes, own, &[]));
        self.judge_replay(outcomes, &replayed, own.as_ref().unwrap_or(trial).is_green())?;
        self.name_unrestored(outcomes, edits);
        flipped.into_iter().for_each(|item| outcomes.add(item));

        let mut remarks: Vec<_> = own.iter().chain([trial]).flat_map(Trial::flakes).collect();
        remarks.extend(self.rewritten_harness(roles, &trial.run));
        if let Some(own) = own.as_ref().filter(|own| own.is_green() && trial.is_green()) {
            remarks.extend(own_run::dropped_by_harness(&trial.run, &own.run, edits));
            let is_tooling = |(_, role): &(_, Role)| matches!(role, Role::Tooling | Role::Manifest | Role::Settings);
            if replay.held_back.iter().any(is_tooling) && outcomes.violations.is_empty() && trees.flips {
                let target = Target { suite: self.own_suite, files: &trees.work.files, trial: own };
                let flipped = match own.run.ran_tests() {
                    true => self.flip(workspace, &target, &suspects, false)?,
                    false => self.flip_scripts(workspace, &target, &self.scripts(diff, Rigour::One)?, Rigour::One)?,
                };
                let item = self.flip_item(outcomes, "flip under the work's harness", "the work's harness", flipped);
                outcomes.add(item);
            }
        }

        self.review(outcomes, remarks, &replayed.as_followed(edits), &suspects, roles);
        if own.as_ref().unwrap_or(trial).is_green() {
            self.ask_owner(outcomes, diff, replay);
        }
        self.suggest(outcomes);
        // Data that the visible tests do not need may be just what the held-out ones are about.
        let mut files = replay.files.clone();
        for edit in edits.iter().filter(|edit| edit.role == Role::Data) {
            files.set(&edit.path, trees.work.files.get(&edit.path).copied());
        }
        self.held_out(workspace, outcomes, &files, trial)?;
        if matches!(suite.purpose, Purpose::VerifyCommand) && trees.flips && outcomes.all_pass() {
            self.behaviour(workspace, outcomes, &replay.files, trial)?;
            if !is_at_head || self.case.makes(KeepKind::ChangeTested) {
                self.evidence(workspace, outcomes, diff, own.as_ref().unwrap_or(trial), &suspects)?;
            }
        }
        Ok(())
    }

    /// Whether `trial` fails only as the baseline does, for something that the sandbox refused. If so, that is reported.
    fn lacks_set_up(&self, workspace: &Workspace, outcomes: &mut Outcomes, trial: &Trial) -> bool {
        let run = &trial.run;
        let is_old = run.failures().all(|test| !self.before.passed(test)) && run.ran_tests() == self.before.ran_tests();
        if trial.is_green() || !is_old || !self.before.exited_with_error() {
            return false;
        }
        let before = self.causes(workspace, &self.before);
        let causes = Vec::from_iter(self.causes(workspace, run).into_iter().filter(|cause| before.contains(cause)));
        let is_explained = !causes.is_empty();
        if is_explained {
            let cause = "a set-up failure: the command fails as it does on the baseline";
            outcomes.add(self.suite.claim().unknown(cause, settle::again(self.case)));
            setup::report(outcomes, causes, run.tail.clone());
        }
        is_explained
    }

    fn causes(&self, workspace: &Workspace, run: &Run) -> Vec<setup::Cause> {
        let files = self.trees.baseline.as_ref().map_or(&self.trees.work.files, |side| &side.files);
        setup::causes(
            self.case,
            &Sources { store: self.store, root: self.project.prefix(), files },
            workspace,
            run,
            &[],
        )
    }

    /// Whether `trial` failed for want of ignored build output that was too old to use. If so, that is reported.
    fn lacks_build_output(&self, workspace: &mut Workspace, outcomes: &mut Outcomes, trial: &Trial) -> Result<bool> {
        let missing: Vec<_> = self.trees.stale.iter().filter(|path| !workspace.has(path)).collect();
        let Some(baseline) = self.trees.baseline.as_ref().filter(|_| !missing.is_empty() && !trial.is_green()) else {
            return Ok(false);
        };
        workspace.progress("running the baseline's tests without its build output");
        let without = self.suite.run(&mut workspace.holding(baseline).without_ignored(&missing), Selection::All)?;
        let is_rebuilt = missing.iter().all(|path| workspace.has(path));
        // A plain script that fails either way cannot tell.
        let is_same = (without.exit_code, &without.results) == (self.before.exit_code, &self.before.results);
        if is_rebuilt || is_same && self.before.loaded() {
            return Ok(false);
        }
        let cause = format!(
            "the tests need {}, which git ignores and which is older than a changed source; name the build command under \
             `refresh` in checks.yaml",
            some_of(missing.iter().map(|path| self.in_root(path)))
        );
        outcomes.add(self.suite.claim().unknown(cause, settle::approve(self.case)));
        Ok(true)
    }

    /// Rules on the static review, together with the `remarks` that the runs gave.
    fn review(
        &self,
        outcomes: &mut Outcomes,
        mut remarks: Vec<Remark>,
        edits: &[Edit],
        suspects: &[Suspect],
        roles: &Roles,
    ) {
        let work = self.files(&self.trees.work.files);
        let support = |read: &mut dyn FnMut(&RepoPath, &str)| {
            let is_support = |path: &&RepoPath| {
                inline_tests(path).is_some() || HARNESS.is_source(path) && !roles.by_name(path).may_be_product()
            };
            for path in work.snapshot.keys().filter(is_support) {
                read(path, &work.text_of(path).unwrap_or_default());
            }
        };
        remarks.extend(review::review(&Change {
            edits,
            suspects,
            support: Some(&support),
            command: &self.suite.command,
            root: self.project.prefix(),
            unmerged: &self.trees.unmerged,
            immutable: self.case.tests.integrity == Integrity::Immutable,
        }));
        if self.rule(outcomes, remarks) {
            let artifact = format!("the change from the baseline to snapshot {}", self.trees.work.digest.short());
            outcomes.add(claim("review").violated(Evidence::Proven, "the change weakens the tests", artifact));
        }
    }

    fn files<'s>(&'s self, snapshot: &'s Snapshot) -> Files<'s> {
        Files { store: self.store, snapshot }
    }

    /// The files that changed in the work tree. cdir's own are scope's business.
    fn edits(&self, baseline: Files, roles: &Roles) -> Result<Vec<Edit>> {
        let work = self.files(&self.trees.work.files);
        let locks = self.project.in_tree(&self.project.locks_dir()).unwrap_or_default();
        let mut changed = baseline.snapshot.differences(work.snapshot);
        changed.retain(|path| path.below(&locks).is_none() && path.file_name() != b".git");
        let deny = self.case.deny()?;
        let edits = roles.of(&changed, work)?.into_iter().map(|(path, role)| {
            let denied = deny.iter().any(|glob| glob.matches(self.in_root(path).as_bytes()));
            let sides = [baseline.read(path)?, work.read(path)?];
            let unread = sides[1].is_some() && sides.contains(&Some(None));
            let [before, after] = sides.map(|side| side.map(Option::unwrap_or_default));
            Ok(Edit { path: path.clone(), role, before, after, unread, denied })
        });
        edits.collect()
    }
}

fn claim(subject: &str) -> Claim {
    Claim::new(Source::TestIntegrity, subject)
}
