//! Finds the ignored files that were built from a source which the work changed or deleted. They are as old as the
//! baseline, so a test that loads one would pass whatever the work did to the source.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use cdir_languages::HARNESS;
use cdir_languages::dependencies::installed;
use cdir_policies::{RepoPath, ignored};

use crate::change::extras::Extras;
use crate::store::{Entry, Snapshot, Store};

/// Shorter words are in any program.
const SHORTEST_WORD: usize = 4;

/// A source as the baseline had it.
struct Changed<'a> {
    path: &'a RepoPath,
    words: HashSet<Vec<u8>>,
}

/// A plain copy of a changed source gets the new content. Other such output is taken out, and returned.
pub fn replace_stale(
    store: &Store,
    extras: &mut Extras,
    before: &Snapshot,
    now: &Snapshot,
) -> Result<BTreeSet<RepoPath>> {
    let sources = before.differences(now).into_iter().filter(|path| HARNESS.is_source(path));
    let sources: Vec<(&RepoPath, &Entry)> = sources
        .filter_map(|path| Some((path, before.get(path).filter(|old| old.is_file() && old.size > 0)?)))
        .collect();
    if sources.is_empty() {
        return Ok(BTreeSet::new());
    }
    let originals: HashMap<_, _> = sources.iter().map(|(path, old)| ((path.file_name(), old.hash), *path)).collect();
    let copies_in = |files: &Snapshot| -> Vec<(RepoPath, Option<Entry>)> {
        let original = |path: &RepoPath, entry: &Entry| originals.get(&(path.file_name(), entry.hash)).copied();
        let copies = files.iter().filter_map(|(path, entry)| Some((path, original(path, entry)?)));
        copies.map(|(path, source)| (path.clone(), now.get(source).copied())).collect()
    };
    let namesakes = copies_in(&extras.dependencies).into_iter();
    for (path, entry) in namesakes.filter(|(path, _)| installed().any(|kind| (kind.may_copy_project)(path))) {
        extras.dependencies.set(&path, entry);
    }
    let copies = copies_in(&extras.rest);
    copies.iter().for_each(|(path, entry)| extras.rest.set(path, *entry));
    let copies: HashSet<&RepoPath> = copies.iter().map(|(path, _)| path).collect();

    let outputs = extras.rest.iter().filter(|(path, entry)| entry.is_file() && !copies.contains(path));
    let outputs: Vec<_> = outputs.filter_map(|(path, entry)| Some((path, entry, made_from(path, entry)?))).collect();
    let is_input =
        |path: &RepoPath, kinds: &[&'static str]| kinds.iter().any(|kind| path.extension() == Some(kind.as_bytes()));
    let kinds: HashSet<&[&'static str]> = outputs.iter().map(|(_, _, kinds)| *kinds).collect();
    let mut changed = Vec::new();
    for (path, old) in sources.iter().filter(|(path, _)| kinds.iter().any(|kinds| is_input(path, kinds))) {
        changed.push(Changed { path, words: words(&store.bytes(old.hash)?).map(Vec::from).collect() });
    }

    let mut stale = BTreeSet::new();
    for (path, entry, kinds) in outputs {
        let inputs: Vec<&Changed> = changed.iter().filter(|source| is_input(source.path, kinds)).collect();
        if !inputs.is_empty() && is_built_from(path, &store.bytes(entry.hash)?, &inputs) {
            stale.insert(path.clone());
        }
    }
    stale.iter().for_each(|path| extras.rest.set(path, None));
    Ok(stale)
}

/// The extensions of the sources from which such a file is built.
fn made_from(path: &RepoPath, entry: &Entry) -> Option<&'static [&'static str]> {
    let is_program = path.extension().is_none() && entry.mode & 0o100 != 0;
    let row = ignored::BUILT_FROM.iter().find(|row| {
        is_program && row.programs || row.endings.iter().any(|ending| path.as_bytes().ends_with(ending.as_bytes()))
    });
    row.map(|row| row.sources)
}

/// A compiler keeps the source's name. A bundler or a linker keeps many of its words, and often its name among them.
fn is_built_from(output: &RepoPath, bytes: &[u8], sources: &[&Changed]) -> bool {
    let found: HashSet<&[u8]> = words(bytes).collect();
    sources.iter().any(|source| {
        let kept = source.words.iter().filter(|word| found.contains(&word[..])).count();
        let has_share = |percent: usize| kept > 0 && kept * 100 >= source.words.len() * percent;
        let stem = source.path.file_stem();
        let is_namesake = output.file_name().strip_prefix(stem.as_bytes()).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(b".") || rest.starts_with(b"_pb") || rest.starts_with(b"_grpc")
        });
        has_share(60) || (is_namesake || bytes.contains_str(source.path.file_name())) && has_share(1)
    })
}

fn words(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| word.len() >= SHORTEST_WORD)
}

/// Those whose source is gone. Few compilers remove them, so code that imports one would fail only in a fresh clone.
pub fn orphans(ignored: &Snapshot, before: &Snapshot, now: &Snapshot) -> BTreeSet<RepoPath> {
    let is_gone = |path: &RepoPath| !now.contains_key(path);
    let gone = before.differences(now).into_iter().filter(|path| is_gone(path));
    let mut sources: HashMap<String, Vec<&RepoPath>> = gone.map(|path| (path.file_stem(), Vec::new())).collect();
    if sources.is_empty() {
        return BTreeSet::new();
    }
    for path in before.keys() {
        sources.entry(path.file_stem()).and_modify(|named| named.push(path));
    }
    let is_orphan = |path: &&RepoPath| {
        let name = String::from_utf8_lossy(path.file_name());
        let stem = ignored::COMPILED_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_known_by_its_name_or_by_what_it_kept() {
        let text = b"export function double(amount: number) { return amount * FACTOR; }";
        let source = Changed { path: &"src/price.ts".into(), words: words(text).map(Vec::from).collect() };
        for (output, content, expected) in [
            ("lib/price.js", "exports.double = a => a * 2", true),
            ("lib/all.js", "// src/price.ts\nvar double = a => a * 2", true),
            ("lib/all.js", "function double(amount) { return amount * FACTOR }", true),
            ("config.local.js", "module.exports = function () { return { port: 1 } }", false),
            ("lib/prices.js", "exports.double = 1", false),
        ] {
            assert_eq!(is_built_from(&output.into(), content.as_bytes(), &[&source]), expected, "{output}: {content}");
        }
    }
}
