//! Where merging a branch into its base would conflict: three-way on the trees, then on the lines.

use std::collections::BTreeSet;

use cdir_policies::RepoPath;

use super::Listings;
use crate::change::git::Git;
use crate::change::merge::{Touching, edits, lines, merged};
use crate::store::{Entry, Snapshot};

/// How many pairs of a deleted and a new file are compared in search of a rename with edits.
const MOST_PAIRS: usize = 2000;

/// `None` if that cannot be told.
pub(super) fn conflicts(git: &Git, Listings { tip, base, head }: &Listings) -> Option<BTreeSet<RepoPath>> {
    let (mut old, mut ours, mut theirs) = (base.clone(), tip.clone(), head.clone());
    let (mut conflicts, mut pairs) = (BTreeSet::new(), 0);

    // A file that one side renamed and the other changed is merged under its new name.
    let added = [tip, head].map(|side| side.iter().filter(|(path, _)| !base.contains_key(*path)).collect::<Vec<_>>());
    for (path, entry) in base.iter().filter(|(path, it)| [tip, head].iter().all(|side| side.get(*path) != Some(*it))) {
        let mut name_in = |side: &Snapshot, added| match side.contains_key(path) {
            true => Some(Some(path.clone())),
            false => new_name(git, entry, added, &mut pairs),
        };
        match (name_in(tip, &added[0])?, name_in(head, &added[1])?) {
            (Some(one), Some(other)) if one == other || one == *path || other == *path => {
                let name = if one == *path { other } else { one };
                for files in [&mut old, &mut ours, &mut theirs] {
                    if let Some(moved) = files.remove(path)
                        && files.insert(name.clone(), moved).is_some()
                    {
                        conflicts.insert(name.clone());
                    }
                }
            }
            (one, other) => conflicts.extend(one.into_iter().chain(other)),
        }
    }

    let mut merged = ours.clone();
    for path in old.differences(&theirs) {
        let [old, ours, theirs] = [&old, &ours, &theirs].map(|files| files.get(path));
        match theirs {
            Some(entry) => merged.insert(path.clone(), *entry),
            None => merged.remove(path),
        };
        if ours != old && ours != theirs && !files_merge(git, old, ours, theirs)? {
            conflicts.insert(path.clone());
        }
    }
    // One side has a file where the other has a folder.
    let in_the_way = merged.keys().flat_map(RepoPath::ancestors).filter(|folder| merged.contains_key(*folder));
    conflicts.extend(in_the_way.map(RepoPath::new));
    Some(conflicts)
}

/// The added file that is most like a deleted one, if at least half is the same.
fn new_name(git: &Git, deleted: &Entry, added: &[(&RepoPath, &Entry)], pairs: &mut usize) -> Option<Option<RepoPath>> {
    let same = added.iter().find(|(_, entry)| entry.hash == deleted.hash);
    if same.is_some() || !deleted.is_file() {
        return Some(same.map(|(path, _)| (*path).clone()));
    }
    *pairs += added.len();
    let (old, mut best) = (git.blob(deleted).filter(|_| *pairs <= MOST_PAIRS)?, None);
    let old_lines = lines(&old);
    for (path, entry) in added.iter().filter(|(_, entry)| entry.is_file()) {
        let new = git.blob(entry)?;
        let lost: usize = edits(&old_lines, &lines(&new)).into_iter().map(|(at, _)| old_lines[at].concat().len()).sum();
        let percent = 100 * (old.len() - lost) / old.len().max(new.len()).max(1);
        best = best.max((percent >= 50).then_some((percent, *path)));
    }
    Some(best.map(|(_, path)| path.clone()))
}

fn files_merge(git: &Git, old: Option<&Entry>, ours: Option<&Entry>, theirs: Option<&Entry>) -> Option<bool> {
    let (Some(old), Some(ours), Some(theirs)) = (old, ours, theirs) else { return Some(false) };
    if ![old, ours, theirs].into_iter().all(Entry::is_file) {
        return Some(false);
    }
    // One side changed no more than the mode.
    if ours.hash == old.hash || theirs.hash == old.hash || ours.hash == theirs.hash {
        return Some(true);
    }
    let texts = [git.blob(old)?, git.blob(ours)?, git.blob(theirs)?];
    Some(merged(texts.each_ref().map(Vec::as_slice), Touching::Conflicts).is_some())
}
