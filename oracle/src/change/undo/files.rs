//! Takes back changes to the files of the work tree, merging around what was edited since.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use anyhow::{Context, Result, ensure};
use cdir_policies::{RepoPath, ignored, some_of};
use cdir_protocol::undo::Action;

use super::owners::OwnersFiles;
use super::{Closed, Draft, Task, databases};
use crate::change::checkpoint::spans::Doer;
use crate::change::checkpoint::{Changes, database_of};
use crate::change::merge::{Touching, merged};
use crate::change::snapshot::{self, Found, Step, walk_in};
use crate::records::drafts::stored_meaning;
use crate::records::is_lock_file;
use crate::store::{Entry, Kind, Snapshot, Store};

/// A larger file is not merged.
const LARGEST_TEXT: u64 = 16 << 20;

/// Adds the steps, and returns the files that they touch: as they are, and as they will be.
pub fn plan(task: &Task, draft: &mut Draft) -> Result<[Snapshot; 2]> {
    let Task { store, project, .. } = *task;
    let (mut changes, ignored) = changes(task, draft)?;
    for path in databases::join(task, &mut changes)? {
        draft.plan.conflicts.push(format!("the database {path} was written again later, and would lose that"));
    }
    let now = read(task, changes.0.keys())?;
    let owners = OwnersFiles::since(store, project, &task.spans[0].before)?;

    let (mut deleted, mut writes, mut kept) = (Snapshot::default(), Vec::new(), Vec::new());
    let mut touched = Snapshot::default();
    for (path, changes) in &changes.0 {
        let is = now.get(path).copied();
        let (mut wanted, mut is_merged, mut conflicts) = (is, false, false);
        for &(before, after) in changes.iter().rev() {
            // Each verdict rewrites a lock's status.
            let is_as_left = wanted == after
                || is_lock_file(project, path)
                    && stored_meaning(store, wanted.as_ref())? == stored_meaning(store, after.as_ref())?;
            if is_as_left || wanted == before {
                wanted = before;
            } else if let Some(both) = around_later_edits(store, before, after, wanted)? {
                (wanted, is_merged) = (both, both.is_some());
            } else if ignored.contains(path) && (is_output(path) || only_added(store, before, after)?) {
                kept.push(path);
            } else {
                (wanted, conflicts) = (before, true);
            }
        }
        if let [(Some(before), Some(after))] = changes[..]
            && before == after
        {
            // The rest of a database, which a second undo must see whole.
            touched.insert(path.clone(), before);
        }
        let is_journal = database_of(path).is_some_and(|database| now.contains_key(&database));
        if wanted == is || wanted.is_none() && task.keep_untracked && !is_journal || owners.has(path, is.as_ref())? {
            continue;
        }
        if wanted.is_some_and(|entry| !matches!(entry.kind(), Kind::File | Kind::Symlink)) {
            draft.plan.losses.push(format!("{path} was a FIFO, socket or device, and is not made again"));
            continue;
        }
        if conflicts {
            draft.plan.conflicts.push(format!("{path} was changed again later, and would lose that change"));
        }
        match wanted {
            None => deleted.extend(is.map(|entry| (path.clone(), entry))),
            Some(entry) => writes.push((path, entry, is_merged && !conflicts)),
        }
    }
    if !kept.is_empty() {
        draft.plan.kept.push(format!("{}: ignored, and written again since", some_of(kept)));
    }

    // Deletions come first, since a new file may stand where a folder was.
    let mut wanted = touched.clone();
    for (path, entry) in deleted.iter() {
        draft.plan.lines.push(format!("delete  {path}"));
        draft.set(project, path, None, false);
        touched.insert(path.clone(), *entry);
    }
    let nets = task.spans.iter().filter_map(|span| span.before.net.as_ref());
    let private: BTreeSet<&RepoPath> = nets.flat_map(|net| &net.private).collect();
    let above: BTreeSet<RepoPath> = writes.iter().flat_map(|(path, ..)| path.ancestors()).map(RepoPath::new).collect();
    let is_gone = |folder: &RepoPath| project.tree.join(folder.as_path()).symlink_metadata().is_err();
    for folder in above.iter().filter(|it| private.contains(it) && is_gone(it)) {
        draft.add(project, folder, Action::PrivateFolder, None, false);
    }
    for (path, entry, is_merged) in writes {
        let remark = match in_the_way(task, path, &deleted)? {
            Some(obstacle) => {
                if !task.keep_untracked {
                    draft.plan.conflicts.push(format!("{obstacle} is in the way of {path}, and would be moved aside"));
                }
                format!(" (moving {obstacle} aside)")
            }
            None if is_merged => " (keeping later edits)".into(),
            None => String::new(),
        };
        draft.plan.lines.push(format!("restore {path}{remark}"));
        draft.set(project, path, Some(&entry), false);
        touched.extend(now.get(path).map(|entry| (path.clone(), *entry)));
        wanted.insert(path.clone(), entry);
    }
    name_unsaved(task, draft)?;
    Ok([touched, wanted])
}

fn is_output(path: &RepoPath) -> bool {
    path.ancestors().any(|folder| ignored::is_doubtful(RepoPath::new(folder).file_name()))
}

/// Dependencies and build output that are gone.
fn name_unsaved(task: &Task, draft: &mut Draft) -> Result<()> {
    let Some(net) = &task.spans[0].before.net else { return Ok(()) };
    let mut unkept = Snapshot::load(task.store, net.unkept)?;
    unkept.retain(|path, entry| {
        let is_cache = ignored::CACHES.matches(path.file_name()) && !ignored::is_doubtful(path.file_name());
        entry.kind() == Kind::Folder && !is_cache && !task.project.tree.join(path.as_path()).exists()
    });
    if !unkept.is_empty() {
        let names = some_of(unkept.keys());
        draft.plan.lines.push(format!("(not saved, as what an install or a build makes again: {names})"));
    }
    Ok(())
}

/// What the spans did, and which of those files git ignores.
fn changes(task: &Task, draft: &mut Draft) -> Result<(Changes<Entry>, BTreeSet<RepoPath>)> {
    let (store, mut changes, mut ignored) = (task.store, Changes::default(), BTreeSet::new());
    let is_unreadable = |entry: Option<&Entry>| entry.is_some_and(|entry| entry.kind() == Kind::Unreadable);
    for span in &task.spans {
        let (before, mut after) = (span.before.all_files(store)?, span.after.all_files(store)?);
        let changed: Vec<RepoPath> = before.differences(&after).into_iter().cloned().collect();
        let unread = changed.iter().filter(|path| is_unreadable(before.get(*path)) || is_unreadable(after.get(*path)));
        let (unsaved, hidden): (Vec<_>, Vec<_>) = unread.partition(|path| is_unreadable(before.get(*path)));
        for path in unsaved {
            draft.plan.losses.push(format!("{path} could not be read at the checkpoint, so it stays as it is"));
            after.set(path, before.get(path).copied());
        }
        reveal(task, span, &hidden, &mut after)?;
        changes.add_files(&before, &after);
        ignored.extend(span.after.ignored(store)?.keys().filter(|path| changes.0.contains_key(*path)).cloned());
        let grown = span.after.net.iter().filter(|_| span.doer != Doer::Undo).flat_map(|net| &net.too_large);
        let grown = grown.filter(|part| task.project.tree.join(part.as_path()).exists() && !task.keep_untracked);
        let losses = grown.map(|part| format!("what is new in {part} stays: it is too large to save first"));
        draft.plan.losses.extend(losses);
    }
    changes.0.retain(|path, _| task.only.as_ref().is_none_or(|only| only.contains(path)));
    Ok((changes, ignored))
}

/// Fills in, from the present, what a span left unreadable.
fn reveal(task: &Task, span: &Closed, hidden: &[&RepoPath], after: &mut Snapshot) -> Result<()> {
    if hidden.is_empty() {
        return Ok(());
    }
    let now = span.before.again(task.store, task.project)?.all_files(task.store)?;
    for path in hidden {
        after.remove(*path);
        after.extend(now.get_key_value(*path).into_iter().chain(now.below(path)).map(|(path, it)| (path.clone(), *it)));
    }
    Ok(())
}

pub fn read<'a>(task: &Task, paths: impl Iterator<Item = &'a RepoPath>) -> Result<Snapshot> {
    let unreadable = |path: &RepoPath| {
        format!(
            "{path} cannot be read, so undo could not save it first; give it back its rights (chmod u+rX) and undo again"
        )
    };
    let mut found = Vec::new();
    for path in paths {
        let looked = Found::file_at(&task.project.tree, path);
        let is_denied = looked.as_ref().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
        ensure!(!is_denied, unreadable(path));
        found.extend(looked.with_context(|| format!("cannot read {path}"))?);
    }
    let now = snapshot::read(task.store, &task.project.tree, found, None)?;
    for (path, entry) in now.iter() {
        ensure!(entry.kind() != Kind::Unreadable, unreadable(path));
    }
    Ok(now)
}

/// `now` without the change from `before` to `after`. `None` if the two cannot be told apart.
pub fn around_later_edits(
    store: &Store,
    before: Option<Entry>,
    after: Option<Entry>,
    now: Option<Entry>,
) -> Result<Option<Option<Entry>>> {
    let is_alike = |a: Entry, b: Entry| (a.kind(), a.hash) == (b.kind(), b.hash);
    let (before, after, now) = match (before, after, now) {
        // A checkout may have given it another mode.
        (None, Some(after), Some(now)) if is_alike(after, now) => return Ok(Some(None)),
        (Some(before), None, Some(now)) if is_alike(before, now) => return Ok(Some(Some(now))),
        (Some(before), Some(after), Some(now)) if [before, after, now].iter().all(Entry::is_file) => {
            (before, after, now)
        }
        _ => return Ok(None),
    };
    let content = if now.hash == after.hash {
        before
    } else if before.hash == after.hash || before.hash == now.hash {
        now
    } else if [before, after, now].iter().any(|entry| entry.size > LARGEST_TEXT) {
        return Ok(None);
    } else {
        let texts = [store.bytes(after.hash)?, store.bytes(before.hash)?, store.bytes(now.hash)?];
        let Some(text) = merged(texts.each_ref().map(Vec::as_slice), Touching::Merges) else { return Ok(None) };
        Entry::file(store, &text)?
    };
    Ok(Some(Some(Entry { mode: if now.mode == after.mode { before.mode } else { now.mode }, ..content })))
}

/// Whether a change made the file, or only wrote at its end, as to a log.
fn only_added(store: &Store, before: Option<Entry>, after: Option<Entry>) -> Result<bool> {
    Ok(match (before, after) {
        (None, _) => true,
        (Some(before), Some(after)) if before.is_file() && after.is_file() && after.size <= LARGEST_TEXT => {
            before.size < after.size && store.bytes(after.hash)?.starts_with(&store.bytes(before.hash)?)
        }
        _ => false,
    })
}

/// What stays and stands where `path` or a folder above it is to be.
fn in_the_way(task: &Task, path: &RepoPath, deleted: &Snapshot) -> Result<Option<RepoPath>> {
    let top = &task.project.tree;
    for folder in Vec::from_iter(path.ancestors()).into_iter().rev().map(RepoPath::new) {
        match Found::at(top, folder) {
            Ok(found) if found.stamp.kind() == Kind::Folder => {}
            found => return Ok(found.ok().map(|found| found.path).filter(|it| !deleted.contains_key(it))),
        }
    }
    let Some(folder) = Found::at(top, path.clone()).ok().filter(|found| found.stamp.kind() == Kind::Folder) else {
        return Ok(None);
    };
    let inside = walk_in(top, vec![folder], |found| {
        Ok(match found.stamp.kind() {
            _ if found.path.file_name() == b".git" => Step::Skip,
            Kind::Folder => Step::Enter(()),
            _ => Step::Take(()),
        })
    })?;
    Ok(inside.iter().any(|found| !deleted.contains_key(&found.path)).then(|| path.clone()))
}
