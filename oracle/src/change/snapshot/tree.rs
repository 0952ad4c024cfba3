//! The work tree, walked and hashed. Git's view of it is never asked, so no index flag or filter hides a file.

use std::sync::Mutex;

use anyhow::Result;
use cdir_policies::{Glob, PROTECTED, Project, RepoPath, folded, ignored};

use super::expected::{CACHE, Expected};
use super::walk::walk_by_folder;
use super::{Found, IgnoreRules, Step, read};
use crate::change::git::Git;
use crate::store::{Entry, Kind, Snapshot, Store};

#[derive(Default)]
pub struct Tree {
    /// All that is tracked or not ignored.
    pub files: Snapshot,
    /// Ignored files that count all the same. They never reach the mirror from here.
    pub watched: Snapshot,
    /// The outermost ignored files and folders.
    pub ignored: Vec<Found>,
    /// Files that a branch committed among the ignored ones. They never pass for installed dependencies.
    pub withheld: Snapshot,
}

impl Tree {
    /// The `.git` of each submodule and nested repository.
    pub fn repositories(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|(_, entry)| entry.kind() == Kind::Repository).map(|(path, _)| path)
    }
}

/// What decides which files count.
pub struct Survey<'a> {
    pub project: &'a Project,
    pub rules: &'a IgnoreRules,
    /// Paths that count even if they are ignored.
    pub tracked: Vec<&'a Snapshot>,
    /// Paths that were added to the index since. They count too, but caches and dependencies only as watched.
    pub index: &'a Snapshot,
    /// Patterns, from the top of the tree, that reach ignored files, in any letter case.
    pub watch: &'a [Glob],
}

#[derive(Clone, Copy, PartialEq)]
enum Seen {
    Counted,
    Ignored,
    Repository,
}

impl Survey<'_> {
    /// The files that count, found but not read.
    pub fn list(&self) -> Result<Vec<Found>> {
        let taken = self.walk(None, &Mutex::default())?.into_iter().filter(|(_, seen)| *seen != Seen::Repository);
        let mut files: Vec<Found> = taken.map(|(found, _)| found).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn walk(&self, expected: Option<&Expected>, ignored: &Mutex<Vec<Found>>) -> Result<Vec<(Found, Seen)>> {
        let top = &self.project.tree;
        let watch = &Vec::from_iter(self.watch.iter().map(Glob::folded));
        let survey = Survey { watch, tracked: self.tracked.clone(), ..*self };
        let start = vec![(Found::at(top, RepoPath::default())?, Seen::Counted)];
        walk_by_folder(top, start, || {
            let (survey, mut ticker) = (&survey, expected.map(Expected::ticker));
            move |found: &Found, parent| match ticker.as_mut().is_some_and(|ticks_off| ticks_off(found)) {
                true => Ok(Step::Skip),
                false => survey.visit(found, parent, ignored),
            }
        })
    }

    pub fn take(&self, store: &Store) -> Result<Tree> {
        self.take_expecting(store, None)
    }

    /// The same, and quicker the more the tree is like the `expected` files, all of which must be tracked.
    pub fn take_expecting(&self, store: &Store, expected: Option<&Expected>) -> Result<Tree> {
        let top = &self.project.tree;
        let ignored = Mutex::new(Vec::new());
        let mut taken = self.walk(expected, &ignored)?;

        let (mut watched, mut repositories) = (Vec::new(), Vec::new());
        for (found, seen) in taken.extract_if(.., |(_, seen)| *seen != Seen::Counted) {
            match seen {
                Seen::Repository => repositories.push(found.path),
                _ => watched.push(found),
            }
        }
        let files = taken.into_iter().map(|(found, _)| found).collect();
        let mut files = match expected {
            Some(expected) => expected.read(store, top, files)?,
            None => read(store, top, files, Some(CACHE))?,
        };
        for path in repositories {
            let head = Git::at(&top.join(path.parent().as_path())).and_then(|git| git.head()).ok().flatten();
            let head = Entry::file(store, head.map(|id| id.to_string()).unwrap_or_default().as_bytes())?;
            files.insert(path, Entry { mode: 0o160000, ..head });
        }
        let mut ignored = ignored.into_inner().expect("no walker panicked");
        ignored.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Tree { files, watched: read(store, top, watched, Some("watched"))?, ignored, withheld: Snapshot::default() })
    }

    /// Also counts the ignored files that a submodule or nested repository tracks.
    pub fn take_with_nested_indexes(&self, store: &Store) -> Result<Tree> {
        let (tree, mut nested) = (self.take(store)?, Snapshot::default());
        for folder in tree.repositories().map(|dot_git| dot_git.parent()) {
            if let Ok(index) = Git::at(&self.project.tree.join(folder.as_path())).and_then(|git| git.index()) {
                nested.extend(index.iter().map(|(path, entry)| (folder.join(path.as_bytes()), *entry)));
            }
        }
        if nested.keys().all(|path| tree.files.contains_key(path)) {
            return Ok(tree);
        }
        Survey { tracked: [&self.tracked[..], &[&nested]].concat(), ..*self }.take(store)
    }

    fn visit(&self, found: &Found, parent: Seen, outermost: &Mutex<Vec<Found>>) -> Result<Step<Seen>> {
        let (path, is_folder) = (&found.path, found.stamp.kind() == Kind::Folder);
        if path.is_named(".git") {
            return Ok(if path.parent().is_top() { Step::Skip } else { Step::Take(Seen::Repository) });
        }
        if !is_folder && self.tracked.iter().any(|tracked| tracked.contains_key(path)) {
            return Ok(Step::Take(Seen::Counted));
        }
        if parent == Seen::Counted {
            if !(self.rules.ignores(path, is_folder) || is_folder && self.rules.enter(path)?) {
                return Ok(if is_folder { Step::Enter(Seen::Counted) } else { Step::Take(Seen::Counted) });
            }
            outermost.lock().expect("no walker panicked").push(found.clone());
        }

        let protected = PROTECTED.protection(path).is_some();
        let in_any_case = &RepoPath::new(folded(path.as_bytes()));
        Ok(if is_folder {
            let mut starts = self.watch.iter().filter_map(Glob::literal_start).map(RepoPath::from);
            let watched = starts.any(|start| start.below(in_any_case).is_some() || in_any_case.below(&start).is_some());
            let enter =
                protected || watched || self.index.holds(path) || self.tracked.iter().any(|paths| paths.holds(path));
            if enter { Step::Enter(Seen::Ignored) } else { Step::Skip }
        } else if self.index.contains_key(path) {
            Step::Take(if self.is_built_or_installed(path) { Seen::Ignored } else { Seen::Counted })
        } else if protected || self.watch.iter().any(|glob| glob.matches(in_any_case.as_bytes())) && !is_in_cache(path)
        {
            Step::Take(Seen::Ignored)
        } else {
            Step::Skip
        })
    }

    fn is_built_or_installed(&self, path: &RepoPath) -> bool {
        let installed = |folder| crate::change::extras::holds_dependencies(&self.project.tree, &RepoPath::new(folder));
        path.ancestors().any(|folder| ignored::CACHES.matches(folder) || installed(folder))
    }
}

/// Bytecode appears beside any denied Python source as soon as a test imports it.
fn is_in_cache(path: &RepoPath) -> bool {
    path.parent().file_name() == b"__pycache__"
}
