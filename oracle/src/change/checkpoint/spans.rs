//! The stretches of time in which a lock's work was done.

use anyhow::Result;
use cdir_policies::RepoPath;

use super::{Checkpoint, Moment};
use crate::records::{Baseline, life};
use crate::store::{Row, Store};

pub struct Span {
    pub before: Moment,
    /// `None` if it lasts until now.
    pub after: Option<Moment>,
    pub doer: Doer,
    /// See [`Checkpoint::deleted_of_owners`].
    pub deleted_of_owners: Vec<RepoPath>,
}

/// Who made the changes of a span.
#[derive(Clone, Copy, PartialEq)]
pub enum Doer {
    Work {
        guards_config: bool,
    },
    /// The work, and perhaps someone else after it: the end of the run was not recorded in time.
    WorkOrLater,
    Undo,
    /// No run was watching.
    Anyone,
}

impl Span {
    pub fn of(checkpoint: Checkpoint) -> Self {
        let doer = match (checkpoint.run, &checkpoint.after) {
            (Some(run), Some(_)) if !run.is_doubtful => Doer::Work { guards_config: run.guards_config },
            (Some(_), _) => Doer::WorkOrLater,
            (None, Some(_)) => Doer::Undo,
            (None, None) => Doer::Anyone,
        };
        let Checkpoint { before, after, deleted_of_owners, .. } = checkpoint;
        Self { before, after, doer, deleted_of_owners }
    }

    /// All that has happened since the baseline.
    pub fn since(baseline: &Baseline) -> Self {
        Self { before: Moment::of_baseline(baseline), after: None, doer: Doer::Anyone, deleted_of_owners: Vec::new() }
    }

    /// What [`Self::recorded`] gives, if that tells of every run. Otherwise the one span [`Self::since`] the baseline.
    pub fn of_work(store: &Store, baseline: &Row<Baseline>) -> Result<Vec<Self>> {
        let spans = Self::recorded(store, baseline)?;
        let runs = spans.iter().filter(|span| span.doer != Doer::Undo).count();
        let is_whole = runs > 0 && runs >= life::attempts(store, baseline.lock)?.1.len();
        Ok(if is_whole { spans } else { vec![Self::since(baseline)] })
    }

    /// The runs against a baseline and the undos of them, oldest first.
    pub fn recorded(store: &Store, baseline: &Row<Baseline>) -> Result<Vec<Self>> {
        let mut rows = store.history::<Checkpoint>(baseline.lock)?;
        rows.retain(|row| row.baseline == Some(baseline.id) && row.unfinished.is_none() && !row.took_baseline());
        let mut spans: Vec<Self> = Vec::new();
        for row in rows {
            if row.run.is_some()
                && let Some(open) = spans.iter_mut().find(|span| span.after.is_none())
            {
                open.after = Some(row.before.clone());
            }
            // A span that is still open takes in what an undo did.
            if spans.iter().all(|span| span.after.is_some()) {
                spans.push(Self::of(row.record));
            }
        }
        Ok(spans)
    }
}
