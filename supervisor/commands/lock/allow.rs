//! `cdir lock allow`: excuses tests in an approved lock.

use anyhow::{Context, Result, bail};
use cdir_policies::lock::Waiver;
use cdir_policies::{Lock, LockFile, Project};
use cdir_protocol::{Reply, Request};
use clap::Args;

use crate::commands::flags::{LockArg, not_blank};
use crate::oracle::{Oracle, UNEXPECTED};
use crate::render::{count, lock as view, print};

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

pub fn main(project: &Project, args: AllowArgs) -> Result<()> {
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
