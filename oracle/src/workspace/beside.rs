//! A probe of the work that runs in a second mirror, while others go on in the first.

use std::collections::HashMap;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use cdir_runner::Tier;

use super::{Holding, Installed, OfWork, Side, Workspace};

/// Dropping it waits for the probe, so that the second mirror is free for the next.
pub struct Beside<T>(Option<JoinHandle<Result<T>>>);

impl<T> Beside<T> {
    /// `None` if the probe could not be made.
    pub fn wait(mut self) -> Option<T> {
        self.0.take()?.join().ok()?.ok()
    }
}

impl<T> Drop for Beside<T> {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

impl Workspace {
    /// Whether a probe can leave nothing outside the mirror for a later one to find.
    pub fn keeps_probes_apart(&self) -> bool {
        !self.shares_servers() && self.settings.allow_write.is_empty()
    }

    /// `None` where two probes could meet, as they can at a port without namespaces, or the second would start cold.
    pub fn beside<T: Send + 'static>(
        &mut self,
        side: &Side<OfWork>,
        probe: impl FnOnce(Holding<OfWork>) -> Result<T> + Send + 'static,
    ) -> Result<Option<Beside<T>>> {
        let has_installed =
            self.installed.has_downloads || !self.installed.baseline.is_empty() || !self.installed.work.is_empty();
        if self.tier != Tier::Namespaces || !self.keeps_probes_apart() || has_installed {
            return Ok(None);
        }
        let Some(mirror) = self.mirror.second(&self.store)? else { return Ok(None) };
        let mut second = Self {
            launcher: self.launcher.clone(),
            tier: self.tier,
            host: self.host.clone(),
            defaults: self.defaults.clone(),
            settings: self.settings.clone(),
            grants: self.grants.clone(),
            refresh: self.refresh.clone(),
            services: self.services.clone(),
            installed: Installed::default(),
            line: self.line.clone(),
            mirror,
            store: self.store.reopen()?,
            passing_results: HashMap::new(),
        };
        let side = side.clone();
        Ok(Some(Beside(Some(thread::spawn(move || probe(second.holding(&side)))))))
    }
}
