//! Content that comes in many versions, as snapshots and git's index do, is cut where its bytes say, so that the
//! versions share their pieces.

use std::collections::HashSet;

use anyhow::{Context, Result};
use cdir_protocol::Refusal;
use fastcdc::v2020::FastCDC;
use integer_encoding::VarInt;
use rusqlite::OptionalExtension;

use super::{Hash, Store};

/// Anything shorter is kept whole.
pub const SHORTEST: usize = 2 << 10;

impl Store {
    /// In place of the content, its row lists the ids of its pieces.
    pub(super) fn keep_in_pieces(&self, hash: Hash, bytes: &[u8]) -> Result<()> {
        if self.has_row(hash)? {
            return Ok(());
        }
        // A change costs a piece and a new list, so longer content gets longer pieces.
        let usual = (bytes.len() / 2048).next_power_of_two().clamp(256, 16 << 10) as u32;
        self.transaction(|| {
            let (mut list, mut last) = (Vec::new(), 0);
            for cut in FastCDC::new(bytes, usual / 4, usual, usual * 4) {
                let id = self.keep_piece(&bytes[cut.offset..][..cut.length])?;
                list.extend((id - last).encode_var_vec());
                last = id;
            }
            self.db.prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?, 1)")?.execute((hash.0, list))?;
            Ok(())
        })
    }

    fn keep_piece(&self, bytes: &[u8]) -> Result<i64> {
        // Half a hash is enough, since the whole content is checked against its own whenever it is read.
        let hash = &Hash::of(bytes).0[..16];
        let mut select = self.db.prepare_cached("SELECT id FROM pieces WHERE hash = ?")?;
        if let Some(id) = select.query_row([hash], |row| row.get(0)).optional()? {
            return Ok(id);
        }
        self.db.prepare_cached("INSERT INTO pieces (hash, bytes) VALUES (?, ?)")?.execute((hash, bytes))?;
        Ok(self.db.last_insert_rowid())
    }

    pub(super) fn joined(&self, list: &[u8]) -> Result<Vec<u8>> {
        // One read transaction for all, which also keeps a sweep from getting between.
        let _reading = self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        let mut select = self.db.prepare_cached("SELECT bytes FROM pieces WHERE id = ?")?;
        let mut bytes = Vec::new();
        for id in ids(list) {
            let append = |row: &rusqlite::Row| row.get_ref(0)?.as_blob().map(|it| bytes.extend(it)).map_err(Into::into);
            select.query_row([id], append).optional()?.context(Refusal::damaged("a piece of content is missing"))?;
        }
        Ok(bytes)
    }

    /// The pieces that only the contents in `dead` have, each with its length.
    pub(super) fn pieces_only_of(&self, dead: &HashSet<Hash>) -> Result<Vec<(i64, u64)>> {
        let mut live = HashSet::new();
        let mut select = self.db.prepare("SELECT hash, bytes FROM contents WHERE is_list")?;
        for row in select.query_map([], |row| Ok((Hash(row.get(0)?), row.get::<_, Vec<u8>>(1)?)))? {
            let (hash, list) = row?;
            if !dead.contains(&hash) {
                live.extend(ids(&list));
            }
        }
        let mut select = self.db.prepare("SELECT id, length(bytes) FROM pieces")?;
        let all = select.query_map([], |row| Ok((row.get(0)?, u64::from(row.get::<_, u32>(1)?))))?;
        let mut all = all.collect::<Result<Vec<_>, _>>()?;
        all.retain(|(id, _)| !live.contains(id));
        Ok(all)
    }
}

fn ids(mut list: &[u8]) -> impl Iterator<Item = i64> {
    let mut id = 0i64;
    std::iter::from_fn(move || {
        let (step, length) = i64::decode_var(list)?;
        (id, list) = (id.wrapping_add(step), &list[length..]);
        Some(id)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_share_their_pieces_and_come_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let first = Vec::from_iter((0..40_000u32).flat_map(|n| Hash::of(n.to_le_bytes()).0));
        let second = [&first[..5000], b"more", &first[5000..]].concat();
        let [old, new] = [&first, &second].map(Hash::of);
        store.keep_in_pieces(old, &first).and_then(|()| store.keep_in_pieces(new, &second)).unwrap();
        assert_eq!([old, new].map(|hash| store.bytes(hash).unwrap()), [first.clone(), second]);
        assert!(!store.has_lost(new, first.len() as u64));

        let added: u64 = store.pieces_only_of(&[new].into()).unwrap().iter().map(|(_, length)| length).sum();
        assert!((1..20_000).contains(&added), "{added}");
        store.db.execute("UPDATE pieces SET bytes = x'00' WHERE id = 1", []).unwrap();
        assert!(store.bytes(old).is_err());
    }
}
