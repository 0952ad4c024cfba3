//! Takes into an old test those of the work's edits that only follow the product's renames and new parameters.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use cdir_policies::RepoPath;
use similar::DiffTag;

use super::tokens::{List, Token, diff, is_within, lists, replaced, tokens};
use super::{Refactoring, text_at};
use crate::embedded::apply;
use crate::files::words;
use crate::pattern::Pattern;

/// After one of these, or in a call of one, a string names code and is no value.
const NAMING: [&str; 10] =
    ["from", "import", "require", "require_relative", "include", "mock", "patch", "spyOn", "stub", "setattr"];
/// How many of the work's calls are tried for one of the old ones.
const MOST_TRIED: usize = 200;

static WORD: Pattern = Pattern::fixed(r"[\w-]+");
/// A line that imports, or is part of a list of imports.
static IMPORT: Pattern = Pattern::fixed(
    r#"^\s*(import\b|from \S+ import\b|use |using |#include|(const|let|var) [^=]+= require\([^()]*\);?\s*$|(\w+ )?"[^"]*"\s*$|\)?\s*$)"#,
);
/// A line that gives a value to a name.
static BINDING: Pattern = Pattern::fixed(r"^\s*(?:[\w<>\[\]]+ +)*?(\w+)(?:: *[\w<>\[\].]+)? *:?= ");

type Edits = Vec<(Range<usize>, String)>;

impl Refactoring {
    /// `old` as it must read now, and what it follows. `None` if it needs no edit. `new` is the work's version, if it
    /// has one. Without `may_widen`, no call gains an argument.
    pub fn followed(
        &self,
        path: &RepoPath,
        old: &str,
        new: &str,
        may_widen: bool,
    ) -> Option<(String, BTreeSet<String>)> {
        let theirs = tokens(path, new);
        let mut followed = BTreeSet::new();
        let renamed = edited(old, self.renaming(&tokens(path, old), &theirs, &mut followed));
        let own = tokens(path, &renamed);
        let arguments = if may_widen { self.widening(&own, &theirs, new, &mut followed) } else { Edits::new() };
        let known: HashSet<&str> = words(&renamed).collect();
        let needed: HashSet<String> = arguments
            .iter()
            .flat_map(|(_, text)| words(text))
            .filter(|word| !known.contains(word))
            .map(Into::into)
            .collect();
        let text = with_declarations(&edited(&renamed, arguments), new, needed);
        (!followed.is_empty()).then_some((text, followed))
    }

    fn renaming(&self, old: &[Token], new: &[Token], followed: &mut BTreeSet<String>) -> Edits {
        let kept: HashSet<&str> = new.iter().map(|token| token.text).collect();
        let successors: HashMap<usize, &str> = replaced(old, new).iter().map(|(a, b)| (a.start, b.text)).collect();
        let mut new_name = |name: &str, chosen: Option<&str>, is_kept: bool| {
            let candidates = self.renames.get(name)?;
            let only = candidates.first().filter(|_| candidates.len() == 1 && !is_kept);
            let new = chosen.and_then(|chosen| candidates.get(chosen)).or(only)?;
            followed.insert(format!("{name} is now {new}"));
            Some(new.clone())
        };
        let calls = lists(old).into_iter().filter(|list| NAMING.contains(&text_at(old, list.open.checked_sub(1))));
        let naming: HashSet<usize> = calls.flat_map(|list| list.open..list.close).collect();
        let mut edits = Edits::new();
        for (index, token) in old.iter().enumerate() {
            let is_kept = kept.contains(token.text);
            if token.is_name() {
                let new = new_name(token.text, successors.get(&token.start).copied(), is_kept);
                edits.extend(new.map(|new| (token.bytes(), new)));
            } else if token.is_string()
                && (naming.contains(&index) || NAMING.contains(&text_at(old, index.checked_sub(1))))
            {
                for word in WORD.find_iter(token.text) {
                    let bytes = token.start + word.start()..token.start + word.end();
                    edits.extend(new_name(word.as_str(), None, is_kept).map(|new| (bytes, new)));
                }
            }
        }
        edits
    }

    /// The arguments that the work's calls, in `source`, have beyond those of the old ones.
    fn widening(&self, old: &[Token], new: &[Token], source: &str, followed: &mut BTreeSet<String>) -> Edits {
        let callee = |tokens: &[Token], list: &List| text_at(tokens, list.open.checked_sub(1)).to_owned();
        let calls =
            |tokens| Vec::from_iter(lists(tokens).into_iter().filter(|it| self.widened.contains(&callee(tokens, it))));
        let (theirs, mut next, mut edits) = (calls(new), 0, Edits::new());
        for call in calls(old) {
            let fitting = theirs.iter().enumerate().skip(next).take(MOST_TRIED).filter_map(|(index, other)| {
                let added = added_arguments((old, &call), (new, other), source)
                    .filter(|_| callee(new, other) == callee(old, &call))?;
                let same_sequel =
                    old[call.close..].iter().zip(&new[other.close..]).take(6).take_while(|(a, b)| a.text == b.text);
                Some((std::cmp::Reverse(same_sequel.count()), index, added))
            });
            if let Some((_, index, added)) = fitting.min_by_key(|(sequel, index, _)| (*sequel, *index)) {
                followed.insert(format!("{} takes a new argument", callee(old, &call)));
                edits.extend(added);
                next = index + 1;
            }
        }
        edits
    }
}

/// `None` unless the second call has all the arguments of the first, and more.
fn added_arguments((old, call): (&[Token], &List), (new, other): (&[Token], &List), source: &str) -> Option<Edits> {
    let mut waiting = call.items.iter().peekable();
    let mut edits = Edits::new();
    let mut end = old[call.open].bytes().end;
    let mut is_first = true;
    for item in &other.items {
        let text = &source[new[item.start].start..new[item.end - 1].bytes().end];
        if let Some(kept) = waiting.next_if(|own| is_within(&old[(*own).clone()], &new[item.clone()])) {
            end = old[kept.end - 1].bytes().end;
        } else if let Some(own) = waiting.peek() {
            edits.push((old[own.start].start..old[own.start].start, format!("{text}, ")));
        } else {
            edits.push((end..end, if is_first { text.into() } else { format!(", {text}") }));
        }
        is_first = false;
    }
    (waiting.next().is_none() && !edits.is_empty()).then_some(edits)
}

/// `text` with those of the lines of `new` that import or define the `needed` names.
fn with_declarations(text: &str, new: &str, mut needed: HashSet<String>) -> String {
    let known: HashSet<&str> = words(text).filter(|word| !needed.contains(*word)).collect();
    let [old, new] = [text, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let defines =
        |line: &str, needed: &HashSet<String>| BINDING.captures(line).is_some_and(|it| needed.contains(&it[1]));
    // One definition may need another, which stands above it.
    for line in new.iter().rev() {
        if defines(line, &needed) {
            needed.extend(words(line).filter(|word| !known.contains(word)).map(String::from));
        }
    }
    let names_one = |line: &str| words(line).any(|word| needed.contains(word));
    let mut result = String::new();
    for op in diff(&old, &new) {
        let (was, is) = (&old[op.old_range()], &new[op.new_range()]);
        let is_needed = op.tag() != DiffTag::Equal && is.iter().any(|line| names_one(line));
        let keeps_old = || {
            let kept: HashSet<&str> = is.iter().flat_map(|line| words(line)).collect();
            was.iter().flat_map(|line| words(line)).all(|word| kept.contains(word))
        };
        if is_needed && was.iter().chain(is).all(|line| IMPORT.is_match(line)) && keeps_old() {
            result.extend(is.iter().copied());
            continue;
        }
        let mut was = was.iter();
        for line in is.iter().filter(|_| is_needed) {
            // A test may ask for the value by a parameter of its own.
            let only_asks = |own: &&str| {
                own.trim_start().starts_with("def ")
                    && words(line).filter(|word| !needed.contains(*word)).eq(words(own))
            };
            if was.clone().next().is_some_and(only_asks) {
                was.next();
                result += line;
            } else if defines(line, &needed) || names_one(line) && IMPORT.is_match(line) {
                result += line;
            }
        }
        result.extend(was.copied());
    }
    result
}

fn edited(text: &str, edits: Edits) -> String {
    let edits = edits.into_iter().map(|(range, new)| (range, new.into_bytes())).collect();
    String::from_utf8_lossy(&apply(text.as_bytes(), edits)).into_owned()
}
