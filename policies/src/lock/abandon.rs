//! Marks a lock's text as abandoned, and keeps the rest as the owner laid it out.

use super::splice::{Addition, indent_of, places};
use super::{Assumption, Author, Lock, Status, with_status};
use crate::yaml::{self, FileError};

/// `text` with the status `abandoned`, and `reason` among its assumptions.
pub fn with_abandonment(text: &str, file: &str, reason: &str) -> Result<String, FileError> {
    let wanted = Lock { status: Status::Abandoned, ..Lock::parse(text, file)? };
    let note = Assumption { text: format!("abandoned: {reason}"), source: Author::User, confirmed: true };
    let quoted = yaml::quoted(&note.text);
    let item = Addition {
        flow: format!(r#"{{"text": {quoted}, "source": "user", "confirmed": true}}"#),
        block: vec![format!("- text: {quoted}"), "  source: user".into(), "  confirmed: true".into()],
    };
    let (text, list) = (&with_status(text, Status::Abandoned), item.under("assumptions", ['[', ']']));
    // Drafts have an empty list, which reads better as a block once it has an entry.
    let opened = &text.replacen("\nassumptions: []", "\nassumptions:", 1);
    let reads_back = |edited: &String| {
        Lock::parse(edited, file).is_ok_and(|mut lock| {
            let added = lock.assumptions.iter().position(|assumption| *assumption == note);
            added.map(|at| lock.assumptions.remove(at)).is_some() && lock == wanted
        })
    };
    (places(opened, "assumptions").map(|place| item.inside(opened, place)))
        .chain(places(text, "assumptions").map(|place| item.inside(text, place)))
        .chain(places(text, "createdAt").map(|(line, _)| list.as_lines(text, line, indent_of(&text[line..]))))
        .chain(text.find('{').map(|brace| list.after_bracket(text, brace)))
        .find(reads_back)
        .ok_or_else(|| FileError::new(file, "cannot add the reason; write `status` and `assumptions` as plain keys"))
}
