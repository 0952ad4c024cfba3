//! Scripts written for the TypeScript Code Director may repeat a flag, and count on its first value.

use std::ffi::OsString;

use crate::render;

const VALUED: &str =
    "root format goal verify-command verify-timeout profile test-timeout top max-tokens attempt reason";
const SWITCHES: &str = "json allow-expand no-report force keep-untracked reverify accept-current";

/// The program's arguments, without the later uses of those flags.
pub fn first_of_each() -> Vec<OsString> {
    let (mut words, mut kept, mut seen) = (std::env::args_os(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        if word == "--" {
            return kept.into_iter().chain([word]).chain(words).collect();
        }
        let text = word.to_string_lossy();
        let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let among = |flags: &'static str| flags.split(' ').find(|flag| Some(*flag) == name);
        match among(VALUED).or(among(SWITCHES)) {
            Some(flag) if seen.contains(&flag) => {
                render::warn(&format!("--{flag} is given more than once; the first counts"));
                if among(VALUED).is_some() && !text.contains('=') {
                    words.next();
                }
            }
            flag => {
                seen.extend(flag);
                kept.push(word);
            }
        }
    }
    kept
}
