//! Finds credentials by their shape.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::Deserialize;

use super::{TABLE, has_letters_and_digits};

/// What may stand between two lines of a private key: quotes, indentation, a logger's prefix.
const WIDEST_GAP: usize = 120;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shape {
    kind: String,
    is: Certainty,
    hints: Vec<String>,
    pattern: String,
    /// Compiled on first use, since most texts hold no hint and a hook has no time for them all.
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Certainty {
    Known,
    Guess,
    Alike,
    Mixed,
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| compiled(&TABLE.placeholders));
static KEY_PART: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"-----(?:BEGIN|END) [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|\\[rn]|[A-Za-z0-9/][A-Za-z0-9+/=]{3,}")
});

fn compiled(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a built-in pattern")
}

impl Shape {
    fn values<'a>(&'a self, text: &'a [u8], lower_case: &[u8]) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let is_hinted = self.hints.iter().any(|hint| lower_case.contains_str(hint));
        let pattern = is_hinted.then(|| self.compiled.get_or_init(|| compiled(&self.pattern)));
        pattern.into_iter().flat_map(|it| it.captures_iter(text)).filter_map(|groups| Some(groups.get(1)?.range()))
    }

    fn is_real(&self, value: &[u8]) -> bool {
        (self.is == Certainty::Known || looks_random(value)) && !PLACEHOLDER.is_match(value)
    }
}

/// Each value in `text` that is sure enough to be held against whoever added it, with its kind. In order.
pub fn credentials(text: &[u8]) -> Vec<(Range<usize>, &'static str)> {
    let (lower_case, mut found) = (text.to_ascii_lowercase(), Vec::new());
    for shape in TABLE.shapes.iter().filter(|shape| matches!(shape.is, Certainty::Known | Certainty::Guess)) {
        let values = shape.values(text, &lower_case).filter(|value| shape.is_real(&text[value.clone()]));
        found.extend(values.map(|value| (value, shape.kind.as_str())));
    }
    found.sort_by_key(|(value, _)| value.start);
    found.dedup_by_key(|(value, _)| value.start);
    found
}

/// All of [`credentials`], and what only resembles one.
pub(super) fn to_mask(text: &[u8]) -> Vec<Range<usize>> {
    let (lower_case, mut found) = (text.to_ascii_lowercase(), Vec::new());
    for shape in &TABLE.shapes {
        found.extend(shape.values(text, &lower_case).filter(|value| match shape.is {
            Certainty::Known | Certainty::Alike => true,
            Certainty::Guess => shape.is_real(&text[value.clone()]),
            Certainty::Mixed => has_letters_and_digits(&text[value.clone()]),
        }));
    }
    if text.contains_str("PRIVATE KEY") {
        found.extend(private_key_lines(text));
    }
    found
}

/// The base64 next to either of a key's markers. Other text stays, so printing a marker hides nothing.
fn private_key_lines(text: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut lines, mut short_line) = (Vec::new(), Vec::new(), None);
    let (mut has_begun, mut end) = (false, 0);
    for part in KEY_PART.find_iter(text).filter(|part| !part.as_bytes().starts_with(b"\\")) {
        if part.start() - end > WIDEST_GAP {
            (has_begun, short_line) = (false, None);
            lines.clear();
        }
        let bytes = part.as_bytes();
        if bytes.starts_with(b"-----") {
            has_begun = bytes.starts_with(b"-----BEGIN");
            if !has_begun {
                found.extend(lines.drain(..).chain(short_line.take()));
            }
            lines.clear();
        } else if bytes.len() >= 32 && bytes.iter().any(u8::is_ascii_uppercase) {
            if has_begun { &mut found } else { &mut lines }.push(part.range());
        } else {
            short_line = Some(part.range());
            continue;
        }
        (end, short_line) = (part.end(), None);
    }
    found
}

/// Names and phrases seldom switch between letters and digits.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let switches = value.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    switches >= 4 && HashSet::<&u8>::from_iter(value).len() >= 9
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_what_resembles_them_and_all_are_masked() {
        let random = "q7Zp2Lm9Xc4Vb8Nw3Rt6".repeat(2);
        for (text, expected) in [
            ("token = 'ghp_@@'", Some("a GitHub token")),
            ("-----BEGIN RSA PRIVATE KEY-----\r\n@@", Some("a private key")),
            ("glpat-@@", Some("a GitLab token")),
            ("xoxb-1-@@", Some("a Slack token")),
            ("hooks.slack.com/services/T1/B1/@@", Some("a Slack webhook")),
            ("sk_live_@@", Some("a Stripe key")),
            ("AIza@@", Some("a Google API key")),
            ("sk-ant-@@", Some("an Anthropic or OpenAI key")),
            ("npm_@@", Some("a package registry token")),
            ("DB_PASSWORD=@@\r\n", Some("a key or password")),
            ("{\"apiKey\": \"@@\"}", Some("a key or password")),
            ("postgres://app:@@@db/app", Some("a password in an address")),
            ("postgres://app:password@db/app", None),
            ("starts_with('-----BEGIN PRIVATE KEY-----')", None),
            ("\"integrity\": \"sha512-@@\"", None),
            ("token = 'example-@@'", None),
            ("password = 'the_name_of_a_field_v2'", None),
        ] {
            let text = text.replacen("@@", &random, 1);
            let (found, masked) = (credentials(text.as_bytes()), to_mask(text.as_bytes()));
            assert_eq!(Vec::from_iter(found.iter().map(|(_, kind)| *kind)), Vec::from_iter(expected), "{text}");
            assert!(found.iter().all(|(value, _)| masked.contains(value)), "{text}");
        }
    }
}
