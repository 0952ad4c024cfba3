//! What a shell command's text says about the steps that it runs. Where that cannot be told, it says nothing.

/// With any of these, a step may be skipped, or its failure ignored.
const SYNTAX: [char; 12] = [';', '|', '&', '(', '{', '`', '!', '\'', '"', '#', '\n', '\\'];
/// These can end the shell with exit code 0 before the next step runs.
const END_THE_SHELL: [&str; 9] = ["exit", "exec", "return", "alias", "eval", "trap", "set", "source", "."];
/// These change where, or with what, the next step runs.
const CHANGE_THE_SHELL: [&str; 5] = ["cd", "pushd", "popd", "export", "unset"];

/// The steps of an `&&` chain, if it cannot pass unless each of them would pass by itself.
pub fn plain_steps(command: &str) -> Option<Vec<&str>> {
    let steps: Vec<&str> = command.split("&&").map(str::trim).collect();
    steps.iter().all(|step| is_plain(step)).then_some(steps)
}

fn is_plain(step: &str) -> bool {
    let is_prefix =
        |word: &str| word.contains('=') || word.starts_with('-') || matches!(word, "command" | "builtin" | "time");
    // A step without a program sets variables for those after it.
    let Some(program) = step.split_whitespace().find(|word| !is_prefix(word)) else { return false };
    // A variable or a pattern could stand for a word of the shell's own, unless it is part of a path.
    let is_known = !program.contains(['$', '*', '?', '[']) || program.contains('/') || program == "[";
    is_known
        && !step.contains(SYNTAX)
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
    fn a_step_that_could_skip_or_steer_the_next_gives_none() {
        let ending = ["exit 0", "eval exit", "A=1 command -p exit", r"\exit", ">/dev/null exit", "$X", "ex?t"];
        let steering = ["cd web", "export A=1", "PATH=bin", ". ./env.sh", "trap exit DEBUG"];
        let syntax = ["true || a", "a; b", "a & b", "a\nb", "a #", "( a )", ""];
        for step in [&ending[..], &steering, &syntax].concat() {
            assert_eq!(plain_steps(&format!("{step} && npm test")), None, "{step}");
        }
    }
}
