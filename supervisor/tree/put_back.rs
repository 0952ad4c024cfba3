//! Puts git's control files back as they were before a run. Nothing else in the tree is ever reverted unasked.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cdir_policies::{RepoPath, if_found};
use cdir_protocol::control::PutBacks;
use cdir_protocol::{Original, PutBack, Request};

use crate::oracle::Oracle;
use crate::render;
use crate::state::replace::{self, Mode};

/// Undoes what the last run may have done to them, even if that run was an earlier command's and crashed.
pub fn control_files(oracle: &mut Oracle) -> Result<()> {
    let PutBacks { files, restored_by } = oracle.ask(&Request::ControlFiles)?;
    if files.is_empty() {
        return Ok(());
    }
    for file in &files {
        let path = file.anchor.join(file.path.as_path());
        write(file, remove)
            .with_context(|| format!("cannot put back {}; check it before you run git", path.display()))?;
        render::warn(&format!("put back {}, which changed during the run", path.display()));
    }
    render::warn(&format!("if that change was yours and not the work's, `{restored_by}` shows and restores it"));
    oracle.tell(&Request::ControlFilesRestored)
}

/// Frees a path at which a folder is needed.
pub type Clear = fn(&Path) -> io::Result<()>;

/// The place of `path`, with only real folders on the way: the work may have left a symlink at any step.
/// Without `clear` no folder is made, and there may be no such place.
pub fn reach(anchor: &Path, path: &RepoPath, clear: Option<Clear>) -> io::Result<Option<PathBuf>> {
    let mut place = anchor.to_path_buf();
    open_up(&place)?;
    for step in path.parent().as_path() {
        place.push(step);
        let found = place.symlink_metadata();
        if !found.as_ref().is_ok_and(|meta| meta.is_dir()) {
            let Some(clear) = clear else { return Ok(None) };
            if found.is_ok() {
                clear(&place)?;
            }
            fs::create_dir(&place)?;
        }
        open_up(&place)?;
    }
    Ok(Some(place.join(OsStr::from_bytes(path.file_name()))))
}

/// `clear` deals with whatever stands where a folder is needed.
pub fn write(PutBack { anchor, path, original }: &PutBack, clear: Clear) -> io::Result<()> {
    let clear = (!matches!(original, Original::Absent)).then_some(clear);
    let Some(place) = reach(anchor, path, clear)? else { return Ok(()) };
    match original {
        Original::Absent => remove(&place),
        Original::Symlink { target } => remove(&place).and_then(|()| symlink(OsStr::from_bytes(target), place)),
        Original::File { mode, bytes } => {
            if place.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
                remove(&place)?;
            }
            replace::file(&place, bytes, Mode::Exactly(*mode))
        }
    }
}

/// Gives the owner back the rights to a folder that the work locked.
fn open_up(folder: &Path) -> io::Result<()> {
    let mode = folder.metadata()?.permissions().mode();
    if mode & 0o700 == 0o700 { Ok(()) } else { fs::set_permissions(folder, Permissions::from_mode(mode | 0o700)) }
}

/// A folder is moved aside and not deleted: it may be a repository's only copy.
fn remove(path: &Path) -> io::Result<()> {
    match if_found(path.symlink_metadata())? {
        Some(meta) if meta.is_dir() => fs::rename(path, folder_aside(path.parent().unwrap_or(path))?),
        Some(_) => fs::remove_file(path),
        None => Ok(()),
    }
}

/// Keeps what stands in undo's way, in a new folder beside it.
pub fn move_aside(path: &Path) -> io::Result<()> {
    let aside = folder_aside(path.parent().unwrap_or(path))?;
    fs::rename(path, aside.join(path.file_name().unwrap_or_default()))?;
    render::warn(&format!("moved {} into {}, since it was in the way", path.display(), aside.display()));
    Ok(())
}

/// A new folder in `parent`, for what is moved aside.
pub fn folder_aside(parent: &Path) -> io::Result<PathBuf> {
    Ok(tempfile::Builder::new().prefix("cdir-moved-").tempdir_in(parent)?.keep())
}
