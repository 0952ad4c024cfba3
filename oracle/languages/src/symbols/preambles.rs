//! Finds the comments, attributes and decorators that stand directly above a declaration.
//!
//! A node finds its siblings only by a search from the root, so this is one walk for all of a file's declarations.

use std::collections::HashMap;

use tree_sitter::Node;

use super::Facts;

/// Widens the bytes of each symbol, and of each import that asked for it, to take them in.
pub fn add(root: Node, facts: &mut Facts) {
    let symbols = facts.symbols.iter_mut().filter_map(|symbol| Some((symbol.node.take()?, &mut symbol.bytes)));
    let imports = facts.commented_imports.iter_mut().map(|(node, bytes)| (*node, bytes));
    let declarations = Vec::from_iter(symbols.chain(imports));
    let starts = starts(root, declarations.iter().map(|(node, bytes)| (bytes.start, *node)).collect());
    for (node, bytes) in declarations {
        bytes.start = starts.get(&node).copied().unwrap_or(bytes.start);
    }
    facts.import_statements.extend(facts.commented_imports.drain(..).map(|(_, bytes)| bytes));
}

/// Where a node's preamble starts, by the node's id. Each of the `wanted` is a node's own start and its id.
fn starts(root: Node, mut wanted: Vec<(usize, usize)>) -> HashMap<usize, usize> {
    wanted.sort_unstable();
    let holds_wanted = |node: Node| {
        let from_here = &wanted[wanted.partition_point(|(start, _)| *start < node.start_byte())..];
        from_here.iter().take_while(|(start, _)| *start < node.end_byte()).any(|(_, id)| *id != node.id())
    };
    let mut starts = HashMap::new();
    let mut cursor = root.walk();
    let mut pending = vec![root];
    while let Some(parent) = pending.pop() {
        // The last child, and where it starts with its own preamble.
        let mut last: Option<(Node, usize)> = None;
        for node in parent.children(&mut cursor) {
            let start = last.filter(|(above, _)| belongs_to(*above, node)).map(|(_, start)| start);
            starts.extend(start.map(|start| (node.id(), start)));
            last = Some((node, start.unwrap_or(node.start_byte())));
            if holds_wanted(node) {
                pending.push(node);
            }
        }
    }
    starts
}

fn belongs_to(above: Node, node: Node) -> bool {
    let kind = above.kind();
    matches!(kind, "attribute_item" | "decorator")
        || kind.ends_with("comment") && above.end_position().row + 1 >= node.start_position().row
}
