//! A report as a flat list of problems, each with its rule and its place, for the formats that CI reads. Raw text.

use cdir_policies::{Code, RepoPath};
use cdir_protocol::{Finding, Report, UsedWaiver, Verdict, Violation};

use super::summary;

const WAIVER: &str = "WAIVER";

#[derive(Default)]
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

impl Problem {
    /// It does not block, and is more than a note.
    pub fn is_warning(&self) -> bool {
        !self.blocking && (self.code.is_some() || self.rule == WAIVER)
    }
}

pub fn is_pass(report: &Report) -> bool {
    matches!(report.verdict, Verdict::Verified | Verdict::Passing)
}

/// The blocking ones come first, and a report that is no pass has at least one. `root` is the project's root.
pub fn of(report: &Report, root: &RepoPath) -> Vec<Problem> {
    let plain = |rule: &str, text: String| Problem { rule: rule.into(), text, blocking: true, ..Problem::default() };
    let from_top = |path: &String| root.resolve(path).to_string();
    let violated = |violation: &Violation| Problem {
        rule: violation.code.map_or_else(|| violation.prefix().replace(' ', "/"), |code| code.to_string()),
        code: violation.code,
        text: violation.code.map_or_else(|| violation.to_string(), |code| format!("{violation} — {}", code.remedy())),
        path: violation.path.as_ref().map(from_top),
        line: violation.line.filter(|line| *line > 0),
        blocking: true,
    };
    let found = |finding: &Finding| Problem {
        rule: finding.code.map_or("NOTE".into(), |code| code.to_string()),
        code: finding.code,
        text: finding.remedy.as_ref().map_or(finding.text.clone(), |remedy| format!("{} — {remedy}", finding.text)),
        path: finding.path.as_ref().map(from_top),
        line: finding.line.filter(|line| *line > 0),
        blocking: false,
    };
    let waived = |waiver: &UsedWaiver| Problem {
        blocking: false,
        ..plain(WAIVER, format!("{} allowed: {}", waiver.name(), waiver.effects.join("; ")))
    };

    let mut problems: Vec<Problem> = report.typed_violations.iter().map(violated).collect();
    let exit = report.command_exit_code.filter(|code| *code != 0);
    problems.extend(exit.map(|code| plain("COMMAND", format!("The command failed (exit {code})"))));
    problems.extend(report.unknowns.iter().map(|unknown| plain("INCOMPLETE", format!("Not verified: {unknown}"))));
    if problems.is_empty() && !is_pass(report) {
        problems.push(plain("VERDICT", summary::of(report)));
    }
    problems.extend(report.waivers.iter().map(waived));
    problems.extend(report.findings.iter().filter(|finding| !finding.blocking).map(found));
    problems
}
