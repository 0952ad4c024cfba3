//! `cdir worktree sync` and `merge`. A killed command leaves a record from which the next one goes on.

use std::fs::File;
use std::io::Read;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use cdir_policies::{Lock, Project, Status, open_without_symlinks};
use cdir_protocol::{Report, Request, Verdict, WorktreeStage};

use super::git::{Git, Place};
use super::place::{Worktree, claim_file};
use crate::oracle::Oracle;
use crate::render::{self, Format, say};
use crate::{put_back, run, state, status};

impl Worktree {
    pub fn tip(&self, git: &Git) -> Result<String> {
        git.line(Place::ReadCheckout, &[&"tip", &self.record.branch])
    }

    pub fn has_unmerged_work(&self, git: &Git, tip: &str) -> Result<bool> {
        Ok(!git.bytes(Place::Worktree(&self.tree), &[&"unmerged", &self.locks_folder(), &tip])?.is_empty())
    }

    /// An oracle that holds the worktree, with what a crashed run did to git's control files put back.
    fn judge(&self, git: &Git) -> Result<Oracle> {
        let mut oracle = Oracle::start_judge(&self.project()?, git.tier)?;
        put_back::control_files(&mut oracle)?;
        Ok(oracle)
    }

    fn message(&self) -> Result<String> {
        let lock = Lock::parse(&self.record.lock, &self.id.to_string())?;
        Ok(format!("{}\n\nLock: {}", lock.utterance.trim().replace('\0', " "), self.id))
    }

    /// Ends the sync that the record names, if any.
    pub fn finish_sync(&mut self, git: &Git) -> Result<()> {
        let Some((commit, tip)) = self.record.moving.clone() else { return Ok(()) };
        let mut oracle = self.judge(git)?;
        git.line(Place::Worktree(&self.tree), &[&"move", &commit, &self.record.branch, &self.record.base, &tip])?;
        oracle.tell(&Request::FollowBase { id: self.id, base: tip.clone() })?;
        // Git has replaced or removed the lock's file.
        let text = std::mem::take(&mut self.record.lock);
        (self.record.moving, self.record.base) = (None, tip);
        self.hand_over(&text)
    }

    /// Brings in the base's tip, and judges the result. On a conflict nothing changes.
    pub fn sync(&mut self, git: &Git, tip: &str, for_merge: bool) -> Result<Report> {
        if self.record.base != tip {
            let oracle = self.judge(git)?;
            let (locks, message) = (self.locks_folder(), self.message()?);
            let joining = format!("Merge {} into {}", self.own_branch(), self.base_branch());
            let commit =
                git.line(Place::Worktree(&self.tree), &[&"join", &locks, &self.record.base, &tip, &message, &joining])?;
            (self.record.moving, self.record.verifying) = (Some((commit, tip.into())), for_merge);
            self.save()?;
            drop(oracle);
            self.finish_sync(git)?;
        }
        let report = run::ask_verdict(&mut self.judge(git)?, self.id, true, None)?;
        self.record.verifying = false;
        self.save()?;
        Ok(report)
    }

    fn close(&self) -> Result<()> {
        self.note(WorktreeStage::Merged)?;
        run::record_status(&self.checkout, self.id, Status::Verified);
        Ok(())
    }

    pub fn merge(&mut self, git: &Git) -> Result<ExitCode> {
        let (id, project, tip) = (self.id, self.project()?, self.tip(git)?);
        if self.record.landing.is_some() && !self.has_unmerged_work(git, &tip)? {
            self.close()?;
            say(&format!("{id} is already merged into {}", self.base_branch()))?;
            return Ok(ExitCode::SUCCESS);
        }
        let standing = status::ask(&project, Some(id))?.context("the lock is not approved")?;
        if !standing.is_verified() && !self.record.verifying {
            bail!(
                "{id} is not verified and fresh, so nothing is merged: {}. `cdir worktree sync {id}` judges it again",
                standing.reasons.join("; ")
            );
        }
        if self.record.base != tip || self.record.verifying {
            say(&format!("{} has moved, so {id} is verified again", self.base_branch()))?;
            let report = self.sync(git, &tip, true)?;
            if report.verdict != Verdict::Verified {
                run::conclude(&project, &report, Some(Format::Terminal))?;
                bail!("{id} is not verified on the new {}, so nothing is merged", self.base_branch());
            }
        }

        let oracle = self.judge(git)?;
        let commit =
            git.line(Place::Worktree(&self.tree), &[&"commit", &self.locks_folder(), &tip, &self.message()?])?;
        drop(oracle);
        Oracle::start(&project)?.tell(&Request::Mergeable { id, base: tip.clone(), commit: commit.clone() })?;

        let _busy = state::claim(&self.checkout)?;
        self.record.landing = Some(commit.clone());
        self.save()?;
        let step = Place::WriteCheckout(Some(&project.git_dir));
        git.line(step, &[&"land", &project.git_dir, &self.record.branch, &tip, &commit])
            .context("nothing was merged")?;
        self.close()?;
        let (branch, short) = (self.base_branch(), commit.get(..12).unwrap_or(&commit));
        say(&format!("merged {id} into {branch} at {short}; `cdir worktree remove {id}` drops its worktree"))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Merges take turns. Whoever has the turn first clears up after one that was killed.
pub fn take_turn(checkout: &Project, git: &Git) -> Result<File> {
    let turn = claim_file(checkout, "merge")?;
    turn.lock()?;
    if was_cut_short(checkout) {
        git.line(Place::WriteCheckout(None), &[&"recover", &"killed"])
            .context("cannot clear up after a merge that was killed")?;
        render::warn("cleared up after a merge that was cut short");
    }
    Ok(turn)
}

pub fn was_cut_short(checkout: &Project) -> bool {
    let mut start = [0; 10];
    let read =
        open_without_symlinks(&checkout.git_dir, "index.lock".as_ref()).and_then(|mut it| it.read_exact(&mut start));
    read.is_ok() && &start == b"cdir-merge"
}
