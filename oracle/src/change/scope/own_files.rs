//! Tells the owner's changes in `.codedirector/` from the work's.
//!
//! The owner drafts and approves locks between runs, and each verdict rewrites a `status:` line. None of that is
//! billed. Everything else in the folder is protected.

use anyhow::Result;
use cdir_policies::{LockFile, Project, RepoPath};

use super::{Comparison, Touch, Touches};
use crate::records::drafts::{meaning, owners_meanings, stored_meaning};
use crate::records::is_lock_file;

pub(super) fn excuse(comparison: &Comparison, touches: &mut Touches) -> Result<()> {
    let Comparison { project, case, .. } = comparison;
    if let Some(terms) = &case.approval.ci {
        terms.excused.iter().for_each(|path| drop(touches.remove(path)));
        return Ok(());
    }
    let (folder, mut excused) = (project.prefix().join(Project::FOLDER), Vec::new());
    for (path, touch) in touches.iter() {
        if let Some(name) = path.below(&folder)
            && is_owners(comparison, path, name, touch)?
        {
            excused.push(path.clone());
        }
    }
    excused.iter().for_each(|path| drop(touches.remove(path)));
    Ok(())
}

/// Whether each version of a file, in the tree and in git, is the baseline's or the owner's. `name` is its path
/// inside `.codedirector/`.
fn is_owners(comparison: &Comparison, path: &RepoPath, name: &[u8], touch: &Touch) -> Result<bool> {
    let &Comparison { store, project, case, present, attempts, .. } = comparison;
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
        Some(meaning(git.blob(change.version.as_ref()?)?))
    });
    Ok(in_git.chain([after]).all(|version| allowed.contains(&version)))
}
