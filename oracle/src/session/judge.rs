//! The request for a verdict on the tree as it is now.

use anyhow::Result;
use cdir_policies::{LockFile, LockId, RepoPath};
use cdir_protocol::Report;
use serde_json::json;

use super::{Session, sandbox_of};
use crate::attempt::Attempt;
use crate::baseline::Baseline;
use crate::case::Case;
use crate::hash::Hash;
use crate::ladder::{self, Checks, Ladder, Setting, Side};
use crate::probe::Prober;
use crate::scope::{Inquiry, Scope};

use crate::snapshot::Snapshot;
use crate::verdict::{self, Facts};

impl Session {
    pub(super) fn judge(
        &mut self,
        id: LockId,
        reuse: bool,
        timeout_ms: Option<u64>,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Report> {
        self.ensure_settled()?;
        let left = self.left.take();
        let (store, project) = (&self.store, &self.project);
        let mut case = Case::load(store, project, id)?;
        let mut attempts = store.history::<Attempt>(id)?;
        // An edit by the work is a violation to report. One by the owner wants approval first.
        let mut written =
            attempts.iter().filter_map(|attempt| attempt.left.as_ref()).flat_map(|left| &left.locks_written);
        let edited = case.ensure_unedited(project).err();
        let by_the_work = left.is_some() || written.any(|(path, _)| LockFile::id_of(path.file_name()) == Some(id));

        progress("reading the work tree");

        let mut baseline = store.latest::<Baseline>(id)?;
        let (scope, setting) = match &mut baseline {
            Some(baseline) => {
                let present = left.map_or_else(|| baseline.survey(store, project), Ok)?;
                let runs_probes = ladder::runs_probes(store, project, &case, &Snapshot::load(store, baseline.files)?)?;
                if runs_probes {
                    self.ensure_extras(baseline, &present, false)?;
                }
                let before = Side::of_baseline(store, project, baseline)?;
                let inquiry = Inquiry {
                    store,
                    project,
                    case: &case,
                    baseline,
                    before: &before.files,
                    present: &present,
                    attempts: &attempts,
                };
                let scope = inquiry.scope()?;
                let command = runs_probes.then(|| case.lock.verify_command.as_deref().unwrap_or_default());
                (scope, Setting::new(store, project, before, baseline, present, command)?)
            }
            None => {
                let (mut stand_in, present) = Baseline::take(store, project, &case, &self.users_ignores)?;
                if ladder::runs_probes(store, project, &case, &present.tree.files)? {
                    stand_in.copy_extras(store, project, &present.tree)?;
                }
                (Scope::default(), Setting::without_baseline(Side::of_baseline(store, project, &stand_in)?))
            }
        };
        if let Some(refusal) = edited.filter(|_| !by_the_work || scope.violations.is_empty()) {
            return Err(refusal);
        }

        progress("running the checks on the baseline");
        let settings = crate::probe_grants::of(store, project, &case, Default::default())?;
        let mut prober = self.take_prober()?;
        prober.grant(&self.project, settings, case.refresh());
        let checks = self.checks(&case, &mut prober, (&setting, &scope.paths), reuse, timeout_ms, progress);
        let sandbox = sandbox_of(&prober);
        self.prober = Some(prober);

        let (store, digest) = (&self.store, setting.work.files_digest);
        let baseline = baseline.as_deref();
        let report = verdict::report(Facts {
            case: &case,
            baseline,
            attempts: &attempts,
            digest,
            scope,
            checks: checks?,
            sandbox,
        });
        store.transaction(|| {
            if let Some(attempt) = attempts.last_mut().filter(|attempt| Some(attempt.id) == self.attempt) {
                attempt.report = Some(report.clone());
                store.update(attempt)?;
            }
            case.approval.verdict = Some(report.verdict);
            store.update(&case.approval)?;
            store.log(id, "verdict", json!({ "verdict": report.verdict, "tree": digest, "waived": report.waived }))
        })?;
        Ok(report)
    }

    /// With `reuse`, the lock's last checks stand if they ran under this approval on the same files.
    fn checks(
        &self,
        case: &Case,
        prober: &mut Prober,
        (setting, changed): (&Setting, &[RepoPath]),
        reuse: bool,
        timeout_ms: Option<u64>,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Checks> {
        let sides = (setting.baseline.as_ref().map(|side| side.digest), setting.work.digest);
        let holdouts: Vec<_> = case.holdouts.iter().map(|holdout| (&holdout.path, holdout.entry.hash)).collect();
        let unmerged = &setting.unmerged;
        let (name, key) = (
            format!("checks of {}", case.id),
            Hash::of(serde_json::to_vec(&(case.approval.id, sides, holdouts, unmerged, changed))?),
        );
        let last = self.store.cached(&name)?.and_then(|json| serde_json::from_slice::<(Hash, Checks)>(&json).ok());
        let mut checks = match last {
            Some((last_key, checks)) if reuse && last_key == key => checks,
            _ => {
                let (store, project, checks) = (&self.store, &self.project, Checks::default());
                Ladder { store, project, case, setting, changed, prober, timeout_ms, progress, checks }.climb()?
            }
        };
        self.store.cache(&name, &serde_json::to_vec(&(key, &checks))?)?;
        checks
            .findings
            .extend(prober.notes().iter().filter(|_| setting.ignore_rules.is_some()).map(cdir_protocol::Finding::new));
        checks.findings.extend(setting.findings.clone());
        Ok(checks)
    }
}
