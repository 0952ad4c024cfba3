//! Tries each kernel feature on its own, for `cdir doctor`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;

use super::bpf::Filter;
use super::{plan, sys};
use crate::Mechanism;

pub fn mechanisms() -> Vec<Mechanism> {
    let namespace =
        |name, flag| Mechanism { name, outcome: in_child(move || unshare(CloneFlags::CLONE_NEWUSER | flag)) };
    let allow_all = Filter::new().finish();
    let seccomp =
        in_child(move || prctl::set_no_new_privs().and_then(|()| sys::install_filter(&allow_all, false).map(drop)));
    let landlock = sys::landlock_abi().map(|abi| format!("ABI {abi}")).map_err(|error| error.to_string());
    let broker = plan::can_borrow_sockets().then(String::new).ok_or_else(|| "pidfd_getfd is refused".to_owned());
    vec![
        Mechanism { name: "Landlock", outcome: landlock },
        Mechanism { name: "seccomp", outcome: seccomp },
        Mechanism { name: "connection broker", outcome: broker },
        namespace("user namespaces", CloneFlags::empty()),
        namespace("mount namespaces", CloneFlags::CLONE_NEWNS),
        namespace("PID namespaces", CloneFlags::CLONE_NEWPID),
        namespace("network namespaces", CloneFlags::CLONE_NEWNET),
    ]
}

fn in_child(attempt: impl Fn() -> nix::Result<()> + Send + Sync + 'static) -> Result<String, String> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]).stdin(Stdio::null());
    // SAFETY: each attempt makes only system calls, and allocates nothing.
    unsafe { command.pre_exec(move || Ok(attempt()?)) };
    command.status().map(|_| String::new()).map_err(|error| error.to_string())
}
