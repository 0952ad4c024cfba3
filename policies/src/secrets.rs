//! What a secret is, and how it is taken out of text. docs/reports.md states the rules.

mod dotenv;
mod keys;
mod mask;
mod names;
mod redact;
mod shapes;
mod strings;
mod values;
mod views;

use std::sync::LazyLock;

use serde::Deserialize;

pub use dotenv::is_env_file;
pub use keys::Keys;
pub use mask::{MARK, Mask};
pub use names::is_secret;
pub use redact::{has_learnt_secrets, known_secrets, learn_secrets, mask_for, redact, redact_command};
pub use shapes::credentials;
pub use values::{Author, Secrets, Text};

use crate::yaml;

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Table {
    shapes: Vec<shapes::Shape>,
    placeholders: String,
    switches: Vec<String>,
    common_words: Vec<String>,
    place_words: Vec<String>,
    setting_words: Vec<String>,
    secret_words: Vec<String>,
    public_words: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::builtin(include_str!("../data/secrets.yaml")));

fn has_letters_and_digits(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic)
}
