//! A report as JUnit XML: one case for the verdict, one for each violation and one for each check.

use std::time::Duration;

use cdir_protocol::{Item, Outcome, Report};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::escape::{self, text};
use super::problems::{self, Problem};
use super::summary;

pub fn page(report: &Report, problems: &[Problem]) -> String {
    let (blocking, remarks): (Vec<&Problem>, Vec<&Problem>) = problems.iter().partition(|problem| problem.blocking);
    let summary = summary::of(report);
    let status = if problems::is_pass(report) { TestCaseStatus::success() } else { failure(&summary, &[]) };
    let mut verdict = TestCase::new("verdict", status);
    let remarks = remarks.iter().map(|remark| text(&format!("{}: {}", remark.rule, remark.text)));
    verdict.set_system_out([text(&summary)].into_iter().chain(remarks).collect::<Vec<_>>().join("\n"));

    let violations = blocking.into_iter().map(|it| TestCase::new(text(&it.text), failure(&it.text, &[]))).collect();
    let checks = report.items.iter().map(check).collect();
    let mut xml = quick_junit::Report::new(format!("cdir {}", report.lock_id));
    for (name, cases) in [("verdict", vec![verdict]), ("violations", violations), ("checks", checks)] {
        let name = format!("cdir.{}.{name}", report.lock_id);
        let mut suite = TestSuite::new(&name);
        for mut case in cases {
            case.set_classname(&name);
            suite.add_test_case(case);
        }
        xml.add_test_suites((suite.tests > 0).then_some(suite));
    }
    xml.to_string().expect("text can be written to memory")
}

fn check(item: &Item) -> TestCase {
    let status = match item.outcome {
        Outcome::Held => TestCaseStatus::success(),
        Outcome::Violated => {
            let failed = item.failed_tests.iter().flatten().map(|name| format!("failed: {}", text(name)));
            let output = item.output_tail.iter().flat_map(|tail| escape::output(tail));
            let remedy = item.remedy.as_deref().map(escape::whole_line);
            failure(&item.detail, &Vec::from_iter(failed.chain(output).chain(remedy)))
        }
        Outcome::Unknown | Outcome::NotApplicable => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(text(&item.detail));
            status
        }
    };
    let mut case = TestCase::new(text(&item.subject), status);
    case.time = item.duration_ms.map(Duration::from_millis);
    case
}

/// Some readers show only the message, and others only the body.
fn failure(message: &str, lines: &[String]) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(text(message)).set_description([&[text(message)][..], lines].concat().join("\n"));
    status
}
