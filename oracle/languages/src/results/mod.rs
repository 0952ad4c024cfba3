//! Test-by-test results, from whichever runners a command reaches.

mod files;
mod junit;
mod names;
mod notes;
pub mod reading;
#[cfg(test)]
mod real_runners;
mod recording;
mod tap;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use names::ByDefinition;
pub use notes::Note;
pub use recording::{Places, Recording, notes_file};

use crate::runner::Chosen;
pub use crate::runner::{Outcome, TestId};

pub type Results = BTreeMap<TestId, Outcome>;

/// What one run of a command gave.
#[derive(Default)]
pub struct Recorded {
    pub results: Results,
    /// A runner that cdir reads started, even if it found no tests, or the command wrote a file of results or TAP.
    pub reached: bool,
    /// What marks appended to [`notes_file`].
    pub notes: Vec<Note>,
    /// Its other lines, which are recorded calls.
    pub calls: BTreeSet<String>,
}

/// Which tests to run. A runner that cannot select runs more, never fewer.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Only(&'a [TestId]),
    Except(&'a [TestId]),
    /// As `Except`, and each [`Note`] says which test was running.
    Traced(&'a [TestId]),
}

impl<'a> Chosen<'a> {
    fn of(selection: Selection<'a>) -> Self {
        let mut tests: Vec<&TestId> = match selection {
            Selection::All => Vec::new(),
            Selection::Only(tests) => tests.iter().collect(),
            // A test fails with its subtest. Leaving it out would take the other subtests along.
            Selection::Except(tests) | Selection::Traced(tests) => {
                let parents: std::collections::HashSet<TestId> = tests.iter().flat_map(TestId::parents).collect();
                tests.iter().filter(|test| !parents.contains(test)).collect()
            }
        };
        let only = matches!(selection, Selection::Only(_));
        if only && tests.iter().any(|test| test.is_from_report()) {
            tests.clear();
        }
        tests.retain(|test| !test.is_from_report());
        Self { only: only && !tests.is_empty(), tests }
    }
}

/// If a test is reported twice, the worse outcome stands.
fn merge(reported: impl IntoIterator<Item = (TestId, Outcome)>) -> Results {
    let mut results = Results::new();
    for (test, outcome) in reported {
        let known = results.entry(test).or_insert(outcome);
        *known = outcome.max(*known);
    }
    results
}
