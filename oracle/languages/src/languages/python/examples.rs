//! The examples in docstrings, which doctest runs.

use bstr::ByteSlice;

use crate::embedded::Examples;

pub const EXAMPLES: Examples = Examples {
    mark: ">>> ",
    examples: |docstring| {
        let example = |rest: &[u8]| {
            let lines = rest.lines().take_while(|line| !line.trim_ascii().is_empty());
            bstr::concat(lines.flat_map(|line| line.fields_with(char::is_whitespace)))
        };
        docstring.trim_end_with(|c| c == '"' || c == '\'').split_str(">>> ").skip(1).map(example).collect()
    },
    inside: |children, _| {
        let first = children.iter().find(|node| node.kind() != "comment")?;
        let text = first.named_child(0)?;
        (first.kind() == "expression_statement" && text.kind() == "string").then(|| text.byte_range())
    },
    // An item with no docstring has no place that is sure to be indented rightly. Its test goes missing instead.
    above: |_, _| None,
};

#[cfg(test)]
mod tests {
    use crate::languages::testing::restore;

    #[test]
    fn a_changed_example_comes_back_and_changed_prose_stays() {
        let source = |prose, expected, result| {
            format!("def f():\n    \"\"\"{prose}\n\n    >>> f()\n    {expected}\n    \"\"\"\n    return {result}\n")
        };
        assert_eq!(restore("a.py", &source("a", 1, 1), &source("b", 1, 2)), None);
        assert_eq!(restore("a.py", &source("a", 1, 1), &source("a", 2, 2)), Some(source("a", 1, 2)));
    }
}
