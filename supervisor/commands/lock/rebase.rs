//! `cdir lock rebase`: moves a lock's baseline to the work tree as it is now.

use anyhow::Result;
use cdir_policies::{LockFile, Project, Status};
use cdir_protocol::Request;
use clap::Args;

use crate::commands::flags::{LockArg, TierFlag};
use crate::oracle::{Oracle, marks};
use crate::render::{self, print};
use crate::run::proof;
use crate::tree::{locks, put_back};

#[derive(Debug, Args)]
pub struct RebaseArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Accept all that has changed so far; it will not be judged
    #[arg(long, required = true)]
    accept_current: bool,
    #[command(flatten)]
    tier: TierFlag,
}

pub fn main(project: &Project, args: &RebaseArgs) -> Result<()> {
    let id = LockFile::find(project, args.lock.id)?.lock.id;
    let mut oracle = Oracle::start_judge(project, proof::choose_tier(project, args.tier.sandbox)?)?;
    put_back::control_files(&mut oracle)?;
    let notes: Vec<String> = oracle.ask(&Request::Rebase { id })?;
    marks::leave(&mut oracle, id)?;
    notes.iter().for_each(|note| render::warn(note));
    locks::record_status(project, id, Status::Active);
    print(&format!("{id} is rebased: its baseline is the tree as it is now, and only later changes are judged\n"))
}
