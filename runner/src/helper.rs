//! Starts this program again as a keeper, a launcher or a trial, and takes up that role on the other side.

use std::fs::{self, Permissions};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, Command};
use std::time::Duration;
use std::{env, io};

use nix::errno::Errno;

use crate::channel::Channel;
use crate::error::Step;
use crate::{Result, launcher, os, proof};

/// How long processes have between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(3);
/// A killed process can take this long to leave a slow disk or to free its memory.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const KEEPER: &str = "--internal-keeper";
pub const LAUNCHER: &str = "--internal-launcher";
pub const TRIAL: &str = "--internal-trial";

/// Call this first in `main`. It returns only if this process is not one of the runner's helpers.
pub fn enter_if_helper() {
    let mut arguments = env::args_os().skip(1);
    let role: fn(Channel) -> ! = match arguments.next() {
        Some(role) if role == KEEPER => await_order,
        Some(role) if role == LAUNCHER => launcher::serve,
        Some(role) if role == TRIAL && os::TRIAL_IS_LOADED => quit(proof::attempt(&Vec::from_iter(env::args_os()))),
        _ => return,
    };
    let fd = arguments.next().and_then(|fd| fd.to_str()?.parse::<RawFd>().ok());
    let Some(fd) = fd.filter(|&fd| fd > 2 && set_flags(fd, libc::FD_CLOEXEC).is_ok()) else {
        eprintln!("cdir: that flag is only for cdir's own use");
        process::exit(2);
    };
    // SAFETY: the descriptor is open, and `main` has done nothing yet that could own it.
    role(unsafe { OwnedFd::from_raw_fd(fd) }.into())
}

/// The start of a keeper that is not a copy of its holder, and so must be told what to run.
pub fn await_order(holder: Channel) -> ! {
    let Ok(order) = holder.receive() else { quit(1) };
    os::keep(holder, order)
}

/// `theirs` is the helper's end of a channel.
pub fn start(role: &str, theirs: OwnedFd, prepare: impl FnOnce(&mut Command)) -> Result<Child> {
    let fd = theirs.as_raw_fd();
    let mut command = Command::new(os::own_program().step("find cdir's own program")?);
    command.arg0("cdir").arg(role).arg(fd.to_string()).current_dir("/");
    prepare(&mut command);
    // SAFETY: the closure makes one async-signal-safe call, and allocates nothing.
    unsafe { command.pre_exec(move || set_flags(fd, 0)) };
    command.spawn().step("start the sandbox's helper process")
}

fn set_flags(fd: RawFd, flags: i32) -> io::Result<()> {
    // SAFETY: F_SETFD touches no memory, and fails on a descriptor that is not open.
    Errno::result(unsafe { libc::fcntl(fd, libc::F_SETFD, flags) })?;
    Ok(())
}

/// Leaves a forked child without running anything that belongs to its parent.
pub fn quit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Deletes a folder, including the read-only folders that tools such as Go leave in it.
pub fn remove_folder(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        if path.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
            let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    let _ = fs::remove_dir_all(folder);
}
