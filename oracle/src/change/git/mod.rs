//! Git's data, read directly. Of its config only `core.fileMode` counts, so no filter, hook, graft or replace ref
//! applies.

mod co_change;
mod committed;
pub mod config_merge;
pub mod control;
mod history;
mod odb;
mod revision;
mod uncommitted;
pub mod writers;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cdir_policies::{Project, RepoPath};
use gix::ObjectId;
use gix::objs::{self, Find, FindHeader};
use gix::refs::file::ReferenceExt;

pub use co_change::co_change;
pub use history::{GitChange, Past};
pub use odb::{Odb, ids_in_pack};
pub use uncommitted::uncommitted;

use crate::change::snapshot::{Found, Step, walk};
use crate::records::Refs;
use crate::store::{Entry, Hash, Kind, Snapshot};

pub const SHA1: gix::hash::Kind = gix::hash::Kind::Sha1;
/// Larger objects are not loaded, and count as different from everything.
const LARGEST_OBJECT: u64 = 64 << 20;

pub struct Git {
    objects: gix::odb::Handle,
    refs: gix::refs::file::Store,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Whether `git add` pays no heed to the right to execute. Read when first needed.
    ignores_modes: OnceLock<bool>,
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
        ensure!(
            !common_dir.join("reftable").exists(),
            "this repository keeps its refs in a reftable, which cdir cannot read; run `git refs migrate --ref-format=files`"
        );
        refuse_fifos(&common_dir)?;
        let objects = gix::odb::at(common_dir.join("objects"), SHA1).context("cannot open git's objects")?;
        let refs = ref_store(&git_dir, &common_dir);
        Ok(Self { objects, refs, git_dir, common_dir, ignores_modes: OnceLock::new() })
    }

    /// `None` before the branch's first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        let mut head = self.refs.find("HEAD").map_err(unreadable("HEAD"))?;
        if let Some(branch) = head.target.try_name()
            && self.refs.try_find(branch).map_err(unreadable("HEAD's branch (SHA-256 is not supported)"))?.is_none()
        {
            return Ok(None);
        }
        Ok(Some(head.peel_to_id(&self.refs, &self.objects).map_err(unreadable("HEAD"))?))
    }

    pub fn refs(&self) -> Result<Refs> {
        let mut named = BTreeMap::new();
        // Git itself passes over a broken ref with a warning.
        for mut found in self.refs.iter().map_err(unreadable("the refs"))?.all()?.flatten() {
            let name = found.name.to_string();
            if let Ok(id) = found.peel_to_id(&self.refs, &self.objects)
                && self.objects.try_header(&id).is_ok_and(|header| header.is_some_and(|h| h.kind.is_commit()))
            {
                named.insert(name, id.to_string());
            }
        }
        Ok(Refs { head: self.head()?.map(|id| id.to_string()).unwrap_or_default(), named })
    }

    /// Whether there is an object with this id, in hex.
    pub fn has(&self, id: &str) -> bool {
        ObjectId::from_hex(id.as_bytes())
            .is_ok_and(|id| self.objects.try_header(&id).is_ok_and(|found| found.is_some()))
    }

    fn index_file(&self) -> Result<gix::index::File> {
        read_index(&self.git_dir.join("index"))
    }

    pub fn unmerged(&self) -> Result<Vec<RepoPath>> {
        let index = self.index_file()?;
        let conflicted = index.entries().iter().filter(|entry| entry.stage_raw() != 0);
        let mut paths: Vec<_> = conflicted.map(|entry| RepoPath::new(entry.path(&index).to_vec())).collect();
        paths.dedup();
        Ok(paths)
    }

    /// The index as a snapshot whose hashes are git's object ids. Of a conflict's stages, the last stands.
    pub fn index(&self) -> Result<Snapshot> {
        self.index_at(&self.git_dir.join("index"))
    }

    fn index_at(&self, file: &Path) -> Result<Snapshot> {
        let index = read_index(file)?;
        let mut entries = Vec::with_capacity(index.entries().len());
        for entry in index.entries() {
            let path: &[u8] = entry.path(&index);
            if entry.mode.is_sparse() {
                let folder = RepoPath::new(path.strip_suffix(b"/").unwrap_or(path));
                let inside = self.tree_differences(None, Some(entry.id))?.into_iter();
                entries.extend(inside.filter_map(|(path, entry)| Some((folder.join(path.as_bytes()), entry?))));
            } else if !entry.flags.contains(gix::index::entry::Flags::INTENT_TO_ADD) {
                entries.push((RepoPath::new(path), listed(entry.mode.bits(), &entry.id)));
            }
        }
        Ok(entries.into_iter().collect())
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
        if id == ObjectId::empty_tree(SHA1) {
            return Ok(Vec::new());
        }
        let header = self.objects.try_header(&id).map_err(unreadable("an object"))?;
        let fits = header.is_some_and(|header| header.size <= LARGEST_OBJECT);
        ensure!(fits, "git's object {id} is missing or too large");
        let mut buffer = Vec::new();
        let found = self.objects.try_find(&id, &mut buffer).map_err(unreadable("an object"))?;
        let bytes = found.with_context(|| format!("git's object {id} is missing"))?.data.to_vec();
        let actual = objs::compute_hash(SHA1, kind, &bytes).map_err(unreadable("an object"))?;
        ensure!(actual == id, "git's object {id} does not hold what its id says");
        Ok(bytes)
    }
}

/// Where HEAD points, at the cost of a few small reads: no folder is walked and no object is opened.
pub fn head_of(project: &Project) -> Result<Option<ObjectId>> {
    let refs = ref_store(&project.git_dir, &project.common_dir);
    let ensure_readable = |name: &[u8]| {
        [&project.git_dir, &project.common_dir].iter().try_for_each(|folder| refuse_fifo(folder, &RepoPath::new(name)))
    };
    ensure_readable(b"HEAD")?;
    ensure_readable(b"packed-refs")?;
    let head = refs.find("HEAD").map_err(unreadable("HEAD"))?;
    let target = match head.target.try_name() {
        Some(branch) => {
            ensure_readable(branch.as_bstr())?;
            refs.try_find(branch).map_err(unreadable("HEAD's branch"))?
        }
        None => Some(head),
    };
    Ok(target.and_then(|found| found.target.try_id().map(ToOwned::to_owned)))
}

/// The refs that the repository's other work trees have checked out.
pub fn branches_of_other_worktrees(git_dir: &Path, common_dir: &Path) -> HashSet<String> {
    let linked = fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    let others = linked.map(|entry| entry.path()).chain([common_dir.into()]).filter(|folder| folder != git_dir);
    let heads = others.map(|folder| folder.join("HEAD")).filter(|head| head.is_file());
    heads.filter_map(|head| Some(fs::read_to_string(head).ok()?.trim().strip_prefix("ref: ")?.into())).collect()
}

fn ref_store(git_dir: &Path, common_dir: &Path) -> gix::refs::file::Store {
    if git_dir == common_dir {
        gix::refs::file::Store::at(git_dir.into(), SHA1)
    } else {
        gix::refs::file::Store::for_linked_worktree(git_dir.into(), common_dir.into(), SHA1)
    }
}

pub fn read_index(file: &Path) -> Result<gix::index::File> {
    gix::index::File::at_or_default(file, SHA1, true, Default::default()).map_err(unreadable("the index"))
}

fn listed(mode: u32, id: &gix::oid) -> Entry {
    let mut hash = Hash::default();
    hash.0[..SHA1.len_in_bytes()].copy_from_slice(id.as_bytes());
    Entry { mode, size: 0, hash }
}

/// What git stores in place of a file that LFS keeps.
pub fn lfs_pointer(hash: Hash, size: u64) -> String {
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n")
}

/// Whether a listed file's content is `bytes`.
pub fn is_blob(entry: &Entry, bytes: &[u8]) -> bool {
    objs::compute_hash(SHA1, objs::Kind::Blob, bytes).is_ok_and(|id| id == object_id(entry))
}

pub fn object_id(entry: &Entry) -> ObjectId {
    ObjectId::from_bytes_or_panic(&entry.hash.0[..SHA1.len_in_bytes()])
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
