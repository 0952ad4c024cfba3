//! What may be asked from inside the sandbox. No question changes anything.

use serde::{Deserialize, Serialize};

use crate::query::Query;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    /// Asks the code index. Gets [`crate::Reply::Answer`].
    Index(Query),
}
