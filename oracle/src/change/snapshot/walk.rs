//! A parallel walk that never follows a symlink.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, bail};
use cdir_policies::RepoPath;
use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag};
use nix::sys::stat::{Mode, fstatat};
use rayon::prelude::*;

use super::Stamp;
use crate::store::Kind;

#[derive(Clone, Debug)]
pub struct Found {
    pub path: RepoPath,
    pub stamp: Stamp,
}

impl Found {
    pub fn at(top: &Path, path: RepoPath) -> io::Result<Self> {
        Ok(Self { stamp: Stamp::at(&top.join(path.as_path()))?, path })
    }

    /// What is at `path`, if only real folders lead there.
    pub fn reached(top: &Path, path: &RepoPath) -> io::Result<Option<Self>> {
        let look = |path: &[u8]| cdir_policies::if_found(Self::at(top, RepoPath::new(path)));
        for folder in Vec::from_iter(path.ancestors()).into_iter().rev() {
            if look(folder)?.is_none_or(|found| found.stamp.kind() != Kind::Folder) {
                return Ok(None);
            }
        }
        look(path.as_bytes())
    }

    /// The same, unless it is a folder.
    pub fn file_at(top: &Path, path: &RepoPath) -> io::Result<Option<Self>> {
        Ok(Self::reached(top, path)?.filter(|found| found.stamp.kind() != Kind::Folder))
    }
}

pub enum Step<S> {
    Skip,
    Take(S),
    /// Visit what is in this folder, with this state.
    Enter(S),
}

/// Visits what is in the folders `start`, and returns what `visit` took. A folder that may not be listed is
/// returned too, with the state in which it was entered.
pub fn walk<S: Copy + Send + Sync>(
    top: &Path,
    start: Vec<(Found, S)>,
    visit: impl Fn(&Found, S) -> Result<Step<S>> + Sync,
) -> Result<Vec<(Found, S)>> {
    walk_by_folder(top, start, || &visit)
}

/// The same with a visitor for each folder, which meets what is in it in order.
pub fn walk_by_folder<S: Copy + Send + Sync, V: FnMut(&Found, S) -> Result<Step<S>>>(
    top: &Path,
    start: Vec<(Found, S)>,
    visitor: impl Fn() -> V + Sync,
) -> Result<Vec<(Found, S)>> {
    let (mut level, mut taken) = (start, Vec::new());
    while !level.is_empty() {
        let lists = level.into_par_iter().map(|(folder, state)| -> Result<(Vec<_>, Vec<_>)> {
            let (mut taken, mut entered) = (Vec::new(), Vec::new());
            match list(top, &folder.path) {
                Ok(children) => {
                    let mut visit = visitor();
                    taken.reserve_exact(children.len());
                    for child in children {
                        match visit(&child, state)? {
                            Step::Skip => {}
                            Step::Take(state) => taken.push((child, state)),
                            Step::Enter(state) => entered.push((child, state)),
                        }
                    }
                }
                Err(error) if error.kind() == ErrorKind::PermissionDenied => taken.push((folder, state)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if error.kind() == ErrorKind::InvalidFilename => bail!(
                    "{:.200}… is nested past the system's limit on a path's length; move or delete that folder",
                    folder.path.to_string()
                ),
                Err(error) => Err(error).with_context(|| format!("cannot list {:.200}", folder.path.to_string()))?,
            }
            Ok((taken, entered))
        });
        let (files, folders): (Vec<Vec<_>>, Vec<Vec<_>>) = lists.collect::<Result<_>>()?;
        taken.reserve(files.iter().map(Vec::len).sum());
        files.into_iter().for_each(|mut files| taken.append(&mut files));
        level = folders.into_iter().flatten().collect();
    }
    Ok(taken)
}

/// The same for a visit that needs no state.
pub fn walk_in(top: &Path, start: Vec<Found>, visit: impl Fn(&Found) -> Result<Step<()>> + Sync) -> Result<Vec<Found>> {
    let taken = walk(top, start.into_iter().map(|folder| (folder, ())).collect(), |found, ()| visit(found))?;
    Ok(taken.into_iter().map(|(found, ())| found).collect())
}

/// In order, so that each level of a walk is nearly so, and little is left to sort.
fn list(top: &Path, folder: &RepoPath) -> io::Result<Vec<Found>> {
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    let (mut opened, mut names) = (Dir::open(&top.join(folder.as_path()), flags, Mode::empty())?, Vec::new());
    for child in opened.iter() {
        names.extend_from_slice(child?.file_name().to_bytes_with_nul());
    }
    // The paths are made only after this, so that they also lie in order in memory. They are read through many times.
    let mut names = Vec::from_iter(names.split(|byte| *byte == 0).filter(|name| !matches!(*name, [] | b"." | b"..")));
    names.sort_unstable();
    let mut found = Vec::with_capacity(names.len());
    for name in names {
        match fstatat(&opened, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
            Err(Errno::ENOENT) => {}
            status => found.push(Found { path: folder.join(name), stamp: Stamp::of(&status?) }),
        }
    }
    Ok(found)
}
