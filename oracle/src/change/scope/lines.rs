//! How many lines a change adds and deletes. An edited line is two; a moved file costs only its edits.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_languages::diff::diff;
use cdir_policies::RepoPath;
use similar::{DiffTag, DiffableStr};

use super::Touches;
use crate::change::git::Git;
use crate::store::{Entry, Store, bytes_of};

/// A larger file is not compared: all its lines count.
pub const LARGEST_DIFF: u64 = 8 << 20;
/// How many pairs of a deleted and a new file are compared in search of a rename with edits.
const MOST_PAIRS: usize = 400;

#[derive(Default)]
pub struct Lines {
    pub by_path: HashMap<RepoPath, u64>,
    /// The new names of moved files.
    pub renamed: HashSet<RepoPath>,
}

pub(super) fn count(store: &Store, git: Option<&Git>, touches: &Touches) -> Result<Lines> {
    let (mut lines, mut deleted, mut added) = (Lines::default(), Vec::new(), Vec::new());
    for (path, touch) in touches {
        let count = match (touch.in_git.first(), git) {
            (Some(change), Some(git)) if !touch.in_tree() => {
                let version = change.version.and_then(|version| git.blob(&version)).unwrap_or_default();
                difference(&bytes_of(store, touch.before.as_ref().filter(|it| it.size <= LARGEST_DIFF))?, &version)
            }
            _ => between(store, touch.before, touch.after)?,
        };
        lines.by_path.insert(path.clone(), count);
        match (touch.before, touch.after) {
            (Some(entry), None) => deleted.push((path, entry)),
            (None, Some(entry)) => added.push((path, entry)),
            _ => {}
        }
    }

    let mut by_content: HashMap<_, Vec<_>> = HashMap::new();
    deleted.iter().for_each(|(path, entry)| by_content.entry(entry.hash).or_default().push(*path));
    let mut moves: Vec<_> =
        added.iter().filter_map(|(new, entry)| Some((0, by_content.get_mut(&entry.hash)?.pop()?, *new))).collect();
    let same: HashSet<_> = moves.iter().flat_map(|(_, old, new)| [*old, *new]).collect();
    deleted.retain(|(path, _)| !same.contains(path));
    added.retain(|(path, _)| !same.contains(path));

    let few = deleted.len() * added.len() <= MOST_PAIRS;
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    added.iter().for_each(|new| by_name.entry(if few { &[][..] } else { new.0.file_name() }).or_default().push(new));
    for (old, before) in &deleted {
        let candidates =
            by_name.get(if few { &[][..] } else { old.file_name() }).filter(|found| few || found.len() <= 4);
        for (new, after) in candidates.into_iter().flatten() {
            let edits = between(store, Some(*before), Some(*after))?;
            if 2 * edits < lines.by_path[*old] + lines.by_path[*new] {
                moves.push((edits, old, new));
            }
        }
    }
    moves.sort();
    let mut sources = HashSet::new();
    for (edits, old, new) in moves {
        if !lines.renamed.contains(new) && sources.insert(old) {
            lines.by_path.extend([(old.clone(), 0), (new.clone(), edits)]);
            lines.renamed.insert(new.clone());
        }
    }
    Ok(lines)
}

fn between(store: &Store, before: Option<Entry>, after: Option<Entry>) -> Result<u64> {
    let both = || before.into_iter().chain(after).filter(Entry::is_file);
    if before.map(|entry| entry.hash) == after.map(|entry| entry.hash) {
        return Ok(0);
    }
    if both().all(|entry| entry.size <= LARGEST_DIFF) {
        return Ok(difference(&bytes_of(store, before.as_ref())?, &bytes_of(store, after.as_ref())?));
    }
    let mut count = 0;
    for entry in both() {
        let mut reader = BufReader::with_capacity(1 << 16, store.reader(entry.hash)?);
        if !is_binary(reader.fill_buf()?) {
            while reader.skip_until(b'\n')? > 0 {
                count += 1;
            }
        }
    }
    Ok(count)
}

pub fn difference(before: &[u8], after: &[u8]) -> u64 {
    // Text does not escape the count by gaining a NUL.
    if [before, after].iter().all(|bytes| bytes.is_empty() || is_binary(bytes)) {
        return 0;
    }
    let ops = diff(&before.tokenize_lines(), &after.tokenize_lines(), Duration::from_secs(5));
    let edits = ops.iter().filter(|op| op.tag() != DiffTag::Equal);
    edits.map(|op| (op.old_range().len() + op.new_range().len()) as u64).sum()
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0) && !bytes.is_utf8()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_counted_as_git_counts_them() {
        assert_eq!(difference(b"a\nb\nc\n", b"a\nB\nc\n"), 2);
        assert_eq!(difference(b"", b"a\nb\n"), 2);
        assert_eq!(difference(b"", b"\x89PNG\n\0\n"), 0);
    }

    #[test]
    fn a_nul_does_not_hide_lines() {
        assert_eq!(difference(b"a\n", b"a\n//\0\xff\nb\n"), 2);
        assert_eq!(difference(b"", b"//\0\nb\n"), 2);
    }
}
