//! Splits shell text into words and operators. All that cdir knows of quotes, comments and substitutions is here.

use std::ops::Range;

/// Text that nests more deeply is not read.
pub const DEEPEST: usize = 50;
pub const OPERATORS: [&str; 9] = ["&&", "||", ";;", ";", "&", "|", "(", ")", "\n"];

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// As written, with its quotes.
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Word<'a> {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The word without its quotes and escapes, and the texts that it runs, as in `$(...)`.
    pub(super) fn unquoted(self) -> (String, Vec<&'a str>) {
        let mut plain = String::new();
        let mut substitutions = Vec::new();
        let mut quote = None;
        let mut rest = self.text;
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            match (quote, rest.as_bytes()) {
                _ if quote == Some(first) => quote = None,
                (None, [b'"' | b'\'', ..]) => quote = Some(first),
                (None, [b'\\', ..]) | (Some('"'), [b'\\', b'"' | b'$' | b'`' | b'\\' | b'\n', ..]) => {
                    let escaped = rest[1..].chars().next();
                    plain.extend(escaped.filter(|escaped| *escaped != '\n'));
                    length += escaped.map_or(0, char::len_utf8);
                }
                (None | Some('"'), [b'`', ..] | [b'$', b'(', ..]) | (None, [b'<' | b'>', b'(', ..]) => {
                    let (start, end) = if first == '`' { (1, b'`') } else { (2, b')') };
                    let inside = enclosed(&rest.as_bytes()[start..], end, 0);
                    substitutions.extend(inside.map(|inside| &rest[start..start + inside - 1]));
                    length = inside.map_or(rest.len(), |inside| start + inside);
                    plain += &rest[..length];
                }
                _ => plain.push(first),
            }
            rest = &rest[length..];
        }
        (plain, substitutions)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum HereDocuments {
    Skip,
    /// They may be fed to another shell.
    ReadAsShell,
}

/// Operators too, but no comment. If a quote, a bracket or a here-document is left open, the words are an error, and
/// the last of them runs to the end of the text.
pub fn words(text: &str, here_documents: HereDocuments) -> Result<Vec<Word<'_>>, Vec<Word<'_>>> {
    let mut words = Vec::<Word>::new();
    let mut documents = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        if rest.starts_with([' ', '\t', '\r']) || rest.starts_with("\\\n") {
            at += if rest.starts_with('\\') { 2 } else { 1 };
            continue;
        }
        if rest.starts_with('#') {
            at += rest.find('\n').unwrap_or(rest.len());
            continue;
        }
        let operator = OPERATORS.iter().find(|it| rest.starts_with(**it) && !rest.starts_with("&>"));
        let length = match operator {
            _ if rest.starts_with("((") => enclosed(&rest.as_bytes()[1..], b')', 0).map(|length| 1 + length),
            Some(operator) => Some(operator.len()),
            None => word_length(rest.as_bytes()),
        };
        let Some(word) = length.and_then(|length| rest.get(..length)) else {
            words.push(Word { text: rest, start: at });
            return Err(words);
        };
        let after_arrows = words.last().is_some_and(|last| matches!(last.text, "<<" | "<<-"));
        let end = if after_arrows { Some(word) } else { word.strip_prefix("<<") };
        let end = end.map(|end| end.trim_matches(['-', '\'', '"', '\\']));
        documents.extend(end.filter(|end| !end.is_empty() && !end.starts_with('<')));
        words.push(Word { text: word, start: at });
        at += word.len();
        if word == "\n" && here_documents == HereDocuments::Skip {
            for end in documents.drain(..) {
                let mut lines = text[at..].split_inclusive('\n').inspect(|line| at += line.len());
                if !lines.any(|line| line.trim() == end) {
                    return Err(words);
                }
            }
        }
    }
    Ok(words)
}

fn word_length(text: &[u8]) -> Option<usize> {
    let mut at: usize = 0;
    loop {
        let before = at.checked_sub(1).map(|before| text[before]);
        at += match (before, text.get(at)) {
            (Some(b'$' | b'<' | b'>' | b'='), Some(b'(')) => 1 + enclosed(&text[at + 1..], b')', 0)?,
            (Some(b'$'), Some(b'{')) => 1 + enclosed(&text[at + 1..], b'}', 0)?,
            (None | Some(b'<' | b'>'), Some(b'&')) => 1,
            (_, None | Some(b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')')) => return Some(at),
            // A redirection starts a word, with the number of its stream if it has one.
            (Some(last), Some(b'<' | b'>')) if !b"<>&".contains(&last) && (at > 1 || !last.is_ascii_digit()) => {
                return Some(at);
            }
            (_, Some(b'\\')) => 2.min(text.len() - at),
            (_, Some(quote @ (b'"' | b'\'' | b'`'))) => 1 + enclosed(&text[at + 1..], *quote, 0)?,
            _ => 1,
        };
    }
}

/// The length of `text` up to and with the `end` of a quote or bracket that is open at its start.
fn enclosed(text: &[u8], end: u8, depth: usize) -> Option<usize> {
    if depth == DEEPEST {
        return None;
    }
    let mut at = 0;
    loop {
        let inner = match (end, *text.get(at)?) {
            (_, byte) if byte == end => return Some(at + 1),
            (b'\'', _) => None,
            (_, b'\\') => {
                at += 1;
                None
            }
            (b'"', b'(') if text[..at].ends_with(b"$") => Some(b')'),
            (b')' | b'}', b'(') => Some(b')'),
            (b')' | b'}', quote @ (b'"' | b'\'' | b'`')) => Some(quote),
            _ => None,
        };
        at += 1 + inner.map_or(Some(0), |inner| enclosed(&text[at + 1..], inner, depth + 1))?;
    }
}
