//! `cdir verify`, `report` and `status`: a lock's verdict, made anew, reused if the tree is the same, or only looked up.

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::{LockId, Project};
use cdir_protocol::Request;
use clap::Args;

use super::flags::{LockArg, lock_id, positive};
use crate::oracle::{self, Oracle};
use crate::render::{self, status};
use crate::run::{self, Judging};

#[derive(Debug, Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    pub lock: LockArg,
    /// How long a test command may take, instead of the lock's verifyTimeoutMs
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub test_timeout: Option<u64>,
    #[command(flatten)]
    pub judging: Judging,
}

pub fn verify(project: &Project, args: &VerifyArgs) -> Result<ExitCode> {
    let report = run::judge(project, &args.judging)?.verdict(args.lock.id, false, args.test_timeout)?;
    super::conclude(project, &report, &args.judging, true)
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub lock: LockArg,
    /// Run the checks again even if the tree has not changed
    #[arg(long)]
    pub reverify: bool,
    /// Show the report that this attempt ended in, counting from 1; nothing is run or written
    #[arg(long, value_name = "N", conflicts_with_all = ["reverify", "claims"])]
    pub attempt: Option<usize>,
    #[command(flatten)]
    pub judging: Judging,
}

pub fn report(project: &Project, args: &ReportArgs) -> Result<ExitCode> {
    let report = match args.attempt {
        Some(attempt) => Oracle::start(project)?.ask(&Request::Recorded { id: args.lock.id, attempt })?,
        None => run::judge(project, &args.judging)?.verdict(args.lock.id, !args.reverify, None)?,
    };
    super::conclude(project, &report, &args.judging, true)
}

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// The lock [default: the one that the hooks answer from]
    #[arg(value_parser = lock_id)]
    id: Option<LockId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn status(project: &Project, args: &StatusArgs) -> Result<()> {
    let found = oracle::status(project, args.id)?;
    render::print(&if args.json { render::json(status::json(found.as_ref())) } else { status::text(found.as_ref()) })
}
