//! The request for a verdict on the tree as it is now.

use anyhow::Result;
use cdir_policies::{LockFile, LockId, RepoPath};
use cdir_protocol::{ChecksFrom, Report, Rerun};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Session, sandbox_of};
use crate::baseline::Baseline;
use crate::case::Case;
use crate::claims;
use crate::gate::Judged;
use crate::hash::Hash;
use crate::ladder::{self, Checks, Ladder, Setting, Side};
use crate::life;
use crate::probe::Prober;
use crate::receipt::Testimony;
use crate::scope::{Inquiry, Scope};

use crate::snapshot::Snapshot;
use crate::verdict::{self, Facts};

/// A lock's last checks, and what they rest on.
#[derive(Serialize, Deserialize)]
struct Ran {
    baseline: Option<i64>,
    approval: i64,
    files: Hash,
    from: ChecksFrom,
    checks: Checks,
}

impl Session {
    pub(super) fn judge(
        &mut self,
        id: LockId,
        reuse: bool,
        timeout_ms: Option<u64>,
        progress: &mut dyn FnMut(&str),
    ) -> Result<Report> {
        self.ensure_settled()?;
        let (left, claims) = (self.left.take(), self.claims.take());
        let reuse = reuse && claims.is_none();
        let (store, project) = (&self.store, &self.project);
        let (earlier, mut attempts) = life::attempts(store, id)?;
        let made = earlier + attempts.len();
        match self.attempt {
            // The work can write its lock's status, and that must not spare it the verdict.
            Some(_) => life::ensure_not_abandoned(store, id)?,
            // A branch is judged as it was committed, whatever the checkout's lock files say.
            None if project.scratch.is_some() => anyhow::ensure!(left.is_some(), "no branch is waiting for a verdict"),
            None => match life::ending(store, project, id)? {
                Some(_) if reuse && made > 0 => return life::recorded(store, id, made),
                Some(ending) => return Err(ending),
                None => {}
            },
        }
        let mut case = Case::load(store, project, id)?;
        // An edit by the work is a violation to report. One by the owner wants approval first.
        let mut written =
            attempts.iter().filter_map(|attempt| attempt.left.as_ref()).flat_map(|left| &left.locks_written);
        let edited = case.ensure_unedited(project).err().filter(|_| case.approval.ci.is_none());
        let by_the_work = left.is_some() || written.any(|(path, _)| LockFile::id_of(path.file_name()) == Some(id));

        progress("reading the work tree");

        let mut baseline = store.latest::<Baseline>(id)?;
        let mut judged = None;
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
                let watched = present.tree.watched.clone();
                let setting = Setting::new(store, project, before, baseline, present, command)?;
                let grounds = Judged::grounds(project, &watched, &scope, &setting)?;
                judged = Some(Judged::new(store, project, baseline.id, &setting, grounds)?);
                let in_git = scope.in_git.clone();
                (scope, Setting { in_git, ..setting })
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
        let checks = self.checks(&case, &mut prober, (&setting, &scope.paths), (reuse, made), timeout_ms, progress);
        let sandbox = sandbox_of(&prober);
        self.prober = Some(prober);

        let (store, digest) = (&self.store, setting.work.files_digest);
        let (baseline, (mut checks, checks_from)) = (baseline.as_deref(), checks?);
        let standing = case.approval.claims.take().filter(|old| old.files == digest && self.attempt.is_none());
        case.approval.claims = claims.map(|file| claims::Standing { files: digest, file }).or(standing);
        case.approval.claims.iter().for_each(|claims| claims::cross_check(claims, &case, &scope, &mut checks));
        let report = verdict::report(Facts {
            case: &case,
            baseline,
            attempts: &attempts,
            digest,
            scope,
            earlier,
            checks,
            checks_from,
            sandbox,
        });
        let testimony = Testimony::new(store, &self.project, &case, baseline, &setting.work.files, &report)?;
        case.approval.testimony = Some(testimony);
        store.transaction(|| {
            if let Some(attempt) = attempts.last_mut().filter(|attempt| Some(attempt.id) == self.attempt) {
                attempt.report = Some(report.clone());
                attempt.testimony = case.approval.testimony.clone();
                store.update(attempt)?;
            }
            case.approval.verdict = Some(report.verdict);
            case.approval.judged = judged.map(|judged| judged.ending_in(&report));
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
        (reuse, attempts): (bool, usize),
        timeout_ms: Option<u64>,
        progress: &mut dyn FnMut(&str),
    ) -> Result<(Checks, ChecksFrom)> {
        let sides = (setting.baseline.as_ref().map(|side| side.digest), setting.work.digest);
        let holdouts: Vec<_> = case.holdouts.iter().map(|holdout| (&holdout.path, holdout.entry.hash)).collect();
        let unmerged = (&setting.unmerged, format!("{:?}", setting.in_git));
        let (baseline, approval) = (self.store.latest::<Baseline>(case.id)?.map(|row| row.id), case.approval.id);
        let (name, files) =
            (format!("checks of {}", case.id), Hash::of(serde_json::to_vec(&(sides, holdouts, unmerged, changed))?));
        let last = self.store.cached(&name)?.and_then(|json| serde_json::from_slice::<Ran>(&json).ok());
        let reason = match &last {
            _ if !reuse => Some(Rerun::Reverify),
            None => Some(Rerun::NoChecks),
            Some(last) if last.baseline != baseline => Some(Rerun::BaselineMoved),
            Some(last) if last.approval != approval => Some(Rerun::ApprovalChanged),
            Some(last) => (last.files != files).then_some(Rerun::TreeChanged),
        };
        let ran = match last {
            Some(last) if reason.is_none() => Ran { from: ChecksFrom { reused: true, reason, ..last.from }, ..last },
            _ => {
                let (store, project, checks) = (&self.store, &self.project, Checks::default());
                let checks =
                    Ladder { store, project, case, setting, changed, prober, timeout_ms, progress, checks }.climb()?;
                let (attempt, reason) = ((attempts > 0).then_some(attempts), reason.filter(|_| self.attempt.is_none()));
                Ran {
                    baseline,
                    approval,
                    files,
                    from: ChecksFrom { at: crate::now(), attempt, reused: false, reason },
                    checks,
                }
            }
        };
        self.store.cache(&name, &serde_json::to_vec(&ran)?)?;
        let Ran { mut checks, from, .. } = ran;
        checks
            .findings
            .extend(prober.notes().iter().filter(|_| setting.ignore_rules.is_some()).map(cdir_protocol::Finding::new));
        checks.findings.extend(setting.findings.clone());
        Ok((checks, from))
    }
}
