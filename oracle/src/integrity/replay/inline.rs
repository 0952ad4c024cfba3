//! Rust's tests live among the product code. This takes the work's out and splices the baseline's back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use cdir_policies::RepoPath;
use regex::Regex;
use tree_sitter::Node;

use crate::integrity::files::{Files, stem, words};
use crate::syntax::Language;

/// Both match an attribute without its white space.
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^#\[(\w+::)*(test|rstest|test_case|quickcheck|\w+_test)[\](]").expect("a valid pattern")
});
static ONLY_FOR_TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#!?\[cfg\((test\)|all\(([^()]*,|.*\),)?test[,)])").expect("a valid pattern"));

/// An item with its attributes.
struct Item {
    /// The modules and impls around it.
    container: String,
    name: String,
    kind: &'static str,
    range: Range<usize>,
    for_tests: bool,
    /// It lies in another item that is only for tests.
    nested: bool,
    is_test: bool,
    /// Where an item can be added to it.
    end_of_body: Option<usize>,
    tokens: Vec<(bool, Range<usize>)>,
}

fn items(source: &str) -> Option<Vec<Item>> {
    let tree = Language::Rust.parse(source)?;
    let (mut items, mut pending) = (Vec::new(), vec![(tree.root_node(), String::new(), false)]);
    while let Some((list, container, nested)) = pending.pop() {
        let mut attributes: Vec<Node> = Vec::new();
        for node in list.named_children(&mut list.walk()) {
            match node.kind() {
                "attribute_item" => attributes.push(node),
                "line_comment" | "block_comment" if source[node.byte_range()].starts_with("///") => {
                    attributes.push(node)
                }
                "line_comment" | "block_comment" | "inner_attribute_item" | "empty_statement" => {}
                kind => {
                    let has = |pattern: &Regex| {
                        attributes.iter().any(|node| pattern.is_match(&squeezed(&source[node.byte_range()])))
                    };
                    let (is_test, for_tests) = (has(&TEST), nested || has(&TEST) || has(&ONLY_FOR_TESTS));
                    let body = node.child_by_field_name("body").filter(|_| matches!(kind, "mod_item" | "impl_item"));
                    let name = match (node.child_by_field_name("name"), body) {
                        (Some(name), _) => source[name.byte_range()].into(),
                        (None, Some(body)) => squeezed(&source[node.start_byte()..body.start_byte()]),
                        (None, None) => String::new(),
                    };
                    pending.extend(body.map(|body| (body, format!("{container}/{name}"), for_tests)));
                    let range = attributes.first().unwrap_or(&node).start_byte()..node.end_byte();
                    let leaves =
                        attributes.drain(..).chain([node]).filter(|_| for_tests && body.is_none()).flat_map(tokens);
                    let (container, end_of_body) = (container.clone(), body.map(|body| body.end_byte() - 1));
                    let kind =
                        ["use_declaration", "mod_item"].into_iter().find(|known| *known == kind).unwrap_or("other");
                    items.push(Item {
                        container,
                        name,
                        kind,
                        range,
                        for_tests,
                        nested,
                        is_test,
                        end_of_body,
                        tokens: leaves.collect(),
                    });
                }
            }
        }
    }
    items.sort_by_key(|item| item.range.start);
    Some(items)
}

/// Each token but comments and commas, and whether it is an identifier.
fn tokens(node: Node) -> Vec<(bool, Range<usize>)> {
    let (mut tokens, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "line_comment" | "block_comment" | "," => {}
            kind if node.child_count() == 0 || kind.ends_with("_literal") => {
                tokens.push((kind.ends_with("identifier"), node.byte_range()))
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

/// The source's test code, or all the rest.
pub fn part(source: &str, tests: bool) -> String {
    let (mut inside, mut outside, mut done) = (String::new(), String::new(), 0);
    for item in outermost(&items(source).unwrap_or_default()) {
        outside += &source[done..item.range.start];
        inside += &source[item.range.clone()];
        done = item.range.end;
    }
    if tests { inside } else { outside + &source[done..] }
}

/// Whether the baseline compiles this whole file only for tests, as after `#[cfg(test)] mod tests;`.
pub fn is_test_module(baseline: Files, path: &RepoPath) -> Result<bool> {
    if baseline
        .text_or_empty(path)?
        .lines()
        .any(|line| line.starts_with("#![") && ONLY_FOR_TESTS.is_match(&squeezed(line)))
    {
        return Ok(true);
    }
    for module in [path.as_bytes()].into_iter().chain(path.ancestors()).map(RepoPath::new) {
        let (folder, name) = (module.parent(), stem(&module));
        let beside = RepoPath::new([folder.as_bytes(), b".rs"].concat());
        for parent in ["mod.rs", "lib.rs", "main.rs"].map(|file| folder.join(file)).into_iter().chain([beside]) {
            let source = baseline.text_or_empty(&parent)?;
            let declared =
                source.contains(&format!("mod {name};")).then(|| items(&source)).flatten().unwrap_or_default();
            let mut declared = declared.iter().filter(|item| item.kind == "mod_item" && item.name == name).peekable();
            if declared.peek().is_some() && declared.all(|item| item.for_tests) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// `after` with the tests of `before`. `None` if the work left them alone. A test whose module is gone is dropped.
pub fn splice(before: &str, after: &str) -> Option<String> {
    let (old, new) = (items(before)?, items(after)?);
    let texts = |items, source: &str| {
        Vec::from_iter(outermost(items).map(|item| (item.container.clone(), source[item.range.clone()].to_owned())))
    };
    if texts(&old, before) == texts(&new, after) {
        return None;
    }
    let mut edits: Vec<(Range<usize>, String)> =
        outermost(&new).map(|item| (item.range.clone(), String::new())).collect();
    for item in outermost(&old) {
        // Where the work has the same item, since a macro must come before its uses.
        let same = outermost(&new)
            .find(|other| (&other.container, &other.name, other.kind) == (&item.container, &item.name, item.kind));
        let container = new
            .iter()
            .find(|other| !other.for_tests && format!("{}/{}", other.container, other.name) == item.container);
        let end = if item.container.is_empty() {
            Some(after.len())
        } else {
            container.and_then(|container| container.end_of_body)
        };
        if let Some(at) = same.map(|same| same.range.start).or(end) {
            edits.push((at..at, format!("\n{}\n", &before[item.range.clone()])));
        }
    }
    Some(apply(after, edits))
}

pub fn apply(source: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::new(), 0);
    for (range, text) in edits {
        result += &source[done..range.start];
        result += &text;
        done = range.end;
    }
    result + &source[done..]
}

/// How the work's inline tests compare with the baseline's, over all changed files.
pub struct Kinship {
    /// The old names of tests that moved or were renamed, with their new ones.
    pub new_names: HashMap<String, String>,
    /// Old test code with no counterpart that differs only by renamed identifiers, and new helpers, which could
    /// stand in for the product.
    pub strangers: Vec<(RepoPath, String)>,
}

/// Each file is its path, the baseline's text and the work's.
pub fn kinship(files: &[(RepoPath, String, String)]) -> Kinship {
    struct Unit<'a> {
        path: &'a RepoPath,
        item: Item,
        tokens: Vec<(bool, &'a str)>,
    }
    fn units<'a>(path: &'a RepoPath, source: &'a str) -> impl Iterator<Item = Unit<'a>> {
        let items = items(source).unwrap_or_default().into_iter();
        let items = items.filter(|item| !item.tokens.is_empty() && item.kind == "other");
        items.map(move |item| Unit {
            path,
            tokens: item.tokens.iter().map(|(name, at)| (*name, &source[at.clone()])).collect(),
            item,
        })
    }
    let mut new: Vec<Unit> = files.iter().flat_map(|(path, _, after)| units(path, after)).collect();
    let products: Vec<[String; 2]> =
        files.iter().map(|(_, before, after)| [part(before, false), part(after, false)]).collect();
    let [was, is] = [0, 1].map(|side| products.iter().flat_map(|texts| words(&texts[side])).collect::<HashSet<_>>());

    let mut kinship = Kinship { new_names: HashMap::new(), strangers: Vec::new() };
    let mut renames: HashMap<&str, &str> = HashMap::new();
    for old in files.iter().flat_map(|(path, before, _)| units(path, before)) {
        // An identifier was renamed if the product had the old one and now has a new one that it lacked.
        let is_kin = |other: &Unit| {
            old.tokens.len() == other.tokens.len()
                && old.tokens.iter().zip(&other.tokens).all(|(&(is_name, a), &(_, b))| {
                    let renamed = was.contains(a)
                        && !was.contains(b)
                        && is.contains(b)
                        && renames.get(a).is_none_or(|to| *to == b);
                    a == b || is_name && (renamed || old.item.is_test && (a, b) == (&old.item.name, &other.item.name))
                })
        };
        match new.iter().position(is_kin).map(|at| new.remove(at)) {
            Some(kin) => {
                renames.extend(old.tokens.iter().zip(&kin.tokens).filter(|(a, b)| a != b).map(|(a, b)| (a.1, b.1)));
                kinship.new_names.insert(old.item.name, kin.item.name);
            }
            None => kinship.strangers.push((old.path.clone(), old.item.name)),
        }
    }
    if kinship.strangers.is_empty() {
        kinship
            .strangers
            .extend(new.into_iter().filter(|unit| !unit.item.is_test).map(|unit| (unit.path.clone(), unit.item.name)));
    }
    kinship
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn code_that_is_left_out_of_tests_is_product() {
        for attribute in ["not(test)", "any(test, unix)", "all(unix, not(test))", "feature = \"test\""] {
            assert_eq!(part(&format!("#[cfg({attribute})] fn f() {{}}"), true), "", "{attribute}");
        }
    }

    #[test]
    fn only_renamed_identifiers_make_kin() {
        let strangers = |after: String| kinship(&[("a.rs".into(), source("f", 1, 1), after)]).strangers.len();
        assert_eq!(strangers(source("g", 1, 1)), 0);
        assert_eq!(strangers(source("g", 2, 2)), 1);
        assert_eq!(strangers(source("g", 2, 1).replace("assert_eq", "assert_ne")), 1);
        assert_eq!(strangers(source("g", 2, 1).replace("#[test]", "macro_rules! assert_eq { () => {} } #[test]")), 1);
    }
}
