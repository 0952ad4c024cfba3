//! Whether an equal stamp means an untouched file here. That takes a file system on which every write moves `ctime`.
//! On tmpfs, for one, a write through `mmap` may not.

use std::path::Path;

#[cfg(target_os = "linux")]
pub use linux::{stamps_can_be_trusted, try_overlays};

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::fs::MetadataExt;
    use std::sync::OnceLock;

    use nix::sys::statfs::{BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, FsType, OVERLAYFS_SUPER_MAGIC, statfs};

    use super::Path;

    const XFS: FsType = FsType(0x5846_5342);

    /// The devices of the overlays that have passed.
    static SOUND_OVERLAYS: OnceLock<Vec<u64>> = OnceLock::new();

    pub fn stamps_can_be_trusted(folder: &Path) -> bool {
        match statfs(folder).map(|found| found.filesystem_type()) {
            Ok(EXT4_SUPER_MAGIC | XFS | BTRFS_SUPER_MAGIC) => true,
            Ok(OVERLAYFS_SUPER_MAGIC) => {
                device(folder).zip(SOUND_OVERLAYS.get()).is_some_and(|(it, all)| all.contains(&it))
            }
            _ => false,
        }
    }

    /// An overlay is as good as its upper layer, which it does not name. So each is tried, with a nameless file in the
    /// first of `folders` that lies on it. Call it before the process is confined.
    pub fn try_overlays(folders: &[&Path]) {
        let is_overlay = |folder: &Path| statfs(folder).is_ok_and(|it| it.filesystem_type() == OVERLAYFS_SUPER_MAGIC);
        let mut sound = Vec::new();
        for folder in folders.iter().filter(|folder| is_overlay(folder)) {
            let passes = || tempfile::tempfile_in(folder).and_then(|file| cdir_runner::stamps_mapped_writes(&file));
            sound.extend(device(folder).filter(|device| !sound.contains(device) && passes().unwrap_or(false)));
        }
        _ = SOUND_OVERLAYS.set(sound);
    }

    fn device(folder: &Path) -> Option<u64> {
        folder.metadata().ok().map(|meta| meta.dev())
    }
}

#[cfg(not(target_os = "linux"))]
pub fn stamps_can_be_trusted(folder: &Path) -> bool {
    nix::sys::statfs::statfs(folder).is_ok_and(|found| found.filesystem_type_name() == "apfs")
}

#[cfg(not(target_os = "linux"))]
pub fn try_overlays(_: &[&Path]) {}
