//! The one reader of shell text. It expands nothing and runs nothing.
//!
//! [`commands`] lists what any text may run. `tree` gives the control structure, and `chain` what must pass, both only
//! for text that they fully understand.

mod chain;
pub(crate) mod tree;
mod words;

pub use chain::{must_pass_here, plain_steps};
pub(crate) use words::Word;
use words::{DEEPEST, HereDocuments, OPERATORS, words};

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Then {
    /// `&&` or a pipe.
    And,
    Or,
    /// `;`, a new line or the end.
    #[default]
    Next,
}

/// A simple command. Keywords such as `if` are among its words.
#[derive(Debug, Default)]
pub struct Command {
    /// Without their quotes. A redirection leaves only its file.
    pub words: Vec<String>,
    pub then: Then,
    /// It follows `||`.
    pub is_fallback: bool,
    /// It is piped, redirected or substituted, so something else judges what it prints.
    pub output_is_used: bool,
    /// It stands in round brackets.
    pub in_subshell: bool,
    /// It stands in a word of the next command that does not, as in `$(...)`.
    pub is_substituted: bool,
}

/// The simple commands of any text, even one that a shell would refuse.
pub fn commands(text: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    read(&text.replace("\r\n", "\n"), 0, &mut commands);
    commands
}

fn read(text: &str, depth: usize, commands: &mut Vec<Command>) {
    let (Ok(words) | Err(words)) = words(text, HereDocuments::ReadAsShell);
    let mut command = Command::default();
    let mut brackets = 0_usize;
    let mut before = "";
    for word in words.into_iter().chain([Word { text: ";", start: text.len() }]) {
        if !OPERATORS.contains(&word.text) {
            let (plain, substitutions) = word.unquoted();
            if depth < DEEPEST {
                substitutions.into_iter().for_each(|inner| read(inner, depth + 1, commands));
            }
            let redirection = word.text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
            if redirection.starts_with(['<', '>']) {
                command.output_is_used |= redirection.starts_with('>');
                let file = plain.split_once(['<', '>']).map_or("", |(_, file)| file.trim_start_matches(['<', '>']));
                command.words.extend((!file.is_empty() && !file.starts_with(['&', '('])).then(|| file.into()));
            } else {
                command.words.push(plain);
            }
            continue;
        }
        let has_ended = !command.words.is_empty();
        if has_ended {
            let output_is_used = command.output_is_used || depth > 0;
            commands.push(Command { output_is_used, in_subshell: brackets > 0, is_substituted: depth > 0, ..command });
            command = Command::default();
        }
        // What follows a subshell follows its last command.
        if let Some(last) = commands.last_mut()
            && (has_ended || before == ")")
        {
            last.output_is_used |= word.text == "|";
            last.then = match word.text {
                "&&" | "|" => Then::And,
                "||" => Then::Or,
                _ => Then::Next,
            };
        }
        match word.text {
            "(" => brackets += 1,
            ")" => brackets = brackets.saturating_sub(1),
            "||" => command.is_fallback = true,
            _ => {}
        }
        before = word.text;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_text_makes_the_reader_panic(text in r#"([a2é <>&|;(){}$`'"\\\n#=]|if |then |fi |case |in |do ){0,24}"#) {
            prop_assert!(commands(&text).iter().all(|command| !command.words.is_empty()));
            prop_assert!(plain_steps(&text).is_none_or(|steps| steps.iter().all(|step| text.contains(step))));
        }
    }

    #[test]
    fn any_text_gives_its_commands() {
        for (text, expected) in [
            ("a 'b c' \"d\\\"\" e\\ f # g; h\r\ni \\\r\n j", "a,b c,d\",e f Next; i,j Next"),
            ("a>b 2>&1 | c <d || (e && f) || g", "a,b And; c,d Or; e And; f Or; g Next"),
            ("a \"$(b `c`)\" '$(d)'", "c Next; b,`c` Next; a,$(b `c`),$(d) Next"),
            ("a; b 'c; d", "a Next; b,c; d Next"),
        ] {
            let shown = commands(text).into_iter().map(|it| format!("{} {:?}", it.words.join(","), it.then));
            assert_eq!(Vec::from_iter(shown).join("; "), expected);
        }
        for open in ["$(", "${", "\"$(", "((", "<<a\n", "`$(", "é\\"] {
            assert!(commands(&open.repeat(20_000)).len() <= 20_000, "{open}");
        }
    }
}
