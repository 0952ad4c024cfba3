//! What a test runner provides, and the parts that it is built from.
//!
//! The command is never rewritten. A runner is hooked through the environment by the files in its language's
//! `plugins/`, which write what they see to a folder of logs.

pub mod classes;
pub mod records;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use cdir_policies::{RepoPath, shell_quoted, without_dots};
use serde::{Deserialize, Serialize};

use crate::xml::Element;

/// Whether the project has this file.
pub type Exists<'a> = &'a dyn Fn(&RepoPath) -> bool;
/// The text of the file of this name in the folder where a command runs.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> anyhow::Result<String>;

/// One way of hooking into test runners.
pub struct Runner {
    /// The names of its logs start with this and a dot.
    pub name: &'static str,
    /// Files for the plugin folder, which probes can only read. Those in `bin/` come first on the `PATH`.
    pub plugins: &'static [(&'static str, &'static str)],
    /// Programs on the `PATH` that must be started through `bin/cdir-<name>`.
    pub programs: &'static [&'static str],
    /// Changes a probe's environment, given the plugin folder.
    pub environment: fn(&Path, &mut Variables),
    pub quick_start: Option<QuickStart>,
    pub hook: Option<Hook>,
    /// What a tool prints because of the plugins. A reader would look for its cause in the project.
    pub noise: &'static [&'static str],
    /// The content of the plugin folder's `<name>.selection`.
    pub selection: fn(&Chosen, &Top) -> String,
    /// Files that it writes into the project, which are read as logs too.
    pub reports: Option<Reports>,
    pub read: fn(&[String], &Top) -> Reported,
    /// Results in a command's own output. They count only if no log has any.
    pub read_output: fn(&str) -> Reported,
    /// The name of the runner that a command with these words starts, if it is one of these.
    pub started_by: fn(&[&str], ReadFile) -> anyhow::Result<Option<String>>,

    /// Whether it reported this test. That matters only if one of the next four is set.
    pub reported: fn(&TestId) -> bool,
    /// What joins the name of a subtest to that of its test.
    pub separator: &'static str,
    /// A test's name without that of its case.
    pub without_case: fn(&str) -> &str,
    /// Whether this file defines this test under this name, for a runner that names no file.
    pub defines: Option<fn(&TestId, &RepoPath, &str) -> bool>,
    /// Whether this test may be a whole program, of which only the exit code is known.
    pub may_be_program: fn(&TestId) -> bool,

    /// The files that a `tests-pass` promise can give it.
    pub extensions: &'static [&'static str],
    /// The commands that run those files. The error is one that cannot be run.
    pub commands: fn(&[RepoPath], Exists) -> Result<Vec<String>, RepoPath>,
    /// Those commands should find the project's own programs first.
    pub uses_project_programs: bool,
}

/// A file that is written into each folder of installed packages with this name.
pub struct Hook {
    pub folder: &'static str,
    pub file: &'static str,
    pub text: &'static str,
}

/// Changes a probe's environment so that a tool starts sooner, when its build is warm.
pub struct QuickStart {
    /// The folder in the project's root that shows it to be.
    pub warm: &'static str,
    /// The name of its files of settings.
    pub settings: &'static str,
    /// Gets the text of the one in the root, which is empty if there is none, and those of all the project's.
    pub apply: fn(&str, &[String], &mut Variables),
}

pub struct Reports {
    /// The name of the file that makes a folder a module.
    pub beside: &'static str,
    /// From that folder, with `*` in the last part.
    pub patterns: &'static [&'static str],
}

impl Runner {
    pub const PLAIN: Self = Self {
        name: "",
        plugins: &[],
        programs: &[],
        environment: |_, _| {},
        quick_start: None,
        hook: None,
        noise: &[],
        selection: records::selection,
        reports: None,
        read: records::read,
        read_output: |_| Vec::new(),
        started_by: |_, _| Ok(None),
        reported: |_| false,
        separator: "::",
        without_case: |name| name,
        defines: None,
        may_be_program: |_| false,
        extensions: &[],
        commands: |_, _| Ok(Vec::new()),
        uses_project_programs: false,
    };
}

/// `program` with each of `paths` once. Nothing if there are none.
pub fn run_with(program: &str, paths: impl IntoIterator<Item = RepoPath>) -> Vec<String> {
    let words = std::collections::BTreeSet::from_iter(paths.into_iter().map(|path| argument(&format!("./{path}"))));
    Vec::from_iter((!words.is_empty()).then(|| format!("{program} {}", Vec::from_iter(words).join(" "))))
}

/// Quoted only if it must be.
pub fn argument(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_ascii_alphanumeric() || "./_-".contains(character));
    if is_plain { word.into() } else { shell_quoted(word) }
}

/// A probe's environment.
pub struct Variables {
    pub all: BTreeMap<OsString, OsString>,
    /// Shell commands that make the same changes again.
    pub exports: String,
}

impl Variables {
    pub fn prepend(&mut self, name: &str, first: impl AsRef<OsStr>, separator: &str) {
        self.exports += &format!("export {name}={}\"${{{name}:+{separator}${name}}}\"\n", quoted(first.as_ref()));
        self.put_first(name, first.as_ref(), separator);
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.exports += &format!("export {name}={}\n", quoted(value.as_ref()));
        self.all.insert(name.into(), value.as_ref().into());
    }

    pub fn put_first(&mut self, name: &str, first: &OsStr, separator: &str) {
        let value = self.all.entry(name.into()).or_default();
        *value = if value.is_empty() { first.into() } else { [first, value].join(separator.as_ref()) };
    }
}

pub fn quoted(text: &OsStr) -> String {
    shell_quoted(&text.to_string_lossy())
}

/// In the order of the logs. A test may be in it twice.
pub type Reported = Vec<(TestId, Outcome)>;

/// The same on every run of the same test: it holds no line number, hash, duration or absolute path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// A Cargo target's root file, a Go package's `./folder` (empty at the top), `doctests`, `junit`, `tap`, or the
    /// name of a runner that names no files. Otherwise empty.
    pub package: String,
    /// The file that defines it, from the top of the work tree, if the runner says.
    pub file: Option<RepoPath>,
    /// With the suites, classes or modules around it, joined by `::`. Empty for a file that did not load.
    pub name: String,
}

/// The name of a skipped test that stands for those that a file, a package or a runner in a folder was to run and
/// never reported.
pub const UNFINISHED: &str = "(unfinished)";

impl TestId {
    pub(crate) fn without_file(package: &str, name: impl Into<String>) -> Self {
        Self { package: package.into(), file: None, name: name.into() }
    }

    pub(crate) fn in_file(file: RepoPath, name: impl Into<String>) -> Self {
        Self { package: String::new(), file: Some(file), name: name.into() }
    }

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

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    /// Also ignored, to do, or expected to fail.
    Skipped,
    Failed,
    /// Not a test, but a file or package that did not load or build.
    Broken,
}

impl Outcome {
    /// Of a `testcase` in JUnit's XML.
    pub(crate) fn in_junit(case: &Element) -> Self {
        match case.child("failure").or(case.child("error")) {
            Some(_) => Self::Failed,
            None => case.child("skipped").map_or(Self::Passed, |_| Self::Skipped),
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Broken)
    }
}

/// A selection as the plugins get it. With no tests, everything runs.
pub struct Chosen<'a> {
    pub only: bool,
    pub tests: Vec<&'a TestId>,
}

impl Chosen<'_> {
    /// For shell plugins: `only` or `except`, and then `rows`. Empty if everything runs.
    pub fn table(&self, rows: impl Iterator<Item = String>) -> String {
        if self.tests.is_empty() {
            return String::new();
        }
        let mode = if self.only { "only" } else { "except" };
        std::iter::once(mode.into()).chain(rows).map(|row| row + "\n").collect()
    }
}

/// The top of the work tree, as a probe sees it.
pub struct Top(pub PathBuf);

impl Top {
    /// `None` for a path outside the tree.
    pub fn find(&self, path: impl AsRef<Path>) -> Option<RepoPath> {
        let plain = without_dots(path.as_ref());
        Some(RepoPath::new(plain.strip_prefix(&self.0).ok()?.as_os_str().as_encoded_bytes()))
    }

    pub fn absolute(&self, path: impl AsRef<Path>) -> String {
        self.0.join(path).components().collect::<PathBuf>().to_string_lossy().into_owned()
    }
}

/// What a shell plugin writes: a line with a kind, an exit code and a path between tabs, and then the output.
pub struct Log<'a> {
    pub kind: &'a str,
    pub failed: bool,
    pub place: RepoPath,
    pub output: &'a str,
}

impl<'a> Log<'a> {
    /// `None` if it is malformed, or about a place outside the tree.
    pub fn parse(text: &'a str, top: &Top) -> Option<Self> {
        let (head, output) = text.split_once('\n').unwrap_or((text, ""));
        let [kind, code, path] = head.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some(Self { kind, failed: code != "0", place: top.find(path)?, output })
    }
}

/// Tells tests of the same name apart by their order: the second is `name #2`.
pub fn numbered(tests: impl IntoIterator<Item = (TestId, Outcome)>) -> Reported {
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

pub fn any_failed(tests: &[(TestId, Outcome)]) -> bool {
    tests.iter().any(|(_, outcome)| outcome.is_failure())
}
