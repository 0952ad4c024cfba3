//! The oracle beside a run: which lock it answers for, and the check of the work so far.

use anyhow::{Context, Result};
use cdir_policies::{RepoPath, sandbox};
use cdir_protocol::{ChecksFrom, Report, Standing, Verdict, View};

use super::{Session, sandbox_of};
use crate::attempt::Attempt;
use crate::baseline::Baseline;
use crate::case::Case;
use crate::evidence::Checks;
use crate::ladder::{Ladder, Setting};
use crate::scope::Inquiry;
use crate::verdict::{self, Facts};
use crate::{life, probe_grants};

impl Session {
    /// The lock whose run is open, without its held-out tests. No question can name another.
    pub(super) fn running(&self) -> Result<Case> {
        let attempt = self.store.latest_of_any_lock::<Attempt>()?;
        let attempt = attempt.filter(|row| self.store.is_aside() && Some(row.id) == self.attempt && row.left.is_none());
        let id = attempt.context("only the work of a `cdir run` that is under way can ask that")?.lock;
        Ok(Case { holdouts: Vec::new(), ..Case::load(&self.store, &self.project, id)? })
    }

    pub(super) fn running_standing(&self) -> Result<Standing> {
        let Case { id, approval, .. } = self.running()?;
        Ok(Standing { id, status: approval.status(), approved: approval.record.contract })
    }

    pub(super) fn running_symbol_problems(&self) -> Result<Vec<String>> {
        let lock = self.running()?.lock;
        let promised = lock.keep.iter().flat_map(|keep| keep.symbols.iter().flatten());
        let ids: Vec<String> = promised.chain(&lock.budget.symbols).cloned().collect();
        Ok(crate::draft::symbol_problems(&self.project, &ids))
    }

    /// The paths in the tree that whoever asks may not see.
    pub(super) fn hidden(&self) -> Result<Vec<RepoPath>> {
        if !self.store.is_aside() {
            return Ok(Vec::new());
        }
        let settings = probe_grants::of(&self.store, &self.project, &self.running()?, Default::default())?;
        Ok(settings.hide.iter().filter_map(|path| sandbox::in_tree(&self.project, path)).collect())
    }

    /// Judges the tree as if the work had just ended well, and records nothing.
    pub(super) fn check_so_far(&mut self, progress: &mut dyn FnMut(&str)) -> Result<Report> {
        let case = &self.running()?;
        let (store, project) = (&self.store, &self.project);
        life::ensure_not_abandoned(store, case.id)?;
        let baseline = &store.latest::<Baseline>(case.id)?.context("cdir's state is damaged: a run has no baseline")?;

        progress("reading the work tree");
        let present = baseline.survey(store, project)?;
        baseline.learn_secrets(store, project, &present.tree)?;
        let (earlier, mut attempts) = life::attempts(store, case.id)?;
        if let Some(attempt) = attempts.last_mut() {
            attempt.exit_code = Some(0);
            attempt.settle(store, project, Some(&present.tree))?;
        }
        let attempts = &attempts;
        let inquiry = Inquiry { store, project, case, baseline, present: &present, attempts };
        let scope = inquiry.scope()?;
        // Even under another seed, a flip would show the work which few assertions the last one chooses among.
        let setting = &Setting::new(&inquiry, &scope)?.without_flips();

        progress("running the checks on the baseline");
        let prober = self.prober.as_mut().context("the oracle was started without a sandbox for its checks")?;
        prober.grant(project, probe_grants::of(store, project, case, Default::default())?, case.refresh());
        let checks = Checks::default();
        let mut checks =
            Ladder { store, project, case, setting, prober, timeout_ms: None, progress, checks }.climb()?;
        checks.findings.extend(setting.findings.clone());

        let report = verdict::report(Facts {
            case,
            baseline: Some(baseline),
            attempts,
            earlier,
            digest: setting.work.files_digest,
            scope,
            checks,
            checks_from: ChecksFrom { at: crate::now(), attempt: None, reused: false, reason: None },
            sandbox: sandbox_of(prober),
        });
        let verdict = if report.verdict == Verdict::Verified { Verdict::Passing } else { report.verdict };
        super::masking::finished(Report { verdict, view: View::SoFar, command_exit_code: None, ..report })
    }
}
