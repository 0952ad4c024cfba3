//! A child process of cdir's own, which may be a copy of this one.

use std::os::fd::OwnedFd;
use std::process::Child;

use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::channel::retry;

#[derive(Debug)]
pub struct Process(pub(crate) Pid);

impl Process {
    /// Runs `role` in a copy of this process, which is quicker than loading the program again. The copy keeps the
    /// standard streams and `kept`, and exits with what `role` returns.
    ///
    /// Where no copy can be made, as beside other threads, `kept` comes back.
    #[cfg(target_os = "linux")]
    pub fn copy(kept: OwnedFd, role: impl FnOnce(OwnedFd) -> i32) -> Result<Self, OwnedFd> {
        use nix::unistd::{ForkResult, fork};

        // A process that forbade debugging holds a secret, which a copy would carry along.
        if !crate::os::has_one_thread().unwrap_or(false) || nix::sys::prctl::get_dumpable() != Ok(true) {
            return Err(kept);
        }
        // SAFETY: there is one thread, so the child may do anything.
        match unsafe { fork() } {
            Ok(ForkResult::Parent { child }) => Ok(Self(child)),
            Ok(ForkResult::Child) => {
                // SAFETY: the child neither returns nor unwinds to the owners of the other descriptors.
                let closed = unsafe { crate::os::close_all_but(&kept) };
                let play = std::panic::AssertUnwindSafe(|| closed.map_or(1, |()| role(kept)));
                crate::helper::quit(std::panic::catch_unwind(play).unwrap_or(101))
            }
            Err(_) => Err(kept),
        }
    }

    /// The system's libraries are not safe to use after a fork here.
    #[cfg(not(target_os = "linux"))]
    pub fn copy(kept: OwnedFd, _role: impl FnOnce(OwnedFd) -> i32) -> Result<Self, OwnedFd> {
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
