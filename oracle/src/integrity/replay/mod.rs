//! Builds the replay: the baseline's tests and harness, with only the work's product code laid over them.

mod examples;
mod inline;
mod manifest;
mod roles;
mod scripts;

use anyhow::Result;
use cdir_policies::{HARNESS, RepoPath};

pub use inline::Kinship;
pub use roles::Roles;

use super::files::Files;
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
        for edit in edits.iter().filter(|edit| !admitted(edit)) {
            let (path, old, new) = (&edit.path, baseline.snapshot.get(&edit.path), work.snapshot.get(&edit.path));
            let (before, after) =
                (edit.before.as_deref().unwrap_or_default(), edit.after.as_deref().unwrap_or_default());
            let mixed = match (edit.role, Language::of(path)) {
                (Role::Product, Some(language)) => {
                    let spliced =
                        (language == Language::Rust && splice).then(|| inline::splice(before, after)).flatten();
                    replay.spliced.extend(spliced.as_ref().map(|_| path.clone()));
                    examples::restore(language, before, spliced.as_deref().unwrap_or(after)).or(spliced)
                }
                (Role::Product, None) => None,
                // A new package brings its own scripts; a removed one takes its own along.
                (Role::Manifest, _) if new.is_none() && work.snapshot.below(&path.parent()).next().is_none() => None,
                (Role::Manifest, _) if baseline.snapshot.below(&path.parent()).next().is_none() => None,
                (Role::Manifest, _) if !after.is_empty() => {
                    manifest::restore(path, HARNESS.manifest_keys(path).unwrap_or_default(), before, after)
                }
                _ => {
                    replay.files.set(path, old.copied());
                    replay.held_back.push((path.clone(), edit.role));
                    continue;
                }
            };
            if let Some(text) = mixed {
                replay.files.set(
                    path,
                    new.map(|new| anyhow::Ok(Entry { mode: new.mode, ..Entry::file(work.store, text.as_bytes())? }))
                        .transpose()?,
                );
                replay.held_back.push((path.clone(), edit.role));
            }
        }
        Ok(replay)
    }

    /// How the work's inline tests compare with those that were spliced back.
    pub fn kinship(&self, edits: &[Edit]) -> Kinship {
        let rust =
            edits.iter().filter(|edit| edit.role == Role::Product && Language::of(&edit.path) == Some(Language::Rust));
        let texts = rust.map(|edit| {
            (edit.path.clone(), edit.before.clone().unwrap_or_default(), edit.after.clone().unwrap_or_default())
        });
        inline::kinship(&texts.collect::<Vec<_>>())
    }
}
