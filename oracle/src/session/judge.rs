//! The request for a verdict on the tree as it is now.

use anyhow::Result;
use cdir_policies::LockId;
use cdir_protocol::{ChecksFrom, Finding, Report, Rerun};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Session, sandbox_of};
use crate::baseline::Baseline;
use crate::case::Case;
use crate::claims;
use crate::evidence::Checks;
use crate::gate::Judged;
use crate::hash::Hash;
use crate::ladder::{self, Ladder, Setting, Side};
use crate::life;
use crate::receipt::Testimony;
use crate::scope::{Inquiry, Scope};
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
        let edited = case.ensure_unedited(project).err().filter(|_| case.approval.ci.is_none());
        let by_the_work = left.is_some() || attempts.iter().any(|attempt| attempt.wrote_lock(id));

        progress("reading the work tree");
        let mut baseline = store.latest::<Baseline>(id)?;
        let (scope, setting, judged) = match &mut baseline {
            Some(baseline) => {
                let present = left.map_or_else(|| baseline.survey(store, project), Ok)?;
                baseline.learn_secrets(store, project, &present.tree)?;
                if ladder::runs_probes(store, project, &case, &present.before)? {
                    self.ensure_extras(baseline, &present, false)?;
                }
                let inquiry = Inquiry { store, project, case: &case, baseline, present: &present, attempts: &attempts };
                let scope = inquiry.scope()?;
                let setting = Setting::new(&inquiry, &scope)?;
                let grounds = Judged::grounds(&inquiry, &scope, &setting)?;
                let judged = Judged::new(store, project, baseline.id, &setting, grounds)?;
                (scope, setting, Some(judged))
            }
            None => (Scope::default(), self.setting_without_baseline(&case)?, None),
        };
        if let Some(refusal) = edited.filter(|_| !by_the_work || scope.violations.is_empty()) {
            return Err(refusal);
        }

        progress("running the checks on the baseline");
        let settings = crate::probe_grants::of(store, project, &case, Default::default())?;
        let mut prober = self.take_prober()?;
        prober.grant(&self.project, settings, case.refresh());
        let (store, project) = (&self.store, &self.project);
        let checks = Checks::default();
        let ladder = Ladder {
            store,
            project,
            case: &case,
            setting: &setting,
            prober: &mut prober,
            timeout_ms,
            progress,
            checks,
        };
        let checks = self.checks(ladder, reuse, made);
        let sandbox = sandbox_of(&prober);
        self.prober = Some(prober);

        let digest = setting.work.files_digest;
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
        let report = super::masking::finished(report)?;
        let files = judged.as_ref().map_or_else(|| setting.work.files.save(store), |judged| Ok(judged.files))?;
        case.approval.testimony = Some(Testimony::new(project, &case, baseline, files, &report)?);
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

    /// The tree as it stands, read as a baseline would be but not recorded as one.
    fn setting_without_baseline(&self, case: &Case) -> Result<Setting> {
        let (store, project) = (&self.store, &self.project);
        let (mut stand_in, present) = Baseline::take(store, project, case, &self.users_ignores)?;
        stand_in.learn_secrets(store, project, &present.tree)?;
        if ladder::runs_probes(store, project, case, &present.before)? {
            stand_in.copy_extras(store, project, &present.tree)?;
        }
        Ok(Setting::without_baseline(Side::of_baseline(store, project, &stand_in, &present)?))
    }

    /// With `reuse`, the lock's last checks stand if they ran under this approval on the same files.
    fn checks(&self, ladder: Ladder, reuse: bool, attempts: usize) -> Result<(Checks, ChecksFrom)> {
        let Ladder { case, setting, .. } = ladder;
        // Only a setting in which probes run has ignore rules.
        let notes = ladder.prober.notes().iter().filter(|_| setting.ignore_rules.is_some());
        let findings: Vec<_> = notes.map(Finding::new).chain(setting.findings.clone()).collect();

        let sides = (setting.baseline.as_ref().map(|side| side.digest), setting.digest());
        let holdouts: Vec<_> = case.holdouts.iter().map(|holdout| (&holdout.path, holdout.entry.hash)).collect();
        let in_git = (&setting.unmerged, format!("{:?}", setting.in_git));
        let files = Hash::of(serde_json::to_vec(&(sides, holdouts, in_git, &setting.changed, &setting.deleted))?);
        let (baseline, approval) = (self.store.latest::<Baseline>(case.id)?.map(|row| row.id), case.approval.id);
        let name = format!("checks of {}", case.id);
        let last = self.store.cached(&name)?.and_then(|json| serde_json::from_slice::<Ran>(&json).ok());
        let reason = match &last {
            _ if !reuse => Some(Rerun::Reverify),
            None => Some(Rerun::NoChecks),
            Some(last) if last.checks.failed_to_run => Some(Rerun::NoChecks),
            Some(last) if last.baseline != baseline => Some(Rerun::BaselineMoved),
            Some(last) if last.approval != approval => Some(Rerun::ApprovalChanged),
            Some(last) => (last.files != files).then_some(Rerun::TreeChanged),
        };
        let ran = match last {
            Some(last) if reason.is_none() => Ran { from: ChecksFrom { reused: true, reason, ..last.from }, ..last },
            _ => {
                let checks = ladder.climb()?;
                let (attempt, reason) = ((attempts > 0).then_some(attempts), reason.filter(|_| self.attempt.is_none()));
                let from = ChecksFrom { at: crate::now(), attempt, reused: false, reason };
                Ran { baseline, approval, files, from, checks }
            }
        };
        self.store.cache(&name, &serde_json::to_vec(&ran)?)?;
        let Ran { mut checks, from, .. } = ran;
        checks.findings.extend(findings);
        Ok((checks, from))
    }
}
