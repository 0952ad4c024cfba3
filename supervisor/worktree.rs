//! `cdir run --worktree` and `cdir worktree`: a lock's work in a tree of its own, merged only when it is verified.

mod furnish;
mod git;
mod merge;
mod moved;
mod place;
mod view;

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::worktree::Origin;
use cdir_policies::{LockId, Project};
use cdir_protocol::{Request, WorktreeStage};
use cdir_runner::Tier;
use clap::{Args, Subcommand};

use self::git::Git;
pub use self::moved::{follow_checkout, has_any};
use self::place::Worktree;
use crate::cli::{RunArgs, lock_id};
use crate::oracle::Oracle;
use crate::render::{Format, say};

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
    Ls {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say where a lock's worktree is, and whether it can be merged
    #[command(after_help = "Example:\n  cdir worktree status IL-0001")]
    Status {
        /// The lock, such as IL-0001
        #[arg(value_parser = lock_id)]
        id: LockId,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Bring the base branch's new commits into the worktree, and judge it
    #[command(after_help = "Example:\n  cdir worktree sync IL-0001")]
    Sync {
        /// The lock, such as IL-0001
        #[arg(value_parser = lock_id)]
        id: LockId,
        /// How to print the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Merge verified work into its base branch, verifying it again if that has moved
    #[command(after_help = "Example:\n  cdir worktree merge IL-0001")]
    Merge {
        /// The lock, such as IL-0001
        #[arg(value_parser = lock_id)]
        id: LockId,
    },
    /// Delete a lock's worktree, with its reports
    #[command(after_help = "Example:\n  cdir worktree remove IL-0001")]
    Remove {
        /// The lock, such as IL-0001
        #[arg(value_parser = lock_id)]
        id: LockId,
        /// Delete it even if it holds work that is not merged
        #[arg(long)]
        force: bool,
    },
}

pub fn main(project: &Project, args: &WorktreeArgs) -> Result<ExitCode> {
    let checkout = &checkout_of(project)?;
    let git = &Git::new(checkout, args.sandbox)?;
    if merge::was_cut_short(checkout) {
        merge::take_turn(checkout, git)?;
    }
    match args.command {
        WorktreeCommand::Ls { json } => view::ls(checkout, git, json),
        WorktreeCommand::Status { id, json } => view::status(checkout, git, id, json),
        WorktreeCommand::Sync { id, format } => {
            let (mut worktree, _claim) = open(checkout, git, id, None)?;
            let report = worktree.sync(git, &worktree.tip(git)?, false)?;
            crate::run::conclude(&worktree.project()?, &report, Some(format))
        }
        WorktreeCommand::Merge { id } => {
            let (mut worktree, _claim) = open(checkout, git, id, None)?;
            let _turn = merge::take_turn(checkout, git)?;
            worktree.merge(git)
        }
        WorktreeCommand::Remove { id, force } => remove(checkout, git, id, force),
    }
}

/// `cdir run --worktree`.
pub fn run(project: &Project, args: &RunArgs) -> Result<ExitCode> {
    let checkout = &checkout_of(project)?;
    let (mut worktree, _claim) = open(checkout, &Git::new(checkout, args.judging.sandbox)?, args.id, Some(args))?;
    // What an earlier merge found says nothing of the work that comes now.
    (worktree.record.verifying, worktree.record.landing) = (false, None);
    worktree.save()?;
    // A reader of stderr that has gone is no reason to stop.
    _ = writeln!(io::stderr(), "worktree of {}: {}", args.id, crate::render::text(&worktree.tree.to_string_lossy()));
    crate::run::run(&worktree.project()?, args)
}

fn checkout_of(project: &Project) -> Result<Project> {
    Ok(Origin::of(project)?.map_or_else(|| project.clone(), |origin| origin.checkout))
}

/// Claims the worktree and brings it up to the lock's approval. Only a run makes one.
fn open(checkout: &Project, git: &Git, id: LockId, run: Option<&RunArgs>) -> Result<(Worktree, File)> {
    let approved = place::approved(checkout, id)?;
    let claim = Worktree::claim(checkout, id)?;
    let mut worktree = Worktree::of(checkout, id)?;
    furnish::redirect_variables(&checkout.tree, &worktree.tree)?;
    if let Some(args) = run.filter(|_| !worktree.exists()) {
        Oracle::start(checkout)?.tell(&Request::MayBranch(id))?;
        let hidden = args.grants.layers(checkout, Some(&approved))?.merged().hide;
        worktree.create(git, &hidden).with_context(|| format!("cannot make a worktree for {id}"))?;
    }
    worktree.ensure_exists()?;
    worktree.note(WorktreeStage::InUse)?;
    worktree.finish_sync(git)?;
    worktree.hand_over(&approved.lock)?;
    Ok((worktree, claim))
}

fn remove(checkout: &Project, git: &Git, id: LockId, force: bool) -> Result<ExitCode> {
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
    say(&format!("removed the worktree of {id}")).map(|()| ExitCode::SUCCESS)
}
