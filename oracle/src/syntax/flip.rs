//! Changes what one assertion expects, so that its test must fail unless something has disarmed it.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use cdir_policies::RepoPath;

use super::wrong::{self, Splice};
use super::{Assertion, Effect, Language, NAMES, Node, Source, Test, flow, go};

const PER_TEST: usize = 3;
const PER_FILE: usize = 50;
/// How many of a test's assertions are considered.
const LOOKED_AT: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flip {
    pub test: String,
    /// Of the assertion, from 1.
    pub line: u32,
    /// The whole file, with one change.
    pub source: String,
    /// A passing run of the test certainly evaluated the assertion, and nothing would swallow its failure.
    pub unconditional: bool,
}

struct Candidate {
    line: u32,
    splice: Splice,
    unconditional: bool,
    /// It only negates a condition, which an always-equal value does not survive.
    negates: bool,
}

/// Flips for the tests of a file: the best of each test first, then the second best, and so on.
/// Only tests whose name is `wanted` count, so that others do not use up the limit.
pub fn flips_of(path: &RepoPath, text: &str, seed: u64, wanted: impl Fn(&str) -> bool) -> Vec<Flip> {
    let Some(source) = Source::new(path, text) else { return Vec::new() };
    let tests = source.tests();
    let nodes: HashSet<usize> = tests.iter().map(|test| test.node.id()).collect();
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    for test in &tests {
        *namesakes.entry(&test.name).or_default() += 1;
    }
    let mut order: Vec<&Test> = tests.iter().filter(|test| wanted(&test.name)).collect();
    order.sort_by_key(|test| roll(seed, test.node));
    let with_candidates = order.into_iter().map(|test| (test, candidates(test, &nodes, seed)));
    let mut ranked = Vec::new();
    for (test, found) in with_candidates.filter(|(_, found)| !found.is_empty()).take(PER_FILE) {
        ranked.extend(found.into_iter().enumerate().map(|(rank, candidate)| (rank, test, candidate)));
    }
    ranked.sort_by_key(|(rank, _, candidate)| (*rank, candidate.negates, !candidate.unconditional));
    let flip = |(_, test, candidate): (usize, &Test, Candidate)| {
        let (bytes, wrong) = candidate.splice;
        Flip {
            test: test.name.clone(),
            line: candidate.line,
            source: [&text[..bytes.start], &wrong, &text[bytes.end..]].concat(),
            // A namesake's pass would be taken for this test's.
            unconditional: candidate.unconditional && namesakes[test.name.as_str()] == 1,
        }
    };
    ranked.into_iter().take(PER_FILE).map(flip).collect()
}

/// A number that looks random, but is the same for the same seed and node.
fn roll(seed: u64, node: Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, node.id()).hash(&mut hasher);
    hasher.finish()
}

fn candidates(test: &Test, tests: &HashSet<usize>, seed: u64) -> Vec<Candidate> {
    let is_off = test.marks.iter().any(|mark| matches!(mark.effect, Effect::Skips | Effect::ExpectsPanic));
    let Some(body) = test.body.filter(|_| !is_off) else { return Vec::new() };
    let may_fail = test.marks.iter().any(|mark| mark.text.contains("xfail") || mark.text.contains("todo"));
    let is_plain = !test.wrapped && !may_fail && !test.node.walk().any(|node| node.is("ERROR"));
    let exit = flow::first_exit(body);
    let assertions = body.walk_outside(|node| tests.contains(&node.id())).filter_map(Node::assertion);
    let mut found = Vec::new();
    for assertion in assertions.take(LOOKED_AT) {
        let node = assertion.node;
        if node.walk().any(|part| part.is_name() && NAMES.inexact.contains(part.text())) {
            continue;
        }
        let is_reached = exit.is_none_or(|exit| exit.id() > node.id() || exit.contains(node));
        let is_sure = is_plain && assertion.binding && is_reached && flow::is_straight(node, body);
        let (splice, certain, negates) = match (wrong_value(&assertion, body, roll(seed, node)), assertion.demands) {
            (Some((splice, certain)), _) => (splice, certain, false),
            (None, Some(_)) => (wrong::negation(assertion.operands[0]), true, true),
            (None, None) => continue,
        };
        found.push((
            roll(seed, node),
            Candidate { line: node.line(), splice, unconditional: is_sure && certain, negates },
        ));
    }
    if found.iter().any(|(_, candidate)| !candidate.negates) {
        found.retain(|(_, candidate)| !candidate.negates);
    }
    found.sort_by_key(|(order, candidate)| (!candidate.unconditional, *order));
    found.into_iter().take(PER_TEST).map(|(_, candidate)| candidate).collect()
}

/// The change, and whether it certainly affects the expected value and nothing else.
fn wrong_value(assertion: &Assertion, body: Node, dice: u64) -> Option<(Splice, bool)> {
    let expected = assertion.expected()?;
    if let Some(splice) = wrong::literal(expected, dice).or_else(|| wrong::computed(expected, dice)) {
        return Some((splice, true));
    }
    if expected.language() == Language::Go && expected.is("selector_expression") {
        let cells = go::column(expected, body);
        let mut from_any_row = cells.iter().cycle().skip(dice as usize % cells.len().max(1)).take(cells.len());
        return from_any_row.find_map(|cell| wrong::literal(*cell, dice)).map(|splice| (splice, false));
    }
    let is_it = |name: &Node| name.is_name() && name.text() == expected.text();
    let earlier = body.walk().take_while(|node| *node != expected);
    let (name, value) = earlier.filter_map(Node::binding).filter(|(name, _)| is_it(name)).last()?;
    let actual = assertion.operands[0];
    let is_elsewhere =
        |other: Node| other != name && (!assertion.node.contains(other) || other.id() < actual.id().min(expected.id()));
    let is_shared = body.walk().filter(is_it).any(|other| is_elsewhere(other) || actual.contains(other));
    let is_in_scope = name.ancestors().find(|outer| outer.is("block")).is_some_and(|block| block.contains(expected));
    Some((wrong::literal(value, dice)?, !is_shared && is_in_scope))
}
