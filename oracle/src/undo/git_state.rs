//! The steps that bring back HEAD, its branch, deleted refs and the index.

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_policies::{Project, RepoPath};

use super::{Checkpoint, Way};
use crate::git::{Git, branches_of_other_worktrees};
use crate::snapshot::{Entry, Snapshot, text_of};
use crate::store::Store;

const UNFINISHED: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

pub fn plan_git(store: &Store, project: &Project, target: &Checkpoint, now: &Checkpoint, way: &mut Way) -> Result<()> {
    let (before, after) = (Snapshot::load(store, target.git_data)?, Snapshot::load(store, now.git_data)?);
    let (was, is) = (refs(store, &before)?, refs(store, &after)?);
    let git = Git::of(project);
    let exists = |value: &str| value.starts_with("ref: ") || git.as_ref().is_ok_and(|git| git.has(value));
    let line = |value: &str| Entry::file(store, format!("{value}\n").as_bytes()).map(Some);
    let change = |name: &str, value: &str| {
        format!("set     {name} to {value} (now {})", is.get(name).map_or("missing", String::as_str))
    };

    let mut head = was.get("HEAD").cloned();
    let branch = was.get("HEAD").and_then(|head| head.strip_prefix("ref: "));
    let elsewhere = branches_of_other_worktrees(&project.git_dir, &project.common_dir);
    let has_folder = project.common_dir.join("refs").is_dir();
    for (name, value) in was.iter().filter(|(name, _)| name.starts_with("refs/")) {
        let is_branch = branch == Some(name.as_str());
        let wanted = match is.get(name) {
            // Git wants the folder even when every ref is packed.
            Some(present) if present == value => !has_folder,
            Some(_) => is_branch || target.moved.contains(name),
            None => true,
        };
        if !wanted {
            continue;
        }
        let path = RepoPath::from(name.as_str());
        let clashes = path.ancestors().any(|folder| is.contains_key(&*String::from_utf8_lossy(folder)))
            || is.range(format!("{name}/")..format!("{name}0")).next().is_some();
        let obstacle = if !exists(value) {
            "git no longer has that object"
        } else if clashes {
            "a newer ref's name is in its way"
        } else if elsewhere.contains(name) && is.get(name).is_some_and(|present| present != value) {
            "another worktree has it checked out"
        } else {
            way.refs.push(name.clone());
            way.step(&project.common_dir, path, line(value)?, change(name, value));
            continue;
        };
        way.plan.losses.push(format!("{name} cannot go back to {value}: {obstacle}"));
        if is_branch {
            head = Some(value.clone());
        }
    }
    match head.filter(|head| is.get("HEAD") != Some(head)) {
        Some(head) if exists(&head) => way.step(&project.git_dir, "HEAD".into(), line(&head)?, change("HEAD", &head)),
        Some(head) => way.plan.losses.push(format!("HEAD cannot go back to {head}: git no longer has that commit")),
        None => {}
    }

    let listed = |index: Option<_>| index.map_or(Ok(Snapshot::default()), |hash| Snapshot::load(store, hash));
    let (staged, staged_now) = (listed(target.index)?, listed(now.index)?);
    let is_pruned = |path: &&RepoPath| {
        let blob = staged.get(*path).filter(|entry| entry.mode != 0o160000);
        blob.is_some_and(|entry| !exists(&hex::encode(&entry.hash.0[..20])))
    };
    let pruned: Vec<_> = staged.differences(&staged_now).into_iter().filter(is_pruned).collect();
    if pruned.is_empty() {
        for path in before.differences(&after) {
            let (name, entry) = (RepoPath::new(path.file_name()), before.get(path).copied());
            let is_shared = path.as_bytes().starts_with(b".git/sharedindex.") && entry.is_some();
            if (path.as_bytes() == b".git/index" || is_shared) && entry.is_none_or(|entry| entry.is_file()) {
                way.step(&project.git_dir, name.clone(), entry, format!("restore git's {name}"));
            }
        }
    } else {
        let paths = crate::some_of(pruned);
        way.plan.losses.push(format!("the index stays as it is: git no longer has what was staged for {paths}"));
    }
    for name in UNFINISHED.iter().filter(|name| project.git_dir.join(name).exists()) {
        way.plan.losses.push(format!("git is in the middle of an operation ({name}); end it with its --quit flag"));
    }
    Ok(())
}

/// What HEAD and each ref say, loose or packed: an object's id, or `ref: ` and a name.
fn refs(store: &Store, data: &Snapshot) -> Result<BTreeMap<String, String>> {
    let packed = text_of(store, data.get(&b".git/packed-refs"[..]))?;
    let packed = packed.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    let mut refs: BTreeMap<_, _> = packed.map(|(id, name)| (name.to_string(), id.to_string())).collect();
    for (path, entry) in data.iter().filter(|(_, entry)| entry.is_file()) {
        let name = path.to_string().split_off(".git/".len());
        if name == "HEAD" || name.starts_with("refs/") {
            refs.insert(name, store.text(entry.hash)?.trim().into());
        }
    }
    // A name becomes a path to write, and the work may have written packed-refs.
    refs.retain(|name, _| gix::refs::FullName::try_from(name.as_str()).is_ok());
    Ok(refs)
}
