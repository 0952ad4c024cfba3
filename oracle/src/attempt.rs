//! One run of the work: what stood before it, how it ended, and what it left behind.

use anyhow::Result;
use cdir_policies::{LockFile, LockId, Project, RepoPath};
use cdir_protocol::{Aftermath, PathRules, PutBack, Report, Sandbox};
use serde::{Deserialize, Serialize};

use crate::baseline::Baseline;
use crate::git::control;
use crate::hash::Hash;
use crate::scope::own_files;
use crate::snapshot::{Kind, Snapshot, Tree};
use crate::store::{Record, Store};

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub started_at: String,
    /// The row of the last baseline that any lock had taken by then. It orders attempts among baselines.
    pub newest_baseline: Option<i64>,
    pub command: Vec<String>,
    pub allow_expand: bool,
    pub sandbox: Sandbox,
    #[serde(default)]
    pub paths: PathRules,
    /// Snapshots of git's control files, and of the lock files and nested `.git`s, as the run found them.
    pub control_before: Hash,
    pub marks_before: Hash,
    /// `None` if the run was cut short.
    pub exit_code: Option<i32>,
    #[serde(default)]
    pub aftermath: Aftermath,
    /// `None` until the oracle has looked at the tree after the run.
    pub left: Option<Left>,
    /// The supervisor has put back `left.control_changed`.
    pub restored: bool,
    #[serde(default, deserialize_with = "crate::old_report::migrated")]
    pub report: Option<Report>,
    /// What a receipt says of `report`.
    pub testimony: Option<crate::receipt::Testimony>,
}

impl Record for Attempt {
    const TABLE: &str = "attempts";
}

#[derive(Serialize, Deserialize)]
pub struct Left {
    /// See [`digest`]. `None` if the tree could not be read.
    pub digest: Option<Hash>,
    /// Holds the work's version of each control file that was put back.
    pub control_after: Hash,
    pub control_changed: Vec<RepoPath>,
    /// Lock files that changed while the work ran, with what they then said. Others are the owner's doing.
    pub locks_written: Vec<(RepoPath, Option<Hash>)>,
}

impl Attempt {
    pub fn begin(
        store: &Store,
        project: &Project,
        tree: &Tree,
        command: Vec<String>,
        allow_expand: bool,
        sandbox: Sandbox,
        paths: PathRules,
    ) -> Result<Self> {
        Ok(Self {
            started_at: crate::now(),
            newest_baseline: store.latest_of_any_lock::<Baseline>()?.map(|row| row.id),
            command: cdir_policies::sandbox::redact_command(&command),
            allow_expand,
            sandbox,
            paths,
            control_before: control::scan(store, project, tree.repositories())?.save(store)?,
            marks_before: marks(project, tree).save(store)?,
            exit_code: None,
            aftermath: Aftermath::default(),
            left: None,
            restored: false,
            report: None,
            testimony: None,
        })
    }

    /// Whether a rebase has put it in the past.
    pub fn came_before(&self, baseline: &crate::store::Row<Baseline>) -> bool {
        self.newest_baseline.is_some_and(|newest| newest < baseline.id)
    }

    /// Whether the file of lock `id` changed while the work ran.
    pub fn wrote_lock(&self, id: LockId) -> bool {
        let mut written = self.left.iter().flat_map(|left| &left.locks_written);
        written.any(|(path, _)| LockFile::id_of(path.file_name()) == Some(id))
    }

    /// Records what the run left. Git's control files are checked even when the tree cannot be read.
    pub fn settle(&mut self, store: &Store, project: &Project, tree: Option<&Tree>) -> Result<()> {
        let before = Snapshot::load(store, self.marks_before)?;
        let after = tree.map_or_else(|| before.clone(), |tree| marks(project, tree));
        let nested = before.iter().chain(after.iter()).filter(|(_, entry)| entry.kind() == Kind::Repository);
        let control_after = control::scan(store, project, nested.map(|(path, _)| path))?;

        let mut locks_written = Vec::new();
        for path in before.differences(&after).into_iter().filter(|path| is_lock_file(project, path)) {
            let meaning = |files: &Snapshot| own_files::stored_meaning(store, files.get(path));
            if meaning(&before)? != meaning(&after)? {
                locks_written.push((path.clone(), meaning(&after)?));
            }
        }
        self.left = Some(Left {
            digest: tree.map(|tree| digest(project, &tree.files)),
            control_changed: control::changed(store, &Snapshot::load(store, self.control_before)?, &control_after)?,
            control_after: control_after.save(store)?,
            locks_written,
        });
        Ok(())
    }

    pub fn to_put_back(&self, store: &Store, project: &Project) -> Result<Vec<PutBack>> {
        let before = Snapshot::load(store, self.control_before)?;
        let changed = self.left.iter().flat_map(|left| &left.control_changed);
        changed.filter_map(|path| control::put_back(store, project, path, before.get(path)).transpose()).collect()
    }
}

/// Names a tree's content. Lock files are left out, since each verdict rewrites one.
pub fn digest(project: &Project, files: &Snapshot) -> Hash {
    let locks = project.locks_folder();
    files.digest(|path| path.below(&locks).is_none())
}

pub fn is_lock_file(project: &Project, path: &RepoPath) -> bool {
    LockFile::id_of(path.file_name()).is_some() && path.parent() == project.locks_folder()
}

fn marks(project: &Project, tree: &Tree) -> Snapshot {
    let locks = project.locks_folder();
    let repositories = tree.files.iter().filter(|(_, entry)| entry.kind() == Kind::Repository);
    let marks = tree.files.below(&locks).chain(tree.watched.below(&locks)).chain(repositories);
    marks.map(|(path, entry)| (path.clone(), *entry)).collect()
}
