//! What a language must provide. Each has a folder in `languages/`.

use cdir_policies::RepoPath;

use crate::Facts;
use crate::languages::ALL;
use crate::layout::Layout;

pub struct Language {
    pub name: &'static str,
    /// Languages of one family can call each other.
    pub family: &'static str,
    pub extensions: &'static [&'static str],
    /// Whether a file of this name says how modules are found, as `go.mod` does.
    pub is_config: fn(&[u8]) -> bool,
    /// Parses with [`crate::extract::parse`], which bounds the time and the depth.
    pub extract: fn(&RepoPath, &str) -> Facts,
    /// Called at most once for each query.
    pub modules: for<'a> fn(&'a Layout) -> Box<dyn Modules + 'a>,
    /// Inside a type, a bare name may be one of its members.
    pub implicit_self: bool,
    /// Another file can add members to a type.
    pub open_types: bool,
    /// A bare name that nothing imports may be another file's, as in a browser's scripts.
    pub shared_globals: bool,
    /// The names of the methods that a call of their type runs.
    pub constructors: &'static [&'static str],
    /// Method names of the standard library and of well-known packages that have more than one word. On an unknown
    /// receiver these give no edge, and neither does any name of one word.
    pub common_methods: &'static [&'static str],
}

/// How a language finds the files behind an import. A module that is not the project's has none.
pub trait Modules {
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath>;

    /// The module `name` inside the one that consists of `parent`.
    fn submodule(&self, _parent: &[RepoPath], _name: &str) -> Vec<RepoPath> {
        Vec::new()
    }

    /// The module that a path starts with although nothing imports it, such as Rust's `crate`.
    fn implicit(&self, _from: &RepoPath, _name: &str) -> Vec<RepoPath> {
        Vec::new()
    }

    /// The other files whose top-level names `from` sees without an import, as in a Go package.
    fn siblings(&self, _from: &RepoPath) -> Vec<RepoPath> {
        Vec::new()
    }
}

impl Language {
    /// A config file is no source, even if it is written in the language, as `Package.swift` is.
    pub fn of(path: &RepoPath) -> Option<&'static Self> {
        let extension = path.extension().filter(|_| !Self::is_any_config(path))?;
        ALL.iter().copied().find(|language| language.extensions.iter().any(|known| known.as_bytes() == extension))
    }

    pub fn is_any_config(path: &RepoPath) -> bool {
        ALL.iter().any(|language| (language.is_config)(path.file_name()))
    }
}

/// Whether the index wants this file, as source or as config.
pub fn is_indexed(path: &RepoPath) -> bool {
    Language::of(path).is_some() || Language::is_any_config(path)
}

pub fn has_open_types(path: &RepoPath) -> bool {
    Language::of(path).is_some_and(|language| language.open_types)
}

pub fn language_name(path: &RepoPath) -> Option<&'static str> {
    Language::of(path).map(|language| language.name)
}
