//! The supervisor: cdir's commands, and all that people read. It decides nothing about a change; the oracle does.

mod cli;
mod render;
mod sandbox;

use std::process::ExitCode;

use anyhow::bail;
use cdir_policies::Project;
use clap::Parser;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    cdir_runner::enter_if_helper();
    match Cli::try_parse().map(dispatch) {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            render::error(&format!("{error:#}"));
            ExitCode::FAILURE
        }
        Err(error) => cli::explain(&error),
    }
}

fn dispatch(cli: Cli) -> anyhow::Result<ExitCode> {
    let project = || Project::find(cli.root.as_deref());
    match cli.command {
        Command::Sandbox(args) => sandbox::command(&project()?, &args),
        Command::Lock(_) | Command::Run(_) | Command::Verify(_) | Command::Report(_) => {
            bail!("this command is not available in {}", project()?.root.display())
        }
    }
}
