//! Builds the replay: the baseline's tests and harness, with only the work's product code laid over them.

mod examples;
mod inline;
mod kinship;
mod manifest;
mod roles;
mod scripts;

use std::ops::Range;

use anyhow::Result;
use cdir_policies::RepoPath;

pub use kinship::Kinship;
pub use roles::Roles;

use super::files::{Files, entry_of};
use crate::review::{Edit, Role};
use crate::snapshot::{Entry, Snapshot};
use crate::syntax::Language;

pub struct Replay {
    pub files: Snapshot,
    /// The files of which the replay has the baseline's version, in whole or in part.
    pub held_back: Vec<(RepoPath, Role)>,
    /// The Rust files whose inline tests were spliced back.
    pub spliced: Vec<RepoPath>,
}

/// Which version of a changed file the replay takes.
#[derive(Debug, PartialEq)]
enum Version {
    Work,
    /// The work's, with the baseline's tests or test settings in it.
    Mixed(String),
    Baseline,
}

impl Replay {
    /// `admitted` says which edits of the harness count all the same. Without `splice`, the work's inline tests stay.
    pub fn build(
        baseline: Files,
        work: Files,
        edits: &[Edit],
        admitted: &dyn Fn(&Edit) -> bool,
        splice: bool,
    ) -> Result<Self> {
        let mut replay = Self { files: work.snapshot.clone(), held_back: Vec::new(), spliced: Vec::new() };
        let is_empty = |files: Files, folder: &RepoPath| files.snapshot.below(folder).next().is_none();
        for edit in edits.iter().filter(|edit| !admitted(edit)) {
            let (path, old, new) = (&edit.path, baseline.snapshot.get(&edit.path), work.snapshot.get(&edit.path));
            let [before, after] = edit.texts();
            let version = match (edit.role, Language::of(path)) {
                (Role::Product, Some(language)) if !edit.unread => {
                    let spliced =
                        (language == Language::Rust && splice).then(|| inline::splice(before, after)).flatten();
                    replay.spliced.extend(spliced.as_ref().map(|_| path.clone()));
                    let mixed = examples::restore(language, before, spliced.as_deref().unwrap_or(after)).or(spliced);
                    mixed.map_or(Version::Work, Version::Mixed)
                }
                (Role::Product, _) => Version::Work,
                // A new package brings its own scripts; a removed one takes its own along.
                (Role::Manifest, _) if new.is_none() && is_empty(work, &path.parent()) => Version::Work,
                (Role::Manifest, _) if is_empty(baseline, &path.parent()) => Version::Work,
                (Role::Manifest, _) if !after.is_empty() => manifest::restore(path, before, after),
                _ => Version::Baseline,
            };
            let entry = match version {
                Version::Work => continue,
                Version::Baseline => old.copied(),
                Version::Mixed(text) => {
                    let entry = entry_of(work.store, &text)?;
                    new.map(|new| Entry { mode: new.mode, ..entry })
                }
            };
            replay.files.set(path, entry);
            replay.held_back.push((path.clone(), edit.role));
        }
        Ok(replay)
    }
}

/// `source` with each range replaced by its text. The ranges must not overlap.
fn apply(source: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::new(), 0);
    for (range, text) in edits {
        result += &source[done..range.start];
        result += &text;
        done = range.end;
    }
    result + &source[done..]
}
