//! Tells a folder from every other, whatever its path.

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// A rename keeps it, a copy gets another, and no program can choose it.
///
/// The device is left out: its number can change with each mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FolderId {
    inode: u64,
    /// Zero where the file system does not keep it.
    born_ns: u64,
}

impl FolderId {
    /// `None` unless `path` is a folder, and not a symlink to one.
    pub fn of(path: &Path) -> Option<Self> {
        let meta = path.symlink_metadata().ok().filter(|meta| meta.is_dir())?;
        let born = meta.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self { inode: meta.ino(), born_ns: born.unwrap_or_default().as_nanos() as u64 })
    }

    /// An inode alone is given out again as soon as its folder is deleted.
    pub fn is_unique(self) -> bool {
        self.born_ns != 0
    }
}

impl fmt::Display for FolderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.inode, self.born_ns)
    }
}
