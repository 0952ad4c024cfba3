//! The stat cache: what each file held when it had a given stamp. It is in the order of the paths, and is never unpacked.

use std::cmp::Ordering;
use std::iter;
use std::path::Path;

use anyhow::Result;
use cdir_policies::RepoPath;

use super::{Stamp, Stamps, stamps_can_be_trusted};
use crate::store::{Fields, Hash, Store};

/// What opening a file, and storing one stamp, each cost in bytes read.
pub const OPENING_COST: u64 = 8 << 10;
const STAMP_COST: u64 = 32;

pub type Record<'a> = (&'a [u8], Stamp, Hash);

/// The records of the cache `name`, which has none where the stamps below `top` show nothing.
pub fn with<T>(store: &Store, top: &Path, name: &str, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
    if stamps_can_be_trusted(top) { store.with_cached(name, look) } else { Ok(look(&[])) }
}

/// Calls `meet` for each of `files`, which are sorted, with the record of its path. Gives any other record to `pass`.
pub fn join<'a, F>(
    records: &'a [u8],
    files: impl Iterator<Item = (&'a RepoPath, F)>,
    mut meet: impl FnMut(F, Option<Record<'a>>),
    mut pass: impl FnMut(Record<'a>),
) {
    let mut fields = Fields(records);
    let mut next = Stamps::next(&mut fields);
    for (path, file) in files {
        let mut own = None;
        while let Some(record) = next.filter(|_| own.is_none()) {
            match record.0.cmp(path.as_bytes()) {
                Ordering::Less => pass(record),
                Ordering::Equal => own = Some(record),
                Ordering::Greater => break,
            }
            next = Stamps::next(&mut fields);
        }
        meet(file, own);
    }
    iter::successors(next, |_| Stamps::next(&mut fields)).for_each(pass);
}

/// Writing the whole cache for a few small files would take longer than reading those again.
pub fn is_worth_saving(learned: u64, files: usize) -> bool {
    learned > files as u64 * STAMP_COST
}
