//! The `seatbelt` tier.

mod keeper;
mod sys;

use std::path::PathBuf;

pub use keeper::keep;

use crate::layout::Layout;
use crate::{Mechanism, Result, Rules, Tier, seatbelt};

/// Strongest first.
pub const TIERS: &[Tier] = &[Tier::Seatbelt];
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub fn own_program() -> std::io::Result<PathBuf> {
    std::env::current_exe()
}

/// What `tier` does not stop.
pub fn gaps(tier: Tier) -> Vec<String> {
    let gaps: &[&str] = match tier {
        Tier::Seatbelt => &[
            crate::tier::HARD_LINKS,
            "Loopback is open: the command can reach this machine's servers, and they can reach its own.",
            "Your files outside the sandbox can have their size seen.",
            "Shared memory and your other terminals can be opened.",
        ],
        _ => &[crate::tier::OFF],
    };
    gaps.iter().map(ToString::to_string).collect()
}

/// Confines this process for good: these files only, no network and no new program.
pub fn confine_self(tier: Tier, read: &[PathBuf], write: &[PathBuf]) -> Result<()> {
    if tier == Tier::Off {
        return Ok(());
    }
    let rules = Rules { read: read.into(), write: write.into(), ..Rules::default() };
    sys::enter(&seatbelt::for_oracle(&Layout::of(&rules)?))
}

pub fn mechanisms() -> Vec<Mechanism> {
    let found = std::fs::metadata(SANDBOX_EXEC).map(|_| String::new()).map_err(|error| error.to_string());
    vec![Mechanism { name: "sandbox-exec", outcome: found }]
}

/// macOS lets no process choose the cores of another.
#[derive(Debug)]
pub enum Apart {}

impl Apart {
    pub fn keep(_child: &crate::Process) -> Option<Self> {
        None
    }
}
