//! `cdir lock holdout`: hands the oracle a test from a place that the work cannot read.

use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::sandbox::{Grants, Places};
use cdir_policies::{LockFile, LockId, Project, RepoPath};
use cdir_protocol::{Reply, Request};
use nix::fcntl::OFlag;

use crate::cli::HoldoutArgs;
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, print, text};

const MAX_MIB: u64 = 16;

pub fn main(project: &Project, args: &HoldoutArgs) -> Result<()> {
    let (id, lock) = (args.id, LockFile::find(project, args.id)?.lock);
    let (bytes, executable) =
        read(project, &args.file).with_context(|| format!("cannot hold out {}", args.file.display()))?;
    Oracle::start(project)?.tell(&Request::HoldOut { id, path: args.path.clone(), executable, bytes })?;
    if lock.verify_command.is_none() {
        render::warn(&format!("{id} has no verifyCommand, so nothing would run this test; add one"));
    }
    print(&format!("{id} holds out {}; the oracle has its own copy\n", text(&args.path)))
}

/// The paths that each lock holds out, from the top of the tree.
pub fn all(project: &Project) -> Result<Vec<(LockId, RepoPath)>> {
    match Oracle::ask_if_any(project, &Request::Holdouts)? {
        None => Ok(Vec::new()),
        Some(Reply::Holdouts(paths)) => Ok(paths),
        Some(_) => Err(unexpected()),
    }
}

/// The paths that one lock holds out, from the project's root.
pub fn of(project: &Project, id: LockId) -> Result<Vec<RepoPath>> {
    let own = all(project)?.into_iter().filter(|(lock, _)| *lock == id);
    Ok(own.map(|(_, path)| path.relative_to(&project.prefix())).collect())
}

/// The file's content, and whether it is executable.
fn read(project: &Project, file: &Path) -> Result<(Vec<u8>, bool)> {
    let real = file.canonicalize()?;
    if let Some(folder) = grant_over(&real, &Grants::for_work(project, &Places::of(project))) {
        let place = match real.starts_with(&project.tree) {
            true => "the work tree".into(),
            false => format!("{}, which the sandbox grants", folder.display()),
        };
        anyhow::bail!(
            "the work can read it, since it lies in {place}; move it out, such as to your home folder, and try again"
        );
    }
    // The work could have aimed a link in the tree at any of the user's files.
    let absolute = std::path::absolute(file)?;
    let in_tree = |path: &Path| {
        path.parent()
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| folder.starts_with(&project.tree))
    };
    ensure!(
        !absolute.ancestors().any(|path| path.is_symlink() && in_tree(path)),
        "it is reached through a symlink in the work tree; give its own path"
    );
    let opened = OpenOptions::new().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(real)?;
    let (found, mut bytes) = (opened.metadata()?, Vec::new());
    ensure!(found.is_file(), "it is not a regular file; hold out one file at a time");
    let size = opened.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= MAX_MIB << 20, "it is larger than the limit of {MAX_MIB} MiB");
    Ok((bytes, found.permissions().mode() & 0o100 != 0))
}

/// The grant through which the work could read `real`. The nearest rule above a path decides.
fn grant_over(real: &Path, grants: &Grants) -> Option<PathBuf> {
    let nearest = |paths: &[PathBuf]| {
        paths.iter().filter_map(|path| path.canonicalize().ok()).filter(|path| real.starts_with(path)).max()
    };
    nearest(&grants.read)
        .max(nearest(&grants.write))
        .filter(|grant| nearest(&grants.hide).is_none_or(|hidden| hidden < *grant))
}
