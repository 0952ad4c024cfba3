//! Builds the replay: the baseline's tests and harness, with the work's product code laid over them.

mod loaders;
mod roles;

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::files::ProjectFiles;
use cdir_languages::settings::{self, Version};
use cdir_languages::{HARNESS, has_test_syntax, with_old_tests};
use cdir_policies::RepoPath;

pub use roles::Roles;

use super::files::Files;
use crate::checks::review::{Edit, Role};
use crate::store::{Entry, Snapshot, Store};

pub struct Replay {
    pub files: Snapshot,
    /// The files of which the replay has the baseline's version, in whole or in part.
    pub held_back: Vec<(RepoPath, Role)>,
    /// The inline tests of some file were spliced back.
    pub is_spliced: bool,
}

/// What a replay is made from.
pub struct Parts<'p> {
    pub baseline: Files<'p>,
    pub work: Files<'p>,
    pub edits: &'p [Edit],
    /// The changed files of which the replay takes the work's version, whatever their role.
    pub admitted: HashSet<&'p RepoPath>,
    /// Those of them that a waiver covers.
    pub allowed: Vec<&'p RepoPath>,
}

impl Replay {
    /// The files in `held` are the baseline's. Any other is the work's if it is not harness, with the baseline's tests
    /// and test settings in it. Without `splice`, the work's inline tests stay.
    pub fn build(parts: &Parts, held: &HashSet<&RepoPath>, splice: bool) -> Result<Self> {
        let Parts { baseline, work, edits, .. } = *parts;
        let mut replay = Self { files: work.snapshot.clone(), held_back: Vec::new(), is_spliced: false };
        let is_empty = |files: Files, folder: &RepoPath| files.snapshot.below(folder).next().is_none();
        for edit in edits {
            let path = &edit.path;
            let old = baseline.snapshot.get(&edit.path);
            let new = work.snapshot.get(&edit.path);
            let [before, after] = edit.texts();
            let version = match edit.role {
                _ if parts.admitted.contains(path) => Version::Work,
                _ if held.contains(path) => Version::Baseline,
                Role::Product | Role::Data if !edit.unread && has_test_syntax(path) => {
                    match with_old_tests(path, &baseline.text_bytes(path)?, &work.text_bytes(path)?, splice) {
                        Ok(None) => Version::Work,
                        Ok(Some(restored)) => {
                            replay.is_spliced |= restored.is_spliced;
                            Version::Mixed(restored.bytes)
                        }
                        // Nothing shows that the work left the tests in it alone.
                        Err(_) => Version::Baseline,
                    }
                }
                Role::Product | Role::Data | Role::Settings => Version::Work,
                // A new package brings its own scripts; a removed one takes its own along.
                Role::Manifest if new.is_none() && is_empty(work, &path.parent()) => Version::Work,
                Role::Manifest if is_empty(baseline, &path.parent()) => Version::Work,
                Role::Manifest if !after.is_empty() => settings::restore(path, before, after),
                _ => Version::Baseline,
            };
            let entry = match version {
                Version::Work => continue,
                Version::Baseline => old.copied(),
                Version::Mixed(bytes) => {
                    let entry = Entry::file(work.store, &bytes)?;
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
pub fn with_old_settings(store: &Store, path: &RepoPath, [baseline, work]: [&Snapshot; 2]) -> Result<Option<Entry>> {
    let (old, new) = (baseline.get(path).copied(), work.get(path).copied());
    // A new package brings its own settings; a removed one takes its own along.
    if [baseline, work].iter().any(|files| files.below(&path.parent()).next().is_none()) {
        return Ok(new);
    }
    let [before, after] = [baseline, work].map(|snapshot| Files { store, snapshot }.text_of(path));
    let (before, after) = (before?, after?);
    if HARNESS.manifest_keys(path).is_none() || after.is_empty() {
        return Ok(old);
    }
    Ok(match settings::restore(path, &before, &after) {
        Version::Work => new,
        Version::Baseline => old,
        Version::Mixed(bytes) => Some(Entry::file(store, &bytes)?),
    })
}
