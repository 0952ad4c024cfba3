//! One call of git, by a step that is inside its sandbox.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use cdir_policies::{if_found, text};

/// Git is to run no hook, and to start nothing beside what it was asked for.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "core.splitIndex=false",
];

pub fn git<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new("git");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command
}

pub trait Call {
    /// How git ended, whether it failed or not.
    fn ending(&mut self) -> Result<Output>;

    /// What it printed. If it fails, its own words are the error.
    fn run(&mut self) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.ending()?;
        ensure!(status.success() || !stderr.is_empty(), "git ended without a word ({status})");
        ensure!(status.success(), "{}", text(&stderr).trim());
        Ok(stdout)
    }

    fn line(&mut self) -> Result<String> {
        Ok(text(&self.run()?).trim_end().into())
    }

    /// For a question to which git says no by failing.
    fn answer(&mut self) -> Result<Option<String>> {
        let output = self.ending()?;
        Ok(output.status.success().then(|| text(&output.stdout).trim_end().into()))
    }
}

impl Call for Command {
    fn ending(&mut self) -> Result<Output> {
        self.output().context("cannot start git")
    }
}

pub fn tip(branch: &str) -> Result<String> {
    let tip = git(["rev-parse", "-q", "--verify", &format!("{branch}^{{commit}}")]).answer()?;
    tip.with_context(|| format!("{branch} is gone, or has no commit yet"))
}

pub fn git_path(question: &[&str]) -> Result<PathBuf> {
    let printed = git(["rev-parse"]).args(question).run()?;
    Ok(OsStr::from_bytes(printed.strip_suffix(b"\n").unwrap_or(&printed)).into())
}

/// `None` if HEAD is detached.
pub fn current_branch() -> Result<Option<String>> {
    git(["symbolic-ref", "-q", "HEAD"]).answer()
}

pub fn is_ancestor(older: &str, newer: &str) -> Result<bool> {
    Ok(git(["merge-base", "--is-ancestor", older, newer]).answer()?.is_some())
}

pub fn commit_tree<'a>(tree: &str, parents: impl IntoIterator<Item = &'a str>, message: &str) -> Result<String> {
    let parents = parents.into_iter().flat_map(|parent| ["-p", parent]);
    git(["commit-tree", "--no-gpg-sign", "-m", message]).args(parents).arg(tree).line()
}

/// Takes objects from a repository on this machine, and checks them. The repository and its refs follow.
pub fn fetch_local() -> Command {
    let mut fetch = git(["-c", "protocol.file.allow=always", "-c", "fetch.fsckObjects=true"]);
    fetch.args(["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
    fetch
}

/// With its time, by which git knows which entries it cannot trust.
pub fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let modified = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(modified)
}

pub fn remove_if_any(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        // Beside a reftable, `refs/heads` is a file.
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(()),
        removed => if_found(removed).map(drop),
    }
}
