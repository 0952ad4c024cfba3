//! A report as SARIF 2.1.0: an error for all that keeps the work from being verified, and the other findings.

use std::collections::BTreeMap;

use cdir_policies::{Project, RepoPath};
use cdir_protocol::{Report, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::escape;
use super::problems::Problem;

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(report: &Report, problems: &[Problem], root: &RepoPath) -> Value {
    let rules: BTreeMap<&str, Value> = problems.iter().map(|it| (it.rule.as_str(), rule(it))).collect();
    // Code scanning refuses a result without a place.
    let nowhere = root.join(Project::FOLDER).to_string();
    let results: Vec<Value> = problems.iter().map(|problem| result(problem, &nowhere)).collect();
    let rules: Vec<Value> = rules.into_values().collect();
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cdir", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": report.verdict != Verdict::Incomplete }],
            "results": results,
            "properties": { "lockId": report.lock_id, "verdict": report.verdict, "sandbox": report.sandbox.tier },
        }],
    })
}

fn rule(problem: &Problem) -> Value {
    json!({
        "id": problem.rule,
        "shortDescription": problem.code.map(|code| json!({ "text": code.summary() })),
        "fullDescription": problem.code.map(|code| json!({ "text": code.description() })),
        "help": problem.code.map(|code| json!({ "text": code.remedy() })),
    })
}

fn result(problem: &Problem, nowhere: &str) -> Value {
    let level = match problem {
        Problem { blocking: true, .. } => "error",
        _ if problem.is_warning() => "warning",
        _ => "note",
    };
    let uri = utf8_percent_encode(problem.path.as_deref().unwrap_or(nowhere), NOT_IN_URI).to_string();
    json!({
        "ruleId": problem.rule,
        "level": level,
        "message": { "text": message(&problem.text) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": problem.line.unwrap_or(1) },
        } }],
    })
}

/// Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder.
fn message(raw: &str) -> String {
    let text = escape::text(raw).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    text.replace('{', "{{").replace('}', "}}")
}
