//! Python's symbols. Members are `Class.method`; what a function defines inside itself is not a symbol.

mod assignments;
mod calls;
mod imports;
mod modules;
mod surface;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::mem::{replace, take};

use cdir_policies::RepoPath;
use tree_sitter::Node;

use self::calls::{Binding, Scope, forget_receiver};
use self::surface::{header, is_public, spell};
use crate::symbols::nodes::{Visitor, field, parts, parts_of, text};
use crate::symbols::{Facts, Kind, Lookup, Receiver, Symbol, Symbols, hidden_bases};

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| matches!(name, b"pyproject.toml" | b"setup.cfg"),
    read,
    modules: |layout| Box::new(modules::Packages::new(layout)),
    implicit_self: false,
    open_types: false,
    lookup: Lookup::Imports,
    prepare: |text| text.into(),
    constructors: &["__init__", "__new__"],
    common_methods: &[
        "add_argument", "add_done_callback", "add_parser", "addHandler", "appendChild", "as_posix", "assertEqual",
        "assertFalse", "assertIn", "assertRaises", "assertTrue", "create_task", "end_headers", "find_spec",
        "format_help", "format_map", "get_content_type", "get_payload", "is_absolute", "is_alive", "is_dir", "is_file",
        "is_set", "iter_content", "model_dump", "most_common", "parse_args", "print_help", "raise_for_status",
        "read_bytes", "read_text", "relative_to", "send_header", "set_result", "setLevel", "setUp", "setUpClass",
        "tearDown", "tearDownClass", "to_bytes", "to_csv", "to_dict", "to_json", "total_seconds", "write_bytes",
        "write_text",
    ],
};

/// Stands for a method's first parameter until the class ends and its fields are known.
const OWN: &str = "<self>";

#[derive(Default)]
struct Class<'a> {
    /// `None` for a class inside a function.
    symbol: Option<usize>,
    bases: Vec<Vec<String>>,
    is_enum: bool,
    /// Its annotated fields, private or not, may be its constructor's parameters.
    is_record: bool,
    fields: Scope<'a>,
    ordered: Vec<String>,
    members: BTreeSet<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Top,
    Class,
    Constructor,
    Function,
}

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    facts: Facts,
    is_package: bool,
    place: Place,
    from: Option<u32>,
    scope: Scope<'a>,
    class: Class<'a>,
    /// The names in `__all__`, and whether it is also computed.
    listed: Option<BTreeSet<&'a str>>,
    list_is_open: bool,
    /// The modules of `import a.b`.
    dotted: HashSet<String>,
}

/// Walks a file once for its symbols, imports and calls.
fn read(path: &RepoPath, source: &str, root: Node, facts: &mut Facts) {
    let is_package = path.file_name().starts_with(b"__init__.");
    let mut reader = Reader { source, facts: take(facts), is_package, ..Reader::default() };
    reader.children(root);
    *facts = reader.finish();
}

impl Visitor for Reader<'_> {
    fn visit(&mut self, node: Node) {
        match node.kind() {
            "identifier" => return,
            "function_definition" | "class_definition" => return self.definition(node, node),
            "decorated_definition" => {
                return field(node, "definition").map_or((), |inner| self.definition(inner, node));
            }
            "import_statement" | "import_from_statement" | "future_import_statement" => return self.import(node),
            "assignment" | "augmented_assignment" => return self.assignment(node),
            "lambda"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                return self.scoped(Place::Function, |this| {
                    field(node, "parameters").into_iter().for_each(|list| this.parameters(list, false));
                    this.children(node);
                });
            }
            "call" => field(node, "function").into_iter().for_each(|callee| self.call(callee)),
            "for_statement" | "for_in_clause" => field(node, "left").into_iter().for_each(|left| self.bind_all(left)),
            "named_expression" => field(node, "name").into_iter().for_each(|name| self.bind_all(name)),
            "as_pattern_target" | "case_pattern" => self.bind_all(node),
            // Most of a file is data. Apart from its own bracket, it has no `(` to call with and no `:=` to bind with.
            "argument_list"
            | "attribute"
            | "dictionary"
            | "keyword_argument"
            | "list"
            | "string"
            | "subscript"
            | "tuple"
            | "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "not_operator"
            | "return_statement" => {
                let inside = text(node, self.source).strip_prefix('(').unwrap_or(text(node, self.source));
                if !inside.contains('(') && !inside.contains(":=") {
                    return;
                }
            }
            "type_alias_statement" if self.place == Place::Top => {
                let left = field(node, "left").map_or("", |left| text(left, self.source));
                self.declare(left.split('[').next().unwrap_or(left), Kind::Type, node, spell(node, self.source));
            }
            _ => {}
        }
        self.children(node);
    }
}

impl<'a> Reader<'a> {
    fn finish(mut self) -> Facts {
        let is_listed = |name: &str| self.listed.as_ref().is_some_and(|names| names.contains(name));
        let is_open = self.listed.is_none() || self.list_is_open;
        let is_offered = |name: &str| is_listed(name) || is_public(name) && (is_open || name.starts_with("__"));
        for symbol in &mut self.facts.symbols {
            let mut names = symbol.qualified.split('.');
            symbol.exported = names.next().is_some_and(is_offered) && names.all(is_public);
            if symbol.qualified == "__all__" {
                symbol.surface = format!("__all__ = {:?}", Vec::from_iter(self.listed.iter().flatten()));
            }
        }
        hidden_bases::add_to_surfaces(&mut self.facts.symbols, |_| false);
        for import in &mut self.facts.imports {
            import.public = import.passed_on && is_listed(&import.local)
                || import.public && (import.local == "*" || is_offered(&import.local));
        }
        // Of two star imports the later one wins.
        let (stars, named): (Vec<_>, Vec<_>) = self.facts.imports.into_iter().partition(|import| import.local == "*");
        self.facts.imports = named.into_iter().chain(stars.into_iter().rev()).collect();
        for call in &mut self.scope.calls {
            if let Some(end) = (2..call.path.len()).rfind(|end| self.dotted.contains(&call.path[..*end].join("."))) {
                let module = call.path[..end].join(".");
                call.path.splice(..end, [module]);
            }
        }
        Facts { calls: self.scope.calls, ..self.facts }
    }

    fn scoped(&mut self, place: Place, read: impl FnOnce(&mut Self)) {
        let outer = take(&mut self.scope);
        let place = replace(&mut self.place, place);
        read(self);
        let inner = replace(&mut self.scope, outer);
        self.scope.calls.extend(inner.close());
        self.place = place;
    }

    fn is_local(&self) -> bool {
        matches!(self.place, Place::Function | Place::Constructor)
    }

    fn declare(&mut self, name: &str, kind: Kind, node: Node, surface: String) -> Option<usize> {
        let owner = match self.place {
            Place::Top => String::new(),
            Place::Class => self.facts.symbols[self.class.symbol?].qualified.clone(),
            _ => return None,
        };
        Some(self.facts.add(Symbol::new(&owner, name, kind, node, surface)))
    }

    fn definition(&mut self, node: Node, whole: Node) {
        let Some(name) = field(node, "name").map(|name| text(name, self.source)) else { return };
        let decorators =
            if whole == node { Vec::new() } else { parts(whole).into_iter().filter(|part| *part != node).collect() };
        let marks: String = decorators.iter().map(|decorator| spell(*decorator, self.source) + " ").collect();
        let is_class = node.kind() == "class_definition";
        let in_class = self.place == Place::Class;
        let function = if in_class { Kind::Method } else { Kind::Function };
        let kind = if is_class { Kind::Class } else { function };
        let symbol = self.declare(name, kind, whole, header(node, self.source));
        let from = self.from;
        if let Some(index) = symbol {
            let symbol = &mut self.facts.symbols[index];
            symbol.surface.insert_str(0, &marks);
            self.from = Some(index as u32);
        } else if self.is_local() {
            self.scope.bind(name, Binding::Value(None));
        }
        for decorator in decorators {
            // A bare decorator is a call too.
            if let Some(inner) = decorator.named_child(0).filter(|inner| inner.kind() != "call") {
                self.call(inner);
            }
            self.children(decorator);
        }
        if is_class {
            self.class(node, symbol, !marks.is_empty());
        } else {
            let parameters = field(node, "parameters");
            parameters.into_iter().for_each(|list| self.children(list));
            let is_constructor = in_class && matches!(name, "__init__" | "__post_init__");
            self.scoped(if is_constructor { Place::Constructor } else { Place::Function }, |this| {
                let has_receiver = in_class && !marks.contains("@staticmethod");
                parameters.into_iter().for_each(|list| this.parameters(list, has_receiver));
                field(node, "body").into_iter().for_each(|body| this.children(body));
            });
        }
        if let Some(index) = symbol
            && in_class
            && is_public(name)
        {
            self.class.members.extend(self.facts.symbols[index].surface.lines().map(|line| match is_class {
                true => format!("{name}: {line}"),
                false => line.into(),
            }));
        }
        self.from = from;
    }

    fn class(&mut self, node: Node, symbol: Option<usize>, is_decorated: bool) {
        let listed = parts_of(node, "superclasses");
        listed.iter().for_each(|base| self.visit(*base));
        let bases = Vec::from_iter(listed.iter().filter_map(|base| self.type_path(*base)));
        let has_base =
            |endings: &[&str]| bases.iter().flatten().any(|name| endings.iter().any(|end| name.ends_with(end)));
        let is_enum = has_base(&["Enum", "Flag", "Choices"]);
        let is_record = is_decorated || has_base(&["TypedDict"]);
        let outer = replace(&mut self.class, Class { symbol, bases, is_enum, is_record, ..Class::default() });
        let first_call = self.scope.calls.len();
        let place = replace(&mut self.place, Place::Class);
        field(node, "body").into_iter().for_each(|body| self.children(body));
        self.place = place;
        let class = replace(&mut self.class, outer);

        let own = symbol.map(|index| Vec::from_iter(self.facts.symbols[index].qualified.split('.').map(String::from)));
        for mut call in self.scope.calls.split_off(first_call) {
            if call.path[0] == OWN {
                call.receiver = Receiver::Typed;
                let field = call.path.get(1).and_then(|name| class.fields.names.get(name.as_str()));
                match (call.path.len(), field, &own) {
                    (1 | 2, None, Some(own)) => drop(call.path.splice(..1, own.clone())),
                    (1 | 2, ..) => continue,
                    (3, Some(Binding::Value(Some(path))), _) => drop(call.path.splice(..2, path.clone())),
                    _ => forget_receiver(&mut call),
                }
            }
            self.scope.calls.push(call);
        }
        if let Some(symbol) = symbol.map(|index| &mut self.facts.symbols[index]) {
            symbol.surface.extend(class.ordered.iter().chain(&class.members).flat_map(|line| ["\n", line]));
            symbol.inherits = class.bases;
            symbol.kind = if is_enum { Kind::Enum } else { Kind::Class };
        }
    }

    fn parameters(&mut self, list: Node, has_receiver: bool) {
        for (index, node) in parts(list).into_iter().enumerate() {
            let name = node.named_child(0).unwrap_or(node);
            if name.kind() != "identifier" || node.kind().contains("splat") {
                self.bind_all(name);
            } else if index == 0 && has_receiver {
                self.scope.bind(text(name, self.source), Binding::Alias(OWN.into()));
            } else {
                let annotated = field(node, "type").and_then(|annotation| self.type_path(annotation));
                self.scope.bind(text(name, self.source), Binding::Value(annotated));
            }
        }
    }

    fn bind_all(&mut self, target: Node) {
        match target.kind() {
            _ if !self.is_local() => {}
            "identifier" => self.scope.bind(text(target, self.source), Binding::Value(None)),
            "attribute" | "subscript" => {}
            "class_pattern" => parts(target).into_iter().skip(1).for_each(|part| self.bind_all(part)),
            _ => parts(target).into_iter().for_each(|part| self.bind_all(part)),
        }
    }
}
