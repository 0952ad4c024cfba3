//! The mirror's own `.git`: copies of HEAD, the refs and the index, borrowing the repository's objects.
//!
//! Probes never see the real config or hooks, which the work can rewrite while a probe of the baseline runs.

use std::path::Path;

use anyhow::Result;
use cdir_policies::{Project, RepoPath};

use crate::change::git::Format;
use crate::change::git::reftable::{self, Stack};
use crate::change::snapshot::{Found, Step, read, walk_in};
use crate::store::{Entry, Kind, Snapshot, Store, bytes_of};

const CONFIG: &str = ".git/config";

/// The config is taken from `baseline`, if there is one.
pub fn git_data(store: &Store, project: &Project, baseline: Option<&Snapshot>) -> Result<Snapshot> {
    let shared = |path: &[u8]| {
        matches!(path, b"config" | b"packed-refs" | b"shallow" | b"info" | b"info/exclude" | b"refs")
            || path.starts_with(b"refs/")
    };
    let own = |path: &[u8]| matches!(path, b"HEAD" | b"index") || path.starts_with(b"sharedindex.");
    let shared = copy(store, &project.common_dir, shared, "git's refs")?;
    let own = copy(store, &project.git_dir, own, "git's index")?;
    let both = shared.iter().chain(own.iter());
    let mut data: Snapshot = both.map(|(path, entry)| (RepoPath::from(".git").join(path.as_bytes()), *entry)).collect();

    let format = Format::at(&project.common_dir)?;
    if format.has_reftable {
        for (name, bytes) in
            Stack::of_worktree(&project.git_dir, &project.common_dir, format.hash)?.to_files(format.hash)?
        {
            data.insert(RepoPath::from(".git").join(reftable::FOLDER).join(name), Entry::file(store, &bytes)?);
        }
    }
    let config = match (baseline, data.get(CONFIG.as_bytes())) {
        (Some(baseline), _) => baseline.get(CONFIG.as_bytes()).copied(),
        (None, config) => {
            let text = bytes_of(store, config)?;
            Some(Entry::file(store, &[&text, &b"\n[core]\n\tbare = false\n\tworktree = ..\n"[..]].concat())?)
        }
    };
    data.set(&CONFIG.into(), config);
    // Git wants this folder even when every ref is packed. It skips names that start with a dot.
    data.set(&".git/refs/.keep".into(), Some(Entry::file(store, b"")?));
    Ok(data)
}

fn copy(store: &Store, folder: &Path, wanted: impl Fn(&[u8]) -> bool + Sync, cache: &str) -> Result<Snapshot> {
    let files = walk_in(folder, vec![Found::at(folder, RepoPath::default())?], |found| {
        Ok(match found.stamp.kind() {
            Kind::Folder if wanted(found.path.as_bytes()) => Step::Enter(()),
            Kind::File if wanted(found.path.as_bytes()) => Step::Take(()),
            _ => Step::Skip,
        })
    })?;
    read(store, folder, files, Some(cache))
}
