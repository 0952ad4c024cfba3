//! What this kernel offers: each feature tried on its own for `cdir doctor`, and what a proof depends on.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;

use super::bpf::Filter;
use super::plan::{self, Plan};
use super::sys;
use crate::error::Step;
use crate::{Mechanism, Tier};

pub fn mechanisms() -> Vec<Mechanism> {
    let namespace =
        |name, flag| Mechanism { name, outcome: in_child(move || unshare(CloneFlags::CLONE_NEWUSER | flag)) };
    let allow_all = Filter::new().finish();
    let seccomp =
        in_child(move || prctl::set_no_new_privs().and_then(|()| sys::install_filter(&allow_all, false).map(drop)));
    let landlock = sys::landlock_abi().map(|abi| format!("ABI {abi}")).map_err(|error| error.to_string());
    let is_taken = broker_is_taken();
    let broker = |works: bool, call: &str| match (is_taken, works) {
        (true, _) => Err("an outer sandbox has the one broker that a process can have".to_owned()),
        (_, false) => Err(format!("{call} is refused")),
        _ => Ok(String::new()),
    };
    vec![
        Mechanism { name: "Landlock", outcome: landlock },
        Mechanism { name: "seccomp", outcome: seccomp },
        Mechanism { name: "connection broker", outcome: broker(plan::can_borrow_sockets(), "pidfd_getfd") },
        Mechanism { name: "attribute broker", outcome: broker(plan::can_read_calls(), "process_vm_readv") },
        namespace("user namespaces", CloneFlags::empty()),
        namespace("mount namespaces", CloneFlags::CLONE_NEWNS),
        namespace("PID namespaces", CloneFlags::CLONE_NEWPID),
        namespace("network namespaces", CloneFlags::CLONE_NEWNET),
    ]
}

/// A kernel's settings can change at each boot, and a container or an outer sandbox shows in the seccomp filters.
pub fn circumstances(tier: Tier) -> crate::Result<String> {
    let status = fs::read("/proc/self/status").step("inspect this process")?;
    let status = String::from_utf8_lossy(&status);
    let filters = Vec::from_iter(status.lines().filter(|line| line.starts_with("Seccomp")));
    // Some containers hide this.
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
    Ok(format!("{:?}\n{filters:?}\nboot {boot:?}", Plan::new(tier)?))
}

/// Whether an outer sandbox has the one broker that a process can have.
pub fn broker_is_taken() -> bool {
    let allow_all = Filter::new().finish();
    let install = move || prctl::set_no_new_privs().and_then(|()| sys::install_filter(&allow_all, true).map(drop));
    sys::has_filter() && in_child(install).is_err()
}

fn in_child(attempt: impl Fn() -> nix::Result<()> + Send + Sync + 'static) -> Result<String, String> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]).stdin(Stdio::null());
    // SAFETY: each attempt makes only system calls, and allocates nothing.
    unsafe { command.pre_exec(move || Ok(attempt()?)) };
    command.status().map(|_| String::new()).map_err(|error| error.to_string())
}
