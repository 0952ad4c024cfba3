//! Start one command in a sandbox, and end all that it started.
//!
//! ```text
//! holder (has a `Running`) ──socket──> keeper ──> [init, with namespaces] ──> command
//! ```
//!
//! The keeper stays outside the sandbox. It ends every process inside when the command ends, when time runs out,
//! or when the holder's end of the socket closes.

mod channel;
mod error;
mod helper;
mod job;
mod launcher;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod network;
mod running;
mod tier;

#[cfg(target_os = "linux")]
use linux as os;

pub use error::Error;
pub use helper::enter_if_helper;
pub use job::{Bind, Exit, Job, Options, Outcome, Rules};
pub use launcher::Launcher;
pub use network::{Network, Reach};
pub use os::{ABI_CAP, confine_self, gaps};
pub use running::{Running, spawn, spawn_with};
pub use tier::{Tier, choose_tier};

pub type Result<T> = std::result::Result<T, Error>;
