//! Rewrites the TypeScript that the grammar does not know into some that it does, keeping every byte offset.
//!
//! Names and surfaces are read from the real source, so a rewrite inside a string or a comment does no harm.

use std::ops::Range;

pub struct Patched {
    pub text: String,
    /// The parts that became spaces, in order. They still count in a surface.
    pub blanks: Vec<Range<usize>>,
}

/// `None` if there is nothing to rewrite.
pub fn patch(source: &str) -> Option<Patched> {
    let mut text = source.as_bytes().to_vec();
    let mut blanks = Vec::new();
    let mut offset = 0;
    let mut previous = "";
    for line in source.split_inclusive('\n') {
        let code = line.split(" //").next().unwrap_or(line).trim();
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        if !code.is_empty() && !["//", "/*", "*"].iter().any(|mark| code.starts_with(mark)) {
            // A generic call signature reads as the type arguments of the member above it.
            if code.starts_with('<') && indent > 0 && ends_a_type(previous) {
                text[offset + indent - 1] = b';';
            }
            previous = code;
        }
        offset += line.len();
    }
    let mut previous = "";
    for word in source.split(|character| !is_word(character)).filter(|word| !word.is_empty()) {
        let start = word.as_ptr().addr() - source.as_ptr().addr();
        let end = start + word.len();
        let (before, after) = (source[..start].trim_end(), source[end..].trim_start());
        let blank = match word {
            // Names that read as operators.
            "in" | "instanceof" | "as"
                if after.starts_with(':')
                    || after.starts_with("?:")
                    || matches!(previous, "let" | "var") && before.ends_with(previous) =>
            {
                text[start..end].fill(b'_');
                false
            }
            "in" | "out" => {
                let follows_mark = blanks.last().is_some_and(|last: &Range<usize>| last.end == before.len());
                (follows_mark || opens_parameter(before)) && after.starts_with(is_word) && !is_operator(after)
            }
            "type" => previous == "export" && after.starts_with('*'),
            "import" => {
                if let Some(length) = imported_type(&source[end..]) {
                    text[start..end + length].fill(b'_');
                }
                false
            }
            _ => false,
        };
        if blank {
            text[start..end].fill(b' ');
            blanks.push(start..end);
        }
        previous = word;
    }
    for (end, _) in source.match_indices(">`") {
        if let Some(start) = tag_arguments(&source.as_bytes()[..=end]) {
            text[start..=end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            blanks.push(start..end + 1);
        }
    }
    blanks.sort_by_key(|blank| blank.start);
    // The grammar knows no escapes in a template literal type.
    for at in 1..text.len() {
        if text[at - 1] == b'\\' && (text[at].is_ascii_alphanumeric() || b"`\\$".contains(&text[at])) {
            text[at - 1..=at].fill(b'_');
        }
    }
    String::from_utf8(text).ok().filter(|text| text != source).map(|text| Patched { text, blanks })
}

/// Where the type arguments of a template's tag start, if `before` ends with some.
fn tag_arguments(before: &[u8]) -> Option<usize> {
    let mut angles = 0;
    let mut braces = 0;
    for at in (1..before.len()).rev().take(1000) {
        match (before[at - 1], before[at]) {
            (_, b'`' | b'/') | (b'$', b'{') => return None,
            (b'=', b'>') => {}
            (_, b'>') => angles += 1,
            (_, b'}') => braces += 1,
            (_, b'{') => braces -= 1,
            (last, b'<') if angles == 1 => return (braces == 0 && is_word(last.into())).then_some(at),
            (_, b'<') => angles -= 1,
            _ => {}
        }
    }
    None
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn ends_a_type(code: &str) -> bool {
    let last_word = code.rsplit(|character| !is_word(character)).next();
    code.ends_with(|last| is_word(last) || ">])}\"'`".contains(last))
        && !code.ends_with("=>")
        && !matches!(last_word, Some("return" | "extends" | "new" | "async" | "default"))
}

fn opens_parameter(before: &str) -> bool {
    let in_reach = &before[before.floor_char_boundary(before.len().saturating_sub(200))..];
    before.ends_with(['<', ','])
        || before.ends_with("*/")
        || in_reach.rsplit('\n').next().is_some_and(|line| line.contains("//"))
}

/// Then the word before it is a variable called `out`.
fn is_operator(after: &str) -> bool {
    let word = after.split(|character| !is_word(character)).next();
    matches!(word, Some("in" | "of" | "as" | "instanceof" | "satisfies" | "extends"))
}

/// The length of `("module")` in `import("module").Type`, which the grammar takes only without type arguments.
fn imported_type(after: &str) -> Option<usize> {
    let length = after.strip_prefix('(')?.bytes().take(300).position(|byte| matches!(byte, b')' | b'\n'))? + 2;
    let member = after[length..].strip_prefix('.').filter(|_| after[..length].ends_with(')'))?;
    (!["then", "catch", "finally"].iter().any(|method| member.starts_with(method))).then_some(length)
}
