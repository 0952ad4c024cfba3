//! Java's symbols. Members are `Outer.Inner.method`, overloads share an id, and constructors are `Type.new`.
//!
//! A method "inherits" its return type, so `a.b().c()` is one path to resolve.

mod calls;
mod modules;
mod surface;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use cdir_policies::RepoPath;
use tree_sitter::Node;

use self::modules::is_test;
use self::surface::{header, members, modifiers};
use crate::symbols::locals::Locals;
use crate::symbols::nodes::{Visitor, field, parts, parts_of, spelled, text};
use crate::symbols::{Facts, Import, Kind, Lookup, Symbol, Symbols, hidden_bases};

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |_| false,
    read,
    modules: |layout| Box::new(modules::Packages::new(layout)),
    implicit_self: true,
    open_types: false,
    lookup: Lookup::Imports,
    prepare: |text| text.into(),
    constructors: &["new"],
    common_methods: &[
        "addAll", "charAt", "compareTo", "containsKey", "endsWith", "entrySet", "findFirst", "flatMap", "forEach",
        "getBytes", "getCause", "getClass", "getId", "getKey", "getMessage", "getName", "getPath", "getSimpleName",
        "getType", "getValue", "hasNext", "hashCode", "ifPresent", "indexOf", "intValue", "isEmpty", "isEqualTo",
        "isPresent", "keySet", "longValue", "orElse", "putAll", "removeAll", "setValue", "startsWith", "toArray",
        "toList", "toLowerCase", "toString", "toUpperCase",
    ],
};

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    facts: Facts,
    for_tests: bool,
    from: Option<u32>,
    /// Variables, fields, local types, `this` and `super`.
    locals: Locals<'a>,
    /// The methods of the local and anonymous classes around, which are not symbols.
    local_methods: Locals<'a>,
    /// The packages that are written out in front of a class's name.
    spelt_out: BTreeSet<String>,
    /// Where the innermost class's fields start among the locals.
    first_field: usize,
}

/// Walks a file once for its symbols, imports and calls.
fn read(path: &RepoPath, source: &str, root: Node, facts: &mut Facts) {
    let mut reader = Reader { source, facts: take(facts), for_tests: is_test(path), ..Reader::default() };
    for node in parts(root) {
        match node.kind() {
            "package_declaration" | "import_declaration" => reader.import(node),
            _ => drop(reader.declaration(node, None)),
        }
    }
    *facts = reader.facts;
    facts.imports.extend(reader.spelt_out.iter().map(|module| Import::new(module, module)));
    forget_disputed_results(&mut facts.symbols);
    hidden_bases::add_to_surfaces(&mut facts.symbols, |_| false);
}

/// Overloads are one symbol to the graph, so it has a return type only if they agree.
fn forget_disputed_results(symbols: &mut [Symbol]) {
    let mut firsts = HashMap::new();
    for index in 0..symbols.len() {
        let first = *firsts.entry(symbols[index].qualified.clone()).or_insert(index);
        if symbols[first].inherits != symbols[index].inherits {
            symbols[first].inherits.clear();
        }
    }
}

fn type_kind(kind: &str) -> Option<Kind> {
    match kind {
        "class_declaration" | "record_declaration" => Some(Kind::Class),
        "interface_declaration" | "annotation_type_declaration" => Some(Kind::Interface),
        "enum_declaration" => Some(Kind::Enum),
        _ => None,
    }
}

fn declarators(node: Node) -> Vec<Node> {
    node.children_by_field_name("declarator", &mut node.walk()).collect()
}

/// By convention a package's name ends before the first capital.
fn package_length(path: &[String]) -> Option<usize> {
    path.iter().position(|name| name.starts_with(char::is_uppercase))
}

impl<'a> Reader<'a> {
    fn name(&self, node: Node) -> &'a str {
        field(node, "name").map_or("", |name| text(name, self.source))
    }

    fn import(&mut self, node: Node) {
        let Some(name) = parts(node).into_iter().find(|part| part.kind().ends_with("identifier")) else { return };
        let mut path = Vec::from_iter(spelled(name, self.source, |_| false).split('.').map(String::from));
        let is_package = node.kind() == "package_declaration";
        if is_package {
            self.facts.package = path.join(".");
        } else {
            self.facts.import_statements.push(node.byte_range());
        }
        // A file sees its own package, in every source root, before any wildcard.
        let is_all = is_package || parts(node).iter().any(|part| part.kind() == "asterisk");
        let local = if is_all { "*" } else { path.last().map_or("*", String::as_str) }.to_owned();
        let length = package_length(&path).filter(|length| *length > 0 && !is_package);
        let inside = path.split_off(length.unwrap_or(path.len() - usize::from(!is_all)));
        self.facts.imports.push(Import { path: inside, ..Import::new(local, path.join(".")) });
    }

    fn declare(
        &mut self,
        name: &str,
        kind: Kind,
        node: Node,
        owner: Option<usize>,
        words: &[String],
        surface: &str,
    ) -> usize {
        let owner = owner.map(|index| &self.facts.symbols[index]);
        let has = |word: &str| words.iter().any(|own| own == word);
        let is_implied = node.kind() == "enum_constant" || owner.is_some_and(|owner| owner.kind == Kind::Interface);
        let is_visible = has("public") || has("protected") || is_implied && !has("private");
        let index = self.facts.add(Symbol {
            exported: owner.is_none_or(|owner| owner.exported) && is_visible,
            for_tests: self.for_tests || has("@Test") || has("@ParameterizedTest"),
            inherits: Vec::from_iter(self.declared_type(node)),
            ..Symbol::new(owner.map_or("", |owner| &owner.qualified), name, kind, node, surface.into())
        });
        self.from = Some(index as u32);
        index
    }

    /// Returns its lines in its owner's surface.
    fn declaration(&mut self, node: Node, owner: Option<usize>) -> Vec<String> {
        let source = self.source;
        let words = modifiers(node, self.source);
        let from = self.from;
        let mark = self.locals.mark();
        let mut listed = Vec::new();
        let name = self.name(node);
        let first_field = self.first_field;
        self.bind_names(parts_of(node, "type_parameters").into_iter().flat_map(parts), "type_identifier");
        match (node.kind(), type_kind(node.kind())) {
            (_, Some(kind)) => {
                let index = self.declare(name, kind, node, owner, &words, &header(node, &words, source));
                self.named_type(node, index);
                listed.extend(self.facts.symbols[index].surface.lines().map(|line| format!("{name}: {line}")));
            }
            (kind @ ("method_declaration" | "annotation_type_element_declaration" | "constructor_declaration"), _) => {
                let name = if kind == "constructor_declaration" { "new" } else { name };
                let surface = header(node, &words, source);
                self.declare(name, Kind::Method, node, owner, &words, &surface);
                listed.push(surface);
                self.children(node);
            }
            ("field_declaration" | "constant_declaration", _) => {
                for declarator in declarators(node) {
                    let name = self.name(declarator);
                    let surface = surface::variable(field(node, "type"), declarator, &words, source);
                    // Any other field could share its name, and so its id, with a method.
                    if name.starts_with(char::is_uppercase) {
                        self.declare(name, Kind::Const, node, owner, &words, &surface);
                    }
                    listed.push(surface);
                    self.visit(declarator);
                    self.from = from;
                }
            }
            ("enum_constant", _) => {
                let index = self.declare(name, Kind::Const, node, owner, &words, name);
                self.facts.symbols[index].inherits = Vec::from_iter(self.locals.path("this"));
                listed.push(name.into());
                self.children(node);
            }
            _ => self.visit(node),
        }
        self.locals.unwind(mark);
        (self.from, self.first_field) = (from, first_field);
        if words.iter().any(|word| word == "private") { Vec::new() } else { listed }
    }

    fn named_type(&mut self, node: Node, index: usize) {
        let is_clause = |part: &Node| matches!(part.kind(), "superclass" | "super_interfaces" | "extends_interfaces");
        let clauses = parts(node).into_iter().filter(is_clause);
        let bases =
            clauses.flat_map(parts).flat_map(|part| if part.kind() == "type_list" { parts(part) } else { vec![part] });
        self.facts.symbols[index].inherits = bases.filter_map(|base| self.type_path(base)).collect();
        let parent = field(node, "superclass").and_then(|clause| self.type_path(*parts(clause).last()?));
        self.locals.bind("super", parent);
        self.locals.bind("this", Some(self.facts.symbols[index].qualified.split('.').map(String::from).collect()));
        let all = field(node, "body").map(members).unwrap_or_default();
        self.fields(&all);
        let from = self.from;
        for component in parts_of(node, "parameters") {
            let name = self.name(component);
            if !name.is_empty() {
                let surface = header(component, &[], self.source);
                self.declare(name, Kind::Method, component, Some(index), &["public".into()], &surface);
            }
            self.locals.bind(name, self.declared_type(component));
        }
        self.from = from;

        let mut ordered = Vec::new();
        let mut sorted = BTreeSet::new();
        for part in &all {
            let listed = self.declaration(*part, Some(index));
            if part.kind() == "enum_constant" { ordered.extend(listed) } else { sorted.extend(listed) }
        }
        if node.kind() == "class_declaration" && all.iter().all(|part| part.kind() != "constructor_declaration") {
            let public = if self.facts.symbols[index].exported { "public " } else { "" };
            sorted.insert(format!("{public}{}()", self.name(node)));
        }
        self.facts.symbols[index].surface.extend(ordered.iter().chain(&sorted).flat_map(|line| ["\n", line]));
    }

    fn fields(&mut self, members: &[Node]) {
        self.first_field = self.locals.mark();
        for field in members.iter().filter(|part| matches!(part.kind(), "field_declaration" | "constant_declaration")) {
            for declarator in declarators(*field) {
                self.locals.bind(self.name(declarator), self.declared_type(*field));
            }
        }
    }

    /// Binds those of `nodes` that are of this kind, as names of no known type.
    fn bind_names<'t>(&mut self, nodes: impl Iterator<Item = Node<'t>>, kind: &str) {
        nodes.filter(|name| name.kind() == kind).for_each(|name| self.locals.bind(text(name, self.source), None));
    }
}
