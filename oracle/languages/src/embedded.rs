//! Tests that live among product code: inline tests, and examples in documentation. The replay puts the baseline's back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;
use tree_sitter::Node;

use crate::files::ProjectFiles;
use crate::parser::{self, Grammar, PastLimit};

/// A changed file's path, and its text before and after.
pub type Changed<'a> = (&'a RepoPath, [&'a str; 2]);

pub struct InlineTests {
    /// A file without this text holds no test.
    pub mark: &'static str,
    pub test_code: fn(&str) -> String,
    pub product_code: fn(&str) -> String,
    /// The second text with the tests of the first. `None` if it has them already.
    pub splice: fn(&str, &str) -> Result<Option<String>, PastLimit>,
    /// Whether this whole file is compiled only for tests.
    pub is_test_file: fn(&dyn ProjectFiles, &RepoPath) -> Result<bool>,
    /// Compares all changed files at once, since a test may have moved.
    pub renamed: fn(&[Changed]) -> RenamedTests,
}

/// Whether the work's inline tests are the baseline's, but for identifiers that the product renamed.
#[derive(Default)]
pub struct RenamedTests {
    /// The old names of tests that moved or were renamed, with their new ones.
    pub new_names: HashMap<String, String>,
    /// Old test code with no counterpart that differs only by renamed identifiers, and new helpers, which could
    /// stand in for the product.
    pub unmatched: Vec<(RepoPath, String)>,
}

/// Documentation is read as bytes, so that a file in another encoding keeps it.
pub struct Examples {
    /// A file without this text holds no example.
    pub mark: &'static str,
    /// The examples in a piece of documentation, each without its layout.
    pub(crate) examples: fn(&[u8]) -> Vec<Vec<u8>>,
    /// The documentation with which a file or a body opens, given its children.
    pub(crate) inside: fn(&[Node], &[u8]) -> Option<Range<usize>>,
    /// Where the documentation of an item stands or would stand, given the nodes above it and then the item.
    pub(crate) above: fn(&[Node], &[u8]) -> Option<Range<usize>>,
}

impl Examples {
    /// `after`, with the old documentation of each item that lost or changed an example. `None` if there is none.
    pub fn restore(&self, grammar: &Grammar, before: &[u8], after: &[u8]) -> Result<Option<Vec<u8>>, PastLimit> {
        if !before.contains_str(self.mark) {
            return Ok(None);
        }
        let new = self.documentation(grammar, after)?;
        let mut edits = Vec::new();
        for (item, old) in self.documentation(grammar, before)? {
            let Some(place) = new.get(&item) else { continue };
            let kept = HashSet::<Vec<u8>>::from_iter((self.examples)(&after[place.clone()]));
            if !(self.examples)(&before[old.clone()]).iter().all(|example| kept.contains(example)) {
                edits.push((place.clone(), before[old].to_vec()));
            }
        }
        Ok((!edits.is_empty()).then(|| apply(after, edits)))
    }

    /// Where each item's documentation stands, by the item's path.
    fn documentation(&self, grammar: &Grammar, source: &[u8]) -> Result<HashMap<String, Range<usize>>, PastLimit> {
        let tree = parser::parse(grammar, source)?;
        let mut found = HashMap::new();
        let mut pending = vec![(tree.root_node(), String::new())];
        while let Some((body, path)) = pending.pop() {
            let children: Vec<Node> = body.named_children(&mut body.walk()).collect();
            found.extend((self.inside)(&children, source).map(|range| (format!("{path}!"), range)));
            let is_item = |node: &Node| !node.kind().ends_with("comment") && node.kind() != "attribute_item";
            for nodes in children.split_inclusive(is_item) {
                let Some(node) = nodes.last().filter(|node| is_item(node)) else { continue };
                let item = node.child_by_field_name("definition").unwrap_or(*node);
                let name = ["trait", "type", "name"]
                    .map(|field| item.child_by_field_name(field).map(|name| source[name.byte_range()].as_bstr()));
                let path = format!("{path}/{} {name:?}", item.kind());
                found.extend((self.above)(nodes, source).map(|range| (path.clone(), range)));
                if item.kind() != "function_item" {
                    pending.extend(item.child_by_field_name("body").map(|body| (body, path)));
                }
            }
        }
        Ok(found)
    }
}

/// `source` with each range replaced by its bytes. The ranges must not overlap.
pub(crate) fn apply(source: &[u8], mut edits: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = Vec::new();
    let mut done = 0;
    for (range, bytes) in edits {
        result.extend(&source[done..range.start]);
        result.extend(bytes);
        done = range.end;
    }
    result.extend(&source[done..]);
    result
}
