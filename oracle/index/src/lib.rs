//! The code index: what each source file defines, imports and calls.
//!
//! Only facts about single files are stored. Edges between files are worked out when they are asked for, so an
//! updated index cannot differ from a rebuilt one.

mod anchors;
mod call_lines;
mod extract;
mod facts;
mod graph;
mod hidden_bases;
mod language;
mod languages;
mod layout;
mod locals;
mod lookup;
mod nodes;
mod rank;
pub mod reach;
mod store;
#[cfg(test)]
mod trial;
mod words;

pub use anchors::{Anchors, Strength, anchors};
pub use extract::{LARGEST_FILE, extract};
pub use facts::{Call, Facts, Import, Kind, Receiver, Symbol};
pub use graph::{Edge, File, Graph, Resolution, SymbolRef};
pub use language::{has_open_types, is_indexed, language_name};
pub use lookup::look_up;
pub use rank::rank;
pub use store::{Candidate, Index, Update};
