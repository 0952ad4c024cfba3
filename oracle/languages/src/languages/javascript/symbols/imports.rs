//! Reads imports and exports, of ES modules and of CommonJS.

use std::collections::HashSet;

use tree_sitter::Node;

use super::declarations::Place;
use super::{Reader, bare, bound, is_function, parts};
use crate::symbols::Import;
use crate::symbols::nodes::{child, field};

/// The name under which a module exports the value that stands for all of it, as in `module.exports = f`.
const WHOLE: &str = "export=";

impl<'a> Reader<'a> {
    pub(super) fn bind(&mut self, local: &str, module: &str, path: &[&str]) {
        let path = path.iter().map(|part| (*part).into()).collect();
        self.facts.imports.push(Import { path, ..Import::new(local, module) });
    }

    fn pass_on(&mut self, local: &str, module: &str, path: Vec<String>) {
        self.is_module = true;
        self.facts.imports.push(Import { path, passed_on: true, public: true, ..Import::new(local, module) });
    }

    /// The first import that leads somewhere counts.
    fn bind_whole(&mut self, local: &str, module: &str) {
        self.bind(local, module, &[WHOLE]);
        self.bind(local, module, &[]);
    }

    pub(super) fn import(&mut self, node: Node, place: Place) {
        self.is_module = true;
        if !place.visible {
            self.facts.import_statements.push(node.byte_range());
        }
        if let ("import_alias", [local, target]) = (node.kind(), &parts(node)[..]) {
            let local = self.text(*local).into();
            let path = self.path(*target).unwrap_or_default();
            let public = place.visible;
            return self.facts.imports.push(Import { local, module: String::new(), path, passed_on: public, public });
        }
        let required = child(node, "import_require_clause");
        let Some(module) = field(required.unwrap_or(node), "source").map(|it| self.name(it)) else { return };
        if let Some(local) = required.and_then(|clause| child(clause, "identifier")) {
            return self.bind_whole(self.text(local), module);
        }
        self.bind("", module, &[]);
        for part in child(node, "import_clause").map(parts).unwrap_or_default() {
            if part.kind() == "identifier" {
                self.bind(self.text(part), module, &["default"]);
                self.bind_whole(self.text(part), module);
            }
            for item in parts(part) {
                match field(item, "name") {
                    Some(name) => {
                        self.bind(self.name(field(item, "alias").unwrap_or(name)), module, &[self.name(name)])
                    }
                    None => self.bind(self.text(item), module, &[]),
                }
            }
        }
    }

    pub(super) fn export(&mut self, node: Node, place: Place) {
        self.is_module = true;
        let place = Place { visible: true, ..place };
        let module = field(node, "source").map_or("", |source| self.name(source));
        // Read from the source, since the tree may lack this word.
        let only_types =
            self.text(node).split([' ', '\t', '\r', '\n', '{', '*']).filter(|it| !it.is_empty()).nth(1) == Some("type");
        let mut names = Vec::new();
        if let Some(declaration) = field(node, "declaration") {
            let first = self.facts.symbols.len();
            self.declaration(declaration, place);
            if let Some(symbol) = self.facts.symbols.get_mut(first)
                && child(node, "default").is_some()
            {
                symbol.surface.insert_str(0, "default ");
                let name = symbol.name.clone();
                self.pass_on("default", "", vec![name]);
            }
        } else if let Some(value) = field(node, "value") {
            self.export_value("default", value, place);
        } else if let Some(value) = child(node, "=").and_then(|_| parts(node).pop()) {
            self.export_whole(value, place);
        } else if let Some(clause) = child(node, "export_clause") {
            for item in parts(clause) {
                let Some(name) = field(item, "name") else { continue };
                let local = self.name(field(item, "alias").unwrap_or(name));
                names.push((local, vec![self.name(name).to_owned()], only_types || child(item, "type").is_some()));
            }
        } else if !module.is_empty() {
            let alias = child(node, "namespace_export").and_then(|it| it.children(&mut it.walk()).last());
            names.push((alias.map_or("*", |alias| self.name(alias)), Vec::new(), only_types));
        }
        for (local, path, is_type) in names {
            // No code can name this one. It tells the file's surface that the value is not exported.
            if is_type {
                self.pass_on(&format!("type {local}"), module, Vec::new());
            }
            self.pass_on(local, module, path);
        }
    }

    pub(super) fn export_bound(&mut self, pattern: Node) {
        bound(pattern).into_iter().for_each(|name| self.pass_on(self.text(name), "", vec![self.text(name).into()]));
    }

    fn export_value(&mut self, name: &str, value: Node, place: Place) {
        // What a default object gathers is as public as if it were exported by name.
        let gathers = name == "default" && bare(value).kind() == "object";
        for member in if gathers { parts(bare(value)) } else { Vec::new() } {
            if let Some(path) = self.path(field(member, "value").unwrap_or(member)) {
                self.pass_on(&format!("default.{}", self.name(field(member, "key").unwrap_or(member))), "", path);
            }
        }
        match (self.loaded(value), self.path(value)) {
            (Some((module, path)), _) => self.pass_on(name, module, path.into_iter().map(String::from).collect()),
            (_, Some(path)) => self.pass_on(name, "", path),
            _ => self.variable("const", name, None, Some(value), place),
        }
    }

    /// `Object.assign(module.exports, …)`.
    pub(super) fn extends_exports(&self, call: Node) -> bool {
        self.gathered(call)
            .is_some_and(|all| all.first().is_some_and(|it| matches!(self.text(*it), "exports" | "module.exports")))
    }

    pub(super) fn export_whole(&mut self, value: Node, place: Place) {
        self.is_module = true;
        let value = bare(value);
        if let Some((module, _)) = self.loaded(value).filter(|(_, path)| path.is_empty()) {
            self.pass_on("*", module, Vec::new());
        } else if let Some(path) = self.path(value) {
            self.pass_on(WHOLE, "", path);
        } else if let Some(arguments) = self.gathered(value) {
            arguments.into_iter().for_each(|argument| self.export_whole(argument, place));
        } else if value.kind() != "object" {
            self.export_value("default", value, place);
            self.pass_on(WHOLE, "", vec!["default".into()]);
        } else {
            for whole in parts(value) {
                let place = Place { whole, ..place };
                match (whole.kind(), field(whole, "key"), field(whole, "value")) {
                    (_, Some(key), Some(value)) => self.export_value(self.name(key), value, place),
                    ("method_definition", ..) => self.method(whole, place),
                    ("spread_element", ..) => parts(whole).into_iter().for_each(|it| self.export_whole(it, place)),
                    _ => self.export_value(self.text(whole), whole, place),
                }
            }
        }
    }

    /// The arguments of a call that gives them back as one object.
    fn gathered<'t>(&self, call: Node<'t>) -> Option<Vec<Node<'t>>> {
        let gathers = matches!(self.text(field(call, "function")?), "Object.freeze" | "Object.assign");
        if gathers { field(call, "arguments").map(parts) } else { None }
    }

    /// An assignment at the top may export, or give a function or an object a method.
    pub(super) fn assignment(&mut self, node: Node, place: Place) {
        let mut targets = Vec::new();
        let mut value = node;
        while let ("assignment_expression", Some(left), Some(right)) =
            (value.kind(), field(value, "left"), field(value, "right"))
        {
            targets.extend(self.path(left));
            value = right;
        }
        let place = Place { visible: true, ..place };
        let mut is_read = false;
        for target in &targets {
            match Vec::from_iter(target.iter().map(String::as_str))[..] {
                ["module", "exports"] => self.export_whole(value, place),
                ["module", "exports", name] | ["exports", name] => self.export_value(name, value, place),
                [owner, "prototype", name] | [owner, name] if is_function(bare(value)) => {
                    self.variable("method", name, None, Some(value), Place { owner, ..place });
                    continue;
                }
                _ => continue,
            }
            (is_read, self.is_module) = (true, true);
        }
        let is_method = |target: &Vec<String>| target.len() == 2 || target.len() == 3 && target[1] == "prototype";
        if !(is_read || is_function(bare(value)) && targets.iter().any(is_method)) {
            self.calls(node);
        }
    }

    /// The module and the path in `require("m").a` or `await import("m")`.
    pub(super) fn loaded(&self, node: Node) -> Option<(&'a str, Vec<&'a str>)> {
        let node = bare(node);
        match node.kind() {
            "member_expression" => {
                let (module, mut path) = self.loaded(field(node, "object")?)?;
                path.push(self.text(field(node, "property")?));
                Some((module, path))
            }
            "await_expression" => self.loaded(*parts(node).first()?),
            "call_expression" if matches!(self.text(field(node, "function")?), "require" | "import") => {
                let module = parts(field(node, "arguments")?).into_iter().next().filter(|it| it.kind() == "string")?;
                Some((self.name(module), Vec::new())).filter(|(module, _)| !module.is_empty())
            }
            _ => None,
        }
    }

    /// Binds the names of `const … = require(…)`, if that is what `declarator` is.
    pub(super) fn required(&mut self, declarator: Node, is_local: bool) -> bool {
        let loaded = field(declarator, "value").and_then(|value| self.loaded(value));
        let (Some(pattern), Some((module, path))) = (field(declarator, "name"), loaded) else { return false };
        let items = if pattern.kind() == "object_pattern" { parts(pattern) } else { vec![pattern] };
        for item in items {
            let names = bound(item);
            let target = field(item, "value").unwrap_or(item);
            let Some(&name) = names.first().filter(|name| **name == field(target, "left").unwrap_or(target)) else {
                self.bind("", module, &[]);
                continue;
            };
            let local = if is_local { self.local_import(name) } else { self.text(name).into() };
            let key = (item != pattern).then(|| self.name(field(item, "key").unwrap_or(name)));
            match Vec::from_iter(path.iter().copied().chain(key)) {
                path if path.is_empty() => self.bind_whole(&local, module),
                path => self.bind(&local, module, &path),
            }
        }
        true
    }

    /// Works out what is exported, since a file may say so far from the declaration.
    pub(super) fn settle_exports(&mut self) {
        let is_own = |import: &Import| import.public && import.module.is_empty() && !import.path.is_empty();
        let is_plain = |import: &Import| import.path == [import.local.as_str()];
        let own = || self.facts.imports.iter().filter(|import| is_own(import));
        let named = HashSet::<String>::from_iter(own().map(|import| import.path[0].clone()));
        let renamed = HashSet::<String>::from_iter(own().filter(|it| !is_plain(it)).map(|it| it.path[0].clone()));
        let mut declared = HashSet::new();
        let mut exported = HashSet::new();
        for symbol in &mut self.facts.symbols {
            if symbol.owner.is_empty() {
                if !self.is_module {
                    symbol.surface.insert_str(0, "global ");
                }
                symbol.exported |= !self.is_module || named.contains(&symbol.name);
                declared.insert(symbol.name.clone());
            } else {
                symbol.exported &= exported.contains(&symbol.owner) || named.contains(&symbol.owner);
            }
            if symbol.exported {
                exported.insert(symbol.qualified.clone());
            }
        }
        for import in self.facts.imports.iter_mut().filter(|it| !it.module.is_empty() && named.contains(&it.local)) {
            (import.passed_on, import.public) = (true, true);
            declared.insert(import.local.clone());
        }
        // `export { a }` is then the same as `export` before the declaration or `export { a } from`.
        let is_declared = |name: &String| declared.contains(name) && !renamed.contains(name);
        self.facts.imports.retain(|it| !(is_own(it) && is_plain(it) && is_declared(&it.local)));
    }
}
