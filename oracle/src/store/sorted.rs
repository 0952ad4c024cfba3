//! A map from paths that is kept as sorted runs.
//!
//! Every command builds a few from lists that are in order already, and reads them through many times. A `BTreeMap`
//! takes several times as long for both, and copies all its paths when one entry of a clone changes.

use std::borrow::Borrow;
use std::sync::Arc;

use cdir_policies::RepoPath;

/// A run is filled to this length, and split at twice that.
const RUN: usize = if cfg!(test) { 2 } else { 256 };

/// No run is empty.
#[derive(Clone, Debug)]
pub struct Sorted<V>(Vec<Arc<Vec<(RepoPath, V)>>>);

impl<V> Default for Sorted<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V: Clone> Sorted<V> {
    pub fn len(&self) -> usize {
        self.0.iter().map(|run| run.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> Iter<'_, V> {
        Iter { run: [].iter(), rest: self.0.iter() }
    }

    /// Those at `start` and after it.
    pub fn iter_from(&self, start: &[u8]) -> Iter<'_, V> {
        let (run, Ok(at) | Err(at)) = self.find(start);
        let mut rest = self.0[run..].iter();
        Iter { run: rest.next().map_or(&[][..], |run| &run[at..]).iter(), rest }
    }

    pub fn keys(&self) -> impl Iterator<Item = &RepoPath> + Clone {
        self.iter().map(|(path, _)| path)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    pub fn get_key_value(&self, path: &(impl Borrow<[u8]> + ?Sized)) -> Option<(&RepoPath, &V)> {
        let (run, at) = self.find(path.borrow());
        at.ok().map(|at| &self.0[run][at]).map(|(path, value)| (path, value))
    }

    pub fn get(&self, path: &(impl Borrow<[u8]> + ?Sized)) -> Option<&V> {
        self.get_key_value(path).map(|(_, value)| value)
    }

    pub fn contains_key(&self, path: &(impl Borrow<[u8]> + ?Sized)) -> bool {
        self.get(path).is_some()
    }

    /// Gives the value that was there.
    pub fn insert(&mut self, path: RepoPath, value: V) -> Option<V> {
        let (index, at) = self.find(path.as_bytes());
        if self.0.is_empty() {
            self.0.push(Arc::default());
        }
        let run = Arc::make_mut(&mut self.0[index]);
        match at {
            Ok(at) => return Some(std::mem::replace(&mut run[at].1, value)),
            Err(at) => run.insert(at, (path, value)),
        }
        if run.len() == 2 * RUN {
            let upper = run.split_off(RUN);
            run.shrink_to_fit();
            self.0.insert(index + 1, Arc::new(upper));
        }
        None
    }

    pub fn remove(&mut self, path: &(impl Borrow<[u8]> + ?Sized)) -> Option<V> {
        let (run, Ok(at)) = self.find(path.borrow()) else { return None };
        let (_, value) = Arc::make_mut(&mut self.0[run]).remove(at);
        if self.0[run].is_empty() {
            self.0.remove(run);
        }
        Some(value)
    }

    pub fn retain(&mut self, mut stays: impl FnMut(&RepoPath, &V) -> bool) {
        self.0.iter_mut().for_each(|run| Arc::make_mut(run).retain(|(path, value)| stays(path, value)));
        self.0.retain(|run| !run.is_empty());
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = (RepoPath, V)>) {
        entries.into_iter().for_each(|(path, value)| _ = self.insert(path, value));
    }

    /// The run in which `path` belongs, and its place there.
    fn find(&self, path: &[u8]) -> (usize, Result<usize, usize>) {
        let index = self.0.partition_point(|run| run[0].0.as_bytes() <= path).saturating_sub(1);
        let search = |run: &Arc<Vec<(RepoPath, V)>>| run.binary_search_by(|(other, _)| other.as_bytes().cmp(path));
        (index, self.0.get(index).map_or(Err(0), search))
    }
}

/// Of two entries for one path, the later stands.
impl<V: Clone> FromIterator<(RepoPath, V)> for Sorted<V> {
    fn from_iter<I: IntoIterator<Item = (RepoPath, V)>>(entries: I) -> Self {
        let (mut entries, mut runs, mut run) = (entries.into_iter(), Vec::new(), Vec::<(RepoPath, V)>::new());
        let out_of_order = loop {
            let entry = match entries.next() {
                Some(entry) if run.last().is_none_or(|(last, _)| *last < entry.0) => entry,
                other => break other,
            };
            if run.len() == RUN {
                runs.push(Arc::new(std::mem::replace(&mut run, Vec::with_capacity(RUN))));
            }
            run.push(entry);
        };
        runs.extend((!run.is_empty()).then(|| Arc::new(run)));
        let mut sorted = Self(runs);
        if let Some(entry) = out_of_order {
            sorted.extend([entry].into_iter().chain(entries));
        }
        sorted
    }
}

#[derive(Clone)]
pub struct Iter<'a, V> {
    run: std::slice::Iter<'a, (RepoPath, V)>,
    rest: std::slice::Iter<'a, Arc<Vec<(RepoPath, V)>>>,
}

impl<'a, V> Iterator for Iter<'a, V> {
    type Item = (&'a RepoPath, &'a V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.run.next() {
                Some((path, value)) => return Some((path, value)),
                None => self.run = self.rest.next()?.iter(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_behaves_as_a_b_tree_does(
            mut first in vec((0..40u8, any::<u8>()), 0..30),
            in_order in 0..30usize,
            steps in vec((0..40u8, any::<u8>()), 0..60),
        ) {
            let in_order = in_order.min(first.len());
            first[..in_order].sort();
            let entries = || first.iter().map(|&(name, value)| (RepoPath::new([name]), value));
            let (mut ours, mut model) = (Sorted::from_iter(entries()), BTreeMap::from_iter(entries()));
            let clone = ours.clone();
            for (name, value) in steps {
                let path = RepoPath::new([name]);
                prop_assert_eq!(ours.get(&path), model.get(&path));
                prop_assert!(ours.iter_from(&[name]).eq(model.range(path.clone()..)));
                match value {
                    0..10 => {
                        ours.retain(|_, it| *it % 10 != value);
                        model.retain(|_, it| *it % 10 != value);
                    }
                    10..120 => prop_assert_eq!(ours.remove(&path), model.remove(&path)),
                    _ => prop_assert_eq!(ours.insert(path.clone(), value), model.insert(path, value)),
                }
                prop_assert!(ours.iter().eq(&model));
                prop_assert_eq!((ours.len(), ours.is_empty()), (model.len(), model.is_empty()));
            }
            prop_assert!(clone.iter().eq(&BTreeMap::from_iter(entries())));
        }
    }
}
