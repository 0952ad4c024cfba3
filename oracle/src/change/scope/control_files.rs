//! Judges the changes to git's control files.

use anyhow::Result;
use cdir_policies::{RepoPath, some_of};
use cdir_protocol::{Finding, Rule, Violation};

use super::{Comparison, Scope};
use crate::change::git::{control, writers};
use crate::change::{attempt, displaced};
use crate::records::{Attempt, OwnersChange};
use crate::store::{Row, Snapshot};

pub(super) fn judge(comparison: &Comparison, scope: &mut Scope) -> Result<()> {
    let &Comparison { store, project, baseline, present, attempts, .. } = comparison;
    if let Some(attempt) = attempts.last() {
        judge_run(comparison, attempt, scope)?;
    }
    // Nothing is put back outside a run, so a change stands as a violation until the owner reverts it.
    let Some(before) = baseline.control else { return Ok(()) };
    let owners = attempts.first().map_or(Ok(Vec::new()), |first| owners_changes_since(comparison, first))?;
    let now = control::scan(store, project, present.tree.repositories())?;
    for path in control::changed(store, &writers::with_changes(store, before, &owners)?, &now)? {
        let what = "changed since the checkpoint, and git obeys it";
        scope.violations.push(Violation::of_file(Rule::Protected, &path, what));
    }
    Ok(())
}

/// What the latest run may have changed stays a violation although it was put back, unless the owner restored it.
fn judge_run(comparison: &Comparison, attempt: &Row<Attempt>, scope: &mut Scope) -> Result<()> {
    let &Comparison { store, project, present, .. } = comparison;
    let shown = |path: &RepoPath| path.relative_to(&project.prefix());
    let expected = writers::with_changes(store, attempt.control_before, &owners_changes_since(comparison, attempt)?)?;
    let now = control::scan(store, project, present.tree.repositories())?;
    let remaining = control::changed(store, &expected, &now)?;

    if let Some(left) = &attempt.left {
        let is_open = |path: &&RepoPath| !remaining.contains(path) && !left.control_changed_by_owner.contains(path);
        let put_back: Vec<_> = left.control_changed.iter().filter(is_open).collect();
        if !put_back.is_empty() {
            let text = format!(
                "is a git control file; it changed during the run, and cdir put it back. If the owner made that \
                 change, `{}` restores it",
                displaced::command(store, project, attempt)?
            );
            let violation = |path| Violation::of_file(Rule::Protected, shown(path), &text);
            scope.violations.extend(put_back.into_iter().map(violation));
        }
        if !left.control_kept.is_empty() {
            let before = Snapshot::load(store, attempt.control_before)?;
            let kept = control::changed(store, &before, &attempt::control_to_keep(attempt, store)?)?;
            let names = some_of(kept.iter().map(shown));
            let text = format!("{names}: changed from outside the sandbox during the run, and kept");
            scope.findings.extend((!kept.is_empty()).then(|| Finding::new(text)));
        }
    }
    // One that is gone runs nothing, and a deleted submodule takes its control files along.
    let still_there = remaining.iter().filter(|path| now.contains_key(*path) || path.ancestors().count() <= 2);
    scope.violations.extend(still_there.map(|path| {
        Violation::of_file(Rule::Protected, shown(path), "is a git control file, and has changed").for_the_owner()
    }));
    Ok(())
}

/// During and after this attempt and the later ones of every lock, in order.
fn owners_changes_since(comparison: &Comparison, attempt: &Row<Attempt>) -> Result<Vec<OwnersChange>> {
    let (mut changes, mut row) = (attempt.owners_changes(), attempt.id);
    while let Some(later) = comparison.store.first_after::<Attempt>(row)? {
        changes.extend(later.owners_changes());
        row = later.id;
    }
    Ok(changes)
}
