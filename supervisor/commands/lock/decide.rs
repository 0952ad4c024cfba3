//! The owner's decisions on a lock: `cdir lock activate`, `allow`, `rebase` and `abandon`.

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::lock::{Waiver, with_abandonment};
use cdir_policies::{Lock, LockFile, Project, Status, some_of};
use cdir_protocol::{Approver, Reply, Request};
use clap::Args;

use crate::commands::flags::{LockArg, TierFlag, not_blank};
use crate::oracle::{Oracle, UNEXPECTED, marks};
use crate::render::{self, count, lock as view, print};
use crate::run::proof;
use crate::tree::locks::standing::edits;
use crate::tree::locks::{self, approvable, approve, examine, lost_baseline};
use crate::tree::put_back;

pub fn activate(project: &Project, file: &LockFile) -> Result<()> {
    let id = file.lock.id;
    let (checked, contract) = examine(project, file);
    let Some(contract) = approvable(file, &checked, contract)? else {
        print(&view::objections(&checked))?;
        bail!("{id} is not valid, so it was not approved; fix the errors above and try again");
    };
    let granted = locks::granted_by(project, &contract)?;
    let mut oracle = Oracle::start(project)?;
    let earlier = oracle.standing(id)?;
    let edits = earlier.map(|standing| edits(&standing.approved, &contract)).unwrap_or_default();
    approve(&mut oracle, file, contract, Approver::Owner)?;
    print(&format!("{id} is now active\n"))?;
    print(&view::terms(&file.lock, &locks::held_out(project, id)?))?;
    for grant in granted {
        print(&format!("  sandbox: {}\n", render::text(&grant)))?;
    }
    print(&view::objections(&checked))?;
    print(&view::edits("Changed since the last approval", &edits))?;
    locks::other_locks(project, id).iter().for_each(|warning| render::warn(warning));
    match lost_baseline(project, id)? {
        Some(loss) => print(&format!("It cannot run yet: {}\n", render::text(&loss))),
        None => print(&format!("Start the work: cdir run {id} -- COMMAND\n")),
    }
}

#[derive(Debug, Args)]
pub struct AllowArgs {
    #[command(flatten)]
    pub lock: LockArg,
    /// A test's id or name, a file or a folder; * is any text (repeat the flag for more)
    #[arg(long, value_name = "NAME", required = true, allow_hyphen_values = true, value_parser = not_blank)]
    pub test: Vec<String>,
    // `--test` takes one value, since it could not tell a name that starts with a dash from the next flag.
    #[arg(hide = true, value_name = "NAME", value_parser = not_blank)]
    pub more: Vec<String>,
    /// Add the tests to tests.mayFail, for those that are flaky or already failing, instead of tests.mayChange
    #[arg(long)]
    pub may_fail: bool,
}

pub fn allow(project: &Project, args: AllowArgs) -> Result<()> {
    let id = args.lock.id;
    let file = LockFile::find(project, id)?;
    let waiver = if args.may_fail { Waiver::MayFail } else { Waiver::MayChange };
    let request = Request::Allow { id, text: file.text.clone(), waiver, names: [args.test, args.more].concat() };
    let Reply::Allowed { text, added } = Oracle::start(project)?.ask(&request)? else { bail!(UNEXPECTED) };
    file.set_text(&text).context("the waiver is approved, but the file lacks it; fix this and repeat the command")?;
    print(&match added.len() {
        0 => format!("{id} already allows that\n"),
        new => format!("{id} is approved again, with {} added to tests.{waiver}\n", count(new, "name")),
    })?;
    print(&view::waivers(&Lock::parse(&text, &file.name())?.tests))?;
    print(&format!("Judge the work again: cdir verify {id}\n"))
}

#[derive(Debug, Args)]
pub struct RebaseArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Accept all that has changed so far; it will not be judged
    #[arg(long, required = true)]
    accept_current: bool,
    #[command(flatten)]
    tier: TierFlag,
}

pub fn rebase(project: &Project, args: &RebaseArgs) -> Result<()> {
    let id = LockFile::find(project, args.lock.id)?.lock.id;
    let mut oracle = Oracle::start_judge(project, proof::choose_tier(project, args.tier.sandbox)?)?;
    put_back::control_files(&mut oracle)?;
    let notes: Vec<String> = oracle.ask(&Request::Rebase { id })?;
    marks::leave(&mut oracle, id)?;
    notes.iter().for_each(|note| render::warn(note));
    locks::record_status(project, id, Status::Active);
    print(&format!("{id} is rebased: its baseline is the tree as it is now, and only later changes are judged\n"))
}

#[derive(Debug, Args)]
pub struct AbandonArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Why; it is kept in the lock and in the log
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    reason: String,
}

pub fn abandon(project: &Project, args: &AbandonArgs) -> Result<()> {
    let id = args.lock.id;
    let reason = args.reason.trim();
    let file = LockFile::find(project, id)?;
    ensure!(file.lock.status != Status::Abandoned, "{id} is already abandoned");
    let text = with_abandonment(&file.text, &file.name(), reason)?;
    Oracle::start(project)?.tell(&Request::Abandon { id, reason: reason.into(), text: text.clone() })?;
    file.set_text(&text).with_context(|| format!("{id} is abandoned, but its file does not say so"))?;
    print(&format!("{id} is now abandoned: {}\n", render::text(reason)))?;
    locks::left_behind(project).iter().filter(|left| left.id == id).try_for_each(|left| {
        let files = render::text(&some_of(&left.paths));
        print(&format!("Its changes are still in the tree: {files}\nCommit them, or drop them: cdir undo {id}\n"))
    })
}
