//! The checks that checks.yaml requires for the changed paths. Each must be shown to run, or the oracle runs it.

use anyhow::Result;
use cdir_policies::checks::collapsed;
use cdir_policies::{Check, GlobSet, RepoPath};

use super::Ladder;
use crate::integrity::{Purpose, Suite};
use crate::shell::plain_steps;

#[derive(Debug, PartialEq)]
enum Mention {
    /// Nowhere, or only as text that is printed or commented out.
    Absent,
    /// In a step of a plain `&&` chain, which cannot exit 0 unless that step ran and passed.
    Step,
    /// In shell that may skip it or ignore its failure.
    Unclear,
}

impl Ladder<'_> {
    pub(super) fn required_checks(&mut self) -> Result<()> {
        let (case, root) = (self.case, self.project.prefix());
        let Some(rules) = case.checks.as_ref().filter(|_| !crate::ci::chose_checks(case)) else { return Ok(()) };
        let changed: Vec<RepoPath> =
            self.setting.changed.iter().filter_map(|path| path.below(&root).map(RepoPath::new)).collect();
        for check @ Check { name, matching, run, .. } in &rules.checks {
            let areas =
                GlobSet::new(rules.areas.iter().filter(|area| area.need.contains(name)).flat_map(|area| &area.paths))?;
            let needing: Vec<_> = changed.iter().filter(|path| areas.matches(path.as_bytes())).collect();
            let [first, others @ ..] = &needing[..] else { continue };
            match mention(case.lock.verify_command.as_deref().unwrap_or_default(), check) {
                Mention::Step => {}
                Mention::Unclear => {
                    self.examine(&Suite::new(case, run.clone(), self.timeout_ms, Purpose::Check(name.clone())))?
                }
                Mention::Absent => {
                    let more = if others.is_empty() { String::new() } else { format!(" (+{} more)", others.len()) };
                    self.checks.violations.push(format!(
                        "CHECKS: verifyCommand does not run \"{name}\" ({matching}), which {first} needs{more}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Stands for a check's own command, which counts as one step whatever shell it holds.
const WHOLE_CHECK: &str = "\0";

fn mention(command: &str, check: &Check) -> Mention {
    let (code, wanted) = (without_comments(command), collapsed(&without_comments(&check.matching)));
    if !collapsed(&code).contains(&wanted) {
        return Mention::Absent;
    }
    if is_a_step(&tidy(command), &tidy(&check.run), &wanted) {
        return Mention::Step;
    }
    let prints = |piece: &&str| matches!(piece.split_whitespace().next(), Some("echo" | "printf" | ":" | "true"));
    let pieces: Vec<&str> = code.split(['&', '|', ';', '\n']).filter(|piece| piece.contains(&wanted)).collect();
    if !pieces.is_empty() && pieces.iter().all(prints) { Mention::Absent } else { Mention::Unclear }
}

/// Whether `command` is `run`, or a plain chain with a step that starts with `run` or `wanted`.
fn is_a_step(command: &str, run: &str, wanted: &str) -> bool {
    // `lock new` wraps a check whose shell would reach into the other steps.
    let stays_apart = !run.replace("&&", "").contains([';', '&', '#', '\n']) && !run.contains("||");
    let forms = [format!("( {run} )"), format!("( {run}\n)")].into_iter().chain(stays_apart.then(|| run.into()));
    let marked = forms.fold(format!("&& {command} "), |chain, form| {
        chain.replace(&format!("&& {form} "), &format!("&& {WHOLE_CHECK} "))
    });
    let code = without_comments(&marked["&& ".len()..]);
    let steps: Vec<&str> = code.split("&&").map(activation_as_program).collect();
    let is_the_check = |step: &&str| step.starts_with(WHOLE_CHECK) || step.starts_with(wanted);
    command == run || plain_steps(&steps.join("&&")).is_some_and(|steps| steps.iter().any(is_the_check))
}

/// Run apart from its virtualenv an honest check would fail, so sourcing `activate` counts as a plain step.
fn activation_as_program(step: &str) -> &str {
    match step.trim().split_once(' ') {
        Some(("." | "source", script)) if script.ends_with("/bin/activate") => script,
        _ => step,
    }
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
        let check = Check { name: "unit".into(), run: "npm test".into(), matching: "npm test".into(), results: None };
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
            (Mention::Step, &["npm test # all of it", "npm exec tsc && npm test"]),
            (Mention::Absent, &["", "tsc", "echo npm test", "tsc && echo 'npm test'", "true # npm test"]),
        ] {
            commands.iter().for_each(|command| assert_eq!(mention(command, &check), expected, "{command}"));
        }
    }

    #[test]
    fn a_check_counts_as_one_step_whatever_shell_it_holds() {
        let check = |run: &str| Check { name: "unit".into(), run: run.into(), matching: run.into(), results: None };
        let other = check("tsc");
        for run in ["a\nb\n", "a \\\n  -x", "a # all", "grep 'a #b' f", "a; b", "a | b", "cd web && a", "a || b"] {
            let check = check(run);
            for checks in [&[&check][..], &[&other, &check], &[&check, &other]] {
                let command = cdir_policies::Checks::chain(checks.iter().copied()).unwrap();
                assert_eq!(mention(&command, &check), Mention::Step, "{command}");
                assert_eq!(mention(&format!("exit && {command}"), &check), Mention::Unclear, "{command}");
            }
        }
        assert_eq!(mention("tsc && a; b", &check("a; b")), Mention::Unclear);
    }
}
