//! Finds a project whose git folder was deleted, by what the state folder remembers of it.

use std::path::Path;

use anyhow::{Error, Result};
use cdir_policies::{Project, ProjectError};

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

/// The usual advice, to start a new repository, would be wrong where undo has the old one.
pub fn explain(root: Option<&Path>, error: ProjectError) -> Error {
    match wrecked(root) {
        Some(project) => anyhow::anyhow!(
            "the git folder of {} is gone or damaged; `cdir undo --dry-run` shows what cdir can bring back",
            project.tree.display()
        ),
        None => error.into(),
    }
}

fn wrecked(root: Option<&Path>) -> Option<Project> {
    let start = root.unwrap_or(Path::new(".")).canonicalize().ok()?;
    let around =
        known(&Project::state_home().ok()?).ok()?.into_iter().filter(|project| start.starts_with(&project.root));
    let nearest = around.max_by_key(|project| project.root.components().count())?;
    Project::git_folders(&nearest.tree).is_err().then_some(nearest)
}
