//! `cdir gc`: bounds this project's store, drops the state of projects that are long gone or named, and follows a move.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project, ProjectError, RepoPath, shell_quoted};
use cdir_protocol::undo::{UndoReply, UndoRequest};
use cdir_protocol::{Reply, Request};
use clap::Args;

use crate::oracle::{Oracle, UNEXPECTED, marks};
use crate::render::{self, count, say};
use crate::state::missing::{self, DAYS_KEPT, is_missing};
use crate::state::{claim, delete_folder, drop_caches, drop_state, known, moves, trim, worktrees};

#[derive(Debug, Args)]
pub struct GcArgs {
    /// Say what would happen and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Drop nothing; take over the state that this project had at its old place
    #[arg(long, value_name = "OLD_PATH")]
    pub moved_from: Option<PathBuf>,
    /// Drop only the state of the repository that was at this path, now
    #[arg(long, value_name = "OLD_PATH", conflicts_with = "moved_from")]
    pub drop: Vec<PathBuf>,
}

pub fn main(project: Result<Project>, args: &GcArgs) -> Result<()> {
    if let Some(old) = &args.moved_from {
        return follow_move(&project?, old, args.dry_run);
    }
    let verb = if args.dry_run { "would drop" } else { "dropped" };
    if !args.drop.is_empty() {
        return drop_named(&args.drop, verb, args.dry_run);
    }
    let project = match project {
        Err(error) if !matches!(error.downcast_ref(), Some(ProjectError::NoRepository(_))) => return Err(error),
        project => project.ok(),
    };
    review_missing(verb, args.dry_run)?;
    project.iter().flat_map(missing::offers).for_each(|offer| render::warn(&offer));
    for folder in left_by_ci(&Project::state_home()?) {
        if !args.dry_run {
            delete_folder(&folder)?;
        }
        say(&format!("{verb} {}, which a killed `cdir ci` left", folder.display()))?;
    }
    for (folder, bytes) in trim::trim(&Project::state_home()?, &[], args.dry_run)? {
        say(&format!("{verb} {} ({bytes} bytes), since mirrors and caches are over their cap", folder.display()))?;
    }
    // Last, since a sweep needs room on the disk.
    if let Some(project) = project.filter(|project| project.state_dir().exists()) {
        let swept = Oracle::start(&project)?.ask(&Request::Undo(UndoRequest::Sweep { dry_run: args.dry_run }))?;
        let Reply::Undo(UndoReply::Swept { checkpoints, contents, bytes }) = swept else { bail!(UNEXPECTED) };
        let (checkpoints, contents) = (count(checkpoints, "checkpoint"), count(contents, "stored file"));
        say(&format!("{verb} {checkpoints} and {contents} ({bytes} bytes)"))?;
    }
    Ok(())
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

/// Drops what can be made again at once, and the rest when its time is up.
fn review_missing(verb: &str, dry_run: bool) -> Result<()> {
    for project in known(&Project::state_home()?)? {
        if !is_missing(&project) {
            if !dry_run {
                missing::note_found(&project);
            }
            continue;
        }
        let Ok(_claim) = claim(&project).inspect_err(|error| render::warn(&format!("{error:#}"))) else { continue };
        let root = project.root.to_string_lossy();
        let kept = match missing::days_left(&project) {
            // They can hold work that is nowhere else, and need the checkout's approvals.
            _ if worktrees::has_any(&project)? => "while its locks have worktrees".into(),
            0 => {
                if !dry_run {
                    give_up(&project)?;
                }
                say(&format!("{verb} the state of {root}, which has been gone for over {DAYS_KEPT} days"))?;
                continue;
            }
            days => format!("for {}", count(days as usize, "more day")),
        };
        if !dry_run {
            missing::note_missed(&project)?;
            drop_caches(&project)?;
        }
        say(&format!(
            "{root} is missing, and its state is kept {kept}; `cdir gc --drop {}` drops it now",
            shell_quoted(&root)
        ))?;
    }
    Ok(())
}

/// Nothing is dropped unless every path is right.
fn drop_named(paths: &[PathBuf], verb: &str, dry_run: bool) -> Result<()> {
    let all = known(&Project::state_home()?)?;
    let mut named = Vec::new();
    for path in paths {
        let names = spellings(path)?;
        let found: Vec<_> = all.iter().filter(|it| names.contains(&it.root) || names.contains(&it.tree)).collect();
        ensure!(
            !found.is_empty(),
            "cdir has no state for {}; `cdir gc --dry-run` lists what is missing",
            path.display()
        );
        for project in found {
            ensure!(
                !is_still_there(project),
                "{} is still a repository, so it keeps its state",
                project.root.display()
            );
            if !named.contains(&project) {
                named.push(project);
            }
        }
    }
    for project in named {
        let _claim = claim(project)?;
        if !dry_run {
            give_up(project)?;
        }
        say(&format!("{verb} the state of {}", project.root.display()))?;
    }
    Ok(())
}

fn give_up(project: &Project) -> Result<()> {
    drop_state(project)?;
    // Another project in the same repository may still be found by the entry.
    if !known(&project.state_home)?.iter().any(|other| other.tree == project.tree) {
        moves::forget(project);
    }
    Ok(())
}

/// The real paths that the owner may mean by the name of a folder that is gone, or is now a link to its new place.
fn spellings(path: &Path) -> Result<[PathBuf; 2]> {
    let typed = std::path::absolute(path)?;
    let existing = typed.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&typed);
    Ok([existing.canonicalize()?.join(typed.strip_prefix(existing)?), typed])
}

fn is_still_there(project: &Project) -> bool {
    Project::find(Some(&project.root)).is_ok_and(|found| found.tree == project.tree)
}

fn follow_move(project: &Project, path: &Path, dry_run: bool) -> Result<()> {
    // The owner may name the project's root, or the top of its repository.
    let names = spellings(path)?.map(|name| [name.join(project.prefix().as_path()), name]).concat();
    let was_there = |project: &Project| moves::came_from(project).iter().any(|root| names.contains(root));
    if was_there(project) {
        return say(&format!("the state of {} has moved here already", path.display()));
    }
    let old = names.iter().find_map(|name| known(&project.state_home).ok()?.into_iter().find(|it| it.root == *name));
    // If another repository lies there now, this sets the state aside.
    old.iter().filter(|old| !dry_run && is_still_there(old)).try_for_each(moves::follow)?;
    let waiting = known(&project.state_home)?.into_iter().filter(|other| is_missing(other) && was_there(other));
    let offers: String = waiting.map(|other| format!("; {}", missing::offer(&other))).collect();
    let old =
        old.with_context(|| format!("cdir has no state for {}; name the project's old root{offers}", path.display()))?;
    ensure!(!is_still_there(&old), "{} is still a repository, so it keeps its state{offers}", old.root.display());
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
    let holdouts: Vec<(LockId, RepoPath)> = oracle.ask(&Request::Holdouts)?;
    Ok(!holdouts.is_empty() || !marks::started(&mut oracle, None)?.is_empty() || worktrees::has_any(project)?)
}
