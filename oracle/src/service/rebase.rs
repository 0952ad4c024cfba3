//! The request that moves a lock's baseline to the tree as it is now.

use anyhow::Result;
use cdir_policies::LockId;
use serde_json::json;

use super::Oracle;
use crate::change::baseline;
use crate::judge;
use crate::records::{Baseline, Case, life};

impl Oracle {
    /// Returns what the owner should know about the new starting point. The old baseline stays in the store.
    pub(super) fn rebase(&self, id: LockId) -> Result<Vec<String>> {
        self.ensure_settled()?;
        let (store, project) = (&self.store, &self.project);
        life::abandonment(store, project, id)?.map_or(Ok(()), Err)?;
        let mut case = Case::load(store, project, id)?;

        self.line.progress("reading the work tree");
        let (mut baseline, present) = baseline::take(store, project, &case, &self.users_ignores)?;
        baseline::take_net(&mut baseline, store, project, &case, &present.tree)?;
        if judge::runs_commands(store, project, &case, &present.tree.files)? {
            self.line.progress("copying installed dependencies");
            baseline::copy_extras(&mut baseline, store, project, &present.tree)?;
        }
        store.transaction(|| {
            let replaced = store.latest::<Baseline>(id)?.map(|old| old.files);
            store.log(
                id,
                "rebased",
                json!({ "files": baseline.files, "head": baseline.refs.head, "was": replaced }),
            )?;
            case.approval.verdict = None;
            store.update(&case.approval)?;
            Ok(store.add(id, baseline)?.record.notes)
        })
    }
}
