//! `cdir lock holdout` hands the oracle a test from a place that the work cannot read. `promote` takes it back.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::sandbox::{Grants, Places, takes_link_in};
use cdir_policies::{LockFile, LockId, Project, some_of};
use cdir_protocol::{Copied, CopiedFile, Request};
use clap::Args;
use nix::fcntl::OFlag;

use crate::commands::flags::{LockArg, not_blank};
use crate::oracle::Oracle;
use crate::render::{self, print, text};
use crate::tree::copies;
use crate::tree::locks::choice;

const MAX_MIB: u64 = 16;

#[derive(Debug, Args)]
#[command(allow_missing_positional = true)]
pub struct HoldoutArgs {
    #[command(flatten)]
    pub lock: LockArg,
    /// The test, in a place that the work cannot read
    pub file: PathBuf,
    /// Where it is to lie when it runs, from the project's root
    #[arg(long = "as", value_name = "PATH", value_parser = not_blank)]
    pub path: String,
}

pub fn main(project: &Project, args: &HoldoutArgs) -> Result<()> {
    let id = args.lock.or(project, choice::open)?;
    let lock = LockFile::find(project, id)?.lock;
    let (bytes, executable) =
        read(project, &args.file).with_context(|| format!("cannot hold out {}", args.file.display()))?;
    let tests = vec![(args.path.clone(), bytes)];
    Oracle::start(project)?.tell(&Request::HoldOut { id, tests, executable, is_blind: false })?;
    if lock.verify_command.is_none() {
        render::warn(&format!("{id} has no verifyCommand, so nothing would run this test; add one"));
    }
    print(&format!("{id} holds out {}; the oracle has its own copy\n", text(&args.path)))
}

pub fn promote(project: &Project, id: LockId) -> Result<()> {
    let mut files = Vec::new();
    // A worktree knows which blind tests its owner set aside.
    Oracle::start(&choice::site(project, id)?)?.copy_files(id, Copied::HeldOut, |file| {
        files.push(file);
        Ok(())
    })?;
    ensure!(!files.is_empty(), "{id} holds out no test");
    let is_there =
        |file: &CopiedFile| fs::read(project.tree.join(file.path.as_path())).is_ok_and(|it| it == file.bytes);
    files.retain(|file| !is_there(file));
    let taken =
        files.iter().map(|file| &file.path).filter(|path| project.tree.join(path.as_path()).symlink_metadata().is_ok());
    let taken = some_of(taken);
    ensure!(taken.is_empty(), "nothing was written, since these hold something else: {taken}; move them away first");
    for file in &files {
        copies::write(&project.tree, file).with_context(|| format!("cannot write {}", file.path))?;
        render::say(&format!("added {}", file.path.relative_to(&project.prefix())))?;
    }
    render::say(if files.is_empty() { "They are in the suite already." } else { "Commit them with the work." })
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
    ensure!(
        !takes_link_in(&std::path::absolute(file)?, std::slice::from_ref(&project.tree)),
        "it is reached through a symlink in the work tree; give its own path"
    );
    let opened = OpenOptions::new().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(real)?;
    let found = opened.metadata()?;
    let mut bytes = Vec::new();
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
