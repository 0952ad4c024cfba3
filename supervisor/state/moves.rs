//! Keeps a repository's state with it when its folder is renamed.
//!
//! The state folder lists each work tree's path under its [`FolderId`]. Nothing in a tree has a say.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cdir_policies::{FolderId, Project, make_folder, nul_joined, nul_separated, sandbox};
use cdir_protocol::{Cause, Refusal};

use super::replace::{self, Mode};
use super::{claim, copy_state, drop_state, known, missing, worktrees};
use crate::scratch::is_inside_run;

const LIST: &str = "folders";
/// In a state folder: the roots that it has had, with a NUL between them.
const CAME_FROM: &str = "moved-from";

/// Brings here the state that the work tree had at another path. It makes no state where there was none.
pub fn follow(project: &Project) -> Result<()> {
    let Some(id) = id_of(project) else { return Ok(()) };
    let is_new_here = || match listed(project, id) {
        // A bind mount shows one folder at two paths, and each keeps its own state.
        Some(old) => old != project.tree && !is_at(id, &old),
        None => project.busy_file().exists(),
    };
    if !is_new_here() || project.state_is_in_tree() {
        return Ok(());
    }
    let settle = || -> Result<()> {
        let turn = File::open(list(project)?)?;
        turn.lock()?;
        if !is_new_here() {
            return Ok(());
        }
        let own = listed(project, id).map_or(Ok(Vec::new()), |old| projects_in(project, &old))?;
        make_room(project, !own.is_empty())?;
        for old in own {
            let new = Project { root: project.tree.iter().chain(old.prefix().as_path()).collect(), ..project.clone() };
            carry(&old, &new)?;
        }
        // Last, so that the next command finishes a move that was cut short.
        Ok(set(&list(project)?.join(id.to_string()), &project.tree)?)
    };
    settle().with_context(|| {
        Cause::Unwritable.refusal(format!("cannot write in {} to follow a move", project.state_home.display()))
    })
}

/// Lists a work tree that has state. A second path to a folder that is listed stays out.
pub fn remember(project: &Project) -> Result<()> {
    if !missing::is_missing(project) {
        missing::note_found(project);
    }
    let Some(id) = id_of(project).filter(|id| listed(project, *id).is_none()) else { return Ok(()) };
    let written = list(project).and_then(|list| set(&list.join(id.to_string()), &project.tree));
    written.with_context(|| Refusal::cannot_write_in(&project.state_home))
}

/// Takes a work tree that is gone off the list.
pub fn forget(project: &Project) {
    entries_for(project).iter().for_each(|entry| _ = fs::remove_file(entry));
}

/// Gives `new` the state of `old`. Any that it has is set aside. It can be repeated after a crash.
pub fn carry(old: &Project, new: &Project) -> Result<()> {
    if new.state_dir().exists() {
        carry(new, &aside_as(new, &jiff::Timestamp::now().to_string()))?;
    }
    let _claims = (claim(old)?, claim(new)?);
    worktrees::follow_checkout(old, new)?;
    sandbox::carry_pointers(old, new)?;
    drop_state(new)?;
    note_root(old, &old.root)?;
    missing::note_found(old);
    fs::rename(old.state_dir(), new.state_dir()).context("cannot move the state")?;
    replace::file(&new.state_dir().join(Project::RECORD), &serde_json::to_vec(new)?, Mode::LessUmask(0o666))?;
    drop_state(old)
}

/// The roots that this project's state has had before, oldest first.
pub fn came_from(project: &Project) -> Vec<PathBuf> {
    nul_separated(&fs::read(project.state_dir().join(CAME_FROM)).unwrap_or_default())
}

fn note_root(project: &Project, root: &Path) -> io::Result<()> {
    let mut roots = came_from(project);
    roots.retain(|earlier| earlier != root);
    roots.push(root.into());
    replace::file(&project.state_dir().join(CAME_FROM), &nul_joined(&roots), Mode::LessUmask(0o600))
}

/// Deals with the state of another folder that lay at this path. It waits under a path that does not exist, until
/// its folder is used.
///
/// This folder may be a clone made anew or a backup put back, so it goes on with a copy, unless it has state of its
/// own or the other is seen beside it.
fn make_room(project: &Project, has_own: bool) -> Result<()> {
    let is_beside = |entry: &Path| {
        let folders = project.tree.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten();
        folders.flatten().filter_map(|it| FolderId::of(&it.path())).any(|id| entry.ends_with(id.to_string()))
    };
    for entry in entries_for(project) {
        let label = entry.file_name().unwrap_or_default().to_string_lossy();
        let inherits = !has_own && !is_beside(&entry);
        for other in projects_in(project, &project.tree)? {
            let waiting = aside_as(&other, &label);
            if inherits { copy(&other, &waiting) } else { carry(&other, &waiting) }?;
        }
        set(&entry, &aside(&project.tree, &label))?;
    }
    Ok(())
}

/// The locks' worktrees stay with `old`. It can be repeated after a crash.
fn copy(old: &Project, new: &Project) -> Result<()> {
    let _claim = claim(old)?;
    sandbox::carry_pointers(old, new)?;
    if !new.state_dir().exists() {
        copy_state(old, new)?;
    }
    missing::note_found(new);
    Ok(note_root(new, &old.root)?)
}

fn aside_as(old: &Project, label: &str) -> Project {
    let tree = aside(&old.tree, label);
    let there = |path: &PathBuf| match path.strip_prefix(&old.tree) {
        Ok(below) => tree.iter().chain(below).collect(),
        Err(_) => path.clone(),
    };
    let (root, git_dir, common_dir) = (there(&old.root), there(&old.git_dir), there(&old.common_dir));
    Project { root, tree, git_dir, common_dir, ..old.clone() }
}

fn aside(tree: &Path, label: &str) -> PathBuf {
    let mut path = tree.as_os_str().to_owned();
    path.push(format!(" (replaced, {label})"));
    path.into()
}

fn id_of(project: &Project) -> Option<FolderId> {
    if project.scratch.is_some() || is_inside_run() {
        return None;
    }
    FolderId::of(&project.tree).filter(|id| id.is_unique())
}

fn is_at(id: FolderId, path: &Path) -> bool {
    FolderId::of(path) == Some(id) && path.canonicalize().is_ok_and(|real| real == path)
}

fn projects_in(project: &Project, tree: &Path) -> Result<Vec<Project>> {
    Ok(known(&project.state_home)?.into_iter().filter(|known| known.tree == tree).collect())
}

fn list(project: &Project) -> io::Result<PathBuf> {
    let list = project.state_home.join(LIST);
    make_folder(&list).map(|()| list)
}

fn listed(project: &Project, id: FolderId) -> Option<PathBuf> {
    get(&project.state_home.join(LIST).join(id.to_string()))
}

/// The list's entries that name this project's work tree.
fn entries_for(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.state_home.join(LIST)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|entry| get(entry).is_some_and(|tree| tree == project.tree)).collect()
}

fn get(file: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(&fs::read(file).ok()?).into())
}

fn set(file: &Path, path: &Path) -> io::Result<()> {
    replace::file(file, path.as_os_str().as_bytes(), Mode::LessUmask(0o600))
}
