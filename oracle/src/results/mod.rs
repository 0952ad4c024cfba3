//! Test-by-test results, from whichever runners a command reaches.

use std::collections::BTreeMap;
use std::fmt;

use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

/// The same on every run of the same test: it holds no line number, hash, duration or absolute path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// The Cargo target or Go package, for runners that name no file. Otherwise empty.
    pub package: String,
    /// The file that defines it, from the top of the work tree, if the runner says.
    pub file: Option<RepoPath>,
    /// With the suites, classes or modules around it.
    pub name: String,
}

/// What users see, and write in `tests.mayChange`.
impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_ref().map(ToString::to_string).unwrap_or_default();
        let parts = [&self.package, &file, &self.name].map(String::as_str);
        f.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    /// Also ignored, to do, or expected to fail.
    Skipped,
    /// Not a test, but a file or package that did not load or build.
    Broken,
}

pub type Results = BTreeMap<TestId, Outcome>;

/// Which tests to run. A runner that cannot select runs more, never fewer.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Only(&'a TestId),
    Except(&'a [TestId]),
}
