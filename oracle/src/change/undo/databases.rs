//! A SQLite database and its journal are one thing: half of one version and half of another is a damaged database.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cdir_policies::RepoPath;

use super::{Task, files};
use crate::change::checkpoint::{Changes, JOURNALS, database_of};
use crate::store::{Entry, Snapshot};

/// The database, its write-ahead log and its rollback journal.
type Unit = [Option<Entry>; 3];

/// Replaces the changes to each database that has a journal by changes that lead from its present state straight to the
/// one that it is to have. Returns those that were written since.
pub fn join(task: &Task, changes: &mut Changes<Entry>) -> Result<BTreeSet<RepoPath>> {
    let with = |path: &RepoPath, ending: &str| RepoPath::new([path.as_bytes(), ending.as_bytes()].concat());
    let has_journal =
        |path: &RepoPath| JOURNALS.iter().any(|it| task.project.tree.join(with(path, it).as_path()).is_file());
    let named =
        changes.0.keys().filter_map(|path| database_of(path).or_else(|| has_journal(path).then(|| path.clone())));
    let mut databases: BTreeMap<RepoPath, [RepoPath; 3]> =
        named.map(|path| (path.clone(), ["", "-wal", "-journal"].map(|ending| with(&path, ending)))).collect();
    let (mut units, mut written) = (Changes::<Unit>::default(), BTreeSet::new());
    if databases.is_empty() {
        return Ok(written);
    }
    // An empty journal says as much as none.
    let unit = |files: &Snapshot, paths: &[RepoPath; 3]| {
        paths.each_ref().map(|path| files.get(path).copied().filter(|entry| entry.size > 0 || *path == paths[0]))
    };
    for span in &task.spans {
        let sides = [span.before.all_files(task.store)?, span.after.all_files(task.store)?];
        let [before, after] =
            sides.map(|files| databases.iter().map(|(name, paths)| (name.clone(), unit(&files, paths))).collect());
        units.add(&before, &after);
    }
    // Without a database, a name such as `travel-journal` is just a name.
    databases.retain(|name, _| changes.0.contains_key(name) || task.project.tree.join(name.as_path()).is_file());

    for (name, paths) in databases {
        let shared_memory = with(&name, "-shm");
        let now = files::read(task, paths.iter().chain([&shared_memory]))?;
        let is = unit(&now, &paths);
        let mut wanted = is;
        let steps = units.0.get(&name).into_iter().flatten().rev();
        for (before, after) in steps.filter_map(|(before, after)| before.zip(*after)) {
            written.extend((wanted != after && wanted != before).then(|| name.clone()));
            wanted = before;
        }
        // SQLite makes the shared memory again.
        for (path, entry) in paths.into_iter().zip(wanted).chain([(shared_memory, None)]) {
            changes.0.remove(&path);
            changes.0.extend((wanted != is).then(|| (path.clone(), vec![(entry, now.get(&path).copied())])));
        }
        written.retain(|other| *other != name || wanted != is);
    }
    Ok(written)
}
