//! What is kept about each lock: approvals, baselines, attempts and held-out tests. Nothing here reads the work tree.

mod attempt;
mod baseline;
mod case;
pub mod drafts;
mod holdout;
mod judged;
pub mod life;
pub mod net;
mod old_report;
pub mod probe_grants;
pub mod settle;
mod terms;

pub use attempt::{Attempt, Identity, Left, OwnersChange, ReadOnly, Version, digest, is_lock_file};
pub use baseline::{Baseline, Refs, StoredExtras};
pub use case::{Approval, Case, globs};
pub use holdout::Holdout;
pub use judged::{Gitlinks, Judged, ReceiptFacts, StandingClaims};
pub use terms::Terms;
