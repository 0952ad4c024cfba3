//! `cdir lock abandon` and `rebase`, and the warning about work that other locks left uncommitted.

use anyhow::{Context, Result, ensure};
use cdir_policies::lock::with_abandonment;
use cdir_policies::{LockFile, LockId, Project, Status, some_of};
use cdir_protocol::{LeftBehind, Reply, Request};
use cdir_runner::Tier;
use clap::Args;

use crate::cli::{LockArg, not_blank};
use crate::oracle::{Oracle, unexpected};
use crate::put_back;
use crate::render::{self, print};
use crate::state::marks;

#[derive(Debug, Args)]
pub struct AbandonArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Why; it is kept in the lock and in the log
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    reason: String,
}

#[derive(Debug, Args)]
pub struct RebaseArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Accept all that has changed so far; it will not be judged
    #[arg(long, required = true)]
    accept_current: bool,
    /// The sandbox tier: namespaces, landlock, seatbelt or off [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    sandbox: Option<Tier>,
}

pub fn abandon(project: &Project, args: &AbandonArgs) -> Result<()> {
    let (id, reason) = (args.lock.id, args.reason.trim());
    let file = LockFile::find(project, id)?;
    ensure!(file.lock.status != Status::Abandoned, "{id} is already abandoned");
    let text = with_abandonment(&file.text, &file.name(), reason)?;
    Oracle::start(project)?.tell(&Request::Abandon { id, reason: reason.into(), text: text.clone() })?;
    file.set_text(&text).with_context(|| format!("{id} is abandoned, but its file does not say so"))?;
    print(&format!("{id} is now abandoned: {}\n", render::text(reason)))?;
    left_behind(project).iter().filter(|left| left.id == id).try_for_each(|left| {
        let files = render::text(&some_of(&left.paths));
        print(&format!("Its changes are still in the tree: {files}\nCommit them, or drop them: cdir undo {id}\n"))
    })
}

pub fn rebase(project: &Project, args: &RebaseArgs) -> Result<()> {
    let (id, file) = (args.lock.id, LockFile::find(project, args.lock.id)?);
    let mut oracle = Oracle::start_judge(project, crate::proof::choose_tier(project, args.sandbox)?)?;
    put_back::control_files(&mut oracle)?;
    let Reply::Problems(notes) = oracle.ask(&Request::Rebase { id })? else { return Err(unexpected()) };
    marks::leave(&mut oracle, id)?;
    notes.iter().for_each(|note| render::warn(note));
    if let Err(error) = file.set_status(Status::Active) {
        render::warn(&error.to_string());
    }
    print(&format!("{id} is rebased: its baseline is the tree as it is now, and only later changes are judged\n"))
}

pub fn warn_of_other_locks(project: &Project, id: LockId) {
    other_locks(project, id).iter().for_each(|warning| render::warn(warning));
}

/// The baseline of `id` will take these files as they are, so its report will not mention them.
pub fn other_locks(project: &Project, id: LockId) -> Vec<String> {
    let mut warnings = Vec::new();
    for LeftBehind { id: other, status, paths } in left_behind(project) {
        let what = match status {
            _ if other == id => continue,
            Status::Abandoned => continue,
            Status::Verified => "is verified but not committed".into(),
            status => format!("({status}) left changes in the tree"),
        };
        warnings.push(format!(
            "{other} {what}: {}; commit them, or see what `cdir undo {other} --dry-run` would take back",
            some_of(&paths)
        ));
    }
    warnings
}

/// Only advice rests on this, so a failure stops no command.
fn left_behind(project: &Project) -> Vec<LeftBehind> {
    let ask = || match Oracle::ask_if_any(project, &Request::LeftBehind)? {
        None => Ok(Vec::new()),
        Some(Reply::LeftBehind(left)) => Ok(left),
        Some(_) => Err(unexpected()),
    };
    ask().inspect_err(|error| render::warn(&format!("cannot look for uncommitted work: {error:#}"))).unwrap_or_default()
}
