//! The last assertion of a script in a language that has a grammar here.

use std::collections::{HashMap, HashSet};

use cdir_policies::RepoPath;

use super::Found;
use crate::languages::source_of;
use crate::syntax::change::{self, Helpers};
use crate::syntax::{NAMES, Node, Test, flow};

/// How many calls are followed from an assertion towards the top of the script.
const DEEPEST: usize = 8;

/// The calls of each function, by its name.
type Calls<'a> = HashMap<&'a str, Vec<Node<'a>>>;

pub fn last(path: &RepoPath, text: &str, dice: u64) -> Option<Found> {
    let source = source_of(path, text)?;
    let root = source.root();
    let dialect = root.dialect();
    let helpers = Helpers::of(root);
    let mut calls = Calls::new();
    for call in root.walk().filter(|node| node.is_call()) {
        if let [name] = call.path()[..] {
            calls.entry(name).or_default().push(call);
        }
    }
    let off: HashSet<usize> = source.tests().into_iter().filter(Test::is_off).map(|test| test.node.id()).collect();
    let asserts = |node: &Node| {
        let is_check =
            change::assertion(*node).is_some_and(|one| change::is_check(&one)) && !(dialect.needs_own_change)(*node);
        (is_check || helpers.is_call(*node) || (dialect.own_change)(*node, dice).is_some())
            && !flow::is_dead(*node, root)
            && !node.ancestors().chain([*node]).any(|outer| off.contains(&outer.id()))
    };
    let routes = root.walk().filter(asserts).filter_map(|node| route(node, &calls));
    let route = routes.max_by_key(|route| route.iter().rev().map(|step| step.bytes().end).collect::<Vec<_>>())?;

    let change = change::change(route[0], body_around(route[0]), &helpers, dice)?;
    let has_handler = root.walk().any(|node| node.is_leaf() && NAMES.last_resorts.contains(node.text()));
    let is_sure = change.certain && !source.has_errors && !has_handler && is_always_taken(&route);
    Some((change.splice, is_sure))
}

fn body_around(node: Node) -> Node {
    node.function_around().and_then(|function| function.field("body")).unwrap_or(node.root())
}

/// `node`, the call of the function that holds it, and so on. `None` in a function that is called more than once, whose
/// first call would already fail.
fn route<'a>(node: Node<'a>, calls: &Calls<'a>) -> Option<Vec<Node<'a>>> {
    let mut route = vec![node];
    while route.len() < DEEPEST {
        let name = route[route.len() - 1].function_around().and_then(Node::function_name);
        match name.and_then(|name| calls.get(name)).map(Vec::as_slice) {
            None => break,
            Some(&[call]) => route.push(call),
            Some(_) => return None,
        }
    }
    Some(route)
}

fn is_always_taken(route: &[Node]) -> bool {
    let outermost = route[route.len() - 1];
    let starts_the_run = match outermost.dialect().main {
        Some(main) => outermost.function_around().and_then(Node::function_name) == Some(main),
        None => outermost.function_around().is_none(),
    };
    starts_the_run && route.iter().all(|step| is_reached(*step))
}

/// Every passing run of the function around `node`, or of the script, gets to it.
fn is_reached(node: Node) -> bool {
    // A coroutine or a generator may be made and never run, and a decorator may do anything.
    let is_lazy = node.function_around().is_some_and(|function| {
        function.parts().any(|part| matches!(part.text(), "async" | "*"))
            || function.walk().any(|part| part.is("yield"))
            || function.parent().is_some_and(|parent| parent.is("decorated_definition"))
    });
    let is_exit = |call: &Node| call.path().last().is_some_and(|name| NAMES.process_exits.contains(*name));
    // `sys.exit(main())`
    let statement = node.parent().and_then(Node::parent).filter(is_exit).unwrap_or((node.dialect().statement)(node));
    let body = body_around(node);
    let is_straight = match statement.ancestors().take_while(|outer| *outer != body).find(|outer| is_main_guard(*outer))
    {
        Some(guard) => {
            let branch = guard.field("consequence").filter(|branch| branch.contains(statement));
            branch.is_some_and(|branch| flow::is_straight(statement, branch)) && flow::is_straight(guard, body)
        }
        None => flow::is_straight(statement, body),
    };
    let comes_first = |scope| flow::first_exit(scope).is_none_or(|exit| exit.id() >= node.id() || exit.contains(node));
    !is_lazy && is_straight && comes_first(body) && comes_first(node.root())
}

fn is_main_guard(node: Node) -> bool {
    let sides = node.field("condition").and_then(|it| it.bare().binary());
    node.is("if_statement")
        && sides.is_some_and(|(left, operator, right)| {
            operator.starts_with("==")
                && (left.text() == "__name__" && right.unquoted() == "__main__"
                    || (left.text(), right.text()) == ("require.main", "module"))
        })
}
