//! What the owner wrote in `.codedirector/`, which neither undo nor a diff takes for the work's.

use anyhow::Result;
use cdir_policies::{LockFile, Project, RepoPath};

use crate::change::checkpoint::Moment;
use crate::change::snapshot::Tree;
use crate::records::drafts::{owners_meanings, stored_meaning};
use crate::records::{Approval, Attempt, is_lock_file};
use crate::store::{Entry, Hash, Row, Snapshot, Store};

/// A path, what it was, and what it is.
pub type Difference = (RepoPath, Option<Entry>, Option<Entry>);

pub struct OwnersFiles<'a> {
    store: &'a Store,
    project: &'a Project,
    approvals: Vec<Row<Approval>>,
    /// What runs wrote in lock files.
    by_the_work: Vec<(RepoPath, Option<Hash>)>,
}

impl<'a> OwnersFiles<'a> {
    pub fn since(store: &'a Store, project: &'a Project, moment: &Moment) -> Result<Self> {
        let (approvals, mut by_the_work) = (store.latest_of_each_lock::<Approval>()?, Vec::new());
        for approval in &approvals {
            let runs = store.history::<Attempt>(approval.lock)?.into_iter().filter(|run| run.started_at >= moment.at);
            by_the_work.extend(runs.filter_map(|run| run.record.left).flat_map(|left| left.locks_written));
        }
        Ok(Self { store, project, approvals, by_the_work })
    }

    /// Whether the owner wrote this version of a file.
    pub fn has(&self, path: &RepoPath, version: Option<&Entry>) -> Result<bool> {
        let Some(entry) = version else { return Ok(false) };
        let approved = |text: fn(&Approval) -> &Option<String>| {
            self.approvals.iter().filter_map(|row| text(row).as_ref()).any(|text| Hash::of(text) == entry.hash)
        };
        Ok(match (path.below(&self.project.prefix().join(Project::FOLDER)), LockFile::id_of(path.file_name())) {
            (Some(b"policy.yaml"), _) => approved(|approval| &approval.contract.policy),
            (Some(b"checks.yaml"), _) => approved(|approval| &approval.contract.checks),
            (Some(_), Some(id)) if is_lock_file(self.project, path) => {
                let meaning = stored_meaning(self.store, version)?;
                !self.by_the_work.contains(&(path.clone(), meaning))
                    || owners_meanings(self.store, id)?.last().copied() == meaning
            }
            _ => false,
        })
    }
}

/// How the files that a verdict is about differ from `moment`, but for the owner's.
pub fn differences(store: &Store, project: &Project, moment: &Moment) -> Result<Vec<Difference>> {
    let Tree { files: mut after, watched: watched_now, .. } = moment.survey(store, project)?;
    let mut before = Snapshot::load(store, moment.files)?;
    before.overlay(&Snapshot::load(store, moment.watched)?);
    after.overlay(&watched_now);

    let (owners, mut found) = (OwnersFiles::since(store, project, moment)?, Vec::new());
    for path in before.differences(&after) {
        if !owners.has(path, after.get(path))? {
            found.push((path.clone(), before.get(path).copied(), after.get(path).copied()));
        }
    }
    Ok(found)
}
