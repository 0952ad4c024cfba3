//! Parses source files, and finds the tests in them.

#[cfg(test)]
mod examples;
mod flip;
pub mod flow;
mod go;
mod javascript;
mod names;
mod python;
mod rust;
mod source;
mod wrong;

use std::sync::LazyLock;

use cdir_policies::RepoPath;
use tree_sitter::{Parser, Tree};

pub use flip::{Flip, flips_of};
pub use names::NAMES;
pub use source::{Node, Source};

/// A larger file is not parsed.
const LARGEST: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Rust,
    Go,
}

impl Language {
    pub fn of(path: &RepoPath) -> Option<Self> {
        Some(match path.extension()? {
            b"js" | b"jsx" | b"mjs" | b"cjs" => Self::JavaScript,
            b"ts" | b"mts" | b"cts" => Self::TypeScript,
            b"tsx" => Self::Tsx,
            b"py" => Self::Python,
            b"rs" => Self::Rust,
            b"go" => Self::Go,
            _ => return None,
        })
    }

    fn grammar(self) -> &'static tree_sitter::Language {
        // In the order of the variants.
        static GRAMMARS: LazyLock<[tree_sitter::Language; 6]> = LazyLock::new(|| {
            [
                tree_sitter_javascript::LANGUAGE,
                tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
                tree_sitter_typescript::LANGUAGE_TSX,
                tree_sitter_python::LANGUAGE,
                tree_sitter_rust::LANGUAGE,
                tree_sitter_go::LANGUAGE,
            ]
            .map(Into::into)
        });
        &GRAMMARS[self as usize]
    }

    pub fn parse(self, source: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(self.grammar()).expect("the grammars match the library's version");
        (source.len() <= LARGEST).then(|| parser.parse(source, None)).flatten()
    }
}

/// A test, with its place in the syntax tree.
pub struct Test<'a> {
    pub name: String,
    pub node: Node<'a>,
    /// Missing where the test's function is defined elsewhere.
    pub body: Option<Node<'a>>,
    /// Decorators, attributes and tables of cases, which lie outside the body.
    pub extras: Vec<Node<'a>>,
    /// Its own, and those of its suites and its file.
    pub marks: Vec<Mark>,
    /// Something unknown wraps the body, and might not run it or might swallow its failure.
    pub wrapped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub effect: Effect,
    /// As a remark names it.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Focuses,
    /// It passes if it panics, which is also how Rust asserts a panic.
    ExpectsPanic,
    /// Skipped only on a platform, or under a tool, that cdir does not run on.
    SkipsElsewhere,
    MaySkip,
    /// Skipped, or allowed to fail.
    Skips,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Any value of a wide kind passes: truthy, defined, not equal to something.
    Truthy,
    /// A bound, a pattern, an error, or an assertion that is not known.
    Partial,
    Exact,
}

pub struct Assertion<'a> {
    pub node: Node<'a>,
    pub strength: Strength,
    /// What it examines, without any message. For an equality: the actual value, then the expected one.
    pub operands: Vec<Node<'a>>,
    /// The only operand is a condition that must be true, or false.
    pub demands: Option<bool>,
    /// When it is evaluated and does not hold, the test certainly fails.
    pub binding: bool,
}

impl<'a> Assertion<'a> {
    fn new(node: Node<'a>, strength: Strength, operands: Vec<Node<'a>>) -> Self {
        Self { node, strength, operands, demands: None, binding: true }
    }

    /// Authors put the expected value on either side, so `second` is taken for it only when nothing says otherwise.
    fn equality(node: Node<'a>, first: Node<'a>, second: Node<'a>) -> Self {
        let likelihood = |side: Node| {
            let name = side.path().last().map(|name| name.to_lowercase()).unwrap_or_default();
            (side.is_constant(), !side.is_call() && NAMES.expected.iter().any(|word| name.starts_with(word)))
        };
        let operands = if likelihood(first) > likelihood(second) { vec![second, first] } else { vec![first, second] };
        Self::new(node, Strength::Exact, operands)
    }

    /// An assertion that `condition` is true, or that it is false.
    fn condition(node: Node<'a>, whole: Node<'a>, demands: bool) -> Self {
        let (mut condition, mut holds) = (whole.bare(), demands);
        loop {
            condition = match (condition.negated(), condition.binary()) {
                (Some(inner), _) => {
                    holds = !holds;
                    inner.bare()
                }
                // Each half of these must hold by itself.
                (_, Some((left, "&&" | "and", right))) if holds => firmer(left, right),
                (_, Some((left, "||" | "or", right))) if !holds => firmer(left, right),
                _ => break,
            };
        }
        let strength = match (condition.binary(), holds) {
            (Some((left, "==" | "===" | "is", right)), true) | (Some((left, "!=" | "!==", right)), false) => {
                return Self::equality(node, left, right);
            }
            (Some((_, "!=" | "!==" | "is not" | "||" | "or", _)), true) => Strength::Truthy,
            (Some((_, "==" | "===" | "is" | "&&" | "and", _)), false) => Strength::Truthy,
            (Some(_), _) => Strength::Partial,
            (None, _) => match (condition.path().last(), &condition.arguments()[..]) {
                (Some(name), &[first, second, ..]) if holds && NAMES.comparers.contains(*name) => {
                    return Self::equality(node, first, second);
                }
                _ if condition.is("macro_invocation") => Strength::Partial,
                _ => Strength::Truthy,
            },
        };
        Self { demands: Some(demands), ..Self::new(node, strength, vec![whole]) }
    }

    /// An assertion function such as `assertEqual`, by its name.
    fn named(node: Node<'a>, name: &str, operands: Vec<Node<'a>>) -> Self {
        match operands[..] {
            [first, second, ..] if NAMES.equal.contains(name) => Self::equality(node, first, second),
            [first, ..] if NAMES.truthy.contains(name) => Self::condition(node, first, true),
            [first, ..] if NAMES.falsy.contains(name) => Self::condition(node, first, false),
            _ if NAMES.vague.contains(name) => Self::new(node, Strength::Truthy, operands),
            _ => Self::new(node, Strength::Partial, operands),
        }
    }

    pub fn expected(&self) -> Option<Node<'a>> {
        self.operands.get(1).copied().filter(|_| self.strength == Strength::Exact)
    }
}

/// The half of a condition that says more: not the check for an error that so often comes first.
fn firmer<'a>(left: Node<'a>, right: Node<'a>) -> Node<'a> {
    let compares = right
        .bare()
        .binary()
        .is_some_and(|(_, operator, value)| matches!(operator, "==" | "===" | "!=" | "!==") && !value.is_nothing());
    if compares { right.bare() } else { left.bare() }
}

impl Source<'_> {
    /// Go's subtests with a fixed title, which [`Self::tests`] counts as part of their function.
    pub fn subtests(&self) -> Vec<Test<'_>> {
        if self.language == Language::Go { self.root().walk().filter_map(go::subtest).collect() } else { Vec::new() }
    }

    pub fn tests(&self) -> Vec<Test<'_>> {
        let mut tests = match self.language {
            Language::Python => python::tests(self.root()),
            Language::Rust => rust::tests(self.root()),
            Language::Go => go::tests(self.root()),
            Language::JavaScript | Language::TypeScript | Language::Tsx => javascript::tests(self.root()),
        };
        for test in &mut tests {
            test.marks.extend(test.body.into_iter().flat_map(flow::skips));
        }
        tests
    }
}

impl<'a> Node<'a> {
    pub fn assertion(self) -> Option<Assertion<'a>> {
        match self.language() {
            Language::Python => python::assertion(self),
            Language::Rust => rust::assertion(self),
            Language::Go => go::assertion(self),
            Language::JavaScript | Language::TypeScript | Language::Tsx => javascript::assertion(self),
        }
    }
}
