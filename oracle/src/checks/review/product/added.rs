//! Tells what the work added to the product from what stayed in its function or moved.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use cdir_languages::syntax::Node;

use super::owner;
use crate::checks::review::Edit;

/// Things of one kind in all changed files. Each is kept as a hash, whose key the work cannot know.
#[derive(Default)]
pub struct Tally<'a> {
    hasher: RandomState,
    /// How many the baseline has of each.
    before: HashMap<Key, usize>,
    after: Vec<(Key, Place<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    what: u64,
    owner: u64,
}

/// A node in the work's version of a file.
pub struct Place<'a> {
    pub edit: &'a Edit,
    pub node: usize,
}

impl<'a> Tally<'a> {
    pub fn count_old(&mut self, node: Node, what: &impl Hash) {
        *self.before.entry(self.key(node, what)).or_default() += 1;
    }

    pub fn count_new(&mut self, edit: &'a Edit, node: Node, what: &impl Hash) {
        self.after.push((self.key(node, what), Place { edit, node: node.id() }));
    }

    fn key(&self, node: Node, what: &impl Hash) -> Key {
        Key { what: self.hasher.hash_one(what), owner: self.hasher.hash_one(owner(node)) }
    }

    /// In the order in which they were counted.
    pub fn added(mut self) -> Vec<Place<'a>> {
        self.after.retain(|(key, _)| !take(self.before.get_mut(key)));
        let mut moved = HashMap::new();
        self.before.into_iter().for_each(|(key, count)| *moved.entry(key.what).or_default() += count);
        self.after.into_iter().filter(|(key, _)| !take(moved.get_mut(&key.what))).map(|(_, place)| place).collect()
    }
}

/// Uses one up, if any is left.
fn take(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
