//! Gives each installed file that is hard-linked, as pnpm, uv and conda leave them, a copy of its own before the work
//! starts. A sandbox goes by paths, so a write through such a link would reach the store and every project that uses it.

mod search;

use std::ffi::CStr;
use std::fs::{File, FileTimes, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use anyhow::{Context, Result};
use cdir_policies::{Project, RepoPath};
use cdir_runner::Tier;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat, renameat};
use nix::sys::signal::kill;
use nix::sys::stat::{FileStat, Mode, fstatat};
use nix::sys::statvfs::{FsFlags, fstatvfs};
use nix::unistd::{Pid, UnlinkatFlags, geteuid, unlinkat};

use crate::render::{self, Progress};

/// Starts the name of a copy that is not yet in its place. The id of its maker follows.
const DRAFT: &str = ".cdir-copy-";

pub fn cut(project: &Project, tier: Tier) -> Result<()> {
    if tier == Tier::Off {
        return Ok(());
    }
    let mut progress = Progress::default();
    let mut copied = 0;
    search::changed_dependencies(project, |path: &RepoPath, folder: &File, name: &CStr| {
        let failure = || {
            let path = path.join(name.to_bytes());
            format!(
                "cannot give {path} a copy of its own, without which a package store could be changed through its \
                 hard link; make room on the disk, or delete that file"
            )
        };
        if is_abandoned_draft(name) {
            return unlinkat(folder, name, UnlinkatFlags::NoRemoveDir).or_else(unless_gone).with_context(failure);
        }
        let found = match fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
            Ok(found) if is_at_risk(&found) => found,
            other => return other.map(drop).or_else(unless_gone).with_context(failure),
        };
        if fstatvfs(folder).with_context(failure)?.flags().contains(FsFlags::ST_RDONLY) {
            return Ok(());
        }
        if copied == 0 {
            progress.set("copying installed files that are hard links");
        }
        copied += 1;
        while_writable(folder, || replace(folder, name, &found)).with_context(failure)
    })?;
    drop(progress);
    if copied > 0 {
        let files = render::count(copied, "installed file");
        render::warn(&format!("replaced the hard links of {files} by copies, so that no package store can be changed"));
    }
    Ok(())
}

/// Whether a file has another name, and the command could change it.
fn is_at_risk(found: &FileStat) -> bool {
    let is_file = found.st_mode & nix::libc::S_IFMT == nix::libc::S_IFREG;
    is_file && found.st_nlink > 1 && (found.st_uid == geteuid().as_raw() || found.st_mode & 0o022 != 0)
}

fn is_abandoned_draft(name: &CStr) -> bool {
    let maker = name.to_str().ok().and_then(|name| name.strip_prefix(DRAFT)?.parse().ok()).map(Pid::from_raw);
    maker.is_some_and(|maker| maker == Pid::this() || kill(maker, None) == Err(Errno::ESRCH))
}

fn unless_gone(errno: Errno) -> nix::Result<()> {
    if errno == Errno::ENOENT { Ok(()) } else { Err(errno) }
}

/// The command could open up a read-only folder too.
fn while_writable(folder: &File, change: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let before = folder.metadata()?.permissions();
    if before.mode() & 0o200 != 0 {
        return change();
    }
    folder.set_permissions(Permissions::from_mode(before.mode() | 0o200))?;
    let changed = change();
    folder.set_permissions(before).and(changed)
}

/// The name never lacks its content. All goes through `folder`, since another sandbox may be moving things.
fn replace(folder: &File, name: &CStr, found: &FileStat) -> io::Result<()> {
    let careful = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
    let mut shared = File::from(openat(folder, name, careful, Mode::empty())?);
    let meta = shared.metadata()?;
    let draft = format!("{DRAFT}{}", Pid::this());
    let mut copy =
        File::from(openat(folder, &*draft, careful | OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL, Mode::S_IRUSR)?);
    let mut fill = || {
        // File to file, the kernel shares the blocks where the file system can.
        io::copy(&mut shared, &mut copy)?;
        // Only root can give a file away, or to a group that it is not in.
        let _ = fchown(&copy, Some(meta.uid()), Some(meta.gid()));
        copy.set_permissions(Permissions::from_mode(meta.mode() & 0o777))?;
        copy.set_times(FileTimes::new().set_accessed(meta.accessed()?).set_modified(meta.modified()?))?;
        let now = fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW)?;
        // Another cdir may have been quicker.
        if now.st_nlink == 1 && now.st_ino != found.st_ino {
            return Ok(unlinkat(folder, &*draft, UnlinkatFlags::NoRemoveDir)?);
        }
        if now.st_ino != meta.ino() {
            return Err(io::Error::other("it was replaced meanwhile; let the installer finish"));
        }
        Ok(renameat(folder, &*draft, folder, name)?)
    };
    fill().inspect_err(|_| _ = unlinkat(folder, &*draft, UnlinkatFlags::NoRemoveDir))
}
