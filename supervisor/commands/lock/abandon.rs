//! `cdir lock abandon`: closes a lock for good.

use anyhow::{Context, Result, ensure};
use cdir_policies::lock::with_abandonment;
use cdir_policies::{LockFile, Project, Status, some_of};
use cdir_protocol::Request;
use clap::Args;

use crate::commands::flags::{LockArg, not_blank};
use crate::oracle::Oracle;
use crate::render::{self, print};
use crate::tree::locks::left_behind;

#[derive(Debug, Args)]
pub struct AbandonArgs {
    #[command(flatten)]
    lock: LockArg,
    /// Why; it is kept in the lock and in the log
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    reason: String,
}

pub fn main(project: &Project, args: &AbandonArgs) -> Result<()> {
    let id = args.lock.id;
    let reason = args.reason.trim();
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
