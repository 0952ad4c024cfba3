//! What may be asked from inside the sandbox. No question changes anything.

use serde::{Deserialize, Serialize};

use crate::query::Query;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    /// May these files be written? They are absolute, with symlinks resolved. Gets [`crate::Reply::Gate`].
    Edit(Vec<std::ffi::OsString>),
    /// May this index, or else the usual one, be committed? Gets [`crate::Reply::Gate`].
    Staged(Option<std::ffi::OsString>),
    /// Gets [`crate::Reply::Status`].
    Status(Option<cdir_policies::LockId>),
    /// Has anything changed under this lock? Gets [`crate::Reply::HasWork`].
    HasWork(cdir_policies::LockId),
    /// Asks the code index. Gets [`crate::Reply::Answer`].
    Index(Query),
    /// Asks, inside a run, for the lock that is being run. Gets [`crate::Reply::Standings`] with that one.
    Running,
    /// Asks what is wrong with the symbol ids in that lock. Gets [`crate::Reply::Problems`].
    RunningSymbols,
    /// Checks that lock's work as it is now. Gets a [`crate::Reply::Report`] that is at best
    /// [`crate::Verdict::Passing`].
    CheckSoFar,
}
