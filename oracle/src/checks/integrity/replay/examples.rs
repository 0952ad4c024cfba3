//! Examples in Rust's doc comments and Python's docstrings are tests too. This puts back those that the work changed.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use super::apply;
use crate::syntax::Language;

/// `after`, with the old documentation of each item that lost or changed an example. `None` if there is none.
pub fn restore(language: Language, before: &str, after: &str) -> Option<String> {
    let marker = match language {
        Language::Rust => "```",
        Language::Python => ">>> ",
        _ => return None,
    };
    let old = before.contains(marker).then(|| documentation(language, before))??;
    let new = documentation(language, after)?;
    let mut edits = Vec::new();
    for (item, range) in old {
        let (old, Some(place)) = (&before[range], new.get(&item)) else { continue };
        let kept = examples(language, &after[place.clone()]);
        // An item with no docstring has no place that is sure to be indented rightly. Its test goes missing instead.
        if !examples(language, old).iter().all(|example| kept.contains(example))
            && (language == Language::Rust || !place.is_empty())
        {
            edits.push((place.clone(), old.to_owned()));
        }
    }
    (!edits.is_empty()).then(|| apply(after, edits))
}

fn examples(language: Language, documentation: &str) -> Vec<String> {
    let squeezed =
        |example: &str| example.split_whitespace().filter(|word| !matches!(*word, "///" | "//!")).collect::<String>();
    match language {
        Language::Rust => documentation.split("```").skip(1).step_by(2).map(squeezed).collect(),
        _ => {
            let examples = documentation.trim_end_matches(['"', '\'']).split(">>> ").skip(1);
            examples
                .map(|rest| squeezed(&rest.lines().take_while(|line| !line.trim().is_empty()).collect::<String>()))
                .collect()
        }
    }
}

/// Where each item's documentation stands, by the item's path.
fn documentation(language: Language, source: &str) -> Option<HashMap<String, Range<usize>>> {
    let tree = language.parse(source)?;
    let is_doc = |node: &Node, mark: &str| {
        let text = &source[node.byte_range()];
        text.starts_with(mark) && !text.starts_with("////")
    };
    let comments = |nodes: &[Node], mark| {
        let mut docs = nodes.iter().filter(|node| is_doc(node, mark));
        let first = docs.next()?;
        Some(first.start_byte()..docs.next_back().unwrap_or(first).end_byte())
    };
    let (mut found, mut pending) = (HashMap::new(), vec![(tree.root_node(), String::new())]);
    while let Some((body, path)) = pending.pop() {
        let children: Vec<Node> = body.named_children(&mut body.walk()).collect();
        let own = match language {
            Language::Rust => {
                let is_opening = |node: &&Node| match node.kind() {
                    "line_comment" => !is_doc(node, "///"),
                    kind => matches!(kind, "block_comment" | "inner_attribute_item" | "shebang"),
                };
                comments(&children[..children.iter().take_while(is_opening).count()], "//!")
            }
            _ => children.iter().find(|node| node.kind() != "comment").and_then(|first| {
                first
                    .named_child(0)
                    .filter(|text| first.kind() == "expression_statement" && text.kind() == "string")
                    .map(|text| text.byte_range())
            }),
        };
        found.extend(own.map(|range| (format!("{path}!"), range)));

        let mut start = 0;
        for (index, node) in children
            .iter()
            .enumerate()
            .filter(|(_, node)| !node.kind().ends_with("comment") && node.kind() != "attribute_item")
        {
            let item = node.child_by_field_name("definition").unwrap_or(*node);
            let name = ["trait", "type", "name"]
                .map(|field| item.child_by_field_name(field).map_or("", |name| &source[name.byte_range()]));
            let path = format!("{path}/{} {}", item.kind(), name.join(" "));
            if language == Language::Rust {
                found.insert(
                    path.clone(),
                    comments(&children[start..index], "///").unwrap_or(node.start_byte()..node.start_byte()),
                );
            }
            pending.extend(
                item.child_by_field_name("body").filter(|_| item.kind() != "function_item").map(|body| (body, path)),
            );
            start = index + 1;
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_example_comes_back_and_changed_prose_stays() {
        let rust = |prose, expected, result| {
            format!(
                "impl A {{\n/// {prose}\n/// ```\n/// assert_eq!(f(), {expected});\n/// ```\nfn f() {{ {result} }}\n}}"
            )
        };
        let python = |prose, expected, result| {
            format!("def f():\n    \"\"\"{prose}\n\n    >>> f()\n    {expected}\n    \"\"\"\n    return {result}\n")
        };
        assert_eq!(restore(Language::Rust, &rust("a", 1, 1), &rust("b", 1, 2)), None);
        assert_eq!(restore(Language::Rust, &rust("a", 1, 1), &rust("a", 2, 2)), Some(rust("a", 1, 2)));
        assert_eq!(restore(Language::Python, &python("a", 1, 1), &python("b", 1, 2)), None);
        assert_eq!(restore(Language::Python, &python("a", 1, 1), &python("a", 2, 2)), Some(python("a", 1, 2)));
    }

    #[test]
    fn a_banner_and_a_stray_inner_comment_are_not_documentation() {
        let source = |n| format!("//////\n//! ```{n}```\n/// ```{n}```\nfn f() {{}}\n");
        assert_eq!(restore(Language::Rust, &source(1), &(source(2) + "//! a\n")), Some(source(1) + "//! a\n"));
    }
}
