//! Turns remarks into violations or findings, as the owner's severities and waivers say.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use cdir_languages::results::{ByDefinition, TestId};
use cdir_policies::lock::Waiver;
use cdir_policies::{Code, RepoPath, Severity};
use cdir_protocol::{Claim, Evidence, Exemption, Finding, Item, Outcome, Rule, Source, Violation, WaiverKind};

use super::Tests;
use super::trial::Trial;
use crate::checks::Outcomes;
use crate::checks::review::Remark;
use crate::records::settle;

/// A suggested command names no more tests than this.
pub const MOST_NAMES: usize = 12;
/// Past so many findings with one code, only the first in each file is listed.
const MOST_LISTED: usize = 1000;

/// The findings with one code that do, or do not, fail the run.
#[derive(Default)]
struct Tally {
    listed: usize,
    files: HashSet<RepoPath>,
    unlisted: usize,
}

impl Tally {
    fn lists(&mut self, path: &RepoPath) -> bool {
        let is_listed = self.files.insert(path.clone()) || self.listed < MOST_LISTED;
        *if is_listed { &mut self.listed } else { &mut self.unlisted } += 1;
        is_listed
    }
}

impl<'a> Tests<'a> {
    /// Records `remarks` and says whether any fails the run.
    pub(super) fn rule<'s>(&'s self, outcomes: &mut Outcomes, remarks: Vec<Remark>) -> bool {
        let mut tallies = BTreeMap::<(Code, bool), Tally>::new();
        let all = || self.before.results.keys();
        let old_tests = LazyCell::new(|| ByDefinition::new(all()));
        let is_allowed = |test: &&TestId| self.case.tests.may_change.covers_test(&test.to_string());
        let allowed_tests = LazyCell::new(|| ByDefinition::new(all().filter(is_allowed)));
        for remark in remarks {
            let code = remark.code;
            let named = |tests: &ByDefinition<'s>| tests.find(&remark.path, remark.test.as_ref()?);
            let violation = Violation {
                code: Some(code),
                path: (!remark.path.is_top()).then(|| self.in_root(&remark.path).to_string()),
                line: remark.line,
                test: named(&old_tests).map(ToString::to_string).or(remark.test.clone()),
                ..Violation::new(Rule::Tests, &remark.text)
            };
            let usual = match remark.clear {
                _ if code.default_off() => Severity::Off,
                true => Severity::Block,
                false => Severity::Warn,
            };
            let severity = self.case.tests.severity(code).unwrap_or(usual);
            if let Some(entry) = self.waiver_of(&remark, named(&allowed_tests)).filter(|_| severity != Severity::Off) {
                outcomes.waive(WaiverKind::MayChange, entry, effect(&violation));
                continue;
            }
            if usual == Severity::Block && severity != Severity::Block {
                outcomes.waive(WaiverKind::Severity, &code.to_string(), effect(&violation));
            }
            if severity == Severity::Off {
                continue;
            }
            let blocking = severity == Severity::Block;
            if blocking && can_be_waived(code) {
                outcomes.to_allow.extend(violation.test.clone().or(violation.path.clone()));
            }
            if !tallies.entry((code, blocking)).or_default().lists(&remark.path) {
                continue;
            }
            outcomes.findings.push(Finding {
                code: Some(code),
                path: violation.path.clone(),
                line: remark.line,
                remedy: Some(code.remedy().into()),
                blocking,
                ..Finding::new(&remark.text)
            });
            if blocking {
                if can_be_waived(code) {
                    let name = violation.path.clone().or(violation.test.clone());
                    outcomes.to_ask.extend(name.map(|name| (name, effect(&violation))));
                }
                outcomes.violations.push(violation);
            }
        }
        for ((code, _), Tally { unlisted, .. }) in tallies.iter().filter(|(_, tally)| tally.unlisted > 0) {
            outcomes
                .findings
                .push(Finding::new(format!("{unlisted} more of {code} are not listed, in files that are")));
        }
        tallies.keys().any(|(_, blocking)| *blocking)
    }

    /// Records `remarks`, and gives the item for the claim that they contradict.
    pub(super) fn conclude(
        &self,
        outcomes: &mut Outcomes,
        claim: Claim,
        remarks: Vec<Remark>,
        detail: &str,
        artifact: &str,
    ) -> Item {
        match self.rule(outcomes, remarks) {
            true => claim.violated(Evidence::Measured, detail, artifact),
            false => claim.not_applicable(Exemption::OwnerAllows, format!("{detail}, which the owner allows")),
        }
    }

    /// Names the waivers without which `trial` would have failed.
    pub(super) fn note_excuses(&self, outcomes: &mut Outcomes, trial: &Trial, allowed_files: &[&RepoPath]) {
        let tests = &self.case.tests;
        for trouble in &trial.excused {
            let id = trouble.test.to_string();
            let fate = if trouble.failed() { "fails" } else { "did not run" };
            if let Some(entry) = tests.may_fail.entry_for_test(&id) {
                let before = if self.before.failed(&trouble.test) { "as" } else { "unlike" };
                outcomes.waive(WaiverKind::MayFail, entry, format!("{id} {fate}, {before} on the baseline"));
            } else if let Some(entry) = self.may_change(&trouble.test, allowed_files) {
                outcomes.waive(WaiverKind::MayChange, entry, format!("{id} {fate} as the baseline wrote it"));
            }
        }
    }

    /// The entry that lets an old test change. `allowed_files` are the changed files that an entry covers.
    pub(super) fn may_change(&self, test: &TestId, allowed_files: &[&RepoPath]) -> Option<&'a str> {
        let allowed = &self.case.tests.may_change;
        allowed.entry_for_test(&test.to_string()).or_else(|| {
            let file = allowed_files.iter().find(|file| test.is_defined_as(file, test.leaf()))?;
            allowed.entry_for_path(self.in_root(file).as_bytes())
        })
    }

    /// `old_test` is one that the remark is about, and that the owner lets change.
    fn waiver_of(&self, remark: &Remark, old_test: Option<&TestId>) -> Option<&'a str> {
        let (allowed, Remark { code, path, test, .. }) = (&self.case.tests.may_change, remark);
        if !can_be_waived(*code) {
            return None;
        }
        let by_name = test.as_ref().and_then(|name| allowed.entry_for_test(name));
        if self.case.accepted.contains(path) {
            return allowed.entry_for_path(self.in_root(path).as_bytes());
        }
        // Allowing the tests in a file to change allows nothing of its product code.
        if matches!(code, Code::TestOnlyBranch | Code::HardCodedAnswer) || code.is_about_new_work() {
            return by_name;
        }
        by_name
            .or_else(|| (!path.is_top()).then(|| allowed.entry_for_path(self.in_root(path).as_bytes()))?)
            .or_else(|| allowed.entry_for_test(&format!("{path}::{}", test.as_ref()?)))
            .or_else(|| allowed.entry_for_test(&old_test?.to_string()))
    }

    /// Adds the one command with which the owner would allow all that was refused.
    pub(super) fn suggest(&self, outcomes: &mut Outcomes) {
        let mut names = std::mem::take(&mut outcomes.to_allow);
        if names.len() > MOST_NAMES {
            names = names.iter().map(|name| name.split("::").next().unwrap_or(name).to_owned()).collect();
        }
        let mut items = outcomes.items.iter_mut().filter(|item| item.source == Source::TestIntegrity);
        let item = items.find(|item| item.outcome == Outcome::Violated);
        if let Some(item) = item.filter(|_| !names.is_empty()) {
            let allow = settle::allow(self.case, &names, Waiver::MayChange);
            item.remedy = Some(format!("if this is intended, the owner allows it with: {allow}"));
        }
    }

    /// `path` from the project's root, as the owner reads and writes it.
    pub(super) fn in_root(&self, path: &RepoPath) -> RepoPath {
        path.relative_to(&self.project.prefix())
    }
}

/// What a waiver let pass.
fn effect(violation: &Violation) -> String {
    match violation.test.as_ref().filter(|test| !violation.text.contains(*test)) {
        Some(test) => format!("{violation} ({test})"),
        None => violation.to_string(),
    }
}

/// No change of behaviour calls for these.
fn can_be_waived(code: Code) -> bool {
    !matches!(code, Code::TestsDisarmed | Code::HoldoutFailed | Code::UnmergedPath | Code::FlakyTest)
}
