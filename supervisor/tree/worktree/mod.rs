//! A lock's work in a tree of its own, which is merged only when it is verified.

mod furnish;
mod git;
mod land;
pub mod merge;
mod sandbox;
pub mod steps;

use std::fs::{self, File};

use anyhow::{Context, Result, bail};
use cdir_policies::sandbox::Settings;
use cdir_policies::worktree::Origin;
use cdir_policies::{Lock, LockFile, LockId, Project, Status};
use cdir_protocol::{Contract, Request, WorktreeStage};

use self::sandbox::Place;
pub use self::sandbox::SandboxedGit;
use self::steps::Step;
use super::locks;
use crate::oracle::{self, Oracle};
use crate::state::worktrees::{Record, Worktree};

/// Claims the worktree and brings it up to the lock's approval. Only a run, which gives its flags, makes one.
pub fn open(git: &SandboxedGit, id: LockId, run: Option<&Settings>) -> Result<(Worktree, File)> {
    let checkout = &git.checkout;
    let approved = approved(checkout, id)?;
    let claim = Worktree::claim(checkout, id)?;
    let mut worktree = Worktree::of(checkout, id)?;
    furnish::redirect_variables(&checkout.tree, &worktree.tree)?;
    if !worktree.exists()
        && let Some(flags) = run
    {
        Oracle::start(checkout)?.tell(&Request::MayBranch(id))?;
        let hidden = locks::layers(checkout, Some(&approved), flags)?.merged().hide;
        worktree.create(git, &hidden).with_context(|| format!("cannot make a worktree for {id}"))?;
    }
    worktree.ensure_exists()?;
    worktree.note(WorktreeStage::InUse)?;
    worktree.finish_sync(git)?;
    worktree.hand_over(&approved.lock)?;
    Ok((worktree, claim))
}

impl Worktree {
    fn create(&mut self, git: &SandboxedGit, hidden: &[String]) -> Result<()> {
        let branch = git.line(Place::ReadCheckout, Step::Branch)?;
        let base = git.line(Place::ReadCheckout, Step::Tip { branch: branch.clone() })?;
        self.delete()?;
        fs::create_dir_all(self.folder()).with_context(|| format!("cannot make {}", self.folder().display()))?;
        self.save()?;
        fs::create_dir(&self.tree).with_context(|| format!("cannot make {}", self.tree.display()))?;
        let origin = Origin { checkout: self.checkout.clone(), id: self.id };
        fs::write(self.tree.with_file_name(Origin::FILE), serde_json::to_vec(&origin)?)?;
        let common = self.checkout.common_dir.clone().into();
        let create = Step::Create { common, branch: branch.clone(), base: base.clone(), own: self.own_branch() };
        git.run(Place::Worktree(&self.tree), create)?;
        fs::create_dir_all(self.expected().root)?;
        furnish::copy_ignored(&self.checkout.tree, &self.tree, &git.run(Place::ReadCheckout, Step::Ignored)?, hidden)?;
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
}

/// What the owner approved, if the lock is open and its file in the checkout still says so.
fn approved(checkout: &Project, id: LockId) -> Result<Contract> {
    let file = LockFile::find(checkout, id)?;
    let standing = oracle::standings(checkout)?.into_iter().find(|standing| standing.id == id);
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
