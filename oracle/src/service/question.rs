//! The answers to what the work may ask, among them the check of the work so far.

use anyhow::{Context, Result};
use cdir_policies::{RepoPath, sandbox};
use cdir_protocol::{Question, Refusal, Reply, Report, Standing, Verdict, View};

use super::Oracle;
use super::draft::lock_symbol_problems;
use super::run::NO_SANDBOX;
use super::verdicts::Occasion;
use crate::change::attempt;
use crate::change::baseline::Present;
use crate::change::env_files::{self, Look};
use crate::change::scope::{Comparison, Scope};
use crate::checks::Input;
use crate::judge;
use crate::records::{Attempt, Baseline, Case, life, probe_grants};
use crate::service::{gate, query};
use crate::store::Row;
use crate::verdict::{self, Facts};
use crate::workspace::Workspace;

/// The running lock's work as it stands.
struct SoFar {
    case: Case,
    baseline: Row<Baseline>,
    present: Present,
    /// How many attempts came before this baseline.
    earlier: usize,
    attempts: Vec<Row<Attempt>>,
    scope: Scope,
}

impl Oracle {
    pub(super) fn question(&self, question: Question, workspace: Option<&mut Workspace>) -> Result<Reply> {
        let Self { store, project, users_ignores, .. } = self;
        match question {
            Question::Index(asked) => query::answer(self, &self.hidden()?, asked).map(Box::new).map(Reply::Answer),
            Question::Edit(files) => gate::edit(store, project, files.iter().map(AsRef::as_ref)).map(Reply::Gate),
            Question::Staged(index) => gate::commit(store, project, index.as_ref().map(AsRef::as_ref)).map(Reply::Gate),
            Question::Status(id) => {
                if let Some(id) = id.filter(|_| self.store.is_aside()) {
                    let running = self.running()?.id;
                    anyhow::ensure!(id == running, "inside `cdir run`, cdir answers only for {running}");
                }
                gate::status(store, project, users_ignores, id).map(|status| Reply::Status(status.map(Box::new)))
            }
            Question::HasWork(id) => {
                anyhow::ensure!(!store.is_aside(), "inside `cdir run`, cdir answers only for the running lock");
                gate::work::has_work(store, project, users_ignores, &Case::load(store, project, id)?)
                    .map(Reply::HasWork)
            }
            Question::Running => {
                let Case { id, approval, .. } = self.running()?;
                let standing = Standing { id, status: approval.status(), approved: approval.record.contract };
                Ok(Reply::Standings(vec![standing]))
            }
            Question::RunningSymbols => Ok(Reply::Problems(lock_symbol_problems(project, &self.running()?.lock))),
            Question::CheckSoFar { reuse } => {
                Ok(Reply::Report(Box::new(self.check_so_far(self.work_so_far()?, workspace, reuse)?)))
            }
            Question::CheckAnyWork => {
                let work = self.work_so_far()?;
                let is_any = work.case.ensure_unedited(project).is_err() || gate::work::shows_work(&work.scope);
                let report = is_any.then(|| self.check_so_far(work, workspace, true)).transpose()?;
                Ok(Reply::Obstacle(report.map(Box::new)))
            }
        }
    }

    /// The lock whose run is open, without its held-out tests. No question can name another.
    pub(super) fn running(&self) -> Result<Case> {
        let attempt = self.store.latest_of_any_lock::<Attempt>()?;
        let attempt = attempt.filter(|row| Some(row.id) == self.beside && row.left.is_none());
        let id = attempt.context("only the work of a `cdir run` that is under way can ask that")?.lock;
        Ok(Case { holdouts: Vec::new(), ..Case::load(&self.store, &self.project, id)? })
    }

    /// The paths in the tree that whoever asks may not see.
    fn hidden(&self) -> Result<Vec<RepoPath>> {
        if !self.store.is_aside() {
            return Ok(Vec::new());
        }
        let settings = probe_grants::of(&self.store, &self.project, &self.running()?, Default::default())?;
        Ok(settings.hide.iter().filter_map(|path| sandbox::in_tree(&self.project, path)).collect())
    }

    /// Reads the tree as if the work had just ended well.
    fn work_so_far(&self) -> Result<SoFar> {
        let case = self.running()?;
        let (store, project) = (&self.store, &self.project);
        life::ensure_not_abandoned(store, case.id)?;
        let baseline = store.latest::<Baseline>(case.id)?.context(Refusal::damaged("a run has no baseline"))?;

        self.line.progress("reading the work tree");
        let present = Present::of(store, project, &baseline)?;
        env_files::learn(store, project, &[&baseline], Look::In(&present.tree))?;
        let (earlier, mut attempts) = life::attempts(store, case.id)?;
        if let Some(attempt) = attempts.last_mut() {
            attempt.exit_code = Some(0);
            attempt::settle(attempt, store, project, Some(&present.tree))?;
        }
        let comparison =
            Comparison { store, project, case: &case, baseline: &baseline, present: &present, attempts: &attempts };
        let scope = comparison.scope()?;
        Ok(SoFar { case, baseline, present, earlier, attempts, scope })
    }

    /// Records no verdict.
    fn check_so_far(&self, work: SoFar, workspace: Option<&mut Workspace>, reuse: bool) -> Result<Report> {
        let SoFar { mut case, ref baseline, ref present, earlier, ref attempts, scope } = work;
        let (store, project) = (&self.store, &self.project);
        let comparison = Comparison { store, project, case: &case, baseline, present, attempts };
        // Even under another seed, a flip would show the work which few assertions the last one chooses among.
        let trees = &judge::trees(&comparison, &scope)?.without_flips();

        self.line.progress("running the checks on the baseline");
        let workspace = workspace.context(NO_SANDBOX)?;
        case.take_as_accepted(project, &scope.accepted)?;
        let case = &case;
        workspace.grant(project, case, probe_grants::of(store, project, case, Default::default())?);
        let input = Input { store, project, case, trees, timeout_ms: None, is_at_head: false };
        let (checks, checks_from) = super::verdicts::checks(input, workspace, reuse, Occasion::SoFar)?;

        let report = verdict::report(Facts {
            case,
            baseline: Some(baseline),
            attempts,
            earlier,
            digest: trees.work.files_digest,
            scope,
            checks,
            checks_from,
            sandbox: workspace.sandbox(),
        });
        let verdict = if report.verdict == Verdict::Verified { Verdict::Passing } else { report.verdict };
        super::masking::finished(Report { verdict, view: View::SoFar, command_exit_code: None, ..report })
    }
}
