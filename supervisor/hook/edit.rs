//! The hook before a tool call: may this edit go ahead?

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cdir_policies::Project;
use cdir_protocol::{BUSY, Gate, Question};
use serde_json::json;

use super::payload::{Dialect, Payload, is_agents_note};
use super::{BLOCK, answer, folders, gate, listed, message, place};
use crate::{remedy, undo};

const REMINDER: &str = "no active Vibe Check covers this edit, so nothing will verify it. Draft a lock with \
                        `cdir lock new` or the lock_draft tool, and have it approved first.";
/// How long a first edit waits for the baseline that a parallel one is taking.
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
    let unchecked = |error| Decision::Block(format!("cannot check this edit: {}", remedy::for_agent(&error)));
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
    let Some(targets) = payload.targets() else { return Ok(Decision::Allow) };
    let (folders, mut files) = (folders(payload, root), Vec::new());
    for target in targets {
        let path = folders[0].join(target.path);
        files.push(if target.is_removed { place::real_entry(&path)? } else { place::real(&path)? });
    }
    if files.is_empty() && payload.dialect() != Dialect::Plain {
        return Ok(Decision::Allow);
    }
    // A project below the agent's folder, or beside it, is found from the file.
    let starts = folders.iter().map(PathBuf::as_path).chain(files.iter().filter_map(|file| file.parent()));
    let Some(project) = place::project(starts)? else { return Ok(Decision::Remind) };
    files.retain(|file| file.starts_with(&project.tree) || !is_agents_note(file));

    let (question, start) = (Question::Edit(files.into_iter().map(Into::into).collect()), Instant::now());
    loop {
        let Some(gate) = gate(&project, question.clone())? else { return Ok(Decision::Remind) };
        if !gate.refusals.is_empty() {
            return Ok(Decision::Block(refusal(&gate)));
        }
        match if gate.needs_baseline { take_baseline(&project, &gate) } else { Ok(()) } {
            Err(error) if error.root_cause().to_string().starts_with(BUSY) && start.elapsed() < PATIENCE => {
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

/// After this edit it would be too late: scope is judged against the tree as it was before the work.
fn take_baseline(project: &Project, &Gate { lock_id: id, .. }: &Gate) -> Result<()> {
    undo::take_checkpoint(project, Some(id)).map(drop).with_context(|| format!("cannot take the baseline of {id}"))
}
