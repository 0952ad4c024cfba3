//! The steps that write the checkout, inside their sandbox: landing a commit, and clearing up after that.
//!
//! Git works on a copy of the index while cdir holds `index.lock`, whose text says which merge is under way.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::nul_separated;

use super::git::{Call, copy_index, current_branch, fetch_local, git, git_path, is_ancestor, remove_if_any, tip};

pub const LOCK: &str = "index.lock";
/// Opens the text of a lock that is cdir's. The base and the commit follow.
pub const MARK: &str = "cdir-merge";
const INDEX_COPY: &str = "cdir-index";
const PATHS_IN_A_CALL: usize = 1000;

pub fn land(from: &OsStr, branch: &str, base: &str, commit: &str) -> Result<()> {
    fetch_local().arg(from).arg("HEAD").run()?;
    ensure!(tip(branch)? == base, "{branch} has just moved; merge again");
    ensure!(is_ancestor(base, commit)?, "{commit} does not descend from {branch}");
    if current_branch()?.as_deref() != Some(branch) {
        // Unlike update-ref, this refuses a branch that another work tree has checked out.
        return fetch_local().args([".", &format!("{commit}:{branch}")]).run().map(drop);
    }
    let landing = Landing { git_dir: git_path(&["--absolute-git-dir"])?, base, commit };
    landing.lock()?;
    let copy = landing.git_dir.join(INDEX_COPY);
    let before = copy_index(&landing.git_dir.join("index"), &copy).map_err(Into::into).and_then(|()| landing.status());
    let before = before.inspect_err(|_| _ = landing.unlock())?;
    let merge = ["merge", "-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit];
    let Err(error) = git(merge).env("GIT_INDEX_FILE", &copy).run() else {
        fs::rename(copy, landing.git_dir.join("index"))?;
        return Ok(landing.unlock()?);
    };
    let is_as_before = || landing.status().is_ok_and(|now| now == before);
    if !is_as_before() {
        // Git wrote some of the files, or all of them and could not move the branch.
        landing.recover().with_context(|| error.to_string())?;
    }
    landing.unlock()?;
    ensure!(is_as_before(), "{error}\nnot all that git had written could be put back; see git status");
    Err(error)
}

pub fn recover_from_kill() -> Result<()> {
    let git_dir = git_path(&["--absolute-git-dir"])?;
    let held = fs::read_to_string(git_dir.join(LOCK)).unwrap_or_default();
    let [MARK, base, commit] = Vec::from_iter(held.split_whitespace())[..] else { return Ok(()) };
    let landing = Landing { git_dir, base, commit };
    landing.recover()?;
    for name in ["HEAD", "ORIG_HEAD"].into_iter().chain(current_branch()?.as_deref()) {
        remove_if_any(&git_path(&["--git-path", &format!("{name}.lock")])?)?;
    }
    for folder in [&landing.git_dir, &git_path(&["--git-common-dir"])?] {
        remove_if_any(&folder.join("reftable/tables.list.lock"))?;
    }
    Ok(landing.unlock()?)
}

/// The fast-forward of the checked-out branch from `base` to `commit`.
struct Landing<'a> {
    git_dir: PathBuf,
    base: &'a str,
    commit: &'a str,
}

impl Landing<'_> {
    /// The lock appears with its text, or not at all.
    fn lock(&self) -> Result<()> {
        self.remove(&[MARK, INDEX_COPY, "cdir-index.lock"])?;
        let mut draft = tempfile::Builder::new().prefix(MARK).rand_bytes(0).tempfile_in(&self.git_dir)?;
        writeln!(draft, "{MARK} {} {}", self.base, self.commit)?;
        let lock = self.git_dir.join(LOCK);
        let held = draft.persist_noclobber(&lock).map(drop).map_err(|failure| failure.error);
        held.with_context(|| format!("another git holds {}; merge again when it has ended", lock.display()))
    }

    fn unlock(&self) -> io::Result<()> {
        self.remove(&[INDEX_COPY, "cdir-index.lock", LOCK])
    }

    fn remove(&self, names: &[&str]) -> io::Result<()> {
        names.iter().try_for_each(|name| remove_if_any(&self.git_dir.join(name)))
    }

    /// The files that it writes or deletes.
    fn paths(&self) -> Result<Vec<PathBuf>> {
        let list = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", self.base, self.commit];
        Ok(nul_separated(&git(list).run()?))
    }

    /// How those files stand in the checkout.
    fn status(&self) -> Result<Vec<Vec<u8>>> {
        let status = |paths| {
            git(["--literal-pathspecs", "--no-optional-locks", "status", "--porcelain", "--untracked-files=all"])
                .args(["--ignored", "--ignore-submodules", "--"])
                .args(paths)
                .run()
        };
        self.paths()?.chunks(PATHS_IN_A_CALL).map(status).collect()
    }

    /// Finishes a merge that had moved the branch, and takes back one that had not.
    fn recover(&self) -> Result<()> {
        if git(["rev-parse", "HEAD"]).line()? == self.commit {
            let copy = self.git_dir.join(INDEX_COPY);
            if copy.is_file() {
                fs::rename(copy, self.git_dir.join("index"))?;
            }
            return Ok(());
        }
        for path in self.paths()?.iter().filter(|path| !self.is_the_users(path).unwrap_or(true)) {
            // A folder stays, and a file that is new has nothing to come back from.
            _ = fs::remove_file(path);
            git(["checkout-index", "-q", "--"]).arg(path).ending()?;
        }
        Ok(())
    }

    /// Whether `path` holds anything but what git wrote, or had begun to write.
    fn is_the_users(&self, path: &Path) -> Result<bool> {
        let blob = [self.commit.as_ref(), path.as_os_str()].join(OsStr::new(":"));
        if let Ok(target) = path.read_link() {
            return Ok(git(["cat-file", "blob"]).arg(blob).run()? != target.as_os_str().as_bytes());
        }
        Ok(path.is_file() && !git(["cat-file", "--filters"]).arg(blob).run()?.starts_with(&fs::read(path)?))
    }
}
