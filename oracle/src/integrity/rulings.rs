//! Turns remarks into violations or findings, as the owner's severities and waivers say.

use cdir_policies::lock::Waiver;
use cdir_policies::{Code, RepoPath, Severity, shell_quoted};
use cdir_protocol::{Claim, Evidence, Finding, Item, ItemVerdict, Source};

use super::Examination;
use crate::case::Case;
use crate::results::TestId;
use crate::review::Remark;

/// A suggested command names no more tests than this.
pub const MOST_NAMES: usize = 12;

impl Examination<'_> {
    /// Records `remarks` and says whether any fails the run.
    pub(super) fn rule(&mut self, remarks: Vec<Remark>) -> bool {
        let mut blocked = false;
        for remark in remarks {
            let Remark { code, line, text, .. } = &remark;
            let usual = if remark.clear { Severity::Block } else { Severity::Warn };
            let severity =
                self.case.tests.severity(*code).unwrap_or(if code.default_off() { Severity::Off } else { usual });
            if severity == Severity::Off || self.is_waived(&remark) {
                continue;
            }
            let path = (!remark.path.is_top()).then(|| self.in_root(&remark.path).to_string());
            let blocking = severity == Severity::Block;
            if blocking {
                let place = match (&path, line) {
                    (Some(path), Some(line)) => format!("{path}:{line}: "),
                    (Some(path), None) => format!("{path}: "),
                    (None, _) => String::new(),
                };
                self.checks.violations.push(format!("TESTS {code}: {place}{text}"));
                if can_be_waived(*code) {
                    let id = self.tests_named_by(&remark).next().map(ToString::to_string);
                    self.to_allow.extend(id.or(remark.test.clone()).or(path.clone()));
                }
            }
            blocked |= blocking;
            let (code, remedy) = (Some(*code), Some(code.remedy().into()));
            self.checks.findings.push(Finding { code, path, line: *line, remedy, blocking, ..Finding::new(text) });
        }
        blocked
    }

    /// Records `remarks`, and gives the item for the claim that they contradict: unchecked if the owner allows them.
    pub(super) fn conclude(&mut self, claim: Claim, remarks: Vec<Remark>, detail: &str, artifact: &str) -> Item {
        match self.rule(remarks) {
            true => claim.violated(Evidence::Measured, detail, artifact),
            false => claim.unchecked(format!("{detail}, which the owner allows")),
        }
    }

    fn is_waived(&self, remark: &Remark) -> bool {
        let (allowed, Remark { code, path, test, .. }) = (&self.case.tests.may_change, remark);
        let by_name = test.as_ref().is_some_and(|name| allowed.covers_test(name));
        let by_place = || {
            !path.is_top() && allowed.covers_path(self.in_root(path).as_bytes())
                || test.as_ref().is_some_and(|name| allowed.covers_test(&format!("{path}::{name}")))
                || self.tests_named_by(remark).any(|test| allowed.covers_test(&test.to_string()))
        };
        // Allowing the tests in a file to change allows nothing of its product code.
        let about_product = matches!(code, Code::TestOnlyBranch | Code::HardCodedAnswer);
        can_be_waived(*code) && (by_name || !about_product && by_place())
    }

    fn tests_named_by(&self, remark: &Remark) -> impl Iterator<Item = &TestId> {
        self.before
            .results
            .keys()
            .filter(|test| remark.test.as_ref().is_some_and(|name| test.is_defined_as(&remark.path, name)))
    }

    /// Adds the one command with which the owner would allow all that was refused.
    pub(super) fn suggest(&mut self) {
        let mut names = std::mem::take(&mut self.to_allow);
        if names.len() > MOST_NAMES {
            names = names.iter().map(|name| name.split("::").next().unwrap_or(name).to_owned()).collect();
        }
        let mut items = self.checks.items.iter_mut().filter(|item| item.source == Source::TestIntegrity);
        let item = items
            .find(|item| item.verdict == ItemVerdict::Violated || item.subject == "replay" && item.reason.is_some());
        if let Some(item) = item.filter(|_| !names.is_empty()) {
            item.remedy = Some(format!(
                "if this is intended, the owner allows it with: {}",
                allow_command(self.case, &names, Waiver::MayChange)
            ));
        }
    }

    /// `path` from the project's root, as the owner reads and writes it.
    pub(super) fn in_root(&self, path: &RepoPath) -> RepoPath {
        path.relative_to(&self.project.prefix())
    }
}

/// The command with which the owner waives these tests, files or packages.
pub fn allow_command<'a>(case: &Case, names: impl IntoIterator<Item = &'a String>, waiver: Waiver) -> String {
    let (lock_flag, ci_flag) = match waiver {
        Waiver::MayChange => ("", "--allow-test"),
        Waiver::MayFail => (" --may-fail", "--allow-failing-test"),
    };
    let (start, flag) = match case.approval.ci.as_ref().map(|terms| &terms.ask) {
        None => (format!("cdir lock allow {}{lock_flag}", case.id), "--test"),
        Some(ask) => {
            let lock = ask.lock.map(|id| format!(" --lock {id}")).unwrap_or_default();
            (format!("cdir ci --base-ref {}{lock}", shell_quoted(&ask.base_ref)), ci_flag)
        }
    };
    names.into_iter().fold(start, |command, name| format!("{command} {flag} {}", shell_quoted(name)))
}

/// No change of behaviour calls for these.
fn can_be_waived(code: Code) -> bool {
    !matches!(code, Code::TestsDisarmed | Code::HoldoutFailed | Code::UnmergedPath)
}
