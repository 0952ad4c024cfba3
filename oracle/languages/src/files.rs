//! A project's files, as far as a language needs to see them.

use anyhow::Result;
use cdir_policies::RepoPath;

pub trait ProjectFiles {
    fn has(&self, path: &RepoPath) -> bool;

    /// The files at any depth in `folder`.
    fn below<'a>(&'a self, folder: &'a RepoPath) -> Box<dyn Iterator<Item = &'a RepoPath> + 'a>;

    /// Empty if the file is missing or has no text.
    fn text_of(&self, path: &RepoPath) -> Result<String>;
}

/// The runs of letters, digits and `_` in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Every folder above `path`, nearest first, and the top too.
pub fn folders_above(path: &RepoPath) -> impl Iterator<Item = RepoPath> {
    path.ancestors().map(RepoPath::new).chain([RepoPath::default()])
}

/// A file's name up to its first dot.
pub fn stem(path: &RepoPath) -> String {
    String::from_utf8_lossy(path.file_name()).split('.').next().unwrap_or_default().to_owned()
}

/// Empty if it has none.
pub fn extension(path: &RepoPath) -> &str {
    path.extension().and_then(|extension| str::from_utf8(extension).ok()).unwrap_or_default()
}
