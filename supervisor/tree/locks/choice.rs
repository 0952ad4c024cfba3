//! Which lock a command means when it names none, and where that lock's work lies.

use anyhow::{Context, Result, bail};
use cdir_policies::{LockFile, LockId, Project, Status, some_of};
use cdir_protocol::{Request, Whereabouts};

use crate::oracle;
use crate::state::worktrees::Worktree;

/// `None` if no lock is open.
pub fn only_open(project: &Project) -> Result<Option<LockId>> {
    only_open_among(&all(project)?)
}

fn only_open_among(locks: &[Whereabouts]) -> Result<Option<LockId>> {
    only("open", locks.iter().filter(|lock| lock.is_open).map(|lock| lock.id).collect())
}

/// For a command that changes the lock or works under it. With none open, the one draft.
pub fn open(project: &Project) -> Result<LockId> {
    let found = only_open(project)?.map_or_else(|| only_draft(project), |id| Ok(Some(id)))?;
    found.context("no lock is open; name one, as `cdir lock ls` lists them")
}

/// For a command that reads or delivers the work. With none open, the last that was approved.
pub fn open_or_last(project: &Project) -> Result<LockId> {
    open_or_last_among(project, &all(project)?)
}

pub fn open_or_last_among(project: &Project, locks: &[Whereabouts]) -> Result<LockId> {
    let last = locks.iter().rfind(|lock| lock.status != Status::Abandoned).map(|lock| lock.id);
    only_open_among(locks)?.or(last).map_or_else(|| open(project), Ok)
}

/// For a command that prepares a lock. With no draft, the one that is open.
pub fn draft_or_open(project: &Project) -> Result<LockId> {
    only_draft(project)?.map_or_else(|| open(project), Ok)
}

fn only_draft(project: &Project) -> Result<Option<LockId>> {
    let files = LockFile::all(project)?.into_values().flatten();
    only("drafts", files.filter(|file| file.lock.status == Status::Draft).map(|file| file.lock.id).collect())
}

fn only(what: &str, ids: Vec<LockId>) -> Result<Option<LockId>> {
    if ids.len() > 1 {
        bail!("{} locks are {what}: {}; name one", ids.len(), some_of(&ids));
    }
    Ok(ids.first().copied())
}

pub fn all(project: &Project) -> Result<Vec<Whereabouts>> {
    oracle::ask_if_any(project, &Request::Whereabouts)
}

/// `None` if the lock is not approved.
pub fn whereabouts(project: &Project, id: LockId) -> Result<Option<Whereabouts>> {
    Ok(all(project)?.into_iter().find(|lock| lock.id == id))
}

/// The lock's worktree, if that is where its work is.
pub fn worktree(project: &Project, id: LockId) -> Result<Option<Worktree>> {
    if !Worktree::unread(project, id).tree.exists() || whereabouts(project, id)?.is_none_or(|lock| lock.is_here) {
        return Ok(None);
    }
    Ok(Some(Worktree::of(project, id)?).filter(Worktree::exists))
}

/// The project that holds the lock's work, for a command that runs no check there.
pub fn site(project: &Project, id: LockId) -> Result<Project> {
    worktree(project, id)?.map_or_else(|| Ok(project.clone()), |worktree| worktree.project())
}
