//! A lock's status: what it allows, whether its last verdict still matches the tree, and what to do next.

use cdir_protocol::{Freshness, LockStatus};
use serde_json::{Value, json};

use crate::scratch::is_inside_run;

const NO_LOCK: &str = "draft a lock with `cdir lock new`, and have it approved";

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
    let freshness = match status.freshness {
        Freshness::Fresh => ", and the verdict still matches the tree",
        Freshness::Stale => ", but the verdict is stale",
        _ if status.verdict.is_some() => ", but that does not speak for the present tree",
        _ => "",
    };
    let mut lines = vec![format!("{} is {}{freshness}", status.lock_id, status.status)];
    lines.extend(status.reasons.iter().flat_map(|reason| reason.lines()).map(|line| format!("  {line}")));
    lines.push(format!("Request: {}", status.utterance));
    let lists = [("Budget", &status.budget_files), ("Deny", &status.deny)].into_iter();
    lines.extend(lists.filter(|(_, list)| !list.is_empty()).map(|(name, list)| format!("{name}: {}", list.join(", "))));
    lines.extend((!status.governs).then(|| "The hooks do not answer from this lock.".into()));
    lines.extend(next(status).map(|step| format!("Next: {step}")));
    super::page(&lines)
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
        Freshness::Busy if is_inside_run() => format!("`cdir verify {id}` checks the work so far"),
        Freshness::Busy => "the verdict comes when that ends; `cdir status` then shows it".into(),
    })
}
