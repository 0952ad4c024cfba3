//! What the names mean at one place in a file, and the `use` items that say so.

use std::collections::HashMap;

use tree_sitter::Node;

use crate::symbols::locals::Locals;
use crate::symbols::nodes::{children, field, text};
use crate::symbols::{Facts, Import};

/// A `super` that does not start its path. Spelt apart, so that no glob import seems to provide `super`.
pub const PARENT: &str = "..";

/// An empty path stands for something unknown.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Reader<'s> {
    pub source: &'s str,
    pub facts: Facts,
    /// The inline modules around this place.
    pub modules: Path,
    /// `Self`, type parameters, and what is declared or imported below the file's top level.
    pub names: Locals<'s, Path>,
    /// With their types.
    pub variables: Locals<'s, Path>,
    /// The type of each field, by the struct's qualified name and its own.
    pub fields: HashMap<(String, &'s str), Path>,
    pub from: Option<u32>,
}

impl<'s> Reader<'s> {
    pub fn text(&self, node: Node) -> &'s str {
        text(node, self.source).trim_start_matches("r#")
    }

    pub fn scoped(&mut self, read: impl FnOnce(&mut Self)) {
        let names = self.names.mark();
        let variables = self.variables.mark();
        read(self);
        self.names.unwind(names);
        self.variables.unwind(variables);
    }

    /// A path as written, without type arguments. Empty if `node` is no path.
    pub fn segments(&self, node: Node) -> Path {
        let inner = |name| field(node, name).map(|inner| self.segments(inner));
        match node.kind() {
            "identifier" | "type_identifier" | "primitive_type" | "self" | "super" | "crate" => {
                vec![self.text(node).into()]
            }
            "scoped_identifier" | "scoped_type_identifier" => match inner("path") {
                Some(start) if start.is_empty() => start,
                start => start.into_iter().chain(inner("name")).flatten().collect(),
            },
            "generic_type" | "generic_type_with_turbofish" => inner("type").unwrap_or_default(),
            _ => Path::new(),
        }
    }

    /// `path` as the file's top level would spell it.
    pub fn expand(&self, path: &[String]) -> Path {
        let Some((first, rest)) = path.split_first() else { return Path::new() };
        if first != "self" && first != "super" {
            return match self.names.get(first) {
                Some(meaning) if meaning.is_empty() => Path::new(),
                Some(meaning) => [meaning, rest].concat(),
                None => path.to_vec(),
            };
        }
        let path = if first == "self" { rest } else { path };
        let up = path.iter().take_while(|segment| *segment == "super").count();
        let start = match self.modules.len().checked_sub(up) {
            Some(kept) => [&["self".into()], &self.modules[..kept]].concat(),
            None => [vec!["super".into()], vec![PARENT.into(); up - self.modules.len() - 1]].concat(),
        };
        [&start, &path[up..]].concat()
    }

    /// The type whose methods a value of the type `node` has.
    pub fn type_path(&self, node: Node) -> Path {
        let path = self.segments(node);
        let inner = match node.kind() {
            "reference_type" => field(node, "type"),
            "dynamic_type" | "abstract_type" => field(node, "trait"),
            "generic_type" if path.last().is_some_and(|name| matches!(&**name, "Box" | "Rc" | "Arc")) => {
                field(node, "type_arguments").and_then(|arguments| arguments.named_child(0))
            }
            _ => None,
        };
        inner.map_or_else(|| self.expand(&path), |inner| self.type_path(inner))
    }

    /// A type parameter stands for its first bound.
    pub fn bind_type_parameters(&mut self, item: Node) {
        for parameter in field(item, "type_parameters").map(children).unwrap_or_default() {
            if let Some(name) = field(parameter, "name") {
                let bound = field(parameter, "bounds").and_then(|bounds| bounds.named_child(0));
                self.names.bind(self.text(name), bound.map(|bound| self.type_path(bound)).unwrap_or_default());
            }
        }
    }

    /// Reads a `use` or an `extern crate`.
    pub fn import(&mut self, node: Node, at_top: bool, for_tests: bool) {
        let public = !for_tests && super::surface::is_visible(node, self.source);
        if !public {
            self.facts.commented_imports.push((node.id(), node.byte_range()));
        }
        let mut leaves = Vec::new();
        match (field(node, "argument"), field(node, "name")) {
            (Some(tree), _) => self.leaves(tree, &[], &mut leaves),
            (_, Some(name)) => leaves.push((self.text(field(node, "alias").unwrap_or(name)), self.segments(name))),
            _ => {}
        }
        for (name, written) in leaves {
            let path = Some(self.expand(&written)).filter(|path| !path.is_empty()).unwrap_or(written);
            if name == "*" && path == ["self"] {
                continue;
            }
            if !at_top && name != "*" {
                self.names.bind(name, path.clone());
            }
            let local = match name {
                _ if public => [&self.modules[..], &[name.into()]].concat().join("."),
                _ if at_top || name == "*" => name.into(),
                _ => String::new(),
            };
            // A module's children can use even its private imports.
            self.facts.imports.push(Import { local, module: String::new(), path, passed_on: at_top, public });
        }
    }

    fn leaves(&self, tree: Node, prefix: &[String], leaves: &mut Vec<(&'s str, Path)>) {
        let extended = |path: Option<Node>| {
            let own = path.filter(|path| path.kind() != "self" || prefix.is_empty());
            [prefix, &own.map(|path| self.segments(path)).unwrap_or_default()].concat()
        };
        match tree.kind() {
            "use_list" => {
                children(tree).into_iter().filter(Node::is_named).for_each(|item| self.leaves(item, prefix, leaves))
            }
            "scoped_use_list" => {
                let path = field(tree, "path");
                let list = field(tree, "list");
                for item in list.map(children).unwrap_or_default().into_iter().filter(Node::is_named) {
                    match path.map(|path| field(path, "name").unwrap_or(path)) {
                        Some(last) if item.kind() == "self" => leaves.push((self.text(last), extended(path))),
                        _ => self.leaves(item, &extended(path), leaves),
                    }
                }
            }
            "use_wildcard" => leaves.push(("*", extended(tree.named_child(0)))),
            "use_as_clause" => {
                leaves.extend(field(tree, "alias").map(|alias| (self.text(alias), extended(field(tree, "path")))));
            }
            _ => leaves.push((self.text(field(tree, "name").unwrap_or(tree)), extended(Some(tree)))),
        }
    }
}
