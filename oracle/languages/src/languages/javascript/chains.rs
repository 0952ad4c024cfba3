//! Makes JavaScript's chained assertions wrong: `expect(x).not.toBe(1)`, `x.should.be.ok`, `request.get('/').expect(200)`.

use std::iter::successors;

use crate::syntax::change::Change;
use crate::syntax::wrong::{self, Splice};
use crate::syntax::{Assertion, NAMES, Node};

/// A regular expression that matches nothing.
pub fn wrong_pattern(value: Node) -> Option<Splice> {
    value.is("regex").then(|| (value.bytes(), "/(?!)/".into()))
}

fn property(link: Node<'_>) -> Option<&str> {
    link.field("property").map(Node::text)
}

/// A call of `.expect(...)` on the result of another call, as supertest has it.
fn is_expectation(node: Node) -> bool {
    let method = node.receiver().filter(|method| node.is("call_expression") && property(*method) == Some("expect"));
    let is_matched = || node.parent().and_then(property).is_some_and(|next| next == "not" || next.starts_with("to"));
    method.and_then(Node::receiver).is_some_and(Node::is_call) && !is_matched()
}

pub fn is_request(node: Node) -> bool {
    node.links().any(is_expectation)
}

/// The whole chain that `link` is part of.
pub fn whole(link: Node) -> Node {
    successors(Some(link), |link| link.parent().filter(|parent| parent.receiver() == Some(*link)))
        .last()
        .unwrap_or(link)
}

fn is_awaited(node: Node) -> bool {
    node.parent()
        .is_some_and(|parent| matches!(parent.kind(), "await_expression" | "return_statement" | "arrow_function"))
}

/// Changes the status, header or body that a request expects.
pub fn expectation(call: Node, dice: u64) -> Option<Change> {
    if !is_expectation(call) {
        return None;
    }
    let wrong = |value: &Node| wrong::literal(*value, dice).or_else(|| wrong_pattern(*value));
    let arguments = call.arguments();
    let splice = arguments.iter().rev().find_map(wrong)?;
    let chain = whole(call);
    let mut later = chain.links().take_while(|link| *link != call).filter_map(property);
    let is_reported = later.all(|name| matches!(name, "expect" | "end"))
        && match chain.arguments().last() {
            Some(last) if is_sole_use_of_callback(*last) => true,
            last => is_awaited(chain) && last.is_some_and(|last| last.is_constant()),
        };
    // A list of statuses allows each of them.
    Some(Change::of_value(splice, is_reported && !arguments[0].is("array")))
}

/// `name` is the `done` of the function around it, and nothing else there could call it first.
fn is_sole_use_of_callback(name: Node) -> bool {
    let Some(function) = name.function_around() else { return false };
    let parameter = function.field("parameters").and_then(Node::first).or(function.field("parameter"));
    let mentions = || function.walk().filter(|other| other.is_name() && other.text() == name.text()).count();
    parameter.is_some_and(|parameter| parameter.text() == name.text())
        && function.ask_once("uses its first parameter once", || mentions() == 2)
}

/// An assertion on an object of any name, such as tape's `st.equal(a, b)` or `require('assert').ok(x)`.
pub fn on_any_object(call: Node) -> Option<Assertion> {
    if !call.is("call_expression") || !call.parent()?.is("expression_statement") {
        return None;
    }
    let name = property(call.receiver()?)?;
    let owner = call.receiver()?.receiver()?;
    let is_module = owner.links().any(|link| {
        link.is_call() && link.path() == ["require"] && link.arguments().iter().any(|it| it.text().contains("assert"))
    });
    let is_listed =
        NAMES.equal.contains(name) && call.arguments().len() > 1 || matches!(name, "ok" | "notOk" | "throws");
    (is_module || is_listed && owner.is_name())
        .then(|| Assertion { binding: is_module, ..Assertion::named(call, name, call.arguments()) })
}

/// The names after `expect(x)` or `x.should`, and that link itself.
fn matcher(node: Node<'_>) -> Option<(Vec<&str>, Node<'_>)> {
    let is_start = |link: &Node| {
        property(*link) == Some("should")
            || link.is_call() && matches!(link.path()[..], ["expect"] | ["chai", "expect"])
    };
    let start = node.links().filter(is_start).last()?;
    Some((node.links().take_while(|link| *link != start).filter_map(property).collect(), start))
}

/// Whether a failure of this chain certainly gets out. `None` if it is no chain.
pub fn binds(node: Node) -> Option<bool> {
    let (names, _) = matcher(node)?;
    let waits =
        |name: &&str| ["resolve", "reject", "eventually", "fulfilled", "become"].iter().any(|w| name.starts_with(w));
    // Only Chai asserts with a property.
    let asserts = node.is_call() || names.contains(&"to") || names.contains(&"be");
    Some(asserts && (is_awaited(node) || !names.iter().any(waits)))
}

/// Adds or removes `.not`, or takes away the error that the assertion waits for.
pub fn opposite(node: Node) -> Option<Splice> {
    let Some((_, start)) = matcher(node) else { return without_error(node) };
    let after = || node.links().take_while(|link| *link != start);
    if let Some(not) = after().find(|link| property(*link) == Some("not")) {
        return Some((not.receiver()?.bytes().end..not.bytes().end, String::new()));
    }
    let settled = after().find(|link| matches!(property(*link), Some("resolves" | "rejects")));
    let end = settled.unwrap_or(start).bytes().end;
    Some((end..end, ".not".into()))
}

/// Libraries disagree on the name of the opposite of `throws`.
fn without_error(call: Node) -> Option<Splice> {
    let action = *call.arguments().first().filter(|first| !first.is("spread_element"))?;
    let text = action.text();
    let any = call.dialect().any_type;
    let quiet = match call.path().pop()? {
        "throws" => format!("() => {{ try {{ ({text})(); }} catch {{}} }}"),
        "rejects" | "throwsAsync" if is_awaited(call) => {
            format!("Promise.resolve({text}).then((f{any}) => (f instanceof Function ? f() : f)).catch(() => {{}})")
        }
        _ => return None,
    };
    // The text moves into a function that is not `async`.
    (call.path().last() != Some(&"throws") || action.is_function() || !text.contains("await"))
        .then(|| (action.bytes(), quiet))
}
