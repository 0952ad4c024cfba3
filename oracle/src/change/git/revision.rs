//! Finds a commit by the name that a person gave it, and lists its files.

use anyhow::{Context, Result};
use gix::ObjectId;
use gix::refs::file::ReferenceExt;

use super::Git;
use crate::store::Snapshot;

impl Git {
    /// A ref or an id, perhaps shortened, then any number of `~N` and `^N`.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let found = || {
            let (name, mut steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
            let mut id = match self.refs.try_find(name).ok().flatten() {
                Some(mut found) => found.peel_to_id(&self.refs, &self.objects).ok()?,
                None => self.objects.lookup_prefix(gix::hash::Prefix::from_hex(name).ok()?, None).ok()??.ok()?,
            };
            while let Some(rest) = steps.strip_prefix(['~', '^']) {
                let (digits, rest) = rest.split_at(rest.find(['~', '^']).unwrap_or(rest.len()));
                let number: usize = if digits.is_empty() { 1 } else { digits.parse().ok()? };
                let (times, parent) =
                    if steps.starts_with('~') { (number, 0) } else { (number.min(1), number.saturating_sub(1)) };
                for _ in 0..times {
                    id = *self.commit(id).ok()?.1.get(parent)?;
                }
                steps = rest;
            }
            self.commit(id).ok().map(|_| id)
        };
        found().with_context(|| format!("{revision:?} names no commit here"))
    }

    /// A commit's files, listed as the index is.
    pub fn files_of(&self, commit: ObjectId) -> Result<Snapshot> {
        let files = self.tree_differences(None, Some(self.commit(commit)?.0))?;
        Ok(files.into_iter().filter_map(|(path, entry)| Some((path, entry?))).collect())
    }

    /// Empty before the branch's first commit.
    pub fn files_at_head(&self) -> Result<Snapshot> {
        self.head()?.map_or(Ok(Snapshot::default()), |head| self.files_of(head))
    }
}
