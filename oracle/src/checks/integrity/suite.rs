//! The lock's test command, and one run of it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use cdir_languages::HARNESS;
use cdir_languages::results::{Note, Outcome, Recorded, Results, Selection, TestId};
use cdir_policies::checks::Turns;
use cdir_policies::{Glob, RepoPath};
use cdir_protocol::{Claim, Item, Source, Step};
use serde::{Deserialize, Serialize};
use serde_with::{As, Same, Seq};

use super::steps::Steps;
use crate::checks::{setup, tests_pass};
use crate::records::{Case, settle};
use crate::store::Snapshot;
use crate::workspace::probe::{NOT_FOUND, TIMEOUT_ADVICE};
use crate::workspace::{Holding, OfBaseline, Phase, Side, Workspace};

/// Why the command runs, which decides how it is reported.
#[derive(Clone)]
pub enum Purpose {
    VerifyCommand,
    /// A required check of this name.
    Check(String),
    /// A `tests-pass` promise. The work's files may call for another command than the baseline's.
    Promise {
        claim: Claim,
        glob: Glob,
        own_command: String,
        has_baseline: bool,
    },
}

#[derive(Clone)]
pub struct Suite {
    pub command: String,
    pub timeout: Duration,
    result_files: Vec<String>,
    pub(super) purpose: Purpose,
    pub(super) steps: Steps,
    pub(super) turns: Option<Turns>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    /// `None` if it ran out of time.
    pub exit_code: Option<i32>,
    // JSON's keys can only be text.
    #[serde(with = "As::<Seq<(Same, Same)>>")]
    pub results: Results,
    /// A runner whose results cdir reads was started.
    pub reached_runner: bool,
    pub tail: Option<String>,
    pub duration_ms: u64,
    pub steps: Vec<Step>,
    /// The source files that it wrote to or removed.
    pub rewritten: BTreeSet<RepoPath>,
    /// See [`setup::clues`].
    #[serde(default)]
    pub clues: Vec<String>,
    /// A refresh command failed, so the command never ran.
    #[serde(default)]
    pub is_unprepared: bool,
    /// What marked code noted.
    #[serde(skip)]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub calls: BTreeSet<String>,
}

impl Suite {
    pub fn of(case: &Case, timeout_ms: Option<u64>) -> Option<Self> {
        let command = case.lock.verify_command.clone().filter(|command| !command.trim().is_empty())?;
        let (steps, result_files) = (Steps::of(&command, case.checks.as_ref()), case.tests.result_files.clone());
        Some(Self { steps, result_files, ..Self::new(case, command, timeout_ms, Purpose::VerifyCommand) })
    }

    pub fn new(case: &Case, command: String, timeout_ms: Option<u64>, purpose: Purpose) -> Self {
        let turns = case.checks.as_ref().and_then(|checks| checks.turns.clone());
        // A command that holds the prefix itself would wait for the turn that cdir holds.
        let turns = turns.filter(|turns| !matches!(purpose, Purpose::Promise { .. }) && !turns.is_in(&command));
        let timeout = case.timeout(timeout_ms);
        Self { command, timeout, result_files: Vec::new(), purpose, steps: Steps::default(), turns }
    }

    pub fn takes_turns(&self) -> bool {
        self.turns.is_some()
    }

    /// With the time that a flip gets. A wrong expected value can make a test wait for ever.
    pub(super) fn hurried(&self, usual: &[&Run]) -> Self {
        let longest = usual.iter().map(|run| run.duration_ms).max().unwrap_or_default();
        self.within(Duration::from_millis(3 * longest + 5000))
    }

    pub(super) fn within(&self, time: Duration) -> Self {
        Self { timeout: self.timeout.min(time), ..self.clone() }
    }

    /// What the report says about the command itself.
    pub(super) fn claim(&self) -> Claim {
        let subject = match &self.purpose {
            Purpose::VerifyCommand => {
                format!("verifyCommand · {}", self.steps.subject().as_ref().unwrap_or(&self.command))
            }
            Purpose::Check(name) => format!("check · {name}"),
            Purpose::Promise { claim, .. } => return claim.clone(),
        };
        Claim::new(Source::VerifyCommand, subject)
    }

    /// What the owner said that the command writes its results to.
    pub(super) fn declared_results(&self) -> Option<String> {
        self.result_files.first().map(|file| format!("a runner that writes {file}"))
    }

    /// The same for another command.
    pub(super) fn running(&self, command: String) -> Self {
        Self { command, steps: Steps::default(), ..self.clone() }
    }

    /// The suite for the work's own tests.
    pub(super) fn own(&self) -> Self {
        match &self.purpose {
            Purpose::Promise { own_command, .. } => Self { command: own_command.clone(), ..self.clone() },
            _ => self.clone(),
        }
    }

    /// The suite for a replay of `files`. A promise's command names each file, so it must name none that is gone. It
    /// takes only those that `may_run`.
    pub(super) fn for_replay(&self, root: &RepoPath, files: &Snapshot, may_run: impl Fn(&RepoPath) -> bool) -> Self {
        let Purpose::Promise { glob, .. } = &self.purpose else { return self.clone() };
        let files = files.iter().filter(|(path, _)| may_run(path) || !HARNESS.is_source(path));
        let command = match tests_pass::command(glob, root, &files.collect()) {
            // With no file left, the inventory decides.
            Ok(command) => command.unwrap_or_else(|| "true".into()),
            Err(_) => self.command.clone(),
        };
        Self { command, ..self.clone() }
    }

    pub fn run(&self, holding: &mut Holding<impl Phase>, selection: Selection) -> Result<Run> {
        let script = self.steps.script();
        let command = script.as_ref().unwrap_or(&self.command);
        let (probed, Recorded { results, reached, notes, calls }) =
            holding.run_tests(command, self.timeout, selection, &self.result_files)?;
        Ok(Run {
            rewritten: holding.rewritten(holding.sources()),
            exit_code: probed.exit_code,
            results,
            notes,
            calls,
            reached_runner: reached,
            steps: self.steps.outcomes(&probed.output, probed.exit_code),
            tail: probed.tail(),
            clues: if probed.exit_code == Some(0) { Vec::new() } else { setup::clues(&probed.output) },
            is_unprepared: probed.is_unprepared,
            duration_ms: probed.duration.as_millis() as u64,
        })
    }

    /// The baseline's first run, made while the work runs. Without namespaces the work could spoil it, through a
    /// file's mode or a port, and so shed the inventory. A run that failed to load its tests is then not kept.
    pub fn warm_up(&self, workspace: &mut Workspace, baseline: &Side<OfBaseline>) -> Result<Run> {
        if self.turns.is_some() {
            // The turn is taken only for the judging, which then makes this run.
            return Ok(Run::default());
        }
        let apart = workspace.tier == cdir_runner::Tier::Namespaces;
        self.sample(workspace, baseline, 0, |run| apart || run.loaded())
    }

    /// The baseline's first or second run. Each is made once, and also warms the mirror's caches.
    pub fn on_baseline(&self, workspace: &mut Workspace, baseline: &Side<OfBaseline>, sample: u8) -> Result<Run> {
        self.sample(workspace, baseline, sample, |_| true)
    }

    fn sample(
        &self,
        workspace: &mut Workspace,
        baseline: &Side<OfBaseline>,
        sample: u8,
        keep: impl Fn(&Run) -> bool,
    ) -> Result<Run> {
        let name = format!("{sample} {} {:?} {}", baseline.digest, self.result_files, self.command);
        let holding = &mut workspace.holding(baseline);
        let cached: Option<Run> = holding.recall(&name)?;
        // A run that timed out says nothing about a longer timeout.
        let is_usable = |run: &Run| run.exit_code.is_some() || u128::from(run.duration_ms) >= self.timeout.as_millis();
        if let Some(run) = cached.filter(is_usable) {
            return Ok(run);
        }
        let run = self.run(holding, Selection::All)?;
        if keep(&run) {
            holding.remember(&name, &run, run.loaded())?;
        }
        Ok(run)
    }

    pub(super) fn timed_out(&self, claim: Claim, case: &Case) -> Item {
        let cause = format!("timed out after {} ms; {TIMEOUT_ADVICE}", self.timeout.as_millis());
        claim.unknown(cause, settle::with_more_time(case, self.timeout))
    }
}

impl Run {
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &TestId> {
        self.results.iter().filter(move |(_, found)| **found == outcome).map(|(test, _)| test)
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestId> {
        self.with(Outcome::Failed).chain(self.with(Outcome::Broken))
    }

    pub fn passed(&self, test: &TestId) -> bool {
        self.results.get(test) == Some(&Outcome::Passed)
    }

    pub fn failed(&self, test: &TestId) -> bool {
        self.results.get(test).is_some_and(|outcome| outcome.is_failure())
    }

    /// The tests that passed or failed.
    pub fn ran(&self) -> impl Iterator<Item = &TestId> {
        self.with(Outcome::Passed).chain(self.with(Outcome::Failed))
    }

    pub fn ran_tests(&self) -> bool {
        self.ran().next().is_some()
    }

    /// It ran to its end, and nothing kept its tests from starting. A plain script that fails does not show that.
    pub fn loaded(&self) -> bool {
        self.exit_code == Some(0)
            || self.exit_code.is_some() && self.ran_tests() && self.with(Outcome::Broken).next().is_none()
    }

    /// It passes where `other` does not, or passes more tests.
    pub fn is_better_than(&self, other: &Self) -> bool {
        let standing = |run: &Self| (run.exit_code == Some(0), run.with(Outcome::Passed).count(), run.loaded());
        self.exit_code.is_some() && standing(self) > standing(other)
    }

    /// The shell found no such program, or could not start it.
    pub fn could_not_start(&self) -> bool {
        matches!(self.exit_code, Some(126 | NOT_FOUND)) && self.results.is_empty()
    }

    /// Files and targets whose tests began and did not end.
    pub fn unfinished(&self) -> impl Iterator<Item = &TestId> {
        self.results.keys().filter(|test| test.is_unfinished())
    }

    /// A run that timed out did not exit.
    pub fn exited_with_error(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }

    /// It exited with an error for which no test is to blame.
    pub fn failed_outside_tests(&self) -> bool {
        self.exited_with_error() && self.failures().next().is_none()
    }
}
