//! Which files of the work tree differ from a checkpoint, and the steps that bring them back.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use cdir_policies::{Project, RepoPath};

use super::{Checkpoint, Way};
use crate::attempt::{Attempt, is_lock_file};
use crate::case::Approval;
use crate::scope::own_files::stored_meaning;
use crate::snapshot::{Entry, Kind, Snapshot, Tree};
use crate::store::Store;

/// A path, what it was, and what it is.
pub type Difference = (RepoPath, Option<Entry>, Option<Entry>);

/// Leaves out what the owner wrote in `.codedirector/`.
pub fn differences(store: &Store, project: &Project, target: &Checkpoint, now: &Tree) -> Result<Vec<Difference>> {
    let (mut before, mut after) = (Snapshot::load(store, target.watched)?, now.watched.clone());
    before.append(&mut *Snapshot::load(store, target.files)?);
    after.append(&mut now.files.clone());

    let (approvals, mut by_the_work) = (store.latest_of_each_lock::<Approval>()?, Vec::new());
    for approval in &approvals {
        let runs = store.history::<Attempt>(approval.lock)?.into_iter().filter(|run| run.started_at >= target.at);
        by_the_work.extend(runs.filter_map(|run| run.record.left).flat_map(|left| left.locks_written));
    }
    let (folder, mut found) = (project.prefix().join(Project::FOLDER), Vec::new());
    for path in before.differences(&after) {
        let (was, is) = (before.get(path), after.get(path));
        let approved = |text: fn(&Approval) -> &Option<String>| {
            let mut hashes = approvals.iter().filter_map(|row| text(row).as_ref()).map(crate::hash::Hash::of);
            hashes.any(|hash| is.is_some_and(|entry| entry.hash == hash))
        };
        let owners = match path.below(&folder) {
            _ if target.undid.contains(path) && path.below(&folder).is_some() => false,
            Some(b"policy.yaml") => approved(|approval| &approval.contract.policy),
            Some(b"checks.yaml") => approved(|approval| &approval.contract.checks),
            Some(_) if is_lock_file(project, path) && is.is_some() => {
                !by_the_work.contains(&(path.clone(), stored_meaning(store, is)?))
            }
            _ => false,
        };
        if !owners {
            found.push((path.clone(), was.copied(), is.copied()));
        }
    }
    Ok(found)
}

/// Deletions come first, since a new file may stand where a folder was.
pub fn plan_files(project: &Project, differences: &[Difference], keep_untracked: bool, way: &mut Way) -> Result<()> {
    let kind = |entry: &Option<Entry>| entry.map(|entry| entry.kind());
    let mut left_alone = Vec::new();
    for (path, was, is) in differences {
        if kind(was) == Some(Kind::Unreadable) {
            way.plan.losses.push(format!("{path} could not be read at the checkpoint, so it stays as it is"));
            left_alone.push(path.clone());
            continue;
        }
        ensure!(
            kind(is) != Some(Kind::Unreadable),
            "{path} cannot be read, so undo could not save it first; give it back its rights (chmod u+rX) and undo again"
        );
        if was.is_none() && kind(is) == Some(Kind::Repository) {
            left_alone.push(path.parent());
        }
    }

    let (mut deleted, mut writes) = (BTreeSet::new(), Vec::new());
    for (path, was, is) in differences {
        match (kind(was), kind(is)) {
            (Some(Kind::Unreadable), _) => {}
            (Some(Kind::Repository), _) | (_, Some(Kind::Repository)) => {
                way.plan
                    .losses
                    .push(format!("{path} changed, and undo leaves a nested repository's git data as it is"));
            }
            (Some(Kind::File | Kind::Symlink), _) => writes.push((path, *was)),
            (Some(_), _) => way.plan.losses.push(format!("{path} was a FIFO, socket or device, and is not made again")),
            (None, _) if keep_untracked || left_alone.iter().any(|folder| path.below(folder).is_some()) => {}
            (None, _) => {
                deleted.insert(path.as_bytes());
                way.files.push(path.clone());
                way.step(&project.tree, path.clone(), None, format!("delete  {path}"));
            }
        }
    }
    for (path, was) in writes {
        let is_no_folder =
            |folder: &RepoPath| project.tree.join(folder.as_path()).symlink_metadata().is_ok_and(|meta| !meta.is_dir());
        let outermost = path.ancestors().map(RepoPath::new).filter(is_no_folder).last();
        let aside = outermost.filter(|folder| !deleted.contains(folder.as_bytes()));
        let aside = aside.map(|folder| format!(" (moving {folder} aside)")).unwrap_or_default();
        way.files.push(path.clone());
        way.step(&project.tree, path.clone(), was, format!("restore {path}{aside}"));
    }
    Ok(())
}
