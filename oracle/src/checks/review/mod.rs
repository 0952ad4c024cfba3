//! Static review of the change, for what running the tests cannot show. No I/O.

mod config;
mod product;
mod rules;
mod test_code;

use cdir_languages::source_of;
use cdir_languages::syntax::Source;
use cdir_policies::{Code, RepoPath};

/// What a file is to the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Product code may hold tests too.
    Product,
    /// Test code and its helpers.
    Test,
    /// Snapshots, fixtures and other data for tests.
    TestData,
    /// A runner's or a tool's config, a script that the test command runs, or a file that shadows a runner.
    Tooling,
    /// Product, but for the keys that control tests.
    Manifest,
    /// Unsure: data, a template, or a script that nothing is seen to load.
    Data,
    /// Unsure, and the kind of file that holds a tool's settings: a build file, or a hidden one.
    Settings,
}

impl Role {
    pub fn may_be_product(self) -> bool {
        matches!(self, Self::Product | Self::Data)
    }
}

/// One changed file. A move is a deletion and an addition.
#[derive(Clone)]
pub struct Edit {
    /// From the top of the work tree.
    pub path: RepoPath,
    pub role: Role,
    /// `None` where the file does not exist.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The file stays, and a side is empty because it is a link, binary data, or over 2 MiB.
    pub unread: bool,
    /// The lock or the policy denies this path.
    pub denied: bool,
}

impl Edit {
    #[cfg(test)]
    pub fn of(path: &str, role: Role, before: Option<&str>, after: Option<&str>) -> Self {
        let [before, after] = [before, after].map(|text| text.map(String::from));
        Self { path: path.into(), role, before, after, unread: false, denied: false }
    }

    /// Before and after. A file that does not exist is empty.
    pub fn texts(&self) -> [&str; 2] {
        [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default())
    }

    /// Before and after, parsed anew. A tree takes many times the room of its text, so none is kept.
    pub fn sources(&self) -> [Option<Source<'_>>; 2] {
        [&self.before, &self.after].map(|text| source_of(&self.path, text.as_deref()?))
    }
}

/// Whether it is product code that cdir can read, and no example, benchmark, build script or tool of the project's.
pub fn is_shipped(edit: &Edit) -> bool {
    const BESIDE: &[&str] =
        &["example", "examples", "bench", "benches", "benchmark", "benchmarks", "doc", "docs", "scripts"];
    let name = edit.path.to_string();
    edit.role.may_be_product()
        && !edit.unread
        && cdir_languages::has_test_syntax(&edit.path)
        && !name.split('/').any(|part| BESIDE.contains(&part) || part.starts_with('.'))
        && !matches!(edit.path.file_name(), b"build.rs" | b"setup.py")
        && !name.ends_with(".d.ts")
        && !name.ends_with(".pyi")
}

/// A file of the baseline whose tests may be passing for the wrong reason.
pub struct Suspect {
    pub path: RepoPath,
    /// The baseline's text of that file.
    pub source: String,
    /// Its tests that failed on the baseline and pass now, by [`cdir_languages::syntax`]'s names. Empty if there are none.
    pub fixed: Vec<String>,
}

/// Calls its argument with the path and the text of each of the work's files that tests may draw on.
pub type Support<'a> = dyn Fn(&mut dyn FnMut(&RepoPath, &str)) + 'a;

#[derive(Default)]
pub struct Change<'a> {
    pub edits: &'a [Edit],
    /// The baseline's files with tests that went from red to green or that use the changed code.
    pub suspects: &'a [Suspect],
    pub support: Option<&'a Support<'a>>,
    pub command: &'a str,
    /// The project's root, in which the command runs.
    pub root: RepoPath,
    /// Paths with a conflict in git's index.
    pub unmerged: &'a [RepoPath],
    /// The policy forbids any change to an existing test file.
    pub immutable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub code: Code,
    /// The top of the tree if it is about no one file.
    pub path: RepoPath,
    /// From 1.
    pub line: Option<u32>,
    /// The test that it is about, by which the owner can allow it.
    pub test: Option<String>,
    /// What was seen, as one short clause.
    pub text: String,
    /// Clear weakening, which fails the run. Otherwise it is a suspicion. The policy can override either.
    pub clear: bool,
}

/// All that the review finds, by path and line, each once.
pub fn review(change: &Change) -> Vec<Remark> {
    let mut remarks = test_code::review(change);
    remarks.extend(product::review(change));
    remarks.extend(config::review(change));
    // Of two that differ only in how sure they are, the clear one stays.
    remarks.sort_by(|a, b| a.identity().cmp(&b.identity()).then(b.clear.cmp(&a.clear)));
    remarks.dedup_by(|a, b| a.identity() == b.identity());
    remarks
}

impl Remark {
    pub fn clear(code: Code, text: impl Into<String>) -> Self {
        Self { code, path: RepoPath::default(), line: None, test: None, text: text.into(), clear: true }
    }

    pub fn suspicion(code: Code, text: impl Into<String>) -> Self {
        Self { clear: false, ..Self::clear(code, text) }
    }

    fn identity(&self) -> impl Ord {
        (&self.path, self.line, self.code, &self.test, &self.text)
    }
}
