//! Whether a lock's last verdict still matches the tree. No check runs, and no verdict is recorded.

use anyhow::Result;
use cdir_policies::{LockId, Project, Status, some_of};
use cdir_protocol::{Freshness, LockStatus};

use super::governing;
use crate::change::baseline::Present;
use crate::change::scope::{Comparison, Scope};
use crate::judge;
use crate::records::{Approval, Baseline, Case, Judged, digest, is_lock_file, life};
use crate::service::first_baseline;
use crate::store::{Hash, Row, Snapshot, Store};
use crate::workspace::Trees;

/// Without an id: the governing lock, or else the last one that is not abandoned.
pub fn status(
    store: &Store,
    project: &Project,
    users_ignores: &[u8],
    id: Option<LockId>,
) -> Result<Option<LockStatus>> {
    let governing = governing::lock(store, project)?.map(|(id, _)| id);
    let approvals = store.latest_of_each_lock::<Approval>()?;
    let last = approvals.iter().rfind(|approval| approval.status() != Status::Abandoned).map(|approval| approval.lock);
    let Some(id) = id.or(governing).or(last) else { return Ok(None) };

    let case = Case::load(store, project, id)?;
    let (freshness, reasons) = freshness(store, project, users_ignores, &case)?;
    let verdict = case.approval.verdict;
    Ok(Some(LockStatus {
        lock_id: id,
        status: case.approval.status(),
        governs: governing == Some(id),
        verdict,
        judged_at: verdict.and(case.approval.judged.as_ref()).map(|judged| judged.at.clone()),
        freshness,
        reasons,
        utterance: case.lock.utterance,
        budget_files: case.lock.budget.files,
        deny: [case.lock.deny, case.policy.deny].concat(),
    }))
}

fn freshness(store: &Store, project: &Project, users_ignores: &[u8], case: &Case) -> Result<(Freshness, Vec<String>)> {
    let because = |freshness, reason: String| Ok((freshness, vec![reason]));
    if governing::is_busy(project)? {
        return because(Freshness::Busy, "a run or a judgement is under way in this work tree".into());
    }
    if let Some(ending) = life::ending(store, project, case.id)? {
        return because(Freshness::Closed, format!("{ending:#}"));
    }
    if let Err(edit) = case.ensure_unedited(project) {
        return because(Freshness::Edited, format!("{edit:#}"));
    }
    let is_merged = case.approval.elsewhere && case.approval.status() == Status::Verified;
    if is_merged && crate::service::worktree::own_baseline(store, &case.approval)?.is_none() {
        return because(Freshness::Closed, "its work was verified in a worktree, and is merged".into());
    }
    let Some(baseline) = store.latest::<Baseline>(case.id)? else {
        if let Some(loss) = first_baseline::loss(project, case, users_ignores)? {
            return because(Freshness::BaselineLost, loss);
        }
        return because(Freshness::NoBaseline, "it has no baseline, so no change can be judged yet".into());
    };
    let judged = case.approval.verdict.and(case.approval.judged.as_ref());
    let Some(judged) = judged.filter(|judged| judged.baseline == baseline.id) else {
        return because(Freshness::Unjudged, "the work has not been judged".into());
    };
    match what_changed(store, project, case, &baseline, judged)? {
        None => Ok((Freshness::Fresh, judged.problems.clone())),
        Some(change) => because(Freshness::Stale, format!("changed since the verdict: {change}")),
    }
}

fn what_changed(
    store: &Store,
    project: &Project,
    case: &Case,
    baseline: &Row<Baseline>,
    judged: &Judged,
) -> Result<Option<String>> {
    let (present, attempts) = (&Present::of(store, project, baseline)?, &life::attempts(store, case.id)?.1);
    let comparison = Comparison { store, project, case, baseline, present, attempts };
    let scope = comparison.scope()?;
    let trees = judge::trees(&comparison, &scope)?;
    if grounds(&comparison, &scope, &trees)? != judged.grounds {
        let then = Snapshot::load(store, judged.files)?;
        let mut files = then.differences(&present.tree.files);
        files.retain(|path| !is_lock_file(project, path));
        return Ok(Some(match files.is_empty() {
            true => "git's index, commits or settings, an ignored file, or an installed package".into(),
            false => some_of(files.iter().map(|path| path.relative_to(&project.prefix()))),
        }));
    }
    // Committing the rest of verified work makes HEAD the tree, which passed.
    let is_all_committed = trees.shipped().is_none() && case.approval.status() == Status::Verified;
    Ok((trees.shipped() != judged.shipped && !is_all_committed).then(|| "what HEAD holds of the work".into()))
}

pub fn judged(store: &Store, project: &Project, baseline: i64, trees: &Trees, grounds: Hash) -> Result<Judged> {
    // Wrecked git data is among the violations.
    let head = crate::change::git::head_of(project).ok().flatten().map(|id| id.to_string()).unwrap_or_default();
    let files = trees.work.files.save(store)?;
    Ok(Judged { at: crate::now(), baseline, files, head, grounds, shipped: trees.shipped(), problems: Vec::new() })
}

/// Names the judge's inputs. Git's data counts by what scope makes of it, so committing judged work changes nothing.
pub fn grounds(comparison: &Comparison, scope: &Scope, trees: &Trees) -> Result<Hash> {
    let watched = digest(comparison.project, &comparison.present.tree.watched);
    let in_git: Vec<_> = scope.in_git.iter().map(|version| (&version.path, version.entry.hash)).collect();
    let violations: Vec<String> = scope.violations.iter().map(ToString::to_string).collect();
    let unknowns: Vec<&String> = scope.unknowns.iter().map(|unknown| &unknown.cause).collect();
    let of_scope = (&scope.paths, violations, unknowns, in_git);
    let mut grounds = serde_json::to_vec(&(trees.work.digest, watched, &trees.unmerged, of_scope))?;
    grounds.extend(scope.deleted.iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()));
    Ok(Hash::of(grounds))
}
