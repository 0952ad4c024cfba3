//! `cdir worktree ls` and `status`.

use anyhow::{Context, Result};
use cdir_policies::LockId;
use cdir_protocol::{Freshness, LockStatus};
use serde_json::{Value, json};

use crate::oracle;
use crate::render::{self, status};
use crate::state::worktrees::Worktree;
use crate::tree::worktree::SandboxedGit;

struct State {
    status: LockStatus,
    base_moved: bool,
    unmerged: bool,
}

pub fn ls(git: &SandboxedGit, as_json: bool) -> Result<()> {
    let all = Worktree::all(&git.checkout)?.into_iter().map(|worktree| (look(&worktree, git), worktree));
    let text = if as_json {
        let all: Vec<_> = all.map(|(state, worktree)| to_json(&worktree, &state)).collect();
        render::json(json!({ "schemaVersion": 1, "worktrees": all }))
    } else {
        let lines: Vec<_> = all.map(|(state, worktree)| line(&worktree, &state)).collect();
        if lines.is_empty() { "No lock has a worktree.\n".into() } else { render::page(&lines) }
    };
    render::print(&text)
}

pub fn status(git: &SandboxedGit, id: LockId, as_json: bool) -> Result<()> {
    let worktree = Worktree::of(&git.checkout, id)?;
    worktree.ensure_exists()?;
    let state = look(&worktree, git)?;
    let mut lines: Vec<_> = state.status.reasons.iter().flat_map(|it| it.lines()).map(|it| format!("  {it}")).collect();
    lines.extend(next(&worktree, &state).map(|step| format!("Next: {step}")));
    let state = Ok(state);
    lines.insert(0, line(&worktree, &state));
    let text = render::page(&lines);
    render::print(&if as_json { render::json(to_json(&worktree, &state)) } else { text })
}

fn look(worktree: &Worktree, git: &SandboxedGit) -> Result<State> {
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
