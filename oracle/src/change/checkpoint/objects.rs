//! Copies of git's objects. A file of objects never changes, so each is copied once. No link would do: the work can
//! write through one.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use cdir_policies::{Project, RepoPath};
use gix::ObjectId;
use rayon::prelude::*;

use super::Checkpoint;
use crate::change::git::{Odb, ids_in_pack};
use crate::change::snapshot::{Found, SETTLED, Step, batches, walk, walk_in};
use crate::records::net::Objects;
use crate::store::{Entry, Hash, Intake, Kind, Snapshot, Store};

const LATEST: &str = "git's objects";
/// A smaller pack is copied whole, whatever it repeats.
const SMALL_PACK: u64 = 1 << 20;
/// With more new objects than this, a pack is copied whole too.
const MOST_UNPACKED: usize = 10_000;
const PACK_ENDINGS: [&str; 5] = ["pack", "idx", "keep", "promisor", "mtimes"];

/// A known file is read again only if it changed after `suspect_ns`. Git touches packs all the time.
pub fn take(store: &Store, project: &Project, folders: &[Found], suspect_ns: Option<u64>) -> Result<Objects> {
    let known = latest(store)?;
    // After a large commit, git's maintenance repacks in the background.
    for pause_ms in [0, 0, 100, 400, 1000, 2000, 4000, 8000, 16_000] {
        std::thread::sleep(Duration::from_millis(pause_ms));
        if let Some(taken) = try_take(store, &project.tree, folders, known.as_ref(), suspect_ns)? {
            return Ok(taken);
        }
    }
    bail!("git's objects keep moving while cdir copies them; wait for `git gc` to end, then try again")
}

fn latest(store: &Store) -> Result<Option<Objects>> {
    if let Some(json) = store.cached(LATEST)? {
        return Ok(serde_json::from_slice(&json).ok());
    }
    let moment = store.latest_of_any_lock::<Checkpoint>()?.map(|row| row.record.after.unwrap_or(row.record.before));
    Ok(moment.and_then(|moment| moment.net).map(|net| net.objects))
}

/// `None` if a file went while it was at work.
fn try_take(
    store: &Store,
    top: &Path,
    folders: &[Found],
    known: Option<&Objects>,
    suspect_ns: Option<u64>,
) -> Result<Option<Objects>> {
    let settled_ns = (SystemTime::now() - SETTLED).duration_since(UNIX_EPOCH)?.as_nanos() as u64;
    let (fans, mut files) = outline(top, folders)?;
    let fingerprint = fans.iter().all(|fan| fan.stamp.ctime_ns < settled_ns).then(|| fingerprint(&fans, &files));
    let is_same = |known: &&Objects| fingerprint.is_some() && known.fingerprint == fingerprint && suspect_ns.is_none();
    if let Some(known) = known.filter(is_same) {
        return Ok(Some(Objects { settled_ns, ..known.clone() }));
    }
    let loose =
        walk_in(top, fans, |found| Ok(if loose_id(&found.path).is_some() { Step::Take(()) } else { Step::Skip }))?;
    files.extend(loose.into_iter().filter(|found| found.stamp.kind() == Kind::File));

    let load = |hash: Option<Hash>| hash.map_or(Ok(Snapshot::default()), |hash| Snapshot::load(store, hash));
    let (was, mut retired) = (load(known.map(|it| it.listed))?, load(known.map(|it| it.retired))?);
    let (mut listed, mut fresh) = (Snapshot::default(), Vec::new());
    for found in files {
        let is_suspect = suspect_ns.is_some_and(|since| found.stamp.ctime_ns >= since);
        let stands = |entry: &&Entry| {
            entry.size == found.stamp.size
                && (!entry.is_file() || !is_suspect && !store.has_lost(entry.hash, entry.size))
        };
        match was.get(&found.path).filter(stands) {
            Some(entry) => drop(listed.insert(found.path, *entry)),
            None => fresh.push(found),
        }
    }

    retired.extend(was.iter().filter(|(_, entry)| entry.is_file()).map(|(path, entry)| (path.clone(), *entry)));
    let is_large_pack = |found: &&Found| found.path.extension() == Some(b"pack") && found.stamp.size > SMALL_PACK;
    let mut covered = HashSet::new();
    for pack in fresh.iter().filter(is_large_pack).filter(|pack| !was.contains_key(&pack.path)) {
        if let Some(new) = new_objects(store, top, &pack.path, &retired)? {
            retired.overlay(&new);
            covered.extend([pack.path.clone(), with_ending(&pack.path, "idx")]);
        }
    }
    for Found { path, stamp } in fresh.extract_if(.., |found| covered.contains(&found.path)) {
        listed.insert(path, Entry { mode: 0, size: stamp.size, hash: Hash::default() });
    }
    if !copy(store, top, &fresh, &mut listed)? {
        return Ok(None);
    }
    let is_needed = listed.values().any(|entry| !entry.is_file());
    retired.retain(|path, entry| is_needed && listed.get(path) != Some(entry));

    let taken = Objects { listed: listed.save(store)?, retired: retired.save(store)?, fingerprint, settled_ns };
    store.cache(LATEST, &serde_json::to_vec(&taken)?)?;
    Ok(Some(taken))
}

/// The objects that a repository once had and now lacks, and the copies that hold them.
#[derive(Default)]
pub struct Missing {
    pub ids: HashSet<ObjectId>,
    pub files: Snapshot,
    /// Some file is there under its name, with other content.
    pub is_damaged: bool,
}

impl Missing {
    /// `folder` is the repository's folder of objects, and `listed` what is on the disk.
    pub fn find(store: &Store, odb: &Odb, folder: &RepoPath, copies: &Snapshot, listed: &Snapshot) -> Result<Self> {
        let is_intact = |path: &RepoPath, copy: &Entry| {
            listed.get(path).is_some_and(|now| now.hash == copy.hash || !now.is_file() && now.size == copy.size)
        };
        let mut missing = Self::default();
        for (path, entry) in copies.below(folder) {
            let (ids, files, is_damaged) = match loose_id(path) {
                Some(_) if is_intact(path, entry) => continue,
                // Two programs may compress the same object differently.
                Some(id) if listed.contains_key(path) => (vec![id], vec![path.clone()], !odb.is_sound(id)),
                Some(id) => (vec![id], vec![path.clone()], false),
                None if path.extension() == Some(b"idx") => {
                    let mut files = PACK_ENDINGS.map(|ending| with_ending(path, ending)).to_vec();
                    files.retain(|file| copies.get(file).is_some_and(|copy| !is_intact(file, copy)));
                    let has_objects = |file: &&RepoPath| matches!(file.extension(), Some(b"pack" | b"idx"));
                    if !files.iter().any(|file| has_objects(&file)) {
                        continue;
                    }
                    let is_damaged = files.iter().filter(has_objects).any(|file| listed.contains_key(file));
                    (ids_in_pack(path, store.bytes(entry.hash)?).unwrap_or_default(), files, is_damaged)
                }
                None => continue,
            };
            let absent: Vec<_> = ids.into_iter().filter(|id| is_damaged || !odb.has(*id)).collect();
            if !absent.is_empty() {
                missing.ids.extend(absent);
                missing.files.extend(files.into_iter().filter_map(|file| Some((file.clone(), *copies.get(&file)?))));
                missing.is_damaged |= is_damaged;
            }
        }
        Ok(missing)
    }
}

/// Git's 256 folders of loose objects, which are not entered, and every other file of objects.
fn outline(top: &Path, folders: &[Found]) -> Result<(Vec<Found>, Vec<Found>)> {
    let is_gits = |folder: &Found| {
        let above = folder.path.parent();
        !matches!(above.file_name(), b"lfs" | b"annex") || top.join(above.as_path()).join("HEAD").exists()
    };
    let start = folders.iter().map(|folder| (folder.clone(), is_gits(folder))).collect();
    let found = walk(top, start, |found, is_gits| {
        let name = found.path.file_name();
        let is_pack = name.starts_with(b"pack-") || name.starts_with(b"loose-");
        let has_ending = PACK_ENDINGS.iter().any(|ending| found.path.extension() == Some(ending.as_bytes()));
        Ok(match found.stamp.kind() {
            Kind::Folder if !is_gits || name == b"pack" => Step::Enter(is_gits),
            Kind::Folder if name.len() == 2 => Step::Take(is_gits),
            Kind::File if !is_gits || is_pack && has_ending => Step::Take(is_gits),
            _ => Step::Skip,
        })
    })?;
    let mut found: Vec<Found> = found.into_iter().map(|(found, _)| found).collect();
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found.into_iter().partition(|found| found.stamp.kind() == Kind::Folder))
}

fn fingerprint(fans: &[Found], files: &[Found]) -> Hash {
    let of_fans = fans.iter().map(|fan| (&fan.path, fan.stamp.ctime_ns));
    let all = of_fans.chain(files.iter().map(|file| (&file.path, file.stamp.size)));
    Hash::of(Vec::from_iter(all.flat_map(|(path, mark)| [path.as_bytes(), &[0], &mark.to_le_bytes()].concat())))
}

/// Adds the files to `listed`. Says whether all were still there.
fn copy(store: &Store, top: &Path, files: &[Found], listed: &mut Snapshot) -> Result<bool> {
    let objects = store.objects();
    let intake =
        |found: &Found| -> io::Result<Intake> { Intake::read(open(top, &found.path)?, found.stamp.size, &objects) };
    for batch in batches(files) {
        let intakes: Vec<_> = batch.par_iter().map(intake).collect();
        let is_whole = store.transaction(|| {
            for (Found { path, stamp }, intake) in batch.iter().zip(intakes) {
                match intake {
                    Ok(intake) => {
                        store.keep(&intake)?;
                        listed.insert(path.clone(), Entry { mode: stamp.mode, size: intake.size, hash: intake.hash });
                    }
                    Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
                    // Git cannot read it either.
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                    Err(error) => return Err(error).with_context(|| format!("cannot read and store {path}")),
                }
            }
            Ok(true)
        })?;
        if !is_whole {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Stores, as loose objects, what `pack` holds beyond `copies`. `None` if the pack is better copied whole.
fn new_objects(store: &Store, top: &Path, pack: &RepoPath, copies: &Snapshot) -> Result<Option<Snapshot>> {
    let folder = pack.parent().parent();
    let index = open(top, &with_ending(pack, "idx"));
    let mut bytes = Vec::new();
    let read = index.and_then(|mut index| io::Read::read_to_end(&mut index, &mut bytes));
    let Some(ids) = read.ok().filter(|_| copies.holds(&folder)).and_then(|_| ids_in_pack(pack, bytes)) else {
        return Ok(None);
    };
    let most = MOST_UNPACKED.min(ids.len() / 2);
    let mut new: HashSet<ObjectId> = ids.into_iter().collect();
    for (path, entry) in copies.below(&folder) {
        let has_pack = path.extension() == Some(b"idx") && copies.contains_key(&with_ending(path, "pack"));
        let held =
            if has_pack { ids_in_pack(path, store.bytes(entry.hash)?) } else { loose_id(path).map(|id| vec![id]) };
        held.iter().flatten().for_each(|id| _ = new.remove(id));
    }
    if new.len() > most {
        return Ok(None);
    }
    let (odb, scratch) = (Odb::at(&top.join(folder.as_path())), tempfile::tempdir_in(store.objects())?);
    store.transaction(|| {
        let mut loose = Snapshot::default();
        for id in new {
            let Some(file) = odb.write_loose(id, scratch.path())? else { return Ok(None) };
            let intake = Intake::read(File::open(&file)?, 0, &store.objects())?;
            store.keep(&intake)?;
            let path = folder.join(file.strip_prefix(scratch.path())?.as_os_str().as_encoded_bytes());
            loose.insert(path, Entry { mode: 0o100444, size: intake.size, hash: intake.hash });
        }
        Ok(Some(loose))
    })
}

/// The oracle may not open the folders above a git folder that lies outside the tree.
fn open(top: &Path, path: &RepoPath) -> io::Result<File> {
    let folder = path.parent().parent();
    cdir_policies::open_without_symlinks(&top.join(folder.as_path()), path.relative_to(&folder).as_path())
}

fn loose_id(path: &RepoPath) -> Option<ObjectId> {
    ObjectId::from_hex(&[path.parent().file_name(), path.file_name()].concat()).ok()
}

fn with_ending(path: &RepoPath, ending: &str) -> RepoPath {
    RepoPath::new(path.as_path().with_extension(ending).into_os_string().into_encoded_bytes())
}
