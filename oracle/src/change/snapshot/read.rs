//! Turns walked files into a snapshot, storing their content.

use std::collections::{HashMap, VecDeque};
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

use super::cache::{self, Record};
use super::{Found, Stamp, Stamps, stamps_can_be_trusted};
use crate::store::{Entry, Hash, Intake, Kind, Snapshot, Store};

pub const LARGEST_FILE: u64 = 4 << 30;
/// From this size on, files are checked for holes: those cost the work nothing, but must still be read.
const SMALLEST_SPARSE: u64 = 64 << 10;
/// A younger file could be written again within the same tick of a coarse clock.
pub const SETTLED: Duration = Duration::from_secs(2);
/// How much is held in memory between reading and storing.
const BATCH_BYTES: u64 = 16 << 20;

/// Files that were found, in order, with their contents as far as those are known.
pub(super) struct Reading {
    files: Vec<Found>,
    /// What the stat cache may say of each.
    known: Vec<Option<Hash>>,
    /// The entries of the files that had to be read, by their places.
    just_read: VecDeque<(usize, Entry)>,
    /// What it would cost to read again those that the stat cache did not know.
    pub learned: u64,
}

/// `cache` names the stat cache for this set of files, if it has one.
pub fn read(store: &Store, top: &Path, files: Vec<Found>, cache: Option<&str>) -> Result<Snapshot> {
    let mut reading = Reading::of(files);
    cache.map(|name| cache::with(store, top, name, |records| reading.recall(records))).transpose()?;
    reading.read_the_rest(store, top)?;
    if let Some(name) = cache.filter(|_| cache::is_worth_saving(reading.learned, reading.files.len())) {
        store.cache(name, &Stamps::packed(reading.records()))?;
    }
    Ok(reading.entries().collect())
}

impl Reading {
    pub fn of(mut files: Vec<Found>) -> Self {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self { known: vec![None; files.len()], files, just_read: VecDeque::new(), learned: 0 }
    }

    pub fn recall(&mut self, records: &[u8]) {
        let files = self.files.iter().zip(&mut self.known).map(|(found, known)| (&found.path, (found.stamp, known)));
        let meet = |(stamp, known): (Stamp, &mut _), record: Option<Record>| {
            *known = record.filter(|(_, then, _)| *then == stamp).map(|(.., hash)| hash);
        };
        cache::join(records, files, meet, |_| {});
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let files = self.files.iter().zip(&self.known);
        files.filter_map(|(found, hash)| Some((found.path.as_bytes(), found.stamp, (*hash)?)))
    }

    /// Leaves out the files that went before they were read.
    pub fn entries(self) -> impl Iterator<Item = (RepoPath, Entry)> {
        let Self { files, known, mut just_read, .. } = self;
        files.into_iter().enumerate().filter_map(move |(place, Found { path, stamp })| {
            let cached = || known[place].map(|hash| Entry { mode: stamp.mode, size: stamp.size, hash });
            let entry = just_read.pop_front_if(|(at, _)| *at == place).map(|(_, entry)| entry).or_else(cached)?;
            Some((path, entry))
        })
    }

    pub fn read_the_rest(&mut self, store: &Store, top: &Path) -> Result<()> {
        let Self { files, known, just_read, learned } = self;
        let settled_before = (SystemTime::now() - SETTLED).duration_since(UNIX_EPOCH)?.as_nanos() as u64;
        // Something else may be mounted inside, and an overlay may give each layer's files a device of their own.
        let mut devices = HashMap::from([(fs::metadata(top)?.dev(), stamps_can_be_trusted(top))]);
        let mut is_on_trusted_device = |path: &RepoPath, stamp: &Stamp| {
            let place = top.join(path.as_path());
            let kind = |place: &Path| nix::sys::statfs::statfs(place).ok().map(|it| (it.blocks(), it.files()));
            let is_like_its_folder = |folder: &Path| stamps_can_be_trusted(folder) && kind(folder) == kind(&place);
            *devices.entry(stamp.device).or_insert_with(|| place.parent().is_some_and(is_like_its_folder))
        };

        let (mut unread, mut places) = (Vec::new(), Vec::new());
        for (place, Found { path, stamp }) in files.iter().enumerate() {
            ensure!(
                stamp.size <= LARGEST_FILE,
                "{path} is over the limit of 4 GiB for one file; ignore it in git or move it"
            );
            known[place] = known[place].filter(|hash| !store.has_lost(*hash, stamp.size));
            if known[place].is_none() {
                unread.push(files[place].clone());
                places.push(place);
            }
        }

        refuse_holes(top, &unread)?;
        let (objects, mut places) = (store.objects(), places.into_iter());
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
                                *learned += stamp.size + cache::OPENING_COST;
                            }
                            Entry { mode: stamp.mode, size: intake.size, hash: intake.hash }
                        }
                        Err(error) if error.kind() == ErrorKind::NotFound => continue,
                        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                            Entry { mode: 0, size: 0, hash: Hash::of(Vec::from_iter(stamp.to_bytes())) }
                        }
                        Err(error) => return Err(error).with_context(|| format!("cannot read and store {path}")),
                    };
                    just_read.push_back((place, entry));
                }
                Ok(())
            })?;
        }
        Ok(())
    }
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
