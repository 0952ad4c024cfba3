//! Counts the markers in source code that silence a linter, a type checker or coverage.

use std::collections::HashMap;

use cdir_languages::{has_test_syntax, language_of, parser};

use super::{short, suspicion};
use crate::checks::review::rules::{Marker, RULES};
use crate::checks::review::{Edit, Remark};

struct Mark<'a> {
    line: u32,
    /// Its line without the indent, by which it is known again after a move.
    text: &'a str,
    marker: &'a str,
}

pub fn review(edits: &[Edit]) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (&code, marker) in RULES.markers.iter().flat_map(|(code, all)| all.iter().map(move |marker| (code, marker))) {
        let mut departed = HashMap::new();
        let mut grown = Vec::new();
        for edit in edits {
            let [before, after] = [&edit.before, &edit.after].map(|text| marks(edit, text.as_deref(), marker));
            if after.len() > before.len() {
                grown.push((edit, after.len() - before.len(), without(after, &mut tally(&before))));
            } else {
                for mark in without(before, &mut tally(&after)) {
                    *departed.entry(mark.text).or_default() += 1;
                }
            }
        }
        for (edit, surplus, new) in grown {
            let arrived = new.len();
            let written = without(new, &mut departed);
            let more = surplus.saturating_sub(arrived - written.len());
            if let Some(first) = written.first()
                && more > 0
            {
                let others = if more > 1 { format!(", and {} more of its kind", more - 1) } else { String::new() };
                let text = format!("{} is new{others}", short(first.marker));
                remarks.push(suspicion(code, edit, Some(first.line), text));
            }
        }
    }
    remarks
}

fn tally<'a>(marks: &[Mark<'a>]) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    marks.iter().for_each(|mark| *counts.entry(mark.text).or_default() += 1);
    counts
}

/// Drops each mark that `known` still has a count for, and takes one off that count.
fn without<'a>(mut marks: Vec<Mark<'a>>, known: &mut HashMap<&'a str, usize>) -> Vec<Mark<'a>> {
    marks.retain(|mark| known.get_mut(mark.text).filter(|count| **count > 0).map(|count| *count -= 1).is_none());
    marks
}

fn marks<'a>(edit: &Edit, text: Option<&'a str>, marker: &Marker) -> Vec<Mark<'a>> {
    let applies = marker.extensions.is_empty()
        || marker.extensions.iter().any(|extension| Some(extension.as_bytes()) == edit.path.extension());
    let Some((language, text)) = language_of(&edit.path).zip(text) else { return Vec::new() };
    if !applies || !has_test_syntax(&edit.path) || !marker.pattern.is_match(text) {
        return Vec::new();
    }
    let Ok(tree) = parser::parse(&(language.grammar)(&edit.path), text.as_bytes()) else { return Vec::new() };
    let (mut marks, mut offsets) = (Vec::new(), Vec::new());
    let mut start = 0;
    for (line, source) in (1..).zip(text.split_inclusive('\n')) {
        // A minified file is one long line, which must not be compared once for each of its marks.
        let trimmed = source.trim();
        let known_by = &trimmed[..trimmed.floor_char_boundary(200)];
        for found in marker.pattern.find_iter(source) {
            offsets.push(start + found.start());
            marks.push(Mark { line, text: known_by, marker: found.as_str().trim_end_matches('(') });
        }
        start += source.len();
    }
    let counts = |kind: &str| {
        let in_text = ["string", "regex", "jsx_text"].iter().any(|text| kind.contains(text));
        !in_text && kind.contains("comment") != marker.code
    };
    let placed = marks.into_iter().zip(parser::kinds_at(tree.root_node(), &offsets));
    placed.filter(|(_, kind)| counts(kind)).map(|(mark, _)| mark).collect()
}
