//! Where two commits' histories part. Only parents count, since a commit's date is whatever its author likes.

use std::collections::HashSet;

use anyhow::Result;
use gix::ObjectId;

use super::Git;

impl Git {
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").metadata().is_ok_and(|meta| meta.len() > 0)
    }

    /// The common ancestors that no other one descends from.
    pub fn merge_bases(&self, one: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        let shared = self.ancestry(vec![one], &HashSet::new())?;
        let mut bases: Vec<_> = self.ancestry(vec![other], &shared)?.intersection(&shared).copied().collect();
        if bases.contains(&one) {
            return Ok(vec![one]);
        }
        if bases.len() > 1 {
            let parents = bases.iter().map(|id| Ok(self.commit(*id)?.1)).collect::<Result<Vec<_>>>()?;
            let older = self.ancestry(parents.concat(), &HashSet::new())?;
            bases.retain(|id| !older.contains(id));
        }
        Ok(bases)
    }

    /// All that `pending` reaches, up to and including the commits in `ends`.
    fn ancestry(&self, mut pending: Vec<ObjectId>, ends: &HashSet<ObjectId>) -> Result<HashSet<ObjectId>> {
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) && !ends.contains(&id) {
                pending.extend(self.commit(id)?.1);
            }
        }
        Ok(seen)
    }
}
