//! `cdir status`: what a lock allows, and whether its last verdict still matches the tree.

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::{LockId, Project};
use cdir_protocol::{Freshness, LockStatus, Question, Reply};
use clap::Args;
use serde_json::{Value, json};

use crate::cli::lock_id;
use crate::oracle::{Oracle, unexpected};
use crate::render;

const NO_LOCK: &str = "draft a lock with `cdir lock new`, and have it approved";

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// The lock [default: the one that the hooks answer from]
    #[arg(value_parser = lock_id)]
    id: Option<LockId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(project: &Project, args: &StatusArgs) -> Result<ExitCode> {
    let status = ask(project, args.id)?;
    render::print(&if args.json { render::json(json(status.as_ref())) } else { text(status.as_ref()) })?;
    Ok(ExitCode::SUCCESS)
}

/// `None` if no lock is approved.
pub fn ask(project: &Project, id: Option<LockId>) -> Result<Option<LockStatus>> {
    match Oracle::question(project, Question::Status(id))? {
        Reply::Status(status) => Ok(status.map(|status| *status)),
        _ => Err(unexpected()),
    }
}

pub fn json(status: Option<&LockStatus>) -> Value {
    let mut value = status.map_or_else(|| json!({}), |status| json!(status));
    value["schemaVersion"] = 1.into();
    value["fresh"] = status.is_some_and(|status| status.freshness == Freshness::Fresh).into();
    value["verified"] = status.is_some_and(LockStatus::is_verified).into();
    value["next"] = status.map_or(Some(NO_LOCK.into()), next).into();
    value
}

/// Escaped, and ending in a newline.
pub fn text(status: Option<&LockStatus>) -> String {
    let Some(status) = status else { return format!("No lock is approved.\nNext: {NO_LOCK}\n") };
    let (id, state) = (status.lock_id, status.status);
    let freshness = match status.freshness {
        Freshness::Fresh => ", and the verdict still matches the tree",
        Freshness::Stale => ", but the verdict is stale",
        _ if status.verdict.is_some() => ", but that does not speak for the present tree",
        _ => "",
    };
    let mut lines = vec![format!("{id} is {state}{freshness}")];
    lines.extend(status.reasons.iter().flat_map(|reason| reason.lines()).map(|line| format!("  {line}")));
    lines.push(format!("Request: {}", status.utterance));
    let lists = [("Budget", &status.budget_files), ("Deny", &status.deny)].into_iter();
    lines.extend(lists.filter(|(_, list)| !list.is_empty()).map(|(name, list)| format!("{name}: {}", list.join(", "))));
    lines.extend((!status.governs).then(|| "The hooks do not answer from this lock.".into()));
    lines.extend(next(status).map(|step| format!("Next: {step}")));
    render::page(&lines)
}

/// The step that leads towards "verified".
pub fn next(status: &LockStatus) -> Option<String> {
    let id = status.lock_id;
    Some(match status.freshness {
        Freshness::Closed => return None,
        Freshness::Fresh if status.is_verified() => return None,
        Freshness::Fresh => format!("mend that, then run `cdir verify {id}`; `cdir report {id}` has the details"),
        Freshness::Stale | Freshness::Unjudged => format!("run `cdir verify {id}`"),
        Freshness::NoBaseline => format!(
            "do the work with `cdir run {id} -- <command>`; or run `cdir checkpoint {id}`, edit, and run \
             `cdir verify {id}`. Take back any edit made so far first, since a baseline accepts it unjudged"
        ),
        Freshness::BaselineLost => "that is for the lock's owner to settle; an agent should stop and ask".into(),
        Freshness::Edited => format!("restore the lock's file, or have its owner run `cdir lock activate {id}`"),
        Freshness::Busy if crate::channel::is_inside() => format!("`cdir verify {id}` checks the work so far"),
        Freshness::Busy => "the verdict comes when that ends; `cdir status` then shows it".into(),
    })
}
