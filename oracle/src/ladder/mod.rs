//! The checks that a lock declares, each answered by a claim with its evidence. The cheapest and strongest come first.

mod api;
mod dependencies;
mod output;
mod refresh;
mod required;
mod secrets;
mod setting;
mod speed;
pub mod tests_pass;
mod typecheck;

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use cdir_policies::{Keep, KeepKind, Project};
use cdir_protocol::{Claim, Finding, Item, ItemVerdict, Source};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::integrity::Suite;
use crate::probe::Prober;
use crate::snapshot::Snapshot;
use crate::store::Store;
pub use setting::{Setting, Side};

const NO_BASELINE: &str = "no pre-change baseline";

#[derive(Default, Serialize, Deserialize)]
pub struct Checks {
    pub items: Vec<Item>,
    pub violations: Vec<String>,
    pub findings: Vec<Finding>,
    /// Why a declared check gave no answer. Any of these bars `verified`.
    pub unanswered: Vec<String>,
    #[serde(default)]
    pub observed: Vec<crate::claims::Observed>,
}

impl Checks {
    pub fn add_unanswered(&mut self, item: Item) {
        self.unanswered.push(format!("{}: {}", item.subject, item.detail));
        self.items.push(item);
    }

    /// Adds the answer to a declared check. A violation starts with `prefix`.
    pub fn add_declared(&mut self, prefix: &str, item: Item) {
        match item.verdict {
            ItemVerdict::Unchecked => return self.add_unanswered(item),
            ItemVerdict::Violated => self.violations.push(format!("{prefix}: {}", item.detail)),
            ItemVerdict::Held => {}
        }
        self.items.push(item);
    }

    /// Adds the answer to a promise of the lock.
    fn add_kept(&mut self, item: Item) {
        self.add_declared(&format!("KEEP {}", item.clause_kind.as_deref().unwrap_or_default()), item);
    }
}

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
        self.output_unchanged()?;
        self.not_slower()?;
        // Last, since what a command builds on the baseline stays for the checks that follow it.
        if let Some(command) = self.case.approval.ci.as_ref().and_then(|terms| terms.declared_command.clone()) {
            let purpose = crate::integrity::Purpose::Check("self-declared verifyCommand".into());
            self.examine(&Suite::new(self.case, command, self.timeout_ms, purpose))?;
        }
        for keep in self.promises(KeepKind::Custom) {
            let claim = promise(keep.kind, keep.text.as_deref().unwrap_or_default());
            self.checks.items.push(claim.unchecked("not machine-checkable — human judges"));
        }
        // Each test command reviews the same diff.
        let (mut violations, mut findings) = (HashSet::new(), HashSet::new());
        self.checks.violations.retain(|text| violations.insert(text.clone()));
        self.checks.findings.retain(|found| findings.insert((found.text.clone(), found.path.clone(), found.line)));
        Ok(self.checks)
    }

    fn promises(&self, kind: KeepKind) -> impl Iterator<Item = &'a Keep> + use<'a> {
        self.case.lock.keep.iter().filter(move |keep| keep.kind == kind)
    }

    /// The baseline, if the lock makes this promise about the whole tree. Without one the promise is left unchecked.
    fn baseline_for(&mut self, kind: KeepKind) -> Option<&'a Side> {
        self.promises(kind).next()?;
        if self.setting.baseline.is_none() {
            self.checks.add_kept(promise(kind, "").unchecked(NO_BASELINE));
        }
        self.setting.baseline.as_ref()
    }

    fn timeout(&self) -> Duration {
        self.case.timeout(self.timeout_ms)
    }

    /// A result on the baseline, which is worked out once. `what` names the probe and the baseline.
    fn remembered<T: Serialize + DeserializeOwned>(
        &mut self,
        what: &str,
        find: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let name = self.prober.cache_name(&format!("{what} within {:?}", self.timeout()));
        if let Some(known) = self.store.cached(&name)?.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        let found = find(self)?;
        self.store.cache(&name, &serde_json::to_vec(&found)?)?;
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
        });
        for id in self.promises(KeepKind::ApiUnchanged).flat_map(|keep| keep.symbols.iter().flatten()) {
            let claim = promise(KeepKind::ApiUnchanged, id);
            self.checks.add_kept(match &sides {
                Some(sides) => sides.check(claim, id)?,
                None => claim.unchecked(NO_BASELINE),
            });
        }
        Ok(())
    }

    fn verify_command(&mut self) -> Result<()> {
        if let Some(suite) = Suite::of(self.case, self.timeout_ms) {
            self.examine(&suite)?;
        } else if !self.case.holdouts.is_empty() {
            let claim = Claim::new(Source::TestIntegrity, "held-out tests");
            self.checks.add_unanswered(claim.unchecked("the lock has no verifyCommand to run them"));
        }
        Ok(())
    }
}

fn promise(kind: KeepKind, payload: &str) -> Claim {
    let subject = if payload.is_empty() { kind.to_string() } else { format!("{kind} · {payload}") };
    Claim { clause_kind: Some(kind.to_string()), ..Claim::new(Source::KeepClause, subject) }
}
