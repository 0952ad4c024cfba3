//! Tests and assertions in Java: JUnit 3, 4 and 5, with Hamcrest, AssertJ and Truth.

use crate::syntax::{Assertion, Dialect, NAMES, Node, annotated, xunit};

pub const DIALECT: Dialect = Dialect {
    probing: super::probing::PROBING,
    aliases: &[
        ("method_invocation", "call_expression"),
        ("field_access", "member_expression"),
        ("constructor_declaration", "method_declaration"),
        ("enum_declaration", "class_declaration"),
        ("record_declaration", "class_declaration"),
        ("interface_declaration", "class_declaration"),
        ("constructor_body", "block"),
        ("lambda_expression", "lambda"),
        ("marker_annotation", "annotation"),
        ("import_declaration", "import_statement"),
        ("switch_block_statement_group", "switch_case"),
        ("enhanced_for_statement", "for_statement"),
        ("array_initializer", "array"),
        ("decimal_integer_literal", "number"),
        ("hex_integer_literal", "number"),
        ("decimal_floating_point_literal", "number"),
        ("character_literal", "char_literal"),
    ],
    role_of: |node| {
        let is_callee = node.role() == Some("name") && node.parent()?.is_call() && node.earlier().next().is_none();
        is_callee.then_some("function")
    },
    has_triple_quotes: true,
    tests: |root| annotated::tests(root, annotated::is_named_as_a_test),
    assertion,
    can_skip_itself: false,
    assumptions: &["assumeTrue", "assumeFalse", "assumeThat", "assumeNotNull", "assumingThat"],
    catches_failures: |types| types.iter().any(|name| matches!(*name, "Throwable" | "Error" | "AssertionError")),
    main: Some("main"),
    has_abstract_methods: true,
    wrong_value: xunit::wrong_object,
    ..Dialect::PLAIN
};

pub fn assertion(node: Node) -> Option<Assertion> {
    if node.is("assert_statement") {
        // It takes a flag of the JVM.
        return Some(Assertion { binding: false, ..Assertion::condition(node, node.first()?, true) });
    }
    if !node.is_call() {
        return None;
    }
    xunit::fluent(node).or_else(|| {
        let name = *node.path().last()?;
        let is_assertion =
            name.starts_with("assert") || matches!(node.path()[..], ["fail"] | ["Assert" | "Assertions", "fail"]);
        let mut operands = Some(node).filter(|_| is_assertion)?.arguments();
        let needed = if NAMES.equal.contains(name) || name == "assertThat" { 2 } else { 1 };
        let may_have_message = needed == 2 || NAMES.truthy.contains(name) || NAMES.falsy.contains(name);
        let has_more = may_have_message && operands.len() > needed;
        let is_first = has_more && puts_message_first(node, name);
        // A first argument that is no plain message may be one, or the last may be a tolerance.
        let is_clear = !is_first || needed == 1 || xunit::is_message(operands[0]);
        if is_first && is_clear {
            operands.remove(0);
        }
        let assertion = xunit::call(node, name, operands)?;
        Some(Assertion { binding: is_clear && name != "assert", ..assertion })
    })
}

/// JUnit 4 and Hamcrest do, and the later libraries put it last.
fn puts_message_first(call: Node, name: &str) -> bool {
    let mut header = call.root().children().take_while(|part| !part.is("class_declaration") && !part.is_function());
    let is_later = |import: Node| {
        ["junit.jupiter.api.Assert", "junit.jupiter.api.*", "kotlin.test", "testng"]
            .iter()
            .any(|it| import.text().contains(it))
    };
    name == "assertThat"
        || call.path()[0] != "Assertions" && !call.root().ask_once("imports a later library", || header.any(is_later))
}
