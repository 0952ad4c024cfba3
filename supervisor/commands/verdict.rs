//! `cdir verify`, `report` and `status`: a lock's verdict, made anew, reused if the tree is the same, or only looked up.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::{CiRequest, Request};
use clap::Args;

use super::flags::{Allowances, LockArg, lock_id, not_blank, positive};
use crate::oracle::{self, Oracle};
use crate::render::{self, status};
use crate::run::{self, Judging, proof};
use crate::tree::locks::choice;
use crate::tree::worktree::Site;

#[derive(Debug, Args)]
pub struct VerifyArgs {
    /// The lock [default: the one that is open; with none, the work tree is judged against the default branch]
    #[arg(value_parser = lock_id)]
    pub id: Option<LockId>,
    /// Use no lock, and judge the work tree against its merge base with this branch or commit
    #[arg(long, value_name = "REF", value_parser = not_blank, conflicts_with = "id")]
    pub base: Option<String>,
    /// How long a test command may take, instead of the lock's verifyTimeoutMs
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub test_timeout: Option<u64>,
    #[command(flatten)]
    pub judging: Judging,
    /// The command that must succeed [default: what the base's checks.yaml asks for, else the project's tests]
    #[arg(long, value_name = "CMD", value_parser = not_blank, conflicts_with = "id", help_heading = WITHOUT_LOCK)]
    pub verify_command: Option<String>,
    #[command(flatten, next_help_heading = WITHOUT_LOCK)]
    pub allowances: Allowances,
}

const WITHOUT_LOCK: &str = "Without a lock";

impl VerifyArgs {
    pub fn is_without_lock(&self) -> bool {
        self.base.is_some() || self.verify_command.is_some() || !self.allowances.is_empty()
    }
}

pub fn verify(project: &Project, args: &VerifyArgs) -> Result<ExitCode> {
    let id = if args.id.is_some() || args.base.is_some() { args.id } else { choice::only_open(project)? };
    let Some(id) = id else {
        let request = args.allowances.request(args.base.clone().unwrap_or_default());
        let request = CiRequest { work_tree: true, verify_command: args.verify_command.clone(), ..request };
        return super::ci::against_base(project, request, args.test_timeout, &args.judging);
    };
    ensure!(
        !args.is_without_lock(),
        "{id} has its own rules, which `cdir lock allow` widens; to judge without it, pass --base"
    );
    let site = site(project, id, &args.judging)?;
    if args.id.is_none() && site.worktree.is_some() {
        render::tell(&format!("This judges the worktree of {id}. For your checkout, pass --base."));
    }
    let report = run::judge(&site.project, &args.judging)?.verdict(id, false, args.test_timeout)?;
    super::conclude(&site.project, &report, &args.judging, true)
}

pub fn site(project: &Project, id: LockId, judging: &Judging) -> Result<Site> {
    Site::of(project, id, || Ok(proof::choose_tier(project, judging.sandbox)?))
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub lock: LockArg,
    /// Run the checks again even if the tree has not changed
    #[arg(long)]
    pub reverify: bool,
    /// Show the report that this attempt ended in, counting from 1; nothing is run or written
    #[arg(long, value_name = "N", conflicts_with_all = ["reverify", "claims"])]
    pub attempt: Option<usize>,
    #[command(flatten)]
    pub judging: Judging,
}

pub fn report(project: &Project, args: &ReportArgs) -> Result<ExitCode> {
    let locks = choice::all(project)?;
    let id = args.lock.or(project, |project| choice::open_or_last_among(project, &locks))?;
    let is_kept = locks.iter().any(|lock| lock.id == id && lock.has_kept_reports && !lock.is_here);
    if args.attempt.is_some() || is_kept && choice::worktree(project, id)?.is_none() {
        ensure!(!args.reverify, "the worktree of {id} is gone, so there is nothing to judge again; drop --reverify");
        let site = choice::site(project, id)?;
        let report = Oracle::start(&site)?.ask(&Request::Recorded { id, attempt: args.attempt })?;
        return super::conclude(&site, &report, &args.judging, true);
    }
    let site = site(project, id, &args.judging)?;
    let report = run::judge(&site.project, &args.judging)?.verdict(id, !args.reverify, None)?;
    super::conclude(&site.project, &report, &args.judging, true)
}

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// The lock [default: the one that the hooks answer from]
    #[arg(value_parser = lock_id)]
    id: Option<LockId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn status(project: &Project, args: &StatusArgs) -> Result<()> {
    let found = oracle::status(project, args.id)?;
    render::print(&if args.json { render::json(status::json(found.as_ref())) } else { status::text(found.as_ref()) })
}
