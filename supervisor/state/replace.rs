//! Writes a file in one step, so that a crash or a full disk leaves the old content or the new, and never a part.

use std::fs::{Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Exactly(u32),
    LessUmask(u32),
    /// The mode and the owner of this file.
    Like(&'a Metadata),
}

/// A symlink at `path` is replaced, not followed.
pub fn file(path: &Path, bytes: &[u8], mode: Mode) -> io::Result<()> {
    let at_first = Permissions::from_mode(if let Mode::LessUmask(bits) = mode { bits } else { 0o600 });
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut draft = tempfile::Builder::new().prefix(".cdir-").permissions(at_first).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    match mode {
        Mode::Exactly(bits) => draft.as_file().set_permissions(Permissions::from_mode(bits))?,
        Mode::LessUmask(_) => {}
        Mode::Like(old) => {
            fchown(&draft, Some(old.uid()), Some(old.gid()))?;
            draft.as_file().set_permissions(old.permissions())?;
        }
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
