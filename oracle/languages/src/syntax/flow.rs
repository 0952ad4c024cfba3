//! Whether a piece of a test is reached, and whether its failure gets out.

use std::iter::once;

use super::{Effect, Mark, NAMES, Node, guard};

fn is_block(node: Node) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "statement_list" | "module" | "program")
}

fn is_return(node: Node) -> bool {
    matches!(node.kind(), "return_statement" | "return_expression")
}

/// `node` and its ancestors, up to but without `top`.
fn up_to<'a>(node: Node<'a>, top: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    once(node).chain(node.ancestors()).take_while(move |step| *step != top)
}

/// The value of a condition that does not depend on anything.
pub fn truth(condition: Node) -> Option<bool> {
    let mut node = condition.bare();
    let mut negated = false;
    while let Some(inner) = node.negated() {
        (node, negated) = (inner.bare(), !negated);
    }
    let plain = |node: Node| match node.bare() {
        node if node.is_boolean() => Some(node.is("true")),
        node if node.is_nothing() => Some(false),
        node if node.is_number() => Some(node.text() != "0"),
        node => node.is_string().then(|| !node.unquoted().is_empty()),
    };
    let value = match node.binary() {
        Some((left, "||" | "or", right)) => [left, right].into_iter().find_map(|side| plain(side).filter(|is| *is)),
        Some((left, "&&" | "and", right)) => [left, right].into_iter().find_map(|side| plain(side).filter(|is| !is)),
        _ => plain(node),
    };
    value.map(|value| value != negated)
}

/// No branch, loop, callback or handler lies between `body` and `node`.
pub fn is_straight(node: Node, body: Node) -> bool {
    up_to(node, body).all(|step| {
        let is_plain = step == node
            || is_block(step)
            || is_return(step)
            || matches!(step.kind(), "expression_statement" | "await_expression" | "parenthesized_expression");
        is_plain && !step.earlier().next().is_some_and(|before| before.is("attribute_item"))
    })
}

/// The first place in `body` at which a run may leave it without failing.
pub fn first_exit(body: Node) -> Option<Node> {
    let callback =
        body.parent().and_then(|function| function.field("parameters")?.first().or(function.field("parameter")));
    let is_exit = |node: Node| {
        let path = if node.is_call() { node.path() } else { Vec::new() };
        // A macro can hide a return.
        let is_known = |name: &&str| ["print", "format", "assert", "matches", "panic"].iter().any(|w| name.contains(w));
        let is_opaque = node.is("macro_invocation") && !path.last().is_some_and(is_known);
        is_opaque
            || matches!(node.kind(), "goto_statement" | "exit_statement")
            || skip(node).is_some()
            || path.last().is_some_and(|name| NAMES.exits.contains(*name)) && !guard::is_failing_exit(node)
            || callback.is_some_and(|callback| path == [callback.text()] || path == [callback.text(), "end"])
    };
    let returns = body.walk_outside(Node::is_function).find(|node| is_return(*node));
    returns.into_iter().chain(body.walk().find(|node| is_exit(*node))).min_by_key(|node| node.id())
}

/// The name of a call that skips the running test.
fn skip(node: Node<'_>) -> Option<&str> {
    let call = if node.is("raise_statement") { node.first()? } else { Some(node).filter(|node| node.is_call())? };
    let (path, dialect) = (call.path(), node.dialect());
    if let Some(name) =
        path.last().filter(|name| dialect.skip_calls.contains(name) || dialect.assumptions.contains(name))
    {
        return Some(name);
    }
    let (name, listed) = match path[..] {
        [name] => (name, name.to_string()),
        // Iterators, cursors and readers can skip too.
        [owner, name] | [owner, "T", name]
            if matches!(
                owner,
                "t" | "tb" | "tt" | "f" | "this" | "self" | "pytest" | "unittest" | "ctx" | "context"
            ) || path.len() == 3
                || (owner == "test" && call.arguments().iter().all(|one| !one.is_function())) =>
        {
            (name, format!(".{name}"))
        }
        _ => return None,
    };
    let is_statement = node == call && node.parent()?.is("expression_statement") || node != call;
    // `test.skip('title')` declares another test.
    let declares = path[0] == "test" && call.arguments().first().is_some_and(|first| first.is_string());
    let counts = node.dialect().can_skip_itself && !declares && (is_statement || name == "importorskip");
    (counts && NAMES.skip_calls.contains(&listed)).then_some(name)
}

/// The effect of skipping a test when `condition` has the value `when`.
pub fn skip_if(condition: &str, when: bool) -> Effect {
    let lower = condition.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).collect();
    let is_compound = lower.contains(['|', '&', ',']) || words.iter().any(|word| matches!(*word, "or" | "and"));
    let negations = lower.matches('!').count() + words.iter().filter(|word| **word == "not").count();
    let is_foreign = words.iter().any(|word| NAMES.elsewhere.contains(*word));
    if is_foreign && !is_compound && negations == usize::from(!when) { Effect::SkipsElsewhere } else { Effect::MaySkip }
}

/// The skips that `body` itself calls for.
pub fn skips(body: Node) -> Vec<Mark> {
    // The function that runs the rows of a Go table is part of its test.
    let is_apart = |node: Node| {
        (node.is_function() && !node.is("func_literal"))
            || node.is("class_definition")
            || (node.dialect().subtest)(node).is_some()
    };
    let mark = |node| {
        let name = skip(node)?;
        let branch = up_to(node, body).find(|step| step.role() == Some("consequence"));
        let effect = match branch.and_then(|branch| branch.parent()?.field("condition")) {
            Some(condition) => skip_if(condition.text(), true),
            None if node.dialect().assumptions.contains(&name) => Effect::MaySkip,
            None if is_straight((node.dialect().statement)(node), body) && name != "importorskip" => Effect::Skips,
            None => Effect::MaySkip,
        };
        Some(Mark { effect, text: format!("a call of {name}") })
    };
    body.walk_outside(is_apart).filter_map(mark).collect()
}

/// `node` lies in a branch that is never taken.
pub fn is_dead(node: Node, top: Node) -> bool {
    up_to(node, top).any(|step| {
        let condition =
            step.parent().filter(|parent| !parent.is("do_statement")).and_then(|parent| parent.field("condition"));
        match step.role() {
            Some("consequence" | "body") => condition.and_then(truth) == Some(false),
            Some("alternative") => condition.and_then(truth) == Some(true),
            _ => false,
        }
    })
}

/// The first `return` that every run of `body` takes if it gets that far.
pub fn certain_return(body: Node) -> Option<Node> {
    body.walk_outside(Node::is_function).filter(|node| is_return(*node)).find(|node| {
        up_to(*node, body).skip(1).all(|step| {
            let is_taken = step.field("condition").and_then(truth) == Some(true);
            is_block(step) || step.is("expression_statement") || is_taken
        })
    })
}

/// A handler around `node` catches a failed assertion, and lets the test go on to pass.
pub fn is_swallowed(node: Node, body: Node) -> bool {
    let catches_failures =
        |types: Node| types.walk().any(|name| matches!(name.text(), "Exception" | "BaseException" | "AssertionError"));
    let suppresses = |call: Node| call.is_call() && call.path().last() == Some(&"suppress") && catches_failures(call);
    let is_quiet = |handler: Node| {
        handler.walk().all(|inner| {
            let passes_on = inner.is_call() && matches!(inner.path().last(), Some(&("done" | "reject" | "fail")));
            !matches!(inner.kind(), "throw_statement" | "raise_statement") && !passes_on && inner.assertion().is_none()
        })
    };
    let swallows = |handler: Node| match handler.kind() {
        "catch_clause" => (handler.dialect().catches_failures)(&handler.caught_types()) && is_quiet(handler),
        "except_clause" => handler.first().is_some_and(|t| is_block(t) || catches_failures(t)) && is_quiet(handler),
        _ => false,
    };
    up_to(node, body).any(|step| {
        let Some(parent) = step.parent() else { return false };
        match (parent.kind(), step.role()) {
            ("try_statement", Some("body")) => parent.ask_once("swallows failures", || parent.children().any(swallows)),
            ("with_statement", Some("body")) => {
                parent.ask_once("swallows failures", || parent.first().is_some_and(|it| it.walk().any(suppresses)))
            }
            ("let_declaration", Some("value")) => {
                step.path().last() == Some(&"catch_unwind") && parent.field("pattern").is_some_and(|p| p.text() == "_")
            }
            _ => false,
        }
    })
}
