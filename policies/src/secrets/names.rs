//! Which variables look like secrets.

use std::ffi::OsStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Names {
    secret_words: Vec<String>,
    secret_word_endings: Vec<String>,
    secret_names: Vec<String>,
    harmless_prefixes: Vec<String>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| yaml::builtin(include_str!("../../data/secret-names.yaml")));

/// Whether the sandbox withholds this variable.
pub fn is_secret(name: &OsStr, value: &OsStr) -> bool {
    let (name, value) = (name.to_string_lossy().to_uppercase(), value.to_string_lossy());
    let secret_word = |word: &str| {
        NAMES.secret_words.iter().any(|secret| word == secret)
            || NAMES.secret_word_endings.iter().any(|ending| word.ends_with(ending))
    };
    let secret_name = NAMES.secret_names.contains(&name) || name.split(|c: char| !c.is_alphabetic()).any(secret_word);
    secret_name && !NAMES.harmless_prefixes.iter().any(|prefix| name.starts_with(prefix))
        || value.contains("PRIVATE KEY-----")
        || holds_url_with_password(&value)
        // A proxy's URL needs no scheme, and its user name alone may be a token.
        || name.ends_with("PROXY") && value.contains('@')
}

fn holds_url_with_password(value: &str) -> bool {
    value.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ']).next().unwrap_or(rest);
        authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
    })
}
