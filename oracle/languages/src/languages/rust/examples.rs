//! The examples in doc comments, which Cargo runs as tests.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::embedded::Examples;

pub const EXAMPLES: Examples = Examples {
    mark: "```",
    examples: |documentation| {
        let squeezed = |code: &[u8]| {
            bstr::concat(code.fields_with(char::is_whitespace).filter(|word| !matches!(*word, b"///" | b"//!")))
        };
        documentation.split_str("```").skip(1).step_by(2).map(squeezed).collect()
    },
    inside: |children, source| {
        let is_opening = |node: &&Node| match node.kind() {
            "line_comment" => !is_doc(node, source, b"///"),
            kind => matches!(kind, "block_comment" | "inner_attribute_item" | "shebang"),
        };
        comments(&children[..children.iter().take_while(is_opening).count()], source, b"//!")
    },
    above: |nodes, source| {
        let (item, above) = nodes.split_last()?;
        Some(comments(above, source, b"///").unwrap_or(item.start_byte()..item.start_byte()))
    },
};

fn is_doc(node: &Node, source: &[u8], mark: &[u8]) -> bool {
    let text = &source[node.byte_range()];
    text.starts_with(mark) && !text.starts_with(b"////")
}

fn comments(nodes: &[Node], source: &[u8], mark: &[u8]) -> Option<Range<usize>> {
    let mut docs = nodes.iter().filter(|node| is_doc(node, source, mark));
    let first = docs.next()?;
    Some(first.start_byte()..docs.next_back().unwrap_or(first).end_byte())
}

#[cfg(test)]
mod tests {
    use crate::languages::testing::restore;

    #[test]
    fn a_changed_example_comes_back_and_changed_prose_stays() {
        let source = |prose, expected, result| {
            format!(
                "impl A {{\n/// {prose}\n/// ```\n/// assert_eq!(f(), {expected});\n/// ```\nfn f() {{ {result} }}\n}}"
            )
        };
        assert_eq!(restore("a.rs", &source("a", 1, 1), &source("b", 1, 2)), None);
        assert_eq!(restore("a.rs", &source("a", 1, 1), &source("a", 2, 2)), Some(source("a", 1, 2)));
    }

    #[test]
    fn a_banner_and_a_stray_inner_comment_are_not_documentation() {
        let source = |n| format!("//////\n//! ```{n}```\n/// ```{n}```\nfn f() {{}}\n");
        assert_eq!(restore("a.rs", &source(1), &(source(2) + "//! a\n")), Some(source(1) + "//! a\n"));
    }
}
