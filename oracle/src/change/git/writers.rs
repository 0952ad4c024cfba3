//! Tells the owner's changes to git's control files from those that the work could have made.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cdir_policies::{Project, RepoPath};
use cdir_protocol::PathRules;
use cdir_protocol::control::Mounts;
use cdir_runner::Tier;

use super::control;
use crate::change::snapshot::stamps_can_be_trusted;
use crate::records::{Identity, OwnersChange, ReadOnly, Version};
use crate::store::{Entry, Hash, Snapshot, Store};

pub fn read_only(project: &Project, tier: &str, paths: &PathRules, before: &Snapshot) -> ReadOnly {
    if tier != Tier::Namespaces.to_string() {
        return ReadOnly::default();
    }
    // A git folder that only such a grant opens gets no mounts.
    let is_granted = |place: &PathBuf| {
        !place.starts_with(&project.tree)
            && paths.written.iter().any(|grant| place.starts_with(grant) || Path::new(grant).starts_with(place))
    };
    let mounted = cdir_policies::sandbox::git_control(&[project.common_dir.clone(), project.git_dir.clone()]);
    let places = mounted.iter().filter(|place| !is_granted(place));
    let places = places.filter_map(|place| Some((control::from_tree(project, place), identity_of(place)?)));
    let has_one_name =
        |path: &RepoPath| project.tree.join(path.as_path()).symlink_metadata().is_ok_and(|meta| meta.nlink() == 1);
    let linked = before.keys().filter(|path| !has_one_name(path)).cloned().collect();
    ReadOnly { places: places.collect(), linked, versions: None }
}

pub fn note_mounts(read_only: &mut ReadOnly, store: &Store, project: &Project, mounts: Option<Mounts>) -> Result<()> {
    let Some(Mounts { held, versions }) = mounts else { return Ok(()) };
    let held: Vec<_> = held.iter().map(|path| control::from_tree(project, path.as_ref())).collect();
    read_only.places.retain(|(place, _)| held.contains(place));
    let store_one = |version: cdir_protocol::control::Version| {
        let content = Entry { mode: version.mode, ..Entry::file(store, &version.bytes)? };
        let path = control::from_tree(project, &version.path);
        anyhow::Ok(Version { path, content, from_outside: version.from_outside })
    };
    read_only.versions = Some(versions.into_iter().map(store_one).collect::<Result<_>>()?);
    Ok(())
}

/// The part of the way from `before` to `after` that the work could not have made.
pub fn owners_changes(
    read_only: &ReadOnly,
    store: &Store,
    project: &Project,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Vec<OwnersChange>> {
    let (mut owners, mut previous) = (before.clone(), before.clone());
    for Version { path, content, from_outside } in read_only.versions.iter().flatten() {
        // The owner's version carries on whatever an unknown writer had put in the one before.
        if *from_outside
            && before.contains_key(path)
            && control::is_alike(store, path, previous.get(path), owners.get(path))?
        {
            owners.insert(path.clone(), *content);
        }
        previous.insert(path.clone(), *content);
    }
    for path in before.differences(after).into_iter().filter(|path| was_out_of_reach(read_only, project, path)) {
        owners.set(path, after.get(path).copied());
    }
    let change = |path| OwnersChange::new(path, before.get(path), owners.get(path));
    Ok(before.differences(&owners).into_iter().map(change).collect())
}

fn was_out_of_reach(read_only: &ReadOnly, project: &Project, path: &RepoPath) -> bool {
    let stood = |(place, identity): &(RepoPath, Identity)| {
        let place = project.tree.join(place.as_path());
        // On a network's file system a mount can fall by itself.
        let is_sure = read_only.versions.is_some() || identity.born.is_some() && stamps_can_be_trusted(&place);
        is_sure && identity_of(&place).as_ref() == Some(identity)
    };
    let mut above = read_only.places.iter().filter(|(place, _)| path.below(place).is_some());
    !read_only.linked.contains(path) && above.any(stood)
}

/// `None` for a symlink, which no mount holds in place.
fn identity_of(place: &Path) -> Option<Identity> {
    let meta = place.symlink_metadata().ok().filter(|meta| !meta.is_symlink())?;
    Some(Identity { inode: meta.ino(), born: meta.created().ok() })
}

/// The stored control files with `changes` made. One that started from something else is left out: it would carry in
/// what nobody has accounted for.
pub fn with_changes(store: &Store, files: Hash, changes: &[OwnersChange]) -> Result<Snapshot> {
    let mut files = Snapshot::load(store, files)?;
    for OwnersChange { path, from, to } in changes {
        if control::is_alike(store, path, files.get(path), from.as_ref())? {
            match to {
                Some(to) => files.insert(path.clone(), *to),
                None => files.remove(path),
            };
        }
    }
    Ok(files)
}
