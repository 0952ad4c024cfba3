//! Adds entries to YAML text and keeps every other byte.
//!
//! Nothing here parses, so each edit is a guess. The caller takes the first that reads back as it should.

use regex::Regex;

/// A key's name can also occur in comments and in text. Each place that is tried costs a parse.
pub(super) const PLACES_TRIED: usize = 20;

/// The same entries in YAML's two styles.
pub(super) struct Addition {
    pub flow: String,
    pub block: Vec<String>,
}

impl Addition {
    pub fn under(&self, key: &str, [open, close]: [char; 2]) -> Self {
        let block = [format!("{key}:")].into_iter().chain(self.block.iter().map(|line| format!("  {line}")));
        Self { flow: format!("\"{key}\": {open}{}{close}", self.flow), block: block.collect() }
    }

    /// Adds to the value of the key that one of the [`places`] marks.
    pub fn inside(&self, text: &str, (line, value): (usize, usize)) -> String {
        let rest = text[value..].trim_start();
        let start = text.len() - rest.len();
        if rest.starts_with(['[', '{']) {
            return self.after_bracket(text, start);
        }
        let text = &match ["null", "~"].iter().find_map(|null| rest.strip_prefix(null)) {
            Some(after) => [&text[..value], after].concat(),
            None => text.into(),
        };
        let own = indent_of(&text[line..]);
        let mut lines = text[line..].split_inclusive('\n');
        let mut offset = line + lines.next().map_or(0, str::len);
        let (mut end, mut indent) = (offset, None);
        for line in lines {
            offset += line.len();
            let content = line.trim_start();
            if content.is_empty() || content.starts_with('#') {
                continue;
            }
            if indent_of(line) <= own && !content.starts_with("- ") {
                break;
            }
            end = offset;
            indent.get_or_insert(indent_of(line));
        }
        self.as_lines(text, end, indent.unwrap_or(own + 2))
    }

    pub fn after_bracket(&self, text: &str, bracket: usize) -> String {
        let (before, after) = text.split_at(bracket + 1);
        [before, &self.flow, if after.trim_start().starts_with([']', '}']) { "" } else { ", " }, after].concat()
    }

    pub fn as_lines(&self, text: &str, at: usize, indent: usize) -> String {
        let (before, after) = text.split_at(at);
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let lines: String =
            self.block.iter().map(|line| [&" ".repeat(indent), line.as_str(), newline].concat()).collect();
        [before, if before.is_empty() || before.ends_with('\n') { "" } else { newline }, &lines, after].concat()
    }
}

/// Where `key` may stand: the start of its line, and what follows its colon.
pub(super) fn places<'a>(text: &'a str, key: &str) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    let regex = Regex::new(&format!(r#"\b{key}["']?[ \t]*:"#)).expect("a key is a plain word");
    let ends: Vec<usize> = regex.find_iter(text).take(PLACES_TRIED).map(|found| found.end()).collect();
    ends.into_iter().map(|end| (text[..end].rfind('\n').map_or(0, |newline| newline + 1), end))
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
