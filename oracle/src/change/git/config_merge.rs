//! Merges two edits of one git config file, keeping its comments and layout.

use std::collections::BTreeSet;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use similar::{ChangeTag, TextDiff};

use super::control::settings;

/// What an edit did at one line of the base, or at its end.
#[derive(Clone, Default)]
struct Edit<'a> {
    inserted_before: Vec<&'a [u8]>,
    deleted: bool,
}

/// `now` with the change from `base` to `other` made too. `None` unless the result has exactly those settings.
pub fn merge(base: &[u8], now: &[u8], other: &[u8]) -> Option<Vec<u8>> {
    let set = |text: &[u8]| settings(text).map(BTreeSet::<BString>::from_iter);
    let (in_base, in_now, in_other) = (set(base)?, set(now)?, set(other)?);
    let wanted = &(&in_now - &(&in_base - &in_other)) | &(&in_other - &in_base);
    if wanted == in_now {
        return Some(now.into());
    }
    let base: Vec<_> = base.lines_with_terminator().collect();
    let mut lines = Vec::new();
    for (at, (ours, theirs)) in edits(&base, now).iter().zip(&edits(&base, other)).enumerate() {
        let is_same = ours.inserted_before == theirs.inserted_before;
        let (our_keys, our_sections) = split(&ours.inserted_before);
        let (their_keys, their_sections) = split(if is_same { &[] } else { &theirs.inserted_before });
        lines.extend([our_keys, their_keys, our_sections, their_sections].concat());
        lines.extend(base.get(at).filter(|_| !ours.deleted && !theirs.deleted));
    }
    let mut merged = Vec::new();
    for line in lines {
        merged.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            merged.push(b'\n');
        }
    }
    (set(&merged)? == wanted).then_some(merged)
}

fn edits<'a>(base: &[&'a [u8]], text: &'a [u8]) -> Vec<Edit<'a>> {
    let lines: Vec<_> = text.lines_with_terminator().collect();
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(base, &lines);
    let (mut edits, mut at) = (vec![Edit::default(); base.len() + 1], 0);
    for change in diff.iter_all_changes() {
        if change.tag() == ChangeTag::Insert {
            edits[at].inserted_before.push(change.value());
        } else {
            edits[at].deleted = change.tag() == ChangeTag::Delete;
            at += 1;
        }
    }
    edits
}

/// The lines that belong to the section above them, and those from the first new section on.
fn split<'a, 'b>(lines: &'b [&'a [u8]]) -> (&'b [&'a [u8]], &'b [&'a [u8]]) {
    lines.split_at(lines.iter().position(|line| line.trim_ascii_start().starts_with(b"[")).unwrap_or(lines.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_stays_in_its_section_or_there_is_no_merge() {
        let merged = |now: &str, other: &str| {
            merge(b"[core]\n\tbare = false\n", now.as_bytes(), other.as_bytes()).map(BString::from)
        };
        let other = "[core]\n\tbare = false\n\tpager = less\n";
        let both = format!("{other}[user]\n\tname = A\n");
        assert_eq!(merged("[core]\n\tbare = false\n[user]\n\tname = A", other).unwrap(), both);
        assert_eq!(merged(&both, other).unwrap(), both);
        assert_eq!(merged("[user]\n\tbare = false\n", other), None);
    }
}
