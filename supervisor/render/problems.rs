//! A report as a flat list of problems, each with its rule and its place, for the formats that CI reads. Raw text.

use std::collections::{HashMap, HashSet};

use cdir_policies::{Code, RepoPath};
use cdir_protocol::{Finding, Report, Verdict};

use super::summary;

pub struct Problem {
    /// A finding's code, or a violation's prefix.
    pub rule: String,
    pub code: Option<Code>,
    pub text: String,
    /// From the top of the repository.
    pub path: Option<String>,
    pub line: Option<u32>,
    /// It keeps the work from being verified.
    pub blocking: bool,
}

pub fn is_pass(report: &Report) -> bool {
    matches!(report.verdict, Verdict::Verified | Verdict::Passing)
}

/// The blocking ones come first, and a report that is no pass has at least one. `root` is the project's root.
pub fn of(report: &Report, root: &RepoPath) -> Vec<Problem> {
    let plain = |rule: &str, text: &str| Problem {
        rule: rule.into(),
        code: None,
        text: text.into(),
        path: None,
        line: None,
        blocking: true,
    };
    let found = |finding: &Finding, text: &str| Problem {
        rule: finding.code.map_or("NOTE".into(), |code| code.to_string()),
        code: finding.code,
        text: finding.remedy.as_ref().map_or(text.into(), |remedy| format!("{text} — {remedy}")),
        path: finding.path.as_ref().map(|path| root.resolve(path).to_string()),
        line: finding.line.filter(|line| *line > 0),
        blocking: finding.blocking,
    };
    let (blocking, remarks): (Vec<&Finding>, Vec<&Finding>) = report.findings.iter().partition(|it| it.blocking);
    let stated: HashMap<String, &Finding> = blocking.into_iter().map(|it| (as_violation(it), it)).collect();
    let changed: HashSet<&str> = report.changed.iter().map(|change| change.path.as_str()).collect();

    let mut problems = Vec::new();
    for text in &report.violations {
        let (prefix, rest) = text.split_once(": ").unwrap_or(("VIOLATION", text));
        let last_word = prefix.rsplit(' ').next().unwrap_or(prefix);
        problems.push(match stated.get(&format!("{last_word}: {rest}")) {
            Some(finding) => found(finding, text),
            None => {
                let path = rest.rmatch_indices(' ').map(|(end, _)| &rest[..end]).find(|start| changed.contains(start));
                Problem {
                    path: path.map(|path| root.resolve(path).to_string()),
                    ..plain(&prefix.replace(' ', "/"), text)
                }
            }
        });
    }
    let exit = report.command_exit_code.filter(|code| *code != 0);
    problems.extend(exit.map(|code| plain("COMMAND", &format!("The command failed (exit {code})"))));
    problems.extend(report.incomplete_reason.as_ref().map(|why| plain("INCOMPLETE", &format!("Not verified: {why}"))));
    if problems.is_empty() && !is_pass(report) {
        problems.push(plain("VERDICT", &summary::of(report)));
    }
    problems.extend(remarks.into_iter().map(|finding| found(finding, &finding.text)));
    problems
}

/// How a blocking finding reads among the violations, from its code on.
fn as_violation(Finding { code, path, line, text, .. }: &Finding) -> String {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = path.as_ref().map(|path| format!("{path}{line}: ")).unwrap_or_default();
    format!("{}: {place}{text}", code.map(|code| code.to_string()).unwrap_or_default())
}
