//! The lock's test command, and whether a green run of it means anything.
//!
//! In order: the replay with its inventory, the work's own tests, the flip, the static review, the held-out tests.

mod can_fail;
mod controls;
mod files;
mod flip;
mod held_out;
mod inventory;
mod observe;
mod own_run;
mod replay;
mod replayed;
mod rulings;
mod script_flip;
mod steps;
mod suite;
mod trial;
mod unsure;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use cdir_policies::{Integrity, Project};
use cdir_protocol::{Claim, Evidence, Exemption, Finding, Source};

use files::Files;
use flip::Target;
use replay::Roles;
pub use replay::with_old_settings;
use script_flip::Rigour;
use suite::Run;
pub use suite::{Purpose, Suite};
use trial::Trial;

use crate::case::Case;
use crate::evidence::Checks;
use crate::ladder::{Setting, Side};
use crate::mirror::{Code, Layers};
use crate::probe::Prober;
use crate::results::Selection;
use crate::review::{self, Change, Edit, Remark, Role, Suspect};
use crate::store::Store;
use crate::{settle, some_of};

/// One suite being judged. Each step is a module that adds its methods.
struct Examination<'a> {
    store: &'a Store,
    project: &'a Project,
    case: &'a Case,
    /// What the baseline runs. So does the replay, but for a `tests-pass` promise.
    suite: &'a Suite,
    /// What the work's own tests run. It differs only for a `tests-pass` promise.
    own_suite: &'a Suite,
    setting: &'a Setting,
    prober: &'a mut Prober,
    progress: &'a mut dyn FnMut(&str),
    checks: &'a mut Checks,
    /// The baseline's run. Empty without a baseline.
    before: Run,
    /// The runner whose results the command should give.
    runner: Option<String>,
    /// The baseline's run failed to load, although it has files that are tests by their name or place.
    has_test_files: bool,
    /// What the owner would have to allow.
    to_allow: BTreeSet<String>,
}

impl Suite {
    /// Runs the command on the work, and adds all that it shows to `checks`.
    pub fn examine(
        &self,
        (store, project, case): (&Store, &Project, &Case),
        setting: &Setting,
        prober: &mut Prober,
        checks: &mut Checks,
        progress: &mut dyn FnMut(&str),
    ) -> Result<()> {
        if let Some(turns) = &self.turns {
            progress(&format!("waiting for the turn: {}", turns.run));
            let line = prober.turn_line.as_mut().context("there is no supervisor to hold the turn")?;
            if let Err(why) = line.wait(turns, &prober.settings.allow_write)? {
                let reason = format!("did not get the turn from `{}`: {why}", turns.run);
                checks.add(self.claim().unknown(reason, settle::again(case)));
                return Ok(());
            }
        }
        let is_new = matches!(self.purpose, Purpose::Promise { has_baseline: false, .. });
        let (baseline, own_suite) = (setting.baseline.as_ref().filter(|_| !is_new), &self.own());
        let before = baseline.map(|baseline| self.on_baseline(prober, baseline, 0)).transpose()?;
        let before = before.unwrap_or_default();
        let mut examination = Examination {
            store,
            project,
            case,
            suite: self,
            own_suite,
            setting,
            prober,
            progress,
            checks,
            before,
            runner: None,
            has_test_files: false,
            to_allow: BTreeSet::new(),
        };
        match baseline {
            Some(baseline) if case.tests.integrity != Integrity::Off => examination.every_step(baseline),
            Some(_) => examination.own_run_only(
                Exemption::OwnerAllows,
                "policy.yaml turns it off, so the work's own tests were taken at their word",
            ),
            None => examination.own_run_only(Exemption::NoOldTests, "there are no tests of a baseline to replay"),
        }
    }
}

impl Examination<'_> {
    /// `why` says why the other steps are left out.
    fn own_run_only(&mut self, exemption: Exemption, why: &str) -> Result<()> {
        let own = self.own_run()?;
        if self.lacks_build_output(&own)? {
            return Ok(());
        }
        self.judge_own_run(&own);
        self.note_excuses(&own, &[]);
        self.rule(own.flakes().collect());
        self.checks.add(claim("test integrity").not_applicable(exemption, why));
        let setting = self.setting;
        self.held_out(&setting.work.files, &own.run, &own.excused_tests())
    }

    fn every_step(&mut self, baseline: &Side) -> Result<()> {
        let (case, setting, suite) = (self.case, self.setting, self.suite);
        if self.before.exit_code.is_none() {
            let reason = format!("on the baseline the command timed out after {} ms", suite.timeout.as_millis());
            self.checks.findings.push(Finding::new(reason));
        }
        let baseline = Files { store: self.store, snapshot: &baseline.files };
        let (budget, results) = (case.budget()?, self.before.results.clone());
        let roles = Roles::new(self.project.prefix(), &suite.command, &case.tests, &budget, baseline, &results)?;
        self.runner = roles.reached.runner.clone().or_else(|| suite.declared_results());
        self.has_test_files =
            !self.before.loaded() && baseline.snapshot.keys().any(|path| roles.by_name(path) == Role::Test);
        let edits = self.edits(baseline, &roles)?;

        let replayed = self.replay(baseline, &roles, &edits)?;
        let (replay, trial) = (&replayed.replay, &replayed.trial);
        if self.lacks_build_output(trial)? {
            return Ok(());
        }
        let suspects = self.suspects(baseline, &roles, &edits, &replayed)?;
        // The flip runs before any of the work's own harness does, but is listed after it.
        let flipped = match trial.is_green() {
            true => self.can_fail((baseline, &roles, &edits), &replayed, &suspects)?,
            false => Vec::new(),
        };
        let own = (!self.is_own_run(replay, &replayed.suite)).then(|| self.own_run()).transpose()?;
        self.judge_own_run(own.as_ref().unwrap_or(trial));
        own.iter().for_each(|own| self.note_excuses(own, &[]));
        self.judge_replay(&replayed, own.as_ref().unwrap_or(trial).is_green())?;
        self.name_unrestored(&edits);
        flipped.into_iter().for_each(|item| self.checks.add(item));

        let mut remarks: Vec<_> = own.iter().chain([trial]).flat_map(Trial::flakes).collect();
        remarks.extend(self.rewritten_harness(&roles, &trial.run));
        if let Some(own) = own.as_ref().filter(|own| own.is_green() && trial.is_green()) {
            remarks.extend(own_run::dropped_by_harness(&trial.run, &own.run, &edits));
            let is_tooling = |(_, role): &(_, Role)| matches!(role, Role::Tooling | Role::Manifest | Role::Settings);
            if replay.held_back.iter().any(is_tooling) && self.checks.violations.is_empty() && setting.flips {
                let target = Target { suite: self.own_suite, files: &setting.work.files, trial: own };
                let flipped = match own.run.ran_tests() {
                    true => self.flip(&target, &suspects, false)?,
                    false => {
                        self.flip_scripts(&target, &self.scripts(baseline, &roles, &edits, Rigour::One)?, Rigour::One)?
                    }
                };
                let item = self.flip_item("flip under the work's harness", "the work's harness", flipped);
                self.checks.add(item);
            }
        }

        self.review(remarks, &edits, &suspects);
        self.suggest();
        // Data that the visible tests do not need may be just what the held-out ones are about.
        let mut files = replay.files.clone();
        for edit in edits.iter().filter(|edit| edit.role == Role::Data) {
            files.set(&edit.path, setting.work.files.get(&edit.path).copied());
        }
        self.held_out(&files, &trial.run, &trial.excused_tests())
    }

    /// Whether `trial` failed for want of ignored build output that was too old to use. If so, that is reported.
    fn lacks_build_output(&mut self, trial: &Trial) -> Result<bool> {
        let missing: Vec<_> = self.setting.stale.iter().filter(|path| !self.prober.has(path)).collect();
        let Some(baseline) = self.setting.baseline.as_ref().filter(|_| !missing.is_empty() && !trial.is_green()) else {
            return Ok(false);
        };
        (self.progress)("running the baseline's tests without its build output");
        let mut extras = baseline.extras.clone();
        missing.iter().for_each(|path| extras.rest.set(path, None));
        let without = self.suite.run(
            self.prober,
            Layers { extras: &extras, ..baseline.layers() },
            Code::Baseline,
            Selection::All,
        )?;
        let is_rebuilt = missing.iter().all(|path| self.prober.has(path));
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
        self.checks.add(self.suite.claim().unknown(cause, settle::approve(self.case)));
        Ok(true)
    }

    /// Rules on the static review, together with the `remarks` that the runs gave.
    fn review(&mut self, mut remarks: Vec<Remark>, edits: &[Edit], suspects: &[Suspect]) {
        remarks.extend(review::review(&Change {
            edits,
            suspects,
            command: &self.suite.command,
            root: self.project.prefix(),
            unmerged: &self.setting.unmerged,
            immutable: self.case.tests.integrity == Integrity::Immutable,
        }));
        if self.rule(remarks) {
            let artifact = format!("the change from the baseline to snapshot {}", self.setting.work.digest.short());
            let item = claim("review").violated(Evidence::Proven, "the change weakens the tests", artifact);
            self.checks.add(item);
        }
    }

    /// The files that changed in the work tree. cdir's own are scope's business.
    fn edits(&self, baseline: Files, roles: &Roles) -> Result<Vec<Edit>> {
        let work = Files { store: self.store, snapshot: &self.setting.work.files };
        let locks = self.project.in_tree(&self.project.locks_dir()).unwrap_or_default();
        let mut changed = baseline.snapshot.differences(work.snapshot);
        changed.retain(|path| path.below(&locks).is_none() && path.file_name() != b".git");
        let deny = self.case.deny()?;
        let edits = changed.iter().zip(roles.of(&changed, work)?).map(|(path, role)| {
            let denied = deny.iter().any(|glob| glob.matches(self.in_root(path).as_bytes()));
            let sides = [baseline.read(path)?, work.read(path)?];
            let unread = sides[1].is_some() && sides.contains(&Some(None));
            let [before, after] = sides.map(|side| side.map(Option::unwrap_or_default));
            Ok(Edit { path: (*path).clone(), role, before, after, unread, denied })
        });
        edits.collect()
    }
}

fn claim(subject: &str) -> Claim {
    Claim::new(Source::TestIntegrity, subject)
}
