//! Finds a project's `.env` files, as they were and as they are, and has this process mask their values.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use cdir_policies::sandbox::{self, learn_secrets};
use cdir_policies::secrets::{Author, Keys, Secrets, is_env_file};
use cdir_policies::{Project, RepoPath, ignored, open_without_symlinks};

use crate::change::extras::holds_dependencies;
use crate::change::snapshot::Tree;
use crate::records::{Attempt, Baseline, Case, probe_grants};
use crate::store::{Entry, Hash, Kind, Snapshot, Store};

/// For the files of one moment, together.
const MOST_BYTES: u64 = 4 << 20;
/// For each ignored folder. It is more than checks get to see of one.
const MOST_IGNORED_NAMES: usize = 10_000;
/// The cache of the contents that were met at any time, the latest first. `cdir gc` drops it along with them.
const SEEN: &str = "contents of .env files";

/// Where the present files are looked for.
#[derive(Clone, Copy)]
pub enum Look<'a> {
    In(&'a Tree),
    /// On the disk, among so many names from the top down.
    Among(usize),
}

impl Look<'_> {
    /// For a reply that quotes no output, and that a hook may be waiting for.
    pub const QUICK: Self = Self::Among(2_000);
    pub const THOROUGH: Self = Self::Among(200_000);
}

/// Stores the `.env` files of a new baseline, of which no other record may hold the ignored ones.
pub fn keep(store: &Store, project: &Project, tree: &Tree) -> Result<Hash> {
    let (files, _) = read(project, find(project, Look::In(tree)));
    let entries = files.into_iter().map(|(path, bytes)| Ok((path, Entry::file(store, &bytes)?)));
    entries.collect::<Result<Snapshot>>()?.save(store)
}

/// From here on, this process masks the values at these `baselines` and the present ones.
pub fn learn(store: &Store, project: &Project, baselines: &[&Baseline], look: Look) -> Result<()> {
    let (mut secrets, mut paths, mut known) = (Secrets::of_environment(), BTreeSet::new(), HashSet::new());
    let hidden = hidden_from_the_work(store, project)?;
    for baseline in baselines {
        for (path, entry) in files_at(store, baseline)?.iter() {
            let is_hidden = hidden.iter().any(|hidden| path.below(hidden).is_some());
            if !is_hidden && known.insert(entry.hash) {
                secrets.add_env_file(&store.bytes(entry.hash)?, Author::Owner);
            }
            paths.insert(path.clone());
        }
    }
    // The work could give a hidden file another path, by moving a folder above it.
    if hidden.is_empty() {
        paths.extend(find(project, look));
        let (files, unread) = read(project, paths);
        secrets.unread = unread.iter().map(|path| path.relative_to(&project.prefix()).to_string()).collect();
        let present = Vec::from_iter(files.into_iter().map(|(_, bytes)| bytes));
        let author = if baselines.is_empty() { Author::Owner } else { Author::Anyone };
        for bytes in present.iter().filter(|bytes| known.insert(Hash::of(bytes))) {
            secrets.add_env_file(bytes, author);
        }
        if !store.is_aside() {
            for hash in recall(store, &present, look)?.into_iter().filter(|hash| known.insert(*hash)) {
                secrets.add_env_file(&store.bytes(hash)?, Author::Anyone);
            }
        }
    }
    learn_secrets(secrets);
    Ok(())
}

/// An oracle that answers the work must not know what the work cannot read: a mask would confirm a guess.
fn hidden_from_the_work(store: &Store, project: &Project) -> Result<Vec<RepoPath>> {
    if !store.is_aside() {
        return Ok(Vec::new());
    }
    let Some(attempt) = store.latest_of_any_lock::<Attempt>()? else { return Ok(Vec::new()) };
    let settings = probe_grants::of(store, project, &Case::load(store, project, attempt.lock)?, Default::default())?;
    Ok(settings.hide.iter().filter_map(|path| sandbox::in_tree(project, path)).collect())
}

/// Those in the baseline's `.env` files that are not among its `files`. Without a lock there are none, since nothing
/// shows that such a file is older than the work.
pub fn keys(store: &Store, case: &Case, baseline: &Baseline, files: &Snapshot) -> Result<Keys> {
    let all = files_at(store, baseline)?;
    let ignored = all.iter().filter(|(path, _)| case.approval.ci.is_none() && !files.contains_key(*path));
    Ok(Keys::of(&ignored.map(|(_, entry)| store.bytes(entry.hash)).collect::<Result<Vec<_>>>()?))
}

fn files_at(store: &Store, baseline: &Baseline) -> Result<Snapshot> {
    if let Some(hash) = baseline.env_files {
        return Snapshot::load(store, hash);
    }
    let mut found = Vec::new();
    for hash in [baseline.files, baseline.watched].into_iter().chain(baseline.extras.as_ref().map(|it| it.rest)) {
        let all = Snapshot::load(store, hash)?;
        let files = all.iter().filter(|(path, entry)| entry.is_file() && is_env_file(path.file_name()));
        found.extend(files.map(|(path, entry)| (entry.size, (path.clone(), *entry))));
    }
    Ok(within_limit(found).0.into_iter().collect())
}

/// The contents that earlier commands met. A look at the whole tree adds the `present` ones to them.
fn recall(store: &Store, present: &[Vec<u8>], look: Look) -> Result<Vec<Hash>> {
    let earlier: Vec<(Hash, u64)> = store.cached_json(SEEN)?.unwrap_or_default();
    if matches!(look, Look::In(_)) {
        let latest = present.iter().map(|bytes| Ok((store.put(bytes)?, bytes.len() as u64)));
        let mut seen = [latest.collect::<Result<Vec<_>>>()?, earlier.clone()].concat();
        let (mut hashes, mut total) = (HashSet::new(), 0);
        seen.retain(|(hash, _)| hashes.insert(*hash));
        seen.retain(|(_, size)| {
            total += size;
            total <= MOST_BYTES
        });
        if seen != earlier {
            store.cache(SEEN, &serde_json::to_vec(&seen)?)?;
        }
    }
    Ok(earlier.into_iter().map(|(hash, _)| hash).collect())
}

fn find(project: &Project, look: Look) -> BTreeSet<RepoPath> {
    let tree = match look {
        Look::Among(names) => return walk(project, RepoPath::default(), names),
        Look::In(tree) => tree,
    };
    let listed = tree.files.keys().chain(tree.watched.keys()).chain(tree.ignored.iter().map(|found| &found.path));
    let folders = tree.ignored.iter().filter(|found| found.stamp.kind() == Kind::Folder);
    let inside = folders.flat_map(|folder| walk(project, folder.path.clone(), MOST_IGNORED_NAMES));
    listed.filter(|path| is_env_file(path.file_name())).cloned().chain(inside).collect()
}

/// Passes over dependencies, caches and build output.
fn walk(project: &Project, start: RepoPath, mut names: usize) -> BTreeSet<RepoPath> {
    let (mut folders, mut found) = (VecDeque::from([start]), BTreeSet::new());
    while let Some(folder) = folders.pop_front().filter(|_| names > 0) {
        let name = folder.file_name();
        let is_made = || ignored::CACHES.matches(name) || ignored::OUTPUTS.matches(name);
        if !folder.is_top() && (name == b".git" || is_made() || holds_dependencies(&project.tree, &folder)) {
            continue;
        }
        for child in fs::read_dir(project.tree.join(folder.as_path())).into_iter().flatten().flatten().take(names) {
            names -= 1;
            let name = child.file_name();
            if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(folder.join(name.as_bytes()));
            } else if is_env_file(name.as_bytes()) {
                found.insert(folder.join(name.as_bytes()));
            }
        }
    }
    found
}

/// The files under their real paths, and those past the limit. A symlink counts if it leads to a file in the tree.
fn read(project: &Project, paths: BTreeSet<RepoPath>) -> (Vec<(RepoPath, Vec<u8>)>, Vec<RepoPath>) {
    let real = |path: RepoPath| project.in_tree(&project.tree.join(path.as_path()).canonicalize().ok()?);
    let open = |path: &RepoPath| open_without_symlinks(&project.tree, path.as_path()).ok();
    let sized = |path: RepoPath| {
        let size = open(&path)?.metadata().ok()?.len();
        Some((size, (path, size)))
    };
    let paths: BTreeSet<_> = paths.into_iter().filter_map(real).collect();
    let (taken, left) = within_limit(paths.into_iter().filter_map(sized).collect());
    let files = taken.into_iter().filter_map(|(path, size)| {
        let mut bytes = Vec::new();
        open(&path)?.take(size).read_to_end(&mut bytes).ok()?;
        Some((path, bytes))
    });
    (files.collect(), left.into_iter().map(|(path, _)| path).collect())
}

/// The files that fit, and the rest. The smallest go first, so that a large one crowds out no other.
fn within_limit<T>(mut files: Vec<(u64, T)>) -> (Vec<T>, Vec<T>) {
    files.sort_by_key(|(size, _)| *size);
    let (mut total, mut taken, mut left) = (0, Vec::new(), Vec::new());
    for (size, file) in files {
        total = size.saturating_add(total);
        if total <= MOST_BYTES { &mut taken } else { &mut left }.push(file);
    }
    (taken, left)
}
