//! The verify command that a budget needs.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Area, Checks};
use crate::{Glob, GlobSet, IGNORED, RepoPath};

impl Checks {
    /// Runs the checks of each area that holds an entry of `budget`, or a file that is now inside one.
    pub fn command_for(&self, budget: &[String], root: &Path) -> Option<String> {
        let paths: Vec<RepoPath> =
            budget.iter().filter_map(|entry| Glob::new(entry).ok()).flat_map(|entry| reach(&entry, root)).collect();
        let touched = |area: &Area| {
            GlobSet::new(&area.paths).map_or(true, |area| paths.iter().any(|path| area.matches(path.as_bytes())))
        };
        let runs: Vec<&str> = self.needed(touched).map(|check| check.run.trim()).collect();
        match runs[..] {
            [] => None,
            [only] => Some(only.into()),
            _ => Some(runs.into_iter().map(step).collect::<Vec<_>>().join(" && ")),
        }
    }
}

/// Bare, `a && b; c` would hide the failure of `a`, and a `cd` would move the checks that follow it.
fn step(run: &str) -> String {
    let leaks = run.replace("&&", "").contains([';', '&'])
        || run.contains("||")
        || run.split_whitespace().any(|word| ["cd", "pushd", "exec", "exit"].contains(&word));
    match (run.contains(['\n', '#']), leaks) {
        (true, _) => format!("( {run}\n)"),
        (_, true) => format!("( {run} )"),
        _ => run.into(),
    }
}

/// The files that `entry` matches, and the entry itself, which stands for those that the work will create.
fn reach(entry: &Glob, root: &Path) -> Vec<RepoPath> {
    let own = RepoPath::from(entry.literal().unwrap_or(entry.as_str().trim().trim_start_matches("./")));
    let place = root.join(own.as_path());
    let is_folder = place.is_dir() || !place.exists() && place.extension().is_none();
    let mut paths = Vec::from_iter((entry.literal().is_some() && is_folder).then(|| own.join("*")));
    paths.push(own);
    let mut folders = vec![RepoPath::from(entry.literal_start().unwrap_or_default())];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(root.join(folder.as_path())).into_iter().flatten().flatten() {
            let path = folder.join(found.file_name().as_bytes());
            if !found.file_type().is_ok_and(|kind| kind.is_dir()) {
                paths.extend(Some(path).filter(|path| entry.matches(path.as_bytes())));
            } else if path.file_name() != b".git" && !is_installed_or_cached(path.as_bytes()) {
                folders.push(path);
            }
        }
    }
    paths
}

fn is_installed_or_cached(folder: &[u8]) -> bool {
    IGNORED.dependencies.matches(folder) || IGNORED.caches.matches(folder)
}
