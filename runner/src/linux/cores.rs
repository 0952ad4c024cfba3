//! Lets a keeper work beside its holder. Linux may queue a new process behind its parent while another core idles.

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

use crate::Process;

const OWN: Pid = Pid::from_raw(0);

/// Keeps a child off the core that this process is on, until dropped. What it starts meanwhile needs [`release`].
#[derive(Debug)]
pub struct Apart(Pid);

impl Apart {
    /// `None` where there is no other core, or the kernel will not say.
    pub fn keep(child: &Process) -> Option<Self> {
        let mut others: CpuSet = sched_getaffinity(OWN).ok()?;
        others.unset(sched_getcpu().ok()?).ok()?;
        sched_setaffinity(child.0, &others).ok().map(|()| Self(child.0))
    }
}

impl Drop for Apart {
    fn drop(&mut self) {
        release(self.0);
    }
}

/// Gives a child all the cores that this process has. That fails only if the child is gone, or was never kept apart.
pub fn release(child: Pid) {
    if let Some(own) = sched_getaffinity(OWN).ok().filter(|own| sched_getaffinity(child) != Ok(*own)) {
        let _ = sched_setaffinity(child, &own);
    }
}
