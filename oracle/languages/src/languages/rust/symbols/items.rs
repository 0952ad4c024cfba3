//! Reads a file's items into symbols.

use std::collections::HashMap;

use tree_sitter::Node;

use super::scope::{Path, Reader};
use super::surface::{attributed, header, is_visible, marks, parts};
use crate::languages::rust::attributes::is_for_tests;
use crate::symbols::nodes::{children, field, lines, spelled, with_preamble};
use crate::symbols::{Facts, Import, Kind, Symbol, qualify};

/// What the items of one list share.
#[derive(Clone, Default)]
struct Container {
    owner: String,
    is_type: bool,
    is_trait: bool,
    /// Its items are visible without saying so.
    is_open: bool,
    for_tests: bool,
    /// The header of the `impl` or `extern` block, which qualifies each item.
    heading: String,
}

pub fn read(root: Node, source: &str, facts: &mut Facts) {
    let (modules, names, variables, fields) = Default::default();
    Reader { source, facts, modules, names, variables, fields, from: None }.items(root, &Container::default());
    join_members(&mut facts.symbols);
}

/// Gives each type its traits. A private type's members are not exported, so its own surface lists them.
fn join_members(symbols: &mut [Symbol]) {
    let types = symbols.iter().enumerate().filter(|(_, symbol)| symbol.kind.is_type());
    let types: HashMap<String, usize> = types.map(|(index, symbol)| (symbol.qualified.clone(), index)).collect();
    let mut hidden = Vec::new();
    for index in 0..symbols.len() {
        let Some(&owner) = types.get(&symbols[index].owner) else { continue };
        if symbols[index].kind == Kind::Module {
            let traits = std::mem::take(&mut symbols[index].inherits);
            symbols[owner].inherits.extend(traits);
        }
        if !symbols[owner].exported && std::mem::take(&mut symbols[index].exported) && !symbols[index].for_tests {
            hidden.push((owner, format!("\n{}", symbols[index].surface)));
        }
    }
    hidden.sort();
    hidden.into_iter().for_each(|(owner, line)| symbols[owner].surface += &line);
}

impl Reader<'_, '_> {
    fn items(&mut self, list: Node, container: &Container) {
        let items = attributed(list, self.source);
        let mut container = container.clone();
        // Items are in scope above their declarations too.
        for (item, attributes) in &items {
            let for_tests =
                container.for_tests || attributes.iter().any(|attribute| is_for_tests(attribute, item.kind()));
            match item.kind() {
                "use_declaration" | "extern_crate_declaration" => {
                    self.import(*item, self.modules.is_empty(), for_tests)
                }
                "inner_attribute_item" => container.for_tests |= is_for_tests(self.text(*item), ""),
                _ if !self.modules.is_empty() && !container.is_type => {
                    if let Some(name) = field(*item, "name").map(|name| self.text(name)) {
                        self.names.bind(name, [&self.modules[..], &[name.into()]].concat());
                    }
                }
                _ => {}
            }
        }
        for (item, _) in items.iter().filter(|(item, _)| item.kind() == "struct_item") {
            self.scoped(|this| this.note_fields(*item, &container.owner));
        }
        for (item, attributes) in items {
            self.scoped(|this| this.item(item, &attributes, &container));
        }
    }

    fn note_fields(&mut self, item: Node, module: &str) {
        let Some((name, body)) = field(item, "name").zip(field(item, "body")) else { return };
        self.bind_type_parameters(item);
        for (own, kind) in children(body).into_iter().filter_map(|it| field(it, "name").zip(field(it, "type"))) {
            self.fields.insert((qualify(module, self.text(name)), self.text(own)), self.type_path(kind));
        }
    }

    fn item(&mut self, item: Node, attributes: &[String], container: &Container) {
        let for_tests = container.for_tests || attributes.iter().any(|attribute| is_for_tests(attribute, item.kind()));
        let container = &Container { for_tests, ..container.clone() };
        let body = field(item, "body");
        let mut name = field(item, "name").map_or("", |name| self.text(name)).to_owned();
        let kind = match item.kind() {
            "function_item" | "function_signature_item" if container.is_type => Kind::Method,
            "function_item" | "function_signature_item" | "macro_definition" => Kind::Function,
            "struct_item" | "union_item" => Kind::Class,
            "enum_item" => Kind::Enum,
            "trait_item" => Kind::Interface,
            "type_item" | "associated_type" => Kind::Type,
            "const_item" | "static_item" => Kind::Const,
            "mod_item" if body.is_some() => Kind::Module,
            "mod_item" => return self.module_file(item, name, attributes, for_tests),
            "impl_item" => return self.implementation(item, attributes, container),
            "foreign_mod_item" => {
                let heading = format!(" in {}{}", marks(attributes), header(item, self.source, true));
                return body
                    .into_iter()
                    .for_each(|body| self.items(body, &Container { heading: heading.clone(), ..container.clone() }));
            }
            "expression_statement" | "ERROR" => return self.items(item, container),
            "macro_invocation" => return self.generated(item, attributes, container),
            _ => return,
        };
        let mut symbol = self.symbol(item, attributes, container);
        if item.kind() == "macro_definition" {
            name.push('!');
            symbol.exported = attributes.iter().any(|attribute| attribute.starts_with("macro_export"));
        }
        if container.is_trait && body.or(field(item, "value")).is_some() {
            symbol.surface += " (provided)";
        }
        if let (Kind::Class | Kind::Enum, Some(body)) = (kind, body) {
            symbol.surface.extend(parts(body, self.source, false).iter().flat_map(|line| ["\n", line]));
        }
        self.bind_type_parameters(item);
        let bases = field(item, "bounds").map(children).unwrap_or_default().into_iter().chain(field(item, "type"));
        let inherits = bases.map(|base| self.type_path(base)).filter(|path| !path.is_empty()).collect();
        let qualified = qualify(&container.owner, &name);
        let inner = Container { owner: qualified.clone(), for_tests, ..Container::default() };
        self.from = Some(self.facts.symbols.len() as u32);
        self.facts.symbols.push(Symbol { name: name.clone(), qualified, kind, inherits, ..symbol });
        match (kind, body) {
            (Kind::Module, Some(body)) => {
                self.modules.push(name);
                self.items(body, &inner);
                self.modules.pop();
            }
            (Kind::Interface, Some(body)) => {
                self.names.bind("Self", [&self.modules[..], &[name]].concat());
                self.items(body, &Container { is_type: true, is_trait: true, is_open: true, ..inner });
            }
            (Kind::Function | Kind::Method, Some(_)) => self.function(item),
            _ => field(item, "value").into_iter().for_each(|value| self.code(value)),
        }
        self.from = None;
    }

    /// All of a symbol but its name and kind.
    fn symbol(&self, item: Node, attributes: &[String], container: &Container) -> Symbol {
        Symbol {
            owner: container.owner.clone(),
            lines: lines(item),
            bytes: with_preamble(item),
            exported: container.is_open || is_visible(item, self.source),
            for_tests: container.for_tests,
            signature: header(item, self.source, true),
            surface: marks(attributes) + &header(item, self.source, false) + &container.heading,
            ..Symbol::default()
        }
    }

    fn module_file(&mut self, item: Node, name: String, attributes: &[String], for_tests: bool) {
        let public = !for_tests && is_visible(item, self.source);
        if !public {
            self.facts.import_statements.push(with_preamble(item));
        }
        let path = [&self.modules[..], &[name]].concat();
        let file = attributes.iter().find_map(|attribute| attribute.strip_prefix("path = "));
        let module = file.map_or_else(|| path.join("/"), |file| file.trim_matches('"').into());
        self.facts.imports.push(Import { local: path.join("."), module, path: Path::new(), passed_on: true, public });
    }

    fn implementation(&mut self, item: Node, attributes: &[String], container: &Container) {
        let Some(mut target) = field(item, "type") else { return };
        while target.kind() == "reference_type"
            && let Some(inner) = field(target, "type")
        {
            target = inner;
        }
        self.bind_type_parameters(item);
        let written = self.segments(field(target, "trait").unwrap_or(target));
        let name = written.last().cloned().unwrap_or_else(|| spelled(target, self.source, |_| false));
        let path = self.expand(&written);
        let owner = match path.split_first() {
            Some((first, rest)) if first == "self" => rest.join("."),
            _ => qualify(&container.owner, &name),
        };
        if written.len() > 1 && self.modules.is_empty() {
            self.facts.imports.push(Import { local: name.clone(), path: path.clone(), ..Import::default() });
        }
        self.names.bind("Self", path);
        let symbol = self.symbol(item, attributes, container);
        let heading = format!(" in {}", symbol.surface);
        let implemented = field(item, "trait");
        if let Some(implemented) = implemented {
            let suffix = format!("+{}", self.segments(implemented).pop().unwrap_or_default());
            self.facts.symbols.push(Symbol {
                name: name + &suffix,
                qualified: owner.clone() + &suffix,
                owner: owner.clone(),
                kind: Kind::Module,
                exported: true,
                inherits: vec![self.type_path(implemented)],
                ..symbol
            });
        }
        let inner = Container { owner, is_type: true, is_open: implemented.is_some(), heading, ..container.clone() };
        field(item, "body").into_iter().for_each(|body| self.items(body, &inner));
    }

    /// Macros are not expanded. One that may declare something visible counts as API, token for token.
    fn generated(&mut self, item: Node, attributes: &[String], container: &Container) {
        let mut words = self.text(item).split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        if container.is_type || words.any(|word| word == "pub" || word.starts_with("impl")) {
            let name = format!("{}!()", field(item, "macro").map_or("", |name| self.text(name)));
            let qualified = qualify(&container.owner, &name);
            let signature = name.clone();
            let symbol = self.symbol(item, attributes, container);
            self.facts.symbols.push(Symbol {
                name,
                qualified,
                signature,
                kind: Kind::Module,
                exported: true,
                ..symbol
            });
        }
        self.code(item);
    }
}
