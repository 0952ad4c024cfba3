//! `cdir report`: shows a lock's Change Report.

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::Project;
use cdir_protocol::Request;
use clap::Args;

use super::flags::LockArg;
use crate::oracle::Oracle;
use crate::run::{self, Judging};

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

pub fn main(project: &Project, args: &ReportArgs) -> Result<ExitCode> {
    let report = match args.attempt {
        Some(attempt) => Oracle::start(project)?.ask(&Request::Recorded { id: args.lock.id, attempt })?,
        None => run::judge(project, &args.judging)?.verdict(args.lock.id, !args.reverify, None)?,
    };
    super::conclude(project, &report, &args.judging, true)
}
