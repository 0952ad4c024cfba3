//! Tells whether the work's inline Rust tests are the baseline's, but for identifiers that the product renamed.

use std::collections::{HashMap, HashSet};

use cdir_policies::RepoPath;

use super::inline::{Item, Kind, items, product_code};
use crate::checks::integrity::files::words;
use crate::checks::review::{Edit, Role};
use crate::syntax::Language;

pub struct Kinship {
    /// The old names of tests that moved or were renamed, with their new ones.
    pub new_names: HashMap<String, String>,
    /// Old test code with no counterpart that differs only by renamed identifiers, and new helpers, which could
    /// stand in for the product.
    pub strangers: Vec<(RepoPath, String)>,
}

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
}

impl Kinship {
    /// Compares all changed files at once, since a test may have moved.
    pub fn of(edits: &[Edit]) -> Self {
        let is_rust = |edit: &&Edit| edit.role == Role::Product && Language::of(&edit.path) == Some(Language::Rust);
        let files: Vec<_> = edits.iter().filter(is_rust).map(|edit| (&edit.path, edit.texts())).collect();
        let products: Vec<[String; 2]> = files.iter().map(|(_, texts)| texts.map(product_code)).collect();
        let [was, is] =
            [0, 1].map(|side| products.iter().flat_map(|texts| words(&texts[side])).collect::<HashSet<_>>());
        let mut new: Vec<Unit> = files.iter().flat_map(|(path, [_, after])| Unit::all(path, after)).collect();

        let (mut new_names, mut strangers) = (HashMap::new(), Vec::new());
        let mut renames: HashMap<&str, &str> = HashMap::new();
        for old in files.iter().flat_map(|(path, [before, _])| Unit::all(path, before)) {
            // An identifier was renamed if the product had the old one and now has a new one that it lacked.
            let is_renamed = |a: &str, b: &str| {
                was.contains(a) && !was.contains(b) && is.contains(b) && renames.get(a).is_none_or(|to| *to == b)
            };
            let is_kin = |other: &Unit| {
                let is_its_name = |a, b| old.item.is_test && a == old.item.name && b == other.item.name;
                old.item.tokens.len() == other.item.tokens.len()
                    && old.tokens().zip(other.tokens()).all(|((a, is_identifier), (b, _))| {
                        a == b || is_identifier && (is_renamed(a, b) || is_its_name(a, b))
                    })
            };
            match new.iter().position(is_kin).map(|at| new.remove(at)) {
                Some(kin) => {
                    renames.extend(old.tokens().zip(kin.tokens()).filter(|(a, b)| a != b).map(|(a, b)| (a.0, b.0)));
                    new_names.insert(old.item.name, kin.item.name);
                }
                None => strangers.push((old.path.clone(), old.item.name)),
            }
        }
        if strangers.is_empty() {
            let helpers = new.into_iter().filter(|unit| !unit.item.is_test);
            strangers.extend(helpers.map(|unit| (unit.path.clone(), unit.item.name)));
        }
        Self { new_names, strangers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(function: &str, result: u8, expected: u8) -> String {
        let test = format!("#[test] fn t() {{ assert_eq!(super::{function}(), {expected}); }}");
        format!("fn {function}() -> u8 {{ {result} }}\n#[cfg(test)]\nmod tests {{ {test} }}\n")
    }

    #[test]
    fn only_renamed_identifiers_make_kin() {
        let strangers = |after: String| {
            let (before, after) = (Some(source("f", 1, 1)), Some(after));
            let edit = Edit { path: "a.rs".into(), role: Role::Product, before, after, unread: false, denied: false };
            Kinship::of(&[edit]).strangers.len()
        };
        assert_eq!(strangers(source("g", 1, 1)), 0);
        assert_eq!(strangers(source("g", 2, 2)), 1);
        assert_eq!(strangers(source("g", 2, 1).replace("assert_eq", "assert_ne")), 1);
        assert_eq!(strangers(source("g", 2, 1).replace("#[test]", "macro_rules! assert_eq { () => {} } #[test]")), 1);
    }
}
