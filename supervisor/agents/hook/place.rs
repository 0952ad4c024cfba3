//! Which project a hook is called for, and which file a path leads to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cdir_policies::Project;
use cdir_policies::agents::scopes;
use cdir_policies::sandbox::{Route, locate};

use crate::oracle::channel;
use crate::scratch::is_inside_run;
use crate::state::moves;

/// The nearest project at or above one of `starts` of which cdir keeps state. The tree has no say, so removing
/// `.codedirector/` or stepping into a submodule changes nothing.
pub fn project<'a>(starts: impl IntoIterator<Item = &'a Path>) -> Result<Option<Project>> {
    if is_inside_run() {
        return Ok(Some(channel::notice()?.project));
    }
    for start in starts {
        for folder in real(start)?.ancestors().filter(|folder| folder.is_dir()) {
            let Ok(project) = Project::find(Some(folder)) else { break };
            moves::follow(&project)?;
            let state = project.state_dir();
            if state.try_exists().with_context(|| format!("cannot read {}", state.display()))? {
                return Ok(Some(project));
            }
            // A linked worktree is a project of its own, even inside another's tree.
            if project.root == project.tree && project.git_dir != project.common_dir {
                break;
            }
        }
    }
    Ok(None)
}

/// The file that writing to `path` would change. Neither it nor its folders need exist.
pub fn real(path: &Path) -> Result<PathBuf> {
    let route = Route::to(&std::path::absolute(path)?).context("its symlinks form a loop");
    Ok(route.with_context(|| format!("cannot tell where {} leads", path.display()))?.real)
}

/// The same for removing it, which follows no symlink in the last step.
pub fn real_entry(path: &Path) -> Result<PathBuf> {
    path.parent().zip(path.file_name()).map_or_else(|| real(path), |(folder, name)| Ok(real(folder)?.join(name)))
}

pub fn is_agents_note(file: &Path) -> bool {
    let variables = std::env::vars_os().collect();
    let folders = scopes().flat_map(|agent| agent.notes).filter_map(|pattern| locate(pattern, &variables));
    // The agent could aim a symlink in its own folder, so the last step is not followed.
    folders.filter_map(|folder| real_entry(&folder).ok()).any(|folder| file.starts_with(folder))
}
