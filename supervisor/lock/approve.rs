//! `cdir lock activate`: examines a lock with its policy and checks, and has the oracle approve those very texts.

use anyhow::{Result, bail};
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::Checked;
use cdir_policies::{LockFile, LockId, Project, Status};
use cdir_protocol::{Approver, Contract, Freshness, Reply, Request};

use super::standing::{contract, edits};
use super::{deny, holdout, life, view};
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, print};
use crate::state::marks;

pub fn activate(project: &Project, file: &LockFile) -> Result<()> {
    let id = file.lock.id;
    let (checked, contract) = examine(project, file);
    let Some(contract) = approvable(file, &checked, contract)? else {
        print(&view::objections(&checked))?;
        bail!("{id} is not valid, so it was not approved; fix the errors above and try again");
    };
    let granted = crate::grants::asked_by(project, &contract)?;
    let mut oracle = Oracle::start(project)?;
    let earlier = oracle.standings()?.into_iter().find(|standing| standing.id == id);
    let edits = earlier.map(|standing| edits(&standing.approved, &contract)).unwrap_or_default();
    approve(&mut oracle, file, contract, Approver::Owner)?;
    print(&format!("{id} is now active\n"))?;
    print(&view::terms(&file.lock, &holdout::of(project, id)?))?;
    for grant in granted {
        print(&format!("  sandbox: {}\n", render::text(&grant)))?;
    }
    print(&view::objections(&checked))?;
    print(&view::edits("Changed since the last approval", &edits))?;
    life::warn_of_other_locks(project, id);
    match lost_baseline(project, id)? {
        Some(loss) => print(&format!("It cannot run yet: {}\n", render::text(&loss))),
        None => print(&format!("Start the work: cdir run {id} -- COMMAND\n")),
    }
}

/// Why an approved lock needs a rebase before it can run.
pub fn lost_baseline(project: &Project, id: LockId) -> Result<Option<String>> {
    let status = crate::status::ask(project, Some(id))?;
    Ok(status.filter(|status| status.freshness == Freshness::BaselineLost).map(|status| status.reasons.concat()))
}

/// The contract, unless its examination found errors.
pub fn approvable(file: &LockFile, checked: &Checked, contract: Option<Contract>) -> Result<Option<Contract>> {
    if file.lock.status == Status::Abandoned {
        bail!("{} is abandoned and cannot be approved; draft another with `cdir lock new`", file.lock.id);
    }
    Ok(contract.filter(|_| checked.errors.is_empty()))
}

pub fn approve(oracle: &mut Oracle, file: &LockFile, contract: Contract, by: Approver) -> Result<()> {
    marks::before_approval(oracle, file)?;
    oracle.tell(&Request::Approve { id: file.lock.id, files: contract, by })?;
    if let Err(error) = file.set_status(Status::Active) {
        render::warn(&error.to_string());
    }
    Ok(())
}

/// What speaks against approving `file`, and the very texts that were examined, if they could be read.
pub fn examine(project: &Project, file: &LockFile) -> (Checked, Option<Contract>) {
    let mut checked = file.lock.check(project, &TOOLCHAINS);
    let promised = file.lock.keep.iter().flat_map(|keep| keep.symbols.iter().flatten());
    let ids: Vec<String> = promised.chain(&file.lock.budget.symbols).cloned().collect();
    if !ids.is_empty() {
        match Oracle::start(project).and_then(|mut oracle| oracle.ask(&Request::CheckSymbols(ids))) {
            Ok(Reply::Problems(problems)) => checked.errors.extend(problems),
            other => checked.errors.push(format!("{:#}", other.err().unwrap_or_else(unexpected))),
        }
    }
    let contract = contract(project, file).map_err(|error| checked.errors.push(error.to_string())).ok();
    if let Some(Contract { policy, checks, .. }) = &contract {
        checked.rules(&file.lock, &project.root, policy.as_deref(), checks.as_deref());
    }
    if let Some(contract) = contract.as_ref().filter(|_| checked.errors.is_empty()) {
        checked
            .errors
            .extend(deny::objections(project, &file.lock, contract).unwrap_or_else(|error| vec![format!("{error:#}")]));
        checked.errors.extend(crate::grants::asked_by(project, contract).err().map(|error| error.to_string()));
    }
    (checked, contract)
}
