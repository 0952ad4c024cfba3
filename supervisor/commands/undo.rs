//! `cdir undo`: takes back what the work changed.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::{LockId, Project};
use cdir_protocol::undo::UndoOptions;
use clap::Args;

use super::flags::lock_id;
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

pub fn main(project: &Project, args: UndoArgs) -> Result<ExitCode> {
    let UndoArgs { id, dry_run, violations, keep_untracked, to_baseline, force } = args;
    let options = UndoOptions { id, dry_run, violations, keep_untracked, to_baseline, force };
    Ok(super::exit_code(undo::go_back(project, options, io::stdin().is_terminal())?.losses.is_empty()))
}
