//! The paths at which the tree or the index differs from HEAD. It trusts git's stat cache, so no verdict may use it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::{Project, RepoPath};
use gix::index::entry::Flags;
use rayon::prelude::*;

use super::{Git, LARGEST_OBJECT, is_blob, listed};
use crate::change::snapshot::{Found, IgnoreRules, Step, walk_in};
use crate::store::{Hash, Kind};

/// Relative to the project's root, and only those inside it.
pub fn uncommitted(project: &Project, users_ignores: &[u8]) -> Result<BTreeSet<RepoPath>> {
    let git = Git::of(project)?;
    let (committed, staged) = (git.files_at_head()?, git.index()?);
    let mut paths: Vec<RepoPath> = committed.differences(&staged).into_iter().cloned().collect();

    let index = git.index_file()?;
    let written = fs::metadata(index.path()).map_or(0, |meta| meta.mtime());
    let edited = index.entries().par_iter().filter_map(|entry| {
        let path = RepoPath::new(entry.path(&index).to_vec());
        is_edited(&project.tree.join(path.as_path()), entry, written).then_some(path)
    });
    paths.par_extend(edited);

    let (rules, top) = (IgnoreRules::live(project, users_ignores)?, Found::at(&project.tree, RepoPath::default())?);
    let untracked = walk_in(&project.tree, vec![top], |Found { path, stamp }| {
        let is_folder = stamp.kind() == Kind::Folder;
        let is_known = path.file_name() == b".git" || staged.contains_key(path);
        Ok(match is_folder {
            _ if is_known || rules.ignores(path, is_folder) => Step::Skip,
            true if rules.enter(path)? => Step::Skip,
            true => Step::Enter(()),
            false => Step::Take(()),
        })
    })?;
    paths.extend(untracked.into_iter().map(|found| found.path));

    let root = project.prefix();
    Ok(paths.iter().filter_map(|path| path.below(&root)).map(RepoPath::new).collect())
}

/// `written` is the second in which the index was. A file as young as that may have changed unseen.
fn is_edited(place: &Path, entry: &gix::index::Entry, written: i64) -> bool {
    let Ok(meta) = place.symlink_metadata() else { return !entry.flags.contains(Flags::SKIP_WORKTREE) };
    let (stat, mode) = (entry.stat, entry.mode.bits());
    let content = match (Kind::of(mode), Kind::of(meta.mode())) {
        (Kind::Repository, Kind::Folder) => {
            return Git::at(place).and_then(|git| git.head()).is_ok_and(|head| head != Some(entry.id));
        }
        (Kind::Folder, Kind::Folder) => return false,
        (Kind::Symlink, Kind::Symlink) => fs::read_link(place).ok().map(|target| target.into_os_string().into_vec()),
        (Kind::File, Kind::File) if (mode ^ meta.mode()) & 0o100 == 0 => {
            let times = (meta.mtime() as u32, meta.ctime() as u32);
            if (stat.mtime.secs, stat.ctime.secs) == times && stat.size == meta.len() as u32 && meta.ctime() < written {
                return false;
            }
            (meta.len() <= LARGEST_OBJECT).then(|| fs::read(place).ok()).flatten()
        }
        _ => None,
    };
    let is_staged = |bytes: &[u8]| is_blob(&listed(mode, &entry.id), bytes);
    !content.is_some_and(|bytes| {
        is_staged(&bytes)
            || is_staged(&bytes.replace("\r\n", "\n"))
            || is_staged(super::lfs_pointer(Hash::of(&bytes), bytes.len() as u64).as_bytes())
    })
}
