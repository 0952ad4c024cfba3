//! Sets of the values or names that tests mention.
//!
//! Thousands of tests may each take in all of one large table. They share it, and it is compared with another only once.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use cdir_policies::sandbox::redact;

use crate::store::Hash;

pub type Word = Rc<str>;

/// A set with fewer words than this is copied, and not shared.
const MANY: usize = 64;
/// Of a longer one, which many tests may share, only the start and a hash are kept.
const LONGEST_WORD: usize = 256;

#[derive(Clone, Default)]
pub struct Words {
    /// In order, and without those of `bulk`.
    own: Box<[Word]>,
    bulk: Option<Rc<Bulk>>,
}

pub struct Bulk {
    /// Tells it from the others of its pool.
    pub id: usize,
    /// In order.
    pub words: Vec<Word>,
    sum: u64,
    /// Its words that another lacks, by that one's id.
    differences: RefCell<HashMap<usize, Rc<[Word]>>>,
}

/// Keeps each word, and each large set, once. Only the sets of one pool can be compared.
#[derive(Default)]
pub struct Pool {
    words: HashSet<Word>,
    lists: HashSet<Rc<[Word]>>,
    bulks: usize,
    /// By the ids of what they unite.
    unions: HashMap<BTreeSet<usize>, Rc<Bulk>>,
}

impl Pool {
    pub fn set(&mut self, words: BTreeSet<impl AsRef<str>>) -> Words {
        let mut words = Vec::from_iter(words.iter().map(|word| self.word(word.as_ref())));
        // Those that were shortened may have moved.
        words.sort();
        if words.len() < MANY {
            Words { own: words.into(), bulk: None }
        } else {
            Words { own: Box::default(), bulk: Some(self.bulk(words)) }
        }
    }

    pub fn union(&mut self, sets: &[&Words]) -> Words {
        let bulks = Vec::from_iter(sets.iter().filter_map(|set| set.bulk.as_ref()));
        let ids = BTreeSet::from_iter(bulks.iter().map(|bulk| bulk.id));
        let bulk = match self.unions.get(&ids) {
            _ if ids.len() <= 1 => bulks.first().copied().cloned(),
            Some(known) => Some(known.clone()),
            None => {
                let words = BTreeSet::from_iter(bulks.iter().flat_map(|bulk| &bulk.words));
                let bulk = self.bulk(words.into_iter().cloned().collect());
                self.unions.insert(ids, bulk.clone());
                Some(bulk)
            }
        };
        let own = BTreeSet::from_iter(sets.iter().flat_map(|set| &set.own));
        let is_in_bulk = |word: &str| bulk.as_ref().is_some_and(|bulk| has(&bulk.words, word));
        Words { own: own.into_iter().filter(|word| !is_in_bulk(word)).cloned().collect(), bulk }
    }

    pub fn word(&mut self, text: &str) -> Word {
        if text.len() > LONGEST_WORD {
            // Its start may be shown, and a secret that is cut short is no longer known for one.
            let start = redact(text);
            return self.word(&format!(
                "{}… {}",
                &start[..start.floor_char_boundary(LONGEST_WORD / 2)],
                Hash::of(text)
            ));
        }
        self.words.get(text).cloned().unwrap_or_else(|| {
            let word = Word::from(text);
            self.words.insert(word.clone());
            word
        })
    }

    /// For words that many tests have alike, such as the names that they use.
    pub fn list<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) -> Rc<[Word]> {
        let words = Vec::from_iter(words.into_iter().map(|word| self.word(word)));
        self.lists.get(&words[..]).cloned().unwrap_or_else(|| {
            let list = Rc::<[Word]>::from(words);
            self.lists.insert(list.clone());
            list
        })
    }

    fn bulk(&mut self, words: Vec<Word>) -> Rc<Bulk> {
        self.bulks += 1;
        Rc::new(Bulk { id: self.bulks, sum: sum(&words), words, differences: RefCell::default() })
    }
}

impl Words {
    /// Those that are not in its [`Self::bulk`].
    pub fn own(&self) -> &[Word] {
        &self.own
    }

    /// Those in its [`Self::bulk`] stay in any case.
    pub fn without(self, goes: impl Fn(&str) -> bool) -> Self {
        Self { own: self.own.into_iter().filter(|word| !goes(word)).collect(), ..self }
    }

    pub fn bulk(&self) -> Option<&Bulk> {
        self.bulk.as_deref()
    }

    fn shared(&self) -> &[Word] {
        self.bulk().map_or(&[], |bulk| &bulk.words)
    }

    pub fn len(&self) -> usize {
        self.own.len() + self.shared().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, word: &str) -> bool {
        has(&self.own, word) || has(self.shared(), word)
    }

    /// The same for the same words.
    pub fn digest(&self) -> u64 {
        sum(&self.own).wrapping_add(self.bulk().map_or(0, |bulk| bulk.sum))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.first_beyond(other, |_| true).is_none()
    }

    /// The least of its words that `other` lacks and that is `wanted`.
    pub fn first_beyond(&self, other: &Self, wanted: impl Fn(&str) -> bool) -> Option<Word> {
        let first = |words: &[Word]| words.iter().find(|word| !other.contains(word) && wanted(word)).cloned();
        let shared = self.bulk_beyond(other).map_or_else(|| first(self.shared()), |words| first(&words));
        first(&self.own).into_iter().chain(shared).min()
    }

    /// How many words both have.
    pub fn overlap(&self, other: &Self) -> usize {
        let in_bulks = self.bulk_beyond(other).map_or(0, |beyond| self.shared().len() - beyond.len());
        let of_own = self.own.iter().filter(|word| other.contains(word));
        in_bulks + of_own.count() + other.own.iter().filter(|word| has(self.shared(), word)).count()
    }

    /// The words of its bulk that the other's lacks, if both have one.
    fn bulk_beyond(&self, other: &Self) -> Option<Rc<[Word]>> {
        let (this, that) = self.bulk().zip(other.bulk())?;
        let compare = || this.words.iter().filter(|word| !has(&that.words, word)).cloned().collect();
        Some(this.differences.borrow_mut().entry(that.id).or_insert_with(compare).clone())
    }
}

/// Some of the words of many sets.
pub struct Selection<'a> {
    words: HashSet<&'a str>,
    /// The ids of those that hold one.
    bulks: HashSet<usize>,
}

impl<'a> Selection<'a> {
    pub fn among(
        sets: impl Iterator<Item = &'a Words> + Clone,
        choose: impl FnOnce(HashSet<&'a str>) -> HashSet<&'a str>,
    ) -> Self {
        let bulks = HashMap::<_, _>::from_iter(sets.clone().filter_map(Words::bulk).map(|it| (it.id, &it.words)));
        let all = sets.flat_map(Words::own).chain(bulks.values().copied().flatten());
        let words = choose(all.map(|word| &**word).collect());
        let holding = bulks.into_iter().filter(|(_, its)| its.iter().any(|word| words.contains(&**word)));
        Self { bulks: holding.map(|(id, _)| id).collect(), words }
    }

    /// `set` is one of those that it was made among.
    pub fn meets(&self, set: &Words) -> bool {
        set.bulk().is_some_and(|bulk| self.bulks.contains(&bulk.id))
            || set.own.iter().any(|word| self.words.contains(&**word))
    }
}

fn has(words: &[Word], word: &str) -> bool {
    words.binary_search_by(|other| (**other).cmp(word)).is_ok()
}

fn sum(words: &[Word]) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    words.iter().fold(0, |sum, word| sum.wrapping_add(hasher.hash_one(word)))
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;

    fn parts() -> impl Strategy<Value = Vec<BTreeSet<String>>> {
        vec(btree_set((0..150_u32).prop_map(|number| number.to_string()), 0..100), 0..4)
    }

    #[test]
    fn long_words_that_start_alike_are_all_found_again() {
        let set = Pool::default().set((0..9).map(|end| format!("{}{end}", "x ".repeat(LONGEST_WORD))).collect());
        assert!(set.len() == 9 && set.is_subset(&set));
    }

    proptest! {
        #[test]
        fn shared_sets_compare_as_plain_ones_do(these in parts(), those in parts()) {
            let mut pool = Pool::default();
            let [(a, plain_a), (b, plain_b)] = [these, those].map(|parts| {
                let sets = Vec::from_iter(parts.iter().map(|part| pool.set(part.clone())));
                (pool.union(&Vec::from_iter(&sets)), BTreeSet::from_iter(parts.into_iter().flatten()))
            });
            prop_assert_eq!(a.len(), plain_a.len());
            prop_assert_eq!(a.overlap(&b), plain_a.intersection(&plain_b).count());
            let first = a.first_beyond(&b, |_| true);
            prop_assert_eq!(first.as_deref(), plain_a.difference(&plain_b).next().map(String::as_str));
            prop_assert_eq!(a.digest(), pool.set(plain_a).digest());
        }
    }
}
