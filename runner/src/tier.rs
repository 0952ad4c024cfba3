//! The kinds of sandbox, and which one this machine gets.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::running::rehearse;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Namespaces,
    Landlock,
    Off,
}

impl fmt::Display for Tier {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Off => "off",
        })
    }
}

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Namespaces, Self::Landlock, Self::Off]
            .into_iter()
            .find(|tier| tier.to_string() == name)
            .ok_or_else(|| Error::Refused(format!("{name:?} is not a sandbox tier; use namespaces, landlock or off")))
    }
}

/// The forced tier, or else the strongest, once its whole set-up has worked in a throw-away child.
/// `Off` is only ever returned when forced.
pub fn choose_tier(forced: Option<Tier>) -> Result<Tier> {
    let attempt = |tier| rehearse(tier).map(|()| tier).map_err(|error| error.to_string());
    match forced {
        Some(Tier::Off) => Ok(Tier::Off),
        Some(tier) => attempt(tier).map_err(|reason| Error::Unavailable { tier, reason }),
        None => attempt(Tier::Namespaces)
            .or_else(|namespaces| attempt(Tier::Landlock).map_err(|landlock| Error::NoTier { namespaces, landlock })),
    }
}
