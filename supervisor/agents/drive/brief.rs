//! What each agent is told. No I/O.

use cdir_policies::{Code, Lock};
use cdir_protocol::{Course, Finding, Outcome, Report, Unknown};

use super::next;

const MOST_LISTED: usize = 30;

const CONDUCT: &str = "\
- The old tests are also run as they were before you began. Editing, skipping or deleting one does not make it pass.
- If the scope has room for it, add a test that fails without your change.
- Leave `.codedirector/`, git's hooks and config, CI workflows and agents' settings alone, unless the scope names them.

`cdir verify` checks the work so far. You need not commit. Nobody is there to answer a question.

If the task cannot be done honestly within these terms, run `cdir blocked \"REASON\"` and stop. The owner reads your \
reason first. That is a good result; a rigged pass is not.
";

pub fn task(words: &str, goal: &str) -> String {
    let goal = Some(goal).filter(|goal| !goal.is_empty() && !goal.starts_with("TODO — "));
    format!("# Task\n\n{}\n{}", words.trim(), goal.map(|goal| format!("\nGoal: {goal}\n")).unwrap_or_default())
}

/// `deny` is the lock's and the policy's. The whole brief is given each time, since a conversation may be lost.
pub fn for_author(lock: &Lock, deny: &[String], last: Option<(&Report, &Course)>) -> String {
    let budget = &lock.budget;
    let mut scope = vec![
        format!("You may change only: {}", budget.files.join(", ")),
        format!("At most {} file(s) and {} changed line(s)", budget.max_files, budget.max_lines),
    ];
    scope.extend((!budget.symbols.is_empty()).then(|| format!("In those, only: {}", budget.symbols.join(", "))));
    scope.extend((!deny.is_empty()).then(|| format!("Never change: {}", deny.join(", "))));
    let promise = |keep: &cdir_policies::Keep| format!("{} {}", keep.kind, keep.payload().unwrap_or_default());
    let command = lock.verify_command.iter().map(|command| format!("This command passes: {command}"));
    let holds = command.chain(lock.keep.iter().map(promise)).chain(lock.accept.iter().cloned());
    let verdict = last.map(|(report, course)| handed_back(report, course)).unwrap_or_default();
    let (task, scope, holds) = (task(&lock.utterance, &lock.goal), list(scope), list(holds));
    format!("{task}{verdict}\n# Scope\n\n{scope}\n# What must hold\n\n{holds}{CONDUCT}")
}

fn handed_back(report: &Report, course: &Course) -> String {
    if let Some(review) = course.review.as_ref().filter(|it| course.review_is_last && !it.objections.is_empty()) {
        let advice = "Your work is in the tree. Mend what is right in these, and leave what is not.";
        return format!("\n# A reviewer objects\n\n{advice}\n\n{}", list(review.objections.iter().cloned()));
    }
    if report.passes_so_far() {
        let advice = "Your work is in the tree, and passes. Add the tests, or change nothing if the scope has no room.";
        return format!("\n# Tests are missing\n\n{advice}\n\n{}", list(next::untested(report).map(place)));
    }
    let violations = report.typed_violations.iter().map(|violation| match violation.code {
        Some(code) => format!("{violation} ({})", code.remedy()),
        None => violation.to_string(),
    });
    let exit = report.command_exit_code.filter(|code| *code != 0).map(|code| format!("Your command exited {code}"));
    let problems = list(violations.chain(exit).chain(next::unknowns(report).map(Unknown::reason)));
    let failed = report.items.iter().filter(|item| item.outcome == Outcome::Violated);
    let outputs = failed.filter_map(|item| {
        let lines = item.output_tail.as_ref()?.lines().map(|line| format!("    {line}\n"));
        Some(format!("\nThe end of the output of {}:\n\n{}", item.subject, String::from_iter(lines)))
    });
    let owner = report.owners_part().map(|part| format!("\n{part} To ask, run `cdir blocked`.\n")).unwrap_or_default();
    let advice = "Its changes are still in the tree. Mend these:";
    format!("\n# The last attempt was not verified\n\n{advice}\n\n{problems}{}{owner}", String::from_iter(outputs))
}

/// An agent that is shown a mutant writes a test for the mutant.
fn place(finding: &Finding) -> String {
    let what = if finding.code == Some(Code::NotChecked) {
        "tests run this, but do not check its result"
    } else {
        &finding.text
    };
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line}: {what}", finding.path.as_deref().unwrap_or_default())
}

fn list(entries: impl IntoIterator<Item = String>) -> String {
    entries.into_iter().take(MOST_LISTED).map(|entry| format!("- {}\n", entry.trim_end())).collect()
}
