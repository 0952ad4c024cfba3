//! Reads the calls in a body, with the types of its variables where they are plain to see.

use tree_sitter::Node;

use super::Reader;
use super::surface::names;
use crate::symbols::locals::{Known, member};
use crate::symbols::nodes::{Visitor, field, line, parts, parts_of, text};
use crate::symbols::{Call, Receiver};

impl Visitor for Reader<'_> {
    fn visit(&mut self, node: Node) {
        let mark = self.locals.mark();
        match node.kind() {
            "func_literal" => self.body(node),
            "type_switch_statement" => {
                for part in parts(node) {
                    self.visit(part);
                    if Some(part) == field(node, "value") {
                        self.bind(parts_of(node, "alias"), None, None);
                    }
                }
            }
            "block" | "if_statement" | "for_statement" | "expression_switch_statement" => self.children(node),
            "expression_case" | "type_case" | "default_case" | "communication_case" => self.children(node),
            kind => {
                self.children(node);
                return match kind {
                    "call_expression" => field(node, "function").into_iter().for_each(|callee| self.call(callee)),
                    // `f[T](x)` cannot be told from a conversion by its syntax.
                    "type_conversion_expression" => {
                        let generic = field(node, "type").filter(|node| node.kind() == "generic_type");
                        let path = generic.and_then(|node| self.type_path(node));
                        let call = |path| Call { from: self.from, path, receiver: Receiver::Named, line: line(node) };
                        self.facts.calls.extend(path.map(call));
                    }
                    "short_var_declaration" => self.bind(parts_of(node, "left"), None, field(node, "right")),
                    "range_clause" | "receive_statement" => self.bind(parts_of(node, "left"), None, None),
                    "var_spec" | "const_spec" => self.bind(names(node), field(node, "type"), field(node, "value")),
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
        match node.kind() {
            "identifier" => self.locals.path(text(node, self.source)),
            "selector_expression" => {
                member(self.value(field(node, "operand")?), text(field(node, "field")?, self.source))
            }
            "composite_literal" | "type_assertion_expression" => self.type_path(field(node, "type")?),
            "call_expression" if text(field(node, "function")?, self.source) == "new" => {
                self.type_path(field(node, "arguments")?.named_child(0)?)
            }
            "call_expression" => self.value(field(node, "function")?),
            "unary_expression" if text(node, self.source).starts_with(['&', '*']) => {
                self.value(field(node, "operand")?)
            }
            "parenthesized_expression" => self.value(node.named_child(0)?),
            _ => None,
        }
    }

    fn call(&mut self, callee: Node) {
        let is_free = |node: Node| node.kind() == "identifier" && !self.locals.has(text(node, self.source));
        let method = field(callee, "field");
        let (path, receiver) = match (self.value(callee), method, field(callee, "operand")) {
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
