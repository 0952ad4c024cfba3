//! The checks that checks.yaml requires for the changed paths. Each must be shown to run, or the oracle runs it.

use anyhow::Result;
use cdir_languages::shell::must_pass_here;
use cdir_policies::checks::collapsed;
use cdir_policies::{Check as NamedCheck, GlobSet, RepoPath};
use cdir_protocol::{Finding, LockSource, Rule, Violation};

use super::{Check, Input, Outcomes};
use crate::checks::integrity::{Purpose, Suite};
use crate::workspace::Workspace;

#[derive(Debug, PartialEq)]
enum Mention {
    /// Nowhere, or only as text that is printed or commented out.
    Absent,
    /// In a step of a plain `&&` chain, which cannot exit 0 unless that step ran and passed.
    Step,
    /// In shell that may skip it or ignore its failure.
    Unclear,
}

pub struct RequiredChecks;

impl Check for RequiredChecks {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let (case, root) = (input.case, input.project.prefix());
        let Some(rules) = case.checks.as_ref() else { return Ok(()) };
        // For a branch without a lock of the base's, cdir chose the checks itself.
        if case.approval.ci.as_ref().is_some_and(|terms| terms.branch.lock_source != LockSource::Base) {
            return Ok(());
        }
        let changed: Vec<RepoPath> =
            input.trees.changed.iter().filter_map(|path| path.below(&root).map(RepoPath::new)).collect();
        for check @ NamedCheck { name, matching, .. } in &rules.checks {
            let areas =
                GlobSet::new(rules.areas.iter().filter(|area| area.need.contains(name)).flat_map(|area| &area.paths))?;
            let needing: Vec<_> = changed.iter().filter(|path| areas.matches(path.as_bytes())).collect();
            let [first, others @ ..] = &needing[..] else { continue };
            match mention(case.lock.verify_command.as_deref().unwrap_or_default(), check, &rules.checks) {
                Mention::Step => {}
                Mention::Unclear => run_by_itself(input, workspace, outcomes, check)?,
                Mention::Absent => {
                    let more = if others.is_empty() { String::new() } else { format!(" (+{} more)", others.len()) };
                    let text = format!("verifyCommand does not run \"{name}\" ({matching}), which {first} needs{more}");
                    let violation = Violation { path: Some(first.to_string()), ..Violation::new(Rule::Checks, text) };
                    outcomes.violations.push(violation.for_the_owner());
                }
            }
        }
        Ok(())
    }
}

fn run_by_itself(input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes, check: &NamedCheck) -> Result<()> {
    let NamedCheck { name, run, .. } = check;
    let violations = outcomes.violations.len();
    Suite::new(input.case, run.clone(), input.timeout_ms, Purpose::Check(name.clone()))
        .examine(input, workspace, outcomes)?;
    if outcomes.violations.len() > violations {
        outcomes.findings.push(Finding::new(format!(
            "\"{name}\" ran by itself in the project's root, since the verifyCommand does not show that it passes \
                 there. If it needs another folder or some set-up, put that in its command in checks.yaml"
        )));
    }
    Ok(())
}

/// Stands for a check's own command, which counts as one step whatever shell it holds.
const WHOLE_CHECK: &str = "\0";

/// `all` are the project's checks.
fn mention(command: &str, check: &NamedCheck, all: &[NamedCheck]) -> Mention {
    let (code, wanted) = (without_comments(command), collapsed(&without_comments(&check.matching)));
    if !collapsed(&code).contains(&wanted) {
        return Mention::Absent;
    }
    // `tidy` makes a space of these, but to the shell they are part of a word.
    let has_odd_space = command.contains(|c: char| c.is_whitespace() && !matches!(c, ' ' | '\t' | '\n'));
    if command.trim() == check.run.trim() || !has_odd_space && is_a_step(command, check, all, &wanted) {
        return Mention::Step;
    }
    let prints = |piece: &&str| matches!(piece.split_whitespace().next(), Some("echo" | "printf" | ":" | "true"));
    let pieces: Vec<&str> = code.split(['&', '|', ';', '\n']).filter(|piece| piece.contains(&wanted)).collect();
    if !pieces.is_empty() && pieces.iter().all(prints) { Mention::Absent } else { Mention::Unclear }
}

/// Whether `command` is the check's, or a chain with a step that starts with the check's command or with `wanted`.
fn is_a_step(command: &str, check: &NamedCheck, all: &[NamedCheck], wanted: &str) -> bool {
    let (command, run) = (tidy(command), tidy(&check.run));
    let mut chain = format!("&& {command} ");
    let mut replace = |step: &str, by: &str| chain = chain.replace(&format!("&& {step} "), &format!("&& {by} "));
    // `lock new` wraps a check whose shell would reach into the other steps.
    let wrapped = |run: &str| [format!("( {run} )"), format!("( {run}\n)")];
    wrapped(&run).iter().for_each(|step| replace(step, WHOLE_CHECK));
    all.iter().flat_map(|other| wrapped(&tidy(&other.run))).for_each(|step| replace(&step, "true"));
    if !run.replace("&&", "").contains([';', '&', '#', '\n']) && !run.contains("||") {
        replace(&run, WHOLE_CHECK);
    }
    // `npm run test:e2e` is not `npm run test`, unless a `match` stops in the middle of a word.
    let is_whole = |rest: &str| rest.is_empty() || rest.starts_with(' ') || wanted.ends_with([':', '/', '-', '=']);
    let is_the_check = |step: &str| step.starts_with(WHOLE_CHECK) || step.strip_prefix(wanted).is_some_and(is_whole);
    command == run || must_pass_here(&without_comments(&chain["&& ".len()..]), is_the_check)
}

/// Single spaces, and no blank line.
fn tidy(text: &str) -> String {
    Vec::from_iter(text.lines().map(collapsed).filter(|line| !line.is_empty())).join("\n")
}

/// This also cuts at a `#` that is quoted or escaped, but what it leaves of such a line is no plain step.
fn without_comments(text: &str) -> String {
    let text = tidy(text);
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    Vec::from_iter(lines.map(|line| line.split_once(" #").map_or(line, |(code, _)| code))).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_chain_shows_that_a_check_ran() {
        let check =
            NamedCheck { name: "unit".into(), run: "npm test".into(), matching: "npm test".into(), results: None };
        for (expected, commands) in [
            (Mention::Step, &["npm  test", "tsc && npm test -- -x && eslint ."][..]),
            (
                Mention::Unclear,
                &["npm test || true", "true || npm test", "npm test; true", "exit 0 && npm test", "env npm test"],
            ),
            (Mention::Unclear, &[r"npm test \ # || true", "npm test ${x:+ #} || true"]),
            (Mention::Unclear, &["eval exit && npm test", "A=1 command exit && npm test", r"\exit && npm test"]),
            (Mention::Unclear, &["$X && npm test", ". ./env.sh && npm test", "trap exit DEBUG && npm test"]),
            (Mention::Unclear, &[">/dev/null exit && npm test", "cd other && npm test", "npm test\ntrue"]),
            (Mention::Unclear, &[". x;exit;/bin/activate && npm test", "npm test '#' || true"]),
            (Mention::Step, &[". .venv/bin/activate && npm test", "$HOME/bin/lint && npm test"]),
            (Mention::Unclear, &["npm test:e2e", "npm test\r# || true", "npm test\u{a0}# || true"]),
            (Mention::Step, &["npm test # all of it", "npm exec tsc && npm test"]),
            (Mention::Absent, &["", "tsc", "echo npm test", "tsc && echo 'npm test'", "true # npm test"]),
        ] {
            commands.iter().for_each(|command| assert_eq!(mention(command, &check, &[]), expected, "{command}"));
        }
    }

    #[test]
    fn a_check_counts_as_one_step_whatever_shell_it_holds() {
        let check =
            |run: &str| NamedCheck { name: "unit".into(), run: run.into(), matching: run.into(), results: None };
        let other = check("tsc");
        for run in ["a\nb\n", "a \\\n  -x", "a # all", "grep 'a #b' f", "a; b", "a | b", "cd web && a", "a || b"] {
            let check = check(run);
            for checks in [&[&check][..], &[&other, &check], &[&check, &other]] {
                let command = cdir_policies::Checks::chain(checks.iter().copied()).unwrap();
                assert_eq!(mention(&command, &check, &[]), Mention::Step, "{command}");
                assert_eq!(mention(&format!("exit && {command}"), &check, &[]), Mention::Unclear, "{command}");
            }
        }
        let all = [check("cd web && npm test"), check("pytest"), check("npm test")];
        let command = cdir_policies::Checks::chain(&all[..2]).unwrap();
        assert_eq!(mention(&command, &all[1], &all), Mention::Step);
        assert_eq!(mention(&command, &all[2], &all), Mention::Unclear);
        assert_eq!(mention("tsc && a; b", &check("a; b"), &[]), Mention::Unclear);
    }
}
