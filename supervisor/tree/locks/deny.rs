//! `deny` entries that miss files: the errors for those that people wrote, and the mending of those that cdir drafted.

use anyhow::Result;
use cdir_policies::lock::Miss;
use cdir_policies::{Glob, Lock, Policy, Project};
use cdir_protocol::{Contract, Request};

use crate::oracle::Oracle;

pub fn objections(project: &Project, lock: &Lock, contract: &Contract) -> Result<Vec<String>> {
    let deny = [lock.deny.clone(), contract.parse_policy(Policy::FILE)?.deny].concat();
    let objection = |Miss { entry, file, pattern, may_be_meant }| {
        let key = if lock.deny.contains(&entry) { "deny" } else { "policy.yaml: deny" };
        let exact = format!(", or {:?} if no more is meant", exact(&entry));
        format!("{key}: {entry:?} does not cover {file}; write {pattern:?}{}", if may_be_meant { &exact } else { "" })
    };
    Ok(misses(project, deny, lock)?.into_iter().map(objection).collect())
}

/// Mends the entries that cdir chose, which are all but the `given` ones. A profile's bare name counts at any depth;
/// any other entry means the very path that it names.
pub fn mend_drafted(project: &Project, lock: &mut Lock, given: &[String], proposed: &[String]) -> Result<()> {
    if lock.deny.iter().all(|entry| given.contains(entry)) {
        return Ok(());
    }
    for miss in misses(project, lock.deny.clone(), lock)?.into_iter().filter(|miss| !given.contains(&miss.entry)) {
        let is_name = !miss.entry.contains('/') && !proposed.contains(&miss.entry);
        let mended = if is_name || !miss.may_be_meant { miss.pattern } else { exact(&miss.entry) };
        lock.deny.iter_mut().filter(|entry| **entry == miss.entry).for_each(|entry| entry.clone_from(&mended));
    }
    Ok(())
}

fn exact(entry: &str) -> String {
    format!("./{}", entry.trim())
}

/// Patterns that are not valid have an error of their own.
fn misses(project: &Project, mut deny: Vec<String>, lock: &Lock) -> Result<Vec<Miss>> {
    let mut budget = lock.budget.files.clone();
    [&mut deny, &mut budget].into_iter().for_each(|entries| entries.retain(|entry| Glob::new(entry).is_ok()));
    if deny.is_empty() {
        return Ok(Vec::new());
    }
    // A mere look makes no state.
    let scratch = if project.state_dir().exists() { None } else { tempfile::tempdir().ok() };
    let state_home = scratch.as_ref().and_then(|folder| folder.path().canonicalize().ok());
    let project = Project { state_home: state_home.unwrap_or_else(|| project.state_home.clone()), ..project.clone() };
    Oracle::start(&project)?.ask(&Request::CheckDeny { deny, budget })
}
