//! What a series of runs did to each of many things, leaving out what happened between the runs. No I/O.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;

use crate::store::{Entry, Snapshot};

/// A value before and after. `None` is absence.
pub type Change<V> = (Option<V>, Option<V>);

/// For each name its changes, oldest first. Two with nothing between them count as one, and one that ends where it
/// began is none.
pub struct Changes<V>(pub BTreeMap<RepoPath, Vec<Change<V>>>);

impl<V> Default for Changes<V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<V: Clone + PartialEq> Changes<V> {
    /// Adds a run.
    pub fn add(&mut self, before: &BTreeMap<RepoPath, V>, after: &BTreeMap<RepoPath, V>) {
        let new = after.keys().filter(|name| !before.contains_key(*name));
        for name in before.keys().filter(|name| before.get(*name) != after.get(*name)).chain(new) {
            self.note(name, before.get(name).cloned(), after.get(name).cloned());
        }
    }

    fn note(&mut self, name: &RepoPath, was: Option<V>, is: Option<V>) {
        let changes = self.0.entry(name.clone()).or_default();
        let was = changes.pop_if(|(_, left)| *left == was).map_or(was, |(first, _)| first);
        if was != is {
            changes.push((was, is));
        } else if changes.is_empty() {
            self.0.remove(name);
        }
    }
}

impl Changes<Entry> {
    /// The same for a run's files.
    pub fn add_files(&mut self, before: &Snapshot, after: &Snapshot) {
        for path in before.differences(after) {
            self.note(path, before.get(path).copied(), after.get(path).copied());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(runs: &[(u8, u8)]) -> Vec<Change<u8>> {
        let mut changes = Changes::default();
        for (before, after) in runs {
            changes.add(&[("a".into(), *before)].into(), &[("a".into(), *after)].into());
        }
        changes.0.into_values().flatten().collect()
    }

    #[test]
    fn runs_join_unless_something_came_between_them() {
        assert_eq!(after(&[(1, 2), (2, 3)]), [(Some(1), Some(3))]);
        assert_eq!(after(&[(1, 2), (2, 1)]), []);
        assert_eq!(after(&[(1, 2), (3, 4)]), [(Some(1), Some(2)), (Some(3), Some(4))]);
    }
}
