//! `budget.symbols`: where a lock lists symbols of a file, the rest of that file must stay as it is, imports aside.

use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_languages::extract;
use cdir_languages::parser::LARGEST_FILE;
use cdir_languages::symbols::Facts;
use cdir_policies::{Project, RepoPath};

use super::Touch;
use crate::change::git::Git;
use crate::records::Case;
use crate::store::{Entry, Kind, Store};

pub enum Trespass {
    /// The symbol, or the line, at which the file first differs.
    At(String),
    /// Why it cannot be told.
    Unknown(String),
}

pub(super) fn trespass(
    store: &Store,
    project: &Project,
    case: &Case,
    git: Option<&Git>,
    path: &RepoPath,
    touch: &Touch,
) -> Result<Option<Trespass>> {
    let root = project.prefix();
    let ids = case.lock.budget.symbols.iter().filter_map(|id| id.rsplit_once('#'));
    let names: Vec<&str> = ids.filter(|(file, _)| root.resolve(file) == *path).map(|(_, name)| name).collect();
    if names.is_empty() || names.contains(&"*") {
        return Ok(None);
    }
    if [touch.before, touch.after].iter().flatten().any(|entry| entry.size > LARGEST_FILE) {
        return Ok(Some(Trespass::Unknown("larger than 2 MiB".into())));
    }
    if [touch.before, touch.after].iter().flatten().any(|entry| entry.kind() == Kind::Unreadable) {
        return Ok(Some(Trespass::Unknown("unreadable".into())));
    }
    if touch.before.zip(touch.after).is_some_and(|(before, after)| before.mode != after.mode) {
        return Ok(Some(Trespass::At("its mode".into())));
    }
    let stored = |entry: Option<Entry>| entry.map_or(Ok(Vec::new()), |entry| store.bytes(entry.hash));
    let mut versions = vec![stored(touch.after)?];
    if let Some(git) = git {
        let blobs = touch.in_git.iter().map(|change| git.blob(&change.version?));
        versions.extend(blobs.map(Option::unwrap_or_default));
    }
    let before = stored(touch.before)?;
    Ok(versions.iter().find_map(|after| compare(path, &names, &before, after)))
}

fn compare(path: &RepoPath, names: &[&str], before: &[u8], after: &[u8]) -> Option<Trespass> {
    let [old, new] = [before, after]
        .map(|bytes| extract(path, bytes).unwrap_or_else(|| Facts::skipped("not in an indexed language")));
    if let Some(flaw) = old.flaw.as_ref().or(new.flaw.as_ref()) {
        return Some(Trespass::Unknown(flaw.clone()));
    }
    let (was, is) = (remainder(before, &old, names), remainder(after, &new, names));
    let first =
        (0..was.len().max(is.len())).find(|at| was.get(*at).map(|line| line.1) != is.get(*at).map(|line| line.1))?;
    let (facts, bytes, (offset, _)) =
        is.get(first).map_or_else(|| (&old, before, was[first]), |line| (&new, after, *line));
    let symbol = facts.symbols.iter().rfind(|symbol| symbol.bytes.contains(&offset));
    let line = || format!("line {}", bytes[..offset].find_iter("\n").count() + 1);
    Some(Trespass::At(symbol.map_or_else(line, |symbol| symbol.qualified.clone())))
}

/// The lines that are not blank, outside the listed symbols and the imports, each with the offset of its text.
fn remainder<'a>(bytes: &'a [u8], facts: &Facts, names: &[&str]) -> Vec<(usize, &'a [u8])> {
    let is_listed = |name: &str| names.contains(&name);
    let listed = facts.symbols.iter().filter(|symbol| is_listed(&symbol.qualified) || is_listed(&symbol.owner));
    let mut open: Vec<Range<usize>> =
        listed.map(|symbol| symbol.bytes.clone()).chain(facts.import_statements.clone()).collect();
    open.sort_by_key(|range| range.start);
    let (mut lines, mut at) = (Vec::new(), 0);
    for range in open.into_iter().chain(std::iter::once(bytes.len()..bytes.len())) {
        for line in bytes[at..range.start.max(at)].lines_with_terminator() {
            if !line.trim_ascii().is_empty() {
                lines.push((at + line.len() - line.trim_ascii_start().len(), line.trim_ascii_end()));
            }
            at += line.len();
        }
        at = at.max(range.end);
    }
    lines
}
