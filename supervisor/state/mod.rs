//! Projects' state folders, seen from outside: listing, claiming, copying and deleting them. Only the oracle opens a store.

pub mod missing;
pub mod moves;
pub mod replace;
pub mod rescue;
pub mod trim;
pub mod worktrees;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cdir_policies::{Project, if_found, make_folder};
use cdir_protocol::Refusal;

/// The projects that have state here. A folder whose record does not lead back to it is none of cdir's.
pub fn known(home: &Path) -> Result<Vec<Project>> {
    let failure = || format!("cannot list cdir's state in {}; make it readable", home.display());
    let Some(folders) = if_found(fs::read_dir(home)).with_context(failure)? else { return Ok(Vec::new()) };
    let recorded = folders.flatten().filter_map(|folder| {
        let project = serde_json::from_slice(&fs::read(folder.path().join(Project::RECORD)).ok()?).ok()?;
        Some(Project { state_home: home.into(), ..project }).filter(|project| project.state_dir() == folder.path())
    });
    Ok(recorded.collect())
}

/// Keeps every run and judgement out of the work tree, until the file is closed.
pub fn claim(project: &Project) -> Result<File> {
    let file = File::options().create(true).append(true).open(project.busy_file())?;
    file.try_lock().with_context(|| Refusal::busy(format!("another cdir holds {}", project.tree.display())))?;
    Ok(file)
}

/// The state goes last, since its record is how the rest is found.
pub fn drop_state(project: &Project) -> Result<()> {
    drop_caches(project)?;
    delete_folder(&project.state_dir())
}

pub fn drop_caches(project: &Project) -> Result<()> {
    cache_folders(project).iter().try_for_each(|folder| delete_folder(folder))
}

/// What can be made again.
fn cache_folders(project: &Project) -> Vec<PathBuf> {
    let [cache, links] = ["cache", "links"].map(|ending| project.state_dir().with_extension(ending));
    let mirrors = [project.mirror_dir(), project.so_far_mirror_dir()];
    let moved = mirrors.iter().filter_map(|mirror| project.plain_place(mirror));
    // Another user may have put a link in that place.
    let moved = Vec::from_iter(moved.filter(|place| place.canonicalize().is_ok_and(|real| real == *place)));
    mirrors.into_iter().chain(moved).chain([cache, links]).collect()
}

/// Gives `new`, which has none, a copy of the state of `old`. It appears whole or not at all.
pub fn copy_state(old: &Project, new: &Project) -> Result<()> {
    let draft = new.state_dir().with_extension("draft");
    delete_folder(&draft)?;
    let mut folders = vec![(old.state_dir(), draft.clone())];
    while let Some((from, to)) = folders.pop() {
        make_folder(&to)?;
        for entry in fs::read_dir(&from)? {
            let entry = entry?;
            let source = entry.path();
            let copy = to.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                folders.push((source, copy));
            // Only the files at the top are written in place.
            } else if to == draft || fs::hard_link(&source, &copy).is_err() {
                fs::copy(source, copy)?;
            }
        }
    }
    fs::write(draft.join(Project::RECORD), serde_json::to_vec(new)?)?;
    Ok(fs::rename(draft, new.state_dir())?)
}

pub fn delete_folder(folder: &Path) -> Result<()> {
    cdir_runner::remove_folder(folder).with_context(|| format!("cannot delete {}", folder.display()))
}
