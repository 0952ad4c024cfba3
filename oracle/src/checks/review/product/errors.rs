//! Errors that used to get out of a function, and no longer do.

use std::cell::LazyCell;
use std::collections::HashSet;

use cdir_languages::new_work::{Function, own_code, statements};
use cdir_languages::syntax::{Node, Source, flow};
use cdir_policies::Code;

use super::shortcuts::Seen;

/// A statement that ends the function with an error.
fn is_refusal(node: Node) -> bool {
    let is_error = |name: &&str| matches!(*name, "abort" | "panic" | "bail" | "ensure" | "assert" | "Err" | "Errorf");
    matches!(node.kind(), "raise_statement" | "throw_statement" | "assert_statement")
        || node.is_call() && (node.path().last().is_some_and(is_error) || node.path() == ["errors", "New"])
}

/// The fingerprints of all refusals that can be reached.
pub fn refusals(source: &Source) -> Vec<u64> {
    let all = source.root().walk().filter(|it| is_refusal(*it) && !flow::is_dead(*it, it.root()));
    all.map(Node::fingerprint).collect()
}

/// The fingerprints of the guards that the function had, if it now refuses in fewer places.
pub fn guards_in_doubt(function: &Function) -> Vec<u64> {
    let live = |top| Vec::from_iter(own_code(top).filter(|node| is_refusal(*node) && !flow::is_dead(*node, top)));
    let old = function.old.map(live).unwrap_or_default();
    if live(function.node).len() >= old.len() {
        return Vec::new();
    }
    // One that stood alone, as a placeholder does, guarded nothing.
    let is_guard = |node: &&Node| {
        node.is("assert_statement")
            || node.ancestors().any(|it| it.role() == Some("consequence"))
            || node.is("macro_invocation") && node.arguments().len() != 1 && node.path() != ["panic"]
    };
    old.iter().filter(is_guard).map(|node| node.fingerprint()).collect()
}

/// The code whose every error `node` drops.
fn silenced(node: Node<'_>) -> Option<Node<'_>> {
    let is_any = |types: Node| types.walk().any(|name| matches!(name.text(), "Exception" | "BaseException"));
    let drops = |handler: Node| {
        let body = handler.children().last().unwrap_or(handler);
        let names: HashSet<&str> =
            handler.walk().filter(|it| it.is_name() && !body.contains(*it)).map(Node::text).collect();
        let is_heeded =
            |it: Node| is_refusal(it) || it.is_name() && (names.contains(&it.text()) || it.text() == "exception");
        !body.walk().any(is_heeded)
    };
    match node.kind() {
        // In Ruby a method's body can have handlers too.
        "try_statement" | "block" => {
            let is_wide = |name: &&str| {
                matches!(*name, "Exception" | "exception" | "Throwable" | "StandardError" | "RuntimeException")
            };
            let catches_all = |it: &Node| {
                it.is("catch_clause") && (it.caught_types().is_empty() || it.caught_types().iter().any(is_wide))
                    || it.is("except_clause") && it.first().is_some_and(|types| types.is("block") || is_any(types))
            };
            let is_silent = node.ask_once("drops every error", || node.children().filter(catches_all).any(drops));
            is_silent.then(|| node.field("body").unwrap_or(node))
        }
        "with_statement" => {
            let suppresses = || node.first().is_some_and(|it| it.text().contains("suppress(") && is_any(it));
            node.field("body").filter(|_| node.ask_once("drops every error", suppresses))
        }
        "defer_statement" => {
            let is_dropped = |call: Node| {
                call.is_call()
                    && call.path() == ["recover"]
                    && call.parent().is_some_and(|it| {
                        it.is("expression_statement") || it.parent().is_some_and(|it| it.text().starts_with('_'))
                    })
            };
            node.ask_once("drops every error", || node.walk().any(is_dropped)).then(|| node.parent())?
        }
        _ if node.is_call() => match *node.path().last()? {
            "unwrap_or_default" | "ok" => node.receiver()?.receiver(),
            "catch" => {
                let ignores =
                    |it: &Node| it.is_function() && it.field("parameters").is_some_and(|list| list.first().is_none());
                node.arguments().first().filter(|it| ignores(it)).and(node.receiver()?.receiver())
            }
            _ => None,
        },
        _ => node
            .binding()
            .filter(|(names, value)| {
                value.is_call() && names.text().rsplit([',', ' ']).next() == Some("_") && !names.is("pattern_list")
            })
            .map(|it| it.1),
    }
}

/// A call that the old function made in the open.
pub fn swallowed(function: &Function) -> Option<Seen> {
    let old = function.old?;
    let is_open = |call: &Node| {
        let is_caught =
            |outer: Node| outer.is("try_statement") || silenced(outer).is_some_and(|code| code.contains(*call));
        // Rust and Go show where an error may come from.
        let parent = call.ancestors().find(|it| !it.is("expression_list"));
        let has_error = parent.is_some_and(|it| {
            it.is("try_expression")
                || matches!(it.path().last(), Some(&("unwrap" | "expect")))
                || it.binding().is_some_and(|(names, _)| names.text().ends_with("err"))
        });
        (has_error || !old.is("function_item")) && !call.ancestors().take_while(|it| *it != old).any(is_caught)
    };
    let calls = || own_code(old).filter(|node| node.is_call());
    let open = LazyCell::new(|| HashSet::<u64>::from_iter(calls().filter(is_open).map(Node::fingerprint)));
    let had_recover = LazyCell::new(|| old.text().contains("recover()"));
    let heeds_fewer = LazyCell::new(|| old.text().matches("err").count() > function.node.text().matches("err").count());
    own_code(function.node).find_map(|node| {
        let code = silenced(node).filter(|_| !node.is("defer_statement") || !*had_recover)?;
        let is_discard = node.binding().is_some();
        let call = statements(code)
            .into_iter()
            .flat_map(Node::walk)
            .find(|it| it.is_call() && open.contains(&it.fingerprint()))?;
        let was_heeded = !is_discard || old.is("function_item") || *heeds_fewer;
        let text = format!("{} now drops any error from {}", function.name, call.path().last()?);
        was_heeded.then(|| (Code::ErrorSwallowed, node.line(), text))
    })
}
