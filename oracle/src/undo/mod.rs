//! Checkpoints, and the way back to one. The oracle only plans; the supervisor writes.

mod files;
mod git_state;
pub mod patch;

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cdir_policies::{LockId, Project, RepoPath};
use cdir_protocol::undo::{Action, Plan, Step};
use serde::{Deserialize, Serialize};

pub use files::{Difference, differences, plan_files};
pub use git_state::plan_git;

use crate::baseline::Baseline;
use crate::case::globs;
use crate::git::Git;
use crate::hash::Hash;
use crate::mirror;
use crate::snapshot::{Entry, IgnoreRules, Kind, Snapshot, Survey, Tree};
use crate::store::{Record, Store};

/// The hashes name stored snapshots.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub at: String,
    pub files: Hash,
    pub watched: Hash,
    pub watch: Vec<String>,
    pub ignore_rules: Hash,
    /// `None` if git's index could not be read.
    pub index: Option<Hash>,
    pub git_data: Hash,
    /// If an undo took this checkpoint: the files that it went on to change, and the refs that it moved.
    pub undid: Vec<RepoPath>,
    pub moved: Vec<String>,
    /// Set until that undo has taken its last step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Goal>,
}

/// What an undo sets out to do.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Goal {
    pub target: Target,
    pub violations: bool,
    pub keep_untracked: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Target {
    Baseline(LockId),
    Checkpoint(i64),
}

impl Record for Checkpoint {
    const TABLE: &str = "checkpoints";
}

impl Checkpoint {
    pub fn of_baseline(baseline: &Baseline) -> Self {
        Self {
            at: baseline.captured_at.clone(),
            files: baseline.files,
            watched: baseline.watched,
            watch: baseline.watch.clone(),
            ignore_rules: baseline.ignore_rules,
            index: Some(baseline.index),
            git_data: baseline.git_data,
            ..Self::default()
        }
    }

    /// The present, by the ignore rules of the present.
    pub fn take(store: &Store, project: &Project, users_ignores: &[u8], watch: &[String]) -> Result<Self> {
        let (rules, index) = (IgnoreRules::live(project, users_ignores)?, index(project).unwrap_or_default());
        let survey = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &globs(watch)? };
        let tree = survey.take(store)?;
        Self::of_tree(store, project, &tree, watch, rules.freeze(store)?)
    }

    pub fn of_tree(store: &Store, project: &Project, tree: &Tree, watch: &[String], rules: Hash) -> Result<Self> {
        Ok(Self {
            at: crate::now(),
            files: tree.files.save(store)?,
            watched: tree.watched.save(store)?,
            watch: watch.to_vec(),
            ignore_rules: rules,
            index: index(project).ok().map(|index| index.save(store)).transpose()?,
            git_data: mirror::git_data(store, project, None)?.save(store)?,
            ..Self::default()
        })
    }

    /// The present by this checkpoint's rules. An ignored file that was added to the index since may be older than
    /// the checkpoint, so it stays ignored.
    pub fn survey(&self, store: &Store, project: &Project) -> Result<Tree> {
        let mut tracked = Snapshot::load(store, self.files)?;
        let only_a_name = Entry { mode: 0, size: 0, hash: Hash::default() };
        tracked.extend(self.undid.iter().map(|path| (path.clone(), only_a_name)));
        let (rules, watch) = (IgnoreRules::frozen(store, self.ignore_rules)?, globs(&self.watch)?);
        Survey { project, rules: &rules, tracked: vec![&tracked], index: &Snapshot::default(), watch: &watch }
            .take(store)
    }

    /// For an undo that goes on where another stopped: puts into this checkpoint what the `first` had saved and then
    /// changed, so that both are taken back as one. `steps` are those still to come.
    pub fn absorb(&mut self, store: &Store, project: &Project, first: &Self, steps: &[Step]) -> Result<()> {
        let in_git = |name: &[u8]| RepoPath::from(".git").join(name);
        let place =
            |step: &Step| if step.anchor == project.tree { step.path.clone() } else { in_git(step.path.as_bytes()) };
        let to_come: HashSet<RepoPath> = steps.iter().map(place).collect();
        let merged = |now: Hash, first: Hash, paths: &[RepoPath]| {
            let (mut now, first) = (Snapshot::load(store, now)?, Snapshot::load(store, first)?);
            for path in paths.iter().filter(|path| !to_come.contains(*path)) {
                now.set(path, first.get(path).copied());
            }
            now.save(store)
        };
        let git_files = first.moved.iter().map(String::as_str).chain(["HEAD", "index"]);
        let git_files: Vec<RepoPath> = git_files.map(|name| in_git(name.as_bytes())).collect();
        self.files = merged(self.files, first.files, &first.undid)?;
        self.watched = merged(self.watched, first.watched, &first.undid)?;
        self.git_data = merged(self.git_data, first.git_data, &git_files)?;
        if !to_come.contains(&in_git(b"index")) {
            self.index = first.index;
        }
        self.undid = BTreeSet::from_iter(self.undid.iter().chain(&first.undid).cloned()).into_iter().collect();
        self.moved = BTreeSet::from_iter(self.moved.iter().chain(&first.moved).cloned()).into_iter().collect();
        Ok(())
    }
}

fn index(project: &Project) -> Result<Snapshot> {
    Git::of(project)?.index()
}

/// A plan, with what only the oracle knows of it.
#[derive(Default)]
pub struct Way {
    pub plan: Plan,
    /// For each step, the content that it writes.
    pub contents: Vec<Option<Hash>>,
    pub files: Vec<RepoPath>,
    pub refs: Vec<String>,
}

impl Way {
    fn step(&mut self, anchor: &std::path::Path, path: RepoPath, entry: Option<Entry>, text: String) {
        let action = match entry {
            None => Action::Delete,
            Some(entry) if entry.kind() == Kind::Symlink => Action::Symlink,
            Some(entry) => Action::File { mode: entry.mode & 0o7777 },
        };
        self.contents.push(entry.map(|entry| entry.hash));
        self.plan.steps.push(Step { anchor: anchor.into(), path, action, text });
    }
}
