//! Takes back changes to one repository's index, and keeps what was staged since.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;

use anyhow::{Result, anyhow};
use cdir_policies::{Project, RepoPath, some_of};
use gix::ObjectId;
use gix::index::entry::{Flags, Mode};

use super::git::Rewind;
use crate::change::checkpoint::Changes;
use crate::change::git::{Git, object_id, read_index};
use crate::store::{Entry, Snapshot};

/// What the index says of each path. A conflict has several stages.
type Listing = BTreeMap<RepoPath, Vec<(Flags, Mode, ObjectId)>>;

const LASTING: Flags = Flags::STAGE_MASK
    .union(Flags::EXTENDED)
    .union(Flags::ASSUME_VALID)
    .union(Flags::INTENT_TO_ADD)
    .union(Flags::SKIP_WORKTREE);

/// `staying` is HEAD's commit, if that does not go back to where it was.
pub fn plan(rewind: &mut Rewind, project: &Project, staying: Option<&String>) -> Result<()> {
    let (path, place) = (rewind.repository.own.join("index"), rewind.repository.place());
    let mut changed = rewind.sides.iter().filter(|[before, after]| before.get(&path) != after.get(&path)).peekable();
    let Some([first, _]) = changed.peek().copied() else { return Ok(()) };
    let shared = project.tree.join(rewind.repository.shared.as_path());
    let git = Git::open(shared.clone(), shared).ok();
    let listing = |index: Option<&gix::index::File>| listing(index, git.as_ref());
    let mut changes = Changes::default();
    for [before, after] in changed {
        changes.add(&listing(load(rewind, before)?.as_ref()), &listing(load(rewind, after)?.as_ref()));
    }
    let file = load(rewind, rewind.now)?;
    let now = listing(file.as_ref());

    let mut wanted = now.clone();
    for (path, changes) in &changes.0 {
        // What stays committed stays staged, so that the way back shows as unstaged changes alone.
        let committed = git.as_ref().zip(staying).and_then(|(git, commit)| git.version_at(commit, path).ok());
        let staged = now.get(path).and_then(|stages| stages.last()).map(|(.., id)| *id);
        if committed.is_some_and(|version| version.as_ref().map(object_id) == staged) {
            continue;
        }
        let mut value = now.get(path);
        for (before, after) in changes.iter().rev() {
            if value == after.as_ref() {
                value = before.as_ref();
            }
        }
        match value {
            Some(stages) => wanted.insert(path.clone(), stages.clone()),
            None => wanted.remove(path),
        };
    }
    if wanted == now && file.is_some() {
        return Ok(());
    }

    let mut pruned = Vec::new();
    for (path, stages) in wanted.iter().filter(|(path, stages)| now.get(*path) != Some(stages)) {
        let mut files =
            stages.iter().filter(|(flags, mode, _)| !mode.is_submodule() && !flags.contains(Flags::INTENT_TO_ADD));
        // A partial clone never had the files that are not checked out.
        if files.any(|(flags, _, id)| !rewind.can_have(&id.to_string()) && !flags.contains(Flags::SKIP_WORKTREE)) {
            pruned.push(path);
        }
    }
    if !pruned.is_empty() {
        let paths = some_of(pruned);
        let loss = format!("the index{place} stays as it is: git no longer has what was staged for {paths}");
        rewind.plan.losses.push(loss);
        return Ok(());
    }
    if wanted == listing(load(rewind, first)?.as_ref()) {
        let parts: Snapshot = parts(rewind, first).collect();
        rewind.wanted.remove(&path);
        rewind.wanted.overlay(&parts);
    } else {
        rewind.write(&path, &edited(file, rewind.hash, &now, &wanted)?)?;
    }
    if rewind.wanted.get(&path) != rewind.now.get(&path) {
        rewind.plan.lines.push(format!("restore git's index{place}"));
    }
    Ok(())
}

/// Those of `paths` that the index will have.
pub fn staged_among(rewind: &Rewind, mut paths: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
    if !paths.is_empty() {
        let staged = listing(load(rewind, rewind.wanted)?.as_ref(), None);
        paths.retain(|path| staged.contains_key(path));
    }
    Ok(paths)
}

/// The index, and the shared files of one that is split.
fn parts<'a>(rewind: &Rewind, files: &'a Snapshot) -> impl Iterator<Item = (&'a RepoPath, &'a Entry)> + use<'a> {
    let own = rewind.repository.own.clone();
    files.below(&own).filter(move |(path, entry)| {
        entry.is_file() && path.below(&own).is_some_and(|name| name == b"index" || name.starts_with(b"sharedindex."))
    })
}

/// `None` if it is missing or damaged.
fn load(rewind: &Rewind, files: &Snapshot) -> Result<Option<gix::index::File>> {
    let folder = tempfile::tempdir_in(rewind.store.objects())?;
    for (path, entry) in parts(rewind, files) {
        let name = RepoPath::new(path.file_name());
        rewind.store.copy_to(entry.hash, &mut File::create(folder.path().join(name.as_path()))?)?;
    }
    let file = folder.path().join("index");
    // A shorter file is not even a header and a checksum.
    Ok(file.metadata().ok().filter(|meta| meta.len() >= 32).and_then(|_| read_index(&file, rewind.hash).ok()))
}

/// With `git`, a folder of a sparse index is listed by its files, so that two cones can be compared.
fn listing(index: Option<&gix::index::File>, git: Option<&Git>) -> Listing {
    let mut listing = Listing::new();
    for (index, entry) in index.into_iter().flat_map(|index| index.entries().iter().map(move |entry| (index, entry))) {
        let stage = (entry.flags & LASTING, entry.mode, entry.id);
        let git = git.filter(|_| entry.mode.is_sparse());
        if let Some(files) = git.and_then(|git| git.in_sparse_folder(entry.path(index), entry.id).ok()) {
            let stages = |file: &Entry| vec![(stage.0, Mode::from_bits_truncate(file.mode), object_id(file))];
            listing.extend(files.into_iter().map(|(path, file)| (path, stages(&file))));
            continue;
        }
        listing.entry(RepoPath::new(entry.path(index).to_vec())).or_default().push(stage);
    }
    listing
}

/// A changed entry has no times, so git compares its file anew.
fn edited(index: Option<gix::index::File>, hash: gix::hash::Kind, now: &Listing, wanted: &Listing) -> Result<Vec<u8>> {
    let mut index = index.unwrap_or_else(|| gix::index::File::from_state(gix::index::State::new(hash), "index"));
    // Git cannot have both a file and a folder of one name. The one that was staged later stays.
    let is_kept = |path: &[u8]| now.contains_key(path) && now.get(path) == wanted.get(path);
    let folders: HashSet<_> = now.keys().filter(|it| is_kept(it.as_bytes())).flat_map(RepoPath::ancestors).collect();
    index.remove_entries(|_, path, _| !is_kept(path));
    // What a sparse folder stood for is kept too, but has no entry yet.
    let present: HashSet<Vec<u8>> = index.entries().iter().map(|entry| entry.path(&index).to_vec()).collect();
    for (path, stages) in wanted.iter().filter(|(path, _)| !present.contains(path.as_bytes())) {
        if !folders.contains(path.as_bytes()) && !path.ancestors().any(is_kept) {
            for &(flags, mode, id) in stages {
                index.dangerously_push_entry(Default::default(), id, flags, mode, path.as_bytes().into());
            }
        }
    }
    index.sort_entries();
    let options = gix::index::write::Options { extensions: gix::index::write::Extensions::None, skip_hash: false };
    let mut bytes = Vec::new();
    index.write_to(&mut bytes, options).map_err(|error| anyhow!("cannot write git's index: {error}"))?;
    Ok(bytes)
}
