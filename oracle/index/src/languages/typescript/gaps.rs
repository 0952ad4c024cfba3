//! Rewrites the TypeScript that the grammar does not know into some that it does, keeping every byte offset.
//!
//! Names and surfaces are read from the real source, so a rewrite inside a string or a comment does no harm.

use std::ops::Range;

pub struct Patched {
    pub text: String,
    /// The words that became spaces, in order. They still count in a surface.
    pub blanks: Vec<Range<usize>>,
}

/// `None` if there is nothing to rewrite.
pub fn patch(source: &str) -> Option<Patched> {
    let (mut text, mut blanks) = (source.as_bytes().to_vec(), Vec::new());
    let (mut offset, mut previous) = (0, "");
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
    String::from_utf8(text).ok().filter(|text| text != source).map(|text| Patched { text, blanks })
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
