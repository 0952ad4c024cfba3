//! What a checkpoint holds beyond the files that a verdict is about: ignored files, and git's data.

use anyhow::Result;
use cdir_policies::{CheckpointPolicy, Policy, Project, RepoPath, some_of};
use serde::{Deserialize, Serialize};

use crate::store::{Hash, Snapshot, Store};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Net {
    pub ignored: Hash,
    /// The names of the ignored files and folders that were left out, whatever the reason.
    pub unkept: Hash,
    pub too_large: Vec<RepoPath>,
    /// Ignored folders that only their owner may enter.
    pub private: Vec<RepoPath>,
    pub limits: CheckpointPolicy,
    /// Every file of git's but the objects.
    pub git: Hash,
    pub objects: Objects,
}

impl Net {
    /// A sentence on what is too large, if anything is.
    pub fn excess(&self, project: &Project, consequence: &str) -> Option<String> {
        let names = some_of(self.too_large.iter().map(|path| path.relative_to(&project.prefix())));
        (!names.is_empty()).then(|| {
            format!(
                "the ignored {names} does not fit in a checkpoint's {} MiB, {consequence}; in {}, raise \
                 checkpoints.maxIgnoredMiB, or list under checkpoints.skip what can be made again",
                self.limits.max_ignored_mib,
                Policy::FILE
            )
        })
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Objects {
    /// The files on the disk. A pack whose objects the other copies hold has no content, and the mode 0.
    pub listed: Hash,
    /// Copies that are not on the disk, and hold such a pack's objects.
    pub retired: Hash,
    /// Stays the same until a file comes or goes. `None` if that cannot be relied on yet.
    pub fingerprint: Option<Hash>,
    /// No file that changed before this time has changed since it was listed.
    pub settled_ns: u64,
}

impl Objects {
    /// The same with more files on the disk.
    pub fn with(&self, store: &Store, files: &Snapshot) -> Result<Self> {
        let mut listed = Snapshot::load(store, self.listed)?;
        listed.overlay(files);
        Ok(Self { listed: listed.save(store)?, fingerprint: None, ..self.clone() })
    }

    /// Files that together hold every object.
    pub fn copies(&self, store: &Store) -> Result<Snapshot> {
        let mut copies = Snapshot::load(store, self.listed)?;
        copies.retain(|_, entry| entry.is_file());
        copies.overlay(&Snapshot::load(store, self.retired)?);
        Ok(copies)
    }

    /// The files that `later` no longer has as they were.
    pub fn gone_by(&self, store: &Store, later: &Self) -> Result<Snapshot> {
        if self.listed == later.listed {
            return Ok(Snapshot::default());
        }
        let (mut gone, later) = (Snapshot::load(store, self.listed)?, Snapshot::load(store, later.listed)?);
        gone.retain(|path, entry| later.get(path).is_none_or(|now| (now.hash, now.size) != (entry.hash, entry.size)));
        Ok(gone)
    }
}
