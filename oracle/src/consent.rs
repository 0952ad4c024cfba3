//! Which approvals an agent's client may give, and which need a person.

use anyhow::{Result, ensure};
use cdir_policies::sandbox::{NetworkMode, Settings};
use cdir_policies::{Checks, Integrity, Lock, LockId, Policy, Project, Severity, Status};
use cdir_protocol::{Approver, Contract};

use crate::attempt::digest;
use crate::baseline::Baseline;
use crate::case::{Approval, Case};
use crate::snapshot::Snapshot;
use crate::store::Store;
use crate::{life, some_of};

/// What approving a contract would give away.
pub struct Stakes {
    /// Why it takes a person. Empty if it does not.
    pub reasons: Vec<String>,
    /// The locks whose unverified work a first baseline would accept.
    pub sheds: Vec<LockId>,
}

pub fn stakes(store: &Store, project: &Project, id: LockId, contract: &Contract) -> Result<Stakes> {
    let (lock, mut reasons) = (Lock::parse(&contract.lock, &id.to_string())?, Vec::new());
    match store.latest::<Approval>(id)? {
        Some(earlier) => reasons.extend(widenings(&Lock::parse(&earlier.contract.lock, "the approved lock")?, &lock)),
        None => {
            reasons.extend((!lock.tests.is_empty()).then(|| "it waives tests".into()));
            reasons.extend(grants(&lock.sandbox).map(|grants| format!("it grants more sandbox ({grants})")));
        }
    }

    // Outside a run an agent can write the policy and the checks too, so the last approved ones are the yardstick.
    let mut approvals = store.latest_of_each_lock::<Approval>()?;
    approvals.retain(|approval| approval.abandoned.is_none() || approval.by.is_some());
    let (policy, checks) = rules(contract)?;
    match approvals.iter().max_by_key(|approval| (approval.lock == id, approval.id)) {
        Some(last) => {
            let (known_policy, known_checks) = rules(&last.contract)?;
            let changed = [(policy != known_policy, Policy::FILE), (checks != known_checks, Checks::FILE)];
            let changed = changed.into_iter().filter(|(changed, _)| *changed);
            reasons.extend(changed.map(|(_, file)| format!("{file} has changed since {} was approved", last.lock)));
        }
        None => {
            let file = Policy::FILE;
            reasons
                .extend(is_lenient(&policy).then(|| format!("{file} waives tests, and nobody has approved it here")));
            reasons.extend(grants(&policy.sandbox).map(|grants| format!("{file} grants more sandbox ({grants})")));
        }
    }

    let sheds = if store.latest::<Baseline>(id)?.is_some() { Vec::new() } else { unsettled(store, project, id)? };
    reasons.extend(sheds.iter().map(|other| format!("its baseline would accept the unverified changes of {other}")));
    Ok(Stakes { reasons, sheds })
}

/// Another lock may have failed between a lock's approval over MCP and its first baseline.
pub fn ensure_nothing_is_shed(store: &Store, project: &Project, case: &Case) -> Result<()> {
    if case.approval.by.is_some_and(|by| by != Approver::Owner) {
        let (id, mut others) = (case.id, unsettled(store, project, case.id)?);
        others.retain(|other| !case.approval.sheds.contains(other));
        ensure!(
            others.is_empty(),
            "the baseline of {id} would accept the unverified changes of {}; mend or undo those, or have a person \
             approve {id} again",
            some_of(others)
        );
    }
    Ok(())
}

/// The other locks that still answer for the tree, are not verified, and whose baseline the tree differs from.
fn unsettled(store: &Store, project: &Project, id: LockId) -> Result<Vec<LockId>> {
    let mut others = Vec::new();
    for approval in store.latest_of_each_lock::<Approval>()? {
        let (other, is_open) = (approval.lock, !matches!(approval.status(), Status::Verified | Status::Abandoned));
        if other != id
            && is_open
            && life::closed_by(store, other)?.is_none()
            && let Some(baseline) = store.latest::<Baseline>(other)?
        {
            let now = baseline.survey(store, project)?.tree;
            let is_same =
                |before, now| anyhow::Ok(digest(project, &Snapshot::load(store, before)?) == digest(project, now));
            if !is_same(baseline.files, &now.files)? || !is_same(baseline.watched, &now.watched)? {
                others.push(other);
            }
        }
    }
    Ok(others)
}

fn rules(contract: &Contract) -> Result<(Policy, Option<Checks>)> {
    Ok((contract.parse_policy(Policy::FILE)?, contract.parse_checks(Checks::FILE)?))
}

fn is_lenient(Policy { tests, .. }: &Policy) -> bool {
    tests.integrity == Integrity::Off
        || !(tests.may_change.is_empty() && tests.may_fail.is_empty() && tests.product.is_empty())
        || tests.severity.values().any(|severity| *severity != Severity::Block)
}

/// The settings that open something, in the words of their flags.
fn grants(settings: &Settings) -> Option<String> {
    let network = settings.network.filter(|mode| *mode != NetworkMode::None);
    let opened = Settings { network, hide: Vec::new(), timeout: None, ..settings.clone() };
    (!opened.is_empty()).then(|| opened.describe().join(", "))
}

/// Any difference counts, unless it plainly narrows the lock.
fn widenings(old: &Lock, new: &Lock) -> Vec<String> {
    let rest = Lock {
        status: old.status,
        budget: old.budget.clone(),
        deny: old.deny.clone(),
        keep: old.keep.clone(),
        tests: old.tests.clone(),
        sandbox: old.sandbox.clone(),
        ..new.clone()
    };
    let widened = [
        // Even a path inside an approved folder counts: naming a protected file unlocks it.
        (!new.budget.files.iter().all(|entry| old.budget.files.contains(entry)), "it adds to the approved budget"),
        (new.budget.symbols != old.budget.symbols, "it changes the budget's symbols"),
        (new.budget.max_files > old.budget.max_files, "it raises maxFiles"),
        (new.budget.max_lines > old.budget.max_lines, "it raises maxLines"),
        (!old.deny.iter().all(|entry| new.deny.contains(entry)), "it drops a denied path"),
        (!old.keep.iter().all(|keep| new.keep.contains(keep)), "it drops a promise"),
        (new.tests != old.tests, "it changes which tests are waived"),
        (new.sandbox != old.sandbox, "it changes the sandbox"),
        (rest != *old, "it changes the approved goal, checks or attempts"),
    ];
    widened.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason.into()).collect()
}
