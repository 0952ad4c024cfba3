//! How a lock's files on disk compare with what was approved.

use cdir_policies::lock::short_diff;
use cdir_policies::{Checks, Lock, LockFile, Policy, Project, Status, yaml};
use cdir_protocol::{Contract, Standing};

/// The lock with the project's policy and checks, as they are on disk now.
pub fn contract(project: &Project, file: &LockFile) -> Result<Contract, yaml::FileError> {
    let read = |name| yaml::read_settings(&project.root.join(name), name);
    Ok(Contract { lock: file.text.clone(), policy: read(Policy::FILE)?, checks: read(Checks::FILE)? })
}

/// How one of the three approved files has changed.
pub struct Edit {
    pub file: &'static str,
    pub diff: String,
}

pub fn edits(approved: &Contract, now: &Contract) -> Vec<Edit> {
    let by_text = |old: &Option<String>, new: &Option<String>| {
        (old != new).then(|| short_diff(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default()))
    };
    let lock = match (Lock::parse(&approved.lock, ""), Lock::parse(&now.lock, "")) {
        (Ok(old), Ok(new)) => old.difference(&new),
        _ => Some(short_diff(&approved.lock, &now.lock)),
    };
    let policy = by_text(&approved.policy, &now.policy).filter(|_| approved.parse_policy("") != now.parse_policy(""));
    let checks = by_text(&approved.checks, &now.checks).filter(|_| approved.parse_checks("") != now.parse_checks(""));
    [("the lock", lock), (Policy::FILE, policy), (Checks::FILE, checks)]
        .into_iter()
        .filter_map(|(file, diff)| Some(Edit { file, diff: diff? }))
        .collect()
}

/// Where a lock stands on this machine. The work can write the file's `status`, so the oracle's word comes first.
pub struct Approval {
    pub status: Status,
    /// The file claims an approval that the oracle does not know of.
    pub foreign: bool,
    pub edits: Vec<Edit>,
}

impl Approval {
    pub fn of(project: &Project, file: &LockFile, standings: &[Standing]) -> Self {
        let Some(standing) = standings.iter().find(|standing| standing.id == file.lock.id) else {
            let status = file.lock.status;
            return Self { status, foreign: !matches!(status, Status::Draft | Status::Abandoned), edits: Vec::new() };
        };
        let edits = match contract(project, file) {
            Ok(now) => edits(&standing.approved, &now),
            Err(error) => vec![Edit { file: "the policy or checks", diff: error.to_string() }],
        };
        // A lock that was abandoned on another machine says so only in its file.
        let status = if file.lock.status == Status::Abandoned { Status::Abandoned } else { standing.status };
        let edits = if status == Status::Abandoned { Vec::new() } else { edits };
        Self { status, foreign: false, edits }
    }
}
