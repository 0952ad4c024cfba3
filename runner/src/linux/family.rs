//! The keeper's descendants. It is a subreaper, so no process leaves them by losing its parent.

use std::collections::HashMap;
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::errno::Errno;
use nix::unistd::{Pid, getpgid, getpid};

use super::sys;
use crate::error::Step;
use crate::helper::PATIENCE;
use crate::{Error, Result};

/// Whether `task`, a process or a thread, descends from this process.
pub fn includes(task: Pid) -> bool {
    let keeper = getpid();
    let mut at = task;
    for _ in 0..10_000 {
        match parent(at) {
            Some(parent) if parent == keeper => return true,
            Some(parent) if parent.as_raw() > 0 => at = parent,
            // An ancestor has just died, so its children have a new parent.
            None if at != task => at = task,
            _ => break,
        }
    }
    false
}

/// Whether there are more than `most` descendants.
pub fn exceeds(most: usize) -> Result<bool> {
    let all = processes()?;
    if all.len() <= most {
        return Ok(false);
    }
    let mut children: HashMap<Option<Pid>, Vec<Pid>> = HashMap::new();
    all.into_iter().for_each(|pid| children.entry(parent(pid)).or_default().push(pid));
    let (mut pending, mut count) = (vec![getpid()], 0);
    while let Some(pid) = pending.pop() {
        let found = children.remove(&Some(pid)).unwrap_or_default();
        count += found.len();
        pending.extend(found);
    }
    Ok(count > most)
}

/// Signals the descendants, or those of them in `group`. Fails if there are none.
pub fn signal(group: Option<Pid>, signal: i32) -> nix::Result<()> {
    let chosen = |pid: &Pid| group.is_none_or(|group| getpgid(Some(*pid)) == Ok(group)) && includes(*pid);
    let members: Vec<Pid> = processes().unwrap_or_default().into_iter().filter(chosen).collect();
    let reached = members.into_iter().filter(|pid| sys::signal_process(*pid, signal).is_ok()).count();
    if reached > 0 { Ok(()) } else { Err(Errno::ESRCH) }
}

/// Whether a descendant in `group` is suspended.
pub fn any_stopped(group: Pid) -> bool {
    let stopped = |pid: Pid| getpgid(Some(pid)) == Ok(group) && is_stopped(pid) && includes(pid);
    processes().unwrap_or_default().into_iter().any(stopped)
}

pub fn is_stopped(process: Pid) -> bool {
    status(process, "State:").is_some_and(|state| state.starts_with('T'))
}

/// Kills and collects children until the kernel says that there are none.
///
/// Each death makes the next generation ours. A child keeps its id until we collect it, so no stranger is hit.
pub fn end() -> Result<()> {
    let started = Instant::now();
    while any_alive()? {
        if started.elapsed() > PATIENCE {
            return Err(Error::Refused("some of the command's processes could not be ended".into()));
        }
        // The newest first, to catch a process that keeps forking and exiting.
        for pid in processes()?.into_iter().rev().filter(|pid| parent(*pid) == Some(getpid())) {
            let _ = sys::signal_process(pid, libc::SIGKILL);
        }
        thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

fn any_alive() -> Result<bool> {
    loop {
        match sys::reap() {
            Ok(Some(_)) => {}
            Err(Errno::ECHILD) => return Ok(false),
            other => return other.map(|_| true).step("wait for the command's processes"),
        }
    }
}

/// The process that `thread` belongs to.
pub fn process_of(thread: Pid) -> Option<Pid> {
    status(thread, "Tgid:")?.parse().ok().map(Pid::from_raw)
}

fn parent(task: Pid) -> Option<Pid> {
    status(task, "PPid:")?.parse().ok().map(Pid::from_raw)
}

/// Read as bytes, since a process chooses its own name. The kernel escapes line breaks in that.
fn status(task: Pid, field: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{task}/status")).ok()?;
    let value = status.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(field.as_bytes()))?;
    Some(str::from_utf8(value).ok()?.trim().into())
}

fn processes() -> Result<Vec<Pid>> {
    let entries = fs::read_dir("/proc").step("list processes")?.flatten();
    Ok(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Pid::from_raw).collect())
}
