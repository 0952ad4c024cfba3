//! A snapshot read as text.

use anyhow::Result;
use cdir_languages::HARNESS;
use cdir_languages::files::ProjectFiles;
use cdir_languages::flip::Flip;
use cdir_languages::parser::LARGEST_FILE;
use cdir_policies::RepoPath;

use crate::store::{Entry, Snapshot, Store, bytes_of};

const MOST_SEARCHED_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub store: &'a Store,
    pub snapshot: &'a Snapshot,
}

impl Files<'_> {
    /// `None` if nothing is there. The inner `None` is for a link, binary data, UTF-16, which no runner loads, or a
    /// file that is too large.
    pub fn read(&self, path: &RepoPath) -> Result<Option<Option<String>>> {
        let Some(entry) = self.snapshot.get(path) else { return Ok(None) };
        if !entry.is_file() || entry.size > LARGEST_FILE {
            return Ok(Some(None));
        }
        let bytes = self.store.bytes(entry.hash)?;
        let is_utf16 = matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let is_text = !is_utf16 && (HARNESS.is_source(path) || !bytes.contains(&0) || str::from_utf8(&bytes).is_ok());
        let text = is_text.then(|| cdir_policies::text(&bytes).into_owned());
        Ok(Some(text.filter(|text| text.len() as u64 <= LARGEST_FILE)))
    }

    /// The bytes behind its text. Empty if it is missing, a link or too large.
    pub fn text_bytes(&self, path: &RepoPath) -> Result<Vec<u8>> {
        bytes_of(self.store, self.snapshot.get(path).filter(|entry| entry.size <= LARGEST_FILE))
    }

    /// All source files. `None` for a project that has too much source to search.
    pub fn searchable(&self) -> Option<Vec<&RepoPath>> {
        let sources = self.snapshot.iter().filter(|(path, _)| HARNESS.is_source(path));
        let bytes: u64 = sources.clone().map(|(_, entry)| entry.size).sum();
        (bytes <= MOST_SEARCHED_BYTES).then(|| sources.map(|(path, _)| path).collect())
    }

    /// Stores the file at `path` with `flip` made in it.
    pub fn flipped(&self, path: &RepoPath, flip: &Flip) -> Result<Entry> {
        Entry::file(self.store, &flip.applied_to(&self.text_bytes(path)?))
    }
}

impl ProjectFiles for Files<'_> {
    fn has(&self, path: &RepoPath) -> bool {
        self.snapshot.contains_key(path)
    }

    fn below<'a>(&'a self, folder: &'a RepoPath) -> Box<dyn Iterator<Item = &'a RepoPath> + 'a> {
        Box::new(self.snapshot.below(folder).map(|(path, _)| path))
    }

    fn text_of(&self, path: &RepoPath) -> Result<String> {
        Ok(self.read(path)?.flatten().unwrap_or_default())
    }
}
