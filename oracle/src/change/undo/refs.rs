//! Takes back changes to one repository's refs and HEAD. No ref loses a commit that came later, or that a remote has.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;
use gix::config::file::Metadata;

use super::Task;
use super::git::Rewind;
use crate::change::checkpoint::Changes;
use crate::change::checkpoint::repository::{HEAD, Refs, STASH, branch, has_lost, is_remote, short};

/// Returns the refs as they will be.
pub fn plan(rewind: &mut Rewind, task: &Task) -> Result<Refs> {
    let now = rewind.repository.refs(rewind.store, rewind.now)?;
    let mut changes = Changes::default();
    rewind.states.iter().for_each(|[before, after]| changes.add(&before.refs, &after.refs));
    let head_changes = changes.0.remove(HEAD).unwrap_or_default();
    changes.0.remove(STASH);

    let mut wanted = now.clone();
    take_back_remotes(rewind, &changes, &mut wanted)?;
    take_back_own(rewind, task, &changes, &mut wanted)?;
    for (before, after) in head_changes.iter().rev() {
        // The owner has gone on with the branch that the work left checked out.
        let goes_on = branch(&wanted)
            .and_then(|name| Some((now.get(&name)?, name)))
            .is_some_and(|(tip, name)| rewind.states.iter().flatten().all(|side| side.refs.get(&name) != Some(tip)));
        if let Some(before) = before.as_ref().filter(|_| wanted.get(HEAD) == after.as_ref() && !goes_on) {
            wanted.insert(RepoPath::new(HEAD), before.clone());
        }
    }
    if let Some(name) = branch(&wanted) {
        if let Some(tip) = now.get(&name) {
            wanted.entry(name.clone()).or_insert_with(|| tip.clone());
        }
        let old = rewind.states[0][0].refs.get(&name).filter(|_| branch(&now).as_ref() != Some(&name));
        if let Some(old) = old.cloned()
            && rewind.repository.elsewhere(rewind.store, rewind.now)?.contains(&name)
        {
            let place = rewind.repository.place();
            let loss = format!("HEAD{place} cannot go back to {name}: another worktree has it checked out");
            rewind.plan.losses.push(loss);
            wanted.insert(RepoPath::new(HEAD), old);
        }
    }
    write(rewind, &now, wanted)
}

/// What a fetch or a push did stays. What a history filter did to these refs does not.
fn take_back_remotes(rewind: &Rewind, changes: &Changes<String>, wanted: &mut Refs) -> Result<()> {
    for (name, changes) in changes.0.iter().filter(|(name, _)| is_remote(name)) {
        let log = rewind.repository.log(rewind.store, rewind.now, name.as_bytes())?;
        let reason = log.lines().next_back().and_then(|line| line.split_once_str("\t")).unwrap_or_default().1;
        let is_the_remotes = ["fetch", "pull", "update by push"].iter().any(|it| reason.starts_with(it.as_bytes()));
        for (before, after) in changes.iter().rev() {
            if let Some(before) = before.as_ref().filter(|_| wanted.get(name) == after.as_ref())
                && (after.is_none() || !is_the_remotes && has_lost(&rewind.odb, name, before, after.as_deref()))
            {
                wanted.insert(name.clone(), before.clone());
            }
        }
    }
    Ok(())
}

fn take_back_own(rewind: &mut Rewind, task: &Task, changes: &Changes<String>, wanted: &mut Refs) -> Result<()> {
    let Rewind { store, repository, odb, states, sides, now, plan, .. } = rewind;
    let (first, place) = (&states[0][0].refs, repository.place());
    let (was_elsewhere, is_elsewhere) = (repository.elsewhere(store, &sides[0][0])?, repository.elsewhere(store, now)?);
    let remotes: Vec<String> = wanted.iter().filter(|(name, _)| is_remote(name)).map(|(_, id)| id.clone()).collect();
    let published = LazyCell::new(|| odb.history(remotes.iter().map(String::as_str), &HashSet::new()));
    let drops_published = |from: &str, to: Option<&str>| {
        // Where `to` is pruned its history cannot be walked, but it holds what the remotes had of it.
        let is_there = to.is_some_and(|to| to.parse().is_ok_and(|id| odb.has(id)));
        let older = first.iter().filter(|(name, _)| to.is_none() || !is_there && is_remote(name));
        !remotes.is_empty() && {
            let stays = odb.history(older.map(|(_, id)| id.as_str()).chain(to), &HashSet::new());
            !odb.history([from], &stays).is_disjoint(&published)
        }
    };

    // A push from a shallow clone, or to a URL, leaves no remote ref.
    let config = repository.bytes(store, now, b"config")?;
    let config = gix::config::File::from_bytes_no_includes(&config, Metadata::api(), Default::default()).ok();
    let tracking: BTreeSet<RepoPath> = wanted.keys().filter(|name| is_remote(name)).cloned().collect();
    let is_untracked = |name: &RepoPath| {
        let setting = |key| config.as_ref()?.string_by("branch", Some(name.below(&"refs/heads".into())?.into()), key);
        setting("remote").zip(setting("merge")).is_some_and(|(remote, merge)| {
            let there = merge.strip_prefix(b"refs/heads/").unwrap_or_default();
            remote.as_bytes() != b"."
                && !tracking.contains(&RepoPath::from("refs/remotes").join(remote.as_bytes()).join(there))
        })
    };

    for (name, changes) in changes.0.iter().filter(|(name, _)| !is_remote(name)) {
        let mut value = wanted.get(name).cloned();
        let mut reasons = BTreeSet::new();
        for (before, after) in changes.iter().rev() {
            let lost = before.as_ref().filter(|before| has_lost(odb, name, before, after.as_deref()));
            // Where no run was watching, only HEAD's branch is taken for the work's.
            let is_anothers = task.is_unwatched() && lost.is_none() && branch(first).as_ref() != Some(name);
            if value == *before || is_anothers || before.is_none() && task.keep_untracked {
                continue;
            }
            let reason = match &value {
                _ if value != *after => "it has moved on since",
                Some(_) if is_elsewhere.contains(name) && !was_elsewhere.contains(name) => {
                    "another worktree has it checked out"
                }
                Some(tip) if drops_published(tip, before.as_deref()) => "a remote has its commits",
                Some(tip) if is_untracked(name) && before.as_ref().is_none_or(|it| !odb.reaches(it, tip)) => {
                    "its upstream, of which git keeps no record here, may have its commits"
                }
                _ => {
                    value = before.clone();
                    continue;
                }
            };
            match lost.filter(|old| value.as_ref().is_none_or(|tip| !odb.reaches(tip, old))) {
                Some(old) => {
                    let rescue = rescue_name(name, old);
                    plan.losses
                        .push(format!("{name}{place} cannot go back to {}: {reason}; {rescue} holds that", short(old)));
                    wanted.insert(rescue, old.clone());
                }
                None => drop(reasons.insert(reason)),
            }
        }
        if let Some((tip, reason)) = value.as_ref().zip(reasons.first()) {
            let rest =
                if branch(wanted).as_ref() == Some(name) { "; the files go back as uncommitted changes" } else { "" };
            plan.kept.push(format!("{name}{place} at {}, since {reason}{rest}", short(tip)));
        }
        match value {
            Some(value) => wanted.insert(name.clone(), value),
            None => wanted.remove(name),
        };
    }
    Ok(())
}

/// `refs/heads/cdir-rescued/main-1a2b3c4d5e6f` for `refs/heads/main`.
fn rescue_name(name: &RepoPath, old: &str) -> RepoPath {
    let kind = if name.as_bytes().starts_with(b"refs/heads/") { "refs/heads" } else { "refs/tags" };
    let rest = name.below(&kind.into()).unwrap_or(name.as_bytes());
    RepoPath::from(kind).join("cdir-rescued").join([rest, b"-", short(old).as_bytes()].concat())
}

/// Returns `wanted`, less what cannot be done.
fn write(rewind: &mut Rewind, now: &Refs, mut wanted: Refs) -> Result<Refs> {
    let (repository, place) = (rewind.repository, rewind.repository.place());
    let gone: Vec<&RepoPath> = now.keys().filter(|name| !wanted.contains_key(*name)).collect();
    for name in &gone {
        rewind.plan.lines.push(format!("delete  {name}{place} (now {})", short(&now[*name])));
    }
    remove(rewind, &gone)?;

    for (name, value) in wanted.clone().into_iter().filter(|(name, value)| now.get(name) != Some(value)) {
        let below = RepoPath::new([name.as_bytes(), b"/"].concat());
        let clashes = name.ancestors().any(|folder| wanted.contains_key(folder))
            || wanted.range(below..).next().is_some_and(|(other, _)| other.below(&name).is_some());
        let (shown, is) = (short(&value), now.get(&name).map_or("missing", |is| short(is)));
        let target = if clashes { rescue_name(&name, &value) } else { name.clone() };
        if !rewind.can_have(&value) {
            rewind.plan.losses.push(format!("{name}{place} cannot go back to {shown}: git no longer has that object"));
        } else {
            let folder = if name.as_bytes() == HEAD { &repository.own } else { &repository.shared };
            rewind.write(&folder.join(target.as_bytes()), format!("{value}\n").as_bytes())?;
            rewind.plan.lines.push(format!("set     {target}{place} to {shown} (now {is})"));
            if !clashes {
                continue;
            }
            rewind.plan.losses.push(format!("{name}{place} cannot come back: a newer ref's name is in its way"));
        }
        match now.get(&name) {
            Some(is) => wanted.insert(name, is.clone()),
            None => wanted.remove(&name),
        };
    }
    Ok(wanted)
}

/// Deletes refs, loose or packed, with their logs.
pub fn remove(rewind: &mut Rewind, names: &[&RepoPath]) -> Result<()> {
    let repository = rewind.repository;
    for name in names {
        rewind.wanted.remove(&repository.shared.join(name.as_bytes()));
        rewind.wanted.remove(&repository.log_path(name.as_bytes()));
    }
    let names: HashSet<&[u8]> = names.iter().map(|name| name.as_bytes()).collect();
    let (packed, mut goes) = (repository.bytes(rewind.store, rewind.wanted, b"packed-refs")?, false);
    let rest = packed.lines_with_terminator().filter(|line| {
        // A line that starts with ^ belongs to the tag above it.
        if !line.starts_with(b"^") {
            goes = line.trim_end().split_once_str(" ").is_some_and(|(_, name)| names.contains(name));
        }
        !goes
    });
    let rest = bstr::concat(rest);
    if rest == packed { Ok(()) } else { rewind.write(&repository.shared.join("packed-refs"), &rest) }
}
