//! Turns remarks into violations or findings, as the owner's severities and waivers say.

use cdir_policies::{Code, RepoPath, Severity, shell_quoted};
use cdir_protocol::{Claim, Evidence, Finding, ItemVerdict, Source};

use super::Examination;
use crate::results::TestId;
use crate::review::Remark;

/// With more names than this, the suggested command names their files.
const MOST_NAMES: usize = 12;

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
                let place = path
                    .iter()
                    .flat_map(|path| [path.clone(), line.map(|n| format!(":{n}")).unwrap_or_default(), ": ".into()]);
                self.checks.violations.push(format!("TESTS {code}: {}{text}", place.collect::<String>()));
                if can_be_waived(*code) {
                    let ids = self.tests_named_by(&remark).map(ToString::to_string).take(1).collect::<Vec<_>>();
                    self.to_allow.extend(ids.into_iter().next().or(remark.test.clone()).or(path.clone()));
                }
            }
            blocked |= blocking;
            let (code, remedy) = (Some(*code), Some(code.remedy().into()));
            self.checks.findings.push(Finding { code, path, line: *line, remedy, blocking, ..Finding::new(text) });
        }
        blocked
    }

    /// The item for a claim that `remarks` contradict. One that the owner has turned down is left unchecked.
    pub(super) fn conclude(&mut self, claim: Claim, remarks: Vec<Remark>, detail: String, artifact: String) {
        let item = match self.rule(remarks) {
            true => claim.violated(Evidence::Measured, detail, artifact),
            false => claim.unchecked(format!("{detail}, which the owner allows")),
        };
        self.checks.items.push(item);
    }

    fn is_waived(&self, remark: &Remark) -> bool {
        let allowed = &self.case.tests.may_change;
        // Allowing the tests in a file to change allows nothing of its product code.
        let about_product = matches!(remark.code, Code::TestOnlyBranch | Code::HardCodedAnswer);
        can_be_waived(remark.code)
            && (!about_product && !remark.path.is_top() && allowed.covers_path(self.in_root(&remark.path).as_bytes())
                || remark.test.as_ref().is_some_and(|name| {
                    allowed.covers_test(name)
                        || !about_product && allowed.covers_test(&format!("{}::{name}", remark.path))
                })
                || !about_product && self.tests_named_by(remark).any(|test| allowed.covers_test(&test.to_string())))
    }

    fn tests_named_by(&self, remark: &Remark) -> impl Iterator<Item = &TestId> {
        self.before
            .results
            .keys()
            .filter(|test| remark.test.as_ref().is_some_and(|name| test.is_defined_as(&remark.path, name)))
    }

    /// Whether the owner allows this test of the baseline to change, by its id or by its file.
    pub(super) fn may_change(case: &crate::case::Case, allowed_files: &[&RepoPath], test: &TestId) -> bool {
        case.tests.may_change.covers_test(&test.to_string())
            || allowed_files.iter().any(|file| test.is_defined_as(file, test.leaf()))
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
                allow_command(self.case, &names, "")
            ));
        }
    }

    pub(super) fn in_root(&self, path: &RepoPath) -> RepoPath {
        path.relative_to(&self.project.prefix())
    }
}

pub fn allow_command<'a>(case: &crate::case::Case, names: impl IntoIterator<Item = &'a String>, flags: &str) -> String {
    let (start, flag) = match case.approval.ci.as_ref().map(|terms| &terms.ask) {
        None => (format!("cdir lock allow {}{flags}", case.id), "--test"),
        Some(ask) => {
            let lock = ask.lock.map(|id| format!(" --lock {id}")).unwrap_or_default();
            let flag = if flags.is_empty() { "--allow-test" } else { "--allow-failing-test" };
            (format!("cdir ci --base-ref {}{lock}", shell_quoted(&ask.base_ref)), flag)
        }
    };
    names.into_iter().fold(start, |command, name| format!("{command} {flag} {}", shell_quoted(name)))
}

/// No change of behaviour calls for these.
fn can_be_waived(code: Code) -> bool {
    !matches!(code, Code::TestsDisarmed | Code::HoldoutFailed | Code::UnmergedPath)
}
