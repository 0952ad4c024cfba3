//! A snapshot read as text.

use anyhow::Result;
use cdir_policies::RepoPath;

use crate::snapshot::Snapshot;
use crate::store::Store;

const LARGEST_TEXT: u64 = 2 << 20;

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub store: &'a Store,
    pub snapshot: &'a Snapshot,
}

impl Files<'_> {
    pub fn has(&self, path: &RepoPath) -> bool {
        self.snapshot.contains_key(path)
    }

    /// `None` if nothing is there; empty if it is too large, or no file of UTF-8 text.
    pub fn text(&self, path: &RepoPath) -> Result<Option<String>> {
        let Some(entry) = self.snapshot.get(path) else { return Ok(None) };
        let bytes =
            if entry.is_file() && entry.size <= LARGEST_TEXT { self.store.bytes(entry.hash)? } else { Vec::new() };
        Ok(Some(String::from_utf8(bytes).unwrap_or_default()))
    }

    pub fn text_or_empty(&self, path: &RepoPath) -> Result<String> {
        Ok(self.text(path)?.unwrap_or_default())
    }
}

/// The runs of letters, digits and `_` in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A file's name up to its first dot.
pub fn stem(path: &RepoPath) -> String {
    String::from_utf8_lossy(path.file_name()).split('.').next().unwrap_or_default().to_owned()
}
