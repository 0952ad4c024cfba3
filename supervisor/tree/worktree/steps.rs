//! The git steps of a worktree, as they run inside their sandbox.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{RepoPath, ignored, text};
use cdir_protocol::Refusal;
use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};
use serde::{Deserialize, Serialize};

use super::git::{Call, commit_tree, copy_index, current_branch, git, is_ancestor, remove_if_any, tip};
use super::{commits, land};

/// The scratch folder follows, which holds the two files below.
pub const ROLE: &str = "__git-step";
pub const ORDER: &str = "step.json";
pub const ANSWER: &str = "answer.json";
const COPIED_SETTINGS: [&str; 6] =
    ["user.name", "user.email", "core.autocrlf", "core.eol", "core.excludesFile", "core.hooksPath"];

pub type Answer = Result<Vec<u8>, Refusal>;

/// `locks` is the locks' folder, and `branch` a full name.
#[derive(Serialize, Deserialize)]
pub enum Step {
    // These read the checkout.
    Branch,
    Tip { branch: String },
    Ignored,
    // These run in the worktree.
    Create { common: OsString, branch: String, base: String, own: String },
    Unmerged { locks: OsString, tip: String },
    Commit { locks: OsString, base: String, message: String },
    Join { locks: OsString, base: String, tip: String, message: String, joining: String },
    Move { commit: String, branch: String, base: String, tip: String },
    Package { locks: OsString, base: String, earlier: Option<String>, there: Option<String>, message: String },
    Init,
    // These write the checkout.
    Receive { from: OsString, branch: String, commit: String },
    CommitPaths { paths: Vec<RepoPath>, branch: String, message: String },
    Switch { paths: Vec<RepoPath>, branch: String, commit: String },
    Land { from: OsString, branch: String, base: String, commit: String },
    Recover,
}

pub fn serve() -> Result<()> {
    let scratch = PathBuf::from(env::args_os().nth(2).context("that is only for cdir's own use")?);
    let step = serde_json::from_slice(&fs::read(scratch.join(ORDER))?)?;
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&nothing).and(dup2_stdout(&nothing)).and(dup2_stderr(&nothing))?;
    let answer: Answer = take(step, &scratch).map_err(|error| Refusal::of(&error));
    Ok(fs::write(scratch.join(ANSWER), serde_json::to_vec(&answer)?)?)
}

fn take(step: Step, scratch: &Path) -> Result<Vec<u8>> {
    let nothing = |()| Vec::new();
    match step {
        Step::Branch => current_branch()?
            .map(Vec::from)
            .context("HEAD is detached; switch to the branch that the work is to be merged into"),
        Step::Tip { branch } => tip(&branch).map(Vec::from),
        Step::Ignored => git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]).run(),
        Step::Create { common, branch, base, own } => {
            create(common.as_ref(), &branch, &base, &own, scratch).map(nothing)
        }
        Step::Unmerged { locks, tip } => unmerged(&locks, &tip),
        Step::Commit { locks, base, message } => commit(&locks, &base, &message),
        Step::Join { locks, base, tip, message, joining } => {
            join(&tip, &commit_aside(&locks, &base, &tip, &message, scratch)?, &joining).map(Vec::from)
        }
        Step::Move { commit, branch, base, tip } => move_to(&commit, &branch, &base, &tip).map(nothing),
        Step::Package { locks, base, earlier, there, message } => {
            let index = scratch.join("index");
            unlock()?;
            being_merged()?;
            copy_index(".git/index".as_ref(), &index)?;
            stage(&index, &locks, &base)?;
            commits::package(&index, &base, earlier.as_deref(), there.as_deref(), &message).map(Vec::from)
        }
        Step::Init => git(["init", "-q", "--template=", "."]).run(),
        Step::Receive { from, branch, commit } => commits::receive(&from, &branch, &commit).map(nothing),
        Step::CommitPaths { paths, branch, message } => {
            ensure!(being_merged()?.is_none(), "a merge is under way in the checkout; finish it first");
            commits::commit_paths(&paths, &branch, &message, scratch).map(Vec::from)
        }
        Step::Switch { paths, branch, commit } => commits::switch(&paths, &branch, &commit, scratch).map(nothing),
        Step::Land { from, branch, base, commit } => land::land(&from, &branch, &base, &commit).map(nothing),
        Step::Recover => land::recover_from_kill().map(nothing),
    }
}

fn create(common: &Path, branch: &str, base: &str, own: &str, scratch: &Path) -> Result<()> {
    let format = git(["--git-dir"]).arg(common).args(["rev-parse", "--show-object-format"]).line()?;
    git(["init", "-q", "--template=", &format!("--object-format={format}"), "."]).run()?;
    fs::create_dir_all(".git/info")?;
    fs::create_dir_all(".git/objects/info")?;
    fs::write(".git/objects/info/alternates", [common.as_os_str().as_bytes(), b"/objects\n"].concat())?;
    for file in ["shallow", "info/exclude", "info/attributes"].into_iter().filter(|file| common.join(file).is_file()) {
        fs::write(Path::new(".git").join(file), fs::read(common.join(file))?)?;
    }
    // The oracle does not count these, so they must not be committed.
    let mut exclude = File::options().create(true).append(true).open(".git/info/exclude")?;
    io::Write::write_all(&mut exclude, format!("\n{}\n", ignored::self_ignoring()).as_bytes())?;
    for key in COPIED_SETTINGS {
        // Without cdir's own settings, which would stand in for the checkout's.
        if let Ok(value) = Command::new("git").arg("--git-dir").arg(common).args(["config", key]).run() {
            git(["config", key]).arg(OsStr::from_bytes(value.strip_suffix(b"\n").unwrap_or(&value))).run()?;
        }
    }
    let list = ["for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"];
    let tags = scratch.join("tags");
    fs::write(&tags, git(["--git-dir"]).arg(common).args(list).ending()?.stdout)?;
    git(["update-ref", "--stdin"]).stdin(File::open(tags)?).run()?;
    let own = format!("refs/heads/{own}");
    git(["update-ref", branch, base]).run()?;
    git(["update-ref", &own, base]).run()?;
    git(["symbolic-ref", "HEAD", &own]).run()?;
    git(["reset", "-q", "--hard"]).run().map(drop)
}

/// Gives something if there is work that `tip` lacks.
fn unmerged(locks: &OsStr, tip: &str) -> Result<Vec<u8>> {
    let mut status = git(["--no-optional-locks", "status", "--porcelain", "-unormal", "--", "."]);
    let status = status.arg(pathspec("exclude,literal", locks)).env("LC_ALL", "C").ending()?;
    // Git only warns of a folder that it cannot read. What it is "unable to access" is its own config.
    let said = text(&status.stderr);
    let is_partial = said.lines().any(|line| line.contains("Permission denied") && !line.contains("unable to access"));
    ensure!(status.status.success() && !is_partial, "{}", said.trim());
    let commits = git(["rev-list", "-1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", tip]).run()?;
    Ok([status.stdout, commits].concat())
}

/// Commits all but the locks, and gives HEAD.
fn commit(locks: &OsStr, base: &str, message: &str) -> Result<Vec<u8>> {
    unlock()?;
    let merging = being_merged()?;
    ensure!(is_ancestor(base, "HEAD")?, "the worktree's HEAD no longer descends from its base, {base}");
    if stage(".git/index".as_ref(), locks, merging.as_deref().unwrap_or(base))? || merging.is_some() {
        git(["commit", "-q", "--no-gpg-sign", "--cleanup=whitespace", "-m", message]).run()?;
    }
    git(["rev-parse", "HEAD"]).run()
}

/// Gives a commit of all but the locks, and changes no file, ref or index.
fn commit_aside(locks: &OsStr, base: &str, tip: &str, message: &str, scratch: &Path) -> Result<String> {
    ensure!(is_ancestor(base, tip)?, "the base's history was rewritten; remove the worktree and run the lock again");
    // The user may have merged the tip by hand, to resolve a conflict.
    let merging = being_merged()?;
    let head = git(["rev-parse", "HEAD"]).line()?;
    let base = git(["merge-base", tip, &head, merging.as_deref().unwrap_or(base)]).line()?;
    let index = scratch.join("index");
    copy_index(".git/index".as_ref(), &index)?;
    if !stage(&index, locks, &base)? && merging.is_none() {
        return Ok(head);
    }
    let tree = git(["write-tree"]).env("GIT_INDEX_FILE", index).line()?;
    commit_tree(&tree, [Some(&*head), merging.as_deref()].into_iter().flatten(), message)
}

/// Gives a commit that holds both the base's tip and the work.
fn join(tip: &str, work: &str, message: &str) -> Result<String> {
    if is_ancestor(tip, work)? {
        return Ok(work.into());
    }
    if is_ancestor(work, tip)? {
        return Ok(tip.into());
    }
    let merged = git(["merge-tree", "--write-tree", "--name-only", "--no-messages", tip, work]).ending()?;
    let printed = text(&merged.stdout);
    match Vec::from_iter(printed.lines())[..] {
        [] => bail!("{}\nthis needs git 2.38 or later", text(&merged.stderr).trim()),
        [tree] if merged.status.success() => commit_tree(tree, [tip, work], message),
        [_, ref conflicts @ ..] => bail!(
            "the work conflicts with the base in {}, so nothing was changed; to resolve it, commit in {}, run git \
             merge {tip} there, and then cdir worktree sync",
            conflicts.join(" "),
            env::current_dir()?.display()
        ),
    }
}

/// Can be repeated after a crash. What the tree held is kept in the reflog of a ref that scope passes over.
fn move_to(commit: &str, branch: &str, base: &str, tip: &str) -> Result<()> {
    unlock()?;
    git(["add", "-A"]).run()?;
    let before = commit_tree(&git(["write-tree"]).line()?, ["HEAD"], "Before cdir worktree sync")?;
    git(["update-ref", "--create-reflog", "refs/prefetch/before-sync", &before]).run()?;
    git(["reset", "-q", "--hard", commit]).run()?;
    // A branch that the work has moved stays where it is.
    git(["update-ref", branch, tip, base]).ending().map(drop)
}

/// The commit that the user is merging by hand, once its conflicts are resolved.
fn being_merged() -> Result<Option<String>> {
    let conflicts = git(["ls-files", "--unmerged"]).run()?;
    ensure!(conflicts.is_empty(), "the worktree has unresolved conflicts; resolve them, and git add them");
    git(["rev-parse", "-q", "--verify", "MERGE_HEAD"]).answer()
}

/// Stages all but the locks, which are the checkout's and stay as in `base`. Says whether that differs from HEAD.
fn stage(index: &Path, locks: &OsStr, base: &str) -> Result<bool> {
    git(["add", "-A"]).env("GIT_INDEX_FILE", index).run()?;
    git(["reset", "-q", base, "--"]).arg(pathspec("literal", locks)).env("GIT_INDEX_FILE", index).run()?;
    Ok(git(["diff-index", "--cached", "--quiet", "HEAD"]).env("GIT_INDEX_FILE", index).answer()?.is_none())
}

fn pathspec(magic: &str, path: &OsStr) -> OsString {
    [format!(":({magic})").as_ref(), path].join(OsStr::new(""))
}

/// The caller holds the worktree, so any lock file was left by a git that was killed.
fn unlock() -> io::Result<()> {
    let places = ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "refs", "reftable"];
    let mut pending = Vec::from(places.map(|place| Path::new(".git").join(place)));
    while let Some(path) = pending.pop() {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|ending| ending == "lock") {
            remove_if_any(&path)?;
        }
    }
    Ok(())
}
