//! Assertions that are written by hand: `if (x !== 6) throw ...`, or `exit(x === 6 ? 0 : 1)`.

use super::{Assertion, NAMES, Node};

pub fn guard(node: Node) -> Option<Assertion> {
    if is_exit(node) {
        return chosen_exit_code(node);
    }
    if !matches!(node.kind(), "if_statement" | "if_expression") {
        return None;
    }
    let condition = node.field("condition").filter(|condition| !condition.kind().starts_with("let_"))?.bare();
    let otherwise = || node.field("alternative").filter(|branch| !branch.is("elif_clause"));
    let (demands, binding) = match failure_in(node.field("consequence")?) {
        Some(binding) => (false, binding),
        None => (true, failure_in(otherwise()?)?),
    };
    Some(Assertion { binding, ..Assertion::condition(node, condition, demands) })
}

fn chosen_exit_code(exit: Node) -> Option<Assertion> {
    let choice = exit.arguments().first()?.bare();
    let (condition, then, otherwise) = match (choice.kind(), &choice.children().collect::<Vec<_>>()[..]) {
        ("ternary_expression", &[condition, then, otherwise]) => (condition, then, otherwise),
        ("conditional_expression", &[then, condition, otherwise]) => (condition, then, otherwise),
        _ => return None,
    };
    let demands = is_error_code(otherwise);
    let passing = if demands { then } else { otherwise };
    (is_error_code(then) != demands && passing.text() == "0").then(|| Assertion::condition(exit, condition, demands))
}

/// Whether a branch reports a failure, and if so whether that certainly ends the run.
fn failure_in(branch: Node) -> Option<bool> {
    let is_wrapper =
        |node: &Node| matches!(node.kind(), "else_clause" | "block" | "statement_block" | "statement_list");
    let mut statements = vec![branch];
    while let [only] = statements[..]
        && is_wrapper(&only)
    {
        statements = only.children().collect();
    }
    let plain = |statement: Node<'_>| statement.is("expression_statement") || statement.is_call();
    if let Some(at) = statements.iter().position(|statement| fails(inner(*statement))) {
        return Some(statements[..at].iter().copied().all(plain));
    }
    statements.iter().any(|statement| notes_failure(inner(*statement))).then_some(false)
}

fn inner(statement: Node) -> Node {
    if statement.is("expression_statement") { statement.first().unwrap_or(statement) } else { statement }
}

fn fails(node: Node) -> bool {
    match node.kind() {
        "throw_statement" => true,
        "raise_statement" => node.first().is_none_or(|raised| match raised.path().last() {
            Some(&"SystemExit") => has_error_code(raised),
            Some(name) => !name.contains("Skip"),
            None => true,
        }),
        _ => {
            let is_fatal = matches!(
                node.path()[..],
                ["panic"] | ["log", "Fatal" | "Fatalf" | "Fatalln"] | ["assert" | "self" | "pytest", "fail"]
            );
            node.is_call() && is_fatal || is_failing_exit(node)
        }
    }
}

/// `failures += 1`, `process.exitCode = 1` or `return 1`: it takes other code to make that the run's result.
fn notes_failure(node: Node) -> bool {
    if matches!(node.kind(), "return_statement" | "return_expression") {
        return node.first().is_some_and(|value| matches!(value.text(), "1" | "ExitCode::FAILURE"));
    }
    let acts = node.is_call() || ["assignment", "update", "inc_"].iter().any(|kind| node.kind().contains(kind));
    let target = node.first().map(|target| target.text().to_lowercase()).unwrap_or_default();
    acts && (target.starts_with("fail") || target == "process.exitcode")
}

fn is_exit(node: Node) -> bool {
    node.is_call() && node.path().last().is_some_and(|name| NAMES.process_exits.contains(*name))
}

pub fn is_failing_exit(node: Node) -> bool {
    is_exit(node) && has_error_code(node)
}

fn has_error_code(call: Node) -> bool {
    call.arguments().first().is_some_and(|code| is_error_code(*code))
}

fn is_error_code(code: Node) -> bool {
    code.text().parse::<u8>().is_ok_and(|code| code > 0) || code.is("string") && code.dialect().exits_by_message
}
