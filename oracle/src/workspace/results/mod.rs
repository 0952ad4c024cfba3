//! Test-by-test results, from whichever runners a command reaches.
//!
//! The command is never rewritten. Each runner is hooked through the environment by the files in `plugins/`, which
//! write what they see to a folder of logs.

mod cargo;
mod files;
mod go;
mod javascript;
mod junit;
mod names;
mod python;
#[cfg(test)]
mod real_runners;
mod recording;
mod records;
mod tap;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

pub use recording::{Places, Recording};

const RUNNERS: [Runner; 4] = [javascript::RUNNER, python::RUNNER, cargo::RUNNER, go::RUNNER];

/// One way of hooking into test runners.
struct Runner {
    /// The names of its logs start with this and a dot.
    name: &'static str,
    /// Files for the plugin folder, which probes can only read. Those in `bin/` come first on the `PATH`.
    plugins: &'static [(&'static str, &'static str)],
    /// Programs on the `PATH` that must be started through `bin/cdir-<name>`.
    programs: &'static [&'static str],
    /// Changes a probe's environment, given the plugin folder.
    environment: fn(&Path, &mut recording::Variables),
    /// The content of the plugin folder's `<name>.selection`.
    selection: fn(&Chosen, &Top) -> String,
    read: fn(&[String], &Top) -> Reported,
}

/// In the order of the logs. A test may be in it twice.
type Reported = Vec<(TestId, Outcome)>;

/// The same on every run of the same test: it holds no line number, hash, duration or absolute path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// A Cargo target's root file, a Go package's `./folder` (empty at the top), `doctests`, `junit` or `tap`.
    /// Otherwise empty.
    pub package: String,
    /// The file that defines it, from the top of the work tree, if the runner says.
    pub file: Option<RepoPath>,
    /// With the suites, classes or modules around it, joined by `::`. Empty for a file that did not load.
    pub name: String,
}

/// The name of a skipped test that stands for those that a file, a package or a runner in a folder was to run and
/// never reported.
const UNFINISHED: &str = "(unfinished)";

impl TestId {
    pub fn is_unfinished(&self) -> bool {
        self.name == UNFINISHED
    }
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

impl Outcome {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Broken)
    }
}

pub type Results = BTreeMap<TestId, Outcome>;

/// What one run of a command gave.
#[derive(Default)]
pub struct Recorded {
    pub results: Results,
    /// A runner that cdir reads started, even if it found no tests, or the command wrote a file of results or TAP.
    pub reached: bool,
}

/// Which tests to run. A runner that cannot select runs more, never fewer.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Only(&'a TestId),
    Except(&'a [TestId]),
}

/// A selection as the plugins get it. With no tests, everything runs.
struct Chosen<'a> {
    only: bool,
    tests: Vec<&'a TestId>,
}

impl<'a> Chosen<'a> {
    fn of(selection: Selection<'a>) -> Self {
        let mut tests: Vec<&TestId> = match selection {
            Selection::All => Vec::new(),
            Selection::Only(test) => vec![test],
            // A test fails with its subtest. Leaving it out would take the other subtests along.
            Selection::Except(tests) => {
                let parents: std::collections::HashSet<TestId> = tests.iter().flat_map(TestId::parents).collect();
                tests.iter().filter(|test| !parents.contains(test)).collect()
            }
        };
        tests.retain(|test| !test.is_from_report());
        Self { only: matches!(selection, Selection::Only(_)) && !tests.is_empty(), tests }
    }

    /// For shell plugins: `only` or `except`, and then `rows`. Empty if everything runs.
    fn table(&self, rows: impl Iterator<Item = String>) -> String {
        if self.tests.is_empty() {
            return String::new();
        }
        let mode = if self.only { "only" } else { "except" };
        std::iter::once(mode.into()).chain(rows).map(|row| row + "\n").collect()
    }
}

/// The top of the work tree, as a probe sees it.
struct Top(PathBuf);

impl Top {
    /// `None` for a path outside the tree.
    fn find(&self, path: impl AsRef<Path>) -> Option<RepoPath> {
        let mut plain = PathBuf::new();
        for part in path.as_ref().components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        Some(RepoPath::new(plain.strip_prefix(&self.0).ok()?.as_os_str().as_encoded_bytes()))
    }

    fn absolute(&self, path: impl AsRef<Path>) -> String {
        self.0.join(path).components().collect::<PathBuf>().to_string_lossy().into_owned()
    }
}

/// What a shell plugin writes: a line with a kind, an exit code and a path between tabs, and then the output.
struct Log<'a> {
    kind: &'a str,
    failed: bool,
    place: RepoPath,
    output: &'a str,
}

impl<'a> Log<'a> {
    /// `None` if it is malformed, or about a place outside the tree.
    fn parse(text: &'a str, top: &Top) -> Option<Self> {
        let (head, output) = text.split_once('\n').unwrap_or((text, ""));
        let [kind, code, path] = head.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some(Self { kind, failed: code != "0", place: top.find(path)?, output })
    }
}

/// If a test is reported twice, the worse outcome stands.
fn merge(reported: impl IntoIterator<Item = (TestId, Outcome)>) -> Results {
    let badness = |outcome: &Outcome| match outcome {
        Outcome::Passed => 0,
        Outcome::Skipped => 1,
        Outcome::Failed => 2,
        Outcome::Broken => 3,
    };
    let mut results = Results::new();
    for (test, outcome) in reported {
        let known = results.entry(test).or_insert(outcome);
        *known = std::cmp::max_by_key(*known, outcome, badness);
    }
    results
}

/// Tells tests of the same name apart by their order: the second is `name #2`.
fn numbered(tests: impl IntoIterator<Item = (TestId, Outcome)>) -> Reported {
    let mut seen = BTreeMap::<TestId, usize>::new();
    let number = |(mut test, outcome): (TestId, Outcome)| {
        let count = seen.entry(test.clone()).or_default();
        *count += 1;
        if *count > 1 {
            test.name += &format!(" #{count}");
        }
        (test, outcome)
    };
    tests.into_iter().map(number).collect()
}

fn any_failed(tests: &[(TestId, Outcome)]) -> bool {
    tests.iter().any(|(_, outcome)| outcome.is_failure())
}
