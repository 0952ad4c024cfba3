//! Reduces the tests on one side of a change to what they check, whatever their layout and wherever their helpers lie.

use std::collections::{BTreeSet, HashMap, HashSet};

use cdir_policies::RepoPath;

use crate::review::{Edit, Role};
use crate::syntax::{Assertion, Effect, Language, Mark, NAMES, Node, Source, Strength, flow};

/// How many helpers and constants are followed from one test.
const MOST_FOLLOWED: usize = 40;

#[derive(Clone)]
pub struct Check {
    pub line: u32,
    pub strength: Strength,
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
#[derive(Clone, Default)]
pub struct Content {
    pub checks: Vec<Check>,
    /// Its literals, but for messages.
    pub values: BTreeSet<String>,
    /// What it calls, but for assertions.
    pub calls: BTreeSet<String>,
    /// Calls that are made only for their effect, of functions that the change does not show. Any might assert.
    pub unseen: BTreeSet<String>,
    pub has_loop: bool,
    names: BTreeSet<String>,
    is_function: bool,
}

impl Content {
    pub fn live(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.dead.is_none())
    }

    pub fn strength(&self) -> Option<Strength> {
        self.live().map(|check| check.strength).max()
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.calls.iter().chain(&self.values)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Test,
    /// A function in a file without tests.
    Helper,
    /// A macro or a call outside any test, which may declare tests in a way that is not known.
    Unknown,
}

pub struct Outline<'a> {
    pub kind: Kind,
    pub path: &'a RepoPath,
    pub name: String,
    pub line: u32,
    pub marks: Vec<Mark>,
    /// Of its body.
    pub fingerprint: u64,
    pub has_subtests: bool,
    pub content: Content,
}

impl Outline<'_> {
    pub fn has(&self, effect: Effect) -> bool {
        self.marks.iter().any(|mark| mark.effect == effect)
    }

    /// The mark that skips it most surely.
    pub fn skip(&self) -> Option<&Mark> {
        self.marks.iter().filter(|mark| mark.effect >= Effect::SkipsElsewhere).max_by_key(|mark| mark.effect)
    }

    pub fn skipped(&self) -> Option<Effect> {
        self.skip().map(|mark| mark.effect)
    }
}

/// One version of a file.
pub struct File<'a> {
    pub edit: &'a Edit,
    pub source: Source<'a>,
}

pub fn outlines<'a>(files: &[File<'a>]) -> Vec<Outline<'a>> {
    let mut definitions: Vec<HashMap<&str, Vec<Content>>> = Vec::new();
    let mut homes: HashMap<&str, usize> = HashMap::new();
    let mut found = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let (root, path) = (file.source.root(), &file.edit.path);
        let tests: Vec<_> = file.source.tests().into_iter().chain(file.source.subtests()).collect();
        let nodes: HashSet<usize> = tests.iter().map(|test| test.node.id()).collect();
        let is_test = |node: Node| nodes.contains(&node.id());
        let outline = |kind, name: &str, node: Node, content| Outline {
            kind,
            path,
            name: name.into(),
            line: node.line(),
            marks: Vec::new(),
            fingerprint: node.field("body").unwrap_or(node).fingerprint(),
            has_subtests: false,
            content,
        };
        let mut defined: HashMap<&str, Vec<Content>> = HashMap::new();
        for node in root.walk_outside(is_test) {
            let name = node.function_name().or_else(|| match node.binding() {
                Some((name, value)) if !value.is_function() && name.is_name() => Some(name.text()),
                _ => node.is("macro_definition").then(|| node.first().map(Node::text)).flatten(),
            });
            let is_unknown = node.is_call()
                && node
                    .parent()
                    .is_some_and(|p| matches!(p.kind(), "expression_statement" | "source_file" | "declaration_list"))
                && !node.walk().any(is_test);
            if (name.is_none() && !is_unknown) || node.ancestors().any(|outer| outer.function_name().is_some()) {
                continue;
            }
            if file.edit.role == Role::Product && !node.is_for_tests() && !node.ancestors().any(Node::is_for_tests) {
                continue;
            }
            let content = read(node.field("body").filter(|_| node.is_function()), &[node], &is_test);
            let Some(name) = name else {
                found.push((index, outline(Kind::Unknown, "", node, content)));
                continue;
            };
            if tests.is_empty() && node.is_function() {
                found.push((index, outline(Kind::Helper, name, node, content.clone())));
            }
            homes.entry(name).or_insert(index);
            defined.entry(name).or_default().push(content);
        }
        definitions.push(defined);
        for test in &tests {
            let mut content = read(test.body, &test.extras, &is_test);
            if test.marks.iter().any(|mark| mark.effect == Effect::ExpectsPanic) {
                content.checks.push(failure(test.node));
            }
            if test.body.is_none() {
                content.unseen.extend(content.names.clone());
            }
            // A fixture is asked for by a parameter's name.
            let parameters = test.node.field("parameters").into_iter().flat_map(Node::walk);
            content.names.extend(parameters.filter(|node| node.is_name()).map(|name| name.text().into()));
            content.has_loop |= test.extras.iter().any(|extra| extra.walk().filter(|n| n.is_literal()).count() > 1);
            let outline = Outline {
                marks: test.marks.clone(),
                fingerprint: test.body.unwrap_or(test.node).fingerprint(),
                has_subtests: test.node.walk().skip(1).any(is_test),
                ..outline(Kind::Test, &test.name, test.node, content)
            };
            found.push((index, outline));
        }
    }
    let complete = |(index, mut outline): (usize, Outline<'a>)| {
        let elsewhere = |name: &str| definitions[*homes.get(name)?].get(name);
        follow(&mut outline, |name| definitions[index].get(name).or_else(|| elsewhere(name)));
        outline
    };
    found.into_iter().map(complete).collect()
}

/// Adds what the helpers and constants that it names check and mention.
fn follow<'d>(outline: &mut Outline, defined: impl Fn(&str) -> Option<&'d Vec<Content>>) {
    let content = &mut outline.content;
    let mut pending: Vec<String> = content.names.iter().cloned().collect();
    let mut followed = HashSet::new();
    while let Some(name) = pending.pop() {
        let Some(helpers) = defined(&name) else { continue };
        if followed.len() >= MOST_FOLLOWED
            || (outline.kind == Kind::Helper && name == outline.name)
            || !followed.insert(name)
        {
            continue;
        }
        for helper in helpers.iter().take(MOST_FOLLOWED) {
            content.checks.extend(helper.checks.iter().map(|check| Check { own: false, ..check.clone() }));
            content.values.extend(helper.values.iter().cloned());
            content.calls.extend(helper.calls.iter().cloned());
            content.unseen.extend(helper.unseen.iter().cloned());
            content.has_loop |= helper.has_loop;
            pending.extend(helper.names.iter().cloned());
        }
    }
    // A variable may hold a function that is not seen, but a helper that asserts has been.
    let is_seen = |name: &String| defined(name).is_some_and(|helpers| helpers.iter().any(|one| one.is_function));
    content.unseen.retain(|name| !(followed.contains(name) && is_seen(name)));
}

/// Reads `body`, and those of `extras` that do not hold it.
fn read(body: Option<Node>, extras: &[Node], is_test: &impl Fn(Node) -> bool) -> Content {
    let mut content = Content { is_function: body.is_some(), ..Content::default() };
    let extras = extras.iter().copied().filter(|extra| body.is_none_or(|body| !extra.contains(body)));
    for top in body.into_iter().chain(extras) {
        let exit = flow::certain_return(top);
        let mut around: Option<Assertion> = None;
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
                around = Some(assertion);
                continue;
            }
            let is_message = || {
                let is_operand = |one: &Assertion| {
                    one.operands.iter().copied().chain(one.node.field("initializer")).any(|part| part.contains(node))
                };
                around.as_ref().is_some_and(|one| one.node.contains(node) && !is_operand(one))
                    || (node.is_string() && node.parent().is_some_and(|parent| parent.is("expression_statement")))
            };
            if matches!(node.kind(), "throw_statement" | "raise_statement" | "try_expression") {
                content.checks.push(Check { dead: why_dead(), strength: Strength::Truthy, ..failure(node) });
            } else if let Some(value) = node.value().filter(|_| !is_message()) {
                content.values.insert(value);
            } else if node.is_name() && why_dead().is_none() {
                content.names.insert(node.text().into());
            } else if node.is_call() && !is_message() {
                let Some(name) = node.path().pop().filter(|name| !NAMES.quiet.contains(*name)) else { continue };
                content.calls.insert(name.into());
                if is_for_effect(node, top) && why_dead().is_none() {
                    content.unseen.insert(name.into());
                }
            }
            content.has_loop |= node.kind().starts_with("for_") || node.text() == "forEach";
        }
    }
    content
}

fn is_for_effect(call: Node, top: Node) -> bool {
    let user = call.ancestors().find(|outer| !matches!(outer.kind(), "await" | "await_expression" | "try_expression"));
    call == top
        || user.is_some_and(|user| {
            matches!(
                user.kind(),
                "expression_statement" | "return_statement" | "block" | "with_item" | "arrow_function" | "decorator"
            )
        })
}

/// A check that is not an assertion: a throw, or an expected panic.
fn failure(node: Node) -> Check {
    Check {
        line: node.line(),
        strength: Strength::Partial,
        fingerprint: 0,
        subject: 0,
        expects_truth: false,
        dead: None,
        own: true,
    }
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
    let is_open = assertion.node.language() == Language::Go && operands.is_empty();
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
