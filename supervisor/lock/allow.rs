//! `cdir lock allow`: excuses tests in an approved lock.

use anyhow::{Context, Result};
use cdir_policies::lock::Waiver;
use cdir_policies::{Lock, LockFile, Project};
use cdir_protocol::{Reply, Request};

use super::view;
use crate::cli::AllowArgs;
use crate::oracle::{Oracle, unexpected};
use crate::render::{count, print};

pub fn main(project: &Project, args: AllowArgs) -> Result<()> {
    let (id, file) = (args.id, LockFile::find(project, args.id)?);
    let waiver = if args.may_fail { Waiver::MayFail } else { Waiver::MayChange };
    let request = Request::Allow { id, text: file.text.clone(), waiver, names: [args.test, args.more].concat() };
    let Reply::Allowed { text, added } = Oracle::start(project)?.ask(&request)? else { return Err(unexpected()) };
    file.set_text(&text).context("the waiver is approved, but the file lacks it; fix this and repeat the command")?;
    print(&match added.len() {
        0 => format!("{id} already allows that\n"),
        new => format!("{id} is approved again, with {} added to tests.{waiver}\n", count(new, "name")),
    })?;
    print(&view::waivers(&Lock::parse(&text, &file.name())?.tests))?;
    print(&format!("Judge the work again: cdir verify {id}\n"))
}
