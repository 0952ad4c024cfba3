//! The process that holds cdir's baselines and decides its verdicts.
//!
//! [`serve`] confines the process, then answers the requests of `cdir_protocol`. The only other way in is
//! [`serve_receipts`].

mod attempt;
mod baseline;
mod case;
mod checkpoint;
mod ci;
mod claims;
mod code_index;
mod confine;
mod consent;
mod displaced;
mod draft;
mod env_files;
mod evidence;
mod first_baseline;
mod gate;
mod git;
mod hash;
mod holdout;
mod integrity;
mod ladder;
mod life;
mod merge;
mod mirror;
mod old_report;
mod probe;
mod probe_grants;
mod query;
mod receipt;
mod results;
mod review;
mod scope;
mod session;
mod settle;
mod shell;
mod snapshot;
mod store;
mod syntax;
mod tools;
mod turn;
mod undo;
mod verdict;
mod worktree;

use cdir_policies::some_of;

pub use receipt::serve_receipts;
pub use session::serve;

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
