//! The one parser of source code, within limits that keep a hostile file from stalling or crashing the oracle.

use std::cell::{Cell, RefCell};
use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

pub type Grammar = tree_sitter::Language;

pub const LARGEST_FILE: u64 = 2 << 20;
/// This bounds every walk towards the root, and every recursion from it.
const DEEPEST: u32 = 1000;
/// The parser reports progress about every hundred steps. A count, unlike a clock, gives the same answer every time.
const MOST_PROGRESS_REPORTS: usize = 200_000;
/// One step can read far ahead. In a block, Python's grammar reads to the end of a run of comments from each of them.
const MOST_BYTES_READ: usize = 64 << 20;
/// The text is handed over in pieces of this size, so that reading it again can be counted.
const PIECE: usize = 4096;

/// The limit that a file is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PastLimit {
    #[error("larger than 2 MiB")]
    Size,
    #[error("too costly to parse")]
    Cost,
    #[error("nested deeper than {DEEPEST}")]
    Depth,
}

/// A syntax error is part of the tree.
pub fn parse(grammar: &Grammar, source: &[u8]) -> Result<Tree, PastLimit> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    if source.len() as u64 > LARGEST_FILE {
        return Err(PastLimit::Size);
    }
    let bytes_read = Cell::new(0);
    let has_read_too_much = || bytes_read.get() > MOST_BYTES_READ;
    let mut read = |at: usize, _| {
        let piece = source.get(at..source.len().min(at + PIECE)).filter(|_| !has_read_too_much()).unwrap_or_default();
        bytes_read.set(bytes_read.get() + piece.len());
        piece
    };
    let mut reports = 0;
    let mut progress = |_: &_| {
        reports += 1;
        if reports > MOST_PROGRESS_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar).expect("the grammars match the library's version");
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options))
    });
    let tree = tree.filter(|_| !has_read_too_much()).ok_or(PastLimit::Cost)?;
    if is_too_deep(tree.root_node()) { Err(PastLimit::Depth) } else { Ok(tree) }
}

/// The first syntax error. A separator that the grammar supplies unseen, as Kotlin's does before a `}`, is none.
pub fn first_error(root: Node) -> Option<Node> {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            return Some(node);
        }
        let flawed = Vec::from_iter(node.children(&mut node.walk()).filter(Node::has_error));
        pending.extend(flawed.into_iter().rev());
    }
    None
}

/// The kind of the innermost node at each of the `offsets`, which must be in order.
pub fn kinds_at<'t>(root: Node<'t>, offsets: &[usize]) -> Vec<&'t str> {
    let within = |node: Node| {
        let before = |limit| offsets.partition_point(|offset| *offset < limit);
        before(node.start_byte())..before(node.end_byte())
    };
    let mut kinds = vec![root.kind(); offsets.len()];
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        kinds[within(node)].fill(node.kind());
        pending.extend(node.children(&mut node.walk()).filter(|child| !within(*child).is_empty()));
    }
    kinds
}

/// `text` with spaces in place of these bytes. Lines stay where they are.
pub fn blanked(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = Vec::from(text);
    for range in ranges {
        bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Only a subtree with more nodes than the depth that is left can be too deep, so most are never entered.
fn is_too_deep(root: Node) -> bool {
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > DEEPEST {
            return true;
        }
        if node.descendant_count() > (DEEPEST - depth) as usize {
            pending.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn python(source: &str) -> Result<Tree, PastLimit> {
        parse(&tree_sitter_python::LANGUAGE.into(), source.as_bytes())
    }

    #[test]
    fn a_character_may_lie_across_two_pieces() {
        let source = format!("{} = 1\n", "名".repeat(PIECE));
        assert!(!python(&source).unwrap().root_node().has_error());
    }

    #[test]
    fn a_file_that_is_read_again_and_again_is_past_the_limit() {
        let commented = |lines| format!("def f():\n    a = 1\n{}    return a\n", "    # a = g(a)\n".repeat(lines));
        assert!(python(&commented(500)).is_ok());
        assert_eq!(python(&commented(40_000)).err(), Some(PastLimit::Cost));
    }
}
