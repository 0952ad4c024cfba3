//! One run of the work: what stood before it, how it ended, and what it left behind.

use anyhow::Result;
use cdir_policies::{LockFile, LockId, Project, RepoPath};
use cdir_protocol::control::PutBacks;
use cdir_protocol::{Aftermath, PathRules, Report, Sandbox};
use serde::{Deserialize, Serialize};

use crate::baseline::Baseline;
use crate::git::control;
use crate::git::writers::{self, OwnersChange, ReadOnly};
use crate::hash::Hash;
use crate::scope::own_files;
use crate::snapshot::{Kind, Snapshot, Tree};
use crate::store::{Record, Row, Store};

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
    #[serde(default)]
    pub read_only: ReadOnly,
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
    /// Holds the displaced version of each control file that was put back.
    pub control_after: Hash,
    pub control_changed: Vec<RepoPath>,
    /// Those of them that the owner has since claimed, with `cdir restore`.
    #[serde(default)]
    pub control_changed_by_owner: Vec<RepoPath>,
    /// What changed during the run where the work could not write.
    #[serde(default)]
    pub control_kept: Vec<OwnersChange>,
    /// What `cdir restore` changed between this run and the next, of whichever attempt.
    #[serde(default)]
    pub control_restored_since: Vec<OwnersChange>,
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
        let control = control::scan(store, project, tree.repositories())?;
        Ok(Self {
            read_only: ReadOnly::of(project, &sandbox.tier, &paths, &control),
            started_at: crate::now(),
            newest_baseline: store.latest_of_any_lock::<Baseline>()?.map(|row| row.id),
            command: cdir_policies::sandbox::redact_command(&command),
            allow_expand,
            sandbox,
            paths,
            control_before: control.save(store)?,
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
        let control_before = Snapshot::load(store, self.control_before)?;
        let control_kept = self.read_only.owners_changes(store, project, &control_before, &control_after)?;
        let to_keep = writers::with_changes(store, self.control_before, &control_kept)?;
        self.left = Some(Left {
            digest: tree.map(|tree| digest(project, &tree.files)),
            control_changed: control::changed(store, &to_keep, &control_after)?,
            control_changed_by_owner: Vec::new(),
            control_kept,
            control_restored_since: Vec::new(),
            control_after: control_after.save(store)?,
            locks_written,
        });
        Ok(())
    }

    /// Git's control files as the run found them, with what the owner is known to have changed meanwhile.
    pub fn control_to_keep(&self, store: &Store) -> Result<Snapshot> {
        writers::with_changes(store, self.control_before, self.left.iter().flat_map(|left| &left.control_kept))
    }

    /// To git's control files, from the start of this run until the next.
    pub fn owners_changes(&self) -> Vec<OwnersChange> {
        let changes = self.left.iter().flat_map(|left| left.control_kept.iter().chain(&left.control_restored_since));
        changes.cloned().collect()
    }
}

impl Row<Attempt> {
    pub fn to_put_back(&self, store: &Store, project: &Project) -> Result<PutBacks> {
        let to_keep = self.control_to_keep(store)?;
        let changed = self.left.iter().flat_map(|left| &left.control_changed);
        let files = changed.filter_map(|path| control::put_back(store, project, path, to_keep.get(path)).transpose());
        let restored_by = crate::displaced::command(store, project, self)?;
        Ok(PutBacks { files: files.collect::<Result<_>>()?, restored_by })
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
