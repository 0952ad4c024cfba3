//! The mirror: the oracle's private copy of the work tree, in which every probe runs.

mod basis;
mod builds;
mod plan;
mod relocate;
mod sync;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cdir_policies::worktree::name_real_tree;
use cdir_policies::{Project, RepoPath};
use cdir_runner::{Bind, Rules, Tier};

use relocate::Relocation;
pub use sync::Code;

use crate::change::extras::Extras;
use crate::change::snapshot::{Found, Stamps};
use crate::store::{Snapshot, private_folder};

/// What the mirror is to hold.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub sources: &'a Snapshot,
    pub extras: &'a Extras,
    pub git_data: &'a Snapshot,
}

pub struct Mirror {
    project: Project,
    /// Names its ledger in the store.
    title: &'static str,
    /// Holds the copy, a cache folder, a temp folder and the place where git's objects are mounted.
    folder: PathBuf,
    /// The copy, inside `folder`. It has the work tree's own name, since some tools go by that.
    copy: RepoPath,
    /// Without namespaces the copy cannot be mounted at the work tree's path.
    relocation: Option<Relocation>,
    /// The stamp of each file that may stay. `None` until it is loaded.
    ledger: Option<Stamps>,
    /// The same for the files of the [basis](basis).
    basis: Option<Stamps>,
    /// Holds the copies of the basis's products. No probe can reach it.
    copies: PathBuf,
    /// Build output was kept across a change. It is current once a file of each group has been rewritten.
    awaited: Vec<Vec<Found>>,
    /// The work's code has run here since the last sweep.
    exposed: bool,
    /// The next probe may not build on the last one.
    pub afresh: bool,
    /// The next probe keeps no tool's output across a change.
    pub cold: bool,
    /// Paths in the tree that are left out.
    pub hidden: Vec<RepoPath>,
}

const CACHE: &str = "cache";
const TEMP: &str = "tmp";
const OBJECTS: &str = "objects";
/// Only the installer writes here, so it is never swept.
const FETCHED: &str = "fetched";
const COPIES: &str = "built";
/// Another mirror, which shares the basis.
const SECOND: &str = "second";

impl Mirror {
    pub fn new(project: &Project, folder: PathBuf, tier: Tier) -> Result<Self> {
        private_folder(&folder)?;
        let name = project.tree.file_name().unwrap_or("tree".as_ref());
        let copy = RepoPath::from("copy").join(name.as_encoded_bytes());
        let relocation =
            (tier != Tier::Namespaces).then(|| Relocation::new(&project.tree, &folder.join(copy.as_path())));
        Ok(Self {
            project: project.clone(),
            title: "mirror",
            copies: folder.join(COPIES),
            folder,
            copy,
            relocation,
            ledger: None,
            basis: None,
            awaited: Vec::new(),
            exposed: false,
            afresh: false,
            cold: false,
            hidden: Vec::new(),
        })
    }

    /// The oracle reads these to find editable installs of the project.
    pub fn outside_site_packages(&self) -> &[PathBuf] {
        self.relocation.as_ref().map_or(&[], |relocation| &relocation.packages)
    }

    pub fn work_tree(&self) -> &Path {
        &self.project.tree
    }

    pub fn cache(&self) -> PathBuf {
        self.folder.join(CACHE)
    }

    pub fn fetched(&self) -> PathBuf {
        self.folder.join(FETCHED)
    }

    pub fn temp(&self) -> PathBuf {
        self.folder.join(TEMP)
    }

    /// The copy's path for the oracle.
    pub fn on_disk(&self) -> PathBuf {
        self.folder.join(self.copy.as_path())
    }

    /// The copy's path for a probe.
    pub fn top(&self) -> PathBuf {
        if self.relocation.is_some() { self.on_disk() } else { self.project.tree.clone() }
    }

    /// The project's root for a probe.
    pub fn root(&self) -> PathBuf {
        self.top().join(self.project.prefix().as_path()).components().collect()
    }

    /// Opens the mirror to a probe, with git's objects to read.
    pub fn grant(&self, rules: &mut Rules) {
        // If the work has deleted them, the verdict says so.
        let objects = Some(self.project.common_dir.join("objects")).filter(|objects| objects.is_dir());
        rules.write.push(self.cache());
        rules.temp = self.temp();
        if self.relocation.is_some() {
            rules.write.push(self.on_disk());
            rules.read.extend(objects);
        } else {
            rules.binds.push(Bind { from: self.on_disk(), to: self.top(), writable: true });
            rules.binds.extend(objects.map(|from| Bind { from, to: self.objects(), writable: false }));
        }
    }

    /// Git's objects for a probe.
    fn objects(&self) -> PathBuf {
        if self.relocation.is_some() { self.project.common_dir.join("objects") } else { self.folder.join(OBJECTS) }
    }

    /// Leads whatever names the work tree in a probe's command and environment to the copy.
    pub fn redirect(&self, command: &mut OsString, variables: &mut Vec<(OsString, OsString)>) {
        name_real_tree(variables, &self.project.tree);
        variables.retain(|(name, _)| !matches!(name.to_str(), Some("PWD" | "OLDPWD")));
        if let Some(relocation) = &self.relocation {
            relocation.redirect(command, variables);
        }
    }

    /// A file's path in the tree, or else in the mirror's folder.
    fn name<'a>(&self, path: &'a RepoPath) -> &'a [u8] {
        path.below(&self.copy).unwrap_or(path.as_bytes())
    }

    fn at(&self, path: &RepoPath) -> PathBuf {
        Path::join(&self.folder, path.as_path())
    }
}
