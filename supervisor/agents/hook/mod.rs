//! Hooks: each turns an agent's or git's call into a question for the oracle, and the answer into their terms.

mod edit;
mod payload;
mod place;
mod stop;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use cdir_protocol::{Gate, Question};
use clap::Subcommand;
use serde_json::Value;

use crate::{oracle, render};

/// The exit code by which every agent's hooks refuse.
const BLOCK: u8 = 2;
/// Agents cut long feedback short.
const MOST_REASONS: usize = 10;

#[derive(Debug, Subcommand)]
pub enum Event {
    /// Keep an agent from finishing until the work tree is verified
    #[command(after_help = "Example:\n  echo '{\"stop_hook_active\":false}' | cdir hook stop")]
    Stop,
    /// Check the staged change against the lock
    #[command(after_help = "Example:\n  cdir hook pre-commit")]
    PreCommit,
}

pub fn main(root: &Path, event: Option<Event>) -> Result<ExitCode> {
    match event {
        None => Ok(edit::main(root)),
        Some(Event::Stop) => Ok(stop::main(root)),
        Some(Event::PreCommit) => pre_commit(root).map(|()| ExitCode::SUCCESS),
    }
}

fn pre_commit(root: &Path) -> Result<()> {
    let Some(project) = place::project([root])? else { return Ok(()) };
    // `git commit -a` and `git commit PATH` commit another index than the usual one.
    let index = std::env::var_os("GIT_INDEX_FILE").filter(|file| !file.is_empty());
    match oracle::question(&project, Question::Staged(index.map(|file| project.tree.join(file).into())))? {
        Some(Gate { lock_id: id, refusals, .. }) if !refusals.is_empty() => bail!(
            "the staged change breaks {id}:\n{}\nUnstage that, or ask the owner to widen the lock. If the lock is \
             no longer wanted, the owner can close it with `cdir lock abandon {id} --reason TEXT`.",
            listed(&refusals)
        ),
        _ => Ok(()),
    }
}

/// The payload's folders. `--root` or the current folder counts only if it names none.
fn folders(payload: &payload::Payload, root: &Path) -> Vec<PathBuf> {
    let named: Vec<PathBuf> = payload.folders().map(Into::into).collect();
    if named.is_empty() { vec![root.into()] } else { named }
}

/// One reason to a line.
fn listed(reasons: &[String]) -> String {
    let more = reasons.len().checked_sub(MOST_REASONS).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let shown = reasons.iter().take(MOST_REASONS).chain(&more);
    shown.map(|reason| format!("- {}", render::text(reason))).collect::<Vec<_>>().join("\n")
}

/// Escapes a text for an agent, which may show it in a terminal.
fn message(text: &str) -> String {
    format!("codedirector: {}", render::lines(text).join("\n"))
}

/// The exit code carries the decision even if nobody reads the rest.
fn answer(stdout: Option<Value>, stderr: Option<&str>, code: u8) -> ExitCode {
    _ = stdout.map(|json| writeln!(io::stdout(), "{json}"));
    _ = stderr.map(|text| writeln!(io::stderr(), "{text}"));
    ExitCode::from(code)
}
