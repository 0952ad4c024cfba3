//! An assertion in any language: what it examines, and how strictly.

use super::{NAMES, Node};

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
    pub(crate) fn new(node: Node<'a>, strength: Strength, operands: Vec<Node<'a>>) -> Self {
        Self { node, strength, operands, demands: None, binding: true }
    }

    /// Authors put the expected value on either side, so `second` is taken for it only when nothing says otherwise.
    pub(crate) fn equality(node: Node<'a>, first: Node<'a>, second: Node<'a>) -> Self {
        let likelihood = |side: Node| {
            let name = side.path().last().map(|name| name.to_lowercase()).unwrap_or_default();
            (side.is_constant(), !side.is_call() && NAMES.expected.iter().any(|word| name.starts_with(word)))
        };
        let operands = if likelihood(first) > likelihood(second) { vec![second, first] } else { vec![first, second] };
        Self::new(node, Strength::Exact, operands)
    }

    /// An assertion that `condition` is true, or that it is false.
    pub(crate) fn condition(node: Node<'a>, whole: Node<'a>, demands: bool) -> Self {
        let mut condition = whole.bare();
        let mut holds = demands;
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
    pub(crate) fn named(node: Node<'a>, name: &str, operands: Vec<Node<'a>>) -> Self {
        match operands[..] {
            [first, second, ..] if NAMES.equal.contains(name) => Self::equality(node, first, second),
            [first, ..] if NAMES.truthy.contains(name) => Self::condition(node, first, true),
            [first, ..] if NAMES.falsy.contains(name) => Self::condition(node, first, false),
            _ if NAMES.vague.contains(name) => Self::new(node, Strength::Truthy, operands),
            _ => Self::new(node, Strength::Partial, operands),
        }
    }

    pub fn expected(&self) -> Option<Node<'a>> {
        if self.strength == Strength::Exact { self.operands.get(1).copied() } else { None }
    }
}

/// The half of a condition that says more: not the check for an error that so often comes first.
fn firmer<'a>(left: Node<'a>, right: Node<'a>) -> Node<'a> {
    match right.bare().binary() {
        Some((_, "==" | "===" | "!=" | "!==", value)) if !value.is_nothing() => right.bare(),
        _ => left.bare(),
    }
}
