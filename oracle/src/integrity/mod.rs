//! The lock's test command, and whether a green run of it means anything.
//!
//! In order: the replay with its inventory, the work's own tests, the flip, the static review, the held-out tests.

mod files;
mod flip;
mod held_out;
mod inventory;
mod observe;
mod own_run;
mod replay;
mod replayed;
mod rulings;
mod steps;
mod suite;
mod trial;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use cdir_policies::{Integrity, Project};
use cdir_protocol::{Claim, Evidence, Finding, Source};

use files::Files;
use replay::Roles;
use suite::Run;
pub use suite::{Purpose, Suite};
use trial::Trial;

use crate::case::Case;
use crate::ladder::{Checks, Setting, Side};
use crate::probe::Prober;
use crate::review::{self, Change, Edit, Remark, Role, Suspect};
use crate::store::Store;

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
                checks.add_unanswered(self.claim().unchecked(reason));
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
            to_allow: BTreeSet::new(),
        };
        match baseline {
            Some(baseline) if case.tests.integrity != Integrity::Off => examination.every_step(baseline),
            Some(_) => {
                examination.own_run_only("policy.yaml turns it off, so the work's own tests were taken at their word")
            }
            None => examination.own_run_only("there are no tests of a baseline to replay"),
        }
    }
}

impl Examination<'_> {
    /// `why` says why the other steps are left out.
    fn own_run_only(&mut self, why: &str) -> Result<()> {
        let own = self.own_run()?;
        self.judge_own_run(&own);
        self.rule(own.flakes().collect());
        self.checks.items.push(claim("test integrity").unchecked(why));
        let setting = self.setting;
        self.held_out(&setting.work.files, &own.run, &own.excused)
    }

    fn every_step(&mut self, baseline: &Side) -> Result<()> {
        let (case, setting, suite) = (self.case, self.setting, self.suite);
        if self.before.exit_code.is_none() {
            let reason = format!("on the baseline the command {}", suite.timed_out());
            self.checks.findings.push(Finding::new(reason));
        }
        let baseline = Files { store: self.store, snapshot: &baseline.files };
        let (budget, results) = (case.budget()?, self.before.results.clone());
        let roles = Roles::new(self.project.prefix(), &suite.command, &case.tests, &budget, baseline, &results)?;
        let edits = self.edits(baseline, &roles)?;

        let replayed = self.replay(baseline, &roles, &edits)?;
        let (replay, trial) = (&replayed.replay, &replayed.trial);
        let suspects = self.suspects(baseline, &roles, &edits, &trial.run)?;
        // The flip runs before any of the work's own harness does, but is listed after it.
        let product_changed = edits.iter().any(|edit| matches!(edit.role, Role::Product | Role::Manifest));
        let flipped = (trial.is_green() && product_changed)
            .then(|| self.flip("flip", "the product code", &replayed.suite, &replay.files, &trial.run, &suspects))
            .transpose()?;
        let own = (!self.is_own_run(replay, &replayed.suite)).then(|| self.own_run()).transpose()?;
        self.judge_own_run(own.as_ref().unwrap_or(trial));
        self.judge_replay(&replayed, own.as_ref().unwrap_or(trial).is_green());
        self.name_unrestored(&edits);
        self.checks.items.extend(flipped);

        let mut remarks: Vec<_> = own.iter().chain([trial]).flat_map(Trial::flakes).collect();
        remarks.extend(self.rewritten_harness(&roles, &trial.run));
        if let Some(own) = own.as_ref().filter(|own| own.is_green() && trial.is_green()) {
            remarks.extend(own_run::dropped_by_harness(&trial.run, &own.run, &edits));
            let is_tooling = |(_, role): &(_, Role)| matches!(role, Role::Tooling | Role::Manifest);
            if replay.held_back.iter().any(is_tooling) && self.checks.violations.is_empty() {
                let (subject, files) = ("flip under the work's harness", &setting.work.files);
                let flipped = self.flip(subject, "the work's harness", self.own_suite, files, &own.run, &suspects)?;
                self.checks.items.push(flipped);
            }
        }

        self.review(remarks, &edits, &suspects);
        self.suggest();
        self.held_out(&replay.files, &trial.run, &trial.excused)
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
            self.checks.items.push(item);
        }
    }

    /// The files that changed in the work tree. cdir's own are scope's business.
    fn edits(&self, baseline: Files, roles: &Roles) -> Result<Vec<Edit>> {
        let work = Files { store: self.store, snapshot: &self.setting.work.files };
        let locks = self.project.in_tree(&self.project.locks_dir()).unwrap_or_default();
        let mut changed = baseline.snapshot.differences(work.snapshot);
        changed.retain(|path| path.below(&locks).is_none() && path.file_name() != b".git");
        let deny = self.case.deny()?;
        let edits = changed.iter().zip(roles.of(&changed)?).map(|(path, role)| {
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
