//! Go modules.

use crate::manifest::{Format, Kind, Packages};

pub const FORMATS: &[Format] = &[
    Format::new(r"go\.mod|go\.work", Kind::Declarations, module),
    Format::new(r"go\.sum|go\.work\.sum", Kind::Checksums, sums),
];

/// Each directive with its arguments, whether it stands alone or in a block. They are an error if a block is left open.
pub fn directives(text: &str) -> Result<Vec<Vec<&str>>, Vec<Vec<&str>>> {
    let mut found = Vec::new();
    let mut block = None;
    for line in text.lines().map(|line| line.split("//").next().unwrap_or(line).trim_end()) {
        let own = line.split([' ', '\t', '"', '`', '(', ')']).filter(|word| !word.is_empty());
        let words = Vec::from_iter(block.into_iter().chain(own));
        match line.chars().last() {
            Some('(') => block = words.first().copied(),
            Some(')') => block = None,
            _ => {}
        }
        found.extend((words.len() > 1).then_some(words));
    }
    if block.is_none() { Ok(found) } else { Err(found) }
}

fn module(text: &str) -> Option<Packages> {
    let mut found = Packages::default();
    for words in directives(text).ok()? {
        match words[..] {
            ["module" | "go" | "toolchain" | "godebug" | "retract" | "ignore", ..] => {}
            [verb @ ("require" | "replace" | "exclude" | "tool" | "use"), name, ref rest @ ..] => {
                found.add(name, rest.join(" "), verb);
            }
            _ => return None,
        }
    }
    Some(found)
}

fn sums(text: &str) -> Option<Packages> {
    let mut found = Packages::default();
    for line in text.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            [] => {}
            [name, version, hash] => found.add(name, version, hash),
            _ => return None,
        }
    }
    Some(found)
}
