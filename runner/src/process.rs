//! Starts a helper: this program again in a role, or a copy of this process.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::errno::Errno;
use nix::sys::signal::SigSet;
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::channel::{Channel, retry};
use crate::error::Step;
use crate::helper::quit;
use crate::{Result, os};

#[derive(Debug)]
pub struct Process(Pid);

impl Process {
    /// Runs `role` in a copy of this process, which is quicker than loading the program again. The copy keeps the
    /// standard streams and `kept`, and exits with what `role` returns.
    ///
    /// Where no copy can be made, as beside other threads, `kept` comes back.
    #[cfg(target_os = "linux")]
    pub fn copy(kept: OwnedFd, role: impl FnOnce(OwnedFd) -> i32) -> std::result::Result<Self, OwnedFd> {
        use nix::unistd::{ForkResult, fork};

        // A process that forbade debugging holds a secret, which a copy would carry along.
        if !os::has_one_thread().unwrap_or(false) || nix::sys::prctl::get_dumpable() != Ok(true) {
            return Err(kept);
        }
        // SAFETY: there is one thread, so the child may do anything.
        match unsafe { fork() } {
            Ok(ForkResult::Parent { child }) => Ok(Self(child)),
            Ok(ForkResult::Child) => {
                // SAFETY: the child neither returns nor unwinds to the owners of the other descriptors.
                let closed = unsafe { os::close_all_but(&kept) };
                let play = std::panic::AssertUnwindSafe(|| closed.map_or(1, |()| role(kept)));
                quit(std::panic::catch_unwind(play).unwrap_or(101))
            }
            Err(_) => Err(kept),
        }
    }

    /// The system's libraries are not safe to use after a fork here.
    #[cfg(not(target_os = "linux"))]
    pub fn copy(kept: OwnedFd, _role: impl FnOnce(OwnedFd) -> i32) -> std::result::Result<Self, OwnedFd> {
        Err(kept)
    }

    /// An error can only mean that it is gone already.
    pub fn wait(&self) {
        _ = retry(|| waitpid(self.0, None));
    }
}

impl From<Child> for Process {
    fn from(child: Child) -> Self {
        Self(Pid::from_raw(child.id().cast_signed()))
    }
}

/// A keeper's whole life.
pub fn keep(holder: Channel) -> ! {
    // Only SIGKILL may take the keeper from its post.
    let _ = SigSet::all().thread_block();
    let outcome = holder.receive().step("receive the command").and_then(|order| os::carry_out(&order, &holder));
    let _ = holder.send(&outcome);
    quit(0)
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

pub fn set_flags(fd: RawFd, flags: i32) -> io::Result<()> {
    // SAFETY: F_SETFD touches no memory, and fails on a descriptor that is not open.
    Errno::result(unsafe { libc::fcntl(fd, libc::F_SETFD, flags) })?;
    Ok(())
}
