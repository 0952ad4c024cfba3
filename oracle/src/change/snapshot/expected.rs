//! The files that a walk expects to find untouched. It ticks those off, and only the others are kept and read.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use cdir_policies::RepoPath;

use super::cache::{self, Record};
use super::read::Reading;
use super::{Found, Stamp, Stamps};
use crate::store::{Entry, Snapshot, Store};

/// The stat cache of the work tree's files.
pub(super) const CACHE: &str = "tree";

pub struct Expected<'a> {
    files: &'a Snapshot,
    /// One for each of `files`.
    items: Vec<Item<'a>>,
    /// The stat cache's records that say something else than `files` does.
    other_records: Vec<u8>,
}

struct Item<'a> {
    path: &'a RepoPath,
    /// With which the file is known to have the expected content.
    stamp: Option<Stamp>,
    is_ticked: AtomicBool,
}

impl<'a> Expected<'a> {
    pub fn new(store: &Store, top: &Path, files: &'a Snapshot) -> Result<Self> {
        let mut items = Vec::with_capacity(files.len());
        let other_records = cache::with(store, top, CACHE, |records| {
            let (mut others, mut passed) = (Vec::new(), Vec::new());
            let meet = |(path, entry): (&'a RepoPath, &Entry), record| {
                let agrees = |&(_, stamp, hash): &Record| {
                    *entry == Entry { mode: stamp.mode, size: stamp.size, hash } && !store.has_lost(hash, stamp.size)
                };
                let stamp = Option::filter(record, agrees).map(|(_, stamp, _)| stamp);
                others.extend(record.filter(|_| stamp.is_none()));
                items.push(Item { path, stamp, is_ticked: AtomicBool::new(false) });
            };
            cache::join(records, files.iter().map(|file| (file.0, file)), meet, |record| passed.push(record));
            in_order(others.into_iter().chain(passed))
        })?;
        Ok(Self { files, items, other_records })
    }

    /// Says whether a file is untouched, and if so ticks it off. It is quickest for files that come in order.
    pub(super) fn ticker(&self) -> impl FnMut(&Found) -> bool {
        let mut next = 0;
        move |found| {
            let is_its = |at: usize| self.items.get(at).is_some_and(|item| *item.path == found.path);
            if !is_its(next) {
                next = self.items.partition_point(|item| *item.path < found.path);
                if !is_its(next) {
                    return false;
                }
            }
            let item = &self.items[next];
            next += 1;
            let is_untouched = item.stamp == Some(found.stamp);
            item.is_ticked.store(is_untouched, Relaxed);
            is_untouched
        }
    }

    /// The files that were ticked off, and the `others`.
    pub(super) fn read(&self, store: &Store, top: &Path, others: Vec<Found>) -> Result<Snapshot> {
        let mut reading = Reading::of(others);
        reading.recall(&self.other_records);
        reading.read_the_rest(store, top)?;
        if cache::is_worth_saving(reading.learned, self.items.len()) {
            let ticked = self.items.iter().zip(self.files.values()).filter(|(item, _)| item.is_ticked.load(Relaxed));
            let ticked = ticked.filter_map(|(item, entry)| Some((item.path.as_bytes(), item.stamp?, entry.hash)));
            store.cache(CACHE, &in_order(ticked.chain(reading.records())))?;
        }
        let mut files = self.files.clone();
        self.items.iter().filter(|item| !item.is_ticked.load(Relaxed)).for_each(|item| _ = files.remove(item.path));
        files.extend(reading.entries());
        Ok(files)
    }
}

fn in_order<'a>(records: impl Iterator<Item = Record<'a>>) -> Vec<u8> {
    let mut records = Vec::from_iter(records);
    records.sort_by_key(|(path, ..)| *path);
    Stamps::packed(records.into_iter())
}
