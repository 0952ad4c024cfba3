//! Takes back changes to git's data: in the project's repository, its submodules and nested ones.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use cdir_policies::{Project, RepoPath, some_of};
use cdir_protocol::undo::{Action, Plan};
use gix::ObjectId;

use super::{Draft, Task, files, index, logs, refs};
use crate::change::checkpoint::objects::{self, Missing};
use crate::change::checkpoint::repository::{GitFolders, HEAD, Repository, Side, head_commit};
use crate::change::checkpoint::spans::Doer;
use crate::change::checkpoint::{Changes, git_files, reftables};
use crate::change::git::{Format, Odb, reftable};
use crate::records::net::Objects;
use crate::store::{Entry, Kind, Snapshot, Store, text_of};

/// Git's files, as they are and as they will be.
#[derive(Default)]
pub struct GitPlan {
    pub now: Snapshot,
    pub wanted: Snapshot,
    /// `now`, with its reftables as they are.
    on_disk: Snapshot,
    /// At the start of each span.
    earlier: Vec<Snapshot>,
    pub objects: Objects,
    pub restored_objects: Snapshot,
    /// The git folders of repositories that go.
    pub removed: Vec<RepoPath>,
    /// Git takes a folder for its own only while these are in it, even if they are empty.
    needed_folders: Vec<RepoPath>,
}

/// One repository on its way back.
pub struct Rewind<'a> {
    pub store: &'a Store,
    pub repository: &'a Repository,
    pub odb: Odb,
    pub hash: gix::hash::Kind,
    /// Git's files on each side of each span.
    pub sides: &'a [[Snapshot; 2]],
    /// What those say of this repository.
    pub states: Vec<[Side; 2]>,
    pub now: &'a Snapshot,
    pub wanted: &'a mut Snapshot,
    pub plan: &'a mut Plan,
    missing: Missing,
    /// Something that comes back needs one of the missing objects.
    needs_missing: bool,
}

impl Rewind<'_> {
    /// Whether git has an object, or will. In that case its copy is brought back.
    pub fn can_have(&mut self, id: &str) -> bool {
        let Ok(id) = id.parse::<ObjectId>() else { return id.starts_with("ref: ") };
        let is_saved = self.missing.ids.contains(&id);
        self.needs_missing |= is_saved;
        is_saved || self.odb.has(id)
    }

    pub fn write(&mut self, path: &RepoPath, bytes: &[u8]) -> Result<()> {
        self.wanted.insert(path.clone(), Entry::file(self.store, bytes)?);
        Ok(())
    }
}

pub fn plan(task: &Task, plan: &mut Plan) -> Result<GitPlan> {
    let Task { store, project, .. } = *task;
    let sides = task.spans.iter().map(|span| Ok([span.before.git(store, project)?, span.after.git(store, project)?]));
    let sides: Vec<[Snapshot; 2]> = sides.collect::<Result<_>>()?;
    let roots: BTreeSet<RepoPath> = sides.iter().flatten().flat_map(git_files::roots_in).collect();
    let read = git_files::read(store, project, roots.iter())?;
    let since = task.spans[0].before.net.as_ref().map(|net| net.objects.settled_ns);
    let mut git = GitPlan {
        objects: objects::take(store, project, &read.object_folders, since)?,
        wanted: read.files.clone(),
        now: read.files,
        on_disk: read.on_disk,
        earlier: sides.iter().map(|[before, _]| before.clone()).collect(),
        ..GitPlan::default()
    };
    if task.only.is_some() {
        return Ok(git);
    }

    let (mut copies, mut gone, mut changes) = (Snapshot::default(), Snapshot::default(), Changes::default());
    let nets = task.spans.iter().filter_map(|span| span.before.net.as_ref().zip(span.after.net.as_ref()));
    for (before, after) in nets.rev() {
        copies.overlay(&before.objects.copies(store)?);
        gone.overlay(&before.objects.gone_by(store, &after.objects)?);
    }
    sides.iter().for_each(|[before, after]| changes.add_files(before, after));
    let folders = GitFolders::of(project, sides.iter().flatten().chain([&git.now]));
    let listed = Snapshot::load(store, git.objects.listed)?;

    let (mut returned, mut handled) = (BTreeSet::new(), BTreeSet::new());
    let mut submodules = Vec::new();
    for mut repository in folders.repositories(project) {
        for worktree in repository.others.extract_if(.., |folder| is_the_works(task, &sides, folder)) {
            git.remove(&worktree, &sides, plan);
            handled.insert(worktree);
        }
        let repository = &repository;
        let Repository { shared, own, .. } = repository;
        let is_inside = |folder: &RepoPath| shared.below(folder).is_some();
        let Some(first) = sides.iter().position(|side| side.iter().any(|files| files.holds(shared))) else { continue };
        if !repository.is_projects && !sides[first][0].holds(shared) {
            if !git.removed.iter().any(is_inside) && !task.keep_untracked {
                git.remove(shared, &sides, plan);
            }
            handled.insert(shared.clone());
            continue;
        }
        let odb = repository.odb(project);
        let objects = shared.join("objects");
        let states = sides[first..].iter().map(|span| repository.sides(store, &odb, span)).collect::<Result<_>>()?;
        let mut rewind = Rewind {
            store,
            repository,
            missing: Missing::find(store, &odb, &objects, &copies, &listed)?,
            odb,
            hash: Format::of(&repository.bytes(store, &sides[first][0], b"config")?).unwrap_or_default().hash,
            sides: &sides[first..],
            states,
            now: &git.now,
            wanted: &mut git.wanted,
            plan: &mut *plan,
            needs_missing: gone.holds(&objects),
        };
        let refs = refs::plan(&mut rewind, task)?;
        logs::plan(&mut rewind, task, &refs)?;
        deepen(&mut rewind)?;
        let is_back = head_commit(&refs) == head_commit(&rewind.states[0][0].refs);
        index::plan(&mut rewind, project, head_commit(&refs).filter(|_| !is_back))?;
        if repository.is_projects {
            // Git takes a submodule that has no folder for deleted.
            let is_new_pointer = |path: &&RepoPath| path.file_name() == b".git" && !sides[0][0].contains_key(*path);
            let pointers: Vec<_> = changes.0.keys().filter(is_new_pointer).map(RepoPath::parent).collect();
            submodules = index::staged_among(&rewind, pointers)?;
        }
        returned.extend(is_back.then(|| own.clone()));

        let Rewind { missing, needs_missing, .. } = rewind;
        let mut files = if needs_missing || missing.is_damaged { missing.files } else { Snapshot::default() };
        let others = ["lfs/objects", "annex/objects"].into_iter().flat_map(|folder| gone.below(&shared.join(folder)));
        files.extend(others.filter(|(path, it)| listed.get(*path) != Some(it)).map(|(path, it)| (path.clone(), *it)));
        if !files.is_empty() {
            plan.lines.push(format!("restore git's objects{}", repository.place()));
        }
        git.restored_objects.overlay(&files);
        git.needed_folders.extend(["objects", "refs"].map(|name| shared.join(name)));
    }
    git.needed_folders.retain(|folder| git.wanted.contains_key(&folder.parent().join(HEAD)));
    git.needed_folders.append(&mut submodules);

    let planned = git.wanted.clone();
    for (path, changes) in &changes.0 {
        let holder = folders.holder(path);
        if holder.is_some_and(|holder| handled.contains(holder)) || planned.get(path) != git.now.get(path) {
            continue;
        }
        let name = holder.and_then(|holder| path.below(holder));
        let is_ref =
            |name: &[u8]| name == b"packed-refs" || name.starts_with(b"refs/") || name.starts_with(b"logs/refs/");
        let mut wanted = git.now.get(path).copied();
        for &(before, after) in changes.iter().rev() {
            let is_deleted = after.is_none() && wanted.is_none();
            wanted = match name.zip(holder) {
                // A submodule's pointer to its git folder.
                None if wanted == after && (before.is_some() || !task.keep_untracked) => before,
                None => wanted,
                // A git folder that was deleted comes back whole, even another worktree's.
                Some((name, holder)) if !git.now.contains_key(&holder.join(HEAD)) && is_deleted => {
                    if is_ref(name) && planned.contains_key(&holder.join(HEAD)) { wanted } else { before }
                }
                Some((name, _)) if is_ref(name) || matches!(name, b"HEAD" | b"index" | b"logs/HEAD") => wanted,
                Some((b"config", _)) if !is_deleted && could_write_config(task) => {
                    files::around_later_edits(store, before, after, wanted)?.flatten().or(wanted)
                }
                Some((name, _)) if is_only_restored(name) && is_deleted => before,
                Some((name, _)) if is_only_restored(name) => wanted,
                // What tells of a merge or the like holds only for the commit that HEAD was at.
                Some((_, holder)) if returned.contains(holder) && wanted == after => before,
                Some(_) => wanted,
            };
        }
        if wanted.is_none_or(|entry| matches!(entry.kind(), Kind::File | Kind::Symlink)) {
            git.wanted.set(path, wanted);
        }
    }
    let others = some_of(planned.differences(&git.wanted));
    if !others.is_empty() {
        plan.lines.push(format!("reset   {others}"));
    }
    Ok(git)
}

/// Whether a run made this worktree, and its files are gone with the sandbox or go with this undo.
fn is_the_works(task: &Task, sides: &[[Snapshot; 2]], worktree: &RepoPath) -> bool {
    let made = sides.iter().find(|[before, after]| !before.holds(worktree) && after.holds(worktree));
    let place = made.and_then(|[_, after]| text_of(task.store, after.get(&worktree.join("gitdir"))).ok());
    let is_gone = |place: &Path| place.is_absolute() && (place.starts_with(&task.project.tree) || !place.exists());
    !task.is_unwatched() && !task.keep_untracked && place.is_some_and(|place| is_gone(Path::new(place.trim_end())))
}

/// Takes back where a span cut the history off, as far as the older commits are there.
fn deepen(rewind: &mut Rewind) -> Result<()> {
    let now = rewind.repository.side(rewind.store, rewind.now)?.shallow;
    let mut cuts: BTreeSet<String> =
        rewind.states.iter().flat_map(|[before, after]| &after.shallow - &before.shallow).collect();
    cuts.retain(|cut| now.contains(cut) && rewind.odb.parents(cut).iter().all(|parent| rewind.can_have(parent)));
    if cuts.is_empty() {
        return Ok(());
    }
    let path = rewind.repository.shared.join("shallow");
    rewind.plan.lines.push(format!("restore the history that was cut off{}", rewind.repository.place()));
    let rest: String = (&(&now - &cuts) | &rewind.states[0][0].shallow).iter().map(|id| format!("{id}\n")).collect();
    rewind.wanted.remove(&path);
    if rest.is_empty() { Ok(()) } else { rewind.write(&path, rest.as_bytes()) }
}

fn could_write_config(task: &Task) -> bool {
    let could = |doer| matches!(doer, Doer::Work { guards_config: false } | Doer::Undo);
    task.spans.iter().any(|span| could(span.doer))
}

/// Files that come back if they were deleted, and otherwise stay: the owner may have written them, or other data needs
/// them. Those that run a program are put back after each run.
fn is_only_restored(name: &[u8]) -> bool {
    let starts = ["hooks/", "info/attributes", "config", "sharedindex.", "objects/", "shallow", "lfs/", "annex/"];
    starts.iter().any(|start| name.starts_with(start.as_bytes())) || matches!(name, b"gitdir" | b"commondir")
}

impl GitPlan {
    /// Deletes a git folder that a span made.
    fn remove(&mut self, folder: &RepoPath, sides: &[[Snapshot; 2]], plan: &mut Plan) {
        let content = |files: &Snapshot| -> Snapshot {
            files.below(folder).filter(|(path, _)| path.file_name() != b"index").collect()
        };
        let now = content(&self.now);
        if now.is_empty() {
            return;
        }
        if now.values().any(|entry| entry.kind() == Kind::Unreadable) {
            return plan.losses.push(format!("{folder} stays: not all of it can be read, so it cannot be saved first"));
        }
        if sides.iter().rev().find(|[_, after]| after.holds(folder)).is_none_or(|[_, after]| content(after) != now) {
            plan.conflicts.push(format!("the new repository {folder} was changed again later, and would be deleted"));
        }
        plan.lines.push(format!("delete  {folder}"));
        self.wanted.retain(|path, _| path.below(folder).is_none());
        self.removed.push(folder.clone());
    }

    /// In an order that leaves git able to read its data, wherever the undo stops.
    pub fn add_steps(&self, store: &Store, project: &Project, draft: &mut Draft) -> Result<()> {
        let wanted = match self.wanted == self.now {
            true => self.on_disk.clone(),
            false => reftables::as_tables(store, project, &self.on_disk, &self.wanted, &self.earlier)?,
        };
        let mut objects = Vec::from_iter(self.restored_objects.iter());
        objects.sort_by_key(|(path, _)| path.extension() == Some(b"idx"));
        objects.into_iter().for_each(|(path, entry)| draft.set(project, path, Some(entry), true));

        let mut paths = self.on_disk.differences(&wanted);
        paths.retain(|path| self.removed.iter().all(|folder| path.below(folder).is_none()));
        paths.sort_by_key(|path| match (path.file_name(), wanted.contains_key(*path)) {
            // Otherwise an old value would show where a loose ref goes.
            (b"packed-refs", _) => 0,
            // A table is there for as long as the list names it.
            (_, false) if path.parent().file_name() == reftable::FOLDER.as_bytes() => 5,
            (name, true) if name == reftable::LIST.as_bytes() => 3,
            (_, false) => 1,
            (b"HEAD", _) => 3,
            (b"index", _) => 4,
            _ => 2,
        });
        paths.iter().for_each(|path| draft.set(project, path, wanted.get(*path), true));

        // A deletion takes emptied folders along.
        let deleted: Vec<_> = paths.iter().filter(|path| !wanted.contains_key(**path)).collect();
        for folder in &self.needed_folders {
            if !project.tree.join(folder.as_path()).is_dir() || deleted.iter().any(|path| path.below(folder).is_some())
            {
                draft.add(project, folder, Action::Folder, None, true);
            }
        }
        Ok(())
    }
}
