//! A lock's work in a tree of its own, which is merged only when it is verified.

mod commits;
mod furnish;
pub mod git;
mod land;
pub mod merge;
mod sandbox;
pub mod steps;

use std::env;
use std::fs::{self, File};

use anyhow::{Context, Result, bail};
use cdir_policies::sandbox::Settings;
use cdir_policies::worktree::Origin;
use cdir_policies::{Lock, LockFile, LockId, Project, RepoPath, Status, some_of};
use cdir_protocol::undo::UndoRequest;
use cdir_protocol::{Contract, KeptReports, Request, WorktreeStage};

pub use self::furnish::redirect_variables;
pub use self::sandbox::{Place, SandboxedGit, trusted_path};
use self::steps::Step;
use super::locks::{self, choice};
use super::put_back;
use crate::oracle::{self, Oracle};
use crate::render::say;
use crate::state::worktrees::{Record, Worktree};
use cdir_runner::Tier;

/// Claims the worktree and brings it up to the lock's approval. Only a run, which gives its flags, makes one.
pub fn open(git: &SandboxedGit, id: LockId, run: Option<&Settings>) -> Result<(Worktree, File)> {
    let checkout = &git.checkout;
    let approved = approved(checkout, id)?;
    let claim = Worktree::claim(checkout, id)?;
    let mut worktree = Worktree::of(checkout, id)?;
    redirect_variables(&checkout.tree, &worktree.tree, env::args_os().skip(1))?;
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

/// Where a lock's work is judged: its worktree, which is held until this is dropped, or else the project itself.
pub struct Site {
    pub project: Project,
    pub worktree: Option<(Worktree, File)>,
}

impl Site {
    /// `tier` is asked only for a worktree.
    pub fn of(project: &Project, id: LockId, tier: impl FnOnce() -> Result<Tier>) -> Result<Self> {
        let Some(worktree) = choice::worktree(project, id)? else {
            return Ok(Self { project: project.clone(), worktree: None });
        };
        // An abandoned lock still shows its last report.
        if choice::whereabouts(project, id)?.is_some_and(|lock| lock.status == Status::Abandoned) {
            return Ok(Self { project: worktree.project()?, worktree: None });
        }
        let held = open(&SandboxedGit::new(project, tier()?)?, id, None)?;
        Ok(Self { project: held.0.project()?, worktree: Some(held) })
    }

    /// The lock's worktree, made if need be, for new work.
    pub fn for_run(git: &SandboxedGit, id: LockId, flags: &Settings) -> Result<Self> {
        let (mut worktree, claim) = open(git, id, Some(flags))?;
        // What an earlier merge found says nothing of the work that comes now.
        worktree.record.verifying = false;
        worktree.record.landing = None;
        worktree.save()?;
        Ok(Self { project: worktree.project()?, worktree: Some((worktree, claim)) })
    }
}

impl Worktree {
    /// Takes in what the owner has allowed since the last command here, unless another is at work.
    pub fn follow_approval(&mut self) {
        if let Ok(approved) = approved(&self.checkout, self.id)
            && approved.lock != self.record.lock
            && let Ok(_claim) = Self::claim(&self.checkout, self.id)
            && let Ok(now) = Self::of(&self.checkout, self.id)
        {
            *self = now;
            _ = self.hand_over(&approved.lock);
        }
    }

    /// Hands its reports to the checkout, where they outlive it.
    pub fn keep_reports(&self) -> Result<()> {
        let reports = Box::new(Oracle::start(&self.project()?)?.ask::<KeptReports>(&Request::Reports(self.id))?);
        if reports.last.is_none() {
            return Ok(());
        }
        Oracle::start(&self.checkout)?.tell(&Request::KeepReports { id: self.id, reports })
    }

    /// Moves the ignored files that the work wrote to a folder beside it, since no commit holds them.
    pub fn keep_ignored_work(&self) -> Result<()> {
        let mut paths: Vec<RepoPath> =
            Oracle::start(&self.project()?)?.ask(&Request::Undo(UndoRequest::IgnoredWork(self.id)))?;
        let place = |path: &RepoPath| {
            put_back::reach(&self.tree, path, None).map(|it| it.filter(|it| it.symlink_metadata().is_ok()))
        };
        paths.retain(|path| !matches!(place(path), Ok(None)));
        if paths.is_empty() {
            return Ok(());
        }
        let name = format!("{}-ignored-", self.id);
        let folder = tempfile::Builder::new().prefix(&name).tempdir_in(self.checkout.worktrees_dir())?.keep();
        // A folder goes before what is in it.
        paths.sort();
        for path in &paths {
            if let Some((from, to)) = place(path)?.zip(put_back::reach(&folder, path, Some(put_back::move_aside))?) {
                fs::rename(from, to).with_context(|| format!("cannot keep {path}; --force drops it"))?;
            }
        }
        say(&format!("kept the ignored files that the work wrote in {}: {}", folder.display(), some_of(&paths)))
    }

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
