//! Runs a second agent in a folder of its own, with a copy of the files and a new conversation. No author can see it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};
use cdir_policies::drive::{Driver, Heard};
use cdir_policies::sandbox::{Settings, in_tree, locate};
use cdir_policies::{LockId, Project, RepoPath, if_found, make_folder};
use cdir_protocol::{Copied, Role, Spent};
use cdir_runner::Tier;

use super::Worker;
use crate::oracle::Oracle;
use crate::run::headless::Headless;
use crate::run::sandbox::Work;
use crate::tree::copies;
use crate::tree::worktree::steps::Step;
use crate::tree::worktree::{Place, SandboxedGit};
use crate::{render, state};

const PREFIX: &str = "aside-";

pub struct Aside<'a> {
    pub worker: &'a Worker,
    /// The folder of its own.
    pub project: Project,
    /// Where the lock's work is.
    pub site: Project,
    tier: Tier,
    settings: Settings,
    /// Shows that the folder is in use.
    _claim: File,
}

/// How it ended.
pub struct Answer {
    /// Its last message, or why there is none.
    pub said: Result<String, String>,
    pub spent: Spent,
}

impl<'a> Aside<'a> {
    /// It gets the author's `settings`, but for what the author may write or publish.
    pub fn new(checkout: &Project, site: &Project, worker: &'a Worker, tier: Tier, settings: Settings) -> Result<Self> {
        let home = checkout.worktrees_dir();
        let (tree, _claim) = claim_new(&home).with_context(|| format!("cannot make a folder in {}", home.display()))?;
        let project = project_at(checkout, tree);
        let settings = Settings { agent: None, allow_write: Vec::new(), publish_ports: Vec::new(), ..settings };
        let aside = Self { worker, project, site: site.clone(), tier, settings, _claim };
        SandboxedGit { checkout: checkout.clone(), tier }.run(Place::Worktree(&aside.project.tree), Step::Init)?;
        fs::create_dir_all(&aside.project.root)?;
        Ok(aside)
    }

    /// Fills the folder, and lists what it holds.
    pub fn furnish(&self, id: LockId, which: Copied) -> Result<BTreeSet<RepoPath>> {
        let checkout = SandboxedGit::new(&self.site, self.tier)?.checkout;
        let hidden =
            self.settings.hide.iter().filter_map(|path| in_tree(&self.site, path).or(in_tree(&checkout, path)));
        let hidden = Vec::from_iter(hidden);
        let mut paths = BTreeSet::new();
        Oracle::start(&self.site)?.copy_files(id, which, |file| {
            if !hidden.iter().any(|hidden| file.path.as_path().starts_with(hidden.as_path())) {
                copies::write(&self.project.tree, &file)
                    .with_context(|| format!("cannot copy {} for {}", file.path, self.worker))?;
                paths.insert(file.path);
            }
            Ok(())
        })?;
        Ok(paths)
    }

    /// Only an examiner can write its folder.
    pub fn run(&self, role: Role, brief: String) -> Result<Answer> {
        let (project, command) = (&self.project, self.worker.command(None, true));
        let mut work = Work::prepare(project, self.tier, &self.settings, &command, &project.root)?;
        let rules = &mut work.job.rules;
        rules.read.extend(command.first().map(Into::into).filter(|program: &PathBuf| program.is_absolute()));
        if role != Role::Examiner {
            rules.read.extend(rules.write.extract_if(.., |path| path.starts_with(&project.tree)));
        }
        let listener = Headless { brief, driver: self.worker.driver().cloned(), is_aside: true }.fit(&mut work)?;
        let ended = work.run_aside(role)?;
        let Heard { said, usage, .. } = listener.finish()?;
        ended.network.iter().filter(|network| !network.refused.is_empty()).for_each(render::network::tell);
        let said = match (ended.aftermath.agent_config, ended.outcome.exit.status()) {
            (Some(change), _) => Err(change),
            (None, 0) => Ok(said),
            (None, code) => Err(format!("it exited {code}")),
        };
        Ok(Answer { said, spent: Spent { usage, ..*ended.aftermath.spent.last().context("it was not timed")? } })
    }
}

impl Drop for Aside<'_> {
    fn drop(&mut self) {
        clear_up(&self.project, self.worker.driver());
    }
}

/// Clears up after the second agents of a cdir that was killed. An examiner's conversation holds the held-out tests.
pub fn clear_abandoned(checkout: &Project) -> Result<()> {
    let home = checkout.worktrees_dir();
    let Some(_turn) = if_found(locked(&home))? else { return Ok(()) };
    for entry in fs::read_dir(&home)?.flatten() {
        let is_aside = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_aside && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            clear_up(&project_at(checkout, entry.path()), &Vec::from_iter(Driver::all()));
        }
    }
    Ok(())
}

/// A new folder in `home`, which is claimed before [`clear_abandoned`] can see it.
fn claim_new(home: &Path) -> io::Result<(PathBuf, File)> {
    make_folder(home)?;
    let _turn = locked(home)?;
    let tree = tempfile::Builder::new().prefix(PREFIX).tempdir_in(home)?.keep();
    locked(&tree).map(|claim| (tree, claim))
}

fn locked(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    folder.lock().map(|()| folder)
}

fn project_at(checkout: &Project, tree: PathBuf) -> Project {
    let root = tree.iter().chain(checkout.prefix().as_path()).collect();
    let git_dir = tree.join(".git");
    Project { root, tree, common_dir: git_dir.clone(), git_dir, ..checkout.clone() }
}

/// The folder goes last, since its name is how the rest is found.
fn clear_up<'d>(project: &Project, drivers: impl IntoIterator<Item = &'d Driver>) {
    let name = project.tree.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let variables = env::vars_os().collect();
    let places = drivers.into_iter().flat_map(|driver| &driver.aside.traces);
    let entries = places.filter_map(|place| fs::read_dir(locate(place, &variables)?).ok()).flatten().flatten();
    let is_its_own = |path: &PathBuf| {
        let said_root = || {
            fs::read(path.join(".project_root"))
                .is_ok_and(|root| Path::new(&*cdir_policies::text(&root)) == project.root)
        };
        path.file_name().is_some_and(|own| own.to_string_lossy().to_lowercase().contains(&name)) || said_root()
    };
    let mut traces = entries.map(|entry| entry.path()).filter(is_its_own);
    let cleared = traces
        .try_for_each(|path| state::delete_folder(&path))
        .and_then(|()| state::drop_caches(project))
        .and_then(|()| state::delete_folder(&project.tree));
    if let Err(error) = cleared {
        render::warn(&format!("{error:#}"));
    }
}
