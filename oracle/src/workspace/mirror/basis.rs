//! The mirror as a probe of a baseline last left it. Every judgement starts from there, so that a build tool has only
//! the work's changes to build, and finds nothing that the work's code built before.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cdir_policies::{RepoPath, if_found, make_folder};
use cdir_runner::Tier;

use super::builds::{Products, is_record};
use super::{Layers, Mirror, SECOND};
use crate::change::snapshot::{Found, Stamp, Stamps};
use crate::store::{Hash, Kind, Store};

/// In place of a content's hash, for what a probe of a baseline built.
pub const BUILT: Hash = Hash([0; 32]);
/// The same for any other file that it left.
pub const STRAY: Hash = Hash([1; 32]);

/// A product without a copy is built again once the work's code has touched it.
const MOST_COPIED_BYTES: u64 = 1 << 30;

/// Whether the oracle wrote a file there.
pub fn is_written(ledger: &Stamps, path: &RepoPath) -> bool {
    ledger.0.get(path).is_some_and(|(_, hash)| *hash != BUILT)
}

impl Mirror {
    /// Makes what a probe of the baseline has just left the basis.
    pub fn keep_build_products(&mut self, store: &Store, layers: Layers) -> Result<()> {
        // The products are partly those of other sources.
        if self.awaited.iter().any(|group| !self.has_rewritten(group)) {
            return Ok(());
        }
        let (mut ledger, old) = (self.ledger.take().unwrap_or_default(), self.take_basis(store)?);
        let present = self.inventory()?;
        let built = Vec::from_iter(present.iter().map(|found| &found.path).filter(|path| !is_written(&ledger, path)));
        let products = self.products(layers, &built);
        let mut basis = Stamps::default();
        for Found { path, stamp } in &present {
            let written = ledger.0.get(path).filter(|(_, hash)| *hash != BUILT);
            let entry = match written {
                Some(&(known, hash)) if known == *stamp => (known, hash),
                _ if products.has(path, written.is_some()) => {
                    // One that was put back has another inode, but keeps its copy.
                    let is_as_before = ledger.content(path, *stamp) == Some(BUILT);
                    ledger.0.insert(path.clone(), (*stamp, BUILT));
                    old.0.get(path).filter(|_| is_as_before).copied().unwrap_or((*stamp, BUILT))
                }
                None if stamp.kind() != Kind::Folder && self.is_input(path) => (*stamp, STRAY),
                _ => continue,
            };
            basis.0.insert(path.clone(), entry);
        }
        self.copy_products(&basis, &products).context("cannot keep a copy of what the baseline built")?;
        store.transaction(|| {
            ledger.save(store, &self.ledger_name())?;
            basis.save(store, &self.basis_name())
        })?;
        (self.ledger, self.basis) = (Some(ledger), Some(basis));
        Ok(())
    }

    /// A mirror for the work's probes alone. `None` if the products are too large for all to have a copy.
    pub fn second(&mut self, store: &Store) -> Result<Option<Self>> {
        let basis = self.take_basis(store)?;
        let built = self.basis.insert(basis).0.values().filter(|(_, hash)| *hash == BUILT);
        if built.map(|(stamp, _)| stamp.size).sum::<u64>() > MOST_COPIED_BYTES {
            return Ok(None);
        }
        let second = Self::new(&self.project, self.folder.join(SECOND), Tier::Namespaces)?;
        Ok(Some(Self { title: "second mirror", copies: self.copies.clone(), hidden: self.hidden.clone(), ..second }))
    }

    pub(super) fn take_basis(&mut self, store: &Store) -> Result<Stamps> {
        self.basis.take().map_or_else(|| Stamps::load(store, &self.basis_name()), Ok)
    }

    /// Where the copy of a product lies, if it has one.
    pub(super) fn copy_of(&self, path: &RepoPath, stamp: Stamp) -> PathBuf {
        self.copies.join(Hash::of_parts(&[path.as_bytes(), &Vec::from_iter(stamp.to_bytes())]).to_string())
    }

    /// Puts a product back, with the time that its tool gave it.
    pub(super) fn restore(&self, path: &RepoPath, stamp: Stamp) -> io::Result<Stamp> {
        let place = self.at(path);
        duplicate(&self.copy_of(path, stamp), &place, stamp)?;
        Stamp::at(&place)
    }

    fn basis_name(&self) -> String {
        format!("basis of the mirror at {}", self.top().display())
    }

    /// The newest come first, since a project's own code is built last and changes most.
    fn copy_products(&self, basis: &Stamps, products: &Products) -> io::Result<()> {
        let built = basis.0.iter().filter(|(_, (stamp, hash))| {
            *hash == BUILT && matches!(stamp.kind(), Kind::File | Kind::Symlink) && stamp.mode & 0o400 != 0
        });
        let mut built = Vec::from_iter(built.filter(|(path, _)| products.may_outlast_changes(path)));
        built.sort_by_key(|(_, (stamp, _))| Reverse(stamp.modified()));

        make_folder(&self.copies)?;
        let (mut room, mut needed) = (MOST_COPIED_BYTES, HashSet::<OsString>::new());
        let draft = self.copies.join("draft");
        for (path, (stamp, _)) in built {
            if stamp.size > room && !is_record(self.name(path)) {
                continue;
            }
            room = room.saturating_sub(stamp.size);
            let copy = self.copy_of(path, *stamp);
            if copy.symlink_metadata().is_err() {
                if_found(fs::remove_file(&draft))?;
                match duplicate(&self.at(path), &draft, *stamp) {
                    Err(error) if error.kind() == io::ErrorKind::StorageFull => room = 0,
                    copied => copied.and_then(|()| fs::rename(&draft, &copy))?,
                }
            }
            needed.extend(copy.file_name().map(Into::into));
        }
        for copy in fs::read_dir(&self.copies)? {
            let copy = copy?;
            if !needed.contains(&copy.file_name()) {
                fs::remove_file(copy.path())?;
            }
        }
        Ok(())
    }
}

/// File to file, the kernel shares the blocks where the file system can.
fn duplicate(from: &Path, to: &Path, stamp: Stamp) -> io::Result<()> {
    if stamp.kind() == Kind::Symlink {
        return symlink(fs::read_link(from)?, to);
    }
    fs::copy(from, to)?;
    File::open(to)?.set_modified(stamp.modified())
}
