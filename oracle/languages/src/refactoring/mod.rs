//! Renames and new parameters in the product, and the old tests brought in line with them.
//!
//! The result is the old test with only such edits taken from the work's, so no expected value can change.

mod follow;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cdir_policies::RepoPath;

use crate::files::{stem, words};
use tokens::{List, Token, lists, replaced, tokens};

/// A file's path and text.
pub type Version<'a> = (&'a RepoPath, &'a str);

/// Words after which a name is being declared.
const DECLARING: [&str; 12] =
    ["def", "fn", "func", "function", "fun", "class", "struct", "enum", "trait", "interface", "type", "const"];
/// How many pairs of a deleted and a new file are compared.
const MOST_PAIRS: usize = 10_000;

#[derive(Default)]
pub struct Refactoring {
    /// The names that the product no longer declares, each with those that took its place.
    renames: BTreeMap<String, BTreeSet<String>>,
    /// The functions that gained a parameter which callers must give.
    widened: BTreeSet<String>,
}

impl Refactoring {
    /// From each changed file of the product, before and after.
    pub fn of(product: &[[Version; 2]]) -> Self {
        let mut found = Self::default();
        let mut declared = HashSet::new();
        let mut successors = Vec::new();
        let mut parameters = Vec::new();
        for sides @ [(was, _), (is, _)] in product {
            let [old, new] = sides.map(|(path, text)| tokens(path, text));
            declared.extend(declared_names(&new));
            let own: HashSet<&str> = declared_names(&old).collect();
            let names = replaced(&old, &new).into_iter().filter(|(a, b)| own.contains(a.text) && b.is_name());
            successors.extend(names.map(|(a, b)| (a.text, b.text)));
            parameters.push([required_parameters(&old), required_parameters(&new)]);
            found.rename(&stem(was), &stem(is));
            let [was, is] = [was, is].map(|path| path.parent().to_string());
            was.split('/').zip(is.split('/')).for_each(|(old, new)| found.rename(old, new));
        }
        for (old, new) in successors.into_iter().filter(|(old, _)| !declared.contains(old)) {
            found.rename(old, new);
        }
        let mut former_names = HashMap::<&str, Vec<&str>>::new();
        for (old, new) in found.renames.iter().flat_map(|(old, all)| all.iter().map(move |new| (old, new))) {
            former_names.entry(new).or_default().push(old);
        }
        for [before, after] in parameters {
            for (name, count) in after {
                let former = former_names.get(name).into_iter().flatten();
                let known = [&name].into_iter().chain(former).find_map(|name| before.get(name));
                found.widened.extend(known.filter(|known| count > **known).map(|_| name.to_owned()));
            }
        }
        found
    }

    fn rename(&mut self, old: &str, new: &str) {
        if old != new {
            self.renames.entry(old.into()).or_default().insert(new.into());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.renames.is_empty() && self.widened.is_empty()
    }
}

/// Pairs each file that is `gone` with the one of the `new` that has most of its words, by their indexes.
pub fn moves(gone: &[Version], new: &[Version]) -> Vec<(usize, usize)> {
    if gone.len() * new.len() > MOST_PAIRS {
        return Vec::new();
    }
    let new =
        Vec::from_iter(new.iter().map(|(path, text)| (path.extension(), HashSet::<&str>::from_iter(words(text)))));
    let heir = |(index, (path, text)): (usize, &Version)| {
        let old: HashSet<&str> = words(text).collect();
        let likeness = |other: &HashSet<&str>| 100 * old.intersection(other).count() / old.union(other).count().max(1);
        let alike = new.iter().enumerate().filter(|(_, (kind, _))| *kind == path.extension());
        let (percent, heir) = alike.map(|(at, (_, other))| (likeness(other), at)).max()?;
        (percent >= 50).then_some((index, heir))
    };
    gone.iter().enumerate().filter_map(heir).collect()
}

fn text_at<'a>(tokens: &[Token<'a>], index: Option<usize>) -> &'a str {
    index.and_then(|index| tokens.get(index)).map_or("", |token| token.text)
}

/// The names of functions, types, constants, fields and exports, and of what is called by a plain name.
fn declared_names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let is_declared = |(index, token): &(usize, &Token)| {
        let [owner, before] = [2, 1].map(|back| text_at(tokens, index.checked_sub(back)));
        let after = text_at(tokens, Some(index + 1));
        let is_own = before != "." || matches!(owner, "exports" | "prototype" | "self" | "this");
        let is_exported = token.text.starts_with(char::is_uppercase);
        token.is_name()
            && is_own
            && (DECLARING.contains(&before) || matches!(after, "(" | ":") || before == "." || is_exported)
    };
    tokens.iter().enumerate().filter(is_declared).map(|(_, token)| token.text)
}

/// For each function that is declared, how many of its parameters have no default.
fn required_parameters<'a>(tokens: &[Token<'a>]) -> HashMap<&'a str, usize> {
    let mut found = HashMap::new();
    let mut note =
        |name: &'a str, count: usize| _ = found.entry(name).and_modify(|it| *it = count.max(*it)).or_insert(count);
    for List { open, close, items } in lists(tokens) {
        let is_optional = |token: &Token| matches!(token.text, "=" | "?");
        let required = items.iter().filter(|item| !tokens[(*item).clone()].iter().any(is_optional)).count();
        let back = |steps| text_at(tokens, open.checked_sub(steps));
        let has_body = matches!(text_at(tokens, Some(close + 1)), "{" | "=" | "-" | ":" | "throws");
        if let Some(name) = bound_name(&tokens[..open]).filter(|_| has_body) {
            note(name, required);
        } else if matches!(back(1), "__init__" | "constructor" | "init" | "initialize") {
            let class = tokens[..open].windows(2).rfind(|pair| matches!(pair[0].text, "class" | "struct"));
            class.into_iter().for_each(|pair| note(pair[1].text, required));
        } else if DECLARING.contains(&back(2)) || back(2) == ")" || has_body && !matches!(back(2), "." | "if" | "while")
        {
            note(back(1), required);
        }
    }
    // `name = n => ...`
    for (index, arrow) in tokens.windows(3).enumerate() {
        if arrow[0].is_name() && (arrow[1].text, arrow[2].text) == ("=", ">") {
            bound_name(&tokens[..index]).into_iter().for_each(|name| note(name, 1));
        }
    }
    found
}

/// The name to which a function that starts after `before` is given.
fn bound_name<'a>(before: &[Token<'a>]) -> Option<&'a str> {
    let mut earlier = before.iter().rev().skip_while(|token| matches!(token.text, "function" | "async"));
    earlier.next().filter(|token| matches!(token.text, "=" | ":"))?;
    earlier.next().filter(|token| token.is_name()).map(|token| token.text)
}
