//! The checks that a lock declares, each answered by a claim with its evidence.

mod setting;

use anyhow::Result;
use cdir_policies::{Keep, KeepKind, Project};
use cdir_protocol::{Claim, Finding, Item, Source};
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::integrity::Suite;
use crate::probe::Prober;
use crate::store::Store;
pub use setting::{Setting, Side};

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
}

/// `probed` is the suite with what it runs on, if the lock has one.
pub fn climb(
    store: &Store,
    project: &Project,
    case: &Case,
    prober: &mut Prober,
    probed: Option<(&Suite, &Setting)>,
    progress: &mut dyn FnMut(&str),
) -> Result<Checks> {
    let mut checks = Checks::default();
    let (custom, mechanical): (Vec<&Keep>, _) = case.lock.keep.iter().partition(|keep| keep.kind == KeepKind::Custom);
    for keep in mechanical {
        checks.add_unanswered(claim(keep).unchecked("this version of cdir cannot check that kind of promise"));
    }
    if let Some((suite, setting)) = probed {
        suite.examine((store, project, case), setting, prober, &mut checks, progress)?;
    } else if !case.holdouts.is_empty() {
        let claim = Claim::new(Source::TestIntegrity, "held-out tests");
        checks.add_unanswered(claim.unchecked("the lock has no verifyCommand to run them"));
    }
    checks.items.extend(custom.into_iter().map(|keep| claim(keep).unchecked("not machine-checkable — human judges")));
    Ok(checks)
}

fn claim(keep: &Keep) -> Claim {
    let symbols = keep.symbols.as_ref().map(|symbols| symbols.join(", "));
    let payload = [&keep.text, &keep.command, &keep.glob, &symbols].into_iter().flatten().next();
    let subject = payload.map_or_else(|| keep.kind.to_string(), |payload| format!("{} · {payload}", keep.kind));
    Claim { clause_kind: Some(keep.kind.to_string()), ..Claim::new(Source::KeepClause, subject) }
}
