//! Reads the disk into snapshots.

mod ignore;
mod read;
mod stamp;
mod tree;
mod walk;

pub use ignore::IgnoreRules;
pub use read::{LARGEST_FILE, SETTLED, batches, read};
pub use stamp::{Stamp, Stamps, stamps_can_be_trusted};
pub use tree::{Survey, Tree};
pub use walk::{Found, Step, walk, walk_in};
