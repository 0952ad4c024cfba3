//! A tree in the one form that both a work tree and a commit can give. docs/ci.md defines it, for ever.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use cdir_policies::lock::with_status;
use cdir_policies::{LockFile, Project, RepoPath, Status};
use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::attributes::{Attributes, Text};
use crate::change::git::Git;
use crate::records::Gitlinks;
use crate::store::{Entry, Hash, Kind, Snapshot, Store};

const GITLINK: &str = "160000";
/// No LFS pointer is longer.
const LONGEST_POINTER: u64 = 1024;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    mode: String,
    sha256: Hash,
}

impl Line {
    pub fn is_file_with(&self, bytes: &[u8]) -> bool {
        self.mode == "100644" && [Hash::of(bytes), Hash::of(bytes.replace("\r\n", "\n"))].contains(&self.sha256)
    }
}

#[derive(Default, PartialEq)]
pub struct Listing(pub BTreeMap<RepoPath, Line>);

impl Listing {
    pub fn digest(&self) -> Hash {
        let mut bytes = Vec::new();
        for (path, Line { mode, sha256 }) in &self.0 {
            bytes.extend([format!("{mode} {sha256} ").as_bytes(), path.as_bytes(), b"\0"].concat());
        }
        Hash::of(bytes)
    }

    pub fn of_commit(git: &Git, commit: ObjectId, autocrlf: bool) -> Result<Self> {
        let files = git.files_of(commit)?;
        let blob = |path: &RepoPath, entry: &Entry| {
            git.blob(entry).with_context(|| {
                format!("git's copy of {path} is missing or over 64 MiB; check the commit out and verify the work tree")
            })
        };
        let mut listing = Self::of_files(&files, autocrlf, &blob, false)?;
        listing.add_gitlinks(&gitlinks(&files));
        Ok(listing)
    }

    /// `files` were read from the folder `top`. `indexed` stands in for submodules that are not checked out.
    pub fn of_disk(store: &Store, top: &Path, files: &Snapshot, indexed: &Gitlinks, autocrlf: bool) -> Result<Self> {
        let is_repository = |folder: &RepoPath| !folder.is_top() && files.contains_key(&folder.join(".git"));
        let own = files.iter().filter(|(path, _)| !path.ancestors().any(|above| is_repository(&RepoPath::new(above))));
        let own: Snapshot = own.collect();
        let mut listing = Self::of_files(&own, autocrlf, &|_, entry| store.bytes(entry.hash), true)?;

        for (dot_git, head) in files.iter().filter(|(_, entry)| entry.kind() == Kind::Repository) {
            let folder = dot_git.parent();
            if folder.ancestors().any(|above| is_repository(&RepoPath::new(above))) {
                continue;
            }
            let inside = files.below(&folder).filter(|(path, _)| *path != dot_git);
            let inside: Snapshot = inside.map(|(path, entry)| (path.relative_to(&folder), *entry)).collect();
            let top = top.join(folder.as_path());
            let found = Self::of_disk(store, &top, &inside, &Vec::new(), autocrlf)?;
            let committed = || Self::of_commit(&Git::at(&top)?, store.text(head.hash)?.parse()?, autocrlf);
            // A submodule's id stands for its files only if they are that commit's. Otherwise no commit can match.
            let is_clean = committed().is_ok_and(|mut committed| {
                committed.0.retain(|path, line| line.mode != GITLINK || found.0.contains_key(path));
                committed == found
            });
            if !is_clean {
                listing.0.extend(found.0.into_iter().map(|(path, line)| (folder.join(path.as_bytes()), line)));
            }
            listing.add_gitlinks(&[(folder, head.hash)]);
        }
        listing.add_gitlinks(&Vec::from_iter(indexed.iter().filter(|(path, _)| !files.holds(path)).cloned()));
        Ok(listing)
    }

    fn add_gitlinks(&mut self, links: &[(RepoPath, Hash)]) {
        self.0.extend(links.iter().map(|(path, id)| (path.clone(), Line { mode: GITLINK.into(), sha256: *id })));
    }

    /// With `hashed`, an entry has its content's size and SHA-256, so most files need not be read.
    fn of_files(
        files: &Snapshot,
        autocrlf: bool,
        read: &dyn Fn(&RepoPath, &Entry) -> Result<Vec<u8>>,
        hashed: bool,
    ) -> Result<Self> {
        let mut attributes = Attributes::default();
        for (path, entry) in files.iter().filter(|(path, it)| path.file_name() == b".gitattributes" && it.is_file()) {
            attributes.add(path.parent(), &read(path, entry)?);
        }
        let mut lines = BTreeMap::new();
        for (path, entry) in files.iter().filter(|(_, entry)| entry.kind() != Kind::Repository) {
            let mode = format!("{:06o}", entry.git_mode().unwrap_or(0));
            let (text, lfs) = if entry.is_file() { attributes.of(path, autocrlf) } else { (Text::Never, false) };
            let is_lock = entry.is_file() && is_lock_file(path);
            let may_differ = text != Text::Never || is_lock || lfs && entry.size <= LONGEST_POINTER;
            let sha256 =
                if hashed && !may_differ { entry.hash } else { content_hash(read(path, entry)?, text, lfs, is_lock) };
            lines.insert(path.clone(), Line { mode, sha256 });
        }
        Ok(Self(lines))
    }
}

/// The submodules of an index or a commit.
pub fn gitlinks(listed: &Snapshot) -> Gitlinks {
    let links = listed.iter().filter(|(_, entry)| entry.kind() == Kind::Repository);
    links.map(|(path, entry)| (path.clone(), Hash::of(crate::change::git::object_id(entry).to_string()))).collect()
}

/// Of any project in the tree, since the verifier need not know which one was judged.
fn is_lock_file(path: &RepoPath) -> bool {
    path.parent().as_path().ends_with(Project::LOCKS) && LockFile::id_of(path.file_name()).is_some()
}

fn content_hash(mut bytes: Vec<u8>, text: Text, lfs: bool, is_lock: bool) -> Hash {
    if lfs {
        return lfs_object(&bytes).unwrap_or_else(|| Hash::of(&bytes));
    }
    if text == Text::Always || text == Text::Auto && !bytes.contains(&0) {
        bytes = bytes.replace("\r\n", "\n");
    }
    match str::from_utf8(&bytes) {
        Ok(lock) if is_lock => Hash::of(with_status(&cdir_policies::text(lock.as_bytes()), Status::Active)),
        _ => Hash::of(&bytes),
    }
}

/// The hash that an LFS pointer names.
fn lfs_object(bytes: &[u8]) -> Option<Hash> {
    let (hash, size) = str::from_utf8(bytes).ok()?.split_once("\noid sha256:")?.1.split_once("\nsize ")?;
    let hash = Hash::try_from(hash.to_owned()).ok()?;
    (crate::change::git::lfs_pointer(hash, size.trim_end().parse().ok()?).as_bytes() == bytes).then_some(hash)
}
