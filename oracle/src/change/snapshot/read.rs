//! Turns walked files into a snapshot, storing their content.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use cdir_policies::RepoPath;
use nix::fcntl::OFlag;
use rayon::prelude::*;

use super::{Found, Stamp, cache, stamps_can_be_trusted};
use crate::store::{Entry, Hash, Intake, Kind, Snapshot, Store};

pub const LARGEST_FILE: u64 = 4 << 30;
/// From this size on, files are checked for holes: those cost the work nothing, but must still be read.
const SMALLEST_SPARSE: u64 = 64 << 10;
/// A younger file could be written again within the same tick of a coarse clock.
pub const SETTLED: Duration = Duration::from_secs(2);
/// How much is held in memory between reading and storing.
const BATCH_BYTES: u64 = 16 << 20;

/// What opening a file, and storing one stamp, each cost in bytes read.
const OPENING_COST: u64 = 8 << 10;
const STAMP_COST: u64 = 32;

/// `cache` names the stat cache for this set of files, if it has one.
pub fn read(store: &Store, top: &Path, mut files: Vec<Found>, cache: Option<&str>) -> Result<Snapshot> {
    files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let cache = cache.filter(|_| stamps_can_be_trusted(top));
    let mut known = cache.map_or_else(|| Ok(vec![None; files.len()]), |name| cache::look_up(store, name, &files))?;
    let settled_before = (SystemTime::now() - SETTLED).duration_since(UNIX_EPOCH)?.as_nanos() as u64;
    // Something else may be mounted inside, and an overlay may give each layer's files a device of their own.
    let mut devices = HashMap::from([(fs::metadata(top)?.dev(), true)]);
    let mut is_on_trusted_device = |path: &RepoPath, stamp: &Stamp| {
        let place = top.join(path.as_path());
        let kind = |place: &Path| nix::sys::statfs::statfs(place).ok().map(|it| (it.blocks(), it.files()));
        let is_like_its_folder = |folder: &Path| stamps_can_be_trusted(folder) && kind(folder) == kind(&place);
        *devices.entry(stamp.device).or_insert_with(|| place.parent().is_some_and(is_like_its_folder))
    };

    let (mut entries, mut unread, mut places) = (vec![None; files.len()], Vec::new(), Vec::new());
    for (place, Found { path, stamp }) in files.iter().enumerate() {
        ensure!(
            stamp.size <= LARGEST_FILE,
            "{path} is over the limit of 4 GiB for one file; ignore it in git or move it"
        );
        known[place] = known[place].filter(|hash| !store.has_lost(*hash, stamp.size));
        entries[place] = known[place].map(|hash| Entry { mode: stamp.mode, size: stamp.size, hash });
        if entries[place].is_none() {
            unread.push(files[place].clone());
            places.push(place);
        }
    }

    refuse_holes(top, &unread)?;
    let (objects, mut places, mut learned) = (store.objects(), places.into_iter(), 0);
    for batch in batches(&unread) {
        let work_is_alive = store.is_aside();
        let intakes: Vec<_> = batch.par_iter().map(|found| intake(top, found, &objects, work_is_alive)).collect();
        store.transaction(|| {
            for ((Found { path, stamp }, intake), place) in batch.iter().zip(intakes).zip(&mut places) {
                let entry = match intake {
                    Ok(intake) => {
                        store.keep(&intake)?;
                        if stamp.ctime_ns < settled_before
                            && stamp.size == intake.size
                            && is_on_trusted_device(path, stamp)
                        {
                            known[place] = Some(intake.hash);
                            learned += stamp.size + OPENING_COST;
                        }
                        Entry { mode: stamp.mode, size: intake.size, hash: intake.hash }
                    }
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                        Entry { mode: 0, size: 0, hash: Hash::of(Vec::from_iter(stamp.to_bytes())) }
                    }
                    Err(error) => return Err(error).with_context(|| format!("cannot read and store {path}")),
                };
                entries[place] = Some(entry);
            }
            Ok(())
        })?;
    }

    // Writing the whole cache for a few small files would take longer than reading those again.
    if let Some(name) = cache.filter(|_| learned > files.len() as u64 * STAMP_COST) {
        cache::save(store, name, &files, &known)?;
    }
    Ok(files.into_iter().zip(entries).filter_map(|(found, entry)| Some((found.path, entry?))).collect())
}

/// As many files at a time as may be held in memory.
pub fn batches(files: &[Found]) -> impl Iterator<Item = &[Found]> {
    let mut held = 0;
    files.split_inclusive(move |found| {
        held = if held >= BATCH_BYTES { 0 } else { held } + found.stamp.size.min(1 << 20);
        held >= BATCH_BYTES
    })
}

/// Holds the sparse files together to the limit for one file.
fn refuse_holes(top: &Path, files: &[Found]) -> Result<()> {
    let mut total = 0;
    for Found { path, stamp } in files.iter().filter(|found| found.stamp.size >= SMALLEST_SPARSE) {
        // A file system that compresses also gives a file fewer blocks than its size, but seldom so few.
        let is_sparse = |meta: fs::Metadata| meta.blocks() * 512 < stamp.size / 16;
        if top.join(path.as_path()).symlink_metadata().is_ok_and(is_sparse) {
            total += stamp.size;
            ensure!(
                total <= LARGEST_FILE,
                "{path} and other sparse files are over the limit of 4 GiB for all of them; move or delete some"
            );
        }
    }
    Ok(())
}

fn intake(top: &Path, found: &Found, objects: &Path, work_is_alive: bool) -> io::Result<Intake> {
    let path = top.join(found.path.as_path());
    // Git's index and logs differ little from one run to the next.
    let read = if path.iter().any(|part| part == ".git") { Intake::read_version } else { Intake::read };
    match found.stamp.kind() {
        // The work could swap a folder on the way for a link to cdir's state, and have a check print the copy.
        // Only git's control files lie above `top`, and no check gets those.
        Kind::File if work_is_alive && !found.path.as_path().starts_with("..") => {
            let file = cdir_policies::open_without_symlinks(top, found.path.as_path())?;
            read(file.take(LARGEST_FILE), found.stamp.size, objects)
        }
        Kind::File => {
            // If it was swapped since the walk, neither follow a link nor wait on a FIFO.
            let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
            let file = File::options().read(true).custom_flags(flags.bits()).open(path)?;
            read(file.take(LARGEST_FILE), found.stamp.size, objects)
        }
        Kind::Symlink => Ok(Intake::small(fs::read_link(path)?.into_os_string().into_vec())),
        // A walk returns only those folders that it could not list.
        Kind::Folder => Err(ErrorKind::PermissionDenied.into()),
        _ => Ok(Intake::small(Vec::new())),
    }
}
