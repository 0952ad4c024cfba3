//! `cdir gc`: bounds this project's store, drops the state of projects that are gone, and follows a move.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cdir_policies::{Project, ProjectError};
use cdir_protocol::undo::{Ask, Told};
use cdir_protocol::{Reply, Request};

use crate::cli::undo::GcArgs;
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, count, say};
use crate::state::{claim, delete_folder, drop_state, known, marks, moves};
use crate::undo::ask;

pub fn main(project: Result<Project>, args: &GcArgs) -> Result<ExitCode> {
    if let Some(old) = &args.moved_from {
        return follow_move(&project?, old, args.dry_run).map(|()| ExitCode::SUCCESS);
    }
    let verb = if args.dry_run { "would drop" } else { "dropped" };
    let project = match project {
        Err(error) if !matches!(error.downcast_ref(), Some(ProjectError::NoRepository(_))) => return Err(error),
        project => project.ok(),
    };
    for gone in known(&Project::state_home()?)?.iter().filter(|project| is_gone(project)) {
        match claim(gone) {
            Ok(_claim) if !args.dry_run => drop_state(gone).map(|()| moves::forget(gone))?,
            Ok(_) => {}
            Err(error) => {
                render::warn(&format!("{error:#}"));
                continue;
            }
        }
        say(&format!("{verb} the state of {}, which is gone", gone.root.display()))?;
    }
    for folder in left_by_ci(&Project::state_home()?) {
        if !args.dry_run {
            delete_folder(&folder)?;
        }
        say(&format!("{verb} {}, which a killed `cdir ci` left", folder.display()))?;
    }
    // Last, since a sweep needs room on the disk.
    if let Some(project) = project.filter(|project| project.state_dir().exists()) {
        let swept = ask(&mut Oracle::start(&project)?, Ask::Sweep { dry_run: args.dry_run })?;
        let Told::Swept { checkpoints, contents, bytes } = swept else { return Err(unexpected()) };
        let (checkpoints, contents) = (count(checkpoints, "checkpoint"), count(contents, "stored file"));
        say(&format!("{verb} {checkpoints} and {contents} ({bytes} bytes)"))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// `cdir ci` locks its folder before it fills it, so one that is filled and not locked is abandoned.
fn left_by_ci(home: &Path) -> Vec<PathBuf> {
    let named = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && entry.file_name().to_str().and_then(|name| name.strip_prefix("ci-")).is_some_and(|rest| rest.len() == 6)
    };
    let has_store = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().any(|inner| inner.path().join("state.db").exists())
    };
    let folders = fs::read_dir(home).into_iter().flatten().flatten().filter(named).map(|entry| entry.path());
    folders.filter(|folder| has_store(folder) && File::open(folder).is_ok_and(|it| it.try_lock().is_ok())).collect()
}

/// A project's root may come and go with a branch, so it is the work tree that counts.
fn is_gone(project: &Project) -> bool {
    project.tree.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

fn follow_move(project: &Project, old: &Path, dry_run: bool) -> Result<()> {
    let typed = std::path::absolute(old)?;
    let existing = typed.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&typed);
    let root = existing.canonicalize()?.join(typed.strip_prefix(existing)?);
    let old = known(&project.state_home)?.into_iter().find(|known| known.root == root || known.root == typed);
    if old.is_none() && moves::came_from(project).is_some_and(|from| from == root || from == typed) {
        return say(&format!("the state of {} has moved here", root.display()));
    }
    let old = old.with_context(|| format!("cdir has no state for {}; name the project's old root", root.display()))?;
    let still_there = Project::find(Some(&old.root)).is_ok_and(|found| found.tree == old.tree);
    ensure!(!still_there, "{} is still a repository, so it keeps its state", old.root.display());
    ensure!(
        old.prefix() == project.prefix(),
        "the project lay elsewhere in its repository, so its baselines do not fit"
    );
    ensure!(
        !has_begun(project)?,
        "this project already has approved locks with work of their own; to give them up, delete {}",
        project.state_dir().display()
    );
    if !dry_run {
        moves::carry(&old, project)?;
        moves::forget(&old);
        moves::remember(project)?;
    }
    say(&format!("{} the state of {} here", if dry_run { "would move" } else { "moved" }, old.root.display()))
}

/// Whether the project's state holds more than approvals, which are easily given again.
fn has_begun(project: &Project) -> Result<bool> {
    let Some(mut oracle) = Oracle::start_if_any(project)? else { return Ok(false) };
    let Reply::Holdouts(holdouts) = oracle.ask(&Request::Holdouts)? else { return Err(unexpected()) };
    Ok(!holdouts.is_empty() || !marks::started(&mut oracle, None)?.is_empty() || crate::worktree::has_any(project)?)
}
