//! The checks that a lock declares, each answered by a claim with its evidence. The cheapest and strongest come first.

mod api;
mod deleted;
mod dependencies;
mod head;
mod output;
mod refresh;
mod required;
mod secrets;
mod setting;
mod speed;
pub mod tests_pass;
mod typecheck;

use std::time::Duration;

use anyhow::Result;
use cdir_policies::{Keep, KeepKind, Project};
use cdir_protocol::{Claim, Exemption, Item, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::case::Case;
use crate::evidence::Checks;
use crate::integrity::Suite;
use crate::probe::{Prober, TIMEOUT_ADVICE};
use crate::settle;
use crate::snapshot::Snapshot;
use crate::store::Store;
pub use secrets::secrets_in;
pub use setting::{Setting, Side};

/// Whether any check of the lock runs a command, and so needs the mirror. `files` is the baseline.
pub fn runs_probes(store: &Store, project: &Project, case: &Case, files: &Snapshot) -> Result<bool> {
    let runs = |keep: &Keep| matches!(keep.kind, KeepKind::TestsPass | KeepKind::OutputUnchanged | KeepKind::NotSlower);
    Ok(Suite::of(case, None).is_some()
        || case.approval.ci.as_ref().is_some_and(|terms| terms.declared_command.is_some())
        || case.lock.keep.iter().any(runs)
        || !case.refresh().is_empty()
        || !typecheck::used(store, case, &project.prefix(), files)?.is_empty())
}

pub struct Ladder<'a> {
    pub store: &'a Store,
    pub project: &'a Project,
    pub case: &'a Case,
    pub setting: &'a Setting,
    pub prober: &'a mut Prober,
    /// Overrides the lock's timeout.
    pub timeout_ms: Option<u64>,
    pub progress: &'a mut dyn FnMut(&str),
    pub checks: Checks,
}

impl<'a> Ladder<'a> {
    /// Every rung runs, even after a failure.
    pub fn climb(mut self) -> Result<Checks> {
        self.required_checks()?;
        self.api_unchanged()?;
        self.no_new_dependency()?;
        self.no_new_secret()?;
        self.refresh()?;
        self.typecheck()?;
        self.tests_pass()?;
        self.verify_command()?;
        self.deleted_files()?;
        self.output_unchanged()?;
        self.not_slower()?;
        // Last, since what a command builds on the baseline stays for the checks that follow it.
        if let Some(command) = self.case.approval.ci.as_ref().and_then(|terms| terms.declared_command.clone()) {
            let purpose = crate::integrity::Purpose::Check("self-declared verifyCommand".into());
            self.examine(&Suite::new(self.case, command, self.timeout_ms, purpose))?;
        }
        self.head()?;
        for keep in self.promises(KeepKind::Custom) {
            let claim = promise(keep.kind, keep.text.as_deref().unwrap_or_default());
            self.checks.add(claim.not_applicable(Exemption::PersonJudges, "not machine-checkable — human judges"));
        }
        self.checks.drop_repeats();
        Ok(self.checks)
    }

    fn promises(&self, kind: KeepKind) -> impl Iterator<Item = &'a Keep> + use<'a> {
        self.case.lock.keep.iter().filter(move |keep| keep.kind == kind)
    }

    /// The baseline, if the lock makes this promise about the whole tree. Without one the promise is unknown.
    fn baseline_for(&mut self, kind: KeepKind) -> Option<&'a Side> {
        self.promises(kind).next()?;
        if self.setting.baseline.is_none() {
            self.checks.add(self.no_baseline(promise(kind, "")));
        }
        self.setting.baseline.as_ref()
    }

    fn timeout(&self) -> Duration {
        self.case.timeout(self.timeout_ms)
    }

    fn no_baseline(&self, claim: Claim) -> Item {
        claim.unknown("no pre-change baseline", settle::run(self.case))
    }

    /// For a cause in the tree or on this machine, after which the same command gives an answer.
    fn unknown(&self, claim: Claim, cause: impl Into<String>) -> Item {
        claim.unknown(cause, settle::again(self.case))
    }

    fn timed_out(&self, claim: Claim, timeout: Duration) -> Item {
        claim.unknown(format!("timed out; {TIMEOUT_ADVICE}"), settle::with_more_time(self.case, timeout))
    }

    /// A result on the baseline, which is worked out once if the probe `ran`. `what` names the probe and the baseline.
    fn remembered<T: Serialize + DeserializeOwned>(
        &mut self,
        what: &str,
        find: impl FnOnce(&mut Self) -> Result<T>,
        ran: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let name = self.prober.cache_name(what);
        if let Some(known) = self.prober.recall(&name)? {
            return Ok(known);
        }
        let found = find(self)?;
        self.prober.remember(name, &found, ran(&found))?;
        Ok(found)
    }

    fn examine(&mut self, suite: &Suite) -> Result<()> {
        suite.examine((self.store, self.project, self.case), self.setting, self.prober, &mut self.checks, self.progress)
    }

    fn api_unchanged(&mut self) -> Result<()> {
        let Self { store, setting, .. } = *self;
        let root = self.project.prefix();
        let sides = setting.baseline.as_ref().map(|side| api::Sides {
            store,
            root,
            before: &side.files,
            after: &setting.work.files,
            case: self.case,
        });
        for id in self.promises(KeepKind::ApiUnchanged).flat_map(|keep| keep.symbols.iter().flatten()) {
            let claim = promise(KeepKind::ApiUnchanged, id);
            self.checks.add(match &sides {
                Some(sides) => sides.check(claim, id)?,
                None => self.no_baseline(claim),
            });
        }
        Ok(())
    }

    fn verify_command(&mut self) -> Result<()> {
        if let Some(suite) = Suite::of(self.case, self.timeout_ms) {
            self.examine(&suite)?;
        } else if !self.case.holdouts.is_empty() {
            let claim = Claim::new(Source::TestIntegrity, "held-out tests");
            self.checks
                .add(claim.unknown("the lock has no verifyCommand to run them; add one", settle::approve(self.case)));
        }
        Ok(())
    }
}

fn promise(kind: KeepKind, payload: &str) -> Claim {
    let subject = if payload.is_empty() { kind.to_string() } else { format!("{kind} · {payload}") };
    Claim { clause_kind: Some(kind), ..Claim::new(Source::KeepClause, subject) }
}
