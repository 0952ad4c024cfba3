//! What cdir's users write (locks, `policy.yaml`, `checks.yaml`) and cdir's own rules, as data files.

mod glob;
mod lock_id;
mod path;
mod project;

pub use glob::{Glob, GlobError, GlobSet};
pub use lock_id::LockId;
pub use path::RepoPath;
pub use project::{Project, ProjectError};
