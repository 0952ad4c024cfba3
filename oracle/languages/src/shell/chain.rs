//! What a shell command's text says about the steps that it runs. Where that cannot be told, it says nothing.

use super::tree::{self, Command};

/// With any of these, a step may be skipped, or its failure ignored, or its words may be other than they seem.
const SYNTAX: [char; 12] = [';', '|', '&', '(', '{', '`', '!', '\'', '"', '#', '\n', '\\'];
/// These can end the shell with exit code 0 before the next step runs.
const END_THE_SHELL: [&str; 9] = ["exit", "exec", "return", "alias", "eval", "trap", "set", "source", "."];
/// These change where, or with what, the next step runs.
const CHANGE_THE_SHELL: [&str; 5] = ["cd", "pushd", "popd", "export", "unset"];

/// The steps of an `&&` chain, if it cannot pass unless each of them would pass by itself.
pub fn plain_steps(command: &str) -> Option<Vec<&str>> {
    steps(command).filter(|steps| steps.iter().all(|step| is_plain(step)))
}

/// `None` unless `command` is one `&&` chain of simple commands, with no other syntax.
fn steps(command: &str) -> Option<Vec<&str>> {
    let list = tree::parse(command)?;
    let [chain] = &list[..] else { return None };
    let steps = Vec::from_iter(chain.pipelines.iter().map(|step| &command[step.bytes.clone()]));
    let is_simple = chain.pipelines.iter().all(|step| matches!(step.command, Command::Simple(_)));
    let has_syntax = command.split("&&").any(|piece| piece.trim().contains(SYNTAX));
    (is_simple && !has_syntax).then_some(steps)
}

/// Whether an `&&` chain cannot pass unless a step that `is_wanted` passes, in the folder where the chain starts.
///
/// Variables and a virtualenv may be set up for that step. They steer it no more than its own arguments can, and an
/// honest command may fail without them. Any other change to `PATH` could put another program in its place.
pub fn must_pass_here(command: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(steps) = steps(command) else { return false };
    let mut depth = 0;
    for step in steps {
        if depth == 0 && (is_wanted(step) || is_wanted(without_variables(step))) {
            return true;
        }
        match step.split_whitespace().collect::<Vec<_>>()[..] {
            ["cd", folder] => match depth_after(depth, folder) {
                Some(new) => depth = new,
                None => return false,
            },
            ["." | "source", script] if script.ends_with("/bin/activate") => {}
            ["export", ref words @ ..] if words.iter().all(|word| sets_variable(word)) => {}
            _ if is_plain(step) => {}
            _ => return false,
        }
    }
    false
}

/// How far below its first folder the shell is after `cd folder`. `None` if it has left it, or that cannot be told.
fn depth_after(depth: usize, folder: &str) -> Option<usize> {
    let is_literal = !folder.starts_with(['/', '-', '+']) && !folder.contains(['$', '~', '*', '?', '[', '<', '>']);
    folder.split('/').try_fold(is_literal.then_some(depth)?, |depth, name| match name {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    })
}

fn without_variables(mut step: &str) -> &str {
    while let Some((_, rest)) = step.split_once(' ').filter(|(word, _)| sets_variable(word)) {
        step = rest;
    }
    step
}

/// Whether `word` is `NAME=value`, for a name that has no say in which program runs, or where.
fn sets_variable(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name) && !matches!(name, "" | "PATH" | "CDPATH" | "PWD"))
}

fn is_plain(step: &str) -> bool {
    let is_prefix =
        |word: &str| word.contains('=') || word.starts_with('-') || matches!(word, "command" | "builtin" | "time");
    // A step without a program sets variables for those after it.
    let Some(program) = step.split_whitespace().find(|word| !is_prefix(word)) else { return false };
    // A variable or a pattern could stand for a word of the shell's own, unless it is part of a path.
    let is_known = !program.contains(['$', '*', '?', '[']) || program.contains('/') || program == "[";
    is_known
        && !program.contains(['<', '>'])
        && !END_THE_SHELL.contains(&program)
        && !CHANGE_THE_SHELL.contains(&program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_chain_gives_its_steps() {
        assert_eq!(plain_steps("tsc&&npm test -- -x &&\n eslint ."), Some(vec!["tsc", "npm test -- -x", "eslint ."]));
        for step in ["$HOME/bin/lint", "CI=1 make", "npm exec tsc", "[ -d lib ]", "make >log", "command -v node"] {
            assert_eq!(plain_steps(&format!("{step} && npm test")), Some(vec![step, "npm test"]));
        }
    }

    #[test]
    fn a_step_may_be_set_up_but_not_moved_or_replaced() {
        let passes = |command| must_pass_here(command, |step| step == "check");
        let set_up = ["export A=1 B=$PWD/x && check", "A=1 B=2 check", ". venv/bin/activate && npm ci && check"];
        let elsewhere = ["check && cd web && make", "cd ./a/b/ && make && cd ../.. && check", "cd . && check"];
        for command in [&set_up[..], &elsewhere].concat() {
            assert!(passes(command), "{command}");
        }
        let moved = ["cd a && check", "cd && check", "cd ../a && check", "cd /a && cd .. && check", "pushd a && check"];
        let replaced = ["PATH=a check", "export A=1 PATH=a && check", "export $A && check", "A=1 echo check"];
        let unclear = ["cd $A && cd .. && check", "check && a || true", "check && a; true", "check &&", "make"];
        for command in [&moved[..], &replaced, &unclear].concat() {
            assert!(!passes(command), "{command}");
        }
    }

    #[test]
    fn a_step_that_could_skip_or_steer_the_next_gives_none() {
        let ending = ["exit 0", "eval exit", "A=1 command -p exit", r"\exit", ">/dev/null exit", "$X", "ex?t"];
        let steering = ["cd web", "export A=1", "PATH=bin", ". ./env.sh", "trap exit DEBUG"];
        let syntax = ["true || a", "a; b", "a & b", "a\nb", "a #", "( a )", ""];
        for step in [&ending[..], &steering, &syntax].concat() {
            assert_eq!(plain_steps(&format!("{step} && npm test")), None, "{step}");
        }
    }
}
