//! Go's symbols. Methods and fields are `Type.Name`, in the file that declares them.
//!
//! A function "inherits" its first result and a field its type, so `New().field.Run()` is one path to resolve.

mod calls;
mod modules;
mod surface;
#[cfg(test)]
mod tests;

use cdir_policies::RepoPath;
use tree_sitter::Node;

use self::modules::is_test;
use self::surface::{function, inferred, is_public, names, spell, spell_field};
use crate::symbols::locals::{Known, Locals};
use crate::symbols::nodes::{Visitor, field, parts, parts_of, text};
use crate::symbols::{Facts, Import, Kind, Lookup, Symbol, Symbols, abridged, hidden_bases};

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| matches!(name, b"go.mod" | b"go.work"),
    read,
    modules: |layout| Box::new(modules::Packages(layout)),
    implicit_self: false,
    open_types: true,
    lookup: Lookup::Imports,
    prepare: |text| text.into(),
    constructors: &[],
    common_methods: &[
        "ExecContext", "IsDir", "IsNil", "IsValid", "IsZero", "LocalAddr", "MarshalJSON", "MarshalText", "MatchString",
        "ModTime", "QueryContext", "QueryRow", "RLock", "RUnlock", "ReadAt", "ReadByte", "ReadFrom", "ReadString",
        "RemoteAddr", "RoundTrip", "ServeHTTP", "SetDeadline", "UnmarshalJSON", "UnmarshalText", "WriteByte",
        "WriteHeader", "WriteRune", "WriteString", "WriteTo",
    ],
};

struct Reader<'a> {
    source: &'a str,
    facts: &'a mut Facts,
    for_tests: bool,
    from: Option<u32>,
    locals: Locals<'a>,
}

/// Walks a file once for its symbols, imports and calls.
fn read(path: &RepoPath, source: &str, root: Node, facts: &mut Facts) {
    let mut reader = Reader { source, facts, for_tests: is_test(path), from: None, locals: Locals::default() };
    parts(root).into_iter().for_each(|node| reader.top(node));
    hidden_bases::add_to_surfaces(&mut facts.symbols, |member| is_public(&member.name));
}

/// The name that a package has by convention: `yaml` for `example.org/go-yaml.v3` and for `example.org/yaml/v3`.
fn package_name(module: &str) -> &str {
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok_and(|n| n > 1));
    let last = module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module);
    last.split('.').next().unwrap_or(last).trim_start_matches("go-").trim_end_matches("-go")
}

/// The specs of a declaration, grouped or not.
fn specs(node: Node) -> Vec<Node> {
    let flat = |part| if Node::kind(&part).ends_with("_list") { parts(part) } else { vec![part] };
    parts(node).into_iter().flat_map(flat).collect()
}

impl<'a> Reader<'a> {
    fn top(&mut self, node: Node) {
        let source = self.source;
        let whole = |spec| if node.child(1).is_some_and(|second| second == spec) { node } else { spec };
        match node.kind() {
            "package_clause" => self.facts.package = parts(node).first().map_or("", |name| text(*name, source)).into(),
            "import_declaration" => {
                self.facts.import_statements.push(node.byte_range());
                for spec in specs(node) {
                    let module = spell_field(spec, "path", source).replace(['"', '`'], "");
                    let local = match spell_field(spec, "name", source).as_str() {
                        "" => package_name(&module).into(),
                        "." => "*".into(),
                        "_" => String::new(),
                        alias => alias.into(),
                    };
                    self.facts.imports.push(Import::new(local, module));
                }
            }
            "function_declaration" | "method_declaration" => self.function(node),
            "type_declaration" => specs(node).into_iter().for_each(|spec| self.named_type(spec, whole(spec))),
            "const_declaration" | "var_declaration" => {
                let mut model = node;
                for spec in specs(node) {
                    // A constant with no value repeats the one above it.
                    if spec.kind() == "var_spec" || field(spec, "value").is_some() {
                        model = spec;
                    }
                    self.variables(spec, model, whole(spec));
                }
            }
            _ => self.visit(node),
        }
        self.from = None;
        self.locals.unwind(0);
    }

    fn declare(&mut self, owner: &str, name: &str, kind: Kind, node: Node, surface: String, known: Known) -> usize {
        let exported = is_public(name) && (owner.is_empty() || is_public(owner));
        let symbol = Symbol::new(owner, name, kind, node, surface);
        self.facts.add(Symbol { exported, for_tests: self.for_tests, inherits: Vec::from_iter(known), ..symbol })
    }

    fn function(&mut self, node: Node) {
        let receiver = field(node, "receiver").and_then(|list| parts(list).first()?.child_by_field_name("type"));
        let owner = receiver.and_then(|written| self.type_path(written)).map(|path| path.join(".")).unwrap_or_default();
        let written = receiver.map_or("", |written| text(written, self.source));
        written.split(['[', ',', ']']).skip(1).for_each(|parameter| self.locals.bind(parameter.trim(), None));
        self.type_parameters(node);
        let kind = if receiver.is_some() { Kind::Method } else { Kind::Function };
        let name = spell_field(node, "name", self.source);
        let result = self.result(node);
        self.from = Some(self.declare(&owner, &name, kind, node, function(node, self.source), result) as u32);
        self.body(node);
    }

    fn type_parameters(&mut self, node: Node) {
        for name in parts_of(node, "type_parameters").into_iter().flat_map(names) {
            self.locals.bind(text(name, self.source), None);
        }
    }

    fn result(&self, function: Node) -> Known {
        let result = field(function, "result")?;
        let is_list = result.kind() == "parameter_list";
        self.type_path(if is_list { parts(result).first()?.child_by_field_name("type")? } else { result })
    }

    fn body(&mut self, function: Node) {
        let lists = ["receiver", "parameters", "result"].into_iter().filter_map(|name| field(function, name));
        let mut bound = Vec::new();
        for parameter in lists.filter(|list| list.kind() == "parameter_list").flat_map(parts) {
            let written = field(parameter, "type").filter(|_| parameter.kind() == "parameter_declaration");
            let known = written.and_then(|written| self.type_path(written));
            bound.extend(names(parameter).into_iter().map(|name| (text(name, self.source), known.clone())));
        }
        bound.into_iter().for_each(|(name, known)| self.locals.bind(name, known));
        field(function, "body").into_iter().for_each(|body| self.visit(body));
    }

    fn named_type(&mut self, spec: Node, whole: Node) {
        let (source, Some(written)) = (self.source, field(spec, "type")) else { return };
        self.type_parameters(spec);
        let name = spell_field(spec, "name", source);
        let is_alias = spec.kind() == "type_alias";
        let (kind, shape, members) = match written.kind() {
            "struct_type" => (Kind::Class, "struct".into(), specs(written)),
            "interface_type" => (Kind::Interface, "interface".into(), parts(written)),
            _ => (Kind::Type, spell(written, source), Vec::new()),
        };
        let parameters = spell_field(spec, "type_parameters", source);
        let header = format!("type {name}{parameters} {}{shape}", if is_alias { "= " } else { "" });
        let index = self.declare("", &name, kind, whole, header, if is_alias { self.type_path(written) } else { None });
        let mut listed = Vec::new();
        let mut embedded = Vec::new();
        for node in members {
            let known = field(node, "type").or(node.named_child(0)).and_then(|written| self.type_path(written));
            if node.kind() == "method_elem" {
                // Even a private method decides who can implement the interface.
                listed.push(function(node, source));
                let method = spell_field(node, "name", source);
                self.declare(&name, &method, Kind::Method, node, function(node, source), self.result(node));
            } else if names(node).is_empty() {
                listed.push(spell(node, source));
                embedded.extend(known);
            } else {
                let shape = format!("{} {}", spell_field(node, "type", source), spell_field(node, "tag", source));
                for own in names(node).into_iter().map(|own| text(own, source)) {
                    let surface = format!("{own} {shape}").trim_end().to_owned();
                    listed.extend(is_public(own).then(|| surface.clone()));
                    self.declare(&name, own, Kind::Const, node, surface, known.clone());
                }
            }
        }
        // A struct's literal may list its fields in order.
        if kind == Kind::Interface {
            listed.sort();
        }
        self.facts.symbols[index].surface.extend(listed.iter().flat_map(|line| ["\n", line]));
        self.facts.symbols[index].inherits.extend(embedded);
        self.locals.unwind(0);
    }

    fn variables(&mut self, spec: Node, model: Node, whole: Node) {
        let written = field(model, "type");
        let values = parts_of(model, "value");
        let names = names(spec);
        let spelled = written.map(|node| spell(node, self.source));
        let spelled = if names.len() > 1 { spelled.map(abridged) } else { spelled };
        for (index, name) in names.into_iter().enumerate() {
            let name = text(name, self.source);
            let value = values.get(index).copied();
            let shape = spelled.clone().or(value.map(|node| inferred(node, self.source)));
            let surface = format!("{} {name} {}", spec.kind().trim_end_matches("_spec"), shape.unwrap_or_default());
            let known = written.map_or_else(|| self.value(value?), |node| self.type_path(node));
            self.from = (name != "_").then(|| self.declare("", name, Kind::Const, whole, surface, known) as u32);
            if spec == model
                && let Some(value) = value
            {
                self.visit(value);
            }
        }
    }
}
