//! Start one command in a sandbox, and end all that it started.
//!
//! ```text
//! holder (has a `Running`) ──socket──> keeper ──> [init, with namespaces] ──> command
//! ```
//!
//! The keeper stays outside the sandbox. It ends every process inside when the command ends, when time runs out,
//! or when the holder's end of the socket closes.

mod channel;
mod entry;
mod error;
mod helper;
mod job;
mod launcher;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod network;
mod process;
mod proof;
mod running;
#[cfg(any(test, target_os = "macos"))]
mod seatbelt;
mod secret;
mod tier;
mod trial;
mod wire;

#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "macos")]
use macos as os;

pub use entry::enter_if_helper;
pub use error::Error;
pub use helper::remove_folder;
pub use job::{Account, Bind, Exit, Job, Options, Outcome, Rules, Shape, Version};
pub use launcher::Launcher;
pub use layout::Access;
#[cfg(target_os = "linux")]
pub use linux::stamps_mapped_writes;
pub use network::{Network, Reach, point_at_proxy};
pub use os::{TIERS, confine_self, gaps, mechanisms, own_program, usual_gaps};
pub use proof::{choose_tier, circumstances, prove};
pub use running::{Keeper, Prepared, Running, rehearse, spawn, spawn_headless, spawn_with, was_interrupted};
pub use secret::take_secret;
pub use tier::{Mechanism, Tier};

/// Lowers the Landlock ABI in use, to imitate an older kernel. The gaps say so.
pub const ABI_CAP: &str = "CDIR_MAX_LANDLOCK_ABI";

pub type Result<T> = std::result::Result<T, Error>;
