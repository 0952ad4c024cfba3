//! Puts judged work on the branch `cdir/ID` of the user's repository.

use anyhow::{Context, Result};
use cdir_policies::{LockId, Status, some_of};
use cdir_protocol::{Delivery, JudgedPaths, KeptReports, Report, Request, Verdict};

use super::locks::{self, choice};
use super::worktree::steps::Step;
use super::worktree::{Place, SandboxedGit, Site};
use crate::oracle::Oracle;
use crate::state::worktrees::{Worktree, branch_of};
use crate::{render, state};

const LONGEST_SUBJECT: usize = 72;

/// The first line of a commit's message, and a pull request's title.
pub fn subject(words: &str) -> String {
    render::cut(&words.trim().lines().next().unwrap_or_default().replace(char::is_control, " "), LONGEST_SUBJECT)
}

pub fn message(id: LockId, words: &str) -> String {
    let (subject, words) = (subject(words), words.trim().replace('\0', " "));
    let body = if subject == words { String::new() } else { format!("{words}\n\n") };
    format!("{subject}\n\n{body}Lock: {id}")
}

/// `report` is the verdict on the site as it is. If that is `verified`, the oracle checks that the commit holds
/// exactly what it judged.
pub fn deliver(git: &SandboxedGit, site: &Site, report: &Report) -> Result<Delivery> {
    let id = report.lock_id;
    let earlier = choice::whereabouts(&git.checkout, id)?.and_then(|lock| lock.delivery);
    let ensure_exact = |parent: &str, commit: &str| {
        let exact = Request::Exact { id, parent: parent.into(), commit: commit.into() };
        if report.verdict == Verdict::Verified { Oracle::start(&site.project)?.tell(&exact) } else { Ok(()) }
    };
    let branch = ref_of(id);
    let (commit, base_branch) = match &site.worktree {
        Some((worktree, _)) => {
            let commit = package(git, worktree, earlier.as_ref(), tip_of(git, id))?;
            ensure_exact(&worktree.record.base, &commit)?;
            let from = site.project.git_dir.clone().into();
            let receive = Step::Receive { from, branch, commit: commit.clone() };
            git.run(Place::WriteCheckout(Some(&site.project.git_dir)), receive)?;
            (commit, Some(worktree.base_branch().to_owned()))
        }
        None => {
            let JudgedPaths { changed: paths, others } =
                Oracle::start(&site.project)?.ask(&Request::JudgedPaths(id))?;
            let current = git.line(Place::ReadCheckout, Step::Branch).ok().filter(|current| *current != branch);
            let message = message(id, &report.utterance);
            let commit_paths = Step::CommitPaths { paths: paths.clone(), branch: branch.clone(), message };
            let made = git.line(Place::WriteCheckout(None), commit_paths)?;
            let (head, commit) = made.split_once(' ').context("git made no commit")?;
            ensure_exact(head, commit)?;
            let _busy = state::claim(&git.checkout)?;
            git.run(Place::WriteCheckout(None), Step::Switch { paths, branch, commit: commit.into() })?;
            if !others.is_empty() {
                render::warn(&format!(
                    "the checks ran with your own changes, which stay uncommitted: {}",
                    some_of(others)
                ));
            }
            let current = current.map(|name| name.trim_start_matches("refs/heads/").to_owned());
            (commit.into(), current.or(earlier.and_then(|earlier| earlier.base_branch)))
        }
    };
    let delivery = Delivery { commit, base_branch, verdict: report.verdict };
    let mut oracle = Oracle::start(&git.checkout)?;
    // The checkout may move on, and the pull request still needs it.
    let reports = Box::new(KeptReports { attempts: Vec::new(), last: Some(report.clone()) });
    oracle.tell(&Request::KeepReports { id, reports })?;
    oracle.tell(&Request::Delivered { id, delivery: delivery.clone() })?;
    if report.verdict == Verdict::Verified {
        locks::record_status(&git.checkout, id, Status::Verified);
    }
    Ok(delivery)
}

/// Whether the lock's branch in the checkout holds all the worktree's files as they are.
pub fn holds_all(git: &SandboxedGit, worktree: &Worktree) -> Result<bool> {
    let Some(delivery) = choice::whereabouts(&git.checkout, worktree.id)?.and_then(|lock| lock.delivery) else {
        return Ok(false);
    };
    let is_there = tip_of(git, worktree.id).is_some_and(|tip| tip == delivery.commit);
    Ok(is_there && package(git, worktree, Some(&delivery), None)? == delivery.commit)
}

/// Of the lock's branch in the checkout.
fn tip_of(git: &SandboxedGit, id: LockId) -> Option<String> {
    git.line(Place::ReadCheckout, Step::Tip { branch: ref_of(id) }).ok()
}

fn ref_of(id: LockId) -> String {
    format!("refs/heads/{}", branch_of(id))
}

fn package(
    git: &SandboxedGit,
    worktree: &Worktree,
    earlier: Option<&Delivery>,
    there: Option<String>,
) -> Result<String> {
    let (locks, base) = (worktree.locks_folder(), worktree.record.base.clone());
    let earlier = earlier.map(|earlier| earlier.commit.clone());
    git.line(
        Place::Worktree(&worktree.tree),
        Step::Package { locks, base, earlier, there, message: worktree.message()? },
    )
}
