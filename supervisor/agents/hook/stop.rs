//! The hook at the end of an agent's turn: is the work verified? It lets a mere answer end, and lets go after a few
//! refusals.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::{LockId, Project};
use cdir_protocol::{Gate, LockStatus, Question, Report, Verdict};
use serde_json::json;

use super::payload::{Dialect, Payload};
use super::{BLOCK, answer, folders, listed, message, place};
use crate::oracle::Asker;
use crate::render::{remedy, status};
use crate::scratch::{self, is_inside_run};

const MOST_BLOCKS: u64 = 3;

pub fn main(root: &Path) -> ExitCode {
    let payload = Payload::read().unwrap_or_default();
    let is_cursor = payload.dialect() == Dialect::Cursor;
    let let_go = |why: Option<String>| match why.map(|why| message(&format!("the work is NOT verified. {why}"))) {
        Some(text) => answer(Some(json!({ "systemMessage": text })), Some(&text), 0),
        None => answer(is_cursor.then(|| json!({})), None, 0),
    };
    let project = match place::project(folders(&payload, root).iter().map(PathBuf::as_path)) {
        Ok(Some(project)) if !payload.was_interrupted() => project,
        Ok(_) => return let_go(None),
        // There is no place to count in, and a refusal that is not counted could repeat for ever.
        Err(error) => return let_go(Some(remedy::for_owner(&error))),
    };
    let counter = counter(&project, payload.session());
    let mut lock = None;
    let unchecked = |error| Some(format!("The work could not be checked: {}", remedy::for_agent(&error)));
    let Some(missing) = what_is_missing(&project, &mut lock).unwrap_or_else(unchecked) else {
        _ = fs::remove_file(counter);
        return let_go(None);
    };
    match count(&counter, lock, payload.blocks_so_far()) {
        Ok(blocks) if blocks >= MOST_BLOCKS => let_go(Some(missing)),
        Ok(_) if is_cursor => answer(Some(json!({ "followup_message": message(&missing) })), None, 0),
        Ok(_) => answer(None, Some(&message(&missing)), BLOCK),
        Err(error) => let_go(Some(format!("{missing}\n{}", remedy::for_owner(&error)))),
    }
}

/// Also says which `lock` governs, as soon as that is known.
fn what_is_missing(project: &Project, lock: &mut Option<LockId>) -> Result<Option<String>> {
    let mut oracle = Asker::new(project)?;
    let Some(gate) = oracle.ask::<Option<Gate>>(Question::Edit(Vec::new()))? else { return Ok(None) };
    let id = *lock.insert(gate.lock_id);
    if is_inside_run() {
        if scratch::is_blocked() {
            return Ok(None);
        }
        // The verdict comes only after the agent has ended.
        let Some(report) = oracle.ask::<Option<Report>>(Question::CheckAnyWork)? else {
            return Ok(None);
        };
        let of_owner = report.owners_part().map(|text| format!("\n{text}")).unwrap_or_default();
        let reasons = listed(&[report.violations, Vec::from_iter(report.incomplete_reason)].concat()) + &of_owner;
        return Ok((report.verdict != Verdict::Passing).then(|| {
            format!("{id} would not be verified as the work stands:\n{reasons}\nNext: mend that; `cdir verify {id}` checks again. If you cannot, run `cdir blocked \"REASON\"`.")
        }));
    }
    let status =
        oracle.ask::<Option<LockStatus>>(Question::Status(Some(id)))?.context("the oracle has lost the lock")?;
    let mut has_work = || oracle.ask::<bool>(Question::HasWork(id));
    Ok((!status.is_verified() && has_work()?).then(|| {
        let next = status::next(&status).map(|step| format!("\nNext: {step}.")).unwrap_or_default();
        format!("{id} is not verified for the present tree:\n{}{next}", listed(&status.reasons))
    }))
}

/// The work can write its own count, and so only spare itself advice.
fn counter(project: &Project, session: &str) -> PathBuf {
    let name: String = session.chars().filter(char::is_ascii_alphanumeric).take(64).collect();
    scratch::of_run()
        .map_or_else(|| project.state_dir(), |folder| folder.join(scratch::TEMP))
        .join(format!("stops-{name}"))
}

/// Counts this stop, and returns how many were refused before it.
fn count(file: &Path, lock: Option<LockId>, said: Option<u64>) -> Result<u64> {
    let known = fs::read(file).ok().and_then(|bytes| serde_json::from_slice::<(Option<LockId>, u64)>(&bytes).ok());
    let counted = known.filter(|(of, _)| *of == lock || of.is_none() || lock.is_none()).map_or(0, |(_, stops)| stops);
    let before = refused_before(counted, said);
    fs::write(file, serde_json::to_vec(&(lock, before.saturating_add(1)))?)
        .with_context(|| format!("cannot count this stop in {}", file.display()))?;
    Ok(before)
}

/// From the hook's own count and what the agent `said`. Once the hook has let go, only an agent that says that a new
/// turn has begun is held again: two copies of the hook would otherwise take turns for ever.
fn refused_before(counted: u64, said: Option<u64>) -> u64 {
    let is_new_turn = counted > MOST_BLOCKS && said == Some(0);
    if is_new_turn { 0 } else { counted.max(said.unwrap_or_default()) }
}

#[test]
fn only_a_new_turn_after_the_hook_has_let_go_starts_the_count_again() {
    let cases = [(0, None), (0, Some(2)), (3, Some(0)), (4, None), (4, Some(1)), (4, Some(0))];
    assert_eq!(cases.map(|(counted, said)| refused_before(counted, said)), [0, 2, 3, 4, 4, 0]);
}
