//! Snapshots: each path's kind, mode and content, as the oracle read them from the disk.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use cdir_policies::RepoPath;
use cdir_protocol::Refusal;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::sorted::Sorted;
use super::{Hash, Intake, Store};

/// A store holds on to so many snapshots, of at least so many files.
const MOST_LOADED: usize = 3;
const LARGE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Symlink,
    Folder,
    /// The `.git` of a submodule or nested repository. Its content is the id of its HEAD.
    Repository,
    /// A FIFO, socket or device.
    Special,
    /// Its hash stands for its [`Stamp`], so that touching it still shows. The store has no content for it.
    Unreadable,
}

impl Kind {
    /// The file-type bits of `st_mode`, with git's value for a repository and none for what cannot be read.
    #[inline]
    pub fn of(mode: u32) -> Self {
        match mode & 0o170000 {
            0o100000 => Self::File,
            0o120000 => Self::Symlink,
            0o040000 => Self::Folder,
            0o160000 => Self::Repository,
            0 => Self::Unreadable,
            _ => Self::Special,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: u32,
    pub size: u64,
    pub hash: Hash,
}

impl Entry {
    /// Stores `bytes` as an ordinary file.
    pub fn file(store: &Store, bytes: &[u8]) -> Result<Self> {
        Ok(Self { mode: 0o100644, size: bytes.len() as u64, hash: store.put(bytes)? })
    }

    /// Stores `bytes` as what a checkout makes of this entry of git's.
    pub fn checked_out(&self, store: &Store, bytes: &[u8]) -> Result<Self> {
        let mode = if self.kind() == Kind::Symlink { 0o120777 } else { self.mode };
        Ok(Self { mode, ..Self::file(store, bytes)? })
    }

    /// The mode that git would record, if this is a file or a symlink.
    pub fn git_mode(&self) -> Option<u32> {
        match self.kind() {
            Kind::File if self.mode & 0o100 == 0 => Some(0o100644),
            Kind::File => Some(0o100755),
            Kind::Symlink => Some(0o120000),
            _ => None,
        }
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        Kind::of(self.mode)
    }

    pub fn is_file(&self) -> bool {
        self.kind() == Kind::File
    }
}

/// The text of a file. It is empty for one that is missing or unreadable, and for whatever is no file.
pub fn text_of(store: &Store, entry: Option<&Entry>) -> Result<String> {
    entry.filter(|entry| entry.is_file()).map_or(Ok(String::new()), |entry| store.text(entry.hash))
}

/// The bytes of a file, with the same exceptions.
pub fn bytes_of(store: &Store, entry: Option<&Entry>) -> Result<Vec<u8>> {
    entry.filter(|entry| entry.is_file()).map_or(Ok(Vec::new()), |entry| store.bytes(entry.hash))
}

/// A clone shares the entries until one of the two is changed.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(Arc<Shared>);

#[derive(Clone, Debug, Default)]
struct Shared {
    entries: Sorted<Entry>,
    hash: OnceLock<Hash>,
    /// The first folder that was left out of a hash, and that hash.
    hash_without: OnceLock<(RepoPath, Hash)>,
}

impl Snapshot {
    /// The stored form: for each path in order, its mode (4 bytes), size (8), hash (32), the path and a NUL.
    fn manifest<'a>(entries: impl Iterator<Item = (&'a RepoPath, &'a Entry)>, mut take: impl FnMut(&[u8])) {
        let mut bytes = Vec::new();
        for (path, entry) in entries {
            bytes.extend_from_slice(&entry.mode.to_le_bytes());
            bytes.extend_from_slice(&entry.size.to_le_bytes());
            bytes.extend_from_slice(&entry.hash.0);
            bytes.extend_from_slice(path.as_bytes());
            bytes.push(0);
            if bytes.len() >= 32 << 10 {
                take(&bytes);
                bytes.clear();
            }
        }
        take(&bytes);
    }

    pub fn save(&self, store: &Store) -> Result<Hash> {
        let hash = self.hash();
        if !store.has_row(hash)? {
            let mut bytes = Vec::new();
            Self::manifest(self.iter(), |part| bytes.extend_from_slice(part));
            store.keep(&Intake::version(hash, bytes))?;
        }
        Ok(hash)
    }

    pub fn load(store: &Store, hash: Hash) -> Result<Self> {
        if let Some((_, known)) = store.loaded.borrow().iter().find(|(known, _)| *known == hash) {
            return Ok(known.clone());
        }
        let snapshot = Self::parse(&store.bytes(hash)?).context(Refusal::damaged("a snapshot is cut short"))?;
        _ = snapshot.0.hash.set(hash);
        if snapshot.len() >= LARGE {
            let mut loaded = store.loaded.borrow_mut();
            loaded.truncate(MOST_LOADED - 1);
            loaded.insert(0, (hash, snapshot.clone()));
        }
        Ok(snapshot)
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let entries = std::iter::from_fn(|| {
            (!fields.0.is_empty()).then(|| {
                let (mode, size) = (u32::from_le_bytes(fields.take()?), u64::from_le_bytes(fields.take()?));
                let hash = Hash(fields.take()?);
                Some((RepoPath::new(fields.path()?), Entry { mode, size, hash }))
            })
        });
        entries.collect()
    }

    /// The name under which it is stored.
    pub fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| Self::hash_of(self.iter()))
    }

    /// The hash that it would have without `folder`.
    pub fn hash_without(&self, folder: &RepoPath) -> Hash {
        let without = || Self::hash_of(self.iter().filter(|(path, _)| path.below(folder).is_none()));
        match self.0.hash_without.get_or_init(|| (folder.clone(), without())) {
            (known, hash) if known == folder => *hash,
            _ => without(),
        }
    }

    fn hash_of<'a>(entries: impl Iterator<Item = (&'a RepoPath, &'a Entry)>) -> Hash {
        let mut hasher = Sha256::new();
        Self::manifest(entries, |part| hasher.update(part));
        Hash(hasher.finalize().into())
    }

    /// Every path that is not the same in both, in order.
    pub fn differences<'a>(&'a self, other: &'a Snapshot) -> Vec<&'a RepoPath> {
        let (mut ours, mut theirs, mut paths) = (self.iter(), other.iter(), Vec::new());
        let (mut a, mut b) = (ours.next(), theirs.next());
        loop {
            match (a, b) {
                // A clone shares most of its entries.
                (Some(our), Some(their)) if std::ptr::eq(our.0, their.0) => (a, b) = (ours.next(), theirs.next()),
                (Some(our), Some(their)) if our.0 == their.0 => {
                    paths.extend((our.1 != their.1).then_some(our.0));
                    (a, b) = (ours.next(), theirs.next());
                }
                (Some((path, _)), their) if their.is_none_or(|(their, _)| path < their) => {
                    paths.push(path);
                    a = ours.next();
                }
                (_, Some((path, _))) => {
                    paths.push(path);
                    b = theirs.next();
                }
                _ => return paths,
            }
        }
    }

    /// The entries inside `folder`.
    pub fn below<'a>(&'a self, folder: &RepoPath) -> impl Iterator<Item = (&'a RepoPath, &'a Entry)> + use<'a> {
        let start = if folder.is_top() { Vec::new() } else { [folder.as_bytes(), b"/"].concat() };
        self.iter_from(&start).take_while(move |(path, _)| path.as_bytes().starts_with(&start))
    }

    /// The entries that have this name, in any folder.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a RepoPath, &'a Entry)> {
        self.iter().filter(move |(path, _)| path.is_named(name))
    }

    /// The content at `path` in a few characters, for a report.
    pub fn short(&self, path: &RepoPath) -> String {
        self.get(path).map_or("nothing".into(), |entry| entry.hash.short())
    }

    /// Whether there is an entry at `path` or inside it.
    pub fn holds(&self, path: &RepoPath) -> bool {
        self.contains_key(path) || self.below(path).next().is_some()
    }

    /// Adds the entries of `other`, which win.
    pub fn overlay(&mut self, other: &Self) {
        self.extend(other.iter().map(|(path, entry)| (path.clone(), *entry)));
    }

    /// Gives the file at `path` other content, if there is one. Its mode stays.
    pub fn set_content(&mut self, path: &RepoPath, content: Entry) {
        if let Some(&Entry { mode, .. }) = self.get(path) {
            self.insert(path.clone(), Entry { mode, ..content });
        }
    }

    /// Sets or removes `path`. Whatever stood in its way, as a file above it or files below it, goes.
    pub fn set(&mut self, path: &RepoPath, entry: Option<Entry>) {
        let Some(entry) = entry else {
            self.remove(path);
            return;
        };
        let inside: Vec<RepoPath> = self.below(path).map(|(path, _)| path.clone()).collect();
        for other in inside.iter().map(RepoPath::as_bytes).chain(path.ancestors()) {
            self.remove(other);
        }
        self.insert(path.clone(), entry);
    }
}

/// Freeing each path of a large one takes milliseconds, for which no answer should wait.
impl Drop for Shared {
    fn drop(&mut self) {
        if self.entries.len() >= LARGE {
            let entries = std::mem::take(&mut self.entries);
            _ = std::thread::Builder::new().spawn(|| drop(entries));
        }
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.iter().eq(other.iter())
    }
}

impl Deref for Snapshot {
    type Target = Sorted<Entry>;

    fn deref(&self) -> &Self::Target {
        &self.0.entries
    }
}

impl DerefMut for Snapshot {
    fn deref_mut(&mut self) -> &mut Self::Target {
        let shared = Arc::make_mut(&mut self.0);
        (shared.hash, shared.hash_without) = Default::default();
        &mut shared.entries
    }
}

impl FromIterator<(RepoPath, Entry)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (RepoPath, Entry)>>(entries: I) -> Self {
        Self(Arc::new(Shared {
            entries: entries.into_iter().collect(),
            hash: OnceLock::new(),
            hash_without: OnceLock::new(),
        }))
    }
}

impl<'a> FromIterator<(&'a RepoPath, &'a Entry)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (&'a RepoPath, &'a Entry)>>(entries: I) -> Self {
        entries.into_iter().map(|(path, entry)| (path.clone(), *entry)).collect()
    }
}

/// What is left of a stored list of records.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*field)
    }

    pub fn path(&mut self) -> Option<&'a [u8]> {
        let (path, rest) = self.0.split_at(bstr::ByteSlice::find_byte(self.0, 0)?);
        self.0 = &rest[1..];
        Some(path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn snapshots() -> impl Strategy<Value = Snapshot> {
        let entry = (prop::collection::vec(prop::sample::select(&b"a/\n\xff"[..]), 1..4), 0..2u32, 0..2u8);
        let entry =
            entry.prop_map(|(path, mode, n)| (RepoPath::new(path), Entry { mode, size: 1, hash: Hash::of([n]) }));
        prop::collection::vec(entry, 0..20).prop_map(Snapshot::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..Default::default() })]

        #[test]
        fn a_snapshot_comes_back_as_it_was_stored(snapshot in snapshots()) {
            let folder = tempfile::tempdir().unwrap();
            let store = Store::open(folder.path()).unwrap();
            prop_assert_eq!(Snapshot::load(&store, snapshot.save(&store).unwrap()).unwrap(), snapshot);
        }

        #[test]
        fn a_change_to_a_clone_gives_it_hashes_of_its_own(snapshot in snapshots()) {
            let hashes = |it: &Snapshot| [it.hash(), it.hash_without(&"a".into()), it.hash_without(&"b".into())];
            let (before, mut clone) = (hashes(&snapshot), snapshot.clone());
            clone.insert("b/c".into(), Entry { mode: 0, size: 0, hash: Hash::default() });
            prop_assert_eq!(hashes(&clone), hashes(&clone.iter().collect()));
            prop_assert_eq!(hashes(&snapshot), before);
            prop_assert_eq!(hashes(&clone).map(|hash| before.contains(&hash)), [false, false, true]);
        }

        #[test]
        fn differences_agree_with_a_naive_comparison(a in snapshots(), b in snapshots()) {
            let naive: std::collections::BTreeSet<_> = a.keys().chain(b.keys()).filter(|p| a.get(*p) != b.get(*p)).collect();
            prop_assert_eq!(a.differences(&b), Vec::from_iter(naive));
        }
    }
}
