//! The process that holds cdir's baselines and decides its verdicts.
//!
//! [`serve`] confines the process, then answers the requests of `cdir_protocol`. The only other way in is
//! [`serve_receipts`].
//!
//! The modules are layers. From the top, each uses only those after it: `service`, `judge`, `verdict`, `checks`,
//! `workspace`, `change`, `records`, `store`.

mod change;
mod checks;
mod judge;
mod records;
mod service;
mod store;
mod verdict;
mod workspace;

pub use service::{serve, serve_receipts};

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
