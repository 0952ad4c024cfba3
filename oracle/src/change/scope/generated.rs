//! The changed files that no person writes, and that therefore cost a budget nothing or little.

use std::collections::HashSet;
use std::io::Read;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_languages::dependencies::format_of;
use cdir_policies::{ENV_SAMPLES, RepoPath};
use gix::glob::{Pattern, pattern::Case, wildmatch};

use super::{Comparison, Touches};
use crate::change::baseline::Present;
use crate::store::{Entry, Snapshot, text_of};

const MARKS: [&str; 2] = ["@generated", "do not edit"];
/// A mark counts in this many bytes at the start.
const HEAD: u64 = 400;
const LOCKFILE_ENDINGS: [&str; 6] = [".lock", ".lockb", ".lockfile", ".resolved", "go.sum", "go.work.sum"];

/// Lockfiles, and what the baseline calls generated. The work's own word does not count.
pub(super) fn among<'t>(comparison: &Comparison, touches: &'t Touches) -> Result<HashSet<&'t RepoPath>> {
    let (store, before) = (comparison.store, &comparison.present.before);
    let mut rules = Vec::new();
    for (file, entry) in before.named(".gitattributes") {
        for line in text_of(store, Some(entry))?.lines() {
            let mut words = line.split_whitespace();
            let pattern = words.next().and_then(|word| Pattern::from_bytes(word.as_bytes()));
            let setting = words.find(|word| word.contains("linguist-generated"));
            let is_set = |setting| matches!(setting, "linguist-generated" | "linguist-generated=true");
            rules.extend(pattern.zip(setting).map(|(pattern, setting)| (file.parent(), pattern, is_set(setting))));
        }
    }
    let mut generated = HashSet::new();
    for (path, touch) in touches {
        let applies = |(folder, pattern, _): &&(RepoPath, Pattern, bool)| {
            path.below(folder).is_some_and(|rest| {
                let name = rest.rfind_byte(b'/').map(|slash| slash + 1);
                let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
                pattern.matches_repo_relative_path(rest.into(), name, Some(false), Case::Sensitive, mode)
            })
        };
        let mut head = Vec::new();
        if let Some(old) = touch.before.filter(Entry::is_file) {
            store.reader(old.hash)?.take(HEAD).read_to_end(&mut head)?;
        }
        let is_marked = MARKS.iter().any(|mark| head.to_ascii_lowercase().contains_str(mark));
        if is_lockfile(path) || is_marked || rules.iter().rfind(applies).is_some_and(|(.., is_set)| *is_set) {
            generated.insert(path);
        }
    }
    Ok(generated)
}

pub(super) fn is_lockfile(path: &RepoPath) -> bool {
    let ends_so = LOCKFILE_ENDINGS.iter().any(|ending| path.as_bytes().ends_with(ending.as_bytes()));
    format_of(path).is_some_and(|format| format.is_lockfile() || ends_so)
}

/// Each new `.env` that is a plain copy of the baseline's sample beside it. `watched` are the baseline's ignored files.
pub fn copied_samples(Present { before, tree, .. }: &Present, watched: &Snapshot) -> Snapshot {
    let is_copy = |(path, entry): &(&RepoPath, &Entry)| {
        let mut samples = ENV_SAMPLES.iter().filter_map(|name| before.get(&path.parent().join(name)));
        !before.contains_key(*path)
            && !watched.contains_key(*path)
            && samples.any(|sample| sample.is_file() && entry.is_file() && sample.hash == entry.hash)
    };
    tree.watched.named(".env").chain(tree.files.named(".env")).filter(is_copy).collect()
}
