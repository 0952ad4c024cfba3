//! How a lock's files on disk compare with what was approved.

use anyhow::Result;
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::{Checked, short_diff};
use cdir_policies::{Checks, Lock, LockFile, Policy, Project, Status, yaml};
use cdir_protocol::{Contract, Question, Standing};

use crate::oracle;
use crate::render::lock::{Approval, Edit};

/// The lock with the project's policy and checks, as they are on disk now.
pub fn contract(project: &Project, file: &LockFile) -> Result<Contract, yaml::FileError> {
    let read = |name| yaml::read_settings(&project.root.join(name), name);
    Ok(Contract { lock: file.text.clone(), policy: read(Policy::FILE)?, checks: read(Checks::FILE)? })
}

pub fn edits(approved: &Contract, now: &Contract) -> Vec<Edit> {
    let by_text = |old: &Option<String>, new: &Option<String>| {
        short_diff(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default())
    };
    let lock = match (Lock::parse(&approved.lock, ""), Lock::parse(&now.lock, "")) {
        (Ok(old), Ok(new)) => old.difference(&new),
        _ => Some(short_diff(&approved.lock, &now.lock)),
    };
    let policy = (approved.parse_policy("") != now.parse_policy("")).then(|| by_text(&approved.policy, &now.policy));
    let checks = (approved.parse_checks("") != now.parse_checks("")).then(|| by_text(&approved.checks, &now.checks));
    [("the lock", lock), (Policy::FILE, policy), (Checks::FILE, checks)]
        .into_iter()
        .filter_map(|(file, diff)| Some(Edit { file, diff: diff? }))
        .collect()
}

pub fn approval(project: &Project, file: &LockFile, standings: &[Standing]) -> Approval {
    let Some(standing) = standings.iter().find(|standing| standing.id == file.lock.id) else {
        let status = file.lock.status;
        return Approval { status, foreign: !matches!(status, Status::Draft | Status::Abandoned), edits: Vec::new() };
    };
    let edits = match contract(project, file) {
        Ok(now) => edits(&standing.approved, &now),
        Err(error) => vec![Edit { file: "the policy or checks", diff: error.to_string() }],
    };
    // A lock that was abandoned on another machine says so only in its file.
    let status = if file.lock.status == Status::Abandoned { Status::Abandoned } else { standing.status };
    let edits = if status == Status::Abandoned { Vec::new() } else { edits };
    Approval { status, foreign: false, edits }
}

/// Inside `cdir run`, for the lock that is being run.
pub fn examine_running(project: &Project, standing: &Standing) -> Result<Checked> {
    let (LockFile { lock, .. }, _) = approved(project, standing)?;
    let Contract { policy, checks, .. } = &standing.approved;
    let problems: Vec<String> = oracle::question(project, Question::RunningSymbols)?;
    let mut checked = lock.check(project, &TOOLCHAINS);
    checked.errors.extend(problems);
    checked.rules(&lock, &project.root, policy.as_deref(), checks.as_deref());
    Ok(checked)
}

/// The approved copy, since the work can write the file.
pub fn approved(project: &Project, standing: &Standing) -> Result<(LockFile, Approval)> {
    let id = standing.id;
    let text = standing.approved.lock.clone();
    let lock = Lock::parse(&text, &format!("{id}, as approved"))?;
    let (path, edits) = match LockFile::find(project, id) {
        Ok(file) => (file.path.clone(), approval(project, &file, std::slice::from_ref(standing)).edits),
        Err(error) => ("(unreadable)".into(), vec![Edit { file: "the lock", diff: error.to_string() }]),
    };
    Ok((LockFile { path, text, lock }, Approval { status: standing.status, foreign: false, edits }))
}
