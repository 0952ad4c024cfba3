//! Finds a project whose git folder was deleted, by what the state folder remembers of it.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use cdir_policies::Project;

use super::known;

/// `found`, unless `root` lies in a project that has lost its git folder and was used since.
pub fn instead_of(root: Option<&Path>, found: Result<Project>) -> Result<Project> {
    let last_use =
        |project: &Project| project.state_dir().join("state.db").metadata().and_then(|it| it.modified()).ok();
    match (wrecked(root), found) {
        (Some(wrecked), Err(_)) => Ok(wrecked),
        // A repository further out would otherwise pass for it.
        (Some(inner), Ok(outer)) if inner.tree.starts_with(&outer.tree) && last_use(&inner) > last_use(&outer) => {
            Ok(inner)
        }
        (_, found) => found,
    }
}

/// [`Project::find`], but for a project that has lost its git folder. Starting a new repository would be bad advice
/// there, and a repository further out must not take over its state.
pub fn find(root: Option<&Path>) -> Result<Project> {
    let found = Project::find(root);
    let is_suspect = found.as_ref().map_or(true, |project| project.root != project.tree && has_other_tree(project));
    match is_suspect.then(|| wrecked(root)).flatten() {
        Some(project) => bail!(
            "the git folder of {} is gone or damaged; `cdir undo --dry-run` shows what cdir can bring back, and \
             deleting {} lets the project start afresh",
            project.tree.display(),
            project.state_dir().display()
        ),
        None => Ok(found?),
    }
}

fn has_other_tree(project: &Project) -> bool {
    let record = fs::read(project.state_dir().join(Project::RECORD)).unwrap_or_default();
    serde_json::from_slice::<Project>(&record).is_ok_and(|recorded| recorded.tree != project.tree)
}

fn wrecked(root: Option<&Path>) -> Option<Project> {
    let start = root.unwrap_or(Path::new(".")).canonicalize().ok()?;
    let around =
        known(&Project::state_home().ok()?).ok()?.into_iter().filter(|project| start.starts_with(&project.root));
    let nearest = around.max_by_key(|project| project.root.components().count())?;
    Project::git_folders(&nearest.tree).is_err().then_some(nearest)
}
