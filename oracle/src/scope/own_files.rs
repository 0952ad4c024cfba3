//! Tells the owner's changes in `.codedirector/` from the work's.
//!
//! The owner drafts and approves locks between runs, and each verdict rewrites a `status:` line. None of that is
//! billed. Everything else in the folder is protected.

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_policies::{LockFile, LockId, Project, RepoPath, Status, lock};

use super::{Inquiry, Touch};
use crate::attempt::is_lock_file;
use crate::case::Approval;
use crate::hash::Hash;
use crate::snapshot::Entry;
use crate::store::Store;

pub(super) fn excuse(inquiry: &Inquiry, touches: &mut BTreeMap<RepoPath, Touch>) -> Result<()> {
    let Inquiry { project, case, .. } = inquiry;
    if let Some(terms) = &case.approval.ci {
        terms.excused.iter().for_each(|path| drop(touches.remove(path)));
        return Ok(());
    }
    let (folder, mut excused) = (project.prefix().join(Project::FOLDER), Vec::new());
    for (path, touch) in touches.iter() {
        if let Some(name) = path.below(&folder)
            && is_owners(inquiry, path, name, touch)?
        {
            excused.push(path.clone());
        }
    }
    excused.iter().for_each(|path| drop(touches.remove(path)));
    Ok(())
}

/// Whether each version of a file, in the tree and in git, is the baseline's or the owner's. `name` is its path
/// inside `.codedirector/`.
fn is_owners(inquiry: &Inquiry, path: &RepoPath, name: &[u8], touch: &Touch) -> Result<bool> {
    let &Inquiry { store, project, case, present, attempts, .. } = inquiry;
    let (before, after) = (stored_meaning(store, touch.before.as_ref())?, stored_meaning(store, touch.after.as_ref())?);
    let mut allowed = vec![before];
    match (name, LockFile::id_of(path.file_name())) {
        (b"policy.yaml", _) => allowed.push(case.approval.contract.policy.as_deref().map(meaning)),
        (b"checks.yaml", _) => allowed.push(case.approval.contract.checks.as_deref().map(meaning)),
        (_, Some(id)) if is_lock_file(project, path) => {
            allowed.extend(owners_meanings(store, id)?.into_iter().map(Some));
            let runs = attempts.iter().filter_map(|attempt| attempt.left.as_ref());
            if !runs.flat_map(|left| &left.locks_written).any(|(written, to)| written == path && *to == after) {
                allowed.push(after);
            }
        }
        _ => return Ok(false),
    }
    let in_git = touch.in_git.iter().map(|change| {
        let git = &present.git.as_ref().ok()?.0;
        Some(meaning(&String::from_utf8_lossy(&git.blob(change.version.as_ref()?)?)))
    });
    Ok(in_git.chain([after]).all(|version| allowed.contains(&version)))
}

/// What the owner drafted for a lock, and then each text that was approved.
pub fn owners_meanings(store: &Store, id: LockId) -> Result<Vec<Hash>> {
    let draft = store.cached(&draft_name(id))?.map(|text| meaning(&String::from_utf8_lossy(&text)));
    let approvals = store.history::<Approval>(id)?;
    Ok(draft.into_iter().chain(approvals.iter().map(|approval| meaning(&approval.contract.lock))).collect())
}

pub fn note_draft(store: &Store, id: LockId, text: &str) -> Result<()> {
    store.cache(&draft_name(id), text.as_bytes())
}

fn draft_name(id: LockId) -> String {
    format!("draft of {id}")
}

/// Names a file's text, leaving its `status:` aside.
pub fn meaning(text: &str) -> Hash {
    Hash::of(lock::with_status(text.trim_start_matches('\u{feff}'), Status::Active))
}

pub fn stored_meaning(store: &Store, entry: Option<&Entry>) -> Result<Option<Hash>> {
    let of = |entry: &Entry| match entry.is_file() && entry.size <= 1 << 20 {
        true => Ok(meaning(&store.text(entry.hash)?)),
        false => Ok(entry.hash),
    };
    entry.map(of).transpose()
}
