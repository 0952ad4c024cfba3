//! Runs the tests on edited copies of the work: within a budget of time, and once for the same bytes.

use std::time::{Duration, Instant};

use anyhow::Result;
use cdir_languages::results::{Note, Outcome, Selection, TestId};
use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

use super::super::Tests;
use super::super::suite::{Run, Suite};
use super::super::trial::Trial;
use super::passing::Passing;
use crate::store::{Entry, Hash, Snapshot};
use crate::workspace::Workspace;

const USUAL_SECONDS: u64 = 20;
/// Starting the runner is most of a suite this short, so choosing among its tests saves nothing.
const QUICK_MS: u64 = 2000;

/// Which tests to run.
#[derive(Clone, Copy, Serialize)]
pub enum Which<'a> {
    All,
    /// All, noting which test reaches which mark.
    Traced,
    Only(&'a [TestId]),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    Passed,
    /// A test that passes on the work failed, or the run did not end.
    Failed,
    /// It did not build or load, which says nothing of what the tests check.
    Broken,
}

#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub fate: Fate,
    pub notes: Vec<Note>,
    /// For each test that was watched.
    pub outcomes: Vec<Option<Outcome>>,
}

pub struct Prober<'p> {
    pub tests: &'p Tests<'p>,
    pub own: &'p Run,
    pub passing: Passing<'p>,
    pub notes: String,
    /// Code that was made wrong on purpose could harm a server of the owner's, so only a promise runs it there.
    pub may_break_code: bool,
    workspace: &'p mut Workspace,
    suite: Suite,
    excused: Vec<TestId>,
    /// `None` if there is no end to the time.
    deadline: Option<Instant>,
    has_run_suite: bool,
}

impl<'p> Prober<'p> {
    /// `None` if the user gives it no time.
    pub fn new(tests: &'p Tests, workspace: &'p mut Workspace, own: &'p Trial, is_promised: bool) -> Option<Self> {
        let seconds = std::env::var("CDIR_EVIDENCE_SECONDS").ok().and_then(|text| text.trim().parse::<u32>().ok());
        let time = Duration::from_secs(seconds.map_or(USUAL_SECONDS, u64::from));
        let enough = time.max(Duration::from_millis(own.run.duration_ms));
        (is_promised || !time.is_zero()).then(|| Self {
            tests,
            own: &own.run,
            passing: Passing::new(own.run.with(Outcome::Passed)),
            notes: workspace.notes_file(),
            may_break_code: is_promised || !workspace.shares_servers(),
            workspace,
            suite: tests.own_suite.hurried(&[&tests.before, &own.run]),
            excused: own.excused_tests(),
            deadline: (!is_promised).then(|| Instant::now() + enough),
            has_run_suite: false,
        })
    }

    /// Whether running only some tests is worth it, and can be done.
    pub fn selects(&self) -> bool {
        self.own.duration_ms > QUICK_MS && self.own.ran_tests()
    }

    /// Whether a run of the suite would leave less time than it took.
    pub fn is_short_of_time(&self) -> bool {
        self.time_left().is_some_and(|left| left < 2 * Duration::from_millis(self.own.duration_ms))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_some_and(|left| left.is_zero())
    }

    pub fn is_binding(&self) -> bool {
        self.deadline.is_none()
    }

    fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// A copy of the work's files, to [`Self::write`] in.
    pub fn work(&self) -> Snapshot {
        self.tests.trees.work.files.clone()
    }

    pub fn write(&self, files: &mut Snapshot, path: &RepoPath, text: &str) -> Result<()> {
        let content = Entry::file(self.tests.store, text.as_bytes())?;
        files.set(path, Some(Entry { mode: files.get(path).map_or(content.mode, |old| old.mode), ..content }));
        Ok(())
    }

    /// `None` if that does not fit into the time. A traced run always does, if it is the first of the whole suite.
    pub fn run(&mut self, doing: &str, files: &Snapshot, which: Which, watched: &[&TestId]) -> Result<Option<Seen>> {
        let Tests { store, trees, .. } = self.tests;
        let bytes = (trees.work.digest, files.hash());
        let what = (&self.suite.command, bytes, which, watched, self.own.results.len());
        let name = format!("evidence {} {}", env!("CARGO_PKG_VERSION"), Hash::of(serde_json::to_vec(&what)?));
        if let Some(seen) = store.cached_json(&name)? {
            return Ok(Some(seen));
        }
        let (selection, is_whole) = match which {
            Which::All => (Selection::Except(&self.excused), true),
            Which::Traced => (Selection::Traced(&self.excused), true),
            Which::Only(tests) => (Selection::Only(tests), false),
        };
        let mut suite = self.suite.clone();
        let is_granted = !self.has_run_suite && matches!(which, Which::Traced);
        if let Some(left) = self.time_left().filter(|_| !is_granted) {
            if left <= Duration::from_millis(if is_whole { self.own.duration_ms } else { 0 }) {
                return Ok(None);
            }
            suite.timeout = suite.timeout.min(left);
        }
        self.has_run_suite |= is_whole;
        self.workspace.progress(doing);
        let run = suite.run(&mut self.workspace.holding(&trees.work).with_sources(files), selection)?;
        let fate = match run.exit_code {
            None if suite.timeout < self.suite.timeout => return Ok(None),
            None => Fate::Failed,
            // A selection that missed its tests shows nothing.
            Some(0) if !is_whole && !run.ran_tests() => Fate::Broken,
            Some(0) => Fate::Passed,
            _ if run.with(Outcome::Failed).any(|test| self.own.passed(test)) => Fate::Failed,
            // A plain script has only its exit code.
            _ if !self.own.ran_tests() && !run.is_unprepared => Fate::Failed,
            _ => Fate::Broken,
        };
        let outcomes = watched.iter().map(|test| run.results.get(test).copied()).collect();
        let seen = Seen { fate, notes: run.notes, outcomes };
        if run.exit_code.is_some() {
            store.cache(&name, &serde_json::to_vec(&seen)?)?;
        }
        Ok(Some(seen))
    }
}
