//! Splits source in any language into words, strings and punctuation, and finds the lists in round brackets.

use std::ops::Range;
use std::time::Duration;

use cdir_policies::RepoPath;
use similar::DiffOp;

use crate::files::extension;
use crate::pattern::Pattern;

macro_rules! token {
    ($comment:literal, $quote:literal) => {
        Pattern::fixed(concat!(
            "(?s)",
            $comment,
            r#"|""".*?"""|'{3}.*?'{3}|`[^`]*`|"(?:\\.|[^"\\\n])*"|"#,
            $quote,
            r"|[\w$]+|\S"
        ))
    };
}
static AFTER_HASH: Pattern = token!(r"#[^\n]*", r"'(?:\\.|[^'\\\n])*'");
static AFTER_SLASHES: Pattern = token!(r"//[^\n]*|/\*.*?\*/", r"'(?:\\.|[^'\\\n])*'");
/// A quote may open a lifetime, and the lines of documentation are code.
static RUST: Pattern = token!(r"//[/!]|//[^\n]*|/\*.*?\*/", r"'(?:\\[^']+|[^'\\])'");

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn is_name(self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
    }

    pub fn is_string(self) -> bool {
        self.text.len() > 1 && self.text.starts_with(['"', '\'', '`'])
    }

    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Without comments. The examples in a docstring count as code.
pub fn tokens<'a>(path: &RepoPath, text: &'a str) -> Vec<Token<'a>> {
    let (pattern, comments): (_, &[&str]) = match extension(path) {
        "py" | "pyi" | "rb" | "sh" | "bash" | "pl" | "ex" | "exs" => (&AFTER_HASH, &["#"]),
        "rs" => (&RUST, &["//", "/*"]),
        _ => (&AFTER_SLASHES, &["//", "/*"]),
    };
    let mut all = Vec::new();
    for found in pattern.find_iter(text) {
        let token = Token { text: found.as_str(), start: found.start() };
        let inside = ["\"\"\"", "'''"].iter().find_map(|quotes| token.text.strip_prefix(quotes)?.strip_suffix(quotes));
        if let Some(examples) = inside.filter(|inside| inside.contains(">>> ")) {
            let words = pattern.find_iter(examples);
            all.extend(words.map(|word| Token { text: word.as_str(), start: token.start + 3 + word.start() }));
        } else if !comments.iter().any(|start| token.text.starts_with(start)) {
            all.push(token);
        }
    }
    all
}

pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    crate::diff::diff(old, new, Duration::from_secs(2))
}

pub fn texts<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    tokens.iter().map(|token| token.text).collect()
}

/// Each token that another took the place of, with that one.
pub fn replaced<'o, 'n>(old: &[Token<'o>], new: &[Token<'n>]) -> Vec<(Token<'o>, Token<'n>)> {
    let ops = diff(&texts(old), &texts(new)).into_iter().filter(|op| matches!(op, DiffOp::Replace { .. }));
    ops.flat_map(|op| old[op.old_range()].iter().copied().zip(new[op.new_range()].iter().copied())).collect()
}

/// What stands in a pair of round brackets, by the indexes of its tokens.
pub struct List {
    pub open: usize,
    pub close: usize,
    pub items: Vec<Range<usize>>,
}

/// In the order in which they open.
pub fn lists(tokens: &[Token]) -> Vec<List> {
    let mut found = Vec::new();
    // Each bracket that is open, with where each of its items starts.
    let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => open.push((index, vec![index + 1])),
            "," => open.last_mut().into_iter().for_each(|(_, starts)| starts.push(index + 1)),
            ")" | "]" | "}" => {
                let Some((at, starts)) = open.pop().filter(|(at, _)| tokens[*at].text == "(") else { continue };
                let ends = starts.iter().skip(1).map(|next| next - 1).chain([index]);
                let items = starts.iter().zip(ends).map(|(start, end)| *start..end).filter(|item| !item.is_empty());
                found.push(List { open: at, close: index, items: items.collect() });
            }
            _ => {}
        }
    }
    found.sort_by_key(|list| list.open);
    found
}

/// Whether `whole` holds all of `part`, in that order.
pub fn is_within(part: &[Token], whole: &[Token]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|token| rest.any(|other| other.text == token.text))
}
