//! What can go wrong, in words for the user.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error("cannot {step}: {cause}")]
    Step { step: String, cause: String },
    #[error("the {tier} sandbox does not work here ({reason}); choose another with --sandbox")]
    Unavailable { tier: String, reason: String },
    #[error("no sandbox works here ({0}); `cdir doctor` says what would help, and --sandbox off runs unprotected")]
    NoTier(String),
    #[error("in a trial on decoys, a command could {0}")]
    Breached(String),
    #[error("{0}")]
    Refused(String),
    #[error("the process that watches the sandbox was killed, so parts of the command may still be running")]
    KeeperLost,
}

/// Names the step at which a call failed.
pub(crate) trait Step<T> {
    fn step(self, step: impl Display) -> Result<T>;
}

impl<T, E: Display> Step<T> for std::result::Result<T, E> {
    fn step(self, step: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Step { step: step.to_string(), cause: cause.to_string() })
    }
}
