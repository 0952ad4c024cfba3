//! The hook before a tool call: takes the lock's baseline before the first, and says whether an edit may go ahead.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cdir_policies::Project;
use cdir_protocol::{Cause, Gate, Question, Refusal};
use serde_json::json;

use super::payload::{Dialect, Payload};
use super::{BLOCK, answer, folders, listed, message, place};
use crate::oracle;
use crate::render::remedy;
use crate::scratch::is_inside_run;
use crate::tree::undo;

const REMINDER: &str = "no active Vibe Check covers this edit, so nothing will verify it. Draft a lock with \
                        `cdir lock new` or the lock_draft tool, and have it approved first.";
/// How long a first call waits for the baseline that a parallel one is taking.
const PATIENCE: Duration = Duration::from_secs(30);

enum Decision {
    Allow,
    Remind,
    Block(String),
}

pub fn main(root: &Path) -> ExitCode {
    let payload = Payload::read();
    let dialect = payload.as_ref().map_or(Dialect::Strict, Payload::dialect);
    let decision = payload.and_then(|payload| decide(&payload, root));
    let unchecked = |error| Decision::Block(format!("cannot check this call: {}", remedy::for_agent(&error)));
    match (decision.unwrap_or_else(unchecked), dialect) {
        (Decision::Block(reason), _) => {
            let reason = message(&reason);
            let json = (dialect == Dialect::Plain).then(|| json!({ "decision": "deny", "reason": reason }));
            answer(json, Some(&reason), BLOCK)
        }
        (Decision::Allow, Dialect::Cursor) => answer(Some(json!({ "permission": "allow" })), None, 0),
        (Decision::Allow, _) => ExitCode::SUCCESS,
        (Decision::Remind, _) => {
            let text = message(REMINDER);
            let context = json!({ "hookEventName": "PreToolUse", "additionalContext": text });
            let json = match dialect {
                Dialect::Plain => json!({ "decision": "allow", "message": text, "hookSpecificOutput": context }),
                Dialect::Strict => json!({ "hookSpecificOutput": context }),
                Dialect::Cursor => json!({ "permission": "allow", "agent_message": text }),
            };
            answer(Some(json), None, 0)
        }
    }
}

fn decide(payload: &Payload, root: &Path) -> Result<Decision> {
    let Some(tool) = payload.tool().filter(|tool| !tool.is_cdirs()) else { return Ok(Decision::Allow) };
    match check(payload, root, tool.is_mcp() && payload.dialect() != Dialect::Plain) {
        // An agent that cannot even read could not tell the owner what is wrong.
        Err(_) if tool.only_reads() => Ok(Decision::Allow),
        decision => decision,
    }
}

/// A server's tool may take a path `on_any_machine`, so only an absolute one in the work tree counts.
fn check(payload: &Payload, root: &Path, on_any_machine: bool) -> Result<Decision> {
    let folders = folders(payload, root);
    let targets = payload.targets();
    let mut files = Vec::new();
    let is_named_edit = targets.is_some() && payload.dialect() == Dialect::Plain;
    for target in targets.into_iter().flatten().filter(|target| !on_any_machine || target.path.starts_with('/')) {
        let path = folders[0].join(target.path);
        files.push(if target.is_removed { place::real_entry(&path)? } else { place::real(&path)? });
    }
    let is_edit = is_named_edit || !files.is_empty();
    // A run has its baseline.
    if !is_edit && is_inside_run() {
        return Ok(Decision::Allow);
    }
    let without_lock = if is_edit && !on_any_machine { Decision::Remind } else { Decision::Allow };
    // A project below the agent's folder, or beside it, is found from the file.
    let starts = folders.iter().map(PathBuf::as_path).chain(files.iter().filter_map(|file| file.parent()));
    let Some(project) = place::project(starts)? else { return Ok(without_lock) };
    files.retain(|file| file.starts_with(&project.tree) || !on_any_machine && !place::is_agents_note(file));

    let question = Question::Edit(files.into_iter().map(Into::into).collect());
    let start = Instant::now();
    loop {
        let Some(gate) = oracle::question::<Option<Gate>>(&project, question.clone())? else { return Ok(without_lock) };
        if !gate.refusals.is_empty() {
            return Ok(Decision::Block(refusal(&gate)));
        }
        match if gate.needs_baseline { take_baseline(&project, &gate) } else { Ok(()) } {
            Err(error) if Refusal::of(&error).cause == Some(Cause::Busy) && start.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(100));
            }
            taken => return taken.map(|()| Decision::Allow),
        }
    }
}

fn refusal(Gate { lock_id: id, utterance, refusals, .. }: &Gate) -> String {
    format!(
        "{id} (\"{}\") does not allow this edit:\n{}\nStay inside the lock, or stop and ask its owner to widen or \
         abandon it.",
        crate::render::text(utterance),
        listed(refusals)
    )
}

/// After this call it would be too late: scope is judged against the tree as it was before the work.
fn take_baseline(project: &Project, &Gate { lock_id: id, .. }: &Gate) -> Result<()> {
    undo::take_checkpoint(project, Some(id)).map(drop).with_context(|| format!("cannot take the baseline of {id}"))
}
