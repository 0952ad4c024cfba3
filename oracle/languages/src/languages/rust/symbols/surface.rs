//! Spells an item's API. The names of parameters and the values of constants are no part of it.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::symbols::nodes::{children, field, spelled, text};

/// Attributes that no user of an item can tell from their absence.
const INERT: &[&str] = &[
    "allow",
    "clippy",
    "cold",
    "deny",
    "doc",
    "expect",
    "forbid",
    "inline",
    "instrument",
    "rustfmt",
    "tracing",
    "track_caller",
    "warn",
];

/// Each named child of `list` with the attributes above it, spelt without `#[]`.
pub fn attributed<'t>(list: Node<'t>, source: &str) -> Vec<(Node<'t>, Vec<String>)> {
    let mut items = Vec::new();
    let mut attributes = Vec::new();
    for child in children(list).into_iter().filter(Node::is_named) {
        match child.kind() {
            "attribute_item" => attributes.extend(child.named_child(0).map(|inner| spelled(inner, source, |_| false))),
            _ => items.push((child, std::mem::take(&mut attributes))),
        }
    }
    items
}

pub fn is_visible(item: Node, source: &str) -> bool {
    item.child(0).is_some_and(|first| first.kind() == "visibility_modifier" && text(first, source) != "pub(self)")
}

/// The attributes that matter, in one order, each followed by a space.
pub fn marks(attributes: &[String]) -> String {
    let mut marks = Vec::new();
    for attribute in attributes {
        if let Some(traits) = attribute.strip_prefix("derive(") {
            marks.extend(traits.trim_end_matches(')').split(", ").map(|name| format!("#[derive({name})] ")));
        } else if !attribute.split(['(', ' ', ':']).next().is_some_and(|name| INERT.contains(&name)) {
            marks.push(format!("#[{attribute}] "));
        }
    }
    marks.sort();
    marks.concat()
}

/// The declaration without its body or value.
pub fn header(item: Node, source: &str, with_names: bool) -> String {
    let mut hidden: HashSet<usize> = field(item, "body").iter().map(Node::id).collect();
    if let Some(value) = field(item, "value") {
        hidden.extend(children(item).iter().filter(|child| child.kind() == "=" || **child == value).map(Node::id));
    }
    for parameter in field(item, "parameters").filter(|_| !with_names).map(children).unwrap_or_default() {
        let parts = children(parameter);
        let pattern = field(parameter, "pattern");
        let name_ends = parts.iter().position(|part| part.kind() == ":");
        let count = match name_ends {
            Some(colon) if pattern.is_some_and(|pattern| pattern.kind() != "self") => colon + 1,
            _ => usize::from(parts.first().is_some_and(|first| first.kind() == "mutable_specifier")),
        };
        hidden.extend(parts[..count].iter().map(Node::id));
    }
    if item.kind() == "macro_definition" {
        hidden.extend(children(item).into_iter().filter_map(|rule| field(rule, "right")).map(|body| body.id()));
    }
    spelled(item, source, |node| hidden.contains(&node.id()))
}

/// A line for each variant, or for each field that is not private.
pub fn parts(body: Node, source: &str, all_visible: bool) -> Vec<String> {
    let mut lines = Vec::new();
    let mut has_private = false;
    let mut position = 0;
    let mut visibility = String::new();
    for (part, attributes) in attributed(body, source) {
        let mut line = marks(&attributes);
        match body.kind() {
            "enum_variant_list" => {
                line += &header(part, source, true);
                if let Some(fields) = field(part, "body") {
                    line += &format!("({})", parts(fields, source, true).join(", "));
                }
                if let Some(value) = field(part, "value") {
                    line += &format!(" = {}", spelled(value, source, |_| false));
                }
                lines.push(line);
            }
            "field_declaration_list" if all_visible || is_visible(part, source) => {
                lines.push(line + &spelled(part, source, |_| false));
            }
            "field_declaration_list" => has_private = true,
            "ordered_field_declaration_list" if part.kind() == "visibility_modifier" => {
                visibility = line + &spelled(part, source, |_| false) + " ";
            }
            "ordered_field_declaration_list" => {
                if all_visible || !visibility.is_empty() {
                    lines.push(format!("{line}{visibility}{position}: {}", spelled(part, source, |_| false)));
                } else {
                    has_private = true;
                }
                visibility.clear();
                position += 1;
            }
            _ => {}
        }
    }
    // The first private field stops others from constructing the struct.
    lines.extend(has_private.then(|| "private fields".into()));
    lines
}
