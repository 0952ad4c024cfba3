//! Spells a Java declaration without its body, its formatting or the modifiers that callers cannot see.

use tree_sitter::Node;

use crate::symbols::nodes::{field, parts, spelled};

const UNSEEN: [&str; 6] = ["synchronized", "native", "strictfp", "@Override", "@SuppressWarnings", "@SafeVarargs"];

pub fn modifiers(node: Node, source: &str) -> Vec<String> {
    let Some(list) = node.child(0).filter(|first| first.kind() == "modifiers") else { return Vec::new() };
    let mut words = Vec::from_iter(list.children(&mut list.walk()).map(|word| spelled(word, source, |_| false)));
    words.retain(|word| !word.is_empty() && !UNSEEN.contains(&word.split('(').next().unwrap_or(word)));
    words.sort_by_cached_key(|word| (!word.starts_with('@'), !word.starts_with('p'), word.clone()));
    words
}

/// Of the variables that a field declares, only `declarator` is kept.
pub fn header(node: Node, modifiers: &[String], declarator: Option<Node>, source: &str) -> String {
    let body = field(node, "body");
    let value = declarator.and_then(|node| field(node, "value"));
    let rest = spelled(node, source, |part| match part.kind() {
        "modifiers" => Some(part) == node.child(0),
        "variable_declarator" => declarator.is_some_and(|kept| kept != part),
        "," | "=" => declarator.is_some_and(|kept| part.parent() == Some(node) || part.parent() == Some(kept)),
        "final" => true,
        _ => Some(part) == body || Some(part) == value,
    });
    [modifiers, &[rest]].concat().join(" ")
}

/// The members of a type's body.
pub fn members(body: Node) -> Vec<Node> {
    let flat = |part| if Node::kind(&part) == "enum_body_declarations" { parts(part) } else { vec![part] };
    parts(body).into_iter().flat_map(flat).collect()
}
