//! The checks that a lock declares, each answered by a claim with its evidence.

pub mod api;
mod setting;

use anyhow::Result;
use cdir_policies::{Keep, KeepKind, Project};
use cdir_protocol::{Claim, Finding, Item, ItemVerdict, Source};
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::integrity::Suite;
use crate::probe::Prober;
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
}

impl Checks {
    pub fn add_unanswered(&mut self, item: Item) {
        self.unanswered.push(format!("{}: {}", item.subject, item.detail));
        self.items.push(item);
    }

    /// Adds the answer to a promise of the lock.
    fn add_kept(&mut self, item: Item) {
        match (item.verdict, &item.clause_kind) {
            (ItemVerdict::Unchecked, _) => return self.add_unanswered(item),
            (ItemVerdict::Violated, Some(kind)) => self.violations.push(format!("KEEP {kind}: {}", item.detail)),
            _ => {}
        }
        self.items.push(item);
    }
}

/// Whether any of the lock's checks runs a command, and so needs the mirror.
pub fn runs_probes(case: &Case) -> bool {
    Suite::of(case, None).is_some()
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
    pub fn climb(mut self) -> Result<Checks> {
        self.api_unchanged()?;
        for kind in [KeepKind::NoNewDependency, KeepKind::TestsPass, KeepKind::OutputUnchanged] {
            for keep in self.promises(kind) {
                let payload = keep.command.as_ref().or(keep.glob.as_ref()).map_or("", String::as_str);
                self.checks.add_kept(
                    promise(kind, payload).unchecked("this version of cdir cannot check that kind of promise"),
                );
            }
        }
        self.verify_command()?;
        for keep in self.promises(KeepKind::Custom) {
            let claim = promise(keep.kind, keep.text.as_deref().unwrap_or_default());
            self.checks.items.push(claim.unchecked("not machine-checkable — human judges"));
        }
        Ok(self.checks)
    }

    fn promises(&self, kind: KeepKind) -> impl Iterator<Item = &'a Keep> + use<'a> {
        self.case.lock.keep.iter().filter(move |keep| keep.kind == kind)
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
            suite.examine(
                (self.store, self.project, self.case),
                self.setting,
                self.prober,
                &mut self.checks,
                self.progress,
            )?;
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
