//! Reads imports, and the calls in a body with the types of its variables where they are plain to see.

use tree_sitter::Node;

use super::{Path, Reader};
use crate::symbols::nodes::{child, children, field, line, text};
use crate::symbols::{Call, Import, Receiver};

impl<'s> Reader<'s> {
    fn text(&self, node: Node) -> &'s str {
        text(node, self.source).trim_matches('`')
    }

    /// Says whether the file imports a test framework.
    pub fn imports(&mut self, root: Node) -> bool {
        for node in children(root).into_iter().filter(|node| node.kind() == "import_declaration") {
            let parts = child(node, "identifier").map(children).unwrap_or_default();
            let mut parts = parts.into_iter().filter(Node::is_named).map(|part| self.text(part).to_owned());
            let (Some(module), path) = (parts.next(), Path::from_iter(parts)) else { continue };
            let public = child(node, "modifiers").is_some_and(|modifiers| self.text(modifiers).contains("@_exported"));
            let local = path.last().map_or("*", String::as_str).to_owned();
            self.facts.imports.push(Import { local, module, path, passed_on: public, public });
            self.facts.import_statements.extend((!public).then(|| node.byte_range()));
        }
        self.facts.imports.iter().any(|import| matches!(&*import.module, "XCTest" | "Testing"))
    }

    pub fn note_property(&mut self, node: Node, owner: &str) {
        if node.kind() == "property_declaration"
            && let Some(name) = field(node, "name")
        {
            self.properties.insert((owner.into(), self.text(name)), self.declared_type(node));
        }
    }

    /// The type of a declaration of one variable.
    pub fn declared_type(&self, node: Node) -> Option<Path> {
        if children(node).iter().filter(|part| part.kind() == "pattern").count() != 1 {
            return None;
        }
        child(node, "type_annotation").map_or_else(|| self.type_of(field(node, "value")?), |kind| self.type_path(kind))
    }

    pub fn type_path(&self, node: Node) -> Option<Path> {
        match node.kind() {
            "type_identifier" => Some(vec![self.text(node).into()]),
            "user_type" => {
                let names = children(node).into_iter().filter(|part| part.kind() == "type_identifier");
                Some(Path::from_iter(names.map(|name| self.text(name).into())))
                    .filter(|path| path.first().is_some_and(|first| !self.locals.has(first)))
            }
            "type_annotation" | "optional_type" | "existential_type" | "opaque_type" => {
                self.type_path(node.named_child(0)?)
            }
            _ => None,
        }
    }

    /// A dotted name that does not start with a local one.
    fn path(&self, node: Node) -> Option<Path> {
        match node.kind() {
            "simple_identifier" if self.text(node) == "Self" => Some(self.own_type.clone()),
            "simple_identifier" if !self.locals.has(self.text(node)) => Some(vec![self.text(node).into()]),
            "user_type" => self.type_path(node),
            "navigation_expression" => {
                Some([self.path(field(node, "target")?)?, vec![self.member(node)?.into()]].concat())
            }
            _ => None,
        }
    }

    fn member(&self, navigation: Node) -> Option<&'s str> {
        Some(self.text(field(field(navigation, "suffix")?, "suffix")?))
    }

    fn type_of(&self, value: Node) -> Option<Path> {
        let property = |owner: &Path, name| self.properties.get(&(owner.join("."), name)).cloned().flatten();
        match value.kind() {
            "self_expression" => Some(self.own_type.clone()),
            "simple_identifier" | "super_expression" => {
                self.locals.get(self.text(value)).cloned().unwrap_or_else(|| property(&self.own_type, self.text(value)))
            }
            "navigation_expression" => property(&self.type_of(field(value, "target")?)?, self.member(value)?),
            "try_expression" | "await_expression" => self.type_of(field(value, "expr")?),
            "constructor_expression" => self.type_path(field(value, "constructed_type")?),
            "call_expression" if !self.is_subscript(value) => self
                .path(value.child(0)?)
                .filter(|path| path.last().is_some_and(|name| name.starts_with(char::is_uppercase))),
            _ => None,
        }
    }

    fn is_subscript(&self, call: Node) -> bool {
        child(call, "call_suffix").is_some_and(|suffix| self.text(suffix).starts_with('['))
    }

    pub fn below(&mut self, node: Node) {
        let mut cursor = node.walk();
        let mut more = cursor.goto_first_child();
        let mut bound = None;
        while more {
            // In `if let a = a()` the name is bound only after its value.
            match cursor.node() {
                name if cursor.field_name() == Some("bound_identifier") => bound = Some(self.text(name)),
                part => {
                    if matches!(part.kind(), "," | "{" | "else") {
                        bound.take().into_iter().for_each(|name| self.locals.bind(name, None));
                    }
                    if part.child_count() > 0 && !(node.kind() == "property_declaration" && part.kind() == "pattern") {
                        self.read(part);
                    }
                }
            }
            more = cursor.goto_next_sibling();
        }
        bound.into_iter().for_each(|name| self.locals.bind(name, None));
    }

    fn bind_pattern(&mut self, pattern: Node, kind: Option<Path>) {
        let parts = children(pattern);
        for (index, part) in parts.iter().enumerate() {
            match part.kind() {
                "simple_identifier" if index == 0 || parts[index - 1].kind() != "." => {
                    self.locals.bind(self.text(*part), kind.clone())
                }
                "pattern" => self.bind_pattern(*part, None),
                _ => {}
            }
        }
    }

    pub fn read(&mut self, node: Node) {
        let mark = self.locals.mark();
        match node.kind() {
            "parameter" | "lambda_parameter" | "capture_list_item" | "type_parameter" => {
                let parts = children(node);
                let colon = parts.iter().position(|part| matches!(part.kind(), ":" | "=")).unwrap_or(parts.len());
                let kind = parts[colon..].last().and_then(|kind| self.type_path(*kind));
                if let Some(name) = parts[..colon].last() {
                    self.locals.bind(self.text(*name), kind);
                }
            }
            "pattern" => self.bind_pattern(node, None),
            "property_declaration" => {
                self.below(node);
                let kind = self.declared_type(node);
                for pattern in children(node).into_iter().filter(|part| part.kind() == "pattern") {
                    self.bind_pattern(pattern, kind.clone());
                }
            }
            "statements" => {
                for item in children(node) {
                    if matches!(item.kind(), "function_declaration" | "class_declaration") {
                        field(item, "name").into_iter().for_each(|name| self.locals.bind(self.text(name), None));
                    }
                }
                self.below(node);
                self.locals.unwind(mark);
            }
            "class_declaration" => {
                let outer = std::mem::take(&mut self.own_type);
                self.below(node);
                self.own_type = outer;
                self.locals.unwind(mark);
            }
            "function_declaration"
            | "lambda_literal"
            | "if_statement"
            | "while_statement"
            | "for_statement"
            | "switch_entry"
            | "catch_block" => {
                self.below(node);
                self.locals.unwind(mark);
            }
            "call_expression" | "constructor_expression" => {
                if let Some((path, receiver)) = node.child(0).and_then(|it| self.callee(it))
                    && !self.is_subscript(node)
                {
                    self.facts.calls.push(Call { from: self.from, path, receiver, line: line(node) });
                }
                self.below(node);
            }
            _ => self.below(node),
        }
    }

    fn callee(&self, callee: Node) -> Option<(Path, Receiver)> {
        match callee.kind() {
            "navigation_expression" => {
                let method = vec![self.member(callee)?.to_owned()];
                let kind = self.type_of(field(callee, "target")?).filter(|kind| !kind.is_empty());
                Some(match (kind, self.path(callee)) {
                    (Some(kind), _) => ([kind, method].concat(), Receiver::Typed),
                    (_, Some(path)) => (path, Receiver::Named),
                    _ => (method, Receiver::Unknown),
                })
            }
            // The grammar reads `a + f(x)` and `!f(x)` as calls of `a + f` and `!f`. A leading dot names no scope.
            kind if kind.ends_with("_expression") && callee.child(0)?.kind() != "." => self.callee(
                field(callee, "rhs")
                    .or(field(callee, "expr"))
                    .or(field(callee, "target").filter(|_| kind == "prefix_expression"))?,
            ),
            _ => self.path(callee).filter(|path| !path.is_empty()).map(|path| (path, Receiver::Named)),
        }
    }
}
