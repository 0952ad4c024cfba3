//! The code index: what each source file defines, imports and calls.
//!
//! Only facts about single files are stored. Edges between files are worked out when they are asked for, so an
//! updated index cannot differ from a rebuilt one.

mod anchors;
mod call_lines;
mod graph;
mod lookup;
mod rank;
pub mod reach;
mod store;
mod words;

pub use anchors::{Anchors, Strength, anchors};
pub use graph::{Edge, File, Graph, Resolution, SymbolRef};
pub use lookup::look_up;
pub use rank::rank;
pub use store::{Candidate, Index, Update};
