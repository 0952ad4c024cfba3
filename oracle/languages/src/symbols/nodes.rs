//! What every language's reader asks of a node of the syntax tree.

use std::cell::RefCell;
use std::num::NonZeroU16;

use tree_sitter::Node;

use crate::parser::Grammar;

/// The library looks a field's name up among all of the grammar's, which would take a sixth of the index's time.
pub fn field<'t>(node: Node<'t>, name: &'static str) -> Option<Node<'t>> {
    type Known = (Grammar, &'static str, Option<NonZeroU16>);
    thread_local!(static KNOWN: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) });
    let grammar = node.language();
    let id = KNOWN.with_borrow_mut(|known| match known.iter().find(|it| it.1 == name && it.0 == *grammar) {
        Some((.., id)) => *id,
        None => known.push_mut((grammar.clone(), name, grammar.field_id_for_name(name))).2,
    });
    node.child_by_field_id(id?.get())
}

/// The first child of this kind, which may be a keyword or punctuation.
pub fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// The named children that are not comments.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The [`parts`] of a field, which may be missing.
pub fn parts_of<'t>(node: Node<'t>, name: &'static str) -> Vec<Node<'t>> {
    field(node, name).map(parts).unwrap_or_default()
}

/// All children but comments, keywords and punctuation too.
pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")).collect()
}

/// A reader that walks a tree from the top.
pub trait Visitor {
    fn visit(&mut self, node: Node);

    /// Visits the named children.
    fn children(&mut self, node: Node) {
        // Counting from the first child each time beats setting up a cursor, unless there are many.
        match node.named_child_count() {
            few @ ..=3 => {
                (0..few as u32).filter_map(|index| node.named_child(index)).for_each(|child| self.visit(child))
            }
            _ => node.named_children(&mut node.walk()).for_each(|child| self.visit(child)),
        }
    }
}

pub fn line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

pub fn text<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The tokens of `node` in one spelling, whatever the formatting: no comments, no trailing commas, and none of the
/// subtrees that `skip` picks.
pub fn spelled(node: Node, source: &str, skip: impl Fn(Node) -> bool) -> String {
    spelled_together(&[node], source, skip)
}

/// As if `nodes` were all the children of one node.
pub fn spelled_together(nodes: &[Node], source: &str, skip: impl Fn(Node) -> bool) -> String {
    let mut result = String::new();
    nodes.iter().for_each(|node| spell(*node, source, &skip, &mut result));
    result.truncate(result.trim_end_matches([',', ';', ':', ' ']).len());
    result
}

fn spell(node: Node, source: &str, skip: impl Fn(Node) -> bool, result: &mut String) {
    let mut cursor = node.walk();
    let is_word = |character: char| character.is_alphanumeric() || "_$\"'`".contains(character);
    loop {
        let at = cursor.node();
        let kind = at.kind();
        let wanted = !kind.ends_with("comment") && !skip(at);
        let is_atom = kind.contains("string") || kind == "lifetime";
        if wanted && !is_atom && cursor.goto_first_child() {
            continue;
        }
        if wanted {
            let token = text(at, source);
            if matches!(token, ")" | "]" | "}" | ">") && result.ends_with(',') {
                result.pop();
            }
            let spaced = |token: &str| matches!(token, "=" | "->" | "=>" | "|" | "{");
            let after_mark = result.ends_with([',', ';', '=', '|'])
                || result.ends_with(':') && !result.ends_with("::")
                || result.ends_with("->")
                || result.ends_with("=>");
            let between_words =
                token.starts_with(is_word) && result.ends_with(|last| is_word(last) || ")]>".contains(last));
            if !result.is_empty() && !token.is_empty() && (after_mark || between_words || spaced(token)) {
                result.push(' ');
            }
            result.push_str(token);
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
