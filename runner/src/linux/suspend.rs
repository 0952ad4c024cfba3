//! A command that suspends itself cannot signal beyond its sandbox, so the keeper suspends the rest of the job.
//! Otherwise the user's shell would wait for ever.

use std::fs::File;

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::{Pid, tcgetpgrp};

/// Sleeps until a child has died or stopped, and collects nothing.
pub fn await_child() {
    let _ = waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WSTOPPED | WaitPidFlag::WNOWAIT);
}

/// Whether `command`, a child, has stopped since the last call.
pub fn has_stopped(command: Pid) -> bool {
    let mut stopped = false;
    while let Ok(WaitStatus::Stopped(child, _)) = waitid(Id::All, WaitPidFlag::WSTOPPED | WaitPidFlag::WNOHANG) {
        stopped |= child == command;
    }
    stopped
}

/// Does what Ctrl-Z would, if `job` is in the terminal's foreground.
pub fn suspend(job: Pid) {
    if File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(job)) {
        let _ = killpg(job, Signal::SIGTSTP);
    }
}
