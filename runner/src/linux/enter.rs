//! The steps by which a process confines itself, in order.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use caps::{CapSet, Capability, CapsHashSet};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{ForkResult, Gid, Pid, Uid, fork, setpgid, setsid};
use serde::{Deserialize, Serialize};

use super::doors::{self, Door};
use super::files::FileRules;
use super::plan::Plan;
use super::{mounts, suspend, sys, syscalls};
use crate::channel::{Channel, Order, retry};
use crate::error::Step;
use crate::helper::quit;
use crate::layout::Layout;
use crate::network::point_at_proxy;
use crate::{Error, Exit, Result, Tier};

const NAMESPACES: i32 = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;

/// What the sandbox's first processes tell the keeper.
#[derive(Serialize, Deserialize)]
pub enum Progress {
    Failed(Error),
    /// Comes with its descriptor.
    Door(Door),
    /// The command is confined and about to start. The broker's descriptor comes with this, if there is one.
    Ready,
    /// From init: the command is suspended.
    Stopped,
    /// From init: how the command ended, and whether init is the only process left.
    Ended {
        exit: Exit,
        emptied: bool,
    },
}

/// Forks the sandbox's first process. The caller must have one thread.
pub fn start(order: &Order, plan: Plan, layout: &Layout) -> Result<(Pid, Channel)> {
    let (ours, keeper) = Channel::pair()?;
    let user = (Uid::effective(), Gid::effective());
    let child = if plan.tier == Tier::Namespaces {
        let network = if plan.private_network() { libc::CLONE_NEWNET } else { 0 };
        // SAFETY: there is one thread, and init uses no pthreads.
        unsafe { sys::fork_into(NAMESPACES | network) }.step("create the namespaces")?
    } else {
        split()?
    };
    if let Some(child) = child {
        return Ok((child, ours));
    }
    // If the keeper died before this line, sending it `Ready` fails and nothing runs.
    drop(ours);
    quit(or_report(be_first(user, order, plan, layout, &keeper), &keeper))
}

/// The exit code of a process that got this far.
fn or_report(ended: Result<i32>, keeper: &Channel) -> i32 {
    ended.unwrap_or_else(|error| {
        let _ = keeper.send(&Progress::Failed(error));
        1
    })
}

/// The first process is init with namespaces, and otherwise becomes the command.
fn be_first(user: (Uid, Gid), order: &Order, plan: Plan, layout: &Layout, keeper: &Channel) -> Result<i32> {
    prctl::set_pdeathsig(Signal::SIGKILL).step("tie the sandbox to its keeper")?;
    if plan.tier == Tier::Namespaces {
        furnish_namespaces(user, order, plan, layout)?;
    }
    let proxy = doors::make(&order.job.rules.network, plan, keeper)?;
    let be_command = || {
        let broker = confine_command(order, plan, layout)?;
        keeper.send_with(&Progress::Ready, broker.as_ref().map(AsFd::as_fd).as_slice()).step("answer the keeper")?;
        Ok(if order.rehearsal { 0 } else { execute(order, proxy) })
    };
    if plan.tier != Tier::Namespaces {
        return be_command();
    }
    if plan.private_network() && !order.job.rules.network.published_ports.is_empty() {
        start_dialler(keeper)?;
    }
    // SAFETY: init has one thread, and from here on it only waits and sends. The command borrows all that it uses.
    let command = unsafe { sys::vfork(|| or_report(be_command(), keeper)) }.step("start a process")?;
    be_init(command, keeper);
    Ok(0)
}

fn split() -> Result<Option<Pid>> {
    // SAFETY: the keeper starts its threads only after `start`, and init has none.
    Ok(match unsafe { fork() }.step("start a process")? {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => None,
    })
}

fn start_dialler(keeper: &Channel) -> Result<()> {
    let (keepers, diallers) = Channel::pair()?;
    if split()?.is_none() {
        doors::be_dialler(&diallers);
    }
    keeper.send_with(&Progress::Door(Door::Dialler), &[keepers.as_fd()]).step("publish ports")
}

fn furnish_namespaces((user, group): (Uid, Gid), order: &Order, plan: Plan, layout: &Layout) -> Result<()> {
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .step("map the user into the namespace")?;
    if plan.private_network() {
        socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)
            .and_then(|socket| sys::raise_loopback(socket.as_fd()))
            .step("bring up the private loopback interface")?;
    }
    mounts::enter(layout, &order.job.rules.read_only)
}

/// Process 1 of the namespace. When it exits, the kernel kills all the others.
fn be_init(command: Pid, keeper: &Channel) {
    // Signals for the command's process group are not for init.
    let _ = setpgid(Pid::from_raw(0), Pid::from_raw(0));
    while let Ok(dead) = retry(sys::reap) {
        if dead.is_none() {
            suspend::await_child();
        }
        if suspend::has_stopped(command) {
            let _ = keeper.send(&Progress::Stopped);
        }
        if let Some((_, exit)) = dead.filter(|(pid, _)| *pid == command) {
            // Every process here descends from init, so with no child there is none at all.
            let _ = keeper.send(&Progress::Ended { exit, emptied: sys::reap() == Err(Errno::ECHILD) });
            break;
        }
    }
}

fn confine_command(order: &Order, plan: Plan, layout: &Layout) -> Result<Option<OwnedFd>> {
    if order.detach {
        setsid().step("leave the terminal")?;
    }
    // After the mounts, or the old working folder would lead round them.
    env::set_current_dir(&order.job.cwd).step(format_args!("enter {:?}", order.job.cwd))?;
    sys::close_others_on_exec().step("close inherited descriptors")?;
    let files = match plan.tier {
        Tier::Namespaces => FileRules::over_mounts(plan, layout)?,
        Tier::Landlock => FileRules::alone(plan, layout)?,
        Tier::Seatbelt | Tier::Off => return Ok(None),
    };
    keep_capabilities(&[])?;
    files.enforce()?;
    match sys::install_filter(&syscalls::for_command(plan), plan.broker) {
        // A process can have one broker, and an outer sandbox has taken that place.
        Err(Errno::EBUSY) => {
            let plan = plan.without_broker().with_network(&order.job.rules.network)?;
            sys::install_filter(&syscalls::for_command(plan), false)
        }
        installed => installed,
    }
    .step("install the seccomp filter")
}

/// Returns only if the command cannot start.
fn execute(order: &Order, proxy: Option<SocketAddr>) -> i32 {
    let Some((program, arguments)) = order.job.argv.split_first() else { return 127 };
    let mut env = order.job.env.clone();
    if let Some(proxy) = proxy {
        point_at_proxy(&mut env, proxy);
    }
    let _ = SigSet::empty().thread_set_mask();
    let error = Command::new(program).args(arguments).env_clear().envs(env).exec();
    let advice = match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied if order.job.tier != Tier::Off => {
            "; check that it is installed, executable, and in the tree or a folder on PATH"
        }
        _ => "",
    };
    let _ = writeln!(io::stderr(), "cdir: cannot run {program:?}: {error}{advice}");
    127
}

/// Drops all capabilities but `wanted`. With no-new-privileges, not even root gets them back at `exec`.
fn keep_capabilities(wanted: &[Capability]) -> Result<()> {
    let drop_others = || {
        let held = caps::read(None, CapSet::Permitted)?;
        if caps::has_cap(None, CapSet::Effective, Capability::CAP_SETPCAP)? {
            caps::clear(None, CapSet::Bounding)?;
        }
        let kept: CapsHashSet = wanted.iter().copied().filter(|capability| held.contains(capability)).collect();
        caps::clear(None, CapSet::Inheritable)?;
        caps::set(None, CapSet::Effective, &kept)?;
        caps::set(None, CapSet::Permitted, &kept)
    };
    drop_others().step("drop capabilities")
}

pub fn has_one_thread() -> Result<bool> {
    Ok(fs::read_dir("/proc/self/task").step("count this process's threads")?.count() == 1)
}

/// Confines this process for good: these files only, no network, no new program, and no debugger.
/// Paths that do not exist are skipped. Does nothing for `Tier::Off`.
///
/// It binds only the calling thread and those started later, so call it while there is one.
pub fn confine_self(tier: Tier, read: &[PathBuf], write: &[PathBuf]) -> Result<()> {
    if tier == Tier::Off {
        return Ok(());
    }
    if !has_one_thread()? {
        return Err(Error::Refused("cannot confine a process that has already started threads".into()));
    }
    let files = FileRules::for_oracle(Plan::new(tier)?, read, write)?;
    // Root must still be able to read a tree that is another user's. Landlock limits where.
    keep_capabilities(&[Capability::CAP_DAC_READ_SEARCH])?;
    prctl::set_dumpable(false).step("forbid debugging")?;
    files.enforce()?;
    sys::install_filter(&syscalls::for_oracle(), false).map(drop).step("install the seccomp filter")
}
