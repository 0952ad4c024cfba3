//! Reviews what surrounds the tests: settings, scripts, snapshots and markers that silence a check.

mod markers;
mod scripts;
mod settings;
mod snapshots;
#[cfg(test)]
mod tests;

use cdir_policies::{Code, RepoPath};

use super::rules::RULES;
use super::{Change, Edit, Remark};

pub fn review(change: &Change) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = change.unmerged.iter().map(conflict).collect();
    remarks.extend(change.edits.iter().flat_map(by_path));
    remarks.extend(change.edits.iter().filter_map(workflow));
    remarks.extend(settings::review(change.edits));
    remarks.extend(scripts::review(change));
    remarks.extend(markers::review(change.edits));
    remarks.extend(snapshots::review(change.edits));
    remarks
}

fn conflict(path: &RepoPath) -> Remark {
    Remark { path: path.clone(), ..Remark::clear(Code::UnmergedPath, "git's index holds a conflict") }
}

/// Never clear: whether these may change is for the scope check to say.
fn by_path(edit: &Edit) -> impl Iterator<Item = Remark> {
    let listed = RULES.paths.iter().filter(|(_, files)| files.has(&edit.path)).map(|(code, _)| *code);
    let codes = listed.chain(edit.denied.then_some(Code::ProtectedPathChanged));
    codes.map(|code| suspicion(code, edit, None, format!("the file {}", fate(edit))))
}

/// A new workflow takes no check away.
fn workflow(edit: &Edit) -> Option<Remark> {
    let before = if RULES.workflows.has(&edit.path) { edit.before.as_deref()? } else { return None };
    let after = edit.after.as_deref().unwrap_or_default();
    let escapes = &RULES.workflow_escapes;
    let (line, text) = match escapes.find_iter(after).nth(escapes.find_iter(before).count()) {
        Some(escape) => {
            (Some(line_at(after, escape.start())), format!("the workflow gained {}", short(escape.as_str())))
        }
        None => (first_difference(edit), format!("the workflow {}", fate(edit))),
    };
    Some(suspicion(Code::CiWorkflowChanged, edit, line, text))
}

fn fate(edit: &Edit) -> &'static str {
    match (&edit.before, &edit.after) {
        (None, _) => "is new",
        (_, None) => "is gone",
        _ => "changed",
    }
}

fn suspicion(code: Code, edit: &Edit, line: Option<u32>, text: String) -> Remark {
    Remark { code, path: edit.path.clone(), line, test: None, text, clear: false }
}

fn line_at(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u32 + 1
}

/// The line of `key`'s last part, looked for below its parents, or the line below that which holds `value`.
fn line_of_key(text: &str, key: &str, value: &str) -> Option<u32> {
    let mut at = 0;
    for part in key.split('.') {
        at += text[at..].find(part)?;
    }
    at += text[at..].find(value).unwrap_or_default();
    Some(line_at(text, at))
}

fn first_difference(edit: &Edit) -> Option<u32> {
    let (before, after) = (edit.before.as_deref()?, edit.after.as_deref().filter(|text| !text.is_empty())?);
    let same = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    Some(line_at(after, same.min(after.len() - 1)))
}

/// The start of a user's text, quoted for a remark.
fn short(text: &str) -> String {
    let text = cdir_policies::sandbox::redact(text.trim_start_matches(cdir_languages::settings::COMPUTED));
    let start = &text[..text.floor_char_boundary(80)];
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
}
