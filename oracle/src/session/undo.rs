//! The requests about checkpoints, undo, diffs and the store's size.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use cdir_policies::{LockId, RepoPath};
use cdir_protocol::undo::{Ask, Plan, Told, Wish};
use cdir_protocol::{ChangeClass, Layer};
use serde_json::json;

use super::Session;
use crate::baseline::Baseline;
use crate::case::Case;
use crate::git::control;
use crate::hash::Hash;
use crate::ladder;
use crate::scope::Inquiry;
use crate::store::Row;
use crate::undo::{self, Checkpoint, Difference, Goal, Target, Way, patch};

/// Stands in the records for a checkpoint that belongs to no lock.
const NO_LOCK: LockId = LockId(0);
const PART: u64 = 1 << 20;

/// The only content that the supervisor can ask for, so that no request reaches a held-out test.
#[derive(Default)]
pub(super) struct Offer {
    /// What the open undo saved.
    saved: Option<Row<Checkpoint>>,
    contents: Vec<Option<Hash>>,
    reading: Option<(usize, Box<dyn Read>)>,
    differences: Vec<Difference>,
}

impl Session {
    pub(super) fn undo(&mut self, ask: Ask) -> Result<Told> {
        self.claim_tree()?;
        match ask {
            Ask::Checkpoint(id) => self.checkpoint(id).map(Told::Notes),
            Ask::Plan(wish) => self.plan(wish).map(Told::Plan),
            Ask::Content(step) => self.content(step).map(Told::Bytes),
            Ask::Applied(steps) => {
                let (mut saved, planned) =
                    (self.offer.saved.take().context("no undo is open")?, self.offer.contents.len());
                saved.unfinished = saved.unfinished.filter(|_| steps < planned);
                self.store.update(&saved)?;
                self.store.log(saved.lock, "undo", json!({ "steps": steps, "planned": planned }))?;
                Ok(Told::Notes(Vec::new()))
            }
            Ask::Diff(id) => {
                let target = Checkpoint::of_baseline(&self.baseline_of(id)?.record);
                let now = target.survey(&self.store, &self.project)?;
                self.offer.differences = undo::differences(&self.store, &self.project, &target, &now)?;
                Ok(Told::Files(self.offer.differences.len()))
            }
            Ask::Patch(file) => {
                let (path, was, is) = self.offer.differences.get(file).context("the diff has no such file")?;
                patch::of(&self.store, path, *was, *is).map(Told::Bytes)
            }
            Ask::Sweep { dry_run } => self.store.sweep(dry_run),
        }
    }

    fn baseline_of(&self, id: LockId) -> Result<Row<Baseline>> {
        let baseline = self.store.latest(id)?;
        baseline.with_context(|| format!("{id} has no baseline; its first run or `cdir checkpoint {id}` takes one"))
    }

    fn checkpoint(&mut self, id: Option<LockId>) -> Result<Vec<String>> {
        self.ensure_settled()?;
        let (store, project) = (&self.store, &self.project);
        let (mut notes, mut watch) = (Vec::new(), Vec::new());
        if let Some(id) = id {
            let case = Case::load(store, project, id)?;
            if let Some(baseline) = store.latest::<Baseline>(id)? {
                notes.push(format!("{id} keeps its baseline of {}", baseline.captured_at));
                watch = baseline.record.watch;
            } else {
                case.ensure_unedited(project)?;
                crate::first_baseline::ensure_allowed(project, &case, &self.users_ignores)?;
                crate::consent::ensure_nothing_is_shed(store, project, &case)?;
                let (mut baseline, present) = Baseline::take(store, project, &case, &self.users_ignores)?;
                if ladder::runs_probes(store, project, &case, &present.tree.files)? {
                    baseline.copy_extras(store, project, &present.tree)?;
                }
                baseline.control = Some(control::scan(store, project, present.tree.repositories())?.save(store)?);
                store.log(id, "baseline", json!({ "files": baseline.files, "head": baseline.refs.head }))?;
                notes.push(format!("took the baseline of {id}"));
                notes.extend(baseline.notes.clone());
                baseline
                    .notes
                    .push("a checkpoint took the baseline; any work outside `cdir run` had no sandbox".into());
                watch = store.add(id, baseline)?.record.watch;
            }
        } else {
            let git = crate::git::Git::of(project)?;
            ensure!(git.head()?.is_some(), "this repository has no commit yet; make a first commit, then try again");
        }
        let taken = store.add(id.unwrap_or(NO_LOCK), Checkpoint::take(store, project, &self.users_ignores, &watch)?)?;
        store.log(taken.lock, "checkpoint", json!({ "files": taken.files }))?;
        notes.insert(0, format!("took checkpoint {} at {}", taken.id, taken.at));
        Ok(notes)
    }

    fn plan(&mut self, wish: Wish) -> Result<Plan> {
        let (store, project, mut way) = (&self.store, &self.project, Way::default());
        let latest = store.latest_of_any_lock::<Checkpoint>()?;
        let goal = goal(wish, latest.as_ref())?;
        let (lock, target, name) = match goal.target {
            Target::Baseline(id) => {
                (id, Checkpoint::of_baseline(&self.baseline_of(id)?.record), format!("the baseline of {id}"))
            }
            Target::Checkpoint(id) => {
                let row = store.row::<Checkpoint>(id)?.context("cdir's state is damaged: a checkpoint is missing")?;
                let undo =
                    if row.undid.is_empty() && row.moved.is_empty() { "" } else { ", from before the last undo" };
                (row.lock, row.record, format!("checkpoint {}{undo}", row.id))
            }
        };
        way.plan.target = format!("{name} ({})", target.at);

        let tree = target.survey(store, project)?;
        let now = Checkpoint::of_tree(store, project, &tree, &target.watch, target.ignore_rules)?;
        let mut differences = undo::differences(store, project, &target, &tree)?;
        if goal.violations {
            let broke_scope = self.broke_scope(lock, &mut way.plan)?;
            differences.retain(|(path, ..)| broke_scope.contains(path));
            way.plan.target = format!("the files that broke scope to {}", way.plan.target);
        }
        undo::plan_files(project, &differences, goal.keep_untracked, &mut way)?;
        if !goal.violations {
            undo::plan_git(store, project, &target, &now, &mut way)?;
        }
        let unfinished = (!way.plan.steps.is_empty()).then_some(goal);
        let mut record = Checkpoint { undid: way.files, moved: way.refs, unfinished, ..now };
        let saved = match latest.filter(|row| row.unfinished.is_some()) {
            _ if wish.dry_run => None,
            Some(first) => {
                record.absorb(store, project, &first, &way.plan.steps)?;
                let row = Row { record, ..first };
                store.update(&row)?;
                Some(row)
            }
            None => unfinished.map(|_| store.add(lock, record)).transpose()?,
        };
        self.offer =
            Offer { contents: saved.as_ref().map_or_else(Vec::new, |_| way.contents), saved, ..Offer::default() };
        Ok(way.plan)
    }

    fn broke_scope(&self, id: LockId, plan: &mut Plan) -> Result<BTreeSet<RepoPath>> {
        let (store, project, baseline) = (&self.store, &self.project, self.baseline_of(id)?);
        let (case, attempts) = (Case::load(store, project, id)?, crate::life::attempts(store, id)?.1);
        let present = &baseline.survey(store, project)?;
        let inquiry = Inquiry { store, project, case: &case, baseline: &baseline, present, attempts: &attempts };
        let (scope, mut names) = (inquiry.scope()?, BTreeSet::new());
        let waived = attempts.last().is_some_and(|attempt| attempt.allow_expand);
        for change in scope.changed {
            if change.class == ChangeClass::Denied || change.class == ChangeClass::OutOfBudget && !waived {
                if change.layers.iter().any(|layer| *layer != Layer::Tree) {
                    let path = &change.path;
                    plan.losses.push(format!("{path} is also staged or committed; `cdir undo {id}` takes that back"));
                }
                names.insert(change.path);
            }
        }
        let prefix = project.prefix();
        Ok(scope.paths.into_iter().filter(|path| names.contains(&path.relative_to(&prefix).to_string())).collect())
    }

    fn content(&mut self, step: usize) -> Result<Vec<u8>> {
        let hash = self.offer.contents.get(step).copied().flatten().context("that step writes nothing")?;
        let mut reader = match self.offer.reading.take() {
            Some((begun, reader)) if begun == step => reader,
            _ => self.store.reader(hash)?,
        };
        let mut part = Vec::new();
        if reader.by_ref().take(PART).read_to_end(&mut part)? > 0 {
            self.offer.reading = Some((step, reader));
        }
        Ok(part)
    }
}

/// A bare undo returns to the `latest` checkpoint, unless the undo that took it was cut short: then it finishes that.
fn goal(Wish { id, violations, keep_untracked, .. }: Wish, latest: Option<&Row<Checkpoint>>) -> Result<Goal> {
    let target = match id.or(latest.map(|row| row.lock).filter(|lock| violations && *lock != NO_LOCK)) {
        Some(id) => Target::Baseline(id),
        None => {
            ensure!(!violations, "--violations needs a lock; name one, as in `cdir undo IL-0001`");
            let row = latest.context("there is no checkpoint; `cdir checkpoint` and every run take one")?;
            if let Some(goal) = row.unfinished {
                return Ok(Goal { keep_untracked: keep_untracked || goal.keep_untracked, ..goal });
            }
            Target::Checkpoint(row.id)
        }
    };
    Ok(Goal { target, violations, keep_untracked })
}
