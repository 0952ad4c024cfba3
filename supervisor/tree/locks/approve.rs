//! Examines a lock with its policy and checks, and has the oracle approve those very texts.

use anyhow::{Error, Result, bail};
use cdir_languages::rules::TOOLCHAINS;
use cdir_policies::lock::Checked;
use cdir_policies::sandbox::{Layers, NetworkPolicy, Settings, Source, UserConfig};
use cdir_policies::{Lock, LockFile, LockId, Policy, Project, Status};
use cdir_protocol::{Approver, Contract, Freshness, Request};

use super::deny;
use super::standing::contract;
use crate::oracle::{self, Oracle, marks};

/// Why an approved lock needs a rebase before it can run.
pub fn lost_baseline(project: &Project, id: LockId) -> Result<Option<String>> {
    let status = oracle::status(project, Some(id))?;
    Ok(status.filter(|status| status.freshness == Freshness::BaselineLost).map(|status| status.reasons.concat()))
}

/// The contract, unless its examination found errors.
pub fn approvable(file: &LockFile, checked: &Checked, contract: Option<Contract>) -> Result<Option<Contract>> {
    if file.lock.status == Status::Abandoned {
        bail!("{} is abandoned and cannot be approved; draft another with `cdir lock new`", file.lock.id);
    }
    Ok(if checked.errors.is_empty() { contract } else { None })
}

pub fn approve(oracle: &mut Oracle, file: &LockFile, contract: Contract, by: Approver) -> Result<()> {
    marks::before_approval(oracle, file)?;
    oracle.tell(&Request::Approve { id: file.lock.id, files: contract, by })?;
    super::record_status(&oracle.project, file.lock.id, Status::Active);
    Ok(())
}

/// What speaks against approving `file`, and the very texts that were examined, if they could be read.
pub fn examine(project: &Project, file: &LockFile) -> (Checked, Option<Contract>) {
    let as_objection = |error: Error| vec![format!("{error:#}")];
    let mut checked = file.lock.check(project, &TOOLCHAINS);
    let promised = file.lock.keep.iter().flat_map(|keep| keep.symbols.iter().flatten());
    let ids: Vec<String> = promised.chain(&file.lock.budget.symbols).cloned().collect();
    if !ids.is_empty() {
        let problems = Oracle::start(project).and_then(|mut oracle| oracle.ask(&Request::CheckSymbols(ids)));
        checked.errors.extend(problems.unwrap_or_else(as_objection));
    }
    let contract = contract(project, file).map_err(|error| checked.errors.push(error.to_string())).ok();
    if let Some(Contract { policy, checks, .. }) = &contract {
        checked.rules(&file.lock, &project.root, policy.as_deref(), checks.as_deref());
    }
    if checked.errors.is_empty()
        && let Some(contract) = &contract
    {
        checked.errors.extend(deny::objections(project, &file.lock, contract).unwrap_or_else(as_objection));
        checked.errors.extend(granted_by(project, contract).err().map(|error| error.to_string()));
    }
    (checked, contract)
}

/// The sandbox's settings by their source. Only an approved contract counts, never the files in the tree: the work
/// can write those.
pub fn layers(project: &Project, approved: Option<&Contract>, flags: &Settings) -> Result<Layers> {
    let policy = approved.map(|contract| contract.parse_policy(Policy::FILE)).transpose()?;
    let lock = approved.map(|contract| Lock::parse(&contract.lock, "the approved lock")).transpose()?;
    let layers = Layers::new(project, &UserConfig::load(project)?, policy.as_ref().zip(lock.as_ref()), flags)?;
    // A mistyped host is refused now, before a lock is approved or a run begins.
    NetworkPolicy::new(&layers.merged()).map_err(Error::msg)?;
    Ok(layers)
}

/// What approving `contract` would grant, for its owner to read.
pub fn granted_by(project: &Project, contract: &Contract) -> Result<Vec<String>> {
    let layers = layers(project, Some(contract), &Settings::default())?;
    let lines = |(by, settings): &(Source, Settings)| -> Vec<String> {
        settings.describe().iter().map(|line| format!("{line} (from {by})")).collect()
    };
    Ok(layers.0.iter().flat_map(lines).collect())
}
