//! Where checks run commands: the mirror, and a sandbox for each probe in it.
//!
//! A command runs only through a [`Holding`], whose type says whose files the mirror holds.

mod beside;
mod holding;
mod host;
mod installer;
mod line;
mod mirror;
pub mod packages;
pub mod probe;
mod stale;
mod tools;
mod trees;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use cdir_policies::sandbox::{self, Environment, Grants, Settings};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::Sandbox;
use cdir_runner::{Access, Launcher, Rules, Tier};

pub use beside::Beside;
pub use holding::{Holding, OfBaseline, OfWork, Phase};
pub use host::Host;
pub use installer::{Changes, Installed};
pub use line::Line;
pub use mirror::Mirror;
pub use trees::{Side, Trees};

use crate::change::snapshot::{self, Found};
use crate::records::Case;
use crate::store::{Snapshot, Store};

pub struct Workspace {
    launcher: Arc<Launcher>,
    pub tier: Tier,
    pub host: Host,
    defaults: Grants,
    /// What the lock changes about `defaults`.
    pub settings: Settings,
    /// `defaults` with `settings` applied.
    grants: Grants,
    /// Commands that run before every probe.
    pub refresh: Vec<String>,
    /// Shell that starts the services of a test command.
    services: String,
    /// What the oracle's installer has added to each side.
    pub installed: Installed,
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
        host: Host,
        grants: Grants,
        mirror: Mirror,
        store: Store,
        line: Line,
    ) -> Self {
        Self {
            launcher: Arc::new(launcher),
            tier,
            host,
            defaults: grants.clone(),
            settings: Settings::default(),
            refresh: Vec::new(),
            services: String::new(),
            installed: Installed::default(),
            line,
            grants,
            mirror,
            store,
            passing_results: HashMap::new(),
        }
    }

    /// Holds for every later probe. `settings` are those of [`crate::records::probe_grants::of`].
    pub fn grant(&mut self, project: &Project, case: &Case, settings: Settings) {
        self.refresh = case.refresh().into();
        self.services = case.services();
        self.installed = Installed::default();
        self.grants = Grants { notes: Vec::new(), ..self.defaults.clone() };
        self.grants.apply_to_probes(project, &settings);
        self.mirror.hidden = settings.hide.iter().filter_map(|path| sandbox::in_tree(project, path)).collect();
        self.settings = settings;
    }

    /// Whether probes reach a server of the owner's, which the work may be using too.
    pub fn shares_servers(&self) -> bool {
        !self.settings.allow_ports.is_empty() || !self.settings.allow_sockets.is_empty()
    }

    /// The names of the variables that probes do not get.
    pub fn withheld(&self) -> Vec<String> {
        Environment::passing(&self.settings.share_env, &self.mirror.temp(), &self.mirror.cache()).withheld
    }

    /// What a probe may do at a real path. `None` for one in its own folders, which the mirror decides about.
    pub fn access(&self, path: &Path) -> Option<Access> {
        let is_private = self.tier == Tier::Namespaces && path.starts_with("/tmp") && !path.exists();
        let own = [self.mirror.top(), self.mirror.temp().with_file_name(""), "/proc".into(), "/dev".into()];
        if self.tier == Tier::Off || is_private || own.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let Grants { read, write, hide, .. } = self.grants.clone();
        let rule = Rules { read, write, hide, ..Rules::default() }.access(path).ok()?;
        Some(rule.map_or(Access::Hidden, |(_, access)| access))
    }

    /// Tells the user what is under way.
    pub fn progress(&self, text: &str) {
        self.line.progress(text);
    }

    /// How the probes are confined.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox { tier: self.tier.to_string(), gaps: self.host.gaps.clone(), grants: Vec::new(), network: None }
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
