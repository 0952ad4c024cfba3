//! Turns what a probe wrote into results, without any I/O. Each runner reads its own logs.

use super::{junit, tap};
pub use crate::languages::runners;
pub use crate::runner::{Reported, Top};

/// A file that the owner has named, in JUnit's XML or in TAP.
pub fn result_file(text: &str, top: &Top) -> Reported {
    let text = text.trim_start();
    if text.starts_with('<') { junit::read(text, top) } else { tap::read(text) }
}

/// What the command itself printed.
pub fn output(text: &str) -> Reported {
    let points = if tap::is_in(text) { tap::read(text) } else { Vec::new() };
    if points.is_empty() { runners().flat_map(|runner| (runner.read_output)(text)).collect() } else { points }
}
