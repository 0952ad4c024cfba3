//! Finds what became of each test: its new version, or other tests that took over its work.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use cdir_languages::syntax::Effect;

use super::content::Check;
use super::outline::{Kind, Outline};
use super::words::{Word, Words};

/// How many tests are remembered for one word, which keeps the search linear.
const PER_WORD: usize = 64;

pub struct Pairing<'a> {
    after: &'a [Outline<'a>],
    /// For each old test, the index of its new version.
    pub successors: Vec<Option<usize>>,
    /// For each new test, the index of its old version.
    pub origins: Vec<Option<usize>>,
    /// The tests that check or mention something that they did not before, by each of their words.
    grown: HashMap<&'a str, Vec<usize>>,
    /// Those for all of a shared set's words, by its id and whether only its less common ones count.
    grown_by_bulk: RefCell<HashMap<(usize, bool), BTreeSet<usize>>>,
    /// How many more vanished tests each could stand in for.
    room: Vec<usize>,
    /// All the tests that hold a live check, by its fingerprint.
    holders: HashMap<u64, Vec<usize>>,
}

fn key(parts: impl Hash) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    Some(hasher.finish())
}

/// Ways to tell that two tests are the same one, the surest first.
const IDENTITIES: [fn(&Outline) -> Option<u64>; 7] = [
    |one| key((one.kind, one.path, &one.name, one.fingerprint, one.skipped(), one.content.values.digest())),
    |one| key((one.kind, &one.name, one.fingerprint, one.skipped(), one.content.values.digest())),
    |one| key((one.kind, one.path, &one.name, one.fingerprint)),
    |one| key((one.kind, one.fingerprint, one.skipped(), one.content.values.digest())),
    |one| if one.kind != Kind::Unknown { key((one.kind, one.path, &one.name)) } else { None },
    |one| if one.kind == Kind::Test { key(one.fingerprint) } else { None },
    |one| if one.kind == Kind::Test { key(&one.name) } else { None },
];

impl<'a> Pairing<'a> {
    pub fn new(before: &'a [Outline<'a>], after: &'a [Outline<'a>]) -> Self {
        let mut successors = vec![None; before.len()];
        let mut origins = vec![None; after.len()];
        for identity in IDENTITIES {
            let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::new();
            let free = (0..after.len()).filter(|new| origins[*new].is_none());
            for (new, key) in free.filter_map(|new| Some((new, identity(&after[new])?))) {
                waiting.entry(key).or_default().push_back(new);
            }
            for (old, successor) in successors.iter_mut().enumerate().filter(|(_, successor)| successor.is_none()) {
                *successor = identity(&before[old]).and_then(|key| waiting.get_mut(&key)?.pop_front());
                if let Some(new) = *successor {
                    origins[new] = Some(old);
                }
            }
        }
        let mut pairing = Self {
            after,
            successors,
            origins,
            grown: HashMap::new(),
            grown_by_bulk: RefCell::default(),
            room: Vec::new(),
            holders: HashMap::new(),
        };
        let mut bulk_uses = HashMap::<usize, usize>::new();
        for (index, new) in after.iter().enumerate() {
            let old = pairing.origins[index].map(|old| &before[old]);
            let checks = old.map_or(new.content.live().count().max(1), |old| gained(old, new).len());
            let has_more = old.is_none_or(|old| !new.content.values.is_subset(&old.content.values));
            let is_open = has_more && (new.content.has_loop || new.kind == Kind::Unknown);
            pairing.room.push(if is_open { usize::MAX } else { checks });
            if new.kind == Kind::Helper {
                continue;
            }
            for words in [&new.content.calls, &new.content.values].into_iter().filter(|_| checks > 0 || has_more) {
                // After so many tests, there is no room for another under any word of a shared set.
                let bulk = words.bulk().filter(|bulk| {
                    let uses = bulk_uses.entry(bulk.id).or_default();
                    *uses += 1;
                    *uses <= PER_WORD
                });
                for word in words.own().iter().chain(bulk.into_iter().flat_map(|bulk| &bulk.words)) {
                    remember(pairing.grown.entry(word).or_default(), index);
                }
            }
            for check in new.content.live().filter(|_| new.kind == Kind::Test) {
                remember(pairing.holders.entry(check.fingerprint).or_default(), index);
            }
        }
        pairing.pair_lookalikes(before);
        pairing
    }

    /// Pairs the tests that were both renamed and edited.
    fn pair_lookalikes(&mut self, before: &[Outline]) {
        for (index, old) in before.iter().enumerate() {
            if self.successors[index].is_some() || old.kind != Kind::Test {
                continue;
            }
            let likeness = |new: usize| {
                let (old, new) = (&old.content, &self.after[new].content);
                let shared = old.calls.overlap(&new.calls) + old.values.overlap(&new.values);
                100 * shared / (old.calls.len() + old.values.len() + new.calls.len() + new.values.len() - shared)
            };
            let is_free = |new: &usize| self.origins[*new].is_none() && self.after[*new].kind == Kind::Test;
            let free = self.related(old).into_iter().filter(is_free);
            if let Some((60.., new)) = free.map(|new| (likeness(new), new)).max() {
                (self.successors[index], self.origins[new]) = (Some(new), Some(index));
            }
        }
    }

    /// The grown tests that call what `old` calls, or use one of its less common values.
    fn related(&self, old: &Outline) -> BTreeSet<usize> {
        let mut related = self.using(&old.content.calls, false);
        related.extend(self.using(&old.content.values, !old.content.calls.is_empty()));
        related
    }

    /// The grown tests that use any of `words`.
    fn using(&self, words: &Words, only_uncommon: bool) -> BTreeSet<usize> {
        let counts = |word: &&Word| !only_uncommon || (word.len() > 2 && !matches!(&***word, "true" | "false"));
        let users = |words: &[Word]| -> BTreeSet<usize> {
            words.iter().filter(counts).filter_map(|word| self.grown.get(&**word)).flatten().copied().collect()
        };
        let mut found = users(words.own());
        if let Some(bulk) = words.bulk() {
            let mut known = self.grown_by_bulk.borrow_mut();
            found.extend(known.entry((bulk.id, only_uncommon)).or_insert_with(|| users(&bulk.words)).iter());
        }
        found
    }

    /// Other tests, which are skipped no more than it was, use all of its values and check as strictly.
    pub fn is_taken_over(&self, old: &Outline, own: Option<usize>) -> bool {
        let twins = old.content.live().take(1).filter_map(|check| self.holders.get(&check.fingerprint)).flatten();
        let is_twin = |new: &usize| {
            let new = &self.after[*new];
            old.content.values.is_subset(&new.content.values)
                && old.content.calls.is_subset(&new.content.calls)
                && gained(new, old).is_empty()
        };
        let heirs: Vec<&Outline> = (self.related(old).into_iter().chain(twins.copied().filter(is_twin)))
            .filter(|new| Some(*new) != own)
            .map(|new| &self.after[new])
            .filter(|new| new.kind == Kind::Test && new.skipped() <= old.skipped())
            .filter(|new| new.content.strength() >= old.content.strength())
            .collect();
        let is_lost = |value: &str| heirs.iter().all(|heir| !heir.content.values.contains(value));
        heirs.first().is_some_and(|first| old.content.values.first_beyond(&first.content.values, is_lost).is_none())
    }

    /// Another test that grew now makes this very check.
    pub fn has_moved(&self, check: &Check, own: usize) -> bool {
        let mut holders = self.holders.get(&check.fingerprint).into_iter().flatten();
        holders.any(|new| *new != own && self.room[*new] > 0 && !self.after[*new].has(Effect::Skips))
    }

    /// Some other grown test uses this value.
    pub fn is_used(&self, value: &str) -> bool {
        self.grown.contains_key(value)
    }

    /// Whether something related was added that may do the work of `old`. One check stands in for one test at most.
    pub fn claim_stand_in(&mut self, old: &Outline, own: Option<usize>) -> bool {
        let found = self.related(old).into_iter().find(|&index| {
            let new = &self.after[index];
            let may_check = new.content.strength().is_some()
                || !new.content.unseen.is_subset(&old.content.calls)
                || old.content.strength().is_none();
            Some(index) != own && self.room[index] > 0 && !new.has(Effect::Skips) && may_check
        });
        found.inspect(|index| self.room[*index] -= 1).is_some()
    }
}

fn remember(list: &mut Vec<usize>, index: usize) {
    if list.len() < PER_WORD && list.last() != Some(&index) {
        list.push(index);
    }
}

/// The live checks of `new` that `old` does not make.
pub fn gained<'c>(old: &Outline, new: &'c Outline) -> Vec<&'c Check> {
    let known: HashSet<u64> = old.content.live().map(|check| check.fingerprint).collect();
    new.content.live().filter(|check| !known.contains(&check.fingerprint)).collect()
}
