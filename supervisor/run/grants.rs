//! What is checked, and said, before a sandbox gets its settings.

use std::path::Path;

use anyhow::{Result, ensure};
use cdir_policies::Project;
use cdir_policies::sandbox::{Layers, Places, Settings, in_tree, signs_commits};
use cdir_runner::Tier;

use crate::render;
use crate::tree::locks;

/// The settings of the user's config and of `flags`, without any lock's.
pub fn own(project: &Project, flags: &Settings) -> Result<Layers> {
    for name in flags.env.iter().filter(|name| std::env::var_os(name).is_none()) {
        render::warn(&format!("--env {name} passes nothing: that variable is not set, or not exported"));
    }
    locks::layers(project, None, flags)
}

/// A path that the tier cannot hide is an error, never dropped.
pub fn ensure_enforceable(project: &Project, tier: Tier, settings: &Settings) -> Result<()> {
    for path in settings.hide.iter().filter(|path| Path::new(path).exists()) {
        ensure!(tier != Tier::Off, "cannot hide {path:?} with the sandbox off; turn it on, or do not hide that path");
        ensure!(
            tier != Tier::Landlock || in_tree(project, path).is_none(),
            "the landlock sandbox cannot hide {path:?} inside the work tree; move it out of the tree for this run"
        );
    }
    Ok(())
}

/// Says up front what would otherwise fail, obscurely, in the middle of the work.
pub fn warn_of_signing(project: &Project, places: &Places, settings: &Settings) {
    if settings.allow_sockets.is_empty() && signs_commits(project, places) {
        render::warn(
            "git is set to sign commits, and your keys are out of the sandbox's reach: commit with --no-gpg-sign and \
             sign afterwards, or for SSH signing pass --allow-socket ssh-agent, which also allows logins as you",
        );
    }
}
