//! A sandbox's own temp and cache folders of the kind that macOS keeps for each user.
//!
//! `mktemp` without a template, `xcrun` and Foundation ask the system for those and ignore `TMPDIR`. The user's own
//! hold other programs' files, so the system is told to answer with a new folder inside each.

use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use super::sys;
use crate::Result;
use crate::error::Step;
use crate::helper::remove_folder;
use crate::layout::{Access, Layout};

/// They are deleted when this is dropped.
pub struct UserFolders(Vec<PathBuf>);

impl UserFolders {
    /// Makes them, grants them in `layout`, and names them in `env`.
    pub fn grant(layout: &mut Layout, env: &mut Vec<(OsString, OsString)>) -> Result<Self> {
        let step = "make the sandbox's temp and cache folders";
        let parent = |name| sys::user_folder(name).and_then(|folder| folder.canonicalize()).step(step);
        let caches = parent(libc::_CS_DARWIN_USER_CACHE_DIR)?;
        let temps = parent(libc::_CS_DARWIN_USER_TEMP_DIR)?;
        let temp = tempfile::Builder::new().prefix("cdir-user-").tempdir_in(temps).step(step)?.keep();
        let suffix = temp.file_name().unwrap_or_default().to_owned();
        let own = [("DIRHELPER_USER_DIR_SUFFIX", suffix.clone()), ("xcrun_db", temp.join("xcrun_db").into_os_string())];

        let mut folders = Self(vec![temp]);
        DirBuilder::new().mode(0o700).create(caches.join(&suffix)).step(step)?;
        folders.0.push(caches.join(&suffix));
        layout.entries.extend(folders.0.iter().map(|folder| (folder.clone(), Access::Write)));
        env.retain(|(name, _)| own.iter().all(|(ours, _)| name != ours));
        env.extend(own.map(|(name, value)| (OsString::from(name), value)));
        Ok(folders)
    }
}

impl Drop for UserFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = remove_folder(folder));
    }
}
