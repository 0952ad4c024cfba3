//! Ways to a sooner answer from a slow command. None spares passing work a single test.

use std::time::{Duration, Instant};

use anyhow::Result;
use cdir_languages::results::{Outcome, Selection, TestId};

use super::flip::Flipping;
use super::inventory::Trouble;
use super::suite::{Run, Suite};
use super::trial::Trial;
use super::{Diff, Tests};
use crate::store::Snapshot;
use crate::workspace::{Beside, Holding, OfWork, Workspace};

/// From this length on, the affected tests of a suite run first.
const LONG: Duration = Duration::from_secs(20);
/// The share of the suite's time that they get.
const FIRST_SHARE: f64 = 0.12;
/// From this length on, the work's own tests run beside the replay.
const WORTH_A_MIRROR: Duration = Duration::from_secs(5);
/// A command that takes this long over one test, and half its usual time, mostly starts up. Its flip runs beside the replay.
const SLOW_START: Duration = Duration::from_secs(3);

/// The run in the second mirror, which was started beside the replay.
pub enum Ahead {
    OwnTests(Beside<Run>),
    Flip(Flipping, Beside<Run>),
}

impl Tests<'_> {
    /// Old tests that fail twice on the work, and pass on the baseline when they are run in the same way.
    pub(super) fn first_failures(&self, workspace: &mut Workspace, diff: Diff) -> Result<Option<Trial>> {
        let usual = self.usual_duration()?;
        // The work's harness must not get at a server before the replay does.
        if usual < LONG || !workspace.keeps_probes_apart() || self.suite.command != self.own_suite.command {
            return Ok(None);
        }
        let time = usual.mul_f64(FIRST_SHARE);
        let run = |workspace: &mut Workspace, tests: &[TestId], time| {
            self.suite.within(time).run(&mut workspace.holding(&self.trees.work).afresh(), Selection::Only(tests))
        };
        let failing = |run: &Run, among: &[TestId]| {
            Vec::from_iter(among.iter().filter(|test| run.results.get(test) == Some(&Outcome::Failed)).cloned())
        };
        let (groups, started) = (self.affected(diff)?, Instant::now());
        let mut failed = Vec::new();
        for group in groups.iter().filter(|group| !group.is_empty()) {
            let left = time.saturating_sub(started.elapsed());
            if failed.is_empty() && !left.is_zero() {
                workspace.progress("running the tests that the change affects");
                failed = failing(&run(workspace, group, left)?, group);
            }
        }
        let (Some(baseline), Some(first)) = (&self.trees.baseline, failed.first()) else { return Ok(None) };

        workspace.progress(&format!("{first} fails; running it again, in case it is flaky"));
        let (suite, tests) = (self.suite.within(2 * time), failed.clone());
        let once_more = move |mut holding: Holding<OfWork>| suite.run(&mut holding, Selection::Only(&tests));
        let beside = if self.suite.takes_turns() { None } else { workspace.beside(&self.trees.work, once_more)? };
        // A test may need those that run before it.
        let what = format!("only {failed:?} {} {}", baseline.digest, self.suite.command);
        let alone = |holding: &mut _| self.suite.within(2 * time).run(holding, Selection::Only(&failed));
        let control = workspace.holding(baseline).remembered(&what, alone, Run::loaded)?;
        let again = beside.and_then(Beside::wait).map_or_else(|| run(workspace, &failed, 2 * time), Ok)?;
        if !again.exited_with_error() {
            return Ok(None);
        }
        let regressed = failing(&again, &failed).into_iter().filter(|test| control.passed(test));
        let trouble = |test| Trouble { test, before: Some(Outcome::Passed), now: Some(Outcome::Failed) };
        let troubles = Vec::from_iter(regressed.map(trouble));
        Ok((!troubles.is_empty()).then(|| Trial { run: again, troubles, ..Trial::default() }))
    }

    /// Starts the whole of the work's own tests in a second mirror, where that is safe and pays.
    pub(super) fn start_own_run(&self, workspace: &mut Workspace) -> Result<()> {
        let usual = self.usual_duration()?;
        let mut ahead = self.ahead.borrow_mut();
        if usual >= WORTH_A_MIRROR && self.may_run_twice(usual) && !matches!(*ahead, Some(Ahead::OwnTests(_))) {
            // This waits until the mirror is free.
            *ahead = None;
            let suite = self.own_suite.clone();
            let run = move |mut holding: Holding<OfWork>| suite.run(&mut holding, Selection::All);
            *ahead = workspace.beside(&self.trees.work, run)?.map(Ahead::OwnTests);
        }
        Ok(())
    }

    /// The first run of the work's own tests, if it has been started.
    pub(super) fn own_run_ahead(&self) -> Option<Run> {
        let Ahead::OwnTests(run) = self.ahead.take()? else { return None };
        run.wait()
    }

    /// Starts the flip that a green replay of `files` is likely to call for, on the same terms as the own run.
    pub(super) fn start_flip(&self, workspace: &mut Workspace, diff: Diff, files: &Snapshot) -> Result<()> {
        let usual = self.usual_duration()?;
        let last = Duration::from_millis(self.store.cached_json(&self.flip_duration_name())?.unwrap_or_default());
        let pays = last >= SLOW_START && 2 * last >= usual && diff.edits.iter().any(|edit| edit.role.may_be_product());
        if pays
            && self.trees.flips
            && self.may_run_twice(usual)
            && self.ahead.borrow().is_none()
            && let Some(flipping) = self.likely_flip(diff, files)?
        {
            let (suite, its) = (self.own_suite.hurried(&[&self.before]), flipping.clone());
            let run = workspace.beside(&self.trees.work, move |holding| its.run(&suite, holding))?;
            self.ahead.replace(run.map(|run| Ahead::Flip(flipping, run)));
        }
        Ok(())
    }

    /// A run that was started ahead counts only if it is this very one, and got through its test.
    pub(super) fn run_flipped(&self, workspace: &mut Workspace, suite: &Suite, flipping: Flipping) -> Result<Run> {
        let ahead = match self.ahead.borrow_mut().take_if(|ahead| matches!(ahead, Ahead::Flip(..))) {
            Some(Ahead::Flip(its, run)) if its == flipping && suite.command == self.own_suite.command => run.wait(),
            _ => None,
        };
        let ended = ahead.filter(|run| run.exit_code.is_some() && run.ran().any(|test| *test == flipping.test));
        let run = ended.map_or_else(|| flipping.run(suite, workspace.holding(&self.trees.work)), Ok)?;
        self.store.cache(&self.flip_duration_name(), &serde_json::to_vec(&run.duration_ms)?)?;
        Ok(run)
    }

    /// Side by side, each run may take twice as long.
    fn may_run_twice(&self, usual: Duration) -> bool {
        3 * usual <= self.suite.timeout && !self.suite.takes_turns()
    }

    pub(super) fn note_duration(&self, green: &Run) -> Result<()> {
        self.store.cache(&self.duration_name(), &serde_json::to_vec(&green.duration_ms)?)
    }

    /// The baseline's run may have been mostly a cold build.
    fn usual_duration(&self) -> Result<Duration> {
        let last: Option<u64> = self.store.cached_json(&self.duration_name())?;
        Ok(Duration::from_millis(self.before.duration_ms.min(last.unwrap_or(u64::MAX))))
    }

    fn duration_name(&self) -> String {
        format!("duration of {}", self.suite.command)
    }

    fn flip_duration_name(&self) -> String {
        format!("duration of a flip in {}", self.suite.command)
    }
}
