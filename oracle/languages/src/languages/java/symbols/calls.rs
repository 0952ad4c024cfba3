//! Reads the calls in a body, with the types of its variables where they are plain to see.

use tree_sitter::Node;

use super::surface::members;
use super::{Reader, declarators, package_length, type_kind};
use crate::symbols::locals::{Known, member};
use crate::symbols::nodes::{Visitor, field, line, parts, text};
use crate::symbols::{Call, Receiver};

impl Visitor for Reader<'_> {
    fn visit(&mut self, node: Node) {
        let mark = self.locals.mark();
        match node.kind() {
            "class_body" | "enum_body" | "interface_body" => {
                let all = members(node);
                let methods = self.local_methods.mark();
                let first_field = self.first_field;
                ["this", "super"].into_iter().for_each(|name| self.locals.bind(name, None));
                self.fields(&all);
                for method in all.iter().filter(|part| part.kind() == "method_declaration") {
                    self.local_methods.bind(self.name(*method), None);
                }
                self.children(node);
                self.local_methods.unwind(methods);
                self.first_field = first_field;
            }
            "lambda_expression" => {
                let names = field(node, "parameters").into_iter().flat_map(|list| [parts(list), vec![list]].concat());
                self.bind_names(names, "identifier");
                self.children(node);
            }
            "enhanced_for_statement" => {
                field(node, "value").into_iter().for_each(|value| self.visit(value));
                self.locals.bind(self.name(node), self.declared_type(node));
                field(node, "body").into_iter().for_each(|body| self.visit(body));
            }
            "block" | "for_statement" | "catch_clause" | "try_with_resources_statement" | "switch_block" => {
                self.children(node)
            }
            "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => self.children(node),
            kind => {
                self.bind(node, kind);
                self.children(node);
                return self.call(node, kind);
            }
        }
        self.locals.unwind(mark);
    }
}

impl Reader<'_> {
    fn bind(&mut self, node: Node, kind: &str) {
        match kind {
            "formal_parameter" | "catch_formal_parameter" | "resource" => {
                self.locals.bind(self.name(node), self.declared_type(node))
            }
            "instanceof_expression" => {
                self.locals.bind(self.name(node), field(node, "right").and_then(|node| self.type_path(node)))
            }
            "type_pattern" | "record_pattern_component" => {
                if let [.., written, name] = parts(node)[..] {
                    self.locals.bind(text(name, self.source), self.type_path(written));
                }
            }
            "spread_parameter" => {
                parts(node).last().into_iter().for_each(|last| self.locals.bind(self.name(*last), None))
            }
            "local_variable_declaration" => {
                let is_inferred = field(node, "type").is_some_and(|written| text(written, self.source) == "var");
                for declarator in declarators(node) {
                    let value = || self.value(field(declarator, "value")?);
                    let known = if is_inferred { value() } else { self.declared_type(node) };
                    self.locals.bind(self.name(declarator), known);
                }
            }
            _ if type_kind(kind).is_some() => self.locals.bind(self.name(node), None),
            _ => {}
        }
    }

    pub(super) fn declared_type(&self, node: Node) -> Known {
        self.type_path(field(node, "type")?)
    }

    pub(super) fn type_path(&self, node: Node) -> Known {
        match node.kind() {
            "type_identifier" => Some(text(node, self.source))
                .filter(|name| *name != "var" && !self.locals.has(name))
                .map(|name| vec![name.into()]),
            "scoped_type_identifier" => {
                member(self.type_path(node.named_child(0)?), text(*parts(node).last()?, self.source))
            }
            "generic_type" => self.type_path(node.named_child(0)?),
            _ => None,
        }
    }

    fn value(&self, node: Node) -> Known {
        match node.kind() {
            "identifier" | "this" | "super" => self.locals.path(text(node, self.source)),
            "field_access" => match (field(node, "object")?, text(field(node, "field")?, self.source)) {
                (object, name) if object.kind() == "this" => self.locals.first_since(self.first_field, name),
                (object, name) => member(self.value(object), name),
            },
            "method_invocation" => match field(node, "object") {
                Some(object) => member(self.value(object), self.name(node)),
                None => (!self.local_methods.has(self.name(node))).then(|| vec![self.name(node).into()]),
            },
            "object_creation_expression" | "cast_expression" => self.declared_type(node),
            "parenthesized_expression" => self.value(node.named_child(0)?),
            _ => self.type_path(node),
        }
    }

    fn call(&mut self, node: Node, kind: &str) {
        let (object, name) = match kind {
            "method_invocation" => (field(node, "object"), self.name(node)),
            "method_reference" => {
                (node.named_child(0), node.children(&mut node.walk()).last().map_or("", |last| text(last, self.source)))
            }
            "object_creation_expression" => (None, ""),
            _ => return,
        };
        let known = match object {
            Some(object) if name == "new" => self.value(object),
            Some(object) => member(self.value(object), name),
            None => self.value(node),
        };
        let is_free = |object: Node| object.kind() == "identifier" && !self.locals.has(text(object, self.source));
        let (mut path, receiver) = match (known, object) {
            (Some(path), _) => (path, if object.is_none_or(is_free) { Receiver::Named } else { Receiver::Typed }),
            (None, Some(object)) if !matches!(object.kind(), "this" | "super") => {
                (vec![name.into()], Receiver::Unknown)
            }
            (None, _) => return,
        };
        if let Some(length) = package_length(&path).filter(|length| *length > 1) {
            let package = path[..length].join(".");
            path.splice(..length, [package.clone()]);
            self.spelt_out.insert(package);
        }
        let line = line(field(node, "name").unwrap_or(node));
        self.facts.calls.push(Call { from: self.from, path, receiver, line });
    }
}
