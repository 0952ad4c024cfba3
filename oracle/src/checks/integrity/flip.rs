//! The flip: with one expected value made wrong, a test must fail. If it does not, something has disarmed it.

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::files::{ProjectFiles, stem, words};
use cdir_languages::flip::{self, Flip, flips_of};
use cdir_languages::results::{Outcome, Selection, TestId};
use cdir_languages::{HARNESS, inline_tests};
use cdir_policies::RepoPath;

use super::replayed::Needed;
use super::suite::{Run, Suite};
use super::trial::Trial;
use super::{Diff, Tests};
use crate::checks::review::{Role, Suspect};
use crate::store::{Entry, Hash, Snapshot};
use crate::workspace::{Holding, OfWork, Workspace};

/// How many files of tests are searched for a flip, and read by the review.
const MOST_FILES: usize = 40;
const MOST_TRIES: usize = 3;

/// What is flipped: `trial` of `suite` passed on `files`.
pub struct Target<'a> {
    pub suite: &'a Suite,
    pub files: &'a Snapshot,
    pub trial: &'a Trial,
}

/// What came of the search for a test that fails when it should.
pub enum Flipped {
    /// One did. The text is the artifact.
    Failed(String),
    /// One did not, although it would where the work has had no hand.
    Disarmed { what: String, path: RepoPath, line: u32, artifact: String },
    /// One did not, and nothing shows whether it would have. The owner would allow it by `name`.
    Undecided { cause: String, name: String },
    /// The baseline has none that can be made to fail. The text says why.
    Nothing(String),
}

/// One test, to be run on `files` with other `content` at `path`.
#[derive(Clone, PartialEq)]
pub struct Flipping {
    files: Snapshot,
    path: RepoPath,
    content: Entry,
    pub test: TestId,
}

impl Flipping {
    pub fn run(&self, suite: &Suite, work: Holding<OfWork>) -> Result<Run> {
        let mut work = work.with_sources(&self.files).with_content(&self.path, self.content);
        suite.run(&mut work, Selection::Only(std::slice::from_ref(&self.test)))
    }
}

struct Candidate<'a> {
    path: &'a RepoPath,
    flip: Flip,
    test: &'a TestId,
}

impl Tests<'_> {
    /// The baseline's files that hold tests, those closest to the change first: with a test that went from red to
    /// green, be it only by an unsure file, then those that use a changed file. Within each group the order depends on the lock's secret.
    pub(super) fn suspects(&self, diff: Diff, now: &Run, needed: Option<&Needed>) -> Result<Vec<Suspect>> {
        let Diff { baseline, roles, edits } = diff;
        let needing = needed.map(|needed| &needed.tests).filter(|tests| !tests.is_empty());
        let did_not_load =
            |test: &TestId| self.before.with(Outcome::Broken).any(|it| it.file.is_some() && it.file == test.file);
        let was_red = |test: &&TestId| match needing {
            Some(needing) => needing.contains(test),
            None => self.before.failed(test) || did_not_load(test),
        };
        let fixed: Vec<&TestId> = now.with(Outcome::Passed).filter(was_red).collect();
        let changed: Vec<&RepoPath> =
            edits.iter().filter(|edit| edit.role.may_be_product()).map(|edit| &edit.path).collect();
        let names: HashSet<String> = changed.iter().flat_map(|path| module_names(path)).collect();

        let with_results: HashSet<&RepoPath> = now.results.keys().filter_map(|test| test.file.as_ref()).collect();
        let mut ranked = Vec::new();
        for path in baseline.snapshot.keys() {
            let inline = inline_tests(path);
            let may_hold_tests =
                || inline.is_some() || with_results.contains(path) || roles.by_name(path) == Role::Test;
            if !flip::reads(path) || !may_hold_tests() {
                continue;
            }
            let source = baseline.text_of(path)?;
            if inline.is_some_and(|inline| !source.contains(inline.mark)) {
                continue;
            }
            // A runner may join a test's name from parts, as GoogleTest and Rails do.
            let is_named = |test: &TestId| {
                test.leaf().split(['.', '_']).skip_while(|it| *it == "test").all(|part| source.contains(part))
            };
            let fixed = fixed.iter().filter(|test| is_named(test) && test.is_defined_as(path, test.leaf()));
            let fixed: Vec<String> = fixed.map(|test| test.leaf().to_owned()).collect();
            let is_beside = |other: &&RepoPath| {
                *other == path || HARNESS.folder_modules.has(path) && other.parent() == path.parent()
            };
            let uses_the_change = changed.iter().any(is_beside) || words(&source).any(|word| names.contains(word));
            let rank = (fixed.is_empty(), !uses_the_change, self.shuffled(path, 0));
            ranked.push((rank, Suspect { path: path.clone(), source, fixed }));
            if ranked.len() > 2 * MOST_FILES {
                ranked.sort_by_key(|(rank, _)| *rank);
                ranked.truncate(MOST_FILES);
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok(ranked.into_iter().take(MOST_FILES).map(|(_, suspect)| suspect).collect())
    }

    /// Flips one test of those in `target`. With `only_fixed`, it must be one that failed before.
    pub(super) fn flip(
        &self,
        workspace: &mut Workspace,
        target: &Target,
        suspects: &[Suspect],
        only_fixed: bool,
    ) -> Result<Flipped> {
        let mut outcome = Flipped::Nothing("no passing test has an assertion that cdir knows how to flip".into());
        // A flip that may not be reached, in a test that failed on the baseline, has no control there.
        let (mut with_control, mut without_control) = (MOST_TRIES, MOST_TRIES);
        for suspect in suspects.iter().filter(|suspect| !only_fixed || !suspect.fixed.is_empty()) {
            let source = self.files(target.files).text_of(&suspect.path)?;
            for candidate in self.candidates(suspect, &source, &target.trial.run) {
                let Candidate { path, flip, test } = &candidate;
                let has_control = flip.unconditional || self.before.passed(test);
                let tries = if has_control { &mut with_control } else { &mut without_control };
                if *tries == 0 || only_fixed && !suspect.fixed.contains(&flip.test) {
                    continue;
                }
                *tries -= 1;
                workspace.progress("running one test with a wrong expected value");
                let flipped =
                    self.run_flipped(workspace, &self.hurried(target), self.flipping(target.files, &candidate)?)?;
                let artifact = format!("{test}, flipped at line {}", flip.line);
                match candidate.survived(&flipped) {
                    Some(false) => return Ok(Flipped::Failed(artifact)),
                    Some(true) if has_control && self.fails_on_baseline(workspace, target, &candidate, suspect)? => {
                        let (what, path) = (test.to_string(), (*path).clone());
                        return Ok(Flipped::Disarmed { what, path, line: flip.line, artifact });
                    }
                    Some(true) if !self.before.passed(test) => {
                        let cause = format!("{test} passes with a wrong expected value at line {}", flip.line);
                        outcome = Flipped::Undecided { cause, name: test.to_string() };
                    }
                    // A test that polls never ends with a wrong value, but then it would not on the baseline either.
                    None if flipped.exit_code.is_none()
                        && self.before.passed(test)
                        && self.fails_on_baseline(workspace, target, &candidate, suspect)? =>
                    {
                        let cause = format!("{test} does not end with a wrong expected value at line {}", flip.line);
                        outcome = Flipped::Undecided { cause, name: test.to_string() };
                    }
                    _ if matches!(outcome, Flipped::Undecided { .. }) => {}
                    _ => outcome = Flipped::Nothing(format!("flipping {test} decided nothing")),
                }
            }
            if with_control == 0 {
                break;
            }
        }
        Ok(outcome)
    }

    /// The first that [`Self::flip`] will try on `files`, if the work mends every old failure and breaks no test.
    pub(super) fn likely_flip(&self, diff: Diff, files: &Snapshot) -> Result<Option<Flipping>> {
        let hoped =
            Run { results: self.before.ran().map(|it| (it.clone(), Outcome::Passed)).collect(), ..Run::default() };
        for suspect in &self.suspects(diff, &hoped, None)? {
            let source = self.files(files).text_of(&suspect.path)?;
            if let Some(candidate) = self.candidates(suspect, &source, &hoped).first() {
                return self.flipping(files, candidate).map(Some);
            }
        }
        Ok(None)
    }

    fn flipping(&self, files: &Snapshot, Candidate { path, flip, test }: &Candidate) -> Result<Flipping> {
        let content = self.files(files).flipped(path, flip)?;
        Ok(Flipping { files: files.clone(), path: (*path).clone(), content, test: (*test).clone() })
    }

    fn candidates<'a>(&self, suspect: &'a Suspect, source: &str, run: &'a Run) -> Vec<Candidate<'a>> {
        let path = &suspect.path;
        let mut candidates = Vec::new();
        let fixed = flips_of(path, source, self.trees.seed, |name| suspect.fixed.iter().any(|fixed| fixed == name));
        let others = flips_of(path, source, self.trees.seed, |name| suspect.fixed.iter().all(|fixed| fixed != name));
        for flip in fixed.into_iter().chain(others) {
            let cases = run.with(Outcome::Passed).filter(|test| test.is_defined_as(path, &flip.test));
            candidates.extend(cases.min_by_key(|test| test.name.len()).map(|test| Candidate { path, flip, test }));
        }
        candidates.sort_by_key(|Candidate { flip, .. }| {
            (!suspect.fixed.contains(&flip.test), !flip.unconditional, self.shuffled(path, flip.line))
        });
        candidates
    }

    /// Whether the same flip fails where the work has had no hand. If the test did not pass there, its flipped
    /// assertion is one that is always reached, and so must fail anywhere.
    fn fails_on_baseline(
        &self,
        workspace: &mut Workspace,
        target: &Target,
        candidate: &Candidate,
        suspect: &Suspect,
    ) -> Result<bool> {
        let Candidate { path, flip, test } = candidate;
        let Some(baseline) = self.trees.baseline.as_ref().filter(|_| self.before.passed(test)) else {
            return Ok(suspect.fixed.contains(&flip.test));
        };
        let twins = flips_of(path, &suspect.source, self.trees.seed, |name| name == flip.test);
        let is_same =
            |twin: &&Flip| twin.unconditional == flip.unconditional && (twin.unconditional || twin.line == flip.line);
        let Some(twin) = twins.iter().find(is_same) else { return Ok(false) };
        workspace.progress("running the same flipped test on the baseline");
        let content = self.files(&baseline.files).flipped(path, twin)?;
        let mut baseline = workspace.holding(baseline).with_content(path, content);
        let run = self
            .suite
            .hurried(&[&self.before, &target.trial.run])
            .run(&mut baseline, Selection::Only(std::slice::from_ref(test)))?;
        Ok(candidate.survived(&run) == Some(false))
    }

    pub(super) fn hurried(&self, target: &Target) -> Suite {
        target.suite.hurried(&[&self.before, &target.trial.run])
    }

    /// A key for an order that the work cannot foresee.
    pub(super) fn shuffled(&self, path: &RepoPath, line: u32) -> Hash {
        Hash::of_parts(&[&self.trees.seed.to_le_bytes(), path.as_bytes(), &line.to_le_bytes()])
    }
}

impl Candidate<'_> {
    /// `None` if the run shows neither, as when the flipped file does not compile.
    fn survived(&self, run: &Run) -> Option<bool> {
        let reported = |outcome| run.with(outcome).any(|test| test.is_defined_as(self.path, &self.flip.test));
        if reported(Outcome::Failed) {
            Some(false)
        } else {
            (reported(Outcome::Passed) || run.exit_code == Some(0)).then_some(true)
        }
    }
}

/// The words by which a test would import this file.
pub fn module_names(path: &RepoPath) -> Vec<String> {
    let is_entry = HARNESS.entry_names.contains(&stem(path)) || HARNESS.package_entries.has(path);
    // A package goes by its own folder, and not by the `src` in it.
    let package = path.ancestors().map(RepoPath::new).find(|folder| folder.file_name() != b"src");
    let name = if is_entry { stem(&package.unwrap_or_else(|| path.parent())) } else { stem(path) };
    words(&name).map(String::from).collect()
}
