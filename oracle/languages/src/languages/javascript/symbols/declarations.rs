//! Finds the symbols: what a file, a namespace, a class or an object of functions declares.

use tree_sitter::Node;

use super::{Reader, bare, bound, is_function, parts};
use crate::symbols::nodes::{child, field};
use crate::symbols::{Kind, Symbol, abridged};

/// Where a declaration stands.
#[derive(Clone, Copy)]
pub struct Place<'p, 't> {
    /// The whole statement or member.
    pub whole: Node<'t>,
    pub owner: &'p str,
    /// It is exported if its owner is.
    pub visible: bool,
    /// Under `declare`, where members are exported without saying so.
    pub ambient: bool,
}

impl Reader<'_> {
    pub(super) fn statements(&mut self, block: Node, owner: &str, ambient: bool) {
        for whole in parts(block) {
            self.declaration(whole, Place { whole, owner, visible: ambient, ambient });
        }
    }

    pub(super) fn declaration(&mut self, node: Node, place: Place) {
        let name = field(node, "name").map_or("default", |name| self.name(name));
        match node.kind() {
            "import_statement" | "import_alias" => self.import(node, place),
            "export_statement" => self.export(node, place),
            "ERROR" => self.statements(node, place.owner, place.ambient),
            "ambient_declaration" => match child(node, "statement_block") {
                Some(block) => self.namespace("global", Some(block), Place { visible: true, ambient: true, ..place }),
                None => {
                    parts(node).into_iter().for_each(|inner| self.declaration(inner, Place { ambient: true, ..place }))
                }
            },
            "expression_statement" => parts(node).into_iter().for_each(|inner| self.declaration(inner, place)),
            "call_expression" if self.extends_exports(node) => {
                self.export_whole(node, Place { visible: true, ..place })
            }
            "assignment_expression" => self.assignment(node, place),
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                let index = self.add(name, Kind::Function, self.head(node), place);
                self.number_overload(node, index);
                self.calls_from(index, node);
            }
            "class_declaration" | "abstract_class_declaration" => self.class(name, node, place),
            "interface_declaration" => {
                let index = self.add(name, Kind::Interface, self.head(node), place);
                let bases = child(node, "extends_type_clause").map(parts).unwrap_or_default();
                self.facts.symbols[index].inherits = bases.into_iter().filter_map(|base| self.path(base)).collect();
                self.members(index, node);
            }
            "type_alias_declaration" => {
                let index = self.add(name, Kind::Type, self.spell(node), place);
                self.facts.symbols[index].inherits = Vec::from_iter(field(node, "value").and_then(|it| self.path(it)));
            }
            "enum_declaration" => _ = self.add(name, Kind::Enum, self.spell(node), place),
            "internal_module" | "module" => {
                let augments = field(node, "name").is_some_and(|name| name.kind() == "string");
                self.namespace(name, field(node, "body"), Place { visible: place.visible || augments, ..place });
            }
            "lexical_declaration" | "variable_declaration" => self.variables(node, place),
            _ => self.calls(node),
        }
    }

    fn add(&mut self, name: &str, kind: Kind, surface: String, place: Place) -> usize {
        let symbol = Symbol::new(place.owner, name, kind, place.whole, surface);
        self.facts.add(Symbol { exported: place.visible, signature: symbol.surface.replace('\n', " "), ..symbol })
    }

    /// The first overload that fits wins, so their order is API.
    fn number_overload(&mut self, node: Node, index: usize) {
        if let [.., above, symbol] = &mut self.facts.symbols[..=index]
            && node.kind().ends_with("signature")
            && above.qualified == symbol.qualified
            && child(node, "get").or(child(node, "set")).is_none()
        {
            let number = above.surface.rsplit_once(" // overload ").and_then(|(_, number)| number.parse().ok());
            symbol.surface += &format!(" // overload {}", number.unwrap_or(1) + 1);
        }
    }

    fn namespace(&mut self, name: &str, body: Option<Node>, place: Place) {
        let index = self.add(name, Kind::Module, format!("namespace {name}"), place);
        let qualified = self.facts.symbols[index].qualified.clone();
        let outer = self.context.from.replace(index as u32);
        body.into_iter().for_each(|body| self.statements(body, &qualified, place.ambient));
        self.context.from = outer;
        let members = self.facts.symbols[index + 1..].iter().filter(|it| it.exported && it.owner == qualified);
        let mut members = Vec::from_iter(members.map(|member| format!("\n{}", member.surface)));
        members.sort();
        self.facts.symbols[index].surface += &members.concat();
    }

    fn variables(&mut self, node: Node, place: Place) {
        let keyword = node.child(0).map_or("const", |keyword| keyword.kind());
        let declarators = parts(node);
        for &declarator in &declarators {
            let Some(pattern) = field(declarator, "name") else { continue };
            if self.required(declarator, false) {
                if place.visible {
                    self.export_bound(pattern);
                } else if declarators.len() == 1 {
                    self.facts.import_statements.push(node.byte_range());
                }
                continue;
            }
            let place = if declarators.len() == 1 { place } else { Place { whole: declarator, ..place } };
            let annotation = field(declarator, "type");
            let value = field(declarator, "value");
            if pattern.kind() == "identifier" {
                self.variable(keyword, self.text(pattern), annotation, value, place);
            } else {
                let shared = abridged(annotation.map(|it| self.spell(it)).unwrap_or_default());
                let known = self.type_of(annotation, None);
                for name in bound(pattern) {
                    let name = self.text(name);
                    let index = self.add(name, Kind::Const, format!("{keyword} {name}{shared}"), place);
                    self.facts.symbols[index].inherits = Vec::from_iter(known.clone());
                }
                self.calls(declarator);
            }
        }
    }

    pub fn variable(&mut self, keyword: &str, name: &str, annotation: Option<Node>, value: Option<Node>, place: Place) {
        let value = value.map(bare);
        if let Some(class) = value.filter(|value| value.kind() == "class" && annotation.is_none()) {
            return self.class(name, class, place);
        }
        let rest = annotation.map(|it| self.spell(it)).or_else(|| value.map(|it| self.spell_value(it)));
        let kind = if keyword == "method" { Kind::Method } else { Kind::Const };
        let index = self.add(name, kind, format!("{keyword} {name}{}", rest.unwrap_or_default()), place);
        let known = self.type_of(annotation, value).or_else(|| self.path(value?));
        self.facts.symbols[index].inherits = Vec::from_iter(known);
        match value {
            Some(object) if object.kind() == "object" => self.object(index, object, annotation.is_none()),
            Some(value) => self.calls_from(index, value),
            None => {}
        }
    }

    /// The functions in an object are its methods. Where it has an annotation, that alone is its API.
    fn object(&mut self, index: usize, object: Node, visible: bool) {
        let owner = self.facts.symbols[index].qualified.clone();
        for whole in parts(object) {
            let place = Place { whole, owner: &owner, visible, ambient: false };
            match (field(whole, "key"), field(whole, "value")) {
                (Some(key), Some(value)) if is_function(bare(value)) => {
                    self.variable("method", self.name(key), None, Some(value), place);
                }
                _ if whole.kind() == "method_definition" => self.method(whole, place),
                _ => self.calls_from(index, whole),
            }
        }
    }

    pub(super) fn method(&mut self, node: Node, place: Place) {
        let name = field(node, "name").map_or("", |name| self.name(name));
        let kind = if place.owner.is_empty() { Kind::Function } else { Kind::Method };
        let index = self.add(name, kind, self.head(node), place);
        self.calls_from(index, node);
    }

    fn class(&mut self, name: &str, node: Node, place: Place) {
        let outside = parts(place.whole).into_iter().filter(|part| part.kind() == "decorator" && place.whole != node);
        let decorators: String = outside.map(|decorator| self.spell(decorator) + " ").collect();
        let index = self.add(name, Kind::Class, decorators + &self.head(node), place);
        let heritage = child(node, "class_heritage");
        let clause = heritage.map(|heritage| child(heritage, "extends_clause").unwrap_or(heritage));
        let base = clause.and_then(|clause| self.path(*parts(clause).first()?));
        self.facts.symbols[index].inherits = Vec::from_iter(base.clone());
        for part in parts(node).into_iter().filter(|part| matches!(part.kind(), "decorator" | "class_heritage")) {
            self.calls_from(index, part);
        }
        let path = self.facts.symbols[index].qualified.split('.').map(String::from).collect();
        self.in_class(node, path, base, |this| this.members(index, node));
    }

    fn members(&mut self, index: usize, node: Node) {
        let owner = self.facts.symbols[index].qualified.clone();
        let mut listed = Vec::new();
        let mut decorators = String::new();
        for whole in field(node, "body").map(parts).unwrap_or_default() {
            if matches!(whole.kind(), "decorator" | "class_static_block") {
                if whole.kind() == "decorator" {
                    decorators += &(self.spell(whole) + " ");
                }
                self.calls_from(index, whole);
                continue;
            }
            let name = field(whole, "name").or(field(whole, "property")).map_or("", |name| self.name(name));
            let is_private = child(whole, "accessibility_modifier").is_some_and(|it| self.text(it) == "private");
            let visible = !is_private && !name.starts_with('#');
            let surface = std::mem::take(&mut decorators) + &self.head(whole);
            if visible {
                listed.push((name, surface.clone()));
            } else if name == "constructor" {
                listed.push((name, "private constructor".into()));
            }
            if whole.kind().contains("method") || field(whole, "value").is_some_and(|value| is_function(bare(value))) {
                let member =
                    self.add(name, Kind::Method, surface, Place { whole, owner: &owner, visible, ambient: false });
                self.number_overload(whole, member);
                self.member_calls(member, whole);
            } else {
                self.member_calls(index, whole);
            }
        }
        // Stable, so that overloads keep their order.
        listed.sort_by_key(|(name, line)| (*name, line.starts_with("set "), line.starts_with("static ")));
        self.facts.symbols[index].surface.extend(listed.into_iter().map(|(_, line)| format!("\n{line}")));
    }
}
