//! Merges two sets of edits to one text, line by line.

use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

/// What becomes of two edits of which one ends where the other starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Touching {
    /// As in git.
    Conflicts,
    Merges,
}

/// `None` if the edits conflict, or a version is binary.
pub fn merged(versions: [&[u8]; 3], touching: Touching) -> Option<Vec<u8>> {
    if versions.iter().any(|bytes| bytes[..bytes.len().min(8000)].contains(&0)) {
        return None;
    }
    let [old, ours, theirs] = versions.map(lines);
    let mut all = [edits(&old, &ours), edits(&old, &theirs)].concat();
    all.sort_by_key(|(at, _)| (at.start, at.end));
    all.dedup();
    let is_apart = |one: &Range<usize>, next: &Range<usize>| {
        one.end < next.start || one.end == next.start && touching == Touching::Merges && one != next
    };
    if !all.windows(2).all(|pair| is_apart(&pair[0].0, &pair[1].0)) {
        return None;
    }
    let (mut merged, mut done) = (Vec::new(), 0);
    for (at, new) in all {
        merged.extend(old[done..at.start].iter().copied().chain(new));
        done = at.end;
    }
    merged.extend(&old[done..]);
    // A last line with no line end would run into what the other side put after it.
    merged.iter().rev().skip(1).all(|line| line.ends_with(b"\n")).then(|| merged.concat())
}

pub fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.lines_with_terminator().collect()
}

/// Each run of old lines that was replaced, in order, with what replaced it.
pub fn edits<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Vec<(Range<usize>, Vec<&'a [u8]>)> {
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let (mut edits, mut at) = (Vec::<(Range<usize>, Vec<&[u8]>)>::new(), 0);
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        let end = at + op.old_range().len();
        if op.tag() != DiffTag::Equal {
            let (start, earlier) =
                edits.pop_if(|(last, _)| last.end == at).map_or((at, Vec::new()), |(at, it)| (at.start, it));
            edits.push((start..end, [&earlier, &new[op.new_range()]].concat()));
        }
        at = end;
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merge(old: &str, ours: &str, theirs: &str, touching: Touching) -> Option<String> {
        merged([old, ours, theirs].map(str::as_bytes), touching).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn edits_merge_unless_they_overlap() {
        assert_eq!(merge("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Touching::Conflicts).unwrap(), "A\nb\nC\n");
        assert_eq!(merge("a\n", "A\n", "a\nb\n", Touching::Merges).unwrap(), "A\nb\n");
        assert_eq!(merge("a\n", "A\n", "a\nb\n", Touching::Conflicts), None);
        assert_eq!(merge("a\n", "a\nb\n", "a\nc\n", Touching::Merges), None);
        assert_eq!(merge("a\n", "A", "a\nb\n", Touching::Merges), None);
    }
}
