//! `cdir worktree ls` and `status`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::{LockId, Project};
use cdir_protocol::{Freshness, LockStatus};
use serde_json::{Value, json};

use super::git::Git;
use super::place::Worktree;
use crate::{render, status};

struct Seen {
    status: LockStatus,
    base_moved: bool,
    unmerged: bool,
}

pub fn ls(checkout: &Project, git: &Git, as_json: bool) -> Result<ExitCode> {
    let all = Worktree::all(checkout)?.into_iter().map(|worktree| (look(&worktree, git), worktree));
    let text = if as_json {
        let all: Vec<_> = all.map(|(seen, worktree)| to_json(&worktree, &seen)).collect();
        render::json(json!({ "schemaVersion": 1, "worktrees": all }))
    } else {
        let lines: Vec<_> = all.map(|(seen, worktree)| line(&worktree, &seen)).collect();
        if lines.is_empty() { "No lock has a worktree.\n".into() } else { render::page(&lines) }
    };
    render::print(&text).map(|()| ExitCode::SUCCESS)
}

pub fn status(checkout: &Project, git: &Git, id: LockId, as_json: bool) -> Result<ExitCode> {
    let worktree = Worktree::of(checkout, id)?;
    worktree.ensure_exists()?;
    let seen = look(&worktree, git)?;
    let mut lines: Vec<_> = seen.status.reasons.iter().flat_map(|it| it.lines()).map(|it| format!("  {it}")).collect();
    lines.extend(next(&worktree, &seen).map(|step| format!("Next: {step}")));
    let seen = Ok(seen);
    lines.insert(0, line(&worktree, &seen));
    let text = render::page(&lines);
    render::print(&if as_json { render::json(to_json(&worktree, &seen)) } else { text }).map(|()| ExitCode::SUCCESS)
}

fn look(worktree: &Worktree, git: &Git) -> Result<Seen> {
    let status = status::ask(&worktree.project()?, Some(worktree.id))?.context("the lock is not approved")?;
    let tip = worktree.tip(git)?;
    let unmerged = status.freshness == Freshness::Busy || worktree.has_unmerged_work(git, &tip)?;
    Ok(Seen { status, base_moved: tip != worktree.record.base, unmerged })
}

fn is_merged(worktree: &Worktree, seen: &Seen) -> bool {
    worktree.record.landing.is_some() && !seen.unmerged
}

fn next(worktree: &Worktree, seen: &Seen) -> Option<String> {
    let id = worktree.id;
    Some(match seen.status.freshness {
        Freshness::Busy => return None,
        _ if is_merged(worktree, seen) => format!("run `cdir worktree remove {id}`"),
        Freshness::Closed => format!("run `cdir worktree remove {id} --force`"),
        _ if seen.status.is_verified() => format!("run `cdir worktree merge {id}`"),
        Freshness::Fresh | Freshness::NoBaseline => format!("run `cdir run {id} --worktree -- <command>`"),
        _ => format!("run `cdir worktree sync {id}`"),
    })
}

fn line(worktree: &Worktree, seen: &Result<Seen>) -> String {
    let base = worktree.base_branch();
    let state = match seen {
        Err(error) => format!("{error:#}"),
        Ok(seen) if is_merged(worktree, seen) => format!("merged into {base}"),
        Ok(seen) => {
            let (freshness, moved) =
                (json!(seen.status.freshness), if seen.base_moved { ", which has moved" } else { "" });
            format!("{}, {}, for {base}{moved}", seen.status.status, freshness.as_str().unwrap_or_default())
        }
    };
    format!("{}  {state}  {}", worktree.id, worktree.tree.display())
}

fn to_json(worktree: &Worktree, seen: &Result<Seen>) -> Value {
    let mut value = match seen {
        Err(error) => json!({ "lockId": worktree.id, "verified": false, "error": format!("{error:#}") }),
        Ok(seen) => {
            let mut value = status::json(Some(&seen.status));
            value["governs"] = Value::Null;
            value["baseMoved"] = seen.base_moved.into();
            value["merged"] = is_merged(worktree, seen).into();
            value["next"] = next(worktree, seen).into();
            value
        }
    };
    value["path"] = worktree.tree.to_string_lossy().into();
    value["branch"] = worktree.own_branch().into();
    value["baseBranch"] = worktree.base_branch().into();
    value["baseCommit"] = worktree.record.base.as_str().into();
    value
}
