//! Tests and assertions in Go: the `testing` package and testify.

use crate::syntax::change::Change;
use crate::syntax::{Assertion, Dialect, Effect, Mark, NAMES, Node, Strength, Test, flow, wrong};

pub const DIALECT: Dialect = Dialect {
    probing: super::probing::PROBING,
    aliases: &[("int_literal", "number"), ("float_literal", "number")],
    tests,
    subtest,
    assertion,
    fails_by_message: true,
    main: Some("main"),
    asks_if_tested: |node| {
        (node.is_call() && node.path() == ["testing", "Testing"]).then(|| "calls testing.Testing()".into())
    },
    wraps_literals: true,
    wrong_value: wrong_cell,
    ..Dialect::PLAIN
};

const FAILURES: &[&str] = &["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"];
const LIBRARIES: &[&str] = &["assert", "require", "Assert", "Require"];

fn tests(root: Node) -> Vec<Test> {
    let header = root.first().map(Node::text_before).unwrap_or_default();
    let constraints = header.lines().filter(|line| line.starts_with("//go:build "));
    let effect = |line: &str| {
        if line.split_whitespace().any(|tag| tag == "ignore") { Effect::Skips } else { flow::skip_if(line, false) }
    };
    let marks: Vec<Mark> = constraints.map(|line| Mark { effect: effect(line), text: line.trim().into() }).collect();
    let test = |node| {
        let name = Node::field(node, "name")?.text();
        let rest = ["Test", "Fuzz"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let is_test = node.is_function() && name != "TestMain" && !rest.starts_with(char::is_lowercase);
        is_test.then(|| Test::new(name, node, node.field("body"), marks.clone()))
    };
    root.children().filter_map(test).collect()
}

fn subtest(node: Node) -> Option<Test> {
    let [title, function] = node.arguments()[..] else { return None };
    if !title.is_string() || !function.is_function() || node.path().last() != Some(&"Run") {
        return None;
    }
    let body = function.field("body")?;
    Some(Test::new(title.unquoted(), node, Some(body), flow::skips(body)))
}

/// Whether `name` is the first parameter of the function around `node`, as the test's own `t` is.
fn is_handle(name: &str, node: Node) -> bool {
    let parameter = node.function_around().and_then(|f| f.field("parameters")?.first());
    parameter.and_then(|parameter| parameter.field("name")).is_some_and(|own| own.text() == name)
}

fn is_failure(call: Node) -> bool {
    call.is_call()
        && call.parent().is_some_and(|parent| parent.is("expression_statement"))
        && matches!(call.path()[..], [first, .., name] if FAILURES.contains(&name) && !LIBRARIES.contains(&first))
}

/// The call that fails the test, if it stands directly in the branch of this `if`.
fn failure(branch: Node) -> Option<Node> {
    let block = branch.field("consequence")?;
    let statements = block.first().filter(|list| list.is("statement_list")).unwrap_or(block);
    branch.find_once("failure", || statements.children().filter_map(Node::first).find(|call| is_failure(*call)))
}

fn assertion(node: Node) -> Option<Assertion> {
    if node.is("if_statement") {
        let call = failure(node)?;
        let condition = node.field("condition")?;
        let mut assertion = Assertion::condition(node, condition, false);
        // `if diff := cmp.Diff(want, got); diff != ""`
        let compared = node.field("initializer").and_then(Node::binding).map(|(_, value)| value);
        if let Some(diff) = compared.filter(|value| value.path().last() == Some(&"Diff"))
            && let [want, got, ref options @ ..] = diff.arguments()[..]
        {
            assertion = Assertion { binding: options.is_empty(), ..Assertion::equality(node, got, want) };
        }
        if assertion.expected().is_some_and(Node::is_nothing) {
            assertion.strength = Strength::Truthy;
        }
        let comes_first = !call.parent()?.earlier().any(|statement| !statement.is("expression_statement"));
        // Only the language's own comparison, and the standard one, are known to look at every part.
        let is_whole = condition.walk().all(|part| {
            !part.is_call() || part.path().last() != Some(&"Equal") || {
                matches!(part.path()[..], ["bytes" | "slices" | "maps" | "cmp", _]) && part.arguments().len() == 2
            }
        });
        assertion.binding &= comes_first && is_whole && is_handle(call.path().first()?, node);
        return Some(assertion);
    }
    if !node.is_call() {
        return None;
    }
    if is_failure(node) {
        let branch = node.ancestors().take(4).find(|outer| outer.is("if_statement"));
        return (branch.and_then(failure) != Some(node)).then(|| Assertion::new(node, Strength::Partial, Vec::new()));
    }
    let path = node.path();
    let mut operands = node.arguments();
    let [.., owner, name] = path[..] else { return None };
    let method = node.ancestors().find(|outer| outer.is("method_declaration"));
    let suite = method.and_then(|method| method.field("receiver")?.first()?.field("name"));
    let is_on_suite = suite.is_some_and(|suite| suite.text() == owner)
        && [&NAMES.equal, &NAMES.truthy, &NAMES.falsy, &NAMES.vague].iter().any(|names| names.contains(name));
    if !(LIBRARIES.contains(&owner) || is_on_suite) || name == "New" {
        return None;
    }
    let binding = operands.first().is_some_and(|first| is_handle(first.text(), node));
    if binding || operands.first().is_some_and(|first| matches!(first.path().last(), Some(&("t" | "T")))) {
        operands.remove(0);
    }
    if NAMES.equal.contains(name) && operands.len() > 1 {
        // testify takes the expected value first.
        operands.swap(0, 1);
    }
    Some(Assertion { binding, ..Assertion::named(node, name, operands) })
}

/// Changes what one row of a table expects.
fn wrong_cell<'a>(expected: Node<'a>, body: Node<'a>, dice: u64) -> Option<Change> {
    if !expected.is("selector_expression") {
        return None;
    }
    let cells = column(expected, body);
    let mut from_any_row = cells.iter().cycle().skip(dice as usize % cells.len().max(1)).take(cells.len());
    from_any_row.find_map(|cell| wrong::literal(*cell, dice)).map(|splice| Change::of_value(splice, false))
}

/// The values that the rows of a table give to the field of `row.field`, for tables in `body` or named there.
fn column<'a>(selector: Node<'a>, body: Node<'a>) -> Vec<Node<'a>> {
    let [row, field] = selector.path()[..] else { return Vec::new() };
    let ranges = selector.ancestors().filter_map(|outer| outer.first().filter(|clause| clause.is("range_clause")));
    let mut ranges =
        ranges.filter(|range| range.field("left").is_some_and(|left| left.children().any(|n| n.text() == row)));
    let Some(mut table) = ranges.next().and_then(|range| range.field("right")) else { return Vec::new() };
    let globals = || body.root().walk_outside(Node::is_function);
    if table.is_name() {
        let named =
            body.walk().chain(globals()).filter_map(Node::binding).find(|(name, _)| name.text() == table.text());
        table = named.map_or(table, |(_, value)| value);
    }
    let (Some(kind), Some(rows)) = (table.field("type"), table.field("body")) else { return Vec::new() };
    let element = kind.field("element").or(kind.field("value")).unwrap_or(kind);
    let is_its_type = |spec: &Node| spec.is("type_spec") && spec.first().is_some_and(|n| n.text() == element.text());
    let declared = body.walk().chain(globals()).find(is_its_type).and_then(|spec| spec.field("type"));
    let fields = declared.unwrap_or(element).first().into_iter().flat_map(Node::children);
    let position = fields.flat_map(Node::children).filter(|n| n.is("field_identifier")).position(|n| n.text() == field);
    let cell = |row: Node<'a>| {
        let row = if row.is("keyed_element") { row.children().last()? } else { row }.bare();
        let mut cells = row.field("body").unwrap_or(row).children().peekable();
        if cells.peek()?.is("keyed_element") {
            cells.find(|cell| cell.first().is_some_and(|key| key.text() == field))?.children().last()
        } else {
            cells.nth(position?)
        }
    };
    rows.children().filter_map(cell).collect()
}
