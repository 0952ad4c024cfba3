//! `lock ls`, `show` and `check` inside `cdir run`. They go by the approved copy, since the work can write the file.

use std::process::ExitCode;

use anyhow::Result;
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::Checked;
use cdir_policies::{Lock, LockFile, Project};
use cdir_protocol::{Contract, Question, Reply, Standing};

use super::standing::{Approval, Edit};
use super::view;
use crate::oracle::{Oracle, unexpected};
use crate::render::print;

pub fn ls(project: &Project, standing: &Standing) -> Result<ExitCode> {
    let (file, approval) = approved(project, standing)?;
    print(&view::row(&file.lock, &approval)).map(|()| ExitCode::SUCCESS)
}

pub fn show(project: &Project, standing: &Standing) -> Result<ExitCode> {
    let (file, approval) = approved(project, standing)?;
    print(&view::page(&file, &approval, &[])).map(|()| ExitCode::SUCCESS)
}

pub fn check(project: &Project, standing: &Standing) -> Result<ExitCode> {
    super::print_validity(standing.id, &examine(project, standing)?)
}

pub fn examine(project: &Project, standing: &Standing) -> Result<Checked> {
    let (LockFile { lock, .. }, _) = approved(project, standing)?;
    let Contract { policy, checks, .. } = &standing.approved;
    let Reply::Problems(problems) = Oracle::question(project, Question::RunningSymbols)? else {
        return Err(unexpected());
    };
    let mut checked = lock.check(project, &TOOLCHAINS);
    checked.errors.extend(problems);
    checked.rules(&lock, &project.root, policy.as_deref(), checks.as_deref());
    Ok(checked)
}

fn approved(project: &Project, standing: &Standing) -> Result<(LockFile, Approval)> {
    let (id, text) = (standing.id, standing.approved.lock.clone());
    let lock = Lock::parse(&text, &format!("{id}, as approved"))?;
    let (path, edits) = match LockFile::find(project, id) {
        Ok(file) => (file.path.clone(), Approval::of(project, &file, std::slice::from_ref(standing)).edits),
        Err(error) => ("(unreadable)".into(), vec![Edit { file: "the lock", diff: error.to_string() }]),
    };
    Ok((LockFile { path, text, lock }, Approval { status: standing.status, foreign: false, edits }))
}
