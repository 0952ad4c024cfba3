//! Judges the tests that did not exist before.

use std::collections::HashSet;

use cdir_languages::files::words;
use cdir_languages::source_of;
use cdir_languages::syntax::{Effect, NAMES};
use cdir_policies::Code;

use super::outline::{Outline, defined_name};
use super::weakening::remark;
use super::words::Selection;
use crate::checks::review::{Change, Remark};

pub fn review(tests: &[&Outline], change: &Change) -> Vec<Remark> {
    // A fuzz target fails by crashing.
    let is_fuzzer = |name: &&str| name.to_lowercase().starts_with("fuzz");
    let calls = tests.iter().filter(|test| checks_nothing(test)).map(|test| &test.content.calls);
    let fuzzers = Selection::among(calls, |names| names.into_iter().filter(is_fuzzer).collect());
    let is_in_doubt = |test: &Outline| checks_nothing(test) && !fuzzers.meets(&test.content.calls);
    let unseen = tests.iter().filter(|test| is_in_doubt(test)).map(|test| &test.content.unseen);
    let asserting = Selection::among(unseen, |names| asserting(names, change));

    let judge = |new: &&Outline| {
        if let Some(mark) = new.skip().filter(|mark| mark.effect == Effect::Skips) {
            let text = format!("a new test is turned off by {}", mark.text);
            return Some(remark(new, Code::SkippedTestAdded, false, text));
        }
        let is_hollow = is_in_doubt(new) && !asserting.meets(&new.content.unseen);
        is_hollow.then(|| remark(new, Code::AssertionMissing, false, "a new test has no assertion that can fail"))
    };
    tests.iter().filter_map(judge).collect()
}

/// Only a function that it calls could make it fail.
fn checks_nothing(test: &Outline) -> bool {
    test.content.strength().is_none() && !test.has_subtests && !test.name.starts_with("Fuzz")
}

/// Those of `names` whose call may assert, by the name or by its definition among the tests' support.
fn asserting<'n>(names: HashSet<&'n str>, change: &Change) -> HashSet<&'n str> {
    let has_word = |text: &str, words: &[&str]| words.iter().any(|word| text.to_lowercase().contains(word));
    let (mut found, mut open): (HashSet<&str>, HashSet<&str>) =
        names.into_iter().partition(|name| NAMES.checkers.iter().any(|word| has_word(name, &[word])));
    let Some(each_file) = change.support.filter(|_| !open.is_empty()) else { return found };
    let starts: HashSet<Option<&str>> = open.iter().map(|name| words(name).next()).collect();
    each_file(&mut |path, text| {
        let may_define = starts.contains(&None) || words(text).any(|word| starts.contains(&Some(word)));
        let Some(source) = may_define.then(|| source_of(path, text)).flatten() else { return };
        for node in source.root().walk() {
            if let Some(name) = defined_name(node).filter(|name| open.contains(name))
                && has_word(node.text(), &["assert", "expect", "panic", "raise", "throw", "fatal", "errorf"])
            {
                found.extend(open.take(name));
            }
        }
    });
    found
}
