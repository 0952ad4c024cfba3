//! Reads what one test or helper checks and mentions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use cdir_languages::syntax::{Assertion, Effect, NAMES, Node, Strength, Test, flow};

use super::words::{Pool, Word, Words};

/// How many helpers and constants are followed from one test.
const MOST_FOLLOWED: usize = 40;

/// An assertion, or anything else that can fail a test.
#[derive(Clone)]
pub struct Check {
    pub line: u32,
    pub strength: Strength,
    /// Zero if it is no assertion.
    pub fingerprint: u64,
    /// The fingerprint of the value that it examines.
    pub subject: u64,
    /// It expects a value that a check for truth would say as well.
    pub expects_truth: bool,
    /// Why it cannot fail.
    pub dead: Option<&'static str>,
    /// It stands in the test itself and not in a helper.
    pub own: bool,
}

/// What a piece of code checks and mentions.
#[derive(Clone)]
pub struct Content {
    pub checks: Vec<Check>,
    /// Its literals, but for messages.
    pub values: Words,
    /// What it calls, but for assertions.
    pub calls: Words,
    /// Calls that are made only for their effect, of functions that the change does not show. Any might assert.
    pub unseen: Words,
    pub has_loop: bool,
    /// In order.
    names: Rc<[Word]>,
    is_function: bool,
}

/// A [`Content`] while it is read.
#[derive(Default)]
struct Draft<'a> {
    checks: Vec<Check>,
    values: BTreeSet<String>,
    calls: BTreeSet<&'a str>,
    unseen: BTreeSet<&'a str>,
    has_loop: bool,
    names: BTreeSet<&'a str>,
    is_function: bool,
}

impl Draft<'_> {
    fn finish(self, pool: &mut Pool) -> Content {
        Content {
            // Shrinking it in place would leave a gap behind each of very many.
            checks: self.checks.to_vec(),
            values: pool.set(self.values),
            calls: pool.set(self.calls),
            unseen: pool.set(self.unseen),
            has_loop: self.has_loop,
            names: pool.list(self.names),
            is_function: self.is_function,
        }
    }
}

impl Content {
    /// Of a helper, a constant or a call outside any test. Tests inside it are left out.
    pub fn of_definition(node: Node, is_test: &impl Fn(Node) -> bool, pool: &mut Pool) -> Self {
        read(if node.is_function() { node.field("body") } else { None }, &[node], is_test).finish(pool)
    }

    /// Its subtests are left out.
    pub fn of_test(test: &Test, is_test: &impl Fn(Node) -> bool, pool: &mut Pool) -> Self {
        // When a test is skipped says nothing of what it checks.
        let is_condition = |extra: &Node| extra.path().iter().any(|name| name.to_lowercase().starts_with("skip"));
        let extras = Vec::from_iter(test.extras.iter().copied().filter(|extra| !is_condition(extra)));
        let mut content = read(test.body, &extras, is_test);
        if test.marks.iter().any(|mark| mark.effect == Effect::ExpectsPanic) {
            content.checks.push(failure(test.node));
        }
        if test.body.is_none() {
            content.unseen.extend(&content.names);
        }
        // A fixture is asked for by a parameter's name.
        let parameters = test.node.field("parameters").into_iter().flat_map(Node::walk);
        content.names.extend(parameters.filter(|node| node.is_name()).map(Node::text));
        content.has_loop |= test.extras.iter().any(|extra| extra.walk().filter(|n| n.is_literal()).count() > 1);
        content.finish(pool)
    }

    /// Spares [`Self::follow`] the names that lead nowhere, such as the keys of a table.
    pub fn keep_names(&mut self, is_defined: impl Fn(&str) -> bool) {
        self.names = self.names.iter().filter(|name| is_defined(name)).cloned().collect();
    }

    /// Keeps the strictest of its checks that can fail.
    pub fn keep_checks(&mut self, most: usize) {
        self.checks.sort_by_key(|check| (check.dead.is_some(), Reverse(check.strength)));
        self.checks.truncate(most);
    }

    /// Adds what the helpers and constants that it names check and mention. `itself` is its name, if it is a helper.
    pub fn follow<'d>(
        &mut self,
        itself: Option<&str>,
        defined: impl Fn(&str) -> Option<&'d Vec<Self>>,
        pool: &mut Pool,
    ) {
        let names = self.names.clone();
        let mut pending = vec![names.iter()];
        let mut followed = HashSet::new();
        let mut helpers = Vec::<&Self>::new();
        while followed.len() < MOST_FOLLOWED
            && let Some(names) = pending.last_mut()
        {
            let Some(name) = names.next_back().map(|name| &**name) else {
                pending.pop();
                continue;
            };
            if let Some(namesakes) = defined(name).filter(|_| itself != Some(name) && followed.insert(name)) {
                helpers.extend(namesakes.iter().take(MOST_FOLLOWED));
                pending.extend(namesakes.iter().take(MOST_FOLLOWED).map(|helper| helper.names.iter()));
            }
        }
        if helpers.is_empty() {
            return;
        }
        let checks = helpers.iter().flat_map(|helper| &helper.checks);
        self.checks.extend(checks.map(|check| Check { own: false, ..check.clone() }));
        self.has_loop |= helpers.iter().any(|helper| helper.has_loop);
        let all = || helpers.iter().copied().chain([&*self]);
        let values = pool.union(&Vec::from_iter(all().map(|one| &one.values)));
        let calls = pool.union(&Vec::from_iter(all().map(|one| &one.calls)));
        // A variable may hold a function that is not seen, but a helper that asserts has been.
        let is_function = |name: &&str| defined(name).is_some_and(|helpers| helpers.iter().any(|one| one.is_function));
        let seen: HashSet<&str> = followed.into_iter().filter(is_function).collect();
        let unseen = pool.union(&Vec::from_iter(all().map(|one| &one.unseen))).without(|name| seen.contains(name));
        (self.values, self.calls, self.unseen) = (values, calls, unseen);
    }

    /// The checks that can fail.
    pub fn live(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.dead.is_none())
    }

    /// Of its strictest live check.
    pub fn strength(&self) -> Option<Strength> {
        self.live().map(|check| check.strength).max()
    }
}

/// Reads `body`, and those of `extras` that do not hold it.
fn read<'a>(body: Option<Node<'a>>, extras: &[Node<'a>], is_test: &impl Fn(Node) -> bool) -> Draft<'a> {
    let mut content = Draft { is_function: body.is_some(), ..Draft::default() };
    let extras = extras.iter().copied().filter(|extra| body.is_none_or(|body| !extra.contains(body)));
    for top in body.into_iter().chain(extras) {
        let exit = flow::certain_return(top);
        let mut around: Option<Assertion> = None;
        let mut operands = HashSet::new();
        for node in top.walk_outside(|node| is_test(node) || node.is_in_string()) {
            let why_dead = || {
                if exit.is_some_and(|exit| exit.id() < node.id() && !exit.contains(node)) {
                    Some("comes after a return")
                } else if flow::is_dead(node, top) {
                    Some("is in a branch that is never taken")
                } else {
                    flow::is_swallowed(node, top).then_some("has its failure caught")
                }
            };
            if let Some(assertion) = node.assertion() {
                let check = check(&assertion);
                content.checks.push(Check { dead: check.dead.or_else(why_dead), ..check });
                operands = assertion.operands.iter().map(|operand| operand.id()).collect();
                around = Some(assertion);
                continue;
            }
            let is_message = || {
                let is_operand = |one: &Assertion| {
                    node.ancestors().chain([node]).any(|outer| operands.contains(&outer.id()))
                        || one.node.field("initializer").is_some_and(|part| part.contains(node))
                };
                around.as_ref().is_some_and(|one| one.node.contains(node) && !is_operand(one))
                    || (node.is_string() && node.parent().is_some_and(|parent| parent.is("expression_statement")))
            };
            if matches!(node.kind(), "throw_statement" | "raise_statement" | "try_expression") {
                content.checks.push(Check { dead: why_dead(), strength: Strength::Truthy, ..failure(node) });
            } else if let Some(value) = node.value()
                && !is_message()
            {
                content.values.insert(value);
            } else if node.is_name() && why_dead().is_none() {
                content.names.insert(node.text());
            } else if node.is_call() && !is_message() {
                let Some(name) = node.path().pop().filter(|name| !NAMES.quiet.contains(*name)) else { continue };
                content.calls.insert(name);
                if is_for_effect(node, top) && why_dead().is_none() {
                    content.unseen.insert(name);
                }
            }
            content.has_loop |= node.kind().starts_with("for_") || node.text() == "forEach";
        }
    }
    content
}

fn is_for_effect(call: Node, top: Node) -> bool {
    let user = call.ancestors().find(|outer| !matches!(outer.kind(), "await" | "await_expression" | "try_expression"));
    let ignoring = ["expression_statement", "return_statement", "block", "with_item", "arrow_function", "decorator"];
    call == top || user.is_some_and(|user| ignoring.contains(&user.kind()))
}

/// A check that is not an assertion: a throw, or an expected panic.
fn failure(node: Node) -> Check {
    let strength = Strength::Partial;
    Check { line: node.line(), strength, fingerprint: 0, subject: 0, expects_truth: false, dead: None, own: true }
}

fn check(assertion: &Assertion) -> Check {
    let operands: Vec<Node> = assertion.operands.iter().map(|operand| operand.bare()).collect();
    let is_tautology = match (&operands[..], assertion.expected()) {
        (&[actual, expected], Some(_)) => actual.fingerprint() == expected.fingerprint(),
        (&[condition], _) => assertion.demands.is_some() && flow::truth(condition) == assertion.demands,
        _ => false,
    };
    let subject = operands.first().map(|first| match assertion.demands {
        Some(_) => first.binary().map(|(left, ..)| left).or(first.negated()).unwrap_or(*first),
        None => *first,
    });
    let is_blank = |value: Node| {
        let is_zero = value.value().is_some_and(|value| matches!(value.as_str(), "0" | "\""));
        value.is_boolean() || value.is_nothing() || is_zero || matches!(value.text(), "[]" | "{}" | "()")
    };
    let sum =
        operands.iter().fold(assertion.strength as u64 + 1, |sum, operand| sum.wrapping_add(operand.fingerprint()));
    let is_open = assertion.node.dialect().fails_by_message && operands.is_empty();
    Check {
        line: assertion.node.line(),
        strength: assertion.strength,
        fingerprint: if is_open { assertion.node.fingerprint() } else { sum },
        subject: subject.map_or(0, Node::fingerprint),
        expects_truth: assertion.expected().is_some_and(|expected| is_blank(expected.bare())),
        dead: is_tautology.then_some("is always true"),
        own: true,
    }
}
