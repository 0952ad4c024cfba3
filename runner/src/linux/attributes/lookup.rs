//! Opens the file that a name means to another process. Nothing here decides whether it may be changed.

use std::ffi::{OsStr, OsString};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use nix::errno::Errno;
use nix::fcntl::{self, OFlag, OpenHow, ResolveFlag, openat, openat2, readlinkat};
use nix::sys::stat::{Mode, fstat};
use nix::sys::statfs::{PROC_SUPER_MAGIC, fstatfs};
use nix::unistd::Pid;

use super::calls::Name;
use super::place;
use crate::layout::MAX_LINKS;
use crate::linux::family;

const HANDLE: OFlag = OFlag::O_PATH.union(OFlag::O_CLOEXEC);

pub fn open(caller: Pid, name: &Name) -> nix::Result<OwnedFd> {
    let (from, path, follow) = match name {
        Name::Descriptor(fd) => return descriptor(caller, *fd),
        Name::Path { from, path, follow } => (*from, path.to_bytes(), *follow),
    };
    let start = match (path.first(), from) {
        (Some(b'/'), _) => of_process(caller, "root")?,
        (_, libc::AT_FDCWD) => of_process(caller, "cwd")?,
        _ => descriptor(caller, from)?,
    };
    let Some(first) = path.iter().position(|byte| *byte != b'/') else { return Ok(start) };
    let path = OsStr::from_bytes(&path[first..]);
    match without_symlinks(&start, path, if follow { OFlag::empty() } else { OFlag::O_NOFOLLOW }) {
        Err(Errno::ELOOP) => step_by_step(caller, start, path, follow),
        opened => opened,
    }
}

pub fn without_symlinks(start: impl AsFd, path: &OsStr, flags: OFlag) -> nix::Result<OwnedFd> {
    openat2(start, path, OpenHow::new().flags(HANDLE | flags).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))
}

fn of_process(caller: Pid, link: &str) -> nix::Result<OwnedFd> {
    fcntl::open(format!("/proc/{caller}/{link}").as_str(), HANDLE, Mode::empty())
}

fn descriptor(caller: Pid, fd: i32) -> nix::Result<OwnedFd> {
    of_process(caller, &format!("fd/{fd}")).map_err(|errno| if errno == Errno::ENOENT { Errno::EBADF } else { errno })
}

/// The kernel would take `/proc/self`, to which `/dev/fd` leads too, for this process and not for the caller.
fn step_by_step(caller: Pid, mut at: OwnedFd, path: &OsStr, follow: bool) -> nix::Result<OwnedFd> {
    let mut pending = steps(path);
    let mut links = 0;
    while let Some(step) = pending.pop() {
        if step.is_empty() {
            if kind(&at)? != libc::S_IFDIR {
                return Err(Errno::ENOTDIR);
            }
            continue;
        }
        let next = openat(&at, &*step, HANDLE | OFlag::O_NOFOLLOW, Mode::empty())?;
        if kind(&next)? != libc::S_IFLNK || pending.is_empty() && !follow {
            at = next;
            continue;
        }
        links += 1;
        if links > MAX_LINKS {
            return Err(Errno::ELOOP);
        }
        if fstatfs(&next)?.filesystem_type() != PROC_SUPER_MAGIC {
            let target = readlinkat(&next, "")?;
            if target.as_bytes().starts_with(b"/") {
                at = of_process(caller, "root")?;
            }
            pending.extend(steps(&target));
        } else if step == "self" || step == "thread-self" {
            let process = family::process_of(caller).ok_or(Errno::ESRCH)?;
            let own = if step == "self" { process.to_string() } else { format!("{process}/task/{caller}") };
            pending.extend(steps(own.as_ref()));
        } else if is_of_the_sandbox(&at)? {
            at = openat(&at, &*step, HANDLE, Mode::empty())?;
        } else {
            return Err(Errno::EACCES);
        }
    }
    Ok(at)
}

/// The last comes first. An empty one stands for a slash after which no name follows.
fn steps(path: &OsStr) -> Vec<OsString> {
    path.as_bytes().rsplit(|byte| *byte == b'/').map(|step| OsStr::from_bytes(step).into()).collect()
}

fn kind(file: &OwnedFd) -> nix::Result<u32> {
    Ok(fstat(file)?.st_mode & libc::S_IFMT)
}

/// Whether a folder of `/proc` describes a process inside. The caller could not follow the links of any other.
fn is_of_the_sandbox(folder: &OwnedFd) -> nix::Result<bool> {
    let path = place(folder)?;
    let process = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next()?.to_str()?.parse().ok());
    Ok(process.map(Pid::from_raw).is_some_and(family::includes))
}
