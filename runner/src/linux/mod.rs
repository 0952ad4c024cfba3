//! The `namespaces` and `landlock` tiers.

mod ancestors;
mod attributes;
mod bpf;
mod broker;
mod census;
mod confine;
mod datagrams;
mod doors;
mod enter;
mod family;
mod files;
mod guards;
mod keeper;
mod listeners;
mod mapping;
mod mechanisms;
mod mounts;
mod notify;
mod plan;
mod suspend;
mod sys;
mod syscalls;
mod witness;

pub use confine::{confine_self, may_be_copied};
pub use enter::split;
pub use keeper::carry_out;
pub use mapping::stamps_mapped_writes;
pub use mechanisms::{circumstances, mechanisms};
pub use plan::{gaps, usual_gaps};

/// Strongest first.
pub const TIERS: &[crate::Tier] = &[crate::Tier::Namespaces, crate::Tier::Landlock];

/// Still this very program, even if its file has since been replaced.
pub fn own_program() -> std::io::Result<std::path::PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The trial of a proof runs in the confined copy of the keeper, which needs no grant for a program.
pub const TRIAL_IS_LOADED: bool = false;

/// The devices that every sandbox may read and write.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
