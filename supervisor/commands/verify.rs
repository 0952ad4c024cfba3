//! `cdir verify`: judges the work tree as it is now.

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::Project;
use clap::Args;

use super::flags::{LockArg, positive};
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

pub fn main(project: &Project, args: &VerifyArgs) -> Result<ExitCode> {
    let report = run::judge(project, &args.judging)?.verdict(args.lock.id, false, args.test_timeout)?;
    super::conclude(project, &report, &args.judging, true)
}
