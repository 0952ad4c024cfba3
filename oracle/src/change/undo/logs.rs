//! Brings back one repository's stashes, and what was cut from its reflogs.

use std::collections::HashSet;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;

use super::git::Rewind;
use super::{Task, refs};
use crate::change::checkpoint::repository::{Refs, STASH, Stash};

/// `refs` are the refs as they will be.
pub fn plan(rewind: &mut Rewind, task: &Task, refs: &Refs) -> Result<()> {
    stashes(rewind, task)?;
    let mut restored = false;
    for name in refs.keys().map(RepoPath::as_bytes).filter(|name| *name != STASH) {
        restored |= reflog(rewind, name)?;
    }
    if restored {
        rewind.plan.lines.push(format!("restore git's reflogs{}", rewind.repository.place()));
    }
    Ok(())
}

fn stashes(rewind: &mut Rewind, task: &Task) -> Result<()> {
    let Rewind { store, repository, .. } = *rewind;
    let now = repository.side(store, rewind.now)?.stashes;
    let has = |list: &[Stash], stash: &Stash| list.iter().any(|other| other.id == stash.id);
    let mut wanted = now.clone();
    for [before, after] in rewind.states.iter().rev().map(|sides| sides.each_ref().map(|side| &side.stashes)) {
        // Where no run was watching, a new stash may be anyone's.
        wanted.retain(|stash| task.is_unwatched() || task.keep_untracked || has(before, stash) || !has(after, stash));
        let old = before.iter().filter(|stash| has(&wanted, stash) || !has(after, stash));
        wanted = old.chain(wanted.iter().filter(|stash| !has(before, stash))).cloned().collect();
    }

    let place = repository.place();
    for stash in wanted.clone().iter().filter(|stash| !has(&now, stash)) {
        if rewind.can_have(&stash.id) {
            rewind.plan.lines.push(format!("restore the stash \"{}\"{place}", stash.message()));
        } else {
            rewind.plan.losses.push(format!("git no longer has the stash \"{}\"{place}", stash.message()));
            wanted.retain(|other| other != stash);
        }
    }
    let dropped = now.iter().filter(|stash| !has(&wanted, stash));
    rewind.plan.lines.extend(dropped.map(|stash| format!("drop    the stash \"{}\"{place}", stash.message())));
    if wanted.iter().map(|stash| &stash.id).eq(now.iter().map(|stash| &stash.id)) {
        return Ok(());
    }
    let Some(top) = wanted.last() else { return refs::remove(rewind, &[&RepoPath::new(STASH)]) };
    let (mut log, mut below) = (Vec::new(), "0".repeat(top.id.len()));
    for Stash { id, note } in &wanted {
        log.extend([format!("{below} {id} ").as_bytes(), note, b"\n"].concat());
        below.clone_from(id);
    }
    rewind.write(&repository.log_path(STASH), &log)?;
    rewind.write(&repository.shared.join(STASH), format!("{}\n", top.id).as_bytes())
}

/// What was added stays, since it keeps the work's commits within reach. Says whether anything comes back.
fn reflog(rewind: &mut Rewind, name: &[u8]) -> Result<bool> {
    let Rewind { store, repository, .. } = *rewind;
    let path = repository.log_path(name);
    let (mut wanted, mut restored) = (None, false);
    for [before, after] in rewind.sides.iter().rev().filter(|[before, after]| before.get(&path) != after.get(&path)) {
        let [before, after] = [repository.log(store, before, name)?, repository.log(store, after, name)?];
        if after.starts_with(&before) {
            continue;
        }
        let now = wanted.take().map_or_else(|| repository.log(store, rewind.now, name), Ok)?;
        let (left, present): (HashSet<_>, HashSet<_>) = (after.lines().collect(), now.lines().collect());
        let mut has_objects = |line: &[u8]| {
            let mut ids = line.splitn_str(3, " ").take(2).filter(|id| id.iter().any(|digit| *digit != b'0'));
            ids.all(|id| rewind.can_have(&id.to_str_lossy()))
        };
        let mut lines: Vec<&[u8]> = Vec::new();
        for line in before.lines() {
            let comes_back = !present.contains(line) && !left.contains(line) && has_objects(line);
            restored |= comes_back;
            lines.extend((comes_back || present.contains(line)).then_some(line));
        }
        let old: HashSet<_> = before.lines().collect();
        lines.extend(now.lines().filter(|line| !old.contains(line)));
        wanted = Some(lines.into_iter().flat_map(|line| [line, b"\n"].concat()).collect::<Vec<u8>>());
    }
    if let Some(log) = wanted.filter(|_| restored) {
        rewind.write(&path, &log)?;
    }
    Ok(restored)
}
