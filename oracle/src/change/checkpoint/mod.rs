//! Checkpoints: all that the work could destroy, as it stood on each side of a run.

mod changes;
pub mod git_files;
mod ignored;
pub mod net;
pub mod objects;
pub mod reftables;
pub mod repository;
mod run;
pub mod spans;

use anyhow::Result;
use cdir_policies::{CheckpointPolicy, LockId, Project, RepoPath};
use serde::{Deserialize, Serialize};

pub use changes::Changes;
pub use ignored::TooLarge;
pub use run::Run;

use crate::change::git::Git;
use crate::change::git_data::git_data;
use crate::change::snapshot::{IgnoreRules, Survey, Tree};
use crate::records::net::Net;
use crate::records::{Baseline, globs};
use crate::store::{Hash, Kind, Record, Snapshot, Store};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    #[serde(flatten)]
    pub before: Moment,
    /// What the run left, or what the undo set out to leave.
    pub after: Option<Moment>,
    /// The row of the baseline that came with it, or whose work its run added to or its undo took back.
    pub baseline: Option<i64>,
    pub run: Option<Run>,
    /// Set until the undo has taken its last step.
    pub unfinished: Option<Goal>,
    /// Files that the owner added after the baseline and the run deleted. No comparison with the baseline shows that.
    #[serde(default)]
    pub deleted_of_owners: Vec<RepoPath>,
    /// What the undo could not bring back.
    #[serde(default)]
    pub losses: Vec<String>,
}

impl Record for Checkpoint {
    const TABLE: &str = "checkpoints";
}

impl Checkpoint {
    pub fn of(before: Moment) -> Self {
        Self { before, ..Self::default() }
    }

    /// Whether `cdir checkpoint` took it together with a lock's baseline.
    pub fn took_baseline(&self) -> bool {
        self.baseline.is_some() && self.run.is_none() && self.after.is_none()
    }
}

/// What an undo sets out to do.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub target: Target,
    pub violations: bool,
    pub keep_untracked: bool,
    #[serde(default)]
    pub to_baseline: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Baseline(LockId),
    Checkpoint(i64),
}

/// The repository at one time. The hashes name stored snapshots.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Moment {
    pub at: String,
    pub files: Hash,
    pub watched: Hash,
    pub watch: Vec<String>,
    pub ignore_rules: Hash,
    /// HEAD, the refs and the index, where there is no `net`, as in version 1 of the state.
    pub git_data: Option<Hash>,
    pub net: Option<Net>,
}

impl Moment {
    pub fn of_baseline(baseline: &Baseline) -> Self {
        Self {
            at: baseline.captured_at.clone(),
            files: baseline.files,
            watched: baseline.watched,
            watch: baseline.watch.clone(),
            ignore_rules: baseline.ignore_rules,
            git_data: baseline.net.is_none().then_some(baseline.git_data),
            net: baseline.net.clone(),
        }
    }

    /// The present, by the ignore rules of the present.
    pub fn take(
        store: &Store,
        project: &Project,
        users_ignores: &[u8],
        watch: &[String],
        limits: &CheckpointPolicy,
    ) -> Result<Self> {
        let rules = IgnoreRules::live(project, users_ignores)?;
        let index = Git::of(project).and_then(|git| git.index()).unwrap_or_default();
        let survey = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &globs(watch)? };
        let tree = survey.take(store)?;
        Ok(Self {
            at: crate::now(),
            files: tree.files.save(store)?,
            watched: tree.watched.save(store)?,
            watch: watch.to_vec(),
            ignore_rules: rules.freeze(store)?,
            git_data: None,
            net: Some(net::take(store, project, &tree, limits, TooLarge::Noted)?),
        })
    }

    /// `tree` was read by this moment's rules.
    pub fn with(&self, store: &Store, tree: &Tree, net: Option<Net>) -> Result<Self> {
        let (files, watched) = (tree.files.save(store)?, tree.watched.save(store)?);
        Ok(Self { at: crate::now(), files, watched, git_data: None, net, ..self.clone() })
    }

    /// The present, by this moment's rules.
    pub fn again(&self, store: &Store, project: &Project) -> Result<Self> {
        let tree = self.survey(store, project)?;
        match &self.net {
            Some(net) => self.with(store, &tree, Some(net::again(net, store, project, &tree)?)),
            None => {
                let git_data = git_data(store, project, None)?.save(store)?;
                Ok(Self { git_data: Some(git_data), ..self.with(store, &tree, None)? })
            }
        }
    }

    /// An ignored file that was added to the index since may be older than this moment, so it stays ignored.
    pub fn survey(&self, store: &Store, project: &Project) -> Result<Tree> {
        let tracked = Snapshot::load(store, self.files)?;
        let (rules, watch) = (IgnoreRules::frozen(store, self.ignore_rules)?, globs(&self.watch)?);
        Survey { project, rules: &rules, tracked: vec![&tracked], index: &Snapshot::default(), watch: &watch }
            .take(store)
    }

    pub fn ignored(&self, store: &Store) -> Result<Snapshot> {
        self.net.as_ref().map_or(Ok(Snapshot::default()), |net| Snapshot::load(store, net.ignored))
    }

    /// Every file that it holds of the work tree, ignored or not.
    pub fn all_files(&self, store: &Store) -> Result<Snapshot> {
        let mut files = Snapshot::load(store, self.files)?;
        files.retain(|_, entry| entry.kind() != Kind::Repository);
        files.overlay(&Snapshot::load(store, self.watched)?);
        files.overlay(&self.ignored(store)?);
        Ok(files)
    }

    /// See [`Net::git`].
    pub fn git(&self, store: &Store, project: &Project) -> Result<Snapshot> {
        match (&self.net, self.git_data) {
            (Some(net), _) => Snapshot::load(store, net.git),
            (None, Some(data)) => Ok(git_files::of_mirror(project, &Snapshot::load(store, data)?)),
            (None, None) => Ok(Snapshot::default()),
        }
    }
}

/// What SQLite adds to a database's name for the files beside it.
pub const JOURNALS: [&str; 3] = ["-wal", "-journal", "-shm"];

pub fn database_of(journal: &RepoPath) -> Option<RepoPath> {
    JOURNALS.iter().find_map(|ending| journal.as_bytes().strip_suffix(ending.as_bytes())).map(RepoPath::new)
}
