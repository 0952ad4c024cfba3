//! Keeps changes of mode, owner, times, extended attributes and inode flags inside the write grants. Landlock has no
//! rights for them.
//!
//! The caller's call never goes on. The broker copies its arguments, opens the file, sees where that open file lies,
//! and changes that same open file, so nothing that the caller swaps in the meantime has any effect.

pub mod calls;
mod lookup;

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::seccomp_notif;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, open, readlink};
use nix::sys::stat::{FchmodatFlags, Mode, UtimensatFlags, fchmodat, utimensat};
use nix::unistd::{Pid, chown};
use rustix::fs::{AtFlags, FileType, Statx, StatxFlags, XattrFlags, removexattr, setxattr, statx};

use self::calls::Change;
use super::sys;
use crate::layout::{Access, Layout};

/// The write grants, each with the mount on which it lies.
pub struct Writable(Vec<(PathBuf, u64)>);

impl Writable {
    /// What cannot be opened stays denied, as in the Landlock rules.
    pub fn of(layout: &Layout) -> Self {
        let paths = layout.entries.iter().filter(|(_, access)| **access == Access::Write).map(|(path, _)| path);
        let mount = |path: &Path| sys::open_exactly(path).and_then(|grant| status(&grant)).map(|it| it.stx_mnt_id);
        Self(paths.filter_map(|path| Some((path.clone(), mount(path).ok()?))).collect())
    }

    /// Makes the call that `question` stands for. This thread must have no more rights over files than the caller.
    pub fn change(&self, filter: BorrowedFd, question: &seccomp_notif) -> nix::Result<()> {
        let caller = Pid::from_raw(question.pid as i32);
        let (name, change) = calls::read(caller, &question.data)?;
        let file = lookup::open(caller, &name)?;
        sys::still_asking(filter, question.id)?;
        let found = status(&file)?;
        if !self.holds(&file, &found)? {
            return Err(Errno::EPERM);
        }
        apply(&change, &handle(&file), FileType::from_raw_mode(found.stx_mode.into()))
    }

    /// The answer lasts: the command can move nothing into or out of the grants.
    fn holds(&self, file: &OwnedFd, found: &Statx) -> nix::Result<bool> {
        let path = place(file)?;
        let is_nameless = match FileType::from_raw_mode(found.stx_mode.into()) {
            // Some network file systems count no links for any file.
            FileType::RegularFile => found.stx_nlink == 0 && path.as_os_str().as_bytes().ends_with(b" (deleted)"),
            FileType::Fifo | FileType::Socket => path.is_relative(),
            _ => false,
        };
        let identity = |it: &Statx| (it.stx_dev_major, it.stx_dev_minor, it.stx_ino);
        // On another mount the path may be one of another namespace, so it must lead to this file here too.
        let leads_to_it = || {
            let named = lookup::without_symlinks(AT_FDCWD, path.as_os_str(), OFlag::O_NOFOLLOW);
            named.and_then(|named| status(&named)).is_ok_and(|named| identity(&named) == identity(found))
        };
        let mut above = self.0.iter().filter(|(grant, _)| path.starts_with(grant));
        Ok(is_nameless || above.any(|(_, mount)| *mount == found.stx_mnt_id || leads_to_it()))
    }
}

/// A path that leads to exactly this open file, even if that is a symlink.
fn handle(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Where the kernel says that an open file lies.
fn place(file: &OwnedFd) -> nix::Result<PathBuf> {
    readlink(&handle(file)).map(PathBuf::from)
}

fn status(file: &OwnedFd) -> nix::Result<Statx> {
    let wanted = StatxFlags::TYPE | StatxFlags::NLINK | StatxFlags::INO | StatxFlags::MNT_ID;
    statx(file, c"", AtFlags::EMPTY_PATH, wanted).map_err(errno)
}

fn errno(error: rustix::io::Errno) -> Errno {
    Errno::from_raw(error.raw_os_error())
}

fn apply(change: &Change, handle: &Path, kind: FileType) -> nix::Result<()> {
    match change {
        Change::Mode(_) if kind == FileType::Symlink => Err(Errno::EOPNOTSUPP),
        Change::Mode(mode) => fchmodat(AT_FDCWD, handle, *mode, FchmodatFlags::FollowSymlink),
        Change::Owner(user, group) => chown(handle, Some(*user), Some(*group)),
        Change::Times([accessed, modified]) => {
            utimensat(AT_FDCWD, handle, accessed, modified, UtimensatFlags::FollowSymlink)
        }
        Change::SetExtended { name, value, flags } => {
            setxattr(handle, name, value, XattrFlags::from_bits_retain(*flags)).map_err(errno)
        }
        Change::RemoveExtended(name) => removexattr(handle, name).map_err(errno),
        Change::FileAttr(bytes) => sys::set_file_attr(handle, bytes),
        // Opening a device or a FIFO has effects of its own.
        Change::InodeFlags { .. } if !matches!(kind, FileType::RegularFile | FileType::Directory) => Err(Errno::ENOTTY),
        Change::InodeFlags { request, argument } => {
            let file = open(handle, OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC, Mode::empty())?;
            sys::set_inode_flags(file.as_fd(), *request, argument)
        }
    }
}
