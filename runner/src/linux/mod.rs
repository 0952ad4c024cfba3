//! The `namespaces` and `landlock` tiers.

mod bpf;
mod broker;
mod doors;
mod enter;
mod family;
mod files;
mod keeper;
mod listeners;
mod mounts;
mod plan;
mod sys;
mod syscalls;

pub use enter::confine_self;
pub use keeper::keep;
pub use plan::{ABI_CAP, gaps};

/// Still this very program, even if its file has since been replaced.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

/// The devices that every sandbox may read and write.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
