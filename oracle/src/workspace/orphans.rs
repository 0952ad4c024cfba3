//! Finds the ignored files that were compiled from a source which the work deleted. Few compilers remove them, so
//! code that still imports one would pass here and fail in a fresh clone.

use std::collections::{BTreeSet, HashMap};

use cdir_policies::{IGNORED, RepoPath};

use crate::store::Snapshot;

pub fn orphans(ignored: &Snapshot, before: &Snapshot, now: &Snapshot) -> BTreeSet<RepoPath> {
    let is_gone = |path: &RepoPath| !now.contains_key(path);
    let gone = before.keys().filter(|path| is_gone(path));
    let mut sources: HashMap<String, Vec<&RepoPath>> = gone.map(|path| (path.file_stem(), Vec::new())).collect();
    if sources.is_empty() {
        return BTreeSet::new();
    }
    for path in before.keys() {
        sources.entry(path.file_stem()).and_modify(|named| named.push(path));
    }
    let is_orphan = |path: &&RepoPath| {
        let name = String::from_utf8_lossy(path.file_name());
        let stem = IGNORED.compiled_endings.iter().find_map(|ending| name.strip_suffix(ending.as_str()));
        // Of several `index.ts`, the source is one of those whose folders are most like the compiled file's.
        let named = stem.and_then(|stem| sources.get(stem)).into_iter().flatten();
        named.max_by_key(|source| (likeness(path, source), is_gone(source))).is_some_and(|source| is_gone(source))
    };
    ignored.keys().filter(is_orphan).cloned().collect()
}

/// How many folders two paths share at the start and at the end, and how close their depths are.
fn likeness(a: &RepoPath, b: &RepoPath) -> (usize, isize) {
    fn folders(path: &RepoPath) -> impl DoubleEndedIterator<Item = &std::ffi::OsStr> {
        path.as_path().parent().into_iter().flatten()
    }
    let start = folders(a).zip(folders(b)).take_while(|(a, b)| a == b).count();
    let end = folders(a).rev().zip(folders(b).rev()).take_while(|(a, b)| a == b).count();
    (start + end, -(folders(a).count().abs_diff(folders(b).count()) as isize))
}
