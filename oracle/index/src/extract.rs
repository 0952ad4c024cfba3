//! Reads one file's facts, within limits that keep a hostile file from stalling or crashing the oracle.

use std::cell::RefCell;
use std::ops::ControlFlow;

use cdir_policies::RepoPath;
use tree_sitter::{Node, ParseOptions, Parser, Tree};

use crate::Facts;
use crate::language::Language;
use crate::nodes::line;

pub const LARGEST_FILE: u64 = 2 << 20;
/// A file whose lines are longer than this on average is minified or generated.
const LONGEST_MEAN_LINE: usize = 500;
/// Extractors may recurse, given the stack that [`on_deep_stack`] provides.
const DEEPEST: u32 = 1000;
/// The parser reports progress about every hundred steps. A count, unlike a clock, gives the same index every time.
const MOST_PROGRESS_REPORTS: usize = 200_000;
pub(crate) const STACK: usize = 64 << 20;

/// `None` for a file of no indexed language.
pub fn extract(path: &RepoPath, bytes: &[u8]) -> Option<Facts> {
    on_deep_stack(|| extract_here(path, bytes))
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).expect("a thread can be started");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(crate) fn extract_here(path: &RepoPath, bytes: &[u8]) -> Option<Facts> {
    let language = Language::of(path)?;
    let lines = bytes.iter().filter(|byte| **byte == b'\n').count() + 1;
    Some(match str::from_utf8(bytes) {
        _ if bytes.len() as u64 > LARGEST_FILE => Facts::skipped("larger than 2 MiB"),
        _ if bytes.len() > 10_000 && bytes.len() / lines > LONGEST_MEAN_LINE => Facts::skipped("minified"),
        Ok(source) if !source.contains('\0') => (language.extract)(path, source),
        _ => Facts::skipped("binary, or not UTF-8"),
    })
}

/// Parses `source` and lets `read` fill in the facts. The flaw is set if the tree has a syntax error.
pub(crate) fn parse(grammar: tree_sitter::Language, source: &str, read: impl FnOnce(Node, &mut Facts)) -> Facts {
    let Some(tree) = tree(&grammar, source) else { return Facts::skipped("too costly to parse") };
    let root = tree.root_node();
    if is_too_deep(root) {
        return Facts::skipped(format!("nested deeper than {DEEPEST}"));
    }
    let mut facts =
        Facts { flaw: first_error(root).map(|line| format!("syntax error at line {line}")), ..Facts::default() };
    read(root, &mut facts);
    facts
}

fn tree(grammar: &tree_sitter::Language, source: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar).expect("the grammars match the library's version");
        parser.reset();
        let mut reports = 0;
        let mut progress = |_: &_| {
            reports += 1;
            if reports > MOST_PROGRESS_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut |at, _| source.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
    })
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

fn first_error(root: Node) -> Option<u32> {
    let first_flawed_child = |node: &Node<'_>| node.children(&mut node.walk()).position(|child| child.has_error());
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(child) = first_flawed_child(&node).and_then(|index| node.children(&mut node.walk()).nth(index)) {
        node = child;
    }
    Some(line(node))
}
