//! One lock's worktree on the disk: a repository of its own that borrows the checkout's objects.

use std::fs::{self, DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::worktree::{Origin, read_record};
use cdir_policies::{IGNORED, Lock, LockFile, LockId, Project, Status};
use cdir_protocol::{BUSY, Contract, Request, WorktreeStage};
use serde::{Deserialize, Serialize};

use super::furnish;
use super::git::{Git, Place};
use crate::oracle::Oracle;
use crate::replace::{self, Mode};
use crate::{render, state};

const RECORD: &str = "worktree.json";

/// Empty while a worktree is being made, and written before each step that a crash would leave half done.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The full name of the branch to merge into, and its commit that the worktree holds.
    pub branch: String,
    pub base: String,
    /// The approved text that the worktree was last given.
    pub lock: String,
    /// A sync is under way: the commit to move to, and the new base.
    pub moving: Option<(String, String)>,
    /// A merge found the work verified, and has yet to verify it on the new base.
    pub verifying: bool,
    /// The commit that a merge last set out to land.
    pub landing: Option<String>,
}

pub struct Worktree {
    pub checkout: Project,
    pub id: LockId,
    pub tree: PathBuf,
    pub record: Record,
}

impl Worktree {
    /// Its place, without a look at its record.
    pub fn unread(checkout: &Project, id: LockId) -> Self {
        let tree = checkout.worktrees_dir().join(id.to_string()).join(Origin::TREE);
        Self { checkout: checkout.clone(), id, tree, record: Record::default() }
    }

    /// It may not exist, in which case its record is empty.
    pub fn of(checkout: &Project, id: LockId) -> Result<Self> {
        let place = Self::unread(checkout, id);
        match read_record(&place.tree, RECORD) {
            Err(error) if error.kind() == ErrorKind::NotFound && !place.tree.exists() => Ok(place),
            record => Ok(Self { record: record?, ..place }),
        }
    }

    /// The locks that have a folder, whatever it holds.
    pub fn ids(checkout: &Project) -> Result<Vec<LockId>> {
        let names = match fs::read_dir(checkout.worktrees_dir()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            names => names?.flatten(),
        };
        let mut ids: Vec<LockId> = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        ids.sort();
        Ok(ids)
    }

    pub fn all(checkout: &Project) -> Result<Vec<Self>> {
        let read = |id| Self::of(checkout, id).inspect_err(|error| render::warn(&format!("{error:#}"))).ok();
        Ok(Self::ids(checkout)?.into_iter().filter_map(read).filter(Self::exists).collect())
    }

    /// Keeps every other command that would change it away, until the file is closed.
    pub fn claim(checkout: &Project, id: LockId) -> Result<File> {
        let claim = claim_file(checkout, &id.to_string())?;
        ensure!(claim.try_lock().is_ok(), "{BUSY}: another cdir is at work in the worktree of {id}");
        Ok(claim)
    }

    pub fn exists(&self) -> bool {
        !self.record.base.is_empty()
    }

    pub fn ensure_exists(&self) -> Result<()> {
        let id = self.id;
        ensure!(self.exists(), "{id} has no worktree; `cdir run {id} --worktree -- <command>` makes one");
        Ok(())
    }

    pub fn own_branch(&self) -> String {
        format!("cdir/{}", self.id)
    }

    pub fn base_branch(&self) -> &str {
        self.record.branch.strip_prefix("refs/heads/").unwrap_or(&self.record.branch)
    }

    pub fn locks_folder(&self) -> PathBuf {
        self.checkout.locks_folder().as_path().into()
    }

    pub fn expected(&self) -> Project {
        let (tree, git_dir) = (self.tree.clone(), self.tree.join(".git"));
        let root = tree.iter().chain(self.checkout.prefix().as_path()).collect();
        Project { root, tree, common_dir: git_dir.clone(), git_dir, ..self.checkout.clone() }
    }

    /// The work can replace its git folder or its root with a link to another's.
    pub fn project(&self) -> Result<Project> {
        let (id, expected) = (self.id, self.expected());
        ensure!(
            Project::find(Some(&expected.root)).is_ok_and(|found| found == expected),
            "{} is no longer the repository that cdir made; drop it with `cdir worktree remove {id} --force`",
            self.tree.display()
        );
        Ok(expected)
    }

    pub fn create(&mut self, git: &Git, hidden: &[String]) -> Result<()> {
        let branch = git.line(Place::ReadCheckout, &[&"branch"])?;
        let base = git.line(Place::ReadCheckout, &[&"tip", &branch])?;
        self.delete()?;
        fs::create_dir_all(self.folder()).with_context(|| format!("cannot make {}", self.folder().display()))?;
        self.save()?;
        fs::create_dir(&self.tree).with_context(|| format!("cannot make {}", self.tree.display()))?;
        let origin = Origin { checkout: self.checkout.clone(), id: self.id };
        fs::write(self.tree.with_file_name(Origin::FILE), serde_json::to_vec(&origin)?)?;
        let (step, caches) = (Place::Worktree(&self.tree), IGNORED.self_ignoring.join("\n"));
        git.line(step, &[&"create", &self.checkout.common_dir, &branch, &base, &self.own_branch(), &caches])?;
        fs::create_dir_all(self.expected().root)?;
        furnish::copy_ignored(
            &self.checkout.tree,
            &self.tree,
            &git.bytes(Place::ReadCheckout, &[&"ignored"])?,
            hidden,
        )?;
        self.record = Record { branch, base, ..Record::default() };
        self.save()
    }

    /// Writes the lock's file, unless the worktree was given this text already.
    pub fn hand_over(&mut self, text: &str) -> Result<()> {
        if self.record.lock == text {
            return Ok(());
        }
        let project = self.project()?;
        let file = match LockFile::all(&project)?.remove(&self.id) {
            Some(file) => file?,
            None => LockFile::create(&project, Lock::parse(text, &self.id.to_string())?)?,
        };
        file.set_text(text)?;
        self.record.lock = text.into();
        self.save()
    }

    pub fn note(&self, stage: WorktreeStage) -> Result<()> {
        Oracle::start(&self.checkout)?.tell(&Request::Worktree { id: self.id, stage })
    }

    pub fn save(&self) -> Result<()> {
        let file = self.tree.with_file_name(RECORD);
        replace::file(&file, &serde_json::to_vec(&self.record)?, Mode::LessUmask(0o600))
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// The folder first loses its name, so that what a crash leaves is no worktree.
    pub fn delete(&self) -> Result<()> {
        let (project, old) = (self.expected(), self.folder().with_extension("old"));
        let _busy = state::claim(&project)?;
        state::delete_folder(&old)?;
        if self.folder().exists() {
            fs::rename(self.folder(), &old).with_context(|| format!("cannot delete {}", self.folder().display()))?;
        }
        state::drop_state(&project)?;
        state::moves::forget(&project);
        state::delete_folder(&old)
    }

    /// Holds the tree and its records.
    pub fn folder(&self) -> &Path {
        self.tree.parent().unwrap_or(&self.tree)
    }
}

pub fn claim_file(checkout: &Project, name: &str) -> Result<File> {
    let folder = checkout.worktrees_dir();
    ensure!(!folder.starts_with(&checkout.tree), "{} lies in the checkout; move CDIR_STATE_DIR", folder.display());
    let open = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        File::options().create(true).append(true).open(folder.join(format!("{name}.claim")))
    };
    open().with_context(|| format!("cannot write in {}; set CDIR_STATE_DIR", folder.display()))
}

/// What the owner approved, if the lock is open and its file in the checkout still says so.
pub fn approved(checkout: &Project, id: LockId) -> Result<Contract> {
    let file = LockFile::find(checkout, id)?;
    let standing = crate::lock::standings(checkout)?.into_iter().find(|standing| standing.id == id);
    let standing = standing.with_context(|| {
        format!("{id} has no approval seal on this machine; read it, then run `cdir lock activate {id}`")
    })?;
    if standing.status == Status::Abandoned || file.lock.status == Status::Abandoned {
        bail!("{id} is abandoned; draft another with `cdir lock new`");
    }
    if let Some(difference) = Lock::parse(&standing.approved.lock, &id.to_string())?.difference(&file.lock) {
        bail!(
            "{id} was edited after it was approved (seal mismatch):\n{}\nUndo the edit, or approve it with `cdir lock activate {id}`.",
            difference.trim_end()
        );
    }
    Ok(standing.approved)
}
