//! The oracle's start: what it must do while it still can, and then the loss of every right it does not need.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use cdir_policies::Project;
use cdir_policies::lock::Started;
use cdir_policies::sandbox::Grants;
use cdir_protocol::Refusal;
use cdir_runner::{Launcher, Tier};

use crate::change::snapshot::try_overlays;
use crate::store::{Store, private_folder};
use crate::workspace::{Host, Line, Mirror, Workspace};

/// With a `tier`, it also sets up the workspace for probes.
pub fn confine(project: &Project, tier: Option<String>, beside_run: bool, line: &Line) -> Result<Option<Workspace>> {
    ensure!(
        !project.state_is_in_tree(),
        "cdir's state folder {} lies in the work tree, or is reached through it; set CDIR_STATE_DIR to a folder outside it",
        project.state_home.display()
    );
    if !project.state_home.exists() {
        private_folder(&project.state_home)?;
    }
    let (state, busy) = (project.state_dir(), project.busy_file());
    private_folder(&state)?;
    let (file, record) = (state.join(Project::RECORD), serde_json::to_vec(project)?);
    // The edit hook starts an oracle for each edit.
    if !fs::read(&file).is_ok_and(|known| known == record) {
        fs::write(file, record).with_context(|| Refusal::cannot_write_in(&state))?;
    }
    let opened = fs::File::options().create(true).append(true).open(&busy);
    opened.with_context(|| Refusal::cannot_write_in(&project.state_home))?;

    try_overlays(&[&state, &project.git_dir]);

    let mut read = vec![project.tree.clone(), project.common_dir.clone(), busy];
    if project.scratch.is_none() {
        private_folder(&Started::state_folder(project))?;
        read.extend(Started::places(project).into_iter().filter(|place| place.exists()));
    }
    let Some(tier) = tier else {
        // Approvals and the index give no verdict, so they need not fail on a machine without a sandbox.
        read.extend(borrowed_objects(project));
        let _ = cdir_runner::confine_self(cdir_runner::TIERS[0], &read, &[state]);
        return Ok(None);
    };
    let tier: Tier = tier.parse().map_err(|error| anyhow!("{error}"))?;
    let launcher = Launcher::start()?;
    // Checks of the work so far never touch the mirror in which the verdict's checks and the held-out tests run.
    let mirror_dir = if beside_run { project.so_far_mirror_dir() } else { project.mirror_dir() };
    let mirror_dir = match project.plain_place(&mirror_dir).filter(|_| tier != Tier::Namespaces) {
        Some(place) if place.parent().is_some_and(is_ours_alone) => place,
        _ => mirror_dir,
    };
    let mirror = Mirror::new(project, mirror_dir.clone(), tier)?;

    let grants = Grants::for_probe(project);
    let host = Host::new(tier);
    read.extend(grants.caches.sources());
    let is_granted = |folder: &PathBuf| grants.read.iter().any(|granted| folder.starts_with(granted));
    read.extend(borrowed_objects(project).into_iter().filter(is_granted));
    read.extend(mirror.outside_site_packages().iter().cloned());
    cdir_runner::confine_self(tier, &read, &[state.clone(), mirror_dir])?;

    let store = Store::open(&state)?.aside(beside_run);
    Ok(Some(Workspace::new(launcher, tier, host, grants, mirror, store, line.clone())))
}

/// Makes `folder` in a place where any user could have been first.
fn is_ours_alone(folder: &Path) -> bool {
    let _ = fs::DirBuilder::new().mode(0o700).create(folder);
    let is_ours =
        |meta: fs::Metadata| meta.is_dir() && meta.uid() == nix::unistd::geteuid().as_raw() && meta.mode() & 0o77 == 0;
    folder.symlink_metadata().is_ok_and(is_ours)
}

/// `core.excludesFile`, or git's default for it. Rules that cannot be read ignore nothing.
/// Call it before the process is confined.
pub fn users_ignores(project: &Project) -> Vec<u8> {
    let home = env::home_dir().unwrap_or_default();
    let file = match cdir_policies::git_setting(project, "core.excludesFile") {
        Some(path) => path.strip_prefix("~/").map_or_else(|| project.tree.join(&path), |rest| home.join(rest)),
        None => env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from).join("git/ignore"),
    };
    file.is_file().then(|| fs::read(file).ok()).flatten().unwrap_or_default()
}

/// The object folders of the repositories that this one borrows from. The work can write that list.
pub fn borrowed_objects(project: &Project) -> Vec<PathBuf> {
    let objects = project.common_dir.join("objects");
    let listed = objects.join("info/alternates").is_file();
    listed.then(|| gix::odb::alternate::resolve(objects, &project.tree).ok()).flatten().unwrap_or_default()
}
