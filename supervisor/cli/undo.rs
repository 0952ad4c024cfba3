//! The command line of `checkpoint`, `undo`, `diff` and `gc`.

use std::path::PathBuf;

use cdir_policies::LockId;
use clap::{Args, Subcommand};

use super::{LockArg, lock_id};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum UndoCommand {
    /// Save the work tree and git's data, for undo to return to
    #[command(after_help = "Example:\n  cdir checkpoint IL-0001")]
    Checkpoint {
        /// Also take this lock's baseline, unless it has one
        #[arg(value_parser = lock_id)]
        id: Option<LockId>,
    },
    /// Take back what a lock's runs changed, or the last run or undo
    #[command(after_help = "Example:\n  cdir undo IL-0001 --dry-run")]
    Undo(UndoArgs),
    /// Show how the work tree differs from a lock's baseline
    #[command(after_help = "Example:\n  cdir diff IL-0001 > change.patch")]
    Diff(LockArg),
    /// Drop old checkpoints, and the state of repositories that have been gone for a year
    #[command(after_help = "Example:\n  cdir gc --dry-run")]
    Gc(GcArgs),
}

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

#[derive(Debug, Args)]
pub struct GcArgs {
    /// Say what would happen and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Drop nothing; take over the state that this project had at its old place
    #[arg(long, value_name = "OLD_PATH")]
    pub moved_from: Option<PathBuf>,
    /// Drop only the state of the repository that was at this path, now
    #[arg(long, value_name = "OLD_PATH", conflicts_with = "moved_from")]
    pub drop: Vec<PathBuf>,
}
