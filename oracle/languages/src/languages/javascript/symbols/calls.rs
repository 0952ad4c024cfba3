//! Finds calls, keeping track of local names and of the types that are plain to see.

use std::collections::HashMap;

use tree_sitter::Node;

use super::{Reader, bare, bound, parts};
use crate::symbols::nodes::{child, field, line};
use crate::symbols::{Call, Receiver};

type Path = Vec<String>;

#[derive(Default)]
pub struct Context<'a> {
    pub from: Option<u32>,
    scopes: Vec<Scope<'a>>,
    classes: Vec<Class<'a>>,
    /// `this` is the innermost class's, as it is not inside a plain function.
    in_member: bool,
}

#[derive(Default)]
struct Scope<'a> {
    names: HashMap<&'a str, Local>,
    is_function: bool,
}

enum Local {
    Value(Option<Path>),
    /// Required inside a function. The file's imports know it by this name, which no other code can use.
    Import(String),
}

struct Class<'a> {
    path: Path,
    base: Option<Path>,
    fields: HashMap<&'a str, Path>,
}

impl<'a> Reader<'a> {
    pub(super) fn calls_from(&mut self, symbol: usize, node: Node) {
        let outer = self.context.from.replace(symbol as u32);
        self.calls(node);
        self.context.from = outer;
    }

    pub(super) fn member_calls(&mut self, symbol: usize, member: Node) {
        let outer = self.context.from.replace(symbol as u32);
        self.context.in_member = true;
        self.function(member);
        (self.context.from, self.context.in_member) = (outer, false);
    }

    pub(super) fn calls(&mut self, node: Node) {
        match node.kind() {
            "type_annotation" | "type_arguments" | "type_parameters" | "string" => {}
            "arrow_function" => self.function(node),
            "function_declaration"
            | "function_expression"
            | "generator_function"
            | "generator_function_declaration"
            | "method_definition"
            | "class"
            | "class_declaration"
            | "abstract_class_declaration" => {
                let outer = std::mem::take(&mut self.context.in_member);
                self.function(node);
                self.context.in_member = outer;
            }
            "statement_block" | "for_statement" | "for_in_statement" | "catch_clause" | "switch_body" => {
                self.context.scopes.push(Scope::default());
                let pattern = field(node, "parameter").or_else(|| field(node, "kind").and(field(node, "left")));
                pattern.into_iter().for_each(|pattern| self.declare(pattern, None, false));
                self.hoist(node);
                self.calls_below(node);
                self.context.scopes.pop();
            }
            "call_expression" | "new_expression" => {
                if let Some((module, _)) = self.loaded(node) {
                    return self.bind("", module, &[]);
                }
                self.call(field(node, "function").or_else(|| field(node, "constructor")));
                self.calls_below(node);
            }
            "jsx_opening_element" | "jsx_self_closing_element" => {
                let is_tag =
                    |name: &Node| name.kind() == "identifier" && self.text(*name).starts_with(char::is_lowercase);
                self.call(field(node, "name").filter(|name| !is_tag(name)));
                self.calls_below(node);
            }
            "decorator" => {
                self.call(child(node, "identifier"));
                self.calls_below(node);
            }
            _ => self.calls_below(node),
        }
    }

    fn calls_below(&mut self, node: Node) {
        for part in node.children(&mut node.walk()).filter(|part| part.child_count() > 0) {
            self.calls(part);
        }
    }

    fn function(&mut self, node: Node) {
        self.context.scopes.push(Scope { is_function: true, ..Scope::default() });
        let own_name = if node.kind() == "function_expression" { field(node, "name") } else { None };
        own_name.into_iter().chain(field(node, "parameter")).for_each(|name| self.declare(name, None, false));
        self.declare_type_parameters(node);
        for parameter in field(node, "parameters").map(parts).unwrap_or_default() {
            let known = self.type_of(field(parameter, "type"), None);
            self.declare(field(parameter, "pattern").unwrap_or(parameter), known, false);
        }
        self.calls_below(node);
        self.context.scopes.pop();
    }

    fn declare_type_parameters(&mut self, node: Node) {
        for parameter in field(node, "type_parameters").map(parts).unwrap_or_default() {
            field(parameter, "name").into_iter().for_each(|name| self.set(name, Local::Value(None), false));
        }
    }

    /// A block's names hold in all of it, also above their declarations.
    fn hoist(&mut self, block: Node) {
        for statement in parts(block) {
            match statement.kind() {
                "lexical_declaration" | "variable_declaration" => {
                    let is_const = child(statement, "const").is_some();
                    for declarator in parts(statement) {
                        let Some(pattern) = field(declarator, "name") else { continue };
                        let value = if is_const { field(declarator, "value") } else { None };
                        let known = self.type_of(field(declarator, "type"), value);
                        self.declare(pattern, known, statement.kind() == "variable_declaration");
                        self.required(declarator, true);
                    }
                }
                "switch_case" | "switch_default" => self.hoist(statement),
                kind if kind.ends_with("_declaration") => {
                    field(statement, "name").into_iter().for_each(|name| self.set(name, Local::Value(None), false));
                }
                _ => {}
            }
        }
    }

    fn declare(&mut self, pattern: Node, known: Option<Path>, in_function: bool) {
        for name in bound(pattern) {
            self.set(name, Local::Value(if name == pattern { known.clone() } else { None }), in_function);
        }
    }

    fn set(&mut self, name: Node, local: Local, in_function: bool) {
        let name = self.text(name);
        let scopes = &mut self.context.scopes;
        let index = scopes.iter().rposition(|scope| scope.is_function || !in_function).unwrap_or(0);
        if let Some(scope) = scopes.get_mut(index) {
            scope.names.insert(name, local);
        }
    }

    pub(super) fn local_import(&mut self, name: Node) -> String {
        let unique = format!("{}@{}", self.text(name), self.facts.imports.len());
        self.set(name, Local::Import(unique.clone()), false);
        unique
    }

    fn local(&self, name: &str) -> Option<&Local> {
        self.context.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }

    /// The type that is written or constructed, unless it is a local one.
    pub(super) fn type_of(&self, annotation: Option<Node>, value: Option<Node>) -> Option<Path> {
        let mut path = self.path(annotation.or_else(|| field(bare(value?), "constructor"))?)?;
        match self.local(&path[0]) {
            Some(Local::Value(_)) => return None,
            Some(Local::Import(unique)) => path[0] = unique.clone(),
            None => {}
        }
        Some(path)
    }

    pub(super) fn in_class(&mut self, node: Node, path: Path, base: Option<Path>, read: impl FnOnce(&mut Self)) {
        self.context.scopes.push(Scope::default());
        self.declare_type_parameters(node);
        let mut fields = HashMap::new();
        let mut note = |name: Option<Node>, annotation, value| {
            if let (Some(name), Some(known)) = (name, self.type_of(annotation, value)) {
                fields.entry(self.text(name)).or_insert(known);
            }
        };
        for member in field(node, "body").map(parts).unwrap_or_default() {
            let name = field(member, "name").or(field(member, "property"));
            note(name, field(member, "type"), field(member, "value"));
            if name.is_none_or(|name| self.text(name) != "constructor") {
                continue;
            }
            for parameter in field(member, "parameters").map(parts).unwrap_or_default() {
                if child(parameter, "accessibility_modifier").or(child(parameter, "readonly")).is_some() {
                    note(field(parameter, "pattern"), field(parameter, "type"), None);
                }
            }
            for assignment in field(member, "body").map(parts).unwrap_or_default().into_iter().flat_map(parts) {
                let left = field(assignment, "left").filter(|left| child(*left, "this").is_some());
                note(left.and_then(|left| field(left, "property")), None, field(assignment, "right"));
            }
        }
        self.context.classes.push(Class { path, base, fields });
        read(self);
        self.context.scopes.pop();
        self.context.classes.pop();
    }

    fn call(&mut self, callee: Option<Node>) {
        // The grammar reads `await f<T>()` as a call of `await f`.
        let callee = callee.and_then(|it| if it.kind() == "await_expression" { parts(it).pop() } else { Some(it) });
        if let Some(callee) = callee
            && let Some((receiver, path)) = self.target(callee)
        {
            let line = line(field(callee, "property").unwrap_or(callee));
            self.facts.calls.push(Call { from: self.context.from, path, receiver, line });
        }
    }

    fn target(&self, callee: Node) -> Option<(Receiver, Path)> {
        let method = || field(callee, "property").map(|name| self.text(name).to_owned());
        let on = |known: Option<&Path>| {
            let receiver = if known.is_some() { Receiver::Typed } else { Receiver::Unknown };
            Some((receiver, known.into_iter().flatten().cloned().chain([method()?]).collect()))
        };
        let Some(mut path) = self.path(callee) else { return on(self.type_of(None, field(callee, "object")).as_ref()) };
        let class = if self.context.in_member { self.context.classes.last() } else { None };
        match (path[0].as_str(), path.len(), self.local(&path[0])) {
            ("super", 1, _) => Some((Receiver::Named, class?.base.clone()?)),
            ("super", 2, _) => on(Some(class?.base.as_ref()?)),
            ("this", 2, _) => on(class.map(|class| &class.path)),
            ("this", 3, _) => on(class.and_then(|class| class.fields.get(path[1].as_str()))),
            (_, 2, Some(Local::Value(known))) => on(known.as_ref()),
            ("this" | "super", ..) | (_, _, Some(Local::Value(_))) => on(None),
            (_, _, Some(Local::Import(unique))) => {
                path[0] = unique.clone();
                Some((Receiver::Named, path))
            }
            ("exports", 2.., None) => Some((Receiver::Named, path.split_off(1))),
            ("module", 3.., None) if path[1] == "exports" => Some((Receiver::Named, path.split_off(2))),
            _ => Some((Receiver::Named, path)),
        }
    }
}
