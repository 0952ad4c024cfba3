//! The request for a checkpoint outside a run.

use anyhow::{Result, ensure};
use cdir_policies::{LockId, Policy};
use serde_json::json;

use super::Oracle;
use crate::change::baseline;
use crate::change::checkpoint::{Checkpoint, Moment};
use crate::change::git::{Git, control};
use crate::judge;
use crate::records::{Approval, Baseline, Case};

/// Stands in the records for a checkpoint that belongs to no lock.
pub(super) const NO_LOCK: LockId = LockId(0);

impl Oracle {
    /// Also takes the lock's baseline, unless it has one. Returns what the owner should know.
    pub(super) fn checkpoint(&self, id: Option<LockId>) -> Result<Vec<String>> {
        self.ensure_settled()?;
        let (store, project) = (&self.store, &self.project);
        let case = id.map(|id| Case::load(store, project, id)).transpose()?;
        let baseline = id.map(|id| store.latest::<Baseline>(id)).transpose()?.flatten();
        let (checkpoint, mut notes) = match (&case, baseline) {
            (Some(case), None) => self.with_baseline(case)?,
            (Some(case), Some(baseline)) => {
                let (checkpoint, mut notes) = self.of_the_present(&baseline.watch, Some(&case.approval))?;
                notes.insert(0, format!("{} keeps its baseline of {}", case.id, baseline.captured_at));
                (checkpoint, notes)
            }
            (None, _) => {
                let has_commit = Git::of(project)?.head()?.is_some();
                ensure!(has_commit, "this repository has no commit yet; make a first commit, then try again");
                let approval = store.latest_of_any_lock::<Approval>()?;
                self.of_the_present(&[], approval.as_deref())?
            }
        };
        let taken = store.add(id.unwrap_or(NO_LOCK), checkpoint)?;
        store.log(taken.lock, "checkpoint", json!({ "files": taken.before.files }))?;
        notes.insert(0, format!("took checkpoint {} at {}", taken.id, taken.before.at));
        Ok(notes)
    }

    fn of_the_present(&self, watch: &[String], approval: Option<&Approval>) -> Result<(Checkpoint, Vec<String>)> {
        let policy = approval.map(|approval| approval.contract.parse_policy(Policy::FILE)).transpose()?;
        let limits = policy.unwrap_or_default().checkpoints;
        let moment = Moment::take(&self.store, &self.project, &self.users_ignores, watch, &limits)?;
        let excess = moment.net.as_ref().and_then(|net| net.excess(&self.project, "so undo cannot bring it back"));
        Ok((Checkpoint::of(moment), Vec::from_iter(excess)))
    }

    fn with_baseline(&self, case: &Case) -> Result<(Checkpoint, Vec<String>)> {
        let (store, project) = (&self.store, &self.project);
        case.ensure_unedited(project)?;
        crate::service::first_baseline::ensure_allowed(project, case, &self.users_ignores)?;
        crate::service::approval::ensure_nothing_is_shed(store, project, case)?;
        let (mut baseline, present) = baseline::take(store, project, case, &self.users_ignores)?;
        baseline::take_net(&mut baseline, store, project, case, &present.tree)?;
        if judge::runs_commands(store, project, case, &present.tree.files)? {
            baseline::copy_extras(&mut baseline, store, project, &present.tree)?;
        }
        baseline.control = Some(control::scan(store, project, present.tree.repositories())?.save(store)?);
        store.log(case.id, "baseline", json!({ "files": baseline.files, "head": baseline.refs.head }))?;
        let notes = [vec![format!("took the baseline of {}", case.id)], baseline.notes.clone()].concat();
        baseline.notes.push("a checkpoint took the baseline; any work outside `cdir run` had no sandbox".into());
        let baseline = store.add(case.id, baseline)?;
        Ok((Checkpoint { baseline: Some(baseline.id), ..Checkpoint::of(Moment::of_baseline(&baseline)) }, notes))
    }
}
