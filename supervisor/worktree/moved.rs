//! Ties the locks' worktrees to a checkout that has moved. They stay where they are, since installed packages name
//! their paths.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use cdir_policies::worktree::Origin;
use cdir_policies::{LockId, Project, sandbox};

use super::place::Worktree;
use crate::replace::{self, Mode};
use crate::state;

/// It can be repeated after a crash.
pub fn follow_checkout(old: &Project, new: &Project) -> Result<()> {
    let (folder, ids) = (old.worktrees_dir(), Worktree::ids(old)?);
    if ids.is_empty() {
        return Ok(());
    }
    let claim = |id: &LockId| Ok((Worktree::claim(old, *id)?, state::claim(&Worktree::unread(old, *id).expected())?));
    let _claims = ids.iter().map(claim).collect::<Result<Vec<_>>>()?;
    for id in ids {
        let worktree = Worktree::unread(old, id);
        let origin = serde_json::to_vec(&Origin { checkout: new.clone(), id })?;
        write(&worktree.tree.with_file_name(Origin::FILE), &origin)?;
        sandbox::borrow_from(&worktree.expected(), &old.common_dir, &new.common_dir)?;
    }
    write(&new.worktrees_pointer(), folder.file_name().unwrap_or_default().as_bytes())?;
    // A repository that comes to lie at the old path must not find them.
    let unused = tempfile::Builder::new().prefix("").rand_bytes(20).tempdir_in(old.worktrees_home())?.keep();
    fs::remove_dir(&unused)?;
    write(&old.worktrees_pointer(), unused.file_name().unwrap_or_default().as_bytes())
}

pub fn has_any(checkout: &Project) -> Result<bool> {
    Ok(!Worktree::ids(checkout)?.is_empty())
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    Ok(replace::file(file, bytes, Mode::LessUmask(0o600))?)
}
