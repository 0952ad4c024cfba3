//! Spells a Java declaration without its body, its formatting or the modifiers that callers cannot see.

use tree_sitter::Node;

use crate::symbols::nodes::{child, field, parts, spelled, spelled_together};

const UNSEEN: [&str; 6] = ["synchronized", "native", "strictfp", "@Override", "@SuppressWarnings", "@SafeVarargs"];

pub fn modifiers(node: Node, source: &str) -> Vec<String> {
    let Some(list) = node.child(0).filter(|first| first.kind() == "modifiers") else { return Vec::new() };
    let mut words = Vec::from_iter(list.children(&mut list.walk()).map(|word| spelled(word, source, |_| false)));
    words.retain(|word| !word.is_empty() && !UNSEEN.contains(&word.split('(').next().unwrap_or(word)));
    words.sort_by_cached_key(|word| (!word.starts_with('@'), !word.starts_with('p'), word.clone()));
    words
}

pub fn header(node: Node, modifiers: &[String], source: &str) -> String {
    let body = field(node, "body");
    let rest = spelled(node, source, |part| match part.kind() {
        "modifiers" => Some(part) == node.child(0),
        "final" => true,
        _ => Some(part) == body,
    });
    [modifiers, &[rest]].concat().join(" ")
}

/// One of the variables that a field of this type declares, without its value.
pub fn variable(written_type: Option<Node>, declarator: Node, modifiers: &[String], source: &str) -> String {
    let hidden = [child(declarator, "="), field(declarator, "value")];
    let nodes = Vec::from_iter(written_type.into_iter().chain([declarator]));
    let rest = spelled_together(&nodes, source, |part| hidden.contains(&Some(part)));
    [modifiers, &[rest]].concat().join(" ")
}

/// The members of a type's body.
pub fn members(body: Node) -> Vec<Node> {
    let flat = |part| if Node::kind(&part) == "enum_body_declarations" { parts(part) } else { vec![part] };
    parts(body).into_iter().flat_map(flat).collect()
}
