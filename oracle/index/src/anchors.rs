//! Finds the symbols that a person's words are about. Only whole words count, and everyday ones count for nothing.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use anyhow::Result;

use crate::words::name_words;
use crate::{Graph, SymbolRef};

static PLAIN: LazyLock<HashSet<String>> =
    LazyLock::new(|| include_str!("plain-words.txt").split_whitespace().map(stem).collect());
/// A word that names things in more files than this says too little.
const MOST_FILES: usize = 3;
const MOST_WORDS: usize = 200;
const CANDIDATES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// The words spell out a symbol or a file.
    Exact,
    /// They hold all the words of a name, or a word that few names have.
    Name,
    /// They only resemble something.
    Lexical,
    None,
}

pub struct Anchors {
    pub strength: Strength,
    pub symbols: Vec<SymbolRef>,
}

pub fn anchors(graph: &Graph, words: &str) -> Result<Anchors> {
    let found = |strength, symbols: BTreeSet<SymbolRef>| Anchors { strength, symbols: symbols.into_iter().collect() };
    let spelt = spelt_out(graph, words)?;
    if !spelt.is_empty() {
        return Ok(found(Strength::Exact, spelt));
    }
    let said: Vec<String> = name_words(words).into_iter().take(MOST_WORDS).collect();
    let stems: HashSet<String> = said.iter().map(|word| stem(word)).collect();
    let telling: BTreeSet<&String> = said
        .iter()
        .filter(|word| word.len() > 2 && word.parse::<u64>().is_err() && !PLAIN.contains(&stem(word)))
        .collect();

    let mut whole = BTreeSet::new();
    let mut partial = BTreeSet::new();
    for word in &telling {
        let parts = |found: &SymbolRef| stems_of(found.name().unwrap_or_default());
        let mut bearers = graph.search(word, false, CANDIDATES)?;
        bearers.retain(|found| !found.is_test());
        let in_file = bearers.iter().filter(|found| stems_of(&found.file.path.file_stem()) == [stem(word)]);
        let in_file: Vec<_> = in_file.cloned().collect();
        bearers.retain(|found| parts(found).contains(&stem(word)));
        let all_said = bearers.iter().filter(|found| parts(found).iter().all(|part| stems.contains(part)));
        let (phrases, single): (Vec<_>, Vec<_>) = all_said.cloned().partition(|found| parts(found).len() > 1);
        whole.extend(if_few(phrases));
        partial
            .extend([single, in_file, bearers].into_iter().map(if_few).find(|few| !few.is_empty()).unwrap_or_default());
    }
    let named = if whole.is_empty() { partial } else { whole };
    if !named.is_empty() && files(&named) <= 2 * MOST_FILES {
        return Ok(found(Strength::Name, named));
    }
    let terms =
        if telling.is_empty() { said.join(" ") } else { telling.into_iter().cloned().collect::<Vec<_>>().join(" ") };
    let similar = BTreeSet::from_iter(graph.search(&terms, true, 10)?);
    Ok(found(if similar.is_empty() { Strength::None } else { Strength::Lexical }, similar))
}

/// What the words name in the way that code does: `parse_args`, `Invoice.total`, `round()`, `src/vat.ts`.
fn spelt_out(graph: &Graph, words: &str) -> Result<BTreeSet<SymbolRef>> {
    let mut spelt = BTreeSet::new();
    for (position, raw) in words.split_whitespace().take(MOST_WORDS).enumerate() {
        let token = raw
            .trim_matches(|c: char| !c.is_alphanumeric() && !"_$".contains(c))
            .trim_end_matches("'s")
            .replace("::", ".");
        let is_whole_query = raw.len() == words.trim().len();
        let is_capitalised = position > 0 && token.starts_with(char::is_uppercase);
        let is_particular = (is_capitalised || is_whole_query) && !PLAIN.contains(&stem(&token.to_lowercase()));
        let looks_like_code = raw.contains(['`', '_', '#'])
            || raw.contains("()")
            || token.contains(['.', '/'])
            || name_words(&token).len() > 1;
        if token.is_empty() || !looks_like_code && !is_particular {
            continue;
        }
        let (place, name) = token.split_once('#').map_or((token.as_str(), None), |(place, name)| (place, Some(name)));
        let is_that_file = |path: &&cdir_policies::RepoPath| format!("/{path}").ends_with(&format!("/{place}"));
        let mut found = Vec::new();
        for path in graph.paths().filter(|path| place.contains('.') && is_that_file(path)) {
            let Some(file) = graph.file(path)? else { continue };
            found.extend(
                file.symbols()
                    .filter(|found| name.is_none_or(|name| found.symbol().is_some_and(|s| s.qualified == name))),
            );
            found.extend(file.facts.symbols.is_empty().then(|| SymbolRef { file: file.clone(), index: None }));
        }
        if found.is_empty() {
            found = graph.named(token.rsplit('.').next().unwrap_or(&token))?;
            let in_module = |found: &SymbolRef| {
                found.symbol().map(|symbol| format!(".{}.{}", found.file.path.file_stem(), symbol.qualified))
            };
            found.retain(|found| in_module(found).is_some_and(|name| name.ends_with(&format!(".{token}"))));
            if found.iter().any(|found| !found.is_test()) || !looks_like_code {
                found.retain(|found| !found.is_test());
            }
        }
        spelt.extend(if is_whole_query { found } else { if_few(found) });
    }
    Ok(spelt)
}

fn if_few(symbols: Vec<SymbolRef>) -> Vec<SymbolRef> {
    if files(&symbols) <= MOST_FILES { symbols } else { Vec::new() }
}

fn files<'a>(symbols: impl IntoIterator<Item = &'a SymbolRef>) -> usize {
    symbols.into_iter().map(|found| &found.file.path).collect::<HashSet<_>>().len()
}

fn stems_of(name: &str) -> Vec<String> {
    name_words(name).iter().map(|word| stem(word)).collect()
}

/// The same for `round`, `rounds`, `rounded` and `rounding`.
fn stem(word: &str) -> String {
    let endings = ["ing", "ed", "es", "s", "e"];
    let shorter = endings.iter().filter_map(|ending| word.strip_suffix(ending)).find(|rest| rest.len() >= 3);
    let mut stem: Vec<char> = shorter.unwrap_or(word).chars().collect();
    stem.dedup();
    stem.into_iter().collect()
}
