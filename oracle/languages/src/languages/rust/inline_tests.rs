//! Rust's tests live among the product code. This takes the work's out and splices the baseline's back.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use cdir_policies::RepoPath;
use tree_sitter::Node;

use super::{attributes, renamed_tests};
use crate::embedded::{self, InlineTests};
use crate::files::{ProjectFiles, stem};
use crate::parser::{self, PastLimit};

pub const INLINE_TESTS: InlineTests =
    InlineTests { mark: "test]", test_code, product_code, splice, is_test_file, renamed: renamed_tests::compare };

/// An item with its attributes.
pub struct Item {
    /// The modules and impls around it.
    container: String,
    pub name: String,
    pub kind: Kind,
    range: Range<usize>,
    for_tests: bool,
    /// It lies in another item that is only for tests.
    nested: bool,
    pub is_test: bool,
    /// Where an item can be added to it.
    end_of_body: Option<usize>,
    /// Empty for product code, and for a module or an impl with a body.
    pub tokens: Vec<Token>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Use,
    Module,
    Other,
}

pub struct Token {
    pub is_identifier: bool,
    pub range: Range<usize>,
}

/// In the order of the text, those in modules and impls too.
pub fn items(source: &str) -> Result<Vec<Item>, PastLimit> {
    let tree = parser::parse(&tree_sitter_rust::LANGUAGE.into(), source.as_bytes())?;
    let mut items = Vec::new();
    let mut pending = vec![(tree.root_node(), String::new(), false)];
    while let Some((list, container, nested)) = pending.pop() {
        let mut attributes: Vec<Node> = Vec::new();
        for node in list.named_children(&mut list.walk()) {
            match node.kind() {
                "attribute_item" => attributes.push(node),
                "line_comment" if source[node.byte_range()].starts_with("///") => attributes.push(node),
                "line_comment" | "block_comment" | "inner_attribute_item" | "empty_statement" => {}
                _ => {
                    let item = Item::new(source, node, &std::mem::take(&mut attributes), &container, nested);
                    pending.extend(body(node).map(|body| (body, item.path(), item.for_tests)));
                    items.push(item);
                }
            }
        }
    }
    items.sort_by_key(|item| item.range.start);
    Ok(items)
}

/// The items of a module or an impl.
fn body(item: Node) -> Option<Node> {
    if matches!(item.kind(), "mod_item" | "impl_item") { item.child_by_field_name("body") } else { None }
}

impl Item {
    fn new(source: &str, node: Node, attributes: &[Node], container: &str, nested: bool) -> Self {
        let texts = || attributes.iter().map(|node| &source[node.byte_range()]).filter(|text| text.starts_with('#'));
        let body = body(node);
        let is_test = texts().any(attributes::makes_test);
        let for_tests = nested || texts().any(|text| attributes::is_for_tests(text, node.kind()));
        let name = match (node.child_by_field_name("name"), body) {
            (Some(name), _) => source[name.byte_range()].into(),
            (None, Some(body)) => squeezed(&source[node.start_byte()..body.start_byte()]),
            (None, None) => String::new(),
        };
        let kind = match node.kind() {
            "use_declaration" => Kind::Use,
            "mod_item" => Kind::Module,
            _ => Kind::Other,
        };
        let parts = attributes.iter().copied().chain([node]);
        Self {
            container: container.into(),
            name,
            kind,
            range: attributes.first().unwrap_or(&node).start_byte()..node.end_byte(),
            for_tests,
            nested,
            is_test,
            // The closing brace, which is empty if the work left it out.
            end_of_body: body.and_then(|body| body.children(&mut body.walk()).last()).map(|brace| brace.start_byte()),
            tokens: if for_tests && body.is_none() { parts.flat_map(tokens).collect() } else { Vec::new() },
        }
    }

    /// The `container` of the items in it.
    fn path(&self) -> String {
        format!("{}/{}", self.container, self.name)
    }
}

/// All but comments and commas.
fn tokens(node: Node) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "line_comment" | "block_comment" | "," => {}
            kind if node.child_count() == 0 || kind.ends_with("_literal") => {
                tokens.push(Token { is_identifier: kind.ends_with("identifier"), range: node.byte_range() })
            }
            _ => pending.extend(node.children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev()),
        }
    }
    tokens
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn outermost(items: &[Item]) -> impl Iterator<Item = &Item> {
    items.iter().filter(|item| item.for_tests && !item.nested)
}

fn test_code(source: &str) -> String {
    outermost(&items(source).unwrap_or_default()).map(|item| &source[item.range.clone()]).collect()
}

pub fn product_code(source: &str) -> String {
    apply(source, removals(&items(source).unwrap_or_default()))
}

/// The edits that take all test code out.
fn removals(items: &[Item]) -> Vec<(Range<usize>, Vec<u8>)> {
    outermost(items).map(|item| (item.range.clone(), Vec::new())).collect()
}

fn apply(source: &str, edits: Vec<(Range<usize>, Vec<u8>)>) -> String {
    cdir_policies::text(&embedded::apply(source.as_bytes(), edits)).into_owned()
}

/// Whether the baseline compiles this whole file only for tests, as after `#[cfg(test)] mod tests;`.
fn is_test_file(baseline: &dyn ProjectFiles, path: &RepoPath) -> Result<bool> {
    let is_for_tests =
        |line: &str| line.starts_with("#![") && attributes::is_for_tests(line.split("//").next().unwrap_or(line), "");
    if baseline.text_of(path)?.lines().any(is_for_tests) {
        return Ok(true);
    }
    for module in [path.as_bytes()].into_iter().chain(path.ancestors()).map(RepoPath::new) {
        let (folder, name) = (module.parent(), stem(&module));
        let beside = RepoPath::new([folder.as_bytes(), b".rs"].concat());
        for parent in ["mod.rs", "lib.rs", "main.rs"].map(|file| folder.join(file)).into_iter().chain([beside]) {
            let source = baseline.text_of(&parent)?;
            let declared =
                if source.contains(&format!("mod {name};")) { items(&source).unwrap_or_default() } else { Vec::new() };
            let mut declared = declared.iter().filter(|item| item.kind == Kind::Module && item.name == name).peekable();
            if declared.peek().is_some() && declared.all(|item| item.for_tests) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// `after` with the tests of `before`. `None` if the work left them alone. A test whose module is gone is dropped.
fn splice(before: &str, after: &str) -> Result<Option<String>, PastLimit> {
    if !before.contains("test") && !after.contains("test") {
        return Ok(None);
    }
    let (old, new) = (items(before)?, items(after)?);
    let texts = |items, source: &str| {
        Vec::from_iter(outermost(items).map(|item| (item.container.clone(), source[item.range.clone()].to_owned())))
    };
    if texts(&old, before) == texts(&new, after) {
        return Ok(None);
    }
    let mut edits = removals(&new);
    // Of namesakes, the first counts.
    let (mut starts, mut ends) = (HashMap::new(), HashMap::from([(String::new(), Some(after.len()))]));
    for item in outermost(&new) {
        starts.entry((&item.container, &item.name, item.kind)).or_insert(item.range.start);
    }
    for item in new.iter().filter(|item| !item.for_tests) {
        ends.entry(item.path()).or_insert(item.end_of_body);
    }
    for item in outermost(&old) {
        // Where the work has the same item, since a macro must come before its uses.
        let same = starts.get(&(&item.container, &item.name, item.kind)).copied();
        if let Some(at) = same.or_else(|| *ends.get(&item.container)?) {
            edits.push((at..at, format!("\n{}\n", &before[item.range.clone()]).into()));
        }
    }
    Ok(Some(apply(after, edits)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn splice(before: &str, after: &str) -> Option<String> {
        super::splice(before, after).unwrap()
    }

    #[test]
    fn a_file_past_the_limits_is_not_taken_for_untouched() {
        let deep = format!("const A: u8 = {}1;", "!".repeat(2000));
        assert_eq!(super::splice(&source("f", 1, 1), &(source("f", 2, 2) + &deep)), Err(PastLimit::Depth));
    }

    fn source(function: &str, result: u8, expected: u8) -> String {
        format!(
            "fn {function}() -> u8 {{ {result} }}\n#[cfg(test)]\nmod tests {{ #[test] fn t() {{ assert_eq!(super::{function}(), {expected}); }} }}\n"
        )
    }

    #[test]
    fn the_baselines_tests_come_back_around_the_works_code() {
        assert_eq!(splice(&source("f", 1, 1), &source("f", 2, 1)), None);
        let spliced = splice(&source("f", 1, 1), &source("f", 2, 2)).unwrap();
        assert_eq!(squeezed(&spliced), squeezed(&source("f", 2, 1)));
        let nested =
            splice("mod a { #[cfg(all(unix, test))] fn h() {} }", "mod a { fn f() {} } #[tokio::test] async fn n() {}");
        assert_eq!(squeezed(&nested.unwrap()), "moda{fnf(){}#[cfg(all(unix,test))]fnh(){}}");
    }

    #[test]
    fn a_module_that_the_work_left_open_gets_its_tests_back() {
        for end in ["#[test] fn new() {}", "const A: u8 = 1; // é"] {
            let spliced = splice("mod a { #[test] fn old() {} }", &format!("mod a {{ {end}"));
            assert!(spliced.is_some_and(|spliced| !spliced.contains("new")), "{end}");
        }
    }

    #[test]
    fn code_that_is_left_out_of_tests_is_product() {
        for attribute in ["not(test)", "any(test, unix)", "all(unix, not(test))", "feature = \"test\""] {
            assert_eq!(test_code(&format!("#[cfg({attribute})] fn f() {{}}")), "", "{attribute}");
        }
    }
}
