//! What `stat` says of a file, kept so that an untouched file need not be read again.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use cdir_policies::RepoPath;
use nix::sys::stat::{FileStat, lstat};

use super::cache::Record;
use crate::store::{Fields, Hash, Kind, Store};

/// No unprivileged program can set `ctime`, so an equal stamp means an untouched file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub mode: u32,
    pub size: u64,
    pub device: u64,
    inode: u64,
    mtime_ns: u64,
    pub ctime_ns: u64,
}

impl Stamp {
    /// Of a symlink itself.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self::of(&lstat(path)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub(super) fn of(status: &FileStat) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos) as u64;
        Self {
            mode: status.st_mode as u32,
            size: status.st_size as u64,
            device: status.st_dev as u64,
            inode: status.st_ino,
            mtime_ns: nanos(status.st_mtime, status.st_mtime_nsec),
            ctime_ns: nanos(status.st_ctime, status.st_ctime_nsec),
        }
    }

    pub fn kind(&self) -> Kind {
        Kind::of(self.mode)
    }

    pub fn modified(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.mtime_ns)
    }

    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        let fields = [self.mode.into(), self.size, self.device, self.inode, self.mtime_ns, self.ctime_ns];
        fields.into_iter().flat_map(u64::to_le_bytes)
    }
}

/// Each file's stamp at a moment when its content was known.
#[derive(Default)]
pub struct Stamps(pub HashMap<RepoPath, (Stamp, Hash)>);

impl Stamps {
    /// What is missing or cut short is merely unknown.
    pub fn load(store: &Store, name: &str) -> Result<Self> {
        store.with_cached(name, |bytes| {
            let mut fields = Fields(bytes);
            let entries = std::iter::from_fn(|| Self::next(&mut fields));
            // An entry takes about this many bytes. Growing step by step would hash each path twice.
            let mut stamps = HashMap::with_capacity(bytes.len() / 100);
            stamps.extend(entries.map(|(path, stamp, hash)| (RepoPath::new(path), (stamp, hash))));
            Self(stamps)
        })
    }

    pub fn save(&self, store: &Store, name: &str) -> Result<()> {
        store.cache(name, &Self::packed(self.0.iter().map(|(path, (stamp, hash))| (path.as_bytes(), *stamp, *hash))))
    }

    pub(super) fn next<'a>(fields: &mut Fields<'a>) -> Option<Record<'a>> {
        let mut next = || fields.take().map(u64::from_le_bytes);
        let (mode, size, device) = (next()? as u32, next()?, next()?);
        let stamp = Stamp { mode, size, device, inode: next()?, mtime_ns: next()?, ctime_ns: next()? };
        let hash = Hash(fields.take()?);
        Some((fields.path()?, stamp, hash))
    }

    pub(super) fn packed<'a>(entries: impl Iterator<Item = Record<'a>>) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (path, stamp, hash) in entries {
            bytes.extend(stamp.to_bytes().chain(hash.0));
            bytes.extend_from_slice(path);
            bytes.push(0);
        }
        bytes
    }

    pub fn content(&self, path: &RepoPath, stamp: Stamp) -> Option<Hash> {
        self.0.get(path).filter(|(known, _)| *known == stamp).map(|(_, hash)| *hash)
    }
}
