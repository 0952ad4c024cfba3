//! `cdir lock new`, and the writing of a draft for MCP.

use anyhow::Result;
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::Draft;
use cdir_policies::{Checks, Lock, LockFile, Project, yaml};
use cdir_protocol::{Basis, Proposal, Reply, Request};

use super::approve::{activate, examine};
use super::{deny, holdout, life, standings, view};
use crate::cli::NewArgs;
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, print};

pub fn new(project: &Project, args: NewArgs) -> Result<()> {
    let utterance = args.words.join(" ");
    let basis = args
        .from_diff
        .map(Basis::Diff)
        .or_else(|| args.budget_files.is_empty().then(|| Basis::Words(utterance.clone())));
    let proposal = basis.map(|basis| propose(project, basis)).transpose()?.unwrap_or_default();
    let draft = Draft {
        utterance,
        goal: args.goal,
        keep: args.keep.concat(),
        deny: args.deny,
        budget_files: args.budget_files,
        max_files: args.max_files,
        max_lines: args.max_lines,
        max_attempts: args.max_attempts,
        verify_command: args.verify_command,
        no_verify_command: args.no_verify_command,
        verify_timeout_ms: args.verify_timeout,
        profile: args.profile,
        ..Draft::default()
    };
    let file = write_draft(project, draft, proposal.clone(), |_| ())?;
    let id = file.lock.id;
    print(&format!("drafted {id} → {}\n", file.name()))?;
    proposal.notes.iter().try_for_each(|note| print(&format!("  · {}\n", render::text(note))))?;
    if args.activate {
        return activate(project, &file);
    }
    print(&view::terms(&file.lock, &[]))?;
    print(&view::objections(&examine(project, &file).0))?;
    life::warn_of_other_locks(project, id);
    print(&format!("Read or edit the file, then approve it: cdir lock activate {id}\n"))
}

pub fn propose(project: &Project, basis: Basis) -> Result<Proposal> {
    match Oracle::start(project)?.ask(&Request::Propose(basis))? {
        Reply::Proposal(proposal) => Ok(proposal),
        _ => Err(unexpected()),
    }
}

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
    let approved = standings(project)?.into_iter().map(|standing| standing.id);
    let known = approved.chain(holdout::all(project)?.into_iter().map(|(id, _)| id));
    let id = LockFile::reserve_id(project, known.max())?;
    let mut lock = draft.into_lock(project, &TOOLCHAINS, id, format!("{:.3}", jiff::Timestamp::now()));
    deny::mend_drafted(project, &mut lock, &typed, &proposal.deny)?;
    finish(&mut lock);
    let file = LockFile::create(project, lock)?;
    note_draft(project, &file).map(|()| file)
}

/// Tells the oracle that a run which is under way did not write this draft.
pub fn note_draft(project: &Project, file: &LockFile) -> Result<()> {
    let drafted = Request::Drafted { id: file.lock.id, text: file.text.clone() };
    Oracle::start_if_any(project)?.map_or(Ok(()), |mut oracle| oracle.tell(&drafted))
}
