//! The requests about undo, diffs and the store's size.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use cdir_policies::{LockId, RepoPath, some_of};
use cdir_protocol::undo::{Latest, Plan, UndoOptions, UndoReply, UndoRequest};
use cdir_protocol::{ChangeClass, Layer, Refusal, Rule};
use serde_json::json;

use super::Oracle;
use super::checkpoint::NO_LOCK;
use crate::change::baseline::Present;
use crate::change::checkpoint::spans::{Doer, Span};
use crate::change::checkpoint::{Checkpoint, Goal, Moment, Target};
use crate::change::git::Format;
use crate::change::scope::{Comparison, Scope};
use crate::change::undo::owners::{Difference, differences};
use crate::change::undo::{Closed, Draft, Task, doubts, patch};
use crate::records::{Approval, Baseline, Case};
use crate::store::{Hash, Row, Store};

const PART: u64 = 1 << 20;

/// What an undo takes back.
struct Course {
    lock: LockId,
    /// The row of the baseline whose work it is.
    baseline: Option<i64>,
    spans: Vec<Span>,
    name: String,
}

/// The only content that the supervisor can ask for, so that no request reaches a held-out test.
#[derive(Default)]
pub(super) struct Offer {
    /// What the open undo saved.
    saved: Option<Row<Checkpoint>>,
    contents: Vec<Option<Hash>>,
    reading: Option<(usize, Box<dyn Read>)>,
    differences: Vec<Difference>,
}

impl Offer {
    pub(super) fn answer(&mut self, oracle: &Oracle, ask: UndoRequest) -> Result<UndoReply> {
        match ask {
            UndoRequest::Checkpoint(id) => oracle.checkpoint(id).map(UndoReply::Notes),
            UndoRequest::Plan(options) => {
                let (plan, offer) = oracle.plan(options)?;
                *self = offer;
                Ok(UndoReply::Plan(plan))
            }
            UndoRequest::Content(step) => self.content(&oracle.store, step).map(UndoReply::Bytes),
            UndoRequest::Applied(steps) => {
                let (mut saved, planned) = (self.saved.take().context("no undo is open")?, self.contents.len());
                saved.unfinished = saved.unfinished.filter(|_| steps < planned);
                oracle.store.update(&saved)?;
                oracle.store.log(saved.lock, "undo", json!({ "steps": steps, "planned": planned }))?;
                Ok(UndoReply::Notes(Vec::new()))
            }
            UndoRequest::Latest => {
                let span = oracle.store.latest_of_any_lock::<Checkpoint>()?.map(|row| Span::of(row.record));
                Ok(UndoReply::Latest(span.map(|it| Latest { at: it.before.at, is_undo: it.doer == Doer::Undo })))
            }
            UndoRequest::IgnoredWork(id) => oracle.ignored_work(id).map(UndoReply::Paths),
            UndoRequest::Diff(id) => {
                self.differences = oracle.differences_from_baseline(id)?;
                Ok(UndoReply::Files(self.differences.len()))
            }
            UndoRequest::Patch(file) => {
                let (path, was, is) = self.differences.get(file).context("the diff has no such file")?;
                let hash = Format::at(&oracle.project.common_dir).unwrap_or_default().hash;
                patch::of(&oracle.store, hash, path, *was, *is).map(UndoReply::Bytes)
            }
            UndoRequest::Sweep { dry_run } => oracle.store.sweep(dry_run),
        }
    }

    fn content(&mut self, store: &Store, step: usize) -> Result<Vec<u8>> {
        let hash = self.contents.get(step).copied().flatten().context("that step writes nothing")?;
        let mut reader = match self.reading.take() {
            Some((begun, reader)) if begun == step => reader,
            _ => store.reader(hash)?,
        };
        let mut part = Vec::new();
        if reader.by_ref().take(PART).read_to_end(&mut part)? > 0 {
            self.reading = Some((step, reader));
        }
        Ok(part)
    }
}

impl Oracle {
    fn baseline_of(&self, id: LockId) -> Result<Row<Baseline>> {
        let baseline = self.store.latest(id)?;
        let is_elsewhere = self.store.latest::<Approval>(id)?.is_some_and(|approval| approval.elsewhere);
        ensure!(
            baseline.is_some() || !is_elsewhere,
            "{id} ran in its own worktree; go there (`cdir worktree status {id}`), or revert the commit that merged it"
        );
        baseline.with_context(|| format!("{id} has no baseline; its first run or `cdir checkpoint {id}` takes one"))
    }

    fn differences_from_baseline(&self, id: LockId) -> Result<Vec<Difference>> {
        let (store, project, baseline) = (&self.store, &self.project, self.baseline_of(id)?);
        let mut moment = Moment::of_baseline(&baseline);
        if baseline.left_out.is_some() {
            moment.files = Present::of(store, project, &baseline)?.before.save(store)?;
        }
        differences(store, project, &moment)
    }

    fn plan(&self, options: UndoOptions) -> Result<(Plan, Offer)> {
        let (store, project) = (&self.store, &self.project);
        let latest = store.latest_of_any_lock::<Checkpoint>()?;
        let goal = goal(options, latest.as_ref())?;
        let is_same = |other: Goal| Goal { keep_untracked: goal.keep_untracked, ..other } == goal;
        let resumed = latest.filter(|row| row.unfinished.is_some_and(is_same) && row.after.is_some());
        let Course { lock, baseline, spans, name } = self.course(goal, resumed.as_ref())?;

        let mut losses = resumed.as_ref().map(|row| row.losses.clone()).unwrap_or_default();
        let only = (goal.violations && resumed.is_none()).then(|| self.broke_scope(lock, &mut losses)).transpose()?;
        let spans = spans.into_iter().map(|span| Closed::of(store, project, span)).collect::<Result<_>>()?;
        let task = Task { store, project, spans, keep_untracked: goal.keep_untracked, only };
        let (Draft { mut plan, contents }, [now, wanted]) = task.plan()?;
        plan.target = name;
        plan.losses.append(&mut losses);
        let of_lock = matches!(goal.target, Target::Baseline(_)) && !goal.to_baseline && resumed.is_none();
        if !plan.steps.is_empty() {
            plan.conflicts.extend(doubts::of(&task, of_lock.then_some(lock))?);
        }
        if of_lock && task.spans.iter().all(|span| span.doer != Doer::Anyone) {
            self.name_what_stays(lock, &task, &mut plan)?;
        }

        if options.dry_run || !plan.conflicts.is_empty() && !options.force {
            return Ok((plan, Offer::default()));
        }
        let unfinished = (!plan.steps.is_empty()).then_some(goal);
        let saved = match resumed.filter(|_| plan.conflicts.is_empty()) {
            // Its checkpoint holds all that is still to go, so both are taken back as one.
            Some(mut first) => {
                first.unfinished = unfinished;
                store.update(&first)?;
                Some(first)
            }
            None if plan.steps.is_empty() => None,
            None => {
                let (after, losses) = (Some(wanted), plan.losses.clone());
                Some(store.add(lock, Checkpoint { after, baseline, unfinished, losses, ..Checkpoint::of(now) })?)
            }
        };
        Ok((plan, Offer { contents, saved, ..Offer::default() }))
    }

    fn course(&self, goal: Goal, resumed: Option<&Row<Checkpoint>>) -> Result<Course> {
        if let Some((row, planned)) = resumed.and_then(|row| Some((row, row.after.clone()?))) {
            let after = Some(row.before.clone());
            let spans = vec![Span { before: planned, after, doer: Doer::Undo, deleted_of_owners: Vec::new() }];
            let name = format!("what the undo of {} did not get to", row.before.at);
            return Ok(Course { lock: row.lock, baseline: row.baseline, spans, name });
        }
        match goal.target {
            Target::Baseline(id) => {
                let row = self.baseline_of(id)?;
                let spans = if goal.to_baseline { vec![Span::since(&row)] } else { Span::of_work(&self.store, &row)? };
                let what = if goal.violations { "what broke scope" } else { "what changed" };
                let name = match spans[0].doer {
                    Doer::Anyone => format!("{what} since the baseline of {id} ({})", row.captured_at),
                    _ => format!("{what} in the runs of {id}"),
                };
                Ok(Course { lock: id, baseline: Some(row.id), spans, name })
            }
            Target::Checkpoint(id) => {
                let row = self.store.row::<Checkpoint>(id)?.context(Refusal::damaged("a checkpoint is missing"))?;
                let (lock, baseline, span) = (row.lock, row.baseline, Span::of(row.record));
                let name = match span.doer {
                    Doer::Work { .. } | Doer::WorkOrLater => format!("the last run of {lock} ({})", span.before.at),
                    Doer::Undo => format!("the last undo ({})", span.before.at),
                    Doer::Anyone => format!("what changed since checkpoint {id} ({})", span.before.at),
                };
                Ok(Course { lock, baseline, spans: vec![span], name })
            }
        }
    }

    /// Names the files that differ from the baseline and that no run changed.
    fn name_what_stays(&self, id: LockId, task: &Task, plan: &mut Plan) -> Result<()> {
        let touched: BTreeSet<&RepoPath> = plan.steps.iter().map(|step| &step.path).collect();
        let stays = |(path, was, _): &Difference| {
            let is_asked = task.only.as_ref().is_none_or(|only| only.contains(path));
            let would_go = was.is_some() || !task.keep_untracked;
            is_asked && would_go && !touched.contains(path) && path.file_name() != b".git"
        };
        let paths = some_of(self.differences_from_baseline(id)?.into_iter().filter(stays).map(|it| it.0));
        if !paths.is_empty() {
            let list = if task.only.is_some() { &mut plan.losses } else { &mut plan.kept };
            list.push(format!("{paths}: changed outside the runs of {id}; --to-baseline takes that back too"));
        }
        Ok(())
    }

    /// With whether the last run was allowed to leave the budget.
    fn scope(&self, baseline: &Row<Baseline>) -> Result<(Scope, bool)> {
        let (store, project, id) = (&self.store, &self.project, baseline.lock);
        let (case, attempts) = (Case::load(store, project, id)?, crate::records::life::attempts(store, id)?.1);
        let present = &Present::of(store, project, baseline)?;
        let comparison = Comparison { store, project, case: &case, baseline, present, attempts: &attempts };
        Ok((comparison.scope()?, attempts.last().is_some_and(|attempt| attempt.allow_expand)))
    }

    fn ignored_work(&self, id: LockId) -> Result<Vec<RepoPath>> {
        let Some(baseline) = self.store.latest(id)? else { return Ok(Vec::new()) };
        Ok(self.scope(&baseline)?.0.ignored_work)
    }

    fn broke_scope(&self, id: LockId, losses: &mut Vec<String>) -> Result<BTreeSet<RepoPath>> {
        let ((scope, waived), mut names) = (self.scope(&self.baseline_of(id)?)?, BTreeSet::new());
        for change in scope.changed {
            if change.class == ChangeClass::Denied || change.class == ChangeClass::OutOfBudget && !waived {
                if change.layers.iter().any(|layer| *layer != Layer::Tree) {
                    losses
                        .push(format!("{} is also staged or committed; `cdir undo {id}` takes that back", change.path));
                }
                names.insert(change.path);
            }
        }
        let in_git = scope.violations.iter().filter(|violation| violation.rule == Rule::Lost);
        losses.extend(in_git.map(|violation| format!("{}; `cdir undo {id}` takes that back", violation.text)));
        let prefix = self.project.prefix();
        let paths = scope.paths.into_iter().filter(|path| names.contains(&path.relative_to(&prefix).to_string()));
        Ok(paths.chain(scope.deleted).collect())
    }
}

/// A bare undo takes back the `latest` checkpoint's span, unless the undo that took it was cut short: then it finishes that.
fn goal(options: UndoOptions, latest: Option<&Row<Checkpoint>>) -> Result<Goal> {
    let UndoOptions { id, violations, keep_untracked, to_baseline, .. } = options;
    let of_lock = latest.filter(|row| row.lock != NO_LOCK && (violations || to_baseline || row.took_baseline()));
    let target = match id.or(of_lock.map(|row| row.lock)) {
        Some(id) => Target::Baseline(id),
        None => {
            let flag = if violations { "--violations" } else { "--to-baseline" };
            ensure!(!violations && !to_baseline, "{flag} needs a lock; name one, as in `cdir undo IL-0001`");
            let row = latest.context("there is no checkpoint; `cdir checkpoint` and every run take one")?;
            if let Some(goal) = row.unfinished {
                return Ok(Goal { keep_untracked: keep_untracked || goal.keep_untracked, ..goal });
            }
            Target::Checkpoint(row.id)
        }
    };
    Ok(Goal { target, violations, keep_untracked, to_baseline })
}
