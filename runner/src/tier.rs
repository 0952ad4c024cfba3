//! The kinds of sandbox, and which one this machine gets.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, TIERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

impl fmt::Display for Tier {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::Off => "off",
        })
    }
}

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Namespaces, Self::Landlock, Self::Seatbelt, Self::Off]
            .into_iter()
            .find(|tier| tier.to_string() == name)
            .ok_or_else(|| {
                Error::Refused(format!("{name:?} is not a sandbox tier; use namespaces, landlock, seatbelt or off"))
            })
    }
}

/// The forced tier, or else the strongest, once it has passed `trial`.
/// `Off` is only ever returned when forced.
pub fn choose_tier(forced: Option<Tier>, trial: impl Fn(Tier) -> Result<()>) -> Result<Tier> {
    let attempt = |tier| trial(tier).map(|()| tier).map_err(|error| error.to_string());
    match forced {
        Some(Tier::Off) => Ok(Tier::Off),
        Some(tier) => attempt(tier).map_err(|reason| Error::Unavailable { tier, reason }),
        None => {
            let mut reasons = Vec::new();
            let mut working = TIERS
                .iter()
                .filter_map(|tier| attempt(*tier).map_err(|why| reasons.push(format!("{tier}: {why}"))).ok());
            working.next().ok_or_else(|| Error::NoTier(reasons.join("; ")))
        }
    }
}
