//! Replaces secrets in a text, in time that is linear in the text and the secrets.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use bstr::ByteSlice;

use super::shapes;
use super::views::{ESCAPES, Escape, View};

pub const MARK: &str = "[redacted]";
/// How far before a value its variable's name is looked for.
const LONGEST_NAME: usize = 128;

/// Where a value is masked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Anywhere,
    /// Not as a part of a longer name or a path.
    Alone,
    AfterName,
}

pub struct Mask {
    anywhere: Search,
    words: Search,
    /// Each of `words`, with the name that it must follow, if any.
    names: HashSet<(Vec<u8>, Option<Vec<u8>>)>,
}

impl Mask {
    /// How much text before a cut shows whether the cut falls inside a secret.
    pub const MARGIN: usize = 64 << 10;

    /// Each secret is a variable's name, a value and its place.
    pub(super) fn new<'a>(secrets: impl Iterator<Item = (&'a str, &'a str, Place)>) -> Self {
        let (anywhere, words): (Vec<_>, Vec<_>) = secrets.partition(|(.., place)| *place == Place::Anywhere);
        let named = |&(name, value, place): &(&str, &str, Place)| {
            (value.into(), (place == Place::AfterName).then(|| name.into()))
        };
        Self {
            anywhere: Search::new(anywhere.iter().map(|(_, value, _)| *value)),
            words: Search::new(words.iter().map(|(_, value, _)| *value)),
            names: words.iter().map(named).collect(),
        }
    }

    /// Line breaks stay, so a secret of several lines becomes as many marks.
    pub fn text(&self, text: &str) -> String {
        self.text_from(text, 0)
    }

    /// The part of `text` from `start` on. A secret that begins before it is masked too.
    pub fn text_from(&self, text: &str, start: usize) -> String {
        let mut spans = self.spans(text.as_bytes(), &ESCAPES);
        spans.sort_unstable_by_key(|span| span.start);
        let (mut masked, mut done) = (String::new(), text.ceil_char_boundary(start));
        let mut spans = spans.into_iter().peekable();
        while let Some(mut span) = spans.next() {
            while let Some(next) = spans.next_if(|next| next.start < span.end) {
                span.end = span.end.max(next.end);
            }
            let (start, end) = (text.floor_char_boundary(span.start).max(done), text.ceil_char_boundary(span.end));
            if start < end {
                masked += &text[done..start];
                let lines = text[start..end].split('\n').map(|line| if line.is_empty() { "" } else { MARK });
                masked += &Vec::from_iter(lines).join("\n");
                done = end;
            }
        }
        masked + &text[done..]
    }

    /// The secrets in `text` as it stands, and as it reads with more and more of `escapes` undone.
    fn spans(&self, text: &[u8], escapes: &[Escape]) -> Vec<Range<usize>> {
        let mut spans = shapes::to_mask(text);
        spans.extend(self.anywhere.longest_in(text));
        spans.extend(self.words.longest_in(text).filter(|span| self.is_in_place(text, span)));
        let inner = escapes.iter().enumerate().find_map(|(at, escape)| Some((at, View::of(text, *escape)?)));
        if let Some((at, view)) = inner {
            spans.extend(self.spans(&view.text, &escapes[at + 1..]).into_iter().map(|span| view.outer(span)));
        }
        spans
    }

    fn is_in_place(&self, text: &[u8], span: &Range<usize>) -> bool {
        let (before, after) = (&text[span.start.saturating_sub(LONGEST_NAME)..span.start], &text[span.end..]);
        if runs_on(before.iter().rev()) || runs_on(after.iter()) {
            return false;
        }
        let before = before.trim_end_with(|c| " \t\"'`=:>,".contains(c));
        let name = before.rsplit(|byte| !is_name_part(byte)).next().unwrap_or_default();
        [None, Some(name.to_vec())].into_iter().any(|name| self.names.contains(&(text[span.clone()].to_vec(), name)))
    }
}

fn is_name_part(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Whether these bytes, read away from a word, make it part of a longer name or of a path.
fn runs_on<'a>(mut bytes: impl Iterator<Item = &'a u8>) -> bool {
    match bytes.next() {
        Some(b'.' | b'-') => bytes.next().is_some_and(is_name_part),
        next => next.is_some_and(|byte| is_name_part(byte) || *byte == b'/'),
    }
}

/// Looks for many values at once. `None` for no value.
pub(super) struct Search(Option<NFA>);

impl Search {
    pub fn new<S: AsRef<[u8]> + Ord>(values: impl Iterator<Item = S>) -> Self {
        let values = BTreeSet::from_iter(values);
        let build = || NFA::builder().prefilter(false).build(&values).expect("the limit on `.env` files is far lower");
        Self((!values.is_empty()).then(build))
    }

    /// The longest value that ends at each byte. It covers the others that end there, which keeps this linear.
    pub fn longest_in(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.ends_in(text).map(|(nfa, state, end)| end - nfa.pattern_len(nfa.match_pattern(state, 0))..end)
    }

    /// Every value that is part of one of `texts`.
    pub fn all_in<'a>(&self, texts: &[&'a str]) -> HashSet<&'a [u8]> {
        let (mut found, mut states) = (HashSet::new(), HashSet::new());
        for text in texts.iter().map(|text| text.as_bytes()) {
            for (nfa, state, end) in self.ends_in(text).filter(|(_, state, _)| states.insert(*state)) {
                let lengths = (0..nfa.match_len(state)).map(|index| nfa.pattern_len(nfa.match_pattern(state, index)));
                found.extend(lengths.map(|length| &text[end - length..end]));
            }
        }
        found
    }

    fn ends_in(&self, text: &[u8]) -> impl Iterator<Item = (&NFA, aho_corasick::automaton::StateID, usize)> {
        self.0.iter().flat_map(move |nfa| {
            let mut state = nfa.start_state(Anchored::No).expect("this automaton searches unanchored");
            text.iter().enumerate().filter_map(move |(at, byte)| {
                state = nfa.next_state(Anchored::No, state, *byte);
                nfa.is_match(state).then_some((nfa, state, at + 1))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::secrets::{Author, Secrets, Text};

    fn masked(env: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_env_file(env.as_bytes(), Author::Owner);
        secrets.mask(Text::Evidence).text(text)
    }

    #[test]
    fn a_value_is_found_wherever_it_starts_in_base64() {
        // `ab:`, `abc:` and `abcd:`, each with the password after it.
        for (encoded, expected) in [
            ("YWI6czNjcmV0LXBhc3M=", "YWI6[redacted]M="),
            ("YWJjOnMzY3JldC1wYXNz", "YWJjOn[redacted]"),
            ("YWJjZDpzM2NyZXQtcGFzcw==", "YWJjZDp[redacted]w=="),
        ] {
            assert_eq!(masked("DB_PASSWORD=s3cret-pass", encoded), expected);
        }
    }

    #[test]
    fn a_value_is_found_however_it_is_escaped() {
        for form in [
            "pä\"s/w&rd 😀1",
            r#"pä\"s\/w&rd 😀1"#,
            r#"p\u00e4\"s/w\u0026rd \ud83d\ude001"#,
            r#"pä\\\"s/w&rd 😀1"#,
            r#"p\xc3\xa4"s/w&rd \xf0\x9f\x98\x801"#,
            "p%C3%A4%22s%2Fw%26rd%20%F0%9F%98%801",
            "p%c3%a4%22s/w&rd+%f0%9f%98%801",
            "p&#228;&quot;s/w&amp;rd 😀1",
            "pä\"s\x1b[7m/w\x1b[27m&rd 😀1",
        ] {
            assert_eq!(masked("DB_PASS='pä\"s/w&rd 😀1'", &format!("a\\n%20 <{form}>")), "a\\n%20 <[redacted]>");
        }
    }

    #[test]
    fn values_that_overlap_or_nest_leave_nothing() {
        let env = "A_KEY=one-two-1\nB_KEY=two-1-three\nC_KEY=zero-one-two-1";
        assert_eq!(masked(env, "zero-one-two-1-three, one-two-1"), "[redacted], [redacted]");
    }

    #[test]
    fn weak_passwords_are_masked_only_where_they_are_meant() {
        let env = "DB_PASSWORD=postgres\nPIN=4711\nAPI_KEY=swordfish";
        let text = "DB_PASSWORD: 'postgres' {\"PIN\":4711} swordfish.";
        assert_eq!(masked(env, text), "DB_PASSWORD: '[redacted]' {\"PIN\":[redacted]} [redacted].");
        let plain = "postgres took 4711 ms in src/swordfish/a.js and swordfish.js";
        assert_eq!(masked(env, plain), plain);
    }

    #[test]
    fn settings_stay() {
        let env = "PORT=3000\nNODE_ENV=development\nUSE_AUTH=true\nAPI_URL=http://localhost:3000/api/v1\n\
                   KEY_FILE=certs/dev.pem\nUPLOADS=/var/lib/app\nAWS_REGION=us-east-1\nBIND=127.0.0.1\n\
                   GIT_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8\nAUTH_URL=https://login.example.invalid\n\
                   TOKEN=${OTHER}\nENTRY=src/main.js\nMAX_BYTES=104857600";
        assert_eq!(masked(env, env), env);
    }

    #[test]
    fn secrets_inside_a_value_are_masked_alone() {
        let env = "A=postgres://me:p%40ss-1x@db/app\nB=Server=db;Password=two-2-two;\nC=https://h/?api_key=three-33";
        assert_eq!(masked(env, "p@ss-1x p%40ss-1x two-2-two three-33"), ["[redacted]"; 4].join(" "));
    }

    #[test]
    fn a_private_key_goes_and_what_follows_its_marker_stays() {
        let line = "MIIEvQIBADANBgkq".repeat(4);
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
        let key = |line: &str, last: &str| format!("# {begin}\n# {line}\n# {line}\n# {last}\n# {end}\nnot ok 1");
        assert_eq!(masked("", &key(&line, "Zm9v==")), key("[redacted]", "[redacted]"));
        assert_eq!(masked("", &format!(" {line}\n {end}")), format!(" [redacted]\n {end}"));
        let plain = format!("{begin}\nnot ok 1 - doubles a number");
        assert_eq!(masked("", &plain), plain);
    }

    #[test]
    fn a_cut_leaves_no_half_of_a_secret() {
        let mut secrets = Secrets::default();
        secrets.add_env_file(b"A_KEY=made-up-4711", Author::Owner);
        assert_eq!(secrets.mask(Text::Output).text_from("made-up-4711 made-up-4711!", 18), "[redacted]!");
    }
}
