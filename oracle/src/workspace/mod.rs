//! Where checks run commands: the mirror, and a sandbox for each probe in it.
//!
//! A command runs only through a [`Holding`], whose type says whose files the mirror holds.

mod holding;
mod line;
mod mirror;
mod packages;
pub mod probe;
mod stale;
mod tools;
mod trees;

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use cdir_policies::sandbox::{self, Grants, Settings};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::Sandbox;
use cdir_runner::{Launcher, Tier};

pub use holding::{Holding, OfBaseline, OfWork, Phase};
pub use line::Line;
pub use mirror::Mirror;
pub use trees::{Side, Trees};

use crate::change::snapshot::{self, Found};
use crate::store::{Snapshot, Store};

pub struct Workspace {
    launcher: Launcher,
    pub tier: Tier,
    gaps: Vec<String>,
    defaults: Grants,
    /// What the lock changes about `defaults`.
    pub settings: Settings,
    /// `defaults` with `settings` applied.
    grants: Grants,
    /// Commands that run before every probe.
    pub refresh: Vec<String>,
    pub line: Line,
    mirror: Mirror,
    /// Its own connection, since the baseline's probes run in a thread of their own.
    store: Store,
    /// Results that hold for this command only, by their cache names.
    passing_results: HashMap<String, Vec<u8>>,
}

impl Workspace {
    pub fn new(
        launcher: Launcher,
        tier: Tier,
        gaps: Vec<String>,
        grants: Grants,
        mirror: Mirror,
        store: Store,
        line: Line,
    ) -> Self {
        Self {
            launcher,
            tier,
            gaps,
            defaults: grants.clone(),
            settings: Settings::default(),
            refresh: Vec::new(),
            line,
            grants,
            mirror,
            store,
            passing_results: HashMap::new(),
        }
    }

    /// Holds for every later probe. `settings` are those of [`crate::records::probe_grants::of`].
    pub fn grant(&mut self, project: &Project, settings: Settings, refresh: &[String]) {
        self.refresh = refresh.into();
        self.grants = Grants { notes: Vec::new(), ..self.defaults.clone() };
        self.grants.apply_to_probes(project, &settings);
        self.mirror.hidden = settings.hide.iter().filter_map(|path| sandbox::in_tree(project, path)).collect();
        self.settings = settings;
    }

    /// Tells the user what is under way.
    pub fn progress(&self, text: &str) {
        self.line.progress(text);
    }

    /// How the probes are confined.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox { tier: self.tier.to_string(), gaps: self.gaps.clone(), grants: Vec::new(), network: None }
    }

    /// What the probes lost by the work's grants.
    pub fn notes(&self) -> &[String] {
        &self.grants.notes
    }

    /// Whether the last probe left a file at `path`.
    pub fn has(&self, path: &RepoPath) -> bool {
        Found::at(&self.mirror.on_disk(), path.clone()).is_ok()
    }

    /// Those of `sources` whose content the last probe changed.
    pub fn altered(&self, sources: &Snapshot) -> Result<BTreeSet<RepoPath>> {
        let top = self.mirror.on_disk();
        // A folder on the way may have become a symlink, which the oracle's own confinement keeps harmless.
        let touched = self.rewritten(sources);
        let found = touched.iter().filter_map(|path| Found::at(&top, path.clone()).ok()).collect();
        let now = snapshot::read(&self.store, &top, found, None)?;
        let hash = |files: &Snapshot, path: &RepoPath| files.get(path).map(|entry| entry.hash);
        Ok(touched.into_iter().filter(|path| hash(&now, path) != hash(sources, path)).collect())
    }

    /// The files in the mirror that probes made, other than known build products.
    pub fn created(&self) -> Result<Vec<RepoPath>> {
        self.mirror.strays()
    }

    /// Those of `sources` that the last probe wrote to or removed.
    pub fn rewritten(&self, sources: &Snapshot) -> BTreeSet<RepoPath> {
        sources.keys().filter(|path| self.mirror.was_touched(path)).cloned().collect()
    }
}
