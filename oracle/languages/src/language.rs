//! What a language's folder provides.

use anyhow::Result;
use cdir_policies::RepoPath;

use crate::embedded::{Examples, InlineTests};
use crate::files::ProjectFiles;
use crate::manifest::{Format, Installed};
use crate::parser::Grammar;
use crate::runner::Runner;
use crate::symbols::Symbols;
use crate::syntax::Dialect;

/// A language's part of `shadowing` in the table of languages.
pub type Shadowing =
    fn(new: &[&RepoPath], root: &RepoPath, baseline: &dyn ProjectFiles, ran: &[&RepoPath]) -> Result<Vec<RepoPath>>;

pub struct Language {
    pub name: &'static str,
    /// Languages of one family can call each other.
    pub family: &'static str,
    pub extensions: &'static [&'static str],
    pub grammar: fn(&RepoPath) -> Grammar,
    pub symbols: Symbols,
    /// Its folder's `rules.yaml`, which [`crate::rules`] explains.
    pub(crate) rules: &'static str,
    pub(crate) manifests: &'static [Format],
    pub(crate) installed: Option<Installed>,
    pub(crate) runners: &'static [Runner],
    /// Without it, the review and the flip read the language as plain text.
    pub(crate) test_syntax: Option<&'static Dialect>,
    pub inline_tests: Option<InlineTests>,
    pub examples: Option<Examples>,
    /// The program that runs a script, as a `#!` line names it.
    pub(crate) interpreter: Option<&'static str>,
    pub(crate) shadowing: Option<Shadowing>,
}

impl Language {
    /// A language that only the index reads.
    pub(crate) const fn new(
        name: &'static str,
        extensions: &'static [&'static str],
        grammar: fn(&RepoPath) -> Grammar,
        symbols: Symbols,
    ) -> Self {
        Self {
            name,
            family: name,
            extensions,
            grammar,
            symbols,
            rules: "{}",
            manifests: &[],
            installed: None,
            runners: &[],
            test_syntax: None,
            inline_tests: None,
            examples: None,
            interpreter: None,
            shadowing: None,
        }
    }
}
