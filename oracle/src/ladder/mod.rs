//! The checks that a lock declares, each answered by a claim with its evidence.

mod setting;
mod verify_command;

use std::time::Duration;

use anyhow::Result;
use cdir_policies::{Keep, KeepKind};
use cdir_protocol::{Claim, Finding, Item, Source};
use serde::{Deserialize, Serialize};

pub use setting::{Setting, Side};
pub use verify_command::Suite;

use crate::case::Case;
use crate::probe::Prober;

const DEFAULT_TIMEOUT_MS: u64 = 900_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Checks {
    pub items: Vec<Item>,
    pub violations: Vec<String>,
    pub findings: Vec<Finding>,
    /// Why a declared check gave no answer. Any of these bars `verified`.
    pub unanswered: Vec<String>,
}

impl Checks {
    fn add_unanswered(&mut self, item: Item) {
        self.unanswered.push(format!("{}: {}", item.subject, item.detail));
        self.items.push(item);
    }
}

/// The lock's test command, if it has one.
pub fn suite(case: &Case, timeout_ms: Option<u64>) -> Option<Suite> {
    let command = case.lock.verify_command.clone().filter(|command| !command.trim().is_empty())?;
    let timeout = Duration::from_millis(timeout_ms.or(case.lock.verify_timeout_ms).unwrap_or(DEFAULT_TIMEOUT_MS));
    Some(Suite { command, timeout })
}

/// `probed` is the suite with what it runs on, if the lock has one.
pub fn climb(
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
        suite.check(prober, setting, &mut checks, progress)?;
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
