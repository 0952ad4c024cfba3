//! cdir's own regular expressions. Each is compiled when first used, since most changes need few.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;

/// A regular expression, or in the rules a list of them.
#[derive(Deserialize)]
#[serde(from = "Alternatives")]
pub struct Pattern(Cow<'static, str>, OnceLock<Regex>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Alternatives {
    One(String),
    Many(Vec<String>),
}

impl Pattern {
    pub fn new(text: String) -> Self {
        Self(text.into(), OnceLock::new())
    }

    pub const fn fixed(text: &'static str) -> Self {
        Self(Cow::Borrowed(text), OnceLock::new())
    }
}

impl From<Alternatives> for Pattern {
    fn from(alternatives: Alternatives) -> Self {
        Self::new(match alternatives {
            Alternatives::One(text) => text,
            Alternatives::Many(all) => format!("(?:{})", all.join(")|(?:")),
        })
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.1.get_or_init(|| Regex::new(&self.0).expect("cdir's own patterns are valid"))
    }
}
