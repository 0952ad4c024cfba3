//! Spells a declaration's API in one way, whatever its quotes, separators, comments and bodies.

use tree_sitter::Node;

use super::{Reader, bare, is_function, parts};
use crate::symbols::nodes::{child, field};

impl Reader<'_> {
    pub(super) fn spell(&self, node: Node) -> String {
        let mut out = String::new();
        self.write(node, &mut out);
        out
    }

    /// A declaration up to its body.
    pub(super) fn head(&self, node: Node) -> String {
        let body = field(node, "body");
        let mut out = String::new();
        let children = Vec::from_iter(node.children(&mut node.walk()));
        for part in children.into_iter().take_while(|part| Some(*part) != body).filter(|part| part.kind() != ";") {
            self.write(part, &mut out);
        }
        out
    }

    /// What a variable's value adds to its API. A plain value adds nothing.
    pub(super) fn spell_value(&self, value: Node) -> String {
        let value = bare(value);
        match value.kind() {
            _ if is_function(value) => format!(" = {}", self.spell_function(value)),
            "as_expression" => format!(" as {}", self.kind_of(value)),
            _ => String::new(),
        }
    }

    /// Arrows and function expressions read alike.
    fn spell_function(&self, node: Node) -> String {
        let spelled = |name| field(node, name).map(|part| self.spell(part)).unwrap_or_default();
        let mark = |kind, mark| if child(node, kind).is_some() { mark } else { "" };
        let parameters =
            field(node, "parameter").map_or_else(|| spelled("parameters"), |only| format!("({})", self.spell(only)));
        let result = match (field(node, "return_type"), field(node, "body").map(|body| self.kind_of(body))) {
            (None, Some(kind)) if !kind.is_empty() => format!(" => {kind}"),
            _ => spelled("return_type"),
        };
        format!("{}{}{}{parameters}{result}", mark("async", "async "), mark("*", "*"), spelled("type_parameters"))
    }

    /// The type of an expression, as far as it shows without inference. Empty if it does not.
    fn kind_of(&self, node: Node) -> String {
        let node = bare(node);
        let spelled = |part: Option<Node>| part.map(|part| self.spell(part)).unwrap_or_default();
        match node.kind() {
            "number" if self.text(node).ends_with('n') => "bigint".into(),
            kind @ ("number" | "string" | "null" | "undefined" | "array" | "regex") => kind.into(),
            "template_string" => "string".into(),
            "true" | "false" => "boolean".into(),
            "unary_expression" => match field(node, "operator").map(|operator| operator.kind()) {
                Some("!") => "boolean".into(),
                Some("-" | "+") => field(node, "argument").map(|inner| self.kind_of(inner)).unwrap_or_default(),
                _ => String::new(),
            },
            "object" => {
                let members = parts(node).into_iter().filter(|part| part.kind() != "spread_element");
                let keys = members.map(|part| field(part, "key").or(field(part, "name")).unwrap_or(part));
                let mut keys = Vec::from_iter(keys.map(|key| self.spell(key).replace('"', "")));
                keys.sort();
                format!("{{{}}}", keys.join(", "))
            }
            "new_expression" => {
                let class = field(node, "constructor").filter(|class| class.kind() != "class");
                spelled(class) + &spelled(field(node, "type_arguments"))
            }
            "as_expression" => spelled(parts(node).pop()),
            _ if is_function(node) => self.spell_function(node),
            _ => String::new(),
        }
    }

    fn write(&self, node: Node, out: &mut String) {
        let written = self.text(node);
        match node.kind() {
            "comment" | "statement_block" => {}
            "accessibility_modifier" if written != "protected" => {}
            "string" if node.is_named() && node.child_count() > 0 => {
                let inner = written.get(1..written.len().saturating_sub(1)).unwrap_or_default();
                push(out, &format!("\"{}\"", inner.replace("\\'", "'").replace("\\\"", "\"")));
            }
            "template_string" => push(out, &written.replace("\r\n", "\n")),
            "object_type" | "interface_body" => {
                let members = Vec::from_iter(parts(node).into_iter().map(|member| self.spell(member)));
                push(out, &format!("{{{}}}", members.join("; ")));
            }
            _ if is_function(node) => push(out, &self.spell_function(node)),
            _ if node.child_count() == 0 => push(out, written),
            _ => self.write_children(node, out),
        }
    }

    fn write_children(&self, node: Node, out: &mut String) {
        let kind = node.kind();
        let has_default = kind.ends_with("assignment_pattern")
            || matches!(
                kind,
                "required_parameter" | "optional_parameter" | "public_field_definition" | "field_definition"
            );
        let default = has_default.then(|| field(node, "value").or(field(node, "right"))).flatten();
        let is_private = child(node, "accessibility_modifier").is_some_and(|it| self.text(it) == "private");
        let mut end = node.start_byte();
        for (index, part) in node.children(&mut node.walk()).enumerate() {
            let blanks = self.blanks[self.blanks.partition_point(|blank| blank.start < end)..].iter();
            for blank in blanks.take_while(|blank| blank.end <= part.start_byte()) {
                push(out, &self.source[blank.clone()]);
            }
            end = part.end_byte();
            match part.kind() {
                "|" | "&" if index == 0 => {}
                ";" => {}
                "readonly" if is_private => {}
                "=" if kind.ends_with("field_definition") && field(node, "type").is_some() => return,
                // A constructor's parameter that is also a public field.
                "accessibility_modifier" if kind.ends_with("parameter") && !is_private => push(out, self.text(part)),
                _ if Some(part) == default => {
                    let inferred = if field(node, "type").is_none() { self.kind_of(part) } else { String::new() };
                    push(out, if inferred.is_empty() { "…" } else { &inferred });
                }
                _ => self.write(part, out),
            }
        }
    }
}

fn push(out: &mut String, token: &str) {
    if matches!(token, ")" | "]" | "}" | ">") && out.ends_with(',') {
        out.pop();
    }
    let is_word = |character: char| character.is_alphanumeric() || "_$#\"{".contains(character);
    let spaced = matches!(token, "=" | "=>" | "|" | "&")
        || out.ends_with([',', ':', '=', '|', '&'])
        || out.ends_with("=>")
        || token.starts_with(is_word) && out.ends_with(|last| last != '{' && is_word(last) || ")]}>".contains(last));
    if spaced && !out.is_empty() && !token.is_empty() {
        out.push(' ');
    }
    *out += token;
}
