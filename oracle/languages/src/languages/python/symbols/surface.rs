//! Spells a Python declaration without its body, its formatting or the values of its defaults.

use tree_sitter::Node;

use crate::symbols::nodes::{field, parts, parts_of, spelled, text};

pub fn is_public(name: &str) -> bool {
    !name.starts_with('_') || name.starts_with("__") && name.ends_with("__")
}

/// Formatters change the quotes of strings.
pub fn spell(node: Node, source: &str) -> String {
    spelled(node, source, |node| node.is_extra()).replace('\'', "\"")
}

fn spell_field(node: Node, name: &'static str, before: &str, source: &str) -> String {
    spell_bare(field(node, name), before, source)
}

fn spell_bare(mut child: Option<Node>, before: &str, source: &str) -> String {
    // A formatter wraps a long annotation or value in brackets.
    while let Some(outer) = child.filter(|node| matches!(node.kind(), "type" | "parenthesized_expression")) {
        child = parts(outer).first().copied();
    }
    child.map(|child| format!("{before}{}", spell(child, source))).unwrap_or_default()
}

fn parameters(function: Node, source: &str) -> String {
    let one = |node: Node| match field(node, "value") {
        Some(_) => {
            format!("{}{} = ...", spell_field(node, "name", "", source), spell_field(node, "type", ": ", source))
        }
        None => spell(node, source),
    };
    let all = parts_of(function, "parameters");
    Vec::from_iter(all.into_iter().map(one)).join(", ")
}

/// The first line of a function or a class.
pub fn header(node: Node, source: &str) -> String {
    let name = spell_field(node, "name", "", source) + &spell_field(node, "type_parameters", "", source);
    if node.kind() == "class_definition" {
        let bases = spell_field(node, "superclasses", "", source);
        return format!("class {name}{}", if bases == "()" { "" } else { &bases });
    }
    let keyword = if text(node, source).starts_with("async") { "async def" } else { "def" };
    format!("{keyword} {name}({}){}", parameters(node, source), spell_field(node, "return_type", " -> ", source))
}

/// The value counts only where it is API: in an enum, an alias, a lambda or the options of a dataclass's field.
pub fn variable(name: &str, assignment: Node, value: Option<Node>, in_enum: bool, source: &str) -> String {
    let annotation = spell_field(assignment, "type", ": ", source);
    let names_type = name.trim_start_matches('_').starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
        || annotation.ends_with("TypeAlias");
    let value = match value {
        None => String::new(),
        Some(lambda) if lambda.kind() == "lambda" => format!(" = lambda {}", parameters(lambda, source)),
        Some(_) if in_enum || names_type || name == "__match_args__" => spell_bare(value, " = ", source),
        Some(call) => match spell_field(call, "function", "", source).rsplit('.').next() {
            Some("TypeVar" | "ParamSpec" | "property") => spell_bare(value, " = ", source),
            Some("field" | "Field" | "ib") => format!(" = field({})", field_options(call, source)),
            _ => " = ...".into(),
        },
    };
    format!("{name}{annotation}{value}")
}

fn field_options(call: Node, source: &str) -> String {
    let option = |argument: Node| match spell_field(argument, "name", "", source).as_str() {
        "" if argument.kind() == "ellipsis" => None,
        "" | "default" | "default_factory" | "factory" => Some("default".into()),
        "init" | "kw_only" | "alias" => Some(spell(argument, source)),
        _ => None,
    };
    let mut options = Vec::from_iter(parts_of(call, "arguments").into_iter().filter_map(option));
    options.sort();
    options.join(", ")
}
