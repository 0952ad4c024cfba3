//! A command that suspends itself cannot signal beyond its sandbox, so the keeper suspends the rest of the job.
//! Otherwise the user's shell would wait for ever.

use std::fs::File;

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::{Pid, getppid, tcgetpgrp};

use super::family;

/// Sleeps until a child has died or stopped, and collects nothing. It also wakes for the guards' signals, and says
/// which signal came if it slept.
pub fn await_news() -> Option<Signal> {
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WSTOPPED | WaitPidFlag::WNOWAIT | WaitPidFlag::WNOHANG;
    if waitid(Id::All, flags) != Ok(WaitStatus::StillAlive) {
        return None;
    }
    (Signal::SIGCHLD | Signal::SIGIO | Signal::SIGALRM).wait().ok()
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
    // After a real Ctrl-Z the holder has stopped too, and the news may come when `fg` has resumed them both.
    let is_half_stopped = || !family::is_stopped(getppid()) && family::any_stopped(job);
    if File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(job)) && is_half_stopped() {
        let _ = killpg(job, Signal::SIGTSTP);
    }
}
