//! A snapshot read as text.

use anyhow::Result;
use cdir_policies::{HARNESS, RepoPath};

use crate::store::{Entry, Snapshot, Store};

const LARGEST_TEXT: u64 = 2 << 20;
/// Added to a byte that is not UTF-8, it gives the private-use character that stands for that byte in a text.
const STAND_INS: u32 = 0x10_FF00;

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub store: &'a Store,
    pub snapshot: &'a Snapshot,
}

impl Files<'_> {
    pub fn has(&self, path: &RepoPath) -> bool {
        self.snapshot.contains_key(path)
    }

    /// `None` if nothing is there; empty if it has no text.
    pub fn text(&self, path: &RepoPath) -> Result<Option<String>> {
        Ok(self.read(path)?.map(Option::unwrap_or_default))
    }

    /// The inner `None` is for a link, binary data, or a file that is too large.
    pub fn read(&self, path: &RepoPath) -> Result<Option<Option<String>>> {
        let Some(entry) = self.snapshot.get(path) else { return Ok(None) };
        if !entry.is_file() || entry.size > LARGEST_TEXT {
            return Ok(Some(None));
        }
        let bytes = self.store.bytes(entry.hash)?;
        let is_text = HARNESS.is_source(path) || !bytes.contains(&0) || str::from_utf8(&bytes).is_ok();
        Ok(Some(is_text.then(|| decode(&bytes)).filter(|text| text.len() as u64 <= LARGEST_TEXT)))
    }

    pub fn text_or_empty(&self, path: &RepoPath) -> Result<String> {
        Ok(self.text(path)?.unwrap_or_default())
    }
}

/// Stores a text that was made from those of [`Files`], in the encoding that they had.
pub fn entry_of(store: &Store, text: &str) -> Result<Entry> {
    Entry::file(store, &encode(text))
}

fn stands_for(character: char) -> Option<u8> {
    u32::from(character).checked_sub(STAND_INS).and_then(|byte| u8::try_from(byte).ok())
}

/// Loses nothing, so that source code in another encoding can be read, edited and run.
fn decode(bytes: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(STAND_INS + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        // Every stand-in starts with this byte.
        if chunk.valid().as_bytes().contains(&0xF4) {
            for character in chunk.valid().chars() {
                match stands_for(character) {
                    Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(stand_in)),
                    None => text.push(character),
                }
            }
        } else {
            text += chunk.valid();
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match stands_for(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

/// The runs of letters, digits and `_` in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A file's name up to its first dot.
pub fn stem(path: &RepoPath) -> String {
    String::from_utf8_lossy(path.file_name()).split('.').next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_being_read_as_text() {
        assert_eq!(decode("é\u{100000}".as_bytes()), "é\u{100000}");
        for bytes in [b"caf\xe9 \xf4\x8f", "\u{10ffe9}\u{10ff00}é".as_bytes()] {
            assert_eq!(encode(&decode(bytes)), bytes);
        }
    }
}
