//! `cdir hook`: answers an agent's or git's hook.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::agents::hook::{edit, pre_commit, stop};

#[derive(Debug, Args)]
pub struct HookArgs {
    #[command(subcommand)]
    event: Option<Event>,
}

#[derive(Debug, Subcommand)]
enum Event {
    /// Keep an agent from finishing until the work tree is verified
    #[command(after_help = "Example:\n  echo '{\"stop_hook_active\":false}' | cdir hook stop")]
    Stop,
    /// Check the staged change against the lock
    #[command(after_help = "Example:\n  cdir hook pre-commit")]
    PreCommit,
}

pub fn main(root: Option<&Path>, args: &HookArgs) -> Result<ExitCode> {
    let root = root.unwrap_or(Path::new("."));
    match args.event {
        None => Ok(edit::main(root)),
        Some(Event::Stop) => Ok(stop::main(root)),
        Some(Event::PreCommit) => pre_commit(root).map(|()| ExitCode::SUCCESS),
    }
}
