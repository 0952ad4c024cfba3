//! The request for a verdict on the tree as it is now.

use anyhow::Result;
use cdir_policies::LockId;
use cdir_protocol::{ChecksFrom, DecisionKind, Finding, Report, Rerun, StartedBy};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::run::Runs;
use super::{Oracle, gate, receipt};
use crate::change::baseline::{self, Present};
use crate::change::env_files::{self, Look};
use crate::change::scope::offers::Offer;
use crate::change::scope::{Comparison, Scope};
use crate::checks::{Input, Outcomes, claims};
use crate::judge;
use crate::records::{Baseline, Case, StandingClaims, life};
use crate::store::Hash;
use crate::verdict::{self, Facts};
use crate::workspace::{OfBaseline, Side, Trees, Workspace};

/// A lock's last checks, and what they rest on.
#[derive(Serialize, Deserialize)]
struct Ran {
    baseline: Option<i64>,
    approval: i64,
    files: Hash,
    from: ChecksFrom,
    checks: Outcomes,
}

/// Why the checks are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// For the work that is running, which may not learn what a verdict's checks found.
    SoFar,
    /// After so many attempts. The last may have ended just now.
    Verdict { attempts: usize, ends_run: bool },
}

impl Runs {
    pub fn judge(
        &mut self,
        oracle: &Oracle,
        id: LockId,
        reuse: bool,
        timeout_ms: Option<u64>,
        puts_off_held_out: bool,
    ) -> Result<Report> {
        oracle.ensure_settled()?;
        let (left, claims) = (self.left.take(), self.claims.take());
        let reuse = reuse && claims.is_none();
        let (store, project) = (&oracle.store, &oracle.project);
        if self.attempt.is_none() {
            super::pull::follow(store, project, id)?;
        }
        let (earlier, mut attempts) = life::attempts(store, id)?;
        let made = earlier + attempts.len();
        match self.attempt {
            // The work can write its lock's status, and that must not spare it the verdict.
            Some(_) => life::ensure_not_abandoned(store, id)?,
            // A branch is judged as it was committed, whatever the checkout's lock files say.
            None if project.scratch.is_some() => anyhow::ensure!(left.is_some(), "no branch is waiting for a verdict"),
            None => match life::ending(store, project, id)? {
                Some(_) if reuse && made > 0 => return life::recorded(store, id, Some(made)),
                Some(ending) => return Err(ending),
                None => {}
            },
        }
        let mut case = Case { puts_off_held_out, ..Case::load(store, project, id)? };
        // An edit by the work is a violation to report. One by the owner wants approval first.
        let edited = case.ensure_unedited(project).err().filter(|_| case.approval.ci.is_none());
        let by_the_work = left.is_some() || attempts.iter().any(|attempt| attempt.wrote_lock(id));

        oracle.line.progress("reading the work tree");
        let mut baseline = store.latest::<Baseline>(id)?;
        let (scope, trees, judged, present) = match &mut baseline {
            Some(baseline) => {
                let present = left.map_or_else(|| Present::of(store, project, baseline), Ok)?;
                env_files::learn(store, project, &[baseline], Look::In(&present.tree))?;
                let runs_commands = judge::runs_commands(store, project, &case, &present.before)?;
                if runs_commands {
                    oracle.ensure_extras(baseline, &case, &present, false)?;
                }
                let comparison =
                    Comparison { store, project, case: &case, baseline, present: &present, attempts: &attempts };
                let scope = comparison.scope()?;
                let trees = Trees::new(&comparison, &scope, runs_commands)?;
                let grounds = gate::grounds(&comparison, &scope, &trees)?;
                let judged = gate::judged(store, project, baseline.id, &trees, grounds)?;
                (scope, trees, Some(judged), present)
            }
            None => {
                let (side, present) = stand_in(oracle, &case)?;
                (Scope::default(), Trees::without_baseline(side), None, present)
            }
        };
        if let Some(refusal) = edited.filter(|_| !by_the_work || scope.violations.is_empty()) {
            return Err(refusal);
        }

        oracle.line.progress("running the checks on the baseline");
        let settings = crate::records::probe_grants::of(store, project, &case, Default::default())?;
        let mut workspace = self.take_workspace()?;
        workspace.grant(project, &case, settings);
        case.take_as_accepted(project, &scope.accepted)?;
        self.offers = scope.offers.clone();
        let input = Input { store, project, case: &case, trees: &trees, timeout_ms, is_at_head: false };
        let occasion = Occasion::Verdict { attempts: made, ends_run: self.attempt.is_some() };
        let checks = checks(input, &mut workspace, reuse, occasion);
        let sandbox = workspace.sandbox();
        self.workspace = Some(workspace);

        let digest = trees.work.files_digest;
        let (baseline, (mut checks, checks_from)) = (baseline.as_deref(), checks?);
        let standing = case.approval.claims.take().filter(|old| old.files == digest && self.attempt.is_none());
        case.approval.claims = claims.map(|file| StandingClaims { files: digest, file }).or(standing);
        self.offers.extend(checks.blind_asked.iter().map(|(test, _)| Offer {
            path: test.path.clone(),
            token: test.token(),
            before: None,
            after: Some(test.entry),
        }));
        case.approval.claims.iter().for_each(|claims| claims::cross_check(claims, &case, &scope, &mut checks));
        let facts =
            Facts { case: &case, baseline, attempts: &attempts, digest, scope, earlier, checks, checks_from, sandbox };
        let mut report = super::masking::finished(verdict::report(facts))?;
        if oracle.in_worktree {
            report.started_by = report.started_by.filter(|by| *by == StartedBy::Do).or(Some(StartedBy::RunInWorktree));
            store.cache(&super::course::last_report(id), &serde_json::to_vec(&report)?)?;
        }
        let reviews = report.decisions.iter().filter(|decision| decision.kind == DecisionKind::Review);
        self.offers.extend(reviews.map(|it| Offer {
            path: Default::default(),
            token: it.token.clone(),
            before: None,
            after: None,
        }));
        let files = judged.as_ref().map_or_else(|| trees.work.files.save(store), |judged| Ok(judged.files))?;
        // Wrecked git data is among the violations.
        let index = present.git.map(|(_, index)| index).unwrap_or_default();
        case.approval.receipt_facts = Some(receipt::facts(&index, &case, baseline, files, &report)?);
        store.transaction(|| {
            if let Some(attempt) = attempts.last_mut().filter(|attempt| Some(attempt.id) == self.attempt) {
                attempt.report = Some(report.clone());
                attempt.receipt_facts = case.approval.receipt_facts.clone();
                store.update(attempt)?;
            }
            case.approval.verdict = Some(report.verdict);
            case.approval.judged = judged.map(|judged| judged.ending_in(&report));
            store.update(&case.approval)?;
            store.log(id, "verdict", json!({ "verdict": report.verdict, "tree": digest, "waived": report.waived }))
        })?;
        Ok(report)
    }
}

/// With `reuse`, the lock's last checks stand if they ran under this approval on the same files.
pub(super) fn checks(
    input: Input,
    workspace: &mut Workspace,
    reuse: bool,
    occasion: Occasion,
) -> Result<(Outcomes, ChecksFrom)> {
    let Input { store, case, trees, .. } = input;
    let (name, attempts, says_why) = match occasion {
        Occasion::SoFar => (format!("checks so far of {}", case.id), 0, false),
        Occasion::Verdict { attempts, ends_run } => (format!("checks of {}", case.id), attempts, !ends_run),
    };
    // Only a setting in which probes run has ignore rules.
    let notes = if trees.ignore_rules.is_some() && occasion != Occasion::SoFar { workspace.notes() } else { &[] };
    let findings: Vec<_> = notes.iter().map(Finding::new).chain(trees.findings.clone()).collect();

    let sides = (trees.baseline.as_ref().map(|side| side.digest), trees.digest());
    let holdouts = Vec::from_iter(case.holdouts.iter().map(|it| (&it.path, it.entry.hash, case.puts_off_held_out)));
    let in_git = (&trees.unmerged, format!("{:?}", trees.in_git));
    let files = Hash::of(serde_json::to_vec(&(sides, holdouts, in_git, &trees.changed, &trees.deleted))?);
    let (baseline, approval) = (store.latest::<Baseline>(case.id)?.map(|row| row.id), case.approval.id);
    let last = store.cached_json::<Ran>(&name)?;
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
            let checks = judge::run_checks(input, workspace)?;
            let (attempt, reason) = ((attempts > 0).then_some(attempts), reason.filter(|_| says_why));
            let from = ChecksFrom { at: crate::now(), attempt, reused: false, reason };
            Ran { baseline, approval, files, from, checks }
        }
    };
    if !ran.from.reused {
        store.cache(&name, &serde_json::to_vec(&ran)?)?;
        store.trim_caches()?;
    }
    let Ran { mut checks, from, .. } = ran;
    checks.findings.extend(findings);
    Ok((checks, from))
}

/// The tree as it stands, read as a baseline would be but not recorded as one.
pub(super) fn stand_in(oracle: &Oracle, case: &Case) -> Result<(Side<OfBaseline>, Present)> {
    let (store, project) = (&oracle.store, &oracle.project);
    let (mut stand_in, present) = baseline::take(store, project, case, &oracle.users_ignores)?;
    env_files::learn(store, project, &[&stand_in], Look::In(&present.tree))?;
    if judge::runs_commands(store, project, case, &present.before)? {
        baseline::copy_extras(&mut stand_in, store, project, case, &present.tree)?;
    }
    Ok((Side::of_baseline(store, project, &stand_in, &present)?, present))
}
