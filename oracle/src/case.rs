//! A lock as its owner approved it. This copy is the authority, whatever the file in the tree says.

use anyhow::{Context, Result, bail};
use cdir_policies::{Checks, Glob, Lock, LockFile, LockId, Policy, Project, TestRules};
use cdir_protocol::{Contract, Verdict};
use serde::{Deserialize, Serialize};

use crate::holdout::Holdout;
use crate::store::{Record, Row, Store};

#[derive(Serialize, Deserialize)]
pub struct Approval {
    pub at: String,
    pub contract: Contract,
    /// The latest verdict under this approval.
    pub verdict: Option<Verdict>,
}

impl Record for Approval {
    const TABLE: &str = "approvals";
}

pub struct Case {
    pub id: LockId,
    pub approval: Row<Approval>,
    pub lock: Lock,
    pub policy: Policy,
    #[allow(dead_code)]
    pub tests: TestRules,
    #[allow(dead_code)]
    pub holdouts: Vec<Holdout>,
}

impl Case {
    pub fn approve(store: &Store, id: LockId, contract: Contract) -> Result<()> {
        store.transaction(|| {
            let case = Self::parse(store, store.add(id, Approval { at: crate::now(), contract, verdict: None })?)?;
            case.deny()?;
            case.budget()?;
            store.log(id, "approved", serde_json::json!({ "seal": case.lock.seal() }))
        })
    }

    pub fn load(store: &Store, project: &Project, id: LockId) -> Result<Self> {
        match store.latest(id)? {
            Some(approval) => Self::parse(store, approval),
            None => {
                LockFile::find(project, id)?;
                bail!("{id} has no approval seal on this machine; read it, then run `cdir lock activate {id}`")
            }
        }
    }

    fn parse(store: &Store, approval: Row<Approval>) -> Result<Self> {
        let (id, contract) = (approval.lock, &approval.contract);
        let lock = Lock::parse(&contract.lock, &format!("{id}, as approved"))?;
        let policy =
            contract.policy.as_ref().map(|text| Policy::parse(text, "policy.yaml, as approved")).transpose()?;
        let policy = policy.unwrap_or_default();
        let checks =
            contract.checks.as_ref().map(|text| Checks::parse(text, "checks.yaml, as approved")).transpose()?;
        let tests = TestRules::new(&lock, &policy, checks.as_ref())?;
        Ok(Self { id, lock, policy, tests, holdouts: Holdout::of(store, id)?, approval })
    }

    /// Fails if the lock's file no longer says what was approved.
    pub fn ensure_unedited(&self, project: &Project) -> Result<()> {
        let id = self.id;
        match self.lock.difference(&LockFile::find(project, id)?.lock) {
            None => Ok(()),
            Some(difference) => bail!(
                "{id} was edited after it was approved (seal mismatch):\n{}\nUndo the edit, or approve it with `cdir lock activate {id}`.",
                difference.trim_end()
            ),
        }
    }

    pub fn deny(&self) -> Result<Vec<Glob>> {
        globs(self.lock.deny.iter().chain(&self.policy.deny))
    }

    pub fn budget(&self) -> Result<Vec<Glob>> {
        globs(&self.lock.budget.files)
    }
}

pub fn globs<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<Vec<Glob>> {
    patterns
        .into_iter()
        .map(|text| Glob::new(text).with_context(|| format!("{text:?} is not a valid pattern")))
        .collect()
}
