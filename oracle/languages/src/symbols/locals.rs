//! The local names at one point of a walk, in languages where a name is declared before it is used.

use std::collections::HashMap;

/// The path of a value's type, or of something that has that type. `None` if it is not known.
pub type Known = Option<Vec<String>>;

/// A longer chain of calls and fields is not followed.
const LONGEST_PATH: usize = 8;

/// Names that shadow each other, each with a meaning `T`.
#[derive(Default)]
pub struct Locals<'a, T = Known> {
    /// Each meaning of a name, with the mark at which it was bound.
    bound: HashMap<&'a str, Vec<(usize, T)>>,
    order: Vec<&'a str>,
}

impl<'a, T> Locals<'a, T> {
    pub fn bind(&mut self, name: &'a str, meaning: T) {
        self.bound.entry(name).or_default().push((self.order.len(), meaning));
        self.order.push(name);
    }

    /// The innermost meaning.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.bound.get(name)?.last().map(|(_, meaning)| meaning)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Forgets what was bound since `mark`.
    pub fn unwind(&mut self, mark: usize) {
        for name in self.order.drain(mark..) {
            self.bound.get_mut(name).and_then(Vec::pop);
        }
    }
}

impl Locals<'_> {
    /// A local name stands for its type, and any other for itself.
    pub fn path(&self, name: &str) -> Known {
        self.get(name).map_or_else(|| Some(vec![name.into()]), Known::clone)
    }

    /// What `name` meant before anything after `mark` shadowed it.
    pub fn first_since(&self, mark: usize, name: &str) -> Known {
        self.bound.get(name)?.iter().find(|(at, _)| *at >= mark)?.1.clone()
    }
}

pub fn member(owner: Known, name: &str) -> Known {
    let mut path = owner.filter(|path| path.len() < LONGEST_PATH)?;
    path.push(name.into());
    Some(path)
}
