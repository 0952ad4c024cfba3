//! The checkpoint of a run: taken before the work starts, and closed when it has ended.

use anyhow::Result;
use cdir_policies::{Project, RepoPath};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, Moment, net};
use crate::change::baseline::Present;
use crate::change::snapshot::{Found, Stamp, Tree};
use crate::records::is_lock_file;
use crate::records::net::Net;
use crate::store::{Row, Snapshot, Store};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Run {
    /// The attempt's row.
    pub attempt: i64,
    /// The work could not write git's config.
    pub guards_config: bool,
    /// It was closed late, and may hold what someone else did after the work had ended.
    pub is_doubtful: bool,
}

impl Checkpoint {
    /// Records what the run of `attempt` left, which is `present`. With `is_late` another command started that run.
    pub fn close(store: &Store, project: &Project, attempt: i64, present: &Present, is_late: bool) -> Result<()> {
        let Some(mut row) = store.latest_of_any_lock::<Self>()?.filter(|row| row.after.is_none()) else {
            return Ok(());
        };
        let Some((run, net)) = row.run.filter(|run| run.attempt == attempt).zip(row.before.net.as_ref()) else {
            return Ok(());
        };
        let net_now = net::again(net, store, project, &present.tree)?;
        let tree = without_old_files(store, &row.before, net, present)?;
        let after = row.before.with(store, &tree, Some(net_now))?;
        let is_doubtful = is_late && changed_after_the_work(store, project, &row.before, &after)?;
        row.deleted_of_owners = deleted_of_owners(store, &row, present)?;
        (row.run, row.after) = (Some(Run { is_doubtful, ..run }), Some(after));
        store.update(&row)
    }
}

fn deleted_of_owners(store: &Store, row: &Row<Checkpoint>, present: &Present) -> Result<Vec<RepoPath>> {
    let mut earlier = store.history::<Checkpoint>(row.lock)?;
    earlier.retain(|other| other.baseline == row.baseline && other.id < row.id);
    if earlier.is_empty() {
        return Ok(Vec::new());
    }
    let mut deleted = Snapshot::load(store, row.before.files)?;
    deleted.retain(|path, _| !present.before.contains_key(path) && !present.tree.files.contains_key(path));
    for (before, after) in earlier.iter().filter_map(|run| Some((&run.before, run.after.as_ref()?))) {
        if !deleted.is_empty() {
            let [before, after] = [Snapshot::load(store, before.files)?, Snapshot::load(store, after.files)?];
            deleted.retain(|path, _| before.contains_key(path) || !after.contains_key(path));
        }
    }
    Ok(deleted.keys().cloned().collect())
}

/// A file that was left out before and has been added to the index would pass for new, and undo would delete it.
fn without_old_files(store: &Store, before: &Moment, net: &Net, present: &Present) -> Result<Tree> {
    let mut tree = Tree { files: present.tree.files.clone(), watched: present.tree.watched.clone(), ..Tree::default() };
    let (Ok((_, index)), unkept) = (&present.git, Snapshot::load(store, net.unkept)?) else { return Ok(tree) };
    let inside = unkept.keys().flat_map(|part| index.get_key_value(part).into_iter().chain(index.below(part)));
    let added: Vec<_> = inside.map(|(path, _)| path).filter(|path| !present.before.contains_key(*path)).collect();
    if !added.is_empty() {
        let held = before.all_files(store)?;
        for path in added.into_iter().filter(|path| !held.contains_key(*path)) {
            tree.files.remove(path);
            tree.watched.remove(path);
        }
    }
    Ok(tree)
}

/// Whether any difference may be younger than the moment at which the work was last known to be alive.
fn changed_after_the_work(store: &Store, project: &Project, before: &Moment, after: &Moment) -> Result<bool> {
    let ended = Stamp::at(&project.work_ended_file()).map_or(0, |stamp| stamp.ctime_ns);
    let is_younger = |path: &RepoPath| {
        // A deletion shows in the folder above.
        let mut places = std::iter::once(path.as_bytes()).chain(path.ancestors()).chain([&b""[..]]);
        let found = places.find_map(|place| Found::at(&project.tree, RepoPath::new(place)).ok());
        found.is_none_or(|found| found.stamp.ctime_ns >= ended)
    };
    let files = [before.all_files(store)?, after.all_files(store)?];
    let git = [before.git(store, project)?, after.git(store, project)?];
    let changed = [files[0].differences(&files[1]), git[0].differences(&git[1])].concat();
    // A shell's prompt refreshes the index.
    Ok(changed.into_iter().any(|path| !is_lock_file(project, path) && path.file_name() != b"index" && is_younger(path)))
}
