//! What cdir's users write (locks, `policy.yaml`, `checks.yaml`) and cdir's own rules, as data files.

pub mod checks;
mod code;
mod git_config;
mod glob;
mod harness;
mod ignored;
pub mod init;
pub mod install;
mod ladder;
pub mod lock;
mod lock_id;
mod no_follow;
mod path;
mod policy;
mod project;
mod protected;
pub mod sandbox;
pub mod schema;
mod test_rules;
pub mod worktree;
pub mod yaml;

pub use checks::{Area, Check, Checks};
pub use code::Code;
pub use git_config::{git_setting, user_git_setting};
pub use glob::{Glob, GlobError, GlobSet};
pub use harness::HARNESS;
pub use ignored::IGNORED;
pub use ladder::{LADDER, Typechecker};
pub use lock::{Assumption, Budget, Keep, KeepKind, Lock, LockFile, Status};
pub use lock_id::LockId;
pub use no_follow::open_without_symlinks;
pub use path::{RepoPath, as_os_string};
pub use policy::{Integrity, Policy, Severity};
pub use project::{Project, ProjectError};
pub use protected::{PROTECTED, Protection};
pub use test_rules::{Allowance, TestRules, TestRulesError};
