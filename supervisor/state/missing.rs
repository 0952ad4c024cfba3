//! The state of work trees that are not where they were. One that was deleted looks just like one that was moved, or
//! whose disk is not mounted, so such state is kept for a long time.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cdir_policies::lock::Started;
use cdir_policies::{FolderId, LockFile, Project, shell_quoted};

use super::known;
use super::moves::came_from;

pub const DAYS_KEPT: u64 = 365;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// In a state folder. Its time is when `cdir gc` first missed the work tree.
const MISSED: &str = "missed";

/// A project's root may come and go with a branch, so it is the work tree that counts.
pub fn is_missing(project: &Project) -> bool {
    project.tree.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Starts the count, unless it is running.
pub fn note_missed(project: &Project) -> io::Result<()> {
    match File::create_new(project.state_dir().join(MISSED)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Ends the count.
pub fn note_found(project: &Project) {
    // Most often there is no such file.
    _ = fs::remove_file(project.state_dir().join(MISSED));
}

/// Counted from the first miss or the last write to the store, whichever is later.
pub fn days_left(project: &Project) -> u64 {
    let time_of = |name| project.state_dir().join(name).metadata().and_then(|meta| meta.modified()).ok();
    let since = time_of(MISSED).map(|missed| missed.max(time_of("state.db").unwrap_or(missed)));
    let gone_by = since.and_then(|since| SystemTime::now().duration_since(since).ok()).unwrap_or_default();
    DAYS_KEPT.saturating_sub(gone_by.as_secs() / DAY.as_secs())
}

/// For a project that may have come from another file system: a sentence with the command for each state that fits.
///
/// They are only offered. All that a move takes along is in the work's reach, and is in a backup too.
pub fn offers(project: &Project) -> Vec<String> {
    let mut others = known(&project.state_home).unwrap_or_default();
    others.retain(|other| is_missing(other) && other.prefix() == project.prefix());
    if others.is_empty() || !came_from(project).is_empty() {
        return Vec::new();
    }
    let locks = LockFile::all(project).unwrap_or_default().into_values().flatten();
    let marks = locks.flat_map(|file| Started::new(&file.lock, None).marks(project).unwrap_or_default());
    let folder = FolderId::of(&project.tree);
    let mut ran_in = Vec::new();
    for mark in marks {
        if mark.folder == folder {
            return Vec::new();
        }
        ran_in.push(mark.root);
    }
    let fits = |root: &PathBuf| ran_in.contains(root) || root.file_name() == project.root.file_name();
    others.retain(|other| fits(&other.root) || came_from(other).iter().any(fits));
    others.iter().map(offer).collect()
}

pub fn offer(old: &Project) -> String {
    let root = old.root.to_string_lossy();
    format!("if this repository was at {root}, `cdir gc --moved-from {}` brings its state here", shell_quoted(&root))
}
