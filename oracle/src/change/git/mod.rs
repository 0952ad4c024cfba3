//! Git's data, read directly. Of its config only the formats and `core.fileMode` count, so no filter, hook, graft or
//! replace ref applies.

mod co_change;
mod committed;
pub mod config_merge;
pub mod control;
mod format;
mod history;
mod odb;
pub mod reflog;
mod refs;
pub mod reftable;
mod revision;
mod stashes;
mod uncommitted;
pub mod writers;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cdir_policies::{Project, RepoPath};
use gix::ObjectId;
use gix::index::entry::Flags;
use gix::objs::{self, Find, FindHeader};

pub use co_change::co_change;
pub use format::Format;
pub use history::{GitChange, Past};
pub use odb::{Odb, ids_in_pack};
pub use refs::head_of;
pub use stashes::stashed_branch;
pub use uncommitted::uncommitted;

use crate::change::snapshot::{Found, Step, walk};
use crate::store::{Entry, Hash, Kind, Snapshot};

/// Larger objects are not loaded, and count as different from everything.
const LARGEST_OBJECT: u64 = 64 << 20;

pub struct Git {
    objects: gix::odb::Handle,
    refs: refs::RefStore,
    format: Format,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Whether `git add` pays no heed to the right to execute. Read when first needed.
    ignores_modes: OnceLock<bool>,
    unmerged: OnceLock<Vec<RepoPath>>,
}

impl Git {
    pub fn at(tree: &Path) -> Result<Self> {
        let (git_dir, common_dir) = Project::git_folders(tree)?;
        Self::open(git_dir, common_dir)
    }

    pub fn of(project: &Project) -> Result<Self> {
        Self::open(project.git_dir.clone(), project.common_dir.clone())
    }

    pub fn open(git_dir: PathBuf, common_dir: PathBuf) -> Result<Self> {
        refuse_fifos(&common_dir)?;
        let format = Format::at(&common_dir)?;
        let objects = gix::odb::at(common_dir.join("objects"), format.hash).context("cannot open git's objects")?;
        let refs = refs::RefStore::open(&git_dir, &common_dir, format)?;
        Ok(Self {
            objects,
            refs,
            format,
            git_dir,
            common_dir,
            ignores_modes: OnceLock::new(),
            unmerged: OnceLock::new(),
        })
    }

    /// Whether there is an object with this id, in hex.
    pub fn has(&self, id: &str) -> bool {
        ObjectId::from_hex(id.as_bytes()).is_ok_and(|id| self.kind_of(id).is_some())
    }

    fn index_file(&self) -> Result<gix::index::File> {
        read_index(&self.git_dir.join("index"), self.format.hash)
    }

    /// The paths with a conflict, as the index was when it was first read.
    pub fn unmerged(&self) -> Result<Vec<RepoPath>> {
        self.unmerged.get().cloned().map_or_else(|| Ok(conflicts(&self.index_file()?)), Ok)
    }

    /// The index as a snapshot whose hashes are git's object ids. Of a conflict's stages, the last stands.
    pub fn index(&self) -> Result<Snapshot> {
        let index = self.index_file()?;
        self.unmerged.get_or_init(|| conflicts(&index));
        self.listing(&index, Flags::empty())
    }

    /// The part of the index that git keeps out of the work tree.
    pub fn skipped(&self) -> Result<Snapshot> {
        self.listing(&self.index_file()?, Flags::SKIP_WORKTREE)
    }

    fn index_at(&self, file: &Path) -> Result<Snapshot> {
        self.listing(&read_index(file, self.format.hash)?, Flags::empty())
    }

    /// Of the entries that have `flags`.
    fn listing(&self, index: &gix::index::File, flags: Flags) -> Result<Snapshot> {
        let entries = || index.entries().iter().filter(|entry| entry.flags.contains(flags));
        let files = entries().filter(|entry| !entry.mode.is_sparse() && !entry.flags.contains(Flags::INTENT_TO_ADD));
        let file = |entry: &gix::index::Entry| {
            (RepoPath::new(entry.path(index).to_vec()), listed(entry.mode.bits(), &entry.id))
        };
        let mut listing = Snapshot::from_iter(files.map(file));
        for folder in entries().filter(|entry| entry.mode.is_sparse()) {
            listing.extend(self.in_sparse_folder(folder.path(index), folder.id)?);
        }
        Ok(listing)
    }

    /// The files for which one entry of a sparse index stands.
    pub fn in_sparse_folder(&self, path: &[u8], tree: ObjectId) -> Result<Vec<(RepoPath, Entry)>> {
        let folder = RepoPath::new(path.strip_suffix(b"/").unwrap_or(path));
        let inside = self.tree_differences(None, Some(tree))?.into_iter();
        Ok(inside.filter_map(|(path, entry)| Some((folder.join(path.as_bytes()), entry?))).collect())
    }

    /// How git would list a file with this content.
    pub fn listing_of(&self, mode: u32, bytes: &[u8]) -> Result<Entry> {
        let id = objs::compute_hash(self.format.hash, objs::Kind::Blob, bytes).map_err(unreadable("an object"))?;
        Ok(listed(mode, &id))
    }

    /// The content of a listed file, unless it is too large or absent (as in a partial clone).
    pub fn blob(&self, entry: &Entry) -> Option<Vec<u8>> {
        self.object(object_id(entry), objs::Kind::Blob).ok()
    }

    /// The file that an LFS pointer stands for, if it has been fetched.
    pub fn lfs_content(&self, pointer: &[u8]) -> Option<Vec<u8>> {
        let id = str::from_utf8(pointer).ok()?.lines().nth(1)?.strip_prefix("oid sha256:")?;
        let id = Hash::try_from(id.to_owned()).ok()?.to_string();
        let file = self.common_dir.join("lfs/objects").join(&id[..2]).join(&id[2..4]).join(&id);
        let bytes = file.is_file().then(|| fs::read(file).ok())??;
        (lfs_pointer(Hash::of(&bytes), bytes.len() as u64).as_bytes() == pointer).then_some(bytes)
    }

    /// Checked against its id, since the work can write any bytes under any name.
    fn object(&self, id: ObjectId, kind: objs::Kind) -> Result<Vec<u8>> {
        ensure!(id.kind() == self.format.hash, "{id} is no id in this repository's format");
        if id == ObjectId::empty_tree(id.kind()) {
            return Ok(Vec::new());
        }
        let header = self.objects.try_header(&id).map_err(unreadable("an object"))?;
        let fits = header.is_some_and(|header| header.size <= LARGEST_OBJECT);
        ensure!(fits, "git's object {id} is missing or too large");
        let mut buffer = Vec::new();
        let found = self.objects.try_find(&id, &mut buffer).map_err(unreadable("an object"))?;
        let bytes = found.with_context(|| format!("git's object {id} is missing"))?.data.to_vec();
        let actual = objs::compute_hash(id.kind(), kind, &bytes).map_err(unreadable("an object"))?;
        ensure!(actual == id, "git's object {id} does not hold what its id says");
        Ok(bytes)
    }
}

fn conflicts(index: &gix::index::File) -> Vec<RepoPath> {
    let conflicted = index.entries().iter().filter(|entry| entry.stage_raw() != 0);
    let mut paths: Vec<_> = conflicted.map(|entry| RepoPath::new(entry.path(index).to_vec())).collect();
    paths.dedup();
    paths
}

pub fn read_index(file: &Path, hash: gix::hash::Kind) -> Result<gix::index::File> {
    gix::index::File::at_or_default(file, hash, true, Default::default()).map_err(unreadable("the index"))
}

/// The entry's size is that of the id, or 0 for SHA-1.
fn listed(mode: u32, id: &gix::oid) -> Entry {
    let (mut hash, bytes) = (Hash::default(), id.as_bytes());
    hash.0[..bytes.len()].copy_from_slice(bytes);
    Entry { mode, size: if id.kind() == gix::hash::Kind::Sha1 { 0 } else { bytes.len() as u64 }, hash }
}

/// What git stores in place of a file that LFS keeps.
pub fn lfs_pointer(hash: Hash, size: u64) -> String {
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n")
}

/// Whether a listed file's content is `bytes`.
pub fn is_blob(entry: &Entry, bytes: &[u8]) -> bool {
    let listed = object_id(entry);
    objs::compute_hash(listed.kind(), objs::Kind::Blob, bytes).is_ok_and(|id| id == listed)
}

pub fn object_id(entry: &Entry) -> ObjectId {
    let kind = if entry.size == 0 { gix::hash::Kind::Sha1 } else { gix::hash::Kind::Sha256 };
    ObjectId::from_bytes_or_panic(&entry.hash.0[..kind.len_in_bytes()])
}

fn unreadable<E: std::fmt::Display>(what: &'static str) -> impl Fn(E) -> anyhow::Error {
    move |error| anyhow!("cannot read {what} in git's folder: {error}")
}

/// Fails if `path` leads to something that is neither a file nor a folder.
fn refuse_fifo(git_folder: &Path, path: &RepoPath) -> Result<()> {
    let is_special = fs::metadata(git_folder.join(path.as_path())).is_ok_and(|meta| !meta.is_file() && !meta.is_dir());
    ensure!(!is_special, "{path} in git's folder is not a file");
    Ok(())
}

/// Reading a ref, an index or a pack that is a FIFO would wait for ever.
fn refuse_fifos(common_dir: &Path) -> Result<()> {
    let start = vec![(Found::at(common_dir, RepoPath::default()).context("git's folder is gone")?, ())];
    walk(common_dir, start, |found, ()| {
        let name = found.path.file_name();
        let bulk =
            name == b"logs" || name == b"lfs" || name.len() == 2 && found.path.parent().file_name() == b"objects";
        Ok(match found.stamp.kind() {
            Kind::Folder if !bulk => Step::Enter(()),
            Kind::Special if !name.ends_with(b".ipc") => bail!("{} in git's folder is not a file", found.path),
            Kind::Symlink => refuse_fifo(common_dir, &found.path).map(|()| Step::Skip)?,
            _ => Step::Skip,
        })
    })?;
    Ok(())
}
