//! Which lock the hooks answer from. Only the oracle's records count, never the files in the tree.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result};
use cdir_policies::{LockId, Project, Status};

use crate::change::git::{self, Git};
use crate::records::{Approval, Attempt, Baseline};
use crate::store::{Row, Snapshot, Store};

/// The lock that is being run, with `true`; else the open one with the highest id.
pub fn lock(store: &Store, project: &Project) -> Result<Option<(LockId, bool)>> {
    let open = store.latest_of_any_lock::<Attempt>()?.filter(|attempt| attempt.left.is_none());
    if let Some(attempt) = open
        && is_busy(project)?
    {
        return Ok(Some((attempt.lock, true)));
    }
    for approval in store.latest_of_each_lock::<Approval>()?.iter().rev() {
        if is_open(store, project, approval)? {
            return Ok(Some((approval.lock, false)));
        }
    }
    Ok(None)
}

/// Whether some cdir holds the work tree. The claim that finds out ends with this call.
pub fn is_busy(project: &Project) -> Result<bool> {
    let failed = "cannot tell whether a run is under way";
    match File::open(project.busy_file()).context(failed)?.try_lock_shared() {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error).context(failed),
    }
}

pub fn is_open(store: &Store, project: &Project, approval: &Row<Approval>) -> Result<bool> {
    if approval.status() == Status::Abandoned {
        return Ok(false);
    }
    let Some(baseline) = crate::service::worktree::own_baseline(store, approval)? else {
        return Ok(!approval.elsewhere);
    };
    // A later lock's baseline also ends one whose work was all done outside a run.
    let last_run = store.latest::<Attempt>(approval.lock)?.and_then(|attempt| attempt.newest_baseline);
    let replaced = store.first_after::<Baseline>(baseline.id.max(last_run.unwrap_or_default()))?.is_some();
    Ok(!replaced && !is_done(store, project, approval, &baseline)?)
}

/// Whether the work that was verified is in a commit. The history is read once for each HEAD, and a yes stands.
fn is_done(store: &Store, project: &Project, approval: &Row<Approval>, baseline: &Baseline) -> Result<bool> {
    let Some(judged) = approval.judged.as_ref().filter(|_| approval.status() == Status::Verified) else {
        return Ok(false);
    };
    let (name, yes) = (format!("commit of {}", approval.lock), format!("{} yes", judged.at));
    let known = store.cached(&name)?;
    if known.as_deref() == Some(yes.as_bytes()) {
        return Ok(true);
    }
    let Some(head) = git::head_of(project)? else { return Ok(false) };
    // A verdict on the same files and commits need not look again.
    let no = format!("{} to {} is not in {}..{head}", baseline.files, judged.files, judged.head);
    if known.as_deref() == Some(no.as_bytes()) {
        return Ok(false);
    }
    let (before, verified) = (Snapshot::load(store, baseline.files)?, Snapshot::load(store, judged.files)?);
    let git = Git::of(project)?;
    let own = project.prefix().join(Project::FOLDER);
    let done = git.has_committed(store, (&before, &verified), &judged.head, &own)?;
    store.cache(&name, if done { yes } else { no }.as_bytes())?;
    Ok(done)
}
