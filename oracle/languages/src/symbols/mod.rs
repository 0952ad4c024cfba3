//! What a source file defines, imports and calls, and what a language needs to read that.

mod abridged;
mod facts;
pub(crate) mod hidden_bases;
pub(crate) mod locals;
pub(crate) mod nodes;
pub(crate) mod outline;
mod preambles;
#[cfg(feature = "more-languages")]
pub(crate) mod tags;

use std::borrow::Cow;
use std::collections::BTreeMap;

use cdir_policies::RepoPath;
use tree_sitter::Node;

pub(crate) use abridged::{abridged, digest_if_long};
pub(crate) use facts::qualify;
pub use facts::{Call, Facts, Import, Kind, Receiver, Symbol};

use crate::files::folders_above;
use crate::parser::{self, Grammar};

/// Readers recurse, and need a stack of this size for the deepest tree.
pub const STACK: usize = 64 << 20;
/// A file whose lines are longer than this on average is minified or generated.
const LONGEST_MEAN_LINE: usize = 500;

/// How a language's symbols are read and resolved.
pub struct Symbols {
    /// Whether a file of this name says how modules are found, as `go.mod` does.
    pub is_config: fn(&[u8]) -> bool,
    /// Fills in the facts, given a file's path, its text and the root of its tree.
    pub(crate) read: fn(&RepoPath, &str, Node, &mut Facts),
    /// Called at most once for each query.
    pub modules: for<'a> fn(&'a Layout) -> Box<dyn Modules + 'a>,
    /// Inside a type, a bare name may be one of its members.
    pub implicit_self: bool,
    /// Another file can add members to a type.
    pub open_types: bool,
    pub lookup: Lookup,
    /// Hides what the grammar would not take apart. It must move nothing.
    pub(crate) prepare: fn(&str) -> Cow<str>,
    /// The names of the methods that a call of their type runs.
    pub constructors: &'static [&'static str],
    /// Method names of the standard library and of well-known packages that have more than one word. On an unknown
    /// receiver these give no edge, and neither does any name of one word.
    pub common_methods: &'static [&'static str],
}

/// How a name that a file neither defines nor imports is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    /// It is not.
    Imports,
    /// It may be another file's, as in a browser's scripts.
    SharedGlobals,
    /// A qualified name means the same in every file that sees its package.
    OneNamespace,
    /// Nothing but names is known, so every call is matched by its last one. A symbol has no surface.
    NamesOnly,
}

/// The project's source files, and the config that says how they import each other. Paths are relative to its root.
#[derive(Default)]
pub struct Layout {
    /// With each one's row in the index.
    pub sources: BTreeMap<RepoPath, i64>,
    /// The text of each config file.
    pub configs: BTreeMap<RepoPath, String>,
}

impl Layout {
    pub fn has(&self, path: &RepoPath) -> bool {
        self.sources.contains_key(path)
    }

    /// The source files at any depth in `folder`, in order.
    pub fn below<'a>(&'a self, folder: &RepoPath) -> impl Iterator<Item = &'a RepoPath> + use<'a> {
        let start = if folder.is_top() { Vec::new() } else { [folder.as_bytes(), b"/"].concat() };
        let from_start = self.sources.range(RepoPath::new(start.clone())..).map(|(path, _)| path);
        from_start.take_while(move |path| path.as_bytes().starts_with(&start))
    }

    /// The source files directly in `folder` that have this extension.
    pub fn files_in(&self, folder: &RepoPath, extension: &str) -> Vec<RepoPath> {
        let direct = |path: &&RepoPath| path.extension() == Some(extension.as_bytes()) && path.parent() == *folder;
        self.below(folder).filter(direct).cloned().collect()
    }

    /// The nearest config file of this name in a folder above `path`.
    pub fn config_above(&self, path: &RepoPath, name: &str) -> Option<(&RepoPath, &String)> {
        folders_above(path).find_map(|folder| self.configs.get_key_value(&folder.join(name)))
    }
}

/// How a language finds the files behind an import. A module that is not the project's has none.
pub trait Modules {
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath>;

    /// The module `name` inside the one that consists of `parent`.
    fn submodule(&self, _parent: &[RepoPath], _name: &str) -> Vec<RepoPath> {
        Vec::new()
    }

    /// The module that a path starts with although nothing imports it, such as Rust's `crate`.
    fn implicit(&self, _from: &RepoPath, _name: &str) -> Vec<RepoPath> {
        Vec::new()
    }

    /// The other files whose top-level names `from` sees without an import, as in a Go package.
    fn siblings(&self, _from: &RepoPath) -> Vec<RepoPath> {
        Vec::new()
    }
}

/// For a language whose imports name no files.
struct NoModules;

impl Modules for NoModules {
    fn locate(&self, _: &RepoPath, _: &str) -> Vec<RepoPath> {
        Vec::new()
    }
}

impl Symbols {
    /// What most languages that are read as an [`outline`] have.
    pub(crate) const fn outlined(read: fn(&RepoPath, &str, Node, &mut Facts)) -> Self {
        Self {
            is_config: |_| false,
            read,
            modules: |_| Box::new(NoModules),
            implicit_self: true,
            open_types: true,
            lookup: Lookup::OneNamespace,
            prepare: |text| Cow::Borrowed(text),
            constructors: &["new"],
            common_methods: &[],
        }
    }

    /// Call it on a stack of [`STACK`] bytes.
    pub fn extract(&self, grammar: &Grammar, path: &RepoPath, bytes: &[u8]) -> Facts {
        let lines = bytes.iter().filter(|byte| **byte == b'\n').count() + 1;
        match str::from_utf8(bytes) {
            _ if bytes.len() as u64 > parser::LARGEST_FILE => Facts::skipped(parser::PastLimit::Size.to_string()),
            _ if bytes.len() > 10_000 && bytes.len() / lines > LONGEST_MEAN_LINE => Facts::skipped("minified"),
            Ok(source) if !source.contains('\0') => {
                facts_of(grammar, &(self.prepare)(source), |root, facts| (self.read)(path, source, root, facts))
            }
            _ => Facts::skipped("binary, or not UTF-8"),
        }
    }
}

/// Parses `source` and lets `read` fill in the facts. The flaw is set if the tree has a syntax error.
pub(crate) fn facts_of(grammar: &Grammar, source: &str, read: impl FnOnce(Node, &mut Facts)) -> Facts {
    let tree = match parser::parse(grammar, source.as_bytes()) {
        Ok(tree) => tree,
        Err(limit) => return Facts::skipped(limit.to_string()),
    };
    let flaw = first_error(tree.root_node()).map(|line| format!("syntax error at line {line}"));
    let mut facts = Facts { flaw, ..Facts::default() };
    read(tree.root_node(), &mut facts);
    preambles::add(tree.root_node(), &mut facts);
    facts
}

fn first_error(root: Node) -> Option<u32> {
    let mut node = parser::first_error(root)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(nodes::line(node))
}
