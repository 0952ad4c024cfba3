//! The Test Anything Protocol, from a file or from a command's output.

use crate::pattern::Pattern;
use crate::runner::{Outcome, Reported, TestId, UNFINISHED, numbered};

pub const PACKAGE: &str = "tap";

static PLAN: Pattern = Pattern::fixed(r"(?mR)^1\.\.([0-9]+) *(#.*)?$");
static POINT: Pattern =
    Pattern::fixed(r"^(not )?ok(?: +\d+)?(?: +-)?(?: +(.*?))??(?: +# *(?:((?i:skip|todo)).*|time=.*))?$");
/// A failure counts however its line goes on.
static ODD_FAILURE: Pattern = Pattern::fixed(r"^not ok[^0-9A-Za-z]");

/// A line that starts with `ok` means nothing without a plan.
pub fn is_in(output: &str) -> bool {
    PLAN.is_match(output)
}

/// A test's number is left out of its id, since it moves when a test is added.
pub fn read(text: &str) -> Reported {
    let id = |name: &str| TestId { package: PACKAGE.into(), file: None, name: name.into() };
    let mut tests = Vec::new();
    let mut yaml_indent = None;
    let mut after_point = false;
    let mut points = 0;
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        let line = line.trim();
        if yaml_indent.is_some_and(|start| indent >= start || line.is_empty()) {
            yaml_indent = yaml_indent.filter(|start| (*start, line) != (indent, "..."));
            continue;
        }
        yaml_indent = (after_point && indent > 0 && line == "---").then_some(indent);
        let point = POINT.captures(line);
        after_point = point.is_some();
        if let Some(point) = point {
            points += usize::from(indent == 0);
            let outcome = match (point.get(1), point.get(3)) {
                (_, Some(_)) => Outcome::Skipped,
                (Some(_), _) => Outcome::Failed,
                _ => Outcome::Passed,
            };
            let name = point.get(2).map(|name| name.as_str()).filter(|name| !name.is_empty());
            tests.push((id(name.unwrap_or("(unnamed)")), outcome));
        } else if ODD_FAILURE.is_match(line) {
            tests.push((id(line), Outcome::Failed));
        } else if line.starts_with("Bail out!") {
            tests.push((id("(bailed out)"), Outcome::Broken));
        }
    }
    // A stream that has begun must have a plan, and keep to it.
    let plans: Vec<usize> = PLAN.captures_iter(text).map(|plan| plan[1].parse().unwrap_or(usize::MAX)).collect();
    let streams = text.lines().filter(|line| line.starts_with("TAP version ")).count();
    if streams > plans.len() || plans.into_iter().fold(0, usize::saturating_add) > points {
        tests.push((id(UNFINISHED), Outcome::Skipped));
    }
    numbered(tests)
}
