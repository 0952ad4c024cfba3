//! `cdir lock`: routes its subcommands, and answers `ls`, `show` and `check`.

mod allow;
mod approve;
mod deny;
mod draft;
mod holdout;
pub mod life;
pub mod running;
mod standing;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::lock::Checked;
use cdir_policies::{LockFile, LockId, Project};
use cdir_protocol::Standing;

use self::approve::activate;
pub use self::approve::{approvable, approve, examine, lost_baseline};
pub use self::draft::{note_draft, propose, write_draft};
use self::standing::Approval;
use crate::cli::LockCommand;
use crate::oracle::Oracle;
use crate::render::print;

pub fn main(project: &Project, command: LockCommand) -> Result<ExitCode> {
    match command {
        LockCommand::New(args) => draft::new(project, *args)?,
        LockCommand::Ls => ls(project)?,
        LockCommand::Show(arg) => print(&page(project, &LockFile::find(project, arg.id)?)?)?,
        LockCommand::Check(arg) => return check(project, &LockFile::find(project, arg.id)?),
        LockCommand::Activate(arg) => activate(project, &LockFile::find(project, arg.id)?)?,
        LockCommand::Allow(args) => allow::main(project, args)?,
        LockCommand::Abandon(args) => life::abandon(project, &args)?,
        LockCommand::Rebase(args) => life::rebase(project, &args)?,
        LockCommand::Holdout(args) => holdout::main(project, &args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn ls(project: &Project) -> Result<()> {
    let (files, standings) = (LockFile::all(project)?, standings(project)?);
    let mut rows = Vec::new();
    for (id, file) in &files {
        let row = match file {
            Ok(file) => view::row(&file.lock, &Approval::of(project, file, &standings)),
            Err(error) => view::broken_row(*id, "invalid", &error.to_string()),
        };
        rows.push((*id, row));
    }
    for standing in standings.iter().filter(|standing| !files.contains_key(&standing.id)) {
        rows.push((standing.id, view::broken_row(standing.id, "missing", "approved here, but its file is gone")));
    }
    if rows.is_empty() {
        return print("No locks yet. Draft one: cdir lock new \"what you want done\" --budget-files PATH\n");
    }
    rows.sort();
    print(&rows.into_iter().map(|(_, row)| row).collect::<String>())
}

pub fn page(project: &Project, file: &LockFile) -> Result<String> {
    let held_out = holdout::of(project, file.lock.id)?;
    Ok(view::page(file, &Approval::of(project, file, &standings(project)?), &held_out))
}

fn check(project: &Project, file: &LockFile) -> Result<ExitCode> {
    print_validity(file.lock.id, &examine(project, file).0)
}

fn print_validity(id: LockId, checked: &Checked) -> Result<ExitCode> {
    print(&view::objections(checked))?;
    match checked.errors.len() {
        0 => print(&format!("{id}: valid\n")).map(|()| ExitCode::SUCCESS),
        errors => print(&format!("{id}: INVALID ({errors} error(s))\n")).map(|()| ExitCode::FAILURE),
    }
}

pub fn standings(project: &Project) -> Result<Vec<Standing>> {
    Oracle::start_if_any(project)?.map_or(Ok(Vec::new()), |mut oracle| oracle.standings())
}
