//! Builds the replay: the baseline's tests and harness, with the work's product code laid over them.

mod loaders;
mod roles;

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
    /// The files whose inline tests were spliced back.
    pub spliced: Vec<RepoPath>,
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
            let path = &edit.path;
            let old = baseline.snapshot.get(&edit.path);
            let new = work.snapshot.get(&edit.path);
            let [before, after] = edit.texts();
            let version = match edit.role {
                _ if treatment(edit) == Treatment::Admit => Version::Work,
                _ if treatment(edit) == Treatment::HoldBack => Version::Baseline,
                Role::Product | Role::Data if !edit.unread && has_test_syntax(path) => {
                    match with_old_tests(path, &baseline.text_bytes(path)?, &work.text_bytes(path)?, splice) {
                        Ok(None) => Version::Work,
                        Ok(Some(restored)) => {
                            replay.spliced.extend(restored.is_spliced.then(|| path.clone()));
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
