//! The kinds of sandbox, and the gaps that they may have.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Namespaces,
    Landlock,
    Seatbelt,
    Off,
}

/// One feature of the system that a tier needs: a detail if it works, the cause if not.
pub struct Mechanism {
    pub name: &'static str,
    pub outcome: std::result::Result<String, String>,
}

pub(crate) const OFF: &str = "The sandbox was off: nothing was prevented, and the baseline was not protected.";
pub(crate) const HARD_LINKS: &str =
    "A file hard-linked into the tree, other than an installed dependency, can be changed through that link.";
// A tier that names one of these is not refused for it.
pub(crate) const ATTRIBUTES: &str =
    "System calls cannot be checked here, so your files outside the sandbox can have their mode and times changed.";
pub(crate) const LOOPBACK: &str =
    "Loopback is open: the command can reach this machine's servers, and they can reach its own.";
pub(crate) const SIGNALS: &str = "Your other processes can be signalled or killed.";

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || format!("{name:?} is not a sandbox tier; use namespaces, landlock, seatbelt or off");
        Self::VARIANTS.iter().copied().find(|tier| tier.to_string() == name).ok_or_else(|| Error::Refused(unknown()))
    }
}
