//! Builds the replay: the baseline's tests and harness, with the work's product code laid over them.

mod build_files;
mod examples;
mod inline;
mod kinship;
mod loaders;
mod manifest;
mod roles;
mod scripts;
mod targets;

use std::ops::Range;

use anyhow::Result;
use cdir_policies::{HARNESS, RepoPath};

pub use build_files::{SourceListing, source_listing};
pub use kinship::Kinship;
pub use manifest::changes_unknown_keys;
pub use roles::Roles;

use super::files::{Files, entry_of};
use crate::checks::review::{Edit, Role};
use crate::store::{Entry, Snapshot, Store};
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

/// What the replay does with one changed file.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// The work's version, whole.
    Admit,
    /// The work's version if it is not harness, with the baseline's tests and test settings in it.
    ByRole,
    HoldBack,
}

impl Replay {
    /// Without `splice`, the work's inline tests stay.
    pub fn build(
        baseline: Files,
        work: Files,
        edits: &[Edit],
        treatment: &dyn Fn(&Edit) -> Treatment,
        splice: bool,
    ) -> Result<Self> {
        let mut replay = Self { files: work.snapshot.clone(), held_back: Vec::new(), spliced: Vec::new() };
        let is_empty = |files: Files, folder: &RepoPath| files.snapshot.below(folder).next().is_none();
        for edit in edits {
            let (path, old, new) = (&edit.path, baseline.snapshot.get(&edit.path), work.snapshot.get(&edit.path));
            let [before, after] = edit.texts();
            let version = match (edit.role, Language::of(path)) {
                _ if treatment(edit) == Treatment::Admit => Version::Work,
                _ if treatment(edit) == Treatment::HoldBack => Version::Baseline,
                (Role::Product | Role::Data, Some(language)) if !edit.unread => {
                    let spliced =
                        (language == Language::Rust && splice).then(|| inline::splice(before, after)).flatten();
                    replay.spliced.extend(spliced.as_ref().map(|_| path.clone()));
                    let mixed = examples::restore(language, before, spliced.as_deref().unwrap_or(after)).or(spliced);
                    mixed.map_or(Version::Work, Version::Mixed)
                }
                (Role::Product | Role::Data | Role::Settings, _) => Version::Work,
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

/// The work's version of a file of settings, with all that could silence a check as the baseline had it.
pub fn with_old_settings(
    store: &Store,
    path: &RepoPath,
    baseline: &Snapshot,
    work: &Snapshot,
) -> Result<Option<Entry>> {
    let (old, new) = (baseline.get(path).copied(), work.get(path).copied());
    // A new package brings its own settings; a removed one takes its own along.
    if [baseline, work].iter().any(|files| files.below(&path.parent()).next().is_none()) {
        return Ok(new);
    }
    let [before, after] = [baseline, work].map(|snapshot| Files { store, snapshot }.text_or_empty(path));
    let (before, after) = (before?, after?);
    if HARNESS.manifest_keys(path).is_none() || after.is_empty() {
        return Ok(old);
    }
    Ok(match manifest::restore(path, &before, &after) {
        Version::Work => new,
        Version::Baseline => old,
        Version::Mixed(text) => Some(entry_of(store, &text)?),
    })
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
