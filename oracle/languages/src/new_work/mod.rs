//! The functions and branches that the work changed, and the edits with which a probe learns what the tests make of them.

mod edits;
mod mutants;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::time::Duration;

use similar::DiffTag;

pub use edits::{Marking, Patch, patched, recording};
pub use mutants::Mutant;

use crate::diff::diff;
use crate::syntax::{NAMES, Node, Source};

/// A function of the work whose code no function of the baseline had.
pub struct Function<'a> {
    pub name: &'a str,
    pub node: Node<'a>,
    pub body: Node<'a>,
    /// The one that it replaces.
    pub old: Option<Node<'a>>,
    /// Those that hold a changed line, each before the ones inside it.
    pub branches: Vec<Node<'a>>,
    pub mutants: Vec<Mutant<'a>>,
    /// If this is [`known`] from another file, the function only moved.
    pub identity: u64,
}

/// The product's functions that have a name and a body of statements. A closure is part of the one around it.
pub fn functions<'a>(source: &'a Source) -> impl Iterator<Item = Node<'a>> {
    source.root().walk_outside(Node::is_test_item).filter(|node| is_own(*node))
}

fn is_own(node: Node) -> bool {
    !matches!(node.kind(), "closure_expression" | "lambda")
        && node.function_name().is_some_and(|name| !name.is_empty())
        && node.field("body").is_some()
}

/// Its name, after those of the classes, impls and functions around it: `Cart.total`.
pub fn full_name(function: Node) -> String {
    let name_of = |node: Node<'_>| -> Option<String> {
        let named = match node.kind() {
            "impl_item" => node.field("type"),
            "class" | "class_declaration" | "class_definition" | "mod_item" | "trait_item" => node.field("name"),
            _ => return node.function_name().map(Into::into),
        };
        Some(named?.text().into())
    };
    let receiver = function.field("receiver").and_then(|it| it.walk().find(|node| node.is("type_identifier")));
    let mut names = Vec::from_iter([function].into_iter().chain(function.ancestors()).filter_map(name_of));
    names.extend(receiver.map(|it| it.text().into()));
    names.reverse();
    names.join(".")
}

/// What a function's own code does: without its documentation, its types, its logging and the functions inside it.
pub fn own_code(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_apart = |node: Node| {
        is_own(node) || matches!(node.kind(), "type_annotation" | "type") || is_prose(node) || is_logging(node)
    };
    let parts = ["parameters", "parameter", "body"].into_iter().filter_map(move |name| function.field(name));
    parts.flat_map(move |part| part.walk_outside(is_apart))
}

fn is_prose(node: Node) -> bool {
    node.is("expression_statement") && node.first().is_some_and(Node::is_string)
}

/// A statement that only writes to a log. What a program prints may well be its job.
fn is_logging(node: Node) -> bool {
    let path = node.first().filter(|call| node.is("expression_statement") && call.is_call()).map(Node::path);
    let is_log = |name: &&str| NAMES.quiet.contains(*name) && !name.to_lowercase().contains("print");
    path.is_some_and(|path| path.last().is_some_and(is_log) && path != ["console", "log"])
}

fn fingerprint(function: Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    // In Python only the nesting says which branch a statement belongs to.
    let is_token = |node: &Node| node.is_leaf() && !matches!(node.text(), ";" | "," | ":" | "(" | ")" | "\"" | "'");
    for node in own_code(function) {
        if is_token(&node) {
            node.text().hash(&mut hasher);
        } else if node.is("block") {
            node.children().filter(|it| !is_prose(*it) && !is_logging(*it)).count().hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn identity(name: &str, code: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((name, code))
}

/// The identities of the functions in a file of the baseline.
pub fn known(before: &Source) -> HashSet<u64> {
    let all = functions(before).map(|it| (it.function_name().unwrap_or_default(), fingerprint(it)));
    all.flat_map(|(name, code)| [identity(name, code), identity("", code)]).collect()
}

/// Without those that are `known`.
pub fn changed<'a>(before: Option<&'a Source>, after: &'a Source, known: &HashSet<u64>) -> Vec<Function<'a>> {
    let mut old = HashMap::<_, Vec<Node>>::new();
    for function in Vec::from_iter(before.into_iter().flat_map(functions)).into_iter().rev() {
        old.entry(full_name(function)).or_default().push(function);
    }
    let lines = changed_lines(before.map_or("", |it| it.text), after.text);
    let function = |node: Node<'a>| {
        let old = old.get_mut(&full_name(node)).and_then(Vec::pop);
        let (name, body, code) = (node.function_name()?, node.field("body")?, fingerprint(node));
        // Under a new name it was renamed. Under an old one it may have become a copy of its neighbour.
        let identity = identity(if old.is_some() { name } else { "" }, code);
        if known.contains(&identity) || !edits::can_run_statements(node) || does_nothing(body) {
            return None;
        }
        let changed = Vec::from_iter(own_code(node).filter(|it| it.is_leaf() && lines.contains(&it.line())));
        let holds_change = |branch: &Node| {
            changed.get(changed.partition_point(|it| it.id() < branch.id())).is_some_and(|it| branch.contains(*it))
        };
        let branches = own_code(node).filter(|it| is_branch(*it)).filter(holds_change).collect();
        Some(Function { name, node, body, old, branches, mutants: mutants::among(&changed, node), identity })
    };
    functions(after).filter_map(function).collect()
}

/// Those of `after`, from 1, whatever their indent.
fn changed_lines(before: &str, after: &str) -> HashSet<u32> {
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let edits = diff(&before, &after, Duration::from_secs(1)).into_iter().filter(|op| op.tag() != DiffTag::Equal);
    edits.flat_map(|op| op.new_range()).map(|index| index as u32 + 1).collect()
}

/// The statements of a body, or the expression that stands for them.
pub fn statements(body: Node<'_>) -> Vec<Node<'_>> {
    match body.kind() {
        "block" | "statement_block" | "statement_list" => body.children().flat_map(statements).collect(),
        _ if is_prose(body) || is_logging(body) => Vec::new(),
        _ => vec![body],
    }
}

pub fn does_nothing(body: Node) -> bool {
    statements(body).iter().all(|statement| matches!(statement.text().trim_end_matches(';'), "pass" | "..." | "return"))
}

fn is_branch(node: Node) -> bool {
    let Some(parent) = node.parent().filter(|_| node.is_named()) else { return false };
    let is_branch = match (parent.kind(), node.role()) {
        _ if matches!(
            node.kind(),
            "switch_case" | "switch_default" | "expression_case" | "type_case" | "default_case"
        ) =>
        {
            true
        }
        ("if_statement" | "if_expression" | "elif_clause" | "case_clause", Some("consequence")) => true,
        ("match_arm", Some("value")) | ("catch_clause" | "when_entry", Some("body")) => true,
        ("if_statement", Some("alternative")) | ("except_clause", _) => node.is("block"),
        ("else_clause", _) => !node.kind().starts_with("if_"),
        _ => false,
    };
    // Go's way to pass an error on, which other languages do without a branch.
    let passes_error_on = parent.field("condition").and_then(Node::binary).is_some_and(|(left, operator, right)| {
        operator == "!=" && right.text() == "nil" && left.text().to_lowercase().contains("err")
    });
    let is_impossible = || matches!(statements(node)[..], [only] if only.text().starts_with("unreachable!"));
    is_branch && !passes_error_on && !does_nothing(node) && !is_impossible()
}
