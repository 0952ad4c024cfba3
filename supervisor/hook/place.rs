//! Which project a hook is called for, and which file a path leads to.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdir_policies::Project;

use crate::channel;
use crate::state::moves;

const MOST_LINKS: usize = 40;

/// The nearest project at or above one of `starts` of which cdir keeps state. The tree has no say, so removing
/// `.codedirector/` or stepping into a submodule changes nothing.
pub fn project<'a>(starts: impl IntoIterator<Item = &'a Path>) -> Result<Option<Project>> {
    if channel::is_inside() {
        return channel::project().map(Some);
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
    follow(PathBuf::new(), &std::path::absolute(path)?, &mut 0)
        .with_context(|| format!("cannot tell where {} leads", path.display()))
}

/// The same for removing it, which follows no symlink in the last step.
pub fn real_entry(path: &Path) -> Result<PathBuf> {
    path.parent().zip(path.file_name()).map_or_else(|| real(path), |(folder, name)| Ok(real(folder)?.join(name)))
}

fn follow(mut place: PathBuf, path: &Path, links: &mut usize) -> Result<PathBuf> {
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => _ = place.pop(),
            step => {
                place.push(step);
                if let Ok(target) = fs::read_link(&place) {
                    *links += 1;
                    ensure!(*links <= MOST_LINKS, "its symlinks form a loop");
                    place.pop();
                    place = follow(place, &target, links)?;
                }
            }
        }
    }
    Ok(place)
}
