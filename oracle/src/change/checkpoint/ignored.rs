//! The ignored files that nobody could get again: all but dependencies, caches and build output.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use cdir_policies::{CheckpointPolicy, GlobSet, Project, RepoPath, ignored};

use crate::change::snapshot::{self, Found, LARGEST_FILE, Step, Tree, walk};
use crate::records::net::Net;
use crate::store::{Entry, Hash, Kind, Snapshot, Store};

/// What a file or folder counts for at least, which bounds the time of a walk.
const FILE_COST: u64 = 32 << 10;
/// A file that takes this share of the limit is kept or left out by itself, and not with its folder.
const OWN_SHARE: u64 = 16;
/// For a folder that is named like build output.
const DOUBTFUL_FILES: u64 = 2000;
const DOUBTFUL_BYTES: u64 = 64 << 20;
const CROWDED: &str = "ignored folders with too many files";
const ONLY_A_NAME: Entry = Entry { mode: 0, size: 0, hash: Hash([0; 32]) };

/// What becomes of ignored files that are too large to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum TooLarge {
    /// The sandbox makes them read-only. A folder that was too full then need not be counted again.
    Protected,
    Noted,
}

#[derive(Default)]
pub struct Ignored {
    pub files: Snapshot,
    pub unkept: Snapshot,
    pub too_large: Vec<RepoPath>,
    /// The `.git` of each repository among the files.
    pub repositories: Vec<RepoPath>,
    /// The folders that only their owner may enter.
    pub private: Vec<RepoPath>,
}

/// What is kept or left out as a whole.
#[derive(Default)]
struct Part {
    path: RepoPath,
    found: Vec<Found>,
    cost: u64,
    /// It is named like build output, so it is not protected if it does not fit.
    is_doubtful: bool,
}

struct Reader<'a> {
    project: &'a Project,
    tree: &'a Tree,
    limit: u64,
    /// From the project's root.
    skipped: GlobSet,
    /// What an earlier checkpoint left out.
    left_out: Snapshot,
    unkept: Mutex<Snapshot>,
    private: Mutex<Vec<RepoPath>>,
}

pub fn read(
    store: &Store,
    project: &Project,
    tree: &Tree,
    limits: &CheckpointPolicy,
    too_large: TooLarge,
) -> Result<Ignored> {
    let reader = Reader::new(project, tree, limits, Snapshot::default())?;
    let remembered: Vec<(RepoPath, u64, u64)> = store.cached_json(CROWDED)?.unwrap_or_default();
    let (mut parts, mut crowded) = (Vec::new(), Vec::new());
    for outermost in &tree.ignored {
        let mark = (outermost.path.clone(), outermost.stamp.ctime_ns, reader.limit);
        let is_known = too_large == TooLarge::Protected && remembered.contains(&mark) && !reader.skips(outermost);
        match if is_known { None } else { reader.parts_of(outermost)? } {
            Some(found) => parts.extend(found),
            None => crowded.push(mark),
        }
    }
    if crowded != remembered {
        store.cache(CROWDED, &serde_json::to_vec(&crowded)?)?;
    }
    let mut ignored = reader.keep(store, parts, crowded.into_iter().map(|(path, ..)| path).collect())?;
    // What its owner cannot read, such as a container's data, is no loss that cdir could mend.
    let unreadable = ignored.files.iter().filter(|(_, entry)| entry.kind() == Kind::Unreadable);
    for path in Vec::from_iter(unreadable.map(|(path, _)| path.clone())) {
        ignored.files.remove(&path);
        ignored.unkept.insert(path, ONLY_A_NAME);
    }
    Ok(ignored)
}

/// Leaves out what `earlier` did, and holds every file that it held, so that the two differ only where the disk does.
pub fn read_again(store: &Store, project: &Project, tree: &Tree, earlier: &Net) -> Result<Ignored> {
    let reader = Reader::new(project, tree, &earlier.limits, Snapshot::load(store, earlier.unkept)?)?;
    let (mut parts, mut crowded) = (Vec::new(), Vec::new());
    for outermost in &tree.ignored {
        match reader.parts_of(outermost)? {
            Some(found) => parts.extend(found),
            None => crowded.push(outermost.path.clone()),
        }
    }
    let mut ignored = reader.keep(store, parts, crowded)?;
    let held = Snapshot::load(store, earlier.ignored)?;
    let is_seen = |path: &RepoPath| [&ignored.files, &tree.files, &tree.watched].iter().any(|it| it.contains_key(path));
    let unseen = held.keys().filter(|path| !is_seen(path));
    let found = unseen.filter_map(|path| Found::file_at(&project.tree, path).ok().flatten()).collect();
    ignored.files.overlay(&snapshot::read(store, &project.tree, found, None)?);
    let roots = super::git_files::roots_in(&Snapshot::load(store, earlier.git)?);
    ignored.repositories.extend(roots);
    Ok(ignored)
}

impl<'a> Reader<'a> {
    fn new(project: &'a Project, tree: &'a Tree, limits: &CheckpointPolicy, left_out: Snapshot) -> Result<Self> {
        let limit = limits.max_ignored_mib.saturating_mul(1 << 20);
        let skipped = GlobSet::new(&limits.skip)?;
        Ok(Self { project, tree, limit, skipped, left_out, unkept: Mutex::default(), private: Mutex::default() })
    }

    fn skips(&self, found: &Found) -> bool {
        self.left_out.contains_key(&found.path)
            || is_disposable(&self.project.tree, found)
            || self.skipped.matches(found.path.relative_to(&self.project.prefix()).as_bytes())
    }

    fn leave_out(&self, found: &Found) {
        let entry = Entry { mode: found.stamp.mode, ..ONLY_A_NAME };
        self.unkept.lock().expect("no walker panicked").insert(found.path.clone(), entry);
    }

    /// `None` if it holds more files than the limit allows, however small they are.
    fn parts_of(&self, outermost: &Found) -> Result<Option<Vec<Part>>> {
        let is_doubtful = outermost.stamp.kind() == Kind::Folder && ignored::is_doubtful(outermost.path.file_name());
        let most = if is_doubtful { DOUBTFUL_FILES } else { self.limit / FILE_COST };
        let seen = AtomicU64::new(0);
        let visit = |found: &Found, ()| {
            let Tree { files, watched, .. } = self.tree;
            if files.contains_key(&found.path) || watched.contains_key(&found.path) {
                return Ok(Step::Skip);
            }
            if self.skips(found) {
                self.leave_out(found);
                return Ok(Step::Skip);
            }
            if found.stamp.kind() == Kind::Folder && found.stamp.mode & 0o077 == 0 {
                self.private.lock().expect("no walker panicked").push(found.path.clone());
            }
            Ok(match found.stamp.kind() {
                _ if seen.fetch_add(1, Relaxed) >= most => Step::Skip,
                Kind::Folder if !is_repository(found) => Step::Enter(()),
                Kind::Special => Step::Skip,
                _ => Step::Take(()),
            })
        };
        let found = match visit(outermost, ())? {
            Step::Skip => Vec::new(),
            Step::Take(()) => vec![(outermost.clone(), ())],
            Step::Enter(()) => walk(&self.project.tree, vec![(outermost.clone(), ())], visit)?,
        };
        let is_crowded = seen.into_inner() > most;
        if is_doubtful && (is_crowded || found.iter().map(|(found, ())| found.stamp.size).sum::<u64>() > DOUBTFUL_BYTES)
        {
            self.leave_out(outermost);
            return Ok(Some(Vec::new()));
        }
        if is_crowded {
            return Ok(None);
        }
        let mut parts = BTreeMap::new();
        for (found, ()) in found {
            let size = found.stamp.size;
            let is_alone = size >= (self.limit / OWN_SHARE).min(LARGEST_FILE);
            let path = if is_alone { &found.path } else { &outermost.path };
            let part = parts.entry(path.clone()).or_insert(Part { path: path.clone(), is_doubtful, ..Part::default() });
            part.cost = part.cost.saturating_add(if size > LARGEST_FILE { u64::MAX } else { size.max(FILE_COST) });
            part.found.push(found);
        }
        Ok(Some(parts.into_values().collect()))
    }

    /// Stores the smallest parts, as far as the limit goes.
    fn keep(self, store: &Store, mut parts: Vec<Part>, mut too_large: Vec<RepoPath>) -> Result<Ignored> {
        parts.sort_by_key(|part| (part.is_doubtful, part.cost));
        let mut unkept = self.unkept.into_inner().expect("no walker panicked");
        let (mut kept, mut total) = (Vec::new(), 0u64);
        for part in parts {
            total = total.saturating_add(part.cost);
            if total <= self.limit && part.cost < u64::MAX {
                kept.extend(part.found)
            } else if part.is_doubtful {
                unkept.insert(part.path, ONLY_A_NAME);
            } else {
                too_large.push(part.path)
            }
        }
        too_large.sort();
        let is_left_out = |path: &[u8]| too_large.binary_search_by(|part| part.as_bytes().cmp(path)).is_ok();
        kept.retain(|found| !found.path.ancestors().any(is_left_out));
        let (repositories, files): (Vec<_>, Vec<_>) = kept.into_iter().partition(is_repository);

        unkept.extend(too_large.iter().map(|path| (path.clone(), ONLY_A_NAME)));
        Ok(Ignored {
            files: snapshot::read(store, &self.project.tree, files, Some("ignored"))?,
            unkept,
            too_large,
            private: self.private.into_inner().expect("no walker panicked"),
            repositories: repositories.into_iter().map(|found| found.path).collect(),
        })
    }
}

fn is_repository(found: &Found) -> bool {
    found.path.file_name() == b".git"
}

/// Whether an installer or a build makes it again.
fn is_disposable(top: &Path, found: &Found) -> bool {
    let name = found.path.file_name();
    let is_made = ignored::CACHES.matches(name) || ignored::OUTPUTS.matches(name);
    match found.stamp.kind() {
        Kind::Folder => {
            let markers = ignored::DEPENDENCY_MARKERS.iter().chain(ignored::BUILD_MARKERS);
            let mut markers = markers.copied().chain(["CACHEDIR.TAG"]);
            (is_made || ignored::DEPENDENCIES.matches(name)) && !ignored::is_doubtful(name)
                || markers.any(|marker| top.join(found.path.as_path()).join(marker).exists())
        }
        // A plain word, such as `build`, names a folder. A file of that name is a script.
        _ => is_made && name.contains(&b'.') && !ignored::RECORDS.matches(name),
    }
}
