//! The steps by which a process confines itself, in order.

use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::{env, fs};

use caps::{CapSet, Capability, CapsHashSet};
use nix::errno::Errno;
use nix::sys::prctl;

use super::files::FileRules;
use super::plan::Plan;
use super::{sys, syscalls};
use crate::error::Step;
use crate::layout::Layout;
use crate::{Error, Job, Result, Tier};

/// Returns the descriptor on which the broker gets its questions, if there is to be one.
pub fn confine_command(job: &Job, plan: Plan, layout: &Layout) -> Result<Option<OwnedFd>> {
    // After the mounts, or the old working folder would lead round them.
    env::set_current_dir(&job.cwd).step(format_args!("enter {:?}", job.cwd))?;
    sys::close_others_on_exec().step("close inherited descriptors")?;
    let files = match plan.tier {
        Tier::Namespaces if plan.rests_on_mounts() => None,
        Tier::Namespaces => Some(FileRules::over_mounts(plan, layout)?),
        Tier::Landlock => Some(FileRules::alone(plan, layout)?),
        Tier::Seatbelt | Tier::Off => return Ok(None),
    };
    // Init has emptied the bounding set for its namespace.
    drop_capabilities(&[], plan.tier != Tier::Namespaces)?;
    match files {
        Some(files) => files.enforce()?,
        None => prctl::set_no_new_privs().step("give up new privileges")?,
    }
    match sys::install_filter(&syscalls::for_command(plan), plan.broker || plan.attributes) {
        // A process can have one broker, and an outer sandbox has taken that place.
        Err(Errno::EBUSY) => {
            let plan = plan.without_broker();
            plan.ensure_gives(&job.rules.network)?;
            sys::install_filter(&syscalls::for_command(plan), false)
        }
        installed => installed,
    }
    .step("install the seccomp filter")
}

/// Drops all of this thread's capabilities but `wanted`. With no-new-privileges, not even root gets them back at `exec`.
pub fn keep_capabilities(wanted: &[Capability]) -> Result<()> {
    drop_capabilities(wanted, true)
}

fn drop_capabilities(wanted: &[Capability], with_bounding_set: bool) -> Result<()> {
    let drop_others = || {
        let held = caps::read(None, CapSet::Permitted)?;
        if with_bounding_set && caps::has_cap(None, CapSet::Effective, Capability::CAP_SETPCAP)? {
            caps::clear(None, CapSet::Bounding)?;
        }
        let kept: CapsHashSet = wanted.iter().copied().filter(|capability| held.contains(capability)).collect();
        caps::clear(None, CapSet::Inheritable)?;
        caps::set(None, CapSet::Effective, &kept)?;
        caps::set(None, CapSet::Permitted, &kept)
    };
    drop_others().step("drop capabilities")
}

fn has_one_thread() -> bool {
    fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
}

/// A process that forbade debugging holds a secret, which a copy would carry into the sandbox's init.
pub fn may_be_copied() -> bool {
    has_one_thread() && prctl::get_dumpable() == Ok(true)
}

/// Confines this process for good: these files only, no network, no new program, and no debugger.
/// Paths that do not exist are skipped. Does nothing for `Tier::Off`.
///
/// It binds only the calling thread and those started later, so call it while there is one.
pub fn confine_self(tier: Tier, read: &[PathBuf], write: &[PathBuf]) -> Result<()> {
    if tier == Tier::Off {
        return Ok(());
    }
    if !has_one_thread() {
        return Err(Error::Refused("cannot confine a process that has already started threads".into()));
    }
    let files = FileRules::for_oracle(Plan::new(tier)?, read, write)?;
    // Root must still be able to read a tree that is another user's. Landlock limits where.
    keep_capabilities(&[Capability::CAP_DAC_READ_SEARCH])?;
    prctl::set_dumpable(false).step("forbid debugging")?;
    files.enforce()?;
    sys::install_filter(&syscalls::for_oracle(), false).map(drop).step("install the seccomp filter")
}
