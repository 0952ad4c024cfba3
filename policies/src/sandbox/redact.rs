//! Takes secrets out of text that cdir stores or reports.

use std::cmp::Reverse;
use std::env;
use std::sync::LazyLock;

use regex::Regex;

use super::variables::{VARIABLES, is_secret};

const MARK: &str = "[redacted]";
/// A shorter value, such as `true`, would be found in ordinary text.
const SHORTEST_SECRET: usize = 6;
const MOST_WORDS: usize = 200;
const LONGEST_WORD: usize = 4000;

/// The longest first, since one may hold another.
static VALUES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secrets = env::vars_os().filter(|(name, value)| value.len() >= SHORTEST_SECRET && is_secret(name, value));
    let mut values: Vec<_> = secrets.map(|(_, value)| value.to_string_lossy().into_owned()).collect();
    values.sort_by_key(|value| Reverse(value.len()));
    values
});

static SHAPES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&VARIABLES.token_shapes.join("|")).expect("the built-in shapes are valid"));

/// `text` without the values of this process's secret variables, or anything shaped like a token.
pub fn redact(text: &str) -> String {
    let text = VALUES.iter().fold(text.to_owned(), |text, value| text.replace(value, MARK));
    SHAPES.replace_all(&text, format!("${{scheme}}${{header}}{MARK}${{at}}")).into_owned()
}

/// A command line as it is kept: bounded, and also without the value of a flag such as `--api-key`.
pub fn redact_command(words: &[String]) -> Vec<String> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let names_secret = |name: &str| is_name(name) && is_secret(name.as_ref(), "".as_ref());
    let mut kept = Vec::new();
    let mut previous = "";
    for word in words.iter().take(MOST_WORDS) {
        let mut shown = match word.split_once('=') {
            _ if previous.starts_with("--") && names_secret(previous) && !word.starts_with('-') => MARK.into(),
            Some((name, value)) if names_secret(name) && !value.contains(' ') => format!("{name}={MARK}"),
            _ => redact(word),
        };
        if shown.len() > LONGEST_WORD {
            shown.replace_range(shown.floor_char_boundary(LONGEST_WORD).., "…");
        }
        kept.push(shown);
        previous = word;
    }
    kept.extend((words.len() > MOST_WORDS).then(|| format!("… and {} more", words.len() - MOST_WORDS)));
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_known_by_their_shape() {
        let filler = "A1".repeat(20);
        for token in [format!("ghp_{filler}"), format!("sk-ant-{filler}"), format!("AKIA{}", &filler[..16])] {
            assert_eq!(redact(&format!("got {token}.")), "got [redacted].");
        }
        assert_eq!(redact("postgres://me:pw@localhost/db"), "postgres://[redacted]@localhost/db");
        assert_eq!(redact(&format!("Authorization: Bearer {filler}")), "Authorization: Bearer [redacted]");
        let plain = "task-runs-each-step-in-the-given-order at http://localhost:80/a@b";
        assert_eq!(redact(plain), plain);
    }

    #[test]
    fn a_kept_command_is_bounded_and_loses_secret_flags() {
        let words = ["agent", "--api-key", "one", "--token=two", "--model", "m"].map(String::from);
        assert_eq!(redact_command(&words).join(" "), "agent --api-key [redacted] --token=[redacted] --model m");
        let kept = redact_command(&vec!["é".repeat(LONGEST_WORD); MOST_WORDS + 2]);
        assert_eq!((kept[0].len(), &*kept[MOST_WORDS]), (LONGEST_WORD + "…".len(), "… and 2 more"));
    }
}
