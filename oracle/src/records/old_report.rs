//! Reads a report that was stored before outcomes and violations had types.

use cdir_policies::{Code, KeepKind};
use cdir_protocol::{Outcome, Report, Rule, Unknown, UsedWaiver, Violation, WaiverKind};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

/// Deserializes a stored report of any version.
pub fn migrated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Report>, D::Error> {
    let mut report = Value::deserialize(deserializer)?;
    if report.is_object() && report.get("typedViolations").is_none() {
        add_types(&mut report);
    }
    serde_json::from_value(report).map_err(D::Error::custom)
}

fn add_types(report: &mut Value) {
    let texts = |list: &Value| Vec::<String>::deserialize(list).unwrap_or_default();
    let reason = report["incompleteReason"].as_str().map(String::from);
    let again = format!("cdir verify {}", report["lockId"].as_str().unwrap_or_default());
    for item in report["items"].as_array_mut().into_iter().flatten() {
        let [subject, detail] = ["subject", "detail"].map(|key| item[key].as_str().unwrap_or_default());
        item["outcome"] = json!(match item["verdict"].as_str() {
            Some("held") => Outcome::Held,
            Some("violated") => Outcome::Violated,
            _ if reason.as_ref().is_some_and(|reason| reason.contains(&format!("{subject}: {detail}"))) => {
                Outcome::Unknown
            }
            _ => Outcome::NotApplicable,
        });
    }
    let mut waivers = Vec::new();
    for text in texts(&report["waived"]) {
        UsedWaiver::note(&mut waivers, WaiverKind::AllowExpand, "", text);
    }
    report["waivers"] = json!(waivers);
    report["unknowns"] = json!(Vec::from_iter(reason.map(|cause| Unknown::new(cause, again))));
    report["typedViolations"] = texts(&report["violations"]).iter().map(|text| json!(violation(text))).collect();
}

/// The value that is shown as `text`.
fn violation(text: &str) -> Violation {
    let (prefix, rest) = text.split_once(": ").unwrap_or(("", text));
    let (first, second) = prefix.split_once(' ').unwrap_or((prefix, ""));
    let rule = match (first, second) {
        ("DENY", _) => Rule::Deny,
        ("CONFIG_CHANGED", _) => Rule::ConfigChanged,
        ("OUT-OF-BUDGET", _) => Rule::OutOfBudget,
        ("BUDGET", _) => Rule::Budget,
        ("TIMEOUT", _) => Rule::Timeout,
        ("CHECKS", _) => Rule::Checks,
        ("KEEP", _) => Rule::Keep,
        ("VERIFY", "refresh") => Rule::Refresh,
        ("VERIFY", "typecheck") => Rule::Typecheck,
        ("VERIFY", _) => Rule::VerifyCommand,
        ("TESTS", _) => Rule::Tests,
        ("CLAIMS", _) => Rule::Claims,
        _ => Rule::Protected,
    };
    let promise = KeepKind::deserialize(json!(second)).ok();
    Violation { promise, code: second.parse::<Code>().ok(), ..Violation::new(rule, rest) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_old_violation_reads_as_it_did() {
        for text in [
            "DENY: a matches deny pattern \"a\"",
            "PROTECTED: .git/config is a git control file, and has changed",
            "CONFIG_CHANGED: a: b",
            "OUT-OF-BUDGET: a is not in budget.files",
            "BUDGET: 2 files changed > maxFiles 1",
            "TIMEOUT: the command was ended after 1s",
            "CHECKS: verifyCommand does not run \"unit\"",
            "KEEP no-new-secret: a:1 adds a key",
            "VERIFY refresh: refresh failed",
            "VERIFY typecheck: tsc: 1 new error(s)",
            "VERIFY verify-command: verifyCommand failed (exit 1)",
            "TESTS TEST_DELETED: a.py:3: the test is gone",
            "CLAIMS CLAIMED_PASS_FAILS: claimed green",
        ] {
            assert_eq!(violation(text).to_string(), text);
        }
    }
}
