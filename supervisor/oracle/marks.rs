//! Leaves the marks of a lock that has a baseline. The oracle reads them, but may write only its own state.

use std::fs;

use anyhow::{Context, Result};
use cdir_policies::lock::Started;
use cdir_policies::{LockFile, LockId, Project};
use cdir_protocol::{Refusal, Request};

use super::Oracle;
use crate::state::known;

/// In a state folder: each of its baselines has been marked.
const MARKED: &str = "marked";

/// Call it once the oracle has the baseline, and before any work is done.
pub fn leave(oracle: &mut Oracle, id: LockId) -> Result<()> {
    started(oracle, Some(id))?.iter().try_for_each(|started| mark(&oracle.project, started))
}

/// An approval overwrites the file's status. A verdict there that this store never gave must not be forgotten.
pub fn before_approval(oracle: &mut Oracle, file: &LockFile) -> Result<()> {
    let lock = &file.lock;
    let project = oracle.project.clone();
    let is_known = oracle.standing(lock.id)?.is_some_and(|standing| standing.status.is_verdict());
    if file.shows_a_run(&project) && !is_known && started(oracle, Some(lock.id))?.is_empty() {
        mark(&project, &Started::new(lock, None))?;
    }
    // This project may be one that an earlier version knew at another path. Another's damaged state stops nothing.
    let unmarked = known(&project.state_home)?.into_iter().filter(|other| !other.state_dir().join(MARKED).exists());
    unmarked.for_each(|other| _ = catch_up(&other));
    Ok(())
}

pub fn started(oracle: &mut Oracle, only: Option<LockId>) -> Result<Vec<Started>> {
    oracle.ask(&Request::Started(only))
}

fn mark(project: &Project, started: &Started) -> Result<()> {
    started.mark(project).with_context(|| Refusal::cannot_write_in(&project.state_home))
}

fn catch_up(project: &Project) -> Result<()> {
    for started in started(&mut Oracle::start(project)?, None)? {
        started.mark_in_state(project)?;
    }
    Ok(fs::write(project.state_dir().join(MARKED), "")?)
}
