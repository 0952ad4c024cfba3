//! Rust's symbols. A member's id is `Type.method`, and a trait's impl is `Type+Trait`.

mod calls;
mod crates;
mod scope;
mod surface;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::mem::take;

use cdir_policies::RepoPath;
use tree_sitter::Node;

use self::scope::{Path, Reader};
use self::surface::{attributed, header, is_visible, marks, parts};
use crate::languages::rust::attributes::is_for_tests;
use crate::symbols::nodes::{children, field, spelled};
use crate::symbols::{Facts, Import, Kind, Lookup, Symbol, Symbols, qualify};

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| name == b"Cargo.toml",
    read,
    modules: |layout| Box::new(crates::Crates::new(layout)),
    implicit_self: false,
    open_types: true,
    lookup: Lookup::Imports,
    prepare: |text| text.into(),
    constructors: &[],
    common_methods: &[
        "and_then", "as_bytes", "as_deref", "as_fd", "as_mut", "as_path", "as_ptr", "as_raw_fd", "as_ref", "as_slice",
        "as_str", "borrow_mut", "contains_key", "current_dir", "ends_with", "extend_from_slice", "file_name",
        "file_type", "filter_map", "find_map", "flat_map", "for_each", "get_mut", "into_bytes", "into_inner",
        "into_iter", "is_absolute", "is_dir", "is_empty", "is_err", "is_file", "is_loopback", "is_none", "is_ok",
        "is_some", "is_symlink", "is_terminal", "iter_mut", "map_err", "map_or", "ok_or", "or_else", "or_insert",
        "partial_cmp", "push_back", "push_str", "read_exact", "read_line", "read_to_end", "read_to_string", "set_len",
        "size_hint", "sort_by", "split_at", "split_once", "starts_with", "strip_prefix", "strip_suffix", "timed_out",
        "to_bytes", "to_lowercase", "to_owned", "to_path_buf", "to_str", "to_string", "to_vec", "try_clone", "try_into",
        "try_wait", "unwrap_or", "with_context", "write_all", "write_fmt", "write_str",
    ],
};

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

fn read(_: &RepoPath, source: &str, root: Node, facts: &mut Facts) {
    let mut reader = Reader { source, facts: take(facts), ..Reader::default() };
    reader.items(root, &Container::default());
    *facts = reader.facts;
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
            let traits = take(&mut symbols[index].inherits);
            symbols[owner].inherits.extend(traits);
        }
        if !symbols[owner].exported && take(&mut symbols[index].exported) && !symbols[index].for_tests {
            hidden.push((owner, format!("\n{}", symbols[index].surface)));
        }
    }
    hidden.sort();
    hidden.into_iter().for_each(|(owner, line)| symbols[owner].surface += &line);
}

impl Reader<'_> {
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
        let bang = if item.kind() == "macro_definition" { "!" } else { "" };
        let name = format!("{}{bang}", field(item, "name").map_or("", |name| self.text(name)));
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
                return body.map_or((), |body| self.items(body, &Container { heading, ..container.clone() }));
            }
            "expression_statement" | "ERROR" => return self.items(item, container),
            "macro_invocation" => return self.generated(item, attributes, container),
            _ => return,
        };
        let mut symbol = self.symbol(&name, kind, item, attributes, container);
        if item.kind() == "macro_definition" {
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
        let inner = Container { owner: symbol.qualified.clone(), for_tests, ..Container::default() };
        self.from = Some(self.facts.add(Symbol { inherits, ..symbol }) as u32);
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

    fn symbol(&self, name: &str, kind: Kind, item: Node, attributes: &[String], container: &Container) -> Symbol {
        let surface = marks(attributes) + &header(item, self.source, false) + &container.heading;
        Symbol {
            exported: container.is_open || is_visible(item, self.source),
            for_tests: container.for_tests,
            signature: header(item, self.source, true),
            ..Symbol::new(&container.owner, name, kind, item, surface)
        }
    }

    fn module_file(&mut self, item: Node, name: String, attributes: &[String], for_tests: bool) {
        let public = !for_tests && is_visible(item, self.source);
        if !public {
            self.facts.commented_imports.push((item.id(), item.byte_range()));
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
        let symbol = self.symbol(&name, Kind::Module, item, attributes, container);
        let heading = format!(" in {}", symbol.surface);
        let implemented = field(item, "trait");
        if let Some(implemented) = implemented {
            let suffix = format!("+{}", self.segments(implemented).pop().unwrap_or_default());
            self.facts.symbols.push(Symbol {
                name: name + &suffix,
                qualified: owner.clone() + &suffix,
                owner: owner.clone(),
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
            let symbol = self.symbol(&name, Kind::Module, item, attributes, container);
            self.facts.symbols.push(Symbol { signature: name, exported: true, ..symbol });
        }
        self.code(item);
    }
}
