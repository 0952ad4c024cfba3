//! Whether the instruments worked: per-test results arrived where they should, and the tests ran to their end.

use std::sync::LazyLock;

use anyhow::Result;
use cdir_languages::HARNESS;
use cdir_languages::results::Outcome;
use cdir_policies::lock::Waiver;
use cdir_policies::{Code, some_of};
use cdir_protocol::{Evidence, Exemption};
use regex::Regex;

use super::Tests;
use super::inventory::Trouble;
use super::replayed::Replayed;
use crate::checks::Outcomes;
use crate::checks::review::{Edit, Remark};
use crate::records::settle;

impl Tests<'_> {
    /// The baseline's run lists its tests, or the files that did not load.
    fn has_inventory(&self) -> bool {
        self.before.exit_code.is_some() && self.before.results.keys().any(|test| !test.is_unfinished())
    }

    pub(super) fn expects_results(&self) -> bool {
        !self.before.results.is_empty() || self.runner.is_some()
    }

    /// Why the baseline's run shows nothing about its tests, if it does not.
    pub(super) fn baseline_failure(&self) -> Option<&'static str> {
        let before = &self.before;
        if before.exit_code.is_none() {
            Some("timed out")
        } else if self.has_inventory() || !self.has_test_files {
            None
        } else if before.could_not_start() || before.exited_with_error() && self.expects_results() {
            Some("could not start its tests")
        } else {
            before.unfinished().next().map(|_| "ended before its tests did")
        }
    }

    /// Adds the `inventory` item, unless the replay failed before there was anything to compare.
    pub(super) fn judge_inventory(&self, outcomes: &mut Outcomes, replayed: &Replayed, artifact: &str) -> Result<()> {
        let Replayed { replay, trial, .. } = replayed;
        let (claim, run) = (super::claim("inventory"), &trial.run);
        let missing: Vec<&Trouble> = trial.troubles.iter().filter(|trouble| !trouble.failed()).collect();
        let stopped =
            run.exit_code != Some(0) && (trial.excused.is_empty() || trial.troubles.iter().any(Trouble::failed));
        let new_skips = run.with(Outcome::Skipped).filter(|test| !self.before.results.contains_key(*test));
        let new_skips: Vec<String> = new_skips.map(ToString::to_string).collect();
        let item = if !missing.is_empty() && !stopped {
            let remarks = missing.iter().map(|Trouble { test, now, .. }| {
                let fate = if now.is_some() { "skipped" } else { "not run" };
                let text = format!("{test} ran on the baseline, and is {fate} on the work's code");
                Remark { test: Some(test.to_string()), ..Remark::clear(Code::TestNotRun, text) }
            });
            let detail = format!("{} of the baseline's tests did not run", missing.len());
            self.conclude(outcomes, claim, remarks.collect(), &detail, artifact)
        } else if !missing.is_empty() {
            let cause = format!("the command failed before it ran {} of the baseline's tests", missing.len());
            match outcomes.all_pass() {
                true => claim.unknown(cause, settle::again(self.case)),
                // The failure itself is reported.
                false => return Ok(()),
            }
        } else if !trial.is_green() && !self.before.ran_tests() {
            return Ok(());
        } else if !stopped && let Some(cause) = self.ended_early(run) {
            claim.unknown(cause, settle::again(self.case))
        } else if !stopped && !new_skips.is_empty() && self.may_skip_tests(&replay.files)? {
            let allowed = new_skips.iter().all(|name| self.case.tests.may_fail.covers_test(name));
            let cause = format!(
                "{} never ran on the baseline, and the work added code that can skip a test",
                some_of(&new_skips)
            );
            match allowed {
                true => claim.not_applicable(Exemption::OwnerAllows, format!("{cause}, which the owner allows")),
                false => claim.unknown(cause, settle::allow(self.case, &new_skips, Waiver::MayFail)),
            }
        } else if self.before.ran_tests() && self.has_inventory() {
            let but = match trial.excused.len() {
                0 => String::new(),
                excused => format!(", but for {excused} that the owner excused"),
            };
            let detail = format!("the baseline's {} test(s) all ran again{but}", self.before.ran().count());
            claim.held(Evidence::Measured, detail, artifact)
        } else if run.ran_tests() {
            let detail =
                format!("{} test(s) ran to their end; the baseline's run gave no list to compare", run.ran().count());
            claim.held(Evidence::Measured, detail, artifact)
        } else if let Some(runner) = self.runner.as_ref().filter(|_| !run.reached_runner && run.results.is_empty()) {
            let cause = format!(
                "the command runs {runner}, but no per-test results arrived; let it pass its variables on, or name a \
                 JUnit or TAP file under `results` in checks.yaml"
            );
            claim.unknown(cause, settle::approve(self.case))
        } else if let Some(how) = self.baseline_failure().filter(|_| self.expects_results() || run.reached_runner) {
            claim.unknown(format!("the baseline {how}, and no test ran on the work's code"), settle::again(self.case))
        } else {
            let reason = "the baseline gave no per-test results, so the exit code decides";
            claim.not_applicable(Exemption::NoPerTestResults, reason)
        };
        outcomes.add(item);
        Ok(())
    }
}

/// The changed product files that gained a way to end the process with exit 0.
pub fn new_exits(edits: &[Edit]) -> Vec<&Edit> {
    // `exit(1)` and the like cannot pass a test.
    static ERROR_CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\W{0,3}[1-9]\d?\b").expect("a fixed pattern"));
    let count =
        |text: &str| HARNESS.exits.find_iter(text).filter(|exit| !ERROR_CODE.is_match(&text[exit.end()..])).count();
    let is_code = |edit: &&Edit| {
        edit.role.may_be_product() && (HARNESS.is_source(&edit.path) || edit.texts()[1].starts_with("#!"))
    };
    edits.iter().filter(is_code).filter(|edit| count(edit.texts()[1]) > count(edit.texts()[0])).collect()
}
