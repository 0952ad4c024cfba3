//! Builds a file's facts from what a language says of single nodes. It knows no variable's type.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::nodes::{field, line, parts, spelled, text};
use super::{Call, Facts, Import, Kind, Receiver, Symbol, qualify};

/// Each name of one declaration is spelled with all of it.
const MOST_AT_ONCE: usize = 200;
/// How far back a member is looked for.
const MOST_MEMBERS: usize = 2000;

pub enum Tag<'t> {
    Definitions(Vec<Definition<'t>>),
    Call(Receiver, Vec<String>),
    /// A call of a method of the type around it.
    OwnCall(String),
    /// From here on, this name is a variable of the function around it.
    Local(String),
    Imports(Vec<Import>),
    Package(String),
    /// Whether the members that follow are public, unless they say.
    Section(bool),
    /// Whether these earlier members are.
    Afterthought(Vec<String>, bool),
}

#[derive(Default)]
pub struct Definition<'t> {
    /// Its name, after those of any owners that are written with it.
    pub path: Vec<String>,
    pub kind: Kind,
    /// What is no part of its surface.
    pub hidden: Vec<Node<'t>>,
    /// `None` leaves it to its section.
    pub is_public: Option<bool>,
    /// Its members are private until a section says otherwise.
    pub starts_private: bool,
    pub is_prototype: bool,
    pub bases: Vec<Vec<String>>,
}

impl<'t> Definition<'t> {
    /// One whose surface is all but its `body`.
    pub fn new(node: Node<'t>, kind: Kind, path: Vec<String>) -> Self {
        Self { path, kind, hidden: Vec::from_iter(field(node, "body")), ..Self::default() }
    }

    /// One that has the field `name`.
    pub fn named(node: Node<'t>, kind: Kind, source: &str) -> Option<Self> {
        Some(Self::new(node, kind, path_of(field(node, "name")?, source)))
    }

    pub fn tag(self) -> Option<Tag<'t>> {
        Some(Tag::Definitions(vec![self]))
    }
}

/// The names in `a.b`, `A::B<T>` or `A\B`.
pub fn path_of(node: Node, source: &str) -> Vec<String> {
    let written = text(node, source);
    let mut depth = 0;
    let is_outside = |character: &char| {
        let is_outside = depth == 0 && *character != '<';
        depth += i32::from(*character == '<') - i32::from(*character == '>');
        is_outside
    };
    let is_operator = written.contains("operator") || !written.contains(char::is_alphanumeric);
    let plain: String = if is_operator { written.into() } else { written.chars().filter(is_outside).collect() };
    plain
        .split(['.', ':', '\\'])
        .map(|name| name.trim_matches(['`', ' ', '\n']))
        .filter(|name| !name.is_empty())
        .map(Into::into)
        .collect()
}

/// A call of the method `name`. By convention a receiver that starts with a capital is a type or a module.
pub fn method_call<'t>(receiver: Node, name: &str, source: &str) -> Tag<'t> {
    let written = text(receiver, source);
    let is_path = || written.len() < 200 && written.chars().all(|it| it.is_alphanumeric() || "_.:\\".contains(it));
    match written {
        "this" | "self" | "$this" | "static" => Tag::OwnCall(name.into()),
        _ if written.trim_start_matches([':', '\\']).starts_with(char::is_uppercase) && is_path() => {
            Tag::Call(Receiver::Named, [path_of(receiver, source), vec![name.into()]].concat())
        }
        _ => Tag::Call(Receiver::Unknown, vec![name.into()]),
    }
}

/// Whether one of the children of these `kinds` has one of these words in it.
pub fn has_modifier(node: Node, kinds: &[&str], words: &[&str], source: &str) -> bool {
    let mut modifiers = parts(node).into_iter().filter(|part| kinds.contains(&part.kind()));
    modifiers.any(|part| text(part, source).split_whitespace().any(|word| words.contains(&word)))
}

struct Scope {
    symbol: usize,
    end: usize,
    is_public: bool,
}

pub struct Outline<'a> {
    source: &'a str,
    facts: &'a mut Facts,
    scopes: Vec<Scope>,
    locals: HashSet<String>,
    /// The indexes of the first `listed` symbols. Few files have an afterthought, so it is filled only for one.
    by_name: HashMap<String, Vec<usize>>,
    listed: usize,
}

/// `tag` gets each named node with its parent.
pub fn read(source: &str, root: Node, facts: &mut Facts, tag: for<'t> fn(Node<'t>, Node<'t>, &str) -> Option<Tag<'t>>) {
    let mut outline = Outline::new(source, facts);
    let (mut cursor, mut parents) = (root.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if let Some(tag) = parents.last().filter(|_| node.is_named()).and_then(|parent| tag(node, *parent, source)) {
            outline.add(node, tag);
        }
        if cursor.goto_first_child() {
            parents.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if parents.pop().is_none() {
                return;
            }
            cursor.goto_parent();
        }
    }
}

impl<'a> Outline<'a> {
    pub fn new(source: &'a str, facts: &'a mut Facts) -> Self {
        Self { source, facts, scopes: Vec::new(), locals: HashSet::new(), by_name: HashMap::new(), listed: 0 }
    }

    /// Nodes must come in the order of the text, each before those inside it.
    pub fn add(&mut self, node: Node, tag: Tag) {
        while self.scopes.pop_if(|scope| scope.end <= node.start_byte()).is_some() {}
        let around = self.scopes.last().map(|scope| scope.symbol);
        let mut call = |receiver, path| {
            self.facts.calls.push(Call { from: around.map(|index| index as u32), path, receiver, line: line(node) });
        };
        match tag {
            Tag::Call(Receiver::Named, path) if path.len() == 1 && self.locals.contains(&path[0]) => {}
            Tag::Call(receiver, path) => call(receiver, path),
            Tag::OwnCall(name) => {
                let symbol = around.map(|index| &self.facts.symbols[index]);
                let owner = symbol.map_or("", |it| if it.kind.is_type() { &it.qualified } else { &it.owner });
                call(Receiver::Typed, qualify(owner, &name).split('.').map(Into::into).collect());
            }
            Tag::Local(name) => drop(self.locals.insert(name)),
            Tag::Imports(imports) => {
                self.facts.imports.extend(imports);
                self.facts.import_statements.push(node.byte_range());
            }
            Tag::Package(name) => self.facts.package = name,
            Tag::Section(is_public) => self.scopes.last_mut().into_iter().for_each(|it| it.is_public = is_public),
            Tag::Afterthought(names, is_public) => self.set_visibility(around, &names, is_public),
            Tag::Definitions(all) if all.len() > MOST_AT_ONCE => {
                self.facts.flaw =
                    Some(format!("more than {MOST_AT_ONCE} names in the declaration at line {}", line(node)));
            }
            Tag::Definitions(all) => {
                let is_local = around.is_some_and(|index| !holds_members(self.facts.symbols[index].kind));
                let entered = all.into_iter().filter(|_| !is_local).filter_map(|one| self.define(node, one)).last();
                self.scopes.extend(entered);
            }
        }
    }

    /// Of the members so far of the symbol `around` that have these `names`.
    fn set_visibility(&mut self, around: Option<usize>, names: &[String], is_public: bool) {
        let symbols = &mut self.facts.symbols;
        for (index, symbol) in symbols.iter().enumerate().skip(self.listed) {
            self.by_name.entry(symbol.name.clone()).or_default().push(index);
        }
        self.listed = symbols.len();
        let first = around.map_or(0, |index| index + 1).max(symbols.len().saturating_sub(MOST_MEMBERS));
        for namesakes in names.iter().filter_map(|name| self.by_name.get(name)) {
            for index in namesakes.iter().rev().take_while(|index| **index >= first) {
                symbols[*index].exported = is_public;
            }
        }
    }

    fn define(&mut self, node: Node, mut definition: Definition) -> Option<Scope> {
        let name = definition.path.pop()?;
        let scope = self.scopes.last();
        let around = scope.map(|scope| &self.facts.symbols[scope.symbol]);
        let outer = around.map_or(String::new(), |symbol| symbol.qualified.clone());
        let owner = definition.path.iter().fold(outer, |owner, name| qualify(&owner, name));
        let is_member = !definition.path.is_empty() || around.is_some_and(|symbol| symbol.kind.is_type());
        let kind = if definition.kind == Kind::Function && is_member { Kind::Method } else { definition.kind };
        let is_public = definition.is_public.unwrap_or(scope.is_none_or(|scope| scope.is_public));
        definition.hidden.sort_unstable_by_key(Node::id);
        let is_hidden = |part: Node| definition.hidden.binary_search_by_key(&part.id(), Node::id).is_ok();
        let surface = spelled(node, self.source, is_hidden);
        let symbol = Symbol {
            exported: is_public && around.is_none_or(|symbol| symbol.exported),
            is_prototype: definition.is_prototype,
            inherits: definition.bases,
            signature: surface.lines().next().map_or("", |line| &line[..line.floor_char_boundary(200)]).into(),
            ..Symbol::new(&owner, &name, kind, node, surface)
        };
        self.locals.clear();
        Some(Scope { symbol: self.facts.add(symbol), end: node.end_byte(), is_public: !definition.starts_private })
    }
}

fn holds_members(kind: Kind) -> bool {
    kind.is_type() || kind == Kind::Module
}
