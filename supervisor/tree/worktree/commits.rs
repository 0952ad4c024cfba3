//! The steps that put work on its own branch, inside their sandbox. None rewinds a branch.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cdir_policies::RepoPath;

use super::git::{Call, commit_tree, current_branch, fetch_local, git, git_path, is_ancestor, remove_if_any, tip};

/// Scope passes over the refs in that folder.
const PACKAGE: &str = "refs/prefetch/delivery";
/// Ten times as long as git itself waits for the lock on a ref.
const PATIENCE: Duration = Duration::from_secs(1);

/// Commits `index` on top of `base` and of the `earlier` delivery, so that a pushed branch only moves forward.
/// `there` is what the branch holds.
pub fn package(index: &Path, base: &str, earlier: Option<&str>, there: Option<&str>, message: &str) -> Result<String> {
    let tree = git(["write-tree"]).env("GIT_INDEX_FILE", index).line()?;
    let commit = match earlier.filter(|earlier| tip(earlier).is_ok()) {
        Some(earlier) if !is_ancestor(base, earlier)? => commit_tree(&tree, [earlier, base], message)?,
        earlier => commit_onto(earlier.unwrap_or(base), &tree, message)?,
    };
    let commit = or_its_twin(commit, there)?;
    git(["update-ref", PACKAGE, &commit]).run().map(|_| commit)
}

/// Brings the package from the worktree's git folder to `branch`.
pub fn receive(from: &OsStr, branch: &str, commit: &str) -> Result<()> {
    fetch_local().arg(from).arg(PACKAGE).run()?;
    if let Ok(there) = tip(branch) {
        if is_ancestor(commit, &there)? {
            return Ok(());
        }
        ensure!(is_ancestor(&there, commit)?, "{branch} holds other commits; rename that branch");
    }
    unlock_own(branch)?;
    // Unlike update-ref, this refuses a branch that is checked out.
    fetch_local().args([".", &format!("{commit}:{branch}")]).run().map(drop)
}

/// The branch is cdir's and the caller holds its worktree, so a lock file that stays was left by a git that was killed.
fn unlock_own(branch: &str) -> Result<()> {
    let lock = git_path(&["--git-path", &format!("{branch}.lock")])?;
    if lock.exists() {
        thread::sleep(PATIENCE);
    }
    Ok(remove_if_any(&lock)?)
}

/// Gives HEAD, and a commit on top of it with these files as they are on disk. No ref or index changes.
pub fn commit_paths(paths: &[RepoPath], branch: &str, message: &str, scratch: &Path) -> Result<String> {
    let (head, index) = (tip("HEAD")?, scratch.join("index"));
    git(["read-tree", &head]).env("GIT_INDEX_FILE", &index).run()?;
    stage(paths, scratch)?.env("GIT_INDEX_FILE", &index).run()?;
    let tree = git(["write-tree"]).env("GIT_INDEX_FILE", &index).line()?;
    Ok(format!("{head} {}", or_its_twin(commit_onto(&head, &tree, message)?, Some(branch))?))
}

/// Checks `branch` out at that commit. No file changes, nor any other entry of the index.
pub fn switch(paths: &[RepoPath], branch: &str, commit: &str, scratch: &Path) -> Result<()> {
    let there = tip(branch).ok();
    let moves_forward = there.as_deref().map_or(Ok(true), |there| is_ancestor(there, commit))?;
    ensure!(moves_forward && is_ancestor("HEAD", commit)?, "{branch} holds other commits; rename that branch");
    let current = current_branch()?;
    stage(paths, scratch)?.run().context("cannot update git's index")?;
    git(["update-ref", "-m", "cdir commit", branch, commit, &there.unwrap_or_default()]).run()?;
    if current.as_deref() != Some(branch) {
        // In git's own words, by which `git switch -` finds the way back.
        let from = current.map_or_else(|| tip("HEAD"), Ok)?;
        let [from, to] = [&*from, branch].map(|name| name.trim_start_matches("refs/heads/"));
        git(["symbolic-ref", "-m", &format!("checkout: moving from {from} to {to}"), "HEAD", branch]).run()?;
    }
    Ok(())
}

/// The commit `there`, if it has the same tree and parents. A delivery that was killed may have left it unrecorded.
fn or_its_twin(commit: String, there: Option<&str>) -> Result<String> {
    let Some(there) = there.and_then(|there| tip(there).ok()) else { return Ok(commit) };
    let parts = |commit: &str| git(["rev-parse", &format!("{commit}^{{tree}}"), &format!("{commit}^@")]).run();
    Ok(if parts(&there)? == parts(&commit)? { there } else { commit })
}

/// `parent` itself, if it has that tree already.
fn commit_onto(parent: &str, tree: &str, message: &str) -> Result<String> {
    if git(["rev-parse", &format!("{parent}^{{tree}}")]).line()? == tree {
        return Ok(parent.into());
    }
    commit_tree(tree, [parent], message)
}

fn stage(paths: &[RepoPath], scratch: &Path) -> Result<Command> {
    let list = scratch.join("paths");
    fs::write(&list, Vec::from_iter(paths.iter().flat_map(|path| path.as_bytes().iter().chain(&[0]).copied())))?;
    let mut command = git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    command.stdin(File::open(list)?);
    Ok(command)
}
