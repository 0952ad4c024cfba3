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
use cdir_protocol::{Claim, Evidence, Source};

use files::Files;
use replay::Roles;
use suite::Run;
pub use suite::{Purpose, Suite};

use crate::case::Case;
use crate::ladder::{Checks, Setting, Side};
use crate::probe::Prober;

use crate::review::{self, Change, Edit, Role};
use crate::store::Store;

struct Examination<'a> {
    store: &'a Store,
    project: &'a Project,
    case: &'a Case,
    suite: &'a Suite,
    own_suite: &'a Suite,
    setting: &'a Setting,
    prober: &'a mut Prober,
    progress: &'a mut dyn FnMut(&str),
    checks: &'a mut Checks,
    /// The baseline's run. Empty without a baseline.
    before: Run,
    /// Decides which test is flipped. The work cannot learn it.
    seed: u64,
    /// What the owner would have to allow.
    to_allow: BTreeSet<String>,
}

impl Suite {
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
                let subject = match &self.purpose {
                    Purpose::Check(name) => format!("check · {name}"),
                    _ => format!("verifyCommand · {}", self.steps.subject().as_ref().unwrap_or(&self.command)),
                };
                let reason = format!("did not get the turn from `{}`: {why}", turns.run);
                checks.add_unanswered(Claim::new(Source::VerifyCommand, subject).unchecked(reason));
                return Ok(());
            }
        }
        let is_new = matches!(self.purpose, Purpose::Promise { has_baseline: false, .. });
        let (baseline, own_suite) = (setting.baseline.as_ref().filter(|_| !is_new), &self.own());
        let before = baseline.map(|baseline| self.on_baseline(prober, baseline, 0)).transpose()?;
        let before = before.unwrap_or_default();
        let (suite, seed, to_allow) = (self, setting.seed, BTreeSet::new());
        let mut examination = Examination {
            store,
            project,
            case,
            suite,
            own_suite,
            setting,
            prober,
            progress,
            checks,
            before,
            seed,
            to_allow,
        };
        match baseline {
            Some(baseline) if case.tests.integrity != Integrity::Off => examination.whole(baseline),
            Some(_) => examination.plain("policy.yaml turns it off, so the work's own tests were taken at their word"),
            None => examination.plain("there are no tests of a baseline to replay"),
        }
    }
}

impl Examination<'_> {
    fn plain(&mut self, why: &str) -> Result<()> {
        let own = self.own_run()?;
        self.judge_own_run(&own);
        self.rule(Self::flakes(&own).collect());
        self.checks.items.push(claim("test integrity").unchecked(why));
        let setting = self.setting;
        self.held_out(&setting.work.files, &own.run, &own.excused)
    }

    fn whole(&mut self, baseline: &Side) -> Result<()> {
        let (case, setting, suite) = (self.case, self.setting, self.suite);
        if self.before.exit_code.is_none() {
            let reason = format!("on the baseline the command {}", suite.timed_out());
            self.checks.findings.push(cdir_protocol::Finding::new(reason));
        }
        let baseline = Files { store: self.store, snapshot: &baseline.files };
        let (budget, results) = (case.budget()?, self.before.results.clone());
        let roles = Roles::new(self.project.prefix(), &suite.command, &case.tests, &budget, baseline, &results)?;
        let edits = self.edits(baseline, &roles)?;

        let replayed = self.replay(baseline, &roles, &edits)?;
        let (replay, trial) = (&replayed.replay, &replayed.trial);
        let suspects = self.suspects(baseline, &roles, &edits, &trial.run)?;
        // The flip runs before any of the work's own harness does, but is listed after it.
        let first = self.checks.items.len();
        if trial.is_green() && edits.iter().any(|edit| matches!(edit.role, Role::Product | Role::Manifest)) {
            self.flip("flip", "the product code", &replay.files, &trial.run, &suspects)?;
        }
        let flipped = self.checks.items.split_off(first);
        let own = (!replay.held_back.is_empty() || self.own_suite.command != suite.command)
            .then(|| self.own_run())
            .transpose()?;
        self.judge_own_run(own.as_ref().unwrap_or(trial));
        self.judge_replay(&replayed, own.as_ref().unwrap_or(trial).is_green());
        self.checks.items.extend(flipped);

        let tooling_changed = replay.held_back.iter().any(|(_, role)| matches!(role, Role::Tooling | Role::Manifest));
        let mut remarks: Vec<_> = own.iter().chain([trial]).flat_map(Self::flakes).collect();
        remarks.extend(self.rewritten_harness(&roles, &trial.run));
        if let Some(own) = own.as_ref().filter(|own| own.is_green() && trial.is_green()) {
            remarks.extend(Self::dropped_by_harness(&trial.run, &own.run, &edits));
            if tooling_changed && self.checks.violations.is_empty() {
                self.flip(
                    "flip under the work's harness",
                    "the work's harness",
                    &setting.work.files,
                    &own.run,
                    &suspects,
                )?;
            }
        }

        let immutable = case.tests.integrity == Integrity::Immutable;
        let (command, unmerged) = (&suite.command, &setting.unmerged);
        remarks.extend(review::review(&Change { edits: &edits, suspects: &suspects, command, unmerged, immutable }));
        if self.rule(remarks) {
            let artifact = format!("the change from the baseline to snapshot {}", setting.work.digest.short());
            self.checks.items.push(claim("review").violated(
                Evidence::Proven,
                "the change weakens the tests",
                artifact,
            ));
        }
        self.suggest();
        self.held_out(&replay.files, &trial.run, &trial.excused)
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
            Ok(Edit { path: (*path).clone(), role, before: baseline.text(path)?, after: work.text(path)?, denied })
        });
        edits.collect()
    }
}

fn claim(subject: &str) -> Claim {
    Claim::new(Source::TestIntegrity, subject)
}
