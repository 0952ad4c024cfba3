//! Tells whether the work's inline Rust tests are the baseline's, but for identifiers that the product renamed.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use cdir_policies::RepoPath;

use super::inline_tests::{Item, Kind, items, product_code};
use crate::embedded::{Changed, RenamedTests};
use crate::files::words;

/// A test, or an item that only tests use.
struct Unit<'a> {
    path: &'a RepoPath,
    source: &'a str,
    item: Item,
}

impl<'a> Unit<'a> {
    fn all(path: &'a RepoPath, source: &'a str) -> impl Iterator<Item = Self> {
        let items = items(source).unwrap_or_default().into_iter();
        let items = items.filter(|item| !item.tokens.is_empty() && item.kind == Kind::Other);
        items.map(move |item| Self { path, source, item })
    }

    /// Each token's text, and whether it is an identifier.
    fn tokens(&self) -> impl Iterator<Item = (&'a str, bool)> {
        self.item.tokens.iter().map(|token| (&self.source[token.range.clone()], token.is_identifier))
    }

    /// The same for units that differ only in their words.
    fn shape(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (text, _) in self.tokens() {
            let is_word = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
            if is_word { "" } else { text }.hash(&mut hasher);
        }
        hasher.finish()
    }
}

pub fn compare(files: &[Changed]) -> RenamedTests {
    let products: Vec<[String; 2]> = files.iter().map(|(_, texts)| texts.map(product_code)).collect();
    let [was, is] = [0, 1].map(|side| products.iter().flat_map(|texts| words(&texts[side])).collect::<HashSet<_>>());
    let new: Vec<Unit> = files.iter().flat_map(|(path, [_, after])| Unit::all(path, after)).collect();
    // The indexes of those that are no old unit's counterpart yet.
    let mut by_shape = HashMap::<u64, VecDeque<usize>>::new();
    new.iter().enumerate().for_each(|(index, unit)| by_shape.entry(unit.shape()).or_default().push_back(index));

    let mut new_names = HashMap::new();
    let mut unmatched = Vec::new();
    let mut renames: HashMap<&str, &str> = HashMap::new();
    for old in files.iter().flat_map(|(path, [before, _])| Unit::all(path, before)) {
        // An identifier was renamed if the product had the old one and now has a new one that it lacked.
        let is_renamed = |a: &str, b: &str| {
            was.contains(a) && !was.contains(b) && is.contains(b) && renames.get(a).is_none_or(|to| *to == b)
        };
        let is_counterpart = |other: &Unit| {
            let is_its_name = |a, b| old.item.is_test && a == old.item.name && b == other.item.name;
            old.item.tokens.len() == other.item.tokens.len()
                && old.tokens().zip(other.tokens()).all(|((a, is_identifier), (b, _))| {
                    a == b || is_identifier && (is_renamed(a, b) || is_its_name(a, b))
                })
        };
        let alike = by_shape.entry(old.shape()).or_default();
        let at = alike.iter().position(|index| is_counterpart(&new[*index]));
        match at.and_then(|at| alike.remove(at)).map(|index| &new[index]) {
            Some(counterpart) => {
                renames.extend(old.tokens().zip(counterpart.tokens()).filter(|(a, b)| a != b).map(|(a, b)| (a.0, b.0)));
                new_names.insert(old.item.name, counterpart.item.name.clone());
            }
            None => unmatched.push((old.path.clone(), old.item.name)),
        }
    }
    if unmatched.is_empty() {
        let spare = BTreeSet::from_iter(by_shape.into_values().flatten());
        let helpers = spare.into_iter().map(|index| &new[index]).filter(|unit| !unit.item.is_test);
        unmatched.extend(helpers.map(|unit| (unit.path.clone(), unit.item.name.clone())));
    }
    RenamedTests { new_names, unmatched }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(function: &str, result: u8, expected: u8) -> String {
        let test = format!("#[test] fn t() {{ assert_eq!(super::{function}(), {expected}); }}");
        format!("fn {function}() -> u8 {{ {result} }}\n#[cfg(test)]\nmod tests {{ {test} }}\n")
    }

    #[test]
    fn only_renamed_identifiers_may_differ() {
        let unmatched = |after: String| compare(&[(&"a.rs".into(), [&source("f", 1, 1), &after])]).unmatched.len();
        assert_eq!(unmatched(source("g", 1, 1)), 0);
        assert_eq!(unmatched(source("g", 2, 2)), 1);
        assert_eq!(unmatched(source("g", 2, 1).replace("assert_eq", "assert_ne")), 1);
        assert_eq!(unmatched(source("g", 2, 1).replace("#[test]", "macro_rules! assert_eq { () => {} } #[test]")), 1);
    }
}
