//! The `seatbelt` tier.

mod keeper;
mod sys;
mod user_folders;

use std::path::PathBuf;

pub use keeper::carry_out;
pub use sys::read_variables;

use crate::error::Step;
use crate::layout::Layout;
use crate::{Mechanism, Result, Rules, Tier, seatbelt};

/// Strongest first.
pub const TIERS: &[Tier] = &[Tier::Seatbelt];
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// The trial of a proof is this program, started by `sandbox-exec` as any command is.
pub const TRIAL_IS_LOADED: bool = true;

pub fn own_program() -> std::io::Result<PathBuf> {
    std::env::current_exe()
}

/// What `tier` does not stop.
pub fn gaps(tier: Tier) -> Vec<String> {
    let gaps: &[&str] = match tier {
        Tier::Seatbelt => &[
            crate::tier::HARD_LINKS,
            crate::tier::LOOPBACK,
            "Other machines can connect to a server that the command opens on every address.",
            "Your files outside the sandbox can have their size seen.",
            "Shared memory and your other terminals can be opened.",
        ],
        _ => &[crate::tier::OFF],
    };
    gaps.iter().map(ToString::to_string).collect()
}

/// Those that need no warning at each start.
pub fn usual_gaps(tier: Tier) -> Vec<String> {
    gaps(tier)
}

/// Confines this process for good: these files only, no network and no new program.
pub fn confine_self(tier: Tier, read: &[PathBuf], write: &[PathBuf]) -> Result<()> {
    if tier == Tier::Off {
        return Ok(());
    }
    let rules = Rules { read: read.into(), write: write.into(), ..Rules::default() };
    sys::enter(&seatbelt::for_oracle(&Layout::of(&rules)?))
}

/// An update of macOS need not change the kernel's version.
pub fn circumstances(_tier: Tier) -> Result<String> {
    std::fs::read_to_string("/System/Library/CoreServices/SystemVersion.plist").step("read the version of macOS")
}

pub fn mechanisms() -> Vec<Mechanism> {
    let found = std::fs::metadata(SANDBOX_EXEC).map(|_| String::new()).map_err(|error| error.to_string());
    vec![Mechanism { name: "sandbox-exec", outcome: found }]
}
