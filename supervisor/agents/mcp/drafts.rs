//! `lock_draft`, `lock_amend` and `lock_check`.

use anyhow::{Result, anyhow, ensure};
use cdir_policies::lock::{Checked, Draft};
use cdir_policies::{Lock, LockFile, LockId, Status};
use cdir_protocol::{Basis, Proposal, Request};
use serde_json::{Value, json};

use super::outcome::Outcome;
use super::tools::positive;
use super::worker::Job;
use crate::oracle::{self, Oracle};
use crate::scratch::is_inside_run;
use crate::tree::locks;

pub fn draft(Job { project, arguments, .. }: &Job) -> Result<Outcome> {
    let given = arguments.clone();
    let draft = Draft {
        utterance: given.utterance,
        goal: given.goal,
        keep: given.keep.unwrap_or_default(),
        deny: given.deny.unwrap_or_default(),
        budget_files: given.budget_files.unwrap_or_default(),
        max_files: positive(given.max_files),
        max_lines: positive(given.max_lines),
        verify_command: given.verify_command,
        no_verify_command: given.no_verify_command,
        verify_timeout_ms: positive(given.verify_timeout_ms),
        profile: given.profile.map(|name| name.parse().map_err(|error: String| anyhow!(error))).transpose()?,
        ..Draft::default()
    };
    let proposal: Proposal = Oracle::start(project)?.ask(&Request::Propose(Basis::Words(draft.utterance.clone())))?;
    let is_proposed = draft.budget_files.is_empty();
    let taken = if is_proposed { proposal.clone() } else { Proposal::default() };
    let file = locks::write_draft(project, draft, taken, |lock| {
        lock.accept = given.accept.unwrap_or_default();
        lock.verify_covers = given.verify_covers;
    })?;

    let mut checked = locks::examine(project, &file).0;
    checked.warnings.extend(locks::other_locks(project, file.lock.id));
    let mut data = described(&file, &checked);
    data["status"] = json!(file.lock.status);
    data["anchors"] = json!(proposal.anchors);
    data["anchorStrength"] = json!(proposal.strength);
    data["anchorDefense"] = json!(proposal.notes);
    data["proposedBudget"] = json!(proposal.budget_files);
    data["suggestedDeny"] = json!(proposal.deny);
    data["errors"] = json!(Some(&checked.errors).filter(|errors| !errors.is_empty()));
    data["warnings"] = json!(Some(&checked.warnings).filter(|warnings| !warnings.is_empty()));
    if is_proposed && proposal.budget_files.is_empty() {
        let files = proposal.anchors.iter().filter_map(|id| Some(id.rsplit_once('#')?.0));
        data["confidence"] = "low".into();
        data["confirmTerritory"] = json!(files.collect::<std::collections::BTreeSet<_>>());
        return Ok(
            Outcome::json(data).then("ask the person which files are meant, and set budgetFiles with lock_amend")
        );
    }
    Ok(Outcome::json(data).then(&next(file.lock.id, &checked)))
}

pub fn amend(job: &Job) -> Result<Outcome> {
    let project = &job.project;
    let file = job.lock()?;
    let given = job.arguments.clone();
    let id = file.lock.id;
    ensure!(
        file.lock.status == Status::Draft && oracle::standings(project)?.iter().all(|standing| standing.id != id),
        "{id} is no longer a draft, and only drafts can be amended; to change its terms, ask the person to edit {} \
         and approve it again",
        file.name()
    );
    let mut lock = file.lock.clone();
    lock.goal = given.goal.unwrap_or(lock.goal);
    lock.interpretation = given.interpretation.unwrap_or(lock.interpretation);
    lock.keep = given.keep.unwrap_or(lock.keep);
    lock.deny = given.deny.unwrap_or(lock.deny);
    lock.accept = given.accept.unwrap_or(lock.accept);
    lock.verify_command = if given.no_verify_command { None } else { given.verify_command.or(lock.verify_command) };
    lock.verify_covers = given.verify_covers.or(lock.verify_covers);
    lock.verify_timeout_ms = positive(given.verify_timeout_ms).or(lock.verify_timeout_ms);
    lock.budget.files = given.budget_files.unwrap_or(lock.budget.files);
    lock.budget.max_files = positive(given.max_files).unwrap_or(lock.budget.max_files);
    lock.budget.max_lines = positive(given.max_lines).unwrap_or(lock.budget.max_lines);
    if lock != file.lock {
        let text = lock.to_yaml();
        Lock::parse(&text, &file.name())?;
        file.set_text(&text)?;
    }

    let file = job.lock()?;
    locks::note_draft(project, &file)?;
    let checked = locks::examine(project, &file).0;
    let mut data = described(&file, &checked);
    data["ok"] = checked.errors.is_empty().into();
    Ok(Outcome::json(data).then(&next(id, &checked)))
}

pub fn check(job: &Job) -> Result<Outcome> {
    let id = job.arguments.id()?;
    let Checked { errors, warnings } = if is_inside_run() {
        let standing = oracle::running(&job.project)?;
        ensure!(standing.id == id, "only {}, which is being run, can be checked", standing.id);
        locks::standing::examine_running(&job.project, &standing)?
    } else {
        locks::examine(&job.project, &job.lock()?).0
    };
    Ok(Outcome::json(json!({ "lockId": id, "ok": errors.is_empty(), "errors": errors, "warnings": warnings })))
}

fn described(file: &LockFile, checked: &Checked) -> Value {
    let lock = &file.lock;
    json!({
        "lockId": lock.id,
        "path": file.name(),
        "budget": lock.budget,
        "deny": lock.deny,
        "keep": lock.keep,
        "accept": lock.accept,
        "verifyCommand": lock.verify_command,
        "verifyCovers": lock.verify_covers,
        "verifyTimeoutMs": lock.verify_timeout_ms,
        "errors": checked.errors,
        "warnings": checked.warnings,
    })
}

fn next(id: LockId, checked: &Checked) -> String {
    match checked.errors.is_empty() {
        true => format!("show the person these terms, change them with lock_amend if need be, then lock_activate {id}"),
        false => format!("mend the errors with lock_amend, then lock_activate {id}"),
    }
}
