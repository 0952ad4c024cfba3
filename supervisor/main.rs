//! The supervisor: cdir's commands, and all that people read. It decides nothing about a change; the oracle does.
//!
//! Each of `commands`, `agents`, `run`, `tree`, `oracle`, `state`, `render` and `scratch` uses only those after it.

mod agents;
mod commands;
mod oracle;
mod render;
mod run;
mod scratch;
mod state;
mod tree;

use std::env;
use std::process::ExitCode;

use crate::agents::mcp::worker;
use crate::tree::worktree::steps;

fn main() -> ExitCode {
    cdir_runner::enter_if_helper();
    // cdir starts itself again in these roles.
    let served = match env::args_os().nth(1).unwrap_or_default().to_str() {
        Some(oracle::ROLE) => oracle::serve(cdir_oracle::serve),
        Some(oracle::receipts::ROLE) => oracle::serve(cdir_oracle::serve_receipts),
        Some(worker::ROLE) => worker::serve(),
        Some(steps::ROLE) => steps::serve(),
        _ => return commands::main(),
    };
    served.map_or_else(|error| render::fail(&error), |()| ExitCode::SUCCESS)
}
