//! Tests that the owner hands to the oracle, and that the work never sees.

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_policies::{LockId, RepoPath};
use serde::{Deserialize, Serialize};

use crate::hash::Hash;
use crate::snapshot::Entry;
use crate::store::{Record, Store};

#[derive(Clone, Debug)]
pub struct Holdout {
    /// From the top of the tree.
    pub path: RepoPath,
    pub entry: Entry,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    path: RepoPath,
    mode: u32,
    size: u64,
    hash: Hash,
}

impl Record for Stored {
    const TABLE: &str = "holdouts";
}

impl Holdout {
    /// The latest for each path, in the order of the paths.
    pub fn of(store: &Store, id: LockId) -> Result<Vec<Self>> {
        let mut latest = BTreeMap::new();
        for Stored { path, mode, size, hash } in store.history(id)?.into_iter().map(|row| row.record) {
            latest.insert(path, Entry { mode, size, hash });
        }
        Ok(latest.into_iter().map(|(path, entry)| Self { path, entry }).collect())
    }
}
