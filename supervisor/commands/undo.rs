//! `cdir checkpoint`, `diff` and `undo`: save the work tree, show what has changed since, and take that back.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::secrets::MARK;
use cdir_policies::{LockId, Project};
use cdir_protocol::Request;
use cdir_protocol::undo::{UndoOptions, UndoRequest};
use clap::Args;

use super::flags::lock_id;
use crate::oracle::Oracle;
use crate::render::patch::Masked;
use crate::render::{self, say};
use crate::tree::locks::choice;
use crate::tree::undo;

#[derive(Debug, Args)]
pub struct UndoArgs {
    /// The lock whose work to take back [default: the last run, undo or checkpoint]
    #[arg(value_parser = lock_id)]
    pub id: Option<LockId>,
    /// Print the plan and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Restore only the files that broke the lock's scope
    #[arg(long)]
    pub violations: bool,
    /// Keep the files, refs and stashes that the work made
    #[arg(long)]
    pub keep_untracked: bool,
    /// Take back all that changed since the lock's baseline, your own edits too
    #[arg(long)]
    pub to_baseline: bool,
    /// Do not ask before taking back an edit that came after the work
    #[arg(long)]
    pub force: bool,
}

pub fn undo(project: &Project, args: UndoArgs) -> Result<ExitCode> {
    let UndoArgs { id, dry_run, violations, keep_untracked, to_baseline, force } = args;
    let project = &match id {
        Some(id) => choice::site(project, id)?,
        None if violations || to_baseline => project.clone(),
        None => undo::place_of_last(project)?,
    };
    let options = UndoOptions { id, dry_run, violations, keep_untracked, to_baseline, force };
    Ok(super::exit_code(undo::go_back(project, options, io::stdin().is_terminal())?.losses.is_empty()))
}

pub fn checkpoint(project: &Project, id: Option<LockId>) -> Result<()> {
    undo::take_checkpoint(project, id)?.iter().try_for_each(|note| say(note))
}

pub fn diff(project: &Project, id: LockId) -> Result<ExitCode> {
    let mut oracle = Oracle::start(&choice::site(project, id)?)?;
    let files: usize = oracle.ask(&Request::Undo(UndoRequest::Diff(id)))?;
    let mut out = io::stdout();
    let mut code = ExitCode::SUCCESS;
    let mut screen =
        if out.is_terminal() { Some(Masked::new(&oracle.ask(&Request::Secrets(Some(id)))?)) } else { None };
    for file in 0..files {
        match oracle.ask::<Vec<u8>>(&Request::Undo(UndoRequest::Patch(file))) {
            Ok(patch) if let Some(screen) = &mut screen => screen.show(&patch)?,
            Ok(patch) => match out.write_all(&patch) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written.context("cannot write the diff")?,
            },
            Err(error) => code = render::fail(&error),
        }
    }
    if screen.is_some_and(|screen| screen.has_masked) {
        render::warn(&format!("secrets are shown as {MARK}; in a pipe, as in `cdir diff {id} | cat`, it is exact"));
    }
    Ok(code)
}
