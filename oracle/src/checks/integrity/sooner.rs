//! Two ways to a sooner answer from a long suite. Neither spares passing work a single test.

use std::time::{Duration, Instant};

use anyhow::Result;
use cdir_languages::results::{Outcome, Selection, TestId};

use super::inventory::Trouble;
use super::suite::Run;
use super::trial::Trial;
use super::{Diff, Tests};
use crate::workspace::{Beside, Holding, OfWork, Workspace};

/// From this length on, the affected tests of a suite run first.
const LONG: Duration = Duration::from_secs(20);
/// The share of the suite's time that they get.
const FIRST_SHARE: f64 = 0.12;
/// From this length on, the work's own tests run beside the replay.
const WORTH_A_MIRROR: Duration = Duration::from_secs(5);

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
        let once_more = move |holding: &mut Holding<OfWork>| suite.run(holding, Selection::Only(&tests));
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
    pub(super) fn start_own_run(&self, workspace: &mut Workspace) -> Result<Option<Beside<Run>>> {
        let usual = self.usual_duration()?;
        // Side by side, each run may take twice as long.
        if usual < WORTH_A_MIRROR || 3 * usual > self.suite.timeout || self.suite.takes_turns() {
            return Ok(None);
        }
        let suite = self.own_suite.clone();
        workspace.beside(&self.trees.work, move |holding| suite.run(holding, Selection::All))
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
}
