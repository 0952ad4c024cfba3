//! The `namespaces` and `landlock` tiers.

mod bpf;
mod broker;
mod census;
mod confine;
mod cores;
mod doors;
mod enter;
mod family;
mod files;
mod keeper;
mod listeners;
mod mechanisms;
mod mounts;
mod plan;
mod suspend;
mod sys;
mod syscalls;

pub use confine::{confine_self, has_one_thread};
pub use cores::Apart;
pub use keeper::keep;
pub use mechanisms::mechanisms;
pub use plan::gaps;
pub use sys::close_all_but;

/// Strongest first.
pub const TIERS: &[crate::Tier] = &[crate::Tier::Namespaces, crate::Tier::Landlock];

/// Still this very program, even if its file has since been replaced.
pub fn own_program() -> std::io::Result<std::path::PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The devices that every sandbox may read and write.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
