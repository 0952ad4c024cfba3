//! The checks that checks.yaml requires for the changed paths. Each must be shown to run, or the oracle runs it.

use anyhow::Result;
use cdir_policies::checks::collapsed;
use cdir_policies::{Check, GlobSet, RepoPath};

use super::Ladder;
use crate::integrity::{Purpose, Suite};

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
            self.changed.iter().filter_map(|path| path.below(&root).map(RepoPath::new)).collect();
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

const STEER_THE_SHELL: [&str; 9] = ["exit", "exec", "return", "alias", "eval", "trap", "set", "source", "."];

/// Whether a step may end the shell, with exit code 0, before the next one runs.
fn may_end_the_shell(step: &str) -> bool {
    let step = step.replace('\\', "");
    let program = step.split(' ').find(|word| !word.contains('=') && !matches!(*word, "command" | "builtin"));
    // What a variable, a pattern or a sourced script does cannot be told from here.
    let is_known = |name: &str| !name.contains(['$', '*', '?', '[', '<', '>']) || name.contains('/') || name == "[";
    // Run apart from its virtualenv, an honest check would fail.
    let activates = matches!(program, Some("source" | ".")) && step.ends_with("/bin/activate");
    program.is_some_and(|name| !is_known(name) || STEER_THE_SHELL.contains(&name) && !activates)
}

fn mention(written: &str, check: &Check) -> Mention {
    let (wanted, run) = (collapsed(&check.matching), collapsed(&check.run));
    let code: Vec<&str> = written
        .lines()
        .map(|line| line.split(" #").next().unwrap_or(line))
        .filter(|line| !line.trim().starts_with('#'))
        .collect();
    let is_one_line = code.iter().filter(|line| !line.trim().is_empty()).count() <= 1;
    let command = collapsed(&code.join(" ; "));
    let steps = || command.split(" && ").map(|step| step.trim_matches([' ', ';']));
    // A check that is itself a chain, or is wrapped as `lock new` wraps it, counts as one step.
    let rest = command.replace(&format!("( {run} )"), "check").replace(&run, "check");
    // After a backslash or inside `${…}` a `#` starts no comment, so what was cut off may be `|| true`.
    let may_be_cut =
        written.lines().filter_map(|line| line.split_once(" #")).any(|(code, _)| code.contains(['\\', '{']));
    let is_chain =
        is_one_line && !may_be_cut && !rest.replace("&&", "").contains([';', '|', '&', '(', '`', '!', '\'', '"']);
    let ends_early = steps().any(may_end_the_shell);
    let starts_a_step = [&wanted, &run, &format!("( {run} )")]
        .iter()
        .any(|text| format!(" && {command}").contains(&format!(" && {text}")));
    let pieces = command.split(['&', '|', ';']).map(str::trim).filter(|piece| piece.contains(&wanted));
    let only_printed = pieces.clone().count() > 0
        && pieces.into_iter().all(|piece| matches!(piece.split(' ').next(), Some("echo" | "printf" | ":" | "true")));
    match command.contains(&wanted) {
        true if is_chain
            && starts_a_step
            && !ends_early
            && !(check.run.contains([';', '|']) && steps().count() > 1 && !command.contains("( ")) =>
        {
            Mention::Step
        }
        true if !only_printed => Mention::Unclear,
        _ => Mention::Absent,
    }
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
            (Mention::Step, &[". .venv/bin/activate && npm test", "$HOME/bin/lint && npm test"]),
            (Mention::Step, &["npm test # all of it", "npm exec tsc && npm test"]),
            (Mention::Absent, &["", "tsc", "echo npm test", "tsc && echo 'npm test'", "true # npm test"]),
        ] {
            commands.iter().for_each(|command| assert_eq!(mention(command, &check), expected, "{command}"));
        }
    }
}
