//! Starts a helper: this program again, in a role.

use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::errno::Errno;
use nix::sys::signal::SigSet;

use crate::channel::Channel;
use crate::error::Step;
use crate::helper::{close_outputs, quit};
use crate::{Result, os};

/// A keeper's whole life.
pub fn keep(holder: Channel) -> ! {
    // Only SIGKILL may take the keeper from its post.
    let _ = SigSet::all().thread_block();
    let outcome = holder.receive().step("receive the command").and_then(|shape| os::carry_out(shape, &holder));
    let _ = holder.send(&outcome);
    close_outputs();
    drop(holder);
    quit(0)
}

/// The caller must have one thread.
#[cfg(target_os = "linux")]
pub fn fork_keeper() -> Result<Channel> {
    let (ours, theirs) = Channel::pair()?;
    if os::split()?.is_none() {
        drop(ours);
        keep(theirs)
    }
    // A new process often waits for its parent's core. One that has run and is woken gets an idle core.
    std::thread::yield_now();
    Ok(ours)
}

/// Returns our end of a channel to the helper.
pub fn start(role: &str, prepare: impl FnOnce(&mut Command)) -> Result<(Channel, Child)> {
    let (ours, theirs) = Channel::pair()?;
    let fd = theirs.as_fd().as_raw_fd();
    let mut command = Command::new(os::own_program().step("find cdir's own program")?);
    command.arg0("cdir").arg(role).arg(fd.to_string()).current_dir("/");
    prepare(&mut command);
    // SAFETY: the closure makes one async-signal-safe call, and allocates nothing.
    unsafe { command.pre_exec(move || set_flags(fd, 0)) };
    Ok((ours, command.spawn().step("start the sandbox's helper process")?))
}

pub fn set_flags(fd: RawFd, flags: i32) -> io::Result<()> {
    // SAFETY: F_SETFD touches no memory, and fails on a descriptor that is not open.
    Errno::result(unsafe { libc::fcntl(fd, libc::F_SETFD, flags) })?;
    Ok(())
}
