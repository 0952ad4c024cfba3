//! What the work destroyed that no commit holds.

mod git;
mod ignored;

use anyhow::Result;
use cdir_policies::{Glob, RepoPath};

use super::{Comparison, Scope};
use crate::change::checkpoint::net;
use crate::change::checkpoint::spans::{Doer, Span};
use crate::records::Baseline;
use crate::records::net::Net;

/// With more files than this, a report names the rest by their number.
pub const MOST_NAMED: usize = 50;

/// A span, with what a checkpoint holds on each side of it.
struct Netted {
    span: Span,
    nets: [Net; 2],
}

impl Comparison<'_> {
    pub(super) fn losses(&self, scope: &mut Scope) -> Result<()> {
        let &Comparison { store, project, case, present, .. } = self;
        let Some(baseline) = store.latest::<Baseline>(case.id)? else { return Ok(()) };
        let mut spans = Span::recorded(store, &baseline)?;
        // Under a baseline that a checkpoint took, the work may have been done anywhere.
        if baseline.net.is_some() && (baseline.control.is_some() || spans.iter().all(|span| span.doer == Doer::Undo)) {
            spans = vec![Span::since(&baseline)];
        }
        let mut netted = Vec::new();
        for span in spans {
            let Some(before) = span.before.net.clone() else { continue };
            let after = span.after.as_ref().and_then(|after| after.net.clone());
            let after = after.map_or_else(|| net::again(&before, store, project, &present.tree), Ok)?;
            netted.push(Netted { span, nets: [before, after] });
        }
        self.ignored_losses(&netted, scope)?;
        self.named_output(&netted, scope)?;
        self.later_files(&netted, scope)?;
        scope.deleted.sort();
        self.git_losses(&netted, scope)
    }
}

/// Whether an entry of the budget singles out `path`, and does not merely cover all that lies beside `outermost`.
fn names(budget: &[Glob], path: &RepoPath, outermost: &RepoPath) -> bool {
    let neighbour = outermost.parent().join("\u{1}");
    budget.iter().any(|entry| entry.matches(path.as_bytes()) && !entry.matches(neighbour.as_bytes()))
}

pub fn all_of(paths: &[RepoPath]) -> String {
    let named = Vec::from_iter(paths.iter().take(MOST_NAMED).map(RepoPath::to_string)).join(", ");
    match paths.len().saturating_sub(MOST_NAMED) {
        0 => named,
        rest => format!("{named} and {rest} more, which `cdir undo --dry-run` lists"),
    }
}
