//! Why a request could not be met. The cause is a type, so that each front words the way out for its own reader.

use std::fmt::Display;
use std::io;

use nix::errno::Errno;
use serde::{Deserialize, Serialize};

/// Raise it as an error, or add it to one as its context.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// `None` where the message says what to do.
    pub cause: Option<Cause>,
    pub message: String,
}

/// Of two causes the earlier counts, since it explains the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    /// Only waiting mends it.
    Busy,
    DiskFull,
    DiskFailing,
    NoTempFolder,
    Unwritable,
    BrokenIndex,
    /// The store cannot be used at all.
    DamagedStore,
    /// One thing in the store is damaged, which the next command may store anew.
    DamagedRecord,
}

impl Cause {
    pub fn refusal(self, message: impl Display) -> Refusal {
        Refusal { cause: Some(self), message: message.to_string() }
    }

    fn of_system(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        let of_errno = || error.downcast_ref::<Errno>().map(|errno| io::Error::from(*errno).kind());
        match error.downcast_ref().map(io::Error::kind).or_else(of_errno)? {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Some(Self::DiskFull),
            io::ErrorKind::ReadOnlyFilesystem => Some(Self::Unwritable),
            _ => None,
        }
    }
}

impl Refusal {
    /// All that `error` says, with the cause that it was given or that the system named.
    pub fn of(error: &anyhow::Error) -> Self {
        let given = error.downcast_ref::<Self>().and_then(|refusal| refusal.cause);
        let cause = error.chain().filter_map(Cause::of_system).chain(given).min();
        Self { cause, message: format!("{error:#}") }
    }

    /// With `cause`, if that explains more than its own.
    pub fn or(self, cause: Option<Cause>) -> Self {
        Self { cause: self.cause.into_iter().chain(cause).min(), ..self }
    }

    pub fn busy(who: impl Display) -> Self {
        Cause::Busy.refusal(format!("repository busy: {who}"))
    }

    pub fn cannot_write_in(folder: &std::path::Path) -> Self {
        Cause::Unwritable.refusal(format!("cannot write in {}", folder.display()))
    }

    pub fn damaged(what: impl Display) -> Self {
        Cause::DamagedRecord.refusal(format!("cdir's state is damaged: {what}"))
    }
}

#[cfg(test)]
mod tests {
    use anyhow::{Error, anyhow};

    use super::*;

    #[test]
    fn the_cause_is_found_under_any_context_and_never_in_the_words() {
        let cause = |error: Error| Refusal::of(&error.context("cannot go on")).cause;
        let unwritable = || Refusal::cannot_write_in("a".as_ref());
        assert_eq!(cause(Error::new(Errno::EACCES).context(unwritable())), Some(Cause::Unwritable));
        assert_eq!(cause(Error::new(Errno::ENOSPC).context(unwritable())), Some(Cause::DiskFull));
        assert_eq!(cause(anyhow!("repository busy: No space left on device")), None);
    }
}
