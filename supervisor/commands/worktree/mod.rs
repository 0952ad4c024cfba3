//! `cdir worktree`: lists, syncs, merges and removes the locks' worktrees.

mod view;

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::WorktreeStage;
use cdir_runner::Tier;
use clap::{Args, Subcommand};

use super::flags::{LockArg, Output};
use crate::render::{Format, say};
use crate::run::{Judging, proof};
use crate::state::worktrees::Worktree;
use crate::tree::worktree::{SandboxedGit, merge, open};

#[derive(Debug, Args)]
pub struct WorktreeArgs {
    /// The sandbox tier for git and the checks [default: the strongest that works here]
    #[arg(long, global = true, value_name = "TIER", env = "CDIR_SANDBOX")]
    sandbox: Option<Tier>,
    #[command(subcommand)]
    command: WorktreeCommand,
}

#[derive(Debug, Subcommand)]
enum WorktreeCommand {
    /// List the locks that have a worktree
    #[command(after_help = "Example:\n  cdir worktree ls --json")]
    Ls(Output),
    /// Say where a lock's worktree is, and whether it can be merged
    #[command(after_help = "Example:\n  cdir worktree status IL-0001")]
    Status {
        #[command(flatten)]
        lock: LockArg,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Bring the base branch's new commits into the worktree, and judge it
    #[command(after_help = "Example:\n  cdir worktree sync IL-0001")]
    Sync {
        #[command(flatten)]
        lock: LockArg,
        /// How to print the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Merge verified work into its base branch, verifying it again if that has moved
    #[command(after_help = "Example:\n  cdir worktree merge IL-0001")]
    Merge(LockArg),
    /// Delete a lock's worktree, with its reports
    #[command(after_help = "Example:\n  cdir worktree remove IL-0001")]
    Remove {
        #[command(flatten)]
        lock: LockArg,
        /// Delete it even if it holds work that is not merged
        #[arg(long)]
        force: bool,
    },
}

pub fn main(project: &Project, args: &WorktreeArgs) -> Result<ExitCode> {
    let git = &SandboxedGit::new(project, proof::choose_tier(project, args.sandbox)?)?;
    if merge::was_cut_short(&git.checkout) {
        merge::take_turn(git)?;
    }
    match &args.command {
        WorktreeCommand::Ls(output) => view::ls(git, output.json)?,
        WorktreeCommand::Status { lock, json } => view::status(git, lock.id, *json)?,
        WorktreeCommand::Sync { lock, format } => {
            let (mut worktree, _claim) = open(git, lock.id, None)?;
            let report = worktree.sync(git, &worktree.tip(git)?, false)?;
            let judging = Judging { format: *format, ..Judging::default() };
            return super::conclude(&worktree.project()?, &report, &judging, true);
        }
        WorktreeCommand::Merge(lock) => {
            let (mut worktree, _claim) = open(git, lock.id, None)?;
            let _turn = merge::take_turn(git)?;
            worktree.merge(git)?;
        }
        WorktreeCommand::Remove { lock, force } => remove(git, lock.id, *force)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn remove(git: &SandboxedGit, id: LockId, force: bool) -> Result<()> {
    let checkout = &git.checkout;
    let _claim = Worktree::claim(checkout, id)?;
    let worktree = if force { Worktree::unread(checkout, id) } else { Worktree::of(checkout, id)? };
    if !(force && worktree.folder().exists()) {
        worktree.ensure_exists()?;
    }
    if !force && worktree.tree.exists() {
        let unmerged = match worktree.tip(git).and_then(|tip| worktree.has_unmerged_work(git, &tip)) {
            Ok(unmerged) => unmerged,
            Err(error) => bail!("cannot tell whether {id} is merged ({error:#}); --force drops it all the same"),
        };
        ensure!(!unmerged, "{id} has work that is not merged; merge it, or drop it with --force");
    }
    worktree.delete()?;
    worktree.note(WorktreeStage::Removed)?;
    say(&format!("removed the worktree of {id}"))
}
