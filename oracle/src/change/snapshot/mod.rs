//! Reads the disk into snapshots.

mod cache;
mod expected;
mod ignore;
mod read;
mod stamp;
mod tree;
mod trust;
mod walk;

pub use expected::Expected;
pub use ignore::IgnoreRules;
pub use read::{LARGEST_FILE, SETTLED, batches, read};
pub use stamp::{Stamp, Stamps};
pub use tree::{Survey, Tree};
pub use trust::{stamps_can_be_trusted, try_overlays};
pub use walk::{Found, Step, walk, walk_in};
