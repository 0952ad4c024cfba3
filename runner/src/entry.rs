//! Takes up the role of a keeper, a launcher or a trial, in a process that was started as one.

use std::env;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use crate::channel::Channel;
use crate::helper::{KEEPER, LAUNCHER, TRIAL, quit};
use crate::process::{keep, set_flags};
use crate::{launcher, os, trial};

/// Call this first in `main`. It returns only if this process is not one of the runner's helpers.
pub fn enter_if_helper() {
    let mut arguments = env::args_os().skip(1);
    let role: fn(Channel) -> ! = match arguments.next() {
        Some(role) if role == KEEPER => keep,
        Some(role) if role == LAUNCHER => launcher::serve,
        Some(role) if role == TRIAL && os::TRIAL_IS_LOADED => quit(trial::attempt(&Vec::from_iter(env::args_os()))),
        _ => return,
    };
    let fd = arguments.next().and_then(|fd| fd.to_str()?.parse::<RawFd>().ok());
    let Some(fd) = fd.filter(|&fd| fd > 2 && set_flags(fd, libc::FD_CLOEXEC).is_ok()) else {
        eprintln!("cdir: that flag is only for cdir's own use");
        std::process::exit(2);
    };
    // SAFETY: the descriptor is open, and `main` has done nothing yet that could own it.
    role(unsafe { OwnedFd::from_raw_fd(fd) }.into())
}
