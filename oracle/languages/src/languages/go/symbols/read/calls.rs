//! Reads the calls in a body, with the types of its variables where they are plain to see.

use tree_sitter::Node;

use super::Reader;
use crate::languages::go::symbols::surface::names;
use crate::symbols::locals::{Known, member};
use crate::symbols::nodes::{Visitor, line, parts, text};
use crate::symbols::{Call, Receiver};

impl Visitor for Reader<'_> {
    fn visit(&mut self, node: Node) {
        let mark = self.locals.mark();
        let child = |name| node.child_by_field_name(name);
        match node.kind() {
            "func_literal" => self.body(node),
            "type_switch_statement" => {
                for part in parts(node) {
                    self.visit(part);
                    if Some(part) == child("value") {
                        self.bind(child("alias").map(parts).unwrap_or_default(), None, None);
                    }
                }
            }
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "type_case"
            | "default_case"
            | "communication_case" => self.children(node),
            kind => {
                self.children(node);
                let left = || child("left").map(parts).unwrap_or_default();
                return match kind {
                    "call_expression" => child("function").into_iter().for_each(|callee| self.call(callee)),
                    // `f[T](x)` cannot be told from a conversion by its syntax.
                    "type_conversion_expression" => {
                        let path = child("type")
                            .filter(|node| node.kind() == "generic_type")
                            .and_then(|node| self.type_path(node));
                        let call = |path| Call { from: self.from, path, receiver: Receiver::Named, line: line(node) };
                        self.facts.calls.extend(path.map(call));
                    }
                    "short_var_declaration" => self.bind(left(), None, child("right")),
                    "range_clause" | "receive_statement" => self.bind(left(), None, None),
                    "var_spec" | "const_spec" => self.bind(names(node), child("type"), child("value")),
                    "type_spec" | "type_alias" => self.bind(names(node), None, None),
                    _ => {}
                };
            }
        }
        self.locals.unwind(mark);
    }
}

impl Reader<'_> {
    fn bind(&mut self, names: Vec<Node>, written: Option<Node>, values: Option<Node>) {
        let values = values.map(parts).unwrap_or_default();
        let known = |index: usize| written.map_or_else(|| self.value(*values.get(index)?), |node| self.type_path(node));
        for (name, known) in names.iter().zip(Vec::from_iter((0..names.len()).map(known))) {
            self.locals.bind(text(*name, self.source), known);
        }
    }

    pub(super) fn type_path(&self, node: Node) -> Known {
        match node.kind() {
            "type_identifier" | "identifier" | "package_identifier" => {
                Some(text(node, self.source)).filter(|name| !self.locals.has(name)).map(|name| vec![name.into()])
            }
            "qualified_type" | "selector_expression" => {
                member(self.type_path(node.named_child(0)?), text(*parts(node).last()?, self.source))
            }
            "pointer_type" | "generic_type" | "parenthesized_type" | "type_elem" => {
                self.type_path(node.named_child(0)?)
            }
            _ => None,
        }
    }

    pub(super) fn value(&self, node: Node) -> Known {
        let child = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" => self.locals.path(text(node, self.source)),
            "selector_expression" => member(self.value(child("operand")?), text(child("field")?, self.source)),
            "composite_literal" | "type_assertion_expression" => self.type_path(child("type")?),
            "call_expression" if text(child("function")?, self.source) == "new" => {
                self.type_path(child("arguments")?.named_child(0)?)
            }
            "call_expression" => self.value(child("function")?),
            "unary_expression" if text(node, self.source).starts_with(['&', '*']) => self.value(child("operand")?),
            "parenthesized_expression" => self.value(node.named_child(0)?),
            _ => None,
        }
    }

    fn call(&mut self, callee: Node) {
        let is_free = |node: Node| node.kind() == "identifier" && !self.locals.has(text(node, self.source));
        let method = callee.child_by_field_name("field");
        let (path, receiver) = match (self.value(callee), method, callee.child_by_field_name("operand")) {
            (Some(path), ..) if is_free(callee) => (path, Receiver::Named),
            (Some(path), Some(_), Some(operand)) => {
                (path, if is_free(operand) { Receiver::Named } else { Receiver::Typed })
            }
            (None, Some(method), _) => (vec![text(method, self.source).into()], Receiver::Unknown),
            _ => return,
        };
        self.facts.calls.push(Call { from: self.from, path, receiver, line: line(method.unwrap_or(callee)) });
    }
}
