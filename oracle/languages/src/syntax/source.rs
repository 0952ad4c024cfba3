//! A parsed file as a flat list of nodes in the order of the text, so that no walk over it needs recursion.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::Range;

use super::Dialect;
use crate::parser::{self, Grammar};

pub struct Source<'t> {
    pub(super) dialect: &'static Dialect,
    pub text: &'t str,
    /// Some of the file was not understood.
    pub has_errors: bool,
    entries: Vec<Entry>,
    /// By a node and what was asked of it. See [`Node::find_once`].
    answers: RefCell<HashMap<(usize, &'static str), Option<usize>>>,
}

/// No file that is parsed has more bytes or nodes than 32 bits can count.
struct Entry {
    kind: &'static str,
    role: Option<&'static str>,
    named: bool,
    bytes: Range<u32>,
    line: u32,
    /// The root is its own.
    parent: u32,
    /// The index after its last descendant.
    end: u32,
    /// The first child in each role is on a list, so that finding a field takes no longer in a wide node.
    first_field: Option<NonZeroU32>,
    next_field: Option<NonZeroU32>,
    /// A child is an interpolation.
    is_interpolated: bool,
}

impl<'t> Source<'t> {
    /// `None` for a file that is past the parser's limits.
    pub(crate) fn new(grammar: &'static Grammar, dialect: &'static Dialect, text: &'t str) -> Option<Self> {
        let tree = parser::parse(grammar, (dialect.prepare)(text).as_bytes()).ok()?;
        let shared = |name: &'static str| dialect.aliases.iter().find(|(own, _)| *own == name).map_or(name, |it| it.1);
        let mut entries = Vec::<Entry>::new();
        // For each node above the cursor, its entry or else the nearest one above it, and whether that is its own.
        let mut open = Vec::<(usize, bool)>::new();
        let mut cursor = tree.walk();
        'nodes: loop {
            let node = cursor.node();
            let kind = grammar.node_kind_for_id(node.kind_id()).unwrap_or("ERROR");
            let parent = open.last().map(|(index, _)| *index);
            if let Some(parent) = parent.filter(|_| dialect.wrappers.contains(&kind)) {
                if cursor.goto_first_child() {
                    open.push((parent, false));
                    continue;
                }
            } else if !node.is_extra() || node.is_error() {
                entries.push(Entry {
                    kind: shared(kind),
                    role: cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get())).map(shared),
                    named: node.is_named(),
                    bytes: node.start_byte() as u32..node.end_byte() as u32,
                    line: node.start_position().row as u32 + 1,
                    parent: parent.unwrap_or(0) as u32,
                    end: entries.len() as u32 + 1,
                    first_field: None,
                    next_field: None,
                    is_interpolated: false,
                });
                if !dialect.atoms.contains(&kind) && cursor.goto_first_child() {
                    open.push((entries.len() - 1, true));
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some((index, is_own)) = open.pop() else { break 'nodes };
                cursor.goto_parent();
                if is_own {
                    entries[index].end = entries.len() as u32;
                }
            }
        }
        let has_errors = parser::first_error(tree.root_node()).is_some();
        Some(Self { dialect, text, has_errors, entries, answers: RefCell::default() }.relabelled().linked())
    }

    fn relabelled(mut self) -> Self {
        let (kind_of, role_of) = (self.dialect.kind_of, self.dialect.role_of);
        let labels = self.root().walk().map(|node| (node.index, kind_of(node), role_of(node)));
        for (index, kind, role) in Vec::from_iter(labels.filter(|(_, kind, role)| kind.or(*role).is_some())) {
            let entry = &mut self.entries[index];
            (entry.kind, entry.role) = (kind.unwrap_or(entry.kind), role.or(entry.role));
        }
        self
    }

    /// Notes in each node what would otherwise take a look at all its children.
    fn linked(mut self) -> Self {
        for index in 1..self.entries.len() {
            let Entry { kind, role, named, .. } = self.entries[index];
            let parent = self.entries[index].parent as usize;
            self.entries[parent].is_interpolated |= named && matches!(kind, "interpolation" | "template_substitution");
            if role.is_some_and(|role| self.node(parent).field(role).is_none()) {
                self.entries[index].next_field = self.entries[parent].first_field;
                self.entries[parent].first_field = NonZeroU32::new(index as u32);
            }
        }
        self
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// By its [`Node::id`], which is the same whenever the same text is parsed.
    pub fn node(&self, id: usize) -> Node<'_> {
        Node { source: self, index: id }
    }
}

/// Comments are not nodes.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    source: &'a Source<'a>,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.source.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    fn end(self) -> usize {
        self.entry().end as usize
    }

    /// Tells it from the other nodes of its file.
    pub fn id(self) -> usize {
        self.index
    }

    pub fn dialect(self) -> &'static Dialect {
        self.source.dialect
    }

    pub fn root(self) -> Self {
        self.at(0)
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.start as usize..self.entry().bytes.end as usize
    }

    pub fn text(self) -> &'a str {
        self.source.text.get(self.bytes()).unwrap_or_default()
    }

    /// The text of the file up to this node.
    pub fn text_before(self) -> &'a str {
        self.source.text.get(..self.bytes().start).unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.entry().parent as usize))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    /// Its own id, and those of all nodes below it.
    pub fn ids(self) -> Range<usize> {
        self.index..self.end()
    }

    pub fn contains(self, other: Self) -> bool {
        self.ids().contains(&other.index)
    }

    /// Itself and all below it, punctuation too.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        self.ids().map(move |index| self.at(index))
    }

    /// Like [`Self::walk`], but leaves out each descendant that `closed` accepts, and all below it.
    pub fn walk_outside(self, closed: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        successors(Some(self), move |node| {
            let mut next = node.index + 1;
            while next < self.end() && closed(self.at(next)) {
                next = self.at(next).end();
            }
            (next < self.end()).then(|| self.at(next))
        })
    }

    /// Its children, punctuation too.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.end()).then(|| self.at(index));
        successors(within(self.index + 1), move |part| within(part.end()))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| part.is_named())
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    /// The siblings before it, nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        successors(Some(self), move |node| {
            let before = node.at(node.index.checked_sub(1)?);
            successors(Some(before), |node| node.parent()).find(|other| other.parent() == self.parent())
        })
        .skip(1)
    }

    /// The sibling after it, which may be punctuation.
    pub fn next(self) -> Option<Self> {
        let next = self.end();
        (next < self.parent()?.end()).then(|| self.at(next))
    }

    /// What it is to its parent.
    pub fn role(self) -> Option<&'static str> {
        self.entry().role
    }

    pub fn field(self, name: &str) -> Option<Self> {
        let at = |index: Option<NonZeroU32>| Some(self.at(index?.get() as usize));
        successors(at(self.entry().first_field), |part| at(part.entry().next_field)).find(|it| it.role() == Some(name))
    }

    pub(super) fn is_interpolated(self) -> bool {
        self.entry().is_interpolated
    }

    /// What `find` gave when this `question` was first asked of the node. Each of many nodes may ask the same about
    /// one that is around them all.
    pub fn find_once(self, question: &'static str, find: impl FnOnce() -> Option<Self>) -> Option<Self> {
        let known = self.source.answers.borrow().get(&(self.index, question)).copied();
        let answer = known.unwrap_or_else(|| {
            let answer = find().map(Self::id);
            self.source.answers.borrow_mut().insert((self.index, question), answer);
            answer
        });
        answer.map(|index| self.at(index))
    }

    /// [`Self::find_once`], for a yes or a no.
    pub fn ask_once(self, question: &'static str, holds: impl FnOnce() -> bool) -> bool {
        self.find_once(question, || holds().then_some(self)).is_some()
    }

    pub fn is_leaf(self) -> bool {
        self.end() == self.index + 1
    }

    /// Not a keyword or punctuation.
    pub fn is_named(self) -> bool {
        self.entry().named
    }
}
