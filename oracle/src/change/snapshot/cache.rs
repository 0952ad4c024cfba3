//! The stat cache: what each file held when it had a given stamp. It is in the order of the paths, and is never unpacked.

use anyhow::Result;

use super::{Found, Stamp, Stamps};
use crate::store::{Fields, Hash, Store};

/// For each of `files`, which are sorted, its content if that is known.
pub fn look_up(store: &Store, name: &str, files: &[Found]) -> Result<Vec<Option<Hash>>> {
    store.with_cached(name, |bytes| {
        let mut fields = Fields(bytes);
        let mut known = std::iter::from_fn(|| Stamps::next(&mut fields)).peekable();
        let content = |found: &Found| {
            while known.next_if(|(path, ..)| *path < found.path.as_bytes()).is_some() {}
            let is_same =
                |(path, stamp, _): &(&[u8], Stamp, Hash)| (*path, *stamp) == (found.path.as_bytes(), found.stamp);
            known.next_if(is_same).map(|(.., hash)| hash)
        };
        files.iter().map(content).collect()
    })
}

pub fn save(store: &Store, name: &str, files: &[Found], contents: &[Option<Hash>]) -> Result<()> {
    let known = files.iter().zip(contents).filter_map(|(found, hash)| Some((&found.path, found.stamp, (*hash)?)));
    store.cache(name, &Stamps::packed(known))
}
