//! What the owner wrote in lock files, whatever their `status:` says.

use anyhow::Result;
use cdir_policies::{LockId, Status, lock, text};

use super::Approval;
use crate::store::{Entry, Hash, Store};

/// What the owner drafted for a lock, and then each text that was approved.
pub fn owners_meanings(store: &Store, id: LockId) -> Result<Vec<Hash>> {
    let draft = store.cached(&draft_name(id))?.map(meaning);
    let approvals = store.history::<Approval>(id)?;
    Ok(draft.into_iter().chain(approvals.iter().map(|approval| meaning(&approval.contract.lock))).collect())
}

pub fn note_draft(store: &Store, id: LockId, text: &str) -> Result<()> {
    store.cache(&draft_name(id), text.as_bytes())
}

fn draft_name(id: LockId) -> String {
    format!("draft of {id}")
}

/// Names a file's text, leaving its `status:` aside.
pub fn meaning(file: impl AsRef<[u8]>) -> Hash {
    Hash::of(lock::with_status(&text(file.as_ref()), Status::Active))
}

pub fn stored_meaning(store: &Store, entry: Option<&Entry>) -> Result<Option<Hash>> {
    let of = |entry: &Entry| match entry.is_file() && entry.size <= 1 << 20 {
        true => Ok(meaning(store.bytes(entry.hash)?)),
        false => Ok(entry.hash),
    };
    entry.map(of).transpose()
}
