//! Reads and removes files in a folder that a probe could write. No symlink is followed, and only plain files are read.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::fcntl::OFlag;

use super::names::fits;

/// For all the files of one pattern together.
const MOST_BYTES: u64 = 256 << 20;

/// No process of the probe is alive while this is used, so a path stays what it was found to be.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn read(&self, pattern: &Path) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        let mut left = MOST_BYTES;
        for path in self.matches(pattern).iter().filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file())) {
            let mut bytes = Vec::new();
            let file =
                File::options().read(true).custom_flags((OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits()).open(path);
            file.and_then(|file| file.take(left + 1).read_to_end(&mut bytes))
                .with_context(|| format!("cannot read {}", pattern.display()))?;
            let size = bytes.len() as u64;
            let most = MOST_BYTES >> 20;
            ensure!(size <= left, "{} holds more than {most} MiB; have the tests print less", pattern.display());
            left -= size;
            texts.push(cdir_policies::text(&bytes).into_owned());
        }
        Ok(texts)
    }

    pub fn remove(&self, pattern: &Path) -> Result<()> {
        let mut files = self.matches(pattern);
        files.retain(|path| path.symlink_metadata().is_ok_and(|it| !it.is_dir()));
        files.iter().try_for_each(fs::remove_file).with_context(|| format!("cannot remove {}", pattern.display()))
    }

    /// The folder that holds `path`, if no symlink leads there.
    pub fn folder_of(&self, path: &Path) -> Option<PathBuf> {
        path.parent()?.components().try_fold(self.0.clone(), |folder, part| {
            Some(folder.join(part)).filter(|folder| folder.symlink_metadata().is_ok_and(|it| it.is_dir()))
        })
    }

    /// `pattern` is relative, holds no `..`, and may have `*` in its last part.
    fn matches(&self, pattern: &Path) -> Vec<PathBuf> {
        let Some(folder) = self.folder_of(pattern) else { return Vec::new() };
        let name = pattern.file_name().unwrap_or_default().to_string_lossy();
        let pieces: Vec<&str> = name.split('*').collect();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut found: Vec<PathBuf> =
            entries.filter(|it| fits(&pieces, &it.file_name().to_string_lossy())).map(|it| it.path()).collect();
        found.sort();
        found
    }
}
