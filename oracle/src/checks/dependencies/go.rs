//! Go modules.

use super::formats::Packages;

pub fn module(text: &str) -> Option<Packages> {
    let (mut found, mut block) = (Packages::default(), None);
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or_default().replace('(', " ( ").replace('"', "");
        let words = Vec::from_iter(block.as_deref().into_iter().chain(line.split_whitespace()));
        match words[..] {
            [_, ")"] => block = None,
            [verb, "("] => block = Some(verb.to_string()),
            [] | [_] | [_, "(", ")"] => {}
            ["module" | "go" | "toolchain" | "godebug" | "retract" | "ignore", ..] => {}
            [verb @ ("require" | "replace" | "exclude" | "tool" | "use"), name, ref rest @ ..] => {
                found.add(name, rest.join(" "), verb);
            }
            _ => return None,
        }
    }
    block.is_none().then_some(found)
}

pub fn sums(text: &str) -> Option<Packages> {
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
