//! Writes a draft.

use anyhow::Result;
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::Draft;
use cdir_policies::{Checks, Lock, LockFile, LockId, Project, RepoPath, yaml};
use cdir_protocol::{Proposal, Request};

use super::deny;
use crate::oracle;

/// Writes a new lock from what was `given` and what was proposed. `finish` sets what a draft has no field for.
pub fn write_draft(
    project: &Project,
    given: Draft,
    proposal: Proposal,
    finish: impl FnOnce(&mut Lock),
) -> Result<LockFile> {
    let checks = match given.verify_command {
        Some(_) => None,
        None => yaml::read_settings(&project.root.join(Checks::FILE), Checks::FILE)?,
    };
    let typed: Vec<String> = given.deny.iter().map(|entry| entry.trim().into()).collect();
    let draft = Draft {
        notes: proposal.notes,
        lines: proposal.lines,
        checks: checks.map(|text| Checks::parse(&text, Checks::FILE)).transpose()?,
        deny: [given.deny, proposal.deny.clone()].concat(),
        budget_files: [given.budget_files, proposal.budget_files].concat(),
        ..given
    };
    // The state outlives a clone that is deleted and made again. A new lock must not inherit an old one's baseline.
    let approved = oracle::standings(project)?.into_iter().map(|standing| standing.id);
    let held_out: Vec<(LockId, RepoPath)> = oracle::ask_if_any(project, &Request::Holdouts)?;
    let known = approved.chain(held_out.into_iter().map(|(id, _)| id));
    let id = LockFile::reserve_id(project, known.max())?;
    let mut lock = draft.into_lock(project, &TOOLCHAINS, id, format!("{:.3}", jiff::Timestamp::now()));
    deny::mend_drafted(project, &mut lock, &typed, &proposal.deny)?;
    finish(&mut lock);
    let file = LockFile::create(project, lock)?;
    note_draft(project, &file).map(|()| file)
}

/// Tells the oracle that a run which is under way did not write this draft.
pub fn note_draft(project: &Project, file: &LockFile) -> Result<()> {
    oracle::ask_if_any(project, &Request::Drafted { id: file.lock.id, text: file.text.clone() })
}
