//! What a language reads from one file, without looking at any other.
//!
//! Reading these back is most of a query's time, so they are stored under short keys and without defaults. What only
//! a verdict needs is not stored at all: the oracle extracts it from the bytes that it judges.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::nodes::line;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// In the order of the source, a container before its members.
    pub symbols: Vec<Symbol>,
    pub imports: Vec<Import>,
    /// Stored apart, by name.
    #[serde(skip)]
    pub calls: Vec<Call>,
    /// The bytes of each statement that only imports. A re-export is not among them.
    #[serde(skip)]
    pub import_statements: Vec<Range<usize>>,
    /// While the file is read: more such statements, by their nodes' ids, whose preambles count as part of them.
    #[serde(skip)]
    pub commented_imports: Vec<(usize, Range<usize>)>,
    /// The package that the file declares, in languages that have such a clause.
    pub package: String,
    /// Why the file was skipped, or the line of its first syntax error. No promise about it can be proven.
    pub flaw: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Symbol {
    #[serde(rename = "a", skip_serializing_if = "is_default")]
    pub name: String,
    /// What follows the `#` in its id, such as `Invoice.total`. Overloads share it.
    #[serde(rename = "b", skip_serializing_if = "is_default")]
    pub qualified: String,
    /// The qualified name of its type or module; empty at the top. The type may be another file's, as for a Go
    /// method, a Rust `impl` or a Swift extension.
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub owner: String,
    #[serde(rename = "d", skip_serializing_if = "is_default")]
    pub kind: Kind,
    /// From 1, inclusive.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub lines: (u32, u32),
    /// With its decorators, attributes and the comment attached to it.
    #[serde(skip)]
    pub bytes: Range<usize>,
    /// While the file is read: the id of its node, above which those are yet to be found.
    #[serde(skip)]
    pub node: Option<usize>,
    /// Other modules can use it. A member is exported only if its owner is.
    #[serde(rename = "g", skip_serializing_if = "is_default")]
    pub exported: bool,
    /// It is a test, or compiled only for tests.
    #[serde(rename = "h", skip_serializing_if = "is_default")]
    pub for_tests: bool,
    /// It is only declared here, as in a header.
    #[serde(rename = "l", skip_serializing_if = "is_default")]
    pub is_prototype: bool,
    /// Its declaration on one line, for people.
    #[serde(rename = "i", skip_serializing_if = "is_default")]
    pub signature: String,
    /// Its API: visibility, type parameters, parameters and return type, and for a type one line for each member
    /// that is not private. No bodies, comments or formatting.
    #[serde(skip)]
    pub surface: String,
    /// The paths of the types whose members it has too: a type's bases, traits or embedded types, the target of an
    /// alias, or the type of a value.
    #[serde(rename = "k", skip_serializing_if = "is_default")]
    pub inherits: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Function,
    /// Constructors too.
    Method,
    /// Structs and actors too.
    Class,
    /// Traits and protocols too.
    Interface,
    Type,
    Const,
    Enum,
    /// A namespace, or a module written inside a file.
    Module,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Import {
    /// The name that it binds or exports; `*` for all of the module's names; empty for none.
    #[serde(rename = "a", skip_serializing_if = "is_default")]
    pub local: String,
    /// As [`crate::symbols::Modules::locate`] takes it. Empty for this file itself, as in `export { a as b }`.
    #[serde(rename = "b", skip_serializing_if = "is_default")]
    pub module: String,
    /// The path inside the module. Empty for the module itself.
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub path: Vec<String>,
    /// Other files can import `local` from this one.
    #[serde(rename = "d", skip_serializing_if = "is_default")]
    pub passed_on: bool,
    /// It is part of the file's public surface, as `export { a } from` and `pub use` are.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub public: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The index of the innermost symbol around it. `None` for top-level code.
    #[serde(rename = "a", skip_serializing_if = "is_default")]
    pub from: Option<u32>,
    /// What is called: `f`, `a.b.f` or `Type::new`; for [`Receiver::Typed`] the type's path and then the method.
    /// A call of a parameter or a local variable is left out.
    #[serde(rename = "b", skip_serializing_if = "is_default")]
    pub path: Vec<String>,
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub receiver: Receiver,
    #[serde(rename = "d", skip_serializing_if = "is_default")]
    pub line: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    /// The path starts with a name in the file's scope.
    #[default]
    Named,
    /// A value of known type: `self`, `super`, or a variable or field that is annotated or plainly constructed.
    Typed,
    /// Any other value. The path is just the method.
    Unknown,
}

impl Kind {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Type | Self::Enum)
    }
}

impl Symbol {
    /// A private symbol that `node` declares, whose signature is all of its `surface`.
    pub(crate) fn new(owner: &str, name: &str, kind: Kind, node: Node, surface: String) -> Self {
        Self {
            name: name.into(),
            qualified: qualify(owner, name),
            owner: owner.into(),
            kind,
            lines: (line(node), node.end_position().row as u32 + 1),
            bytes: node.byte_range(),
            node: Some(node.id()),
            signature: surface.clone(),
            surface,
            ..Self::default()
        }
    }
}

impl Import {
    /// A private import of a whole module.
    pub(crate) fn new(local: impl Into<String>, module: impl Into<String>) -> Self {
        Self { local: local.into(), module: module.into(), ..Self::default() }
    }
}

impl Facts {
    /// Returns its index.
    pub(crate) fn add(&mut self, symbol: Symbol) -> usize {
        self.symbols.push(symbol);
        self.symbols.len() - 1
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self { flaw: Some(why.into()), ..Self::default() }
    }
}

/// The qualified name of `name` in `owner`, which is empty at the top of a file.
pub(crate) fn qualify(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.into() } else { format!("{owner}.{name}") }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
