//! `cdir worktree`: lists, syncs, merges and removes the locks' worktrees.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::{Freshness, LockStatus, WorktreeStage};
use cdir_runner::Tier;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::flags::{LockArg, Output};
use crate::oracle;
use crate::render::{self, Format, say, status};
use crate::run::{Judging, proof};
use crate::state::worktrees::Worktree;
use crate::tree::delivery;
use crate::tree::locks::choice;
use crate::tree::worktree::{SandboxedGit, merge, open};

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
    Ls(Output),
    /// Say where a lock's worktree is, and whether it can be merged
    #[command(after_help = "Example:\n  cdir worktree status IL-0001")]
    Status {
        #[command(flatten)]
        lock: LockArg,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Bring the base branch's new commits into the worktree, and judge it
    #[command(after_help = "Example:\n  cdir worktree sync IL-0001")]
    Sync {
        #[command(flatten)]
        lock: LockArg,
        /// How to print the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Merge verified work into its base branch, verifying it again if that has moved
    #[command(after_help = "Example:\n  cdir worktree merge IL-0001")]
    Merge(LockArg),
    /// Delete a lock's worktree; its reports are kept
    #[command(after_help = "Example:\n  cdir worktree remove IL-0001")]
    Remove {
        #[command(flatten)]
        lock: LockArg,
        /// Delete it even if it holds work that is not merged
        #[arg(long)]
        force: bool,
    },
}

pub fn main(project: &Project, args: &WorktreeArgs) -> Result<ExitCode> {
    let git = &SandboxedGit::new(project, proof::choose_tier(project, args.sandbox)?)?;
    if merge::was_cut_short(&git.checkout) {
        merge::take_turn(git)?;
    }
    let id_of = |lock: &LockArg| lock.or(&git.checkout, choice::open_or_last);
    match &args.command {
        WorktreeCommand::Ls(output) => ls(git, output.json)?,
        WorktreeCommand::Status { lock, json } => status(git, id_of(lock)?, *json)?,
        WorktreeCommand::Sync { lock, format } => {
            let (mut worktree, _claim) = open(git, id_of(lock)?, None)?;
            let report = worktree.sync(git, &worktree.tip(git)?, false)?;
            let judging = Judging { format: *format, ..Judging::default() };
            return super::conclude(&worktree.project()?, &report, &judging, true);
        }
        WorktreeCommand::Merge(lock) => {
            let (mut worktree, _claim) = open(git, id_of(lock)?, None)?;
            let _turn = merge::take_turn(git)?;
            worktree.merge(git)?;
        }
        WorktreeCommand::Remove { lock, force } => remove(git, id_of(lock)?, *force)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn remove(git: &SandboxedGit, id: LockId, force: bool) -> Result<()> {
    let checkout = &git.checkout;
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
        let is_safe = !unmerged || delivery::holds_all(git, &worktree)?;
        ensure!(is_safe, "{id} has work that is not merged; merge it, or drop it with --force");
        worktree.keep_ignored_work()?;
    }
    match worktree.keep_reports() {
        Err(error) if force => render::warn(&format!("its reports were not kept: {error:#}")),
        Err(error) if worktree.tree.exists() => return Err(error),
        _ => {}
    }
    worktree.delete()?;
    worktree.note(WorktreeStage::Removed)?;
    say(&format!("removed the worktree of {id}"))
}

struct State {
    status: LockStatus,
    base_moved: bool,
    unmerged: bool,
}

fn ls(git: &SandboxedGit, as_json: bool) -> Result<()> {
    let all = Worktree::all(&git.checkout)?.into_iter().map(|mut worktree| (look(&mut worktree, git), worktree));
    let text = if as_json {
        let all: Vec<_> = all.map(|(state, worktree)| to_json(&worktree, &state)).collect();
        render::json(json!({ "schemaVersion": 1, "worktrees": all }))
    } else {
        let lines: Vec<_> = all.map(|(state, worktree)| line(&worktree, &state)).collect();
        if lines.is_empty() { "No lock has a worktree.\n".into() } else { render::page(&lines) }
    };
    render::print(&text)
}

fn status(git: &SandboxedGit, id: LockId, as_json: bool) -> Result<()> {
    let mut worktree = Worktree::of(&git.checkout, id)?;
    worktree.ensure_exists()?;
    let state = look(&mut worktree, git)?;
    let mut lines: Vec<_> = state.status.reasons.iter().flat_map(|it| it.lines()).map(|it| format!("  {it}")).collect();
    lines.extend(next(&worktree, &state).map(|step| format!("Next: {step}")));
    let state = Ok(state);
    lines.insert(0, line(&worktree, &state));
    let text = render::page(&lines);
    render::print(&if as_json { render::json(to_json(&worktree, &state)) } else { text })
}

fn look(worktree: &mut Worktree, git: &SandboxedGit) -> Result<State> {
    worktree.follow_approval();
    let status = oracle::status(&worktree.project()?, Some(worktree.id))?.context("the lock is not approved")?;
    let tip = worktree.tip(git)?;
    let unmerged = status.freshness == Freshness::Busy || worktree.has_unmerged_work(git, &tip)?;
    Ok(State { status, base_moved: tip != worktree.record.base, unmerged })
}

fn is_merged(worktree: &Worktree, state: &State) -> bool {
    worktree.record.landing.is_some() && !state.unmerged
}

fn next(worktree: &Worktree, state: &State) -> Option<String> {
    let id = worktree.id;
    Some(match state.status.freshness {
        Freshness::Busy => return None,
        _ if is_merged(worktree, state) => format!("run `cdir worktree remove {id}`"),
        Freshness::Closed => format!("run `cdir worktree remove {id} --force`"),
        _ if state.status.is_verified() => format!("run `cdir worktree merge {id}`"),
        Freshness::Fresh | Freshness::NoBaseline => format!("run `cdir run {id} --worktree -- <command>`"),
        _ => format!("run `cdir worktree sync {id}`"),
    })
}

fn line(worktree: &Worktree, state: &Result<State>) -> String {
    let base = worktree.base_branch();
    let summary = match state {
        Err(error) => format!("{error:#}"),
        Ok(state) if is_merged(worktree, state) => format!("merged into {base}"),
        Ok(state) => {
            let freshness = json!(state.status.freshness);
            let moved = if state.base_moved { ", which has moved" } else { "" };
            format!("{}, {}, for {base}{moved}", state.status.status, freshness.as_str().unwrap_or_default())
        }
    };
    format!("{}  {summary}  {}", worktree.id, worktree.tree.display())
}

fn to_json(worktree: &Worktree, state: &Result<State>) -> Value {
    let mut value = match state {
        Err(error) => json!({ "lockId": worktree.id, "verified": false, "error": format!("{error:#}") }),
        Ok(state) => {
            let mut value = status::json(Some(&state.status));
            value["governs"] = Value::Null;
            value["baseMoved"] = state.base_moved.into();
            value["merged"] = is_merged(worktree, state).into();
            value["next"] = next(worktree, state).into();
            value
        }
    };
    value["path"] = worktree.tree.to_string_lossy().into();
    value["branch"] = worktree.own_branch().into();
    value["baseBranch"] = worktree.base_branch().into();
    value["baseCommit"] = worktree.record.base.as_str().into();
    value
}
