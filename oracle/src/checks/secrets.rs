//! `no-new-secret`: looks for credentials on the lines that the work added, and for copies of the owner's own keys.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use cdir_policies::secrets::is_env_file;
use cdir_policies::{KeepKind, some_of};
use cdir_protocol::{Evidence, Item};

use super::{Check, Input, Outcomes, promise};
use crate::change::env_files;
use crate::change::scope::in_git::GitVersion;
use crate::change::secrets::{Secret, scan};
use crate::records::Baseline;
use crate::store::{Entry, Hash, Kind};
use crate::workspace::Workspace;

const KIND: KeepKind = KeepKind::NoNewSecret;
const LARGEST: u64 = 16 << 20;

pub struct NoNewSecret;

impl Check for NoNewSecret {
    fn check(&self, input: Input, _: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Some(baseline) = input.baseline_for(KIND, outcomes) else { return Ok(()) };
        let (store, before, after) = (input.store, &baseline.files, &input.trees.work.files);
        let secrets = |entry: Option<&Entry>| match entry.filter(|entry| can_scan(entry)) {
            Some(entry) => store.bytes(entry.hash).map(|bytes| scan(&bytes)),
            None => Ok(Vec::new()),
        };
        let changed = before.differences(after);
        let old_contents: HashSet<_> = changed.iter().filter_map(|path| Some(before.get(*path)?.hash)).collect();
        let (mut removed, mut added, mut items) = (HashMap::new(), Vec::new(), Vec::new());
        for path in &changed {
            let name = path.relative_to(&input.project.prefix()).to_string();
            let entry = after.get(*path).filter(|entry| matches!(entry.kind(), Kind::File | Kind::Unreadable));
            if entry.is_some_and(|entry| !can_scan(entry) && !old_contents.contains(&entry.hash)) {
                items.push(not_scanned(input, &name));
                continue;
            }
            let mut old = HashMap::new();
            secrets(before.get(*path))?.iter().for_each(|secret| *old.entry(secret.value).or_default() += 1);
            let new = secrets(entry)?.into_iter().filter(|secret| !take(&mut old, secret));
            added.extend(new.map(|secret| (name.clone(), secret)));
            old.into_iter().for_each(|(value, count)| *removed.entry(value).or_default() += count);
        }
        // What left one file and entered another was moved.
        added.retain(|(_, secret)| !take(&mut removed, secret));
        if !input.trees.in_git.is_empty() {
            let mut known = HashSet::<Hash>::from_iter(added.iter().map(|(_, secret)| secret.value));
            for path in &input.trees.changed {
                known.extend(secrets(before.get(path))?.iter().map(|secret| secret.value));
            }
            for version in &input.trees.in_git {
                let name = name_of(input, version);
                if !can_scan(&version.entry) {
                    items.push(not_scanned(input, &name));
                }
                let new = secrets(Some(&version.entry))?.into_iter().filter(|secret| known.insert(secret.value));
                added.extend(new.map(|secret| (name.clone(), secret)));
            }
        }
        let artifact = format!("{} changed files", changed.len());
        for in_file in added.chunk_by(|one, next| one.0 == next.0) {
            let places = in_file.iter().map(|(name, secret)| format!("{name}:{} adds {}", secret.line, secret.kind));
            items.push(promise(KIND, &in_file[0].0).violated(Evidence::Proven, some_of(places), &artifact));
        }
        if items.is_empty() {
            items.push(promise(KIND, "").held(Evidence::Proven, "no added line has a known shape of secret", artifact));
        }
        items.into_iter().for_each(|item| outcomes.add(item));
        Ok(())
    }
}

/// Holds under every lock: a key from an ignored `.env` file must not enter a file that would be committed.
pub struct NoCopiedKey;

impl Check for NoCopiedKey {
    fn check(&self, input: Input, _: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Input { store, project, case, trees, .. } = input;
        let Some((record, side)) = store.latest::<Baseline>(case.id)?.zip(trees.baseline.as_ref()) else {
            return Ok(());
        };
        let (before, after) = (&side.files, &trees.work.files);
        let keys = env_files::keys(store, case, &record, before)?;
        if keys.is_empty() {
            return Ok(());
        }
        let keys_in = |entry: Option<&Entry>| match entry.filter(|entry| can_scan(entry)) {
            Some(entry) => store.bytes(entry.hash).map(|bytes| keys.found_in(&bytes)),
            None => Ok(BTreeSet::new()),
        };
        let mut copies = Vec::new();
        let in_tree = before.differences(after).into_iter().map(|path| ((path, None), after.get(path)));
        let in_git = trees.in_git.iter().map(|version| ((&version.path, Some(version)), Some(&version.entry)));
        for (place, entry) in in_tree.chain(in_git) {
            let held = keys_in(entry)?;
            copies.extend((!held.is_empty() && !case.accepted.contains(place.0)).then_some((place, held)));
        }
        if copies.is_empty() {
            return Ok(());
        }
        // What the repository holds already is no secret. Most often that is a sample `.env` file.
        let (samples, others): (Vec<_>, Vec<_>) = before.iter().partition(|(path, _)| is_env_file(path.file_name()));
        for (_, entry) in samples.into_iter().chain(others) {
            let known = keys_in(Some(entry))?;
            if !known.is_empty() {
                copies.iter_mut().for_each(|(_, held)| held.retain(|key| !known.contains(key)));
                copies.retain(|(_, held)| !held.is_empty());
            }
            if copies.is_empty() {
                break;
            }
        }
        for ((path, version), held) in copies {
            let names = some_of(held.into_iter().map(|(name, _)| name));
            let what = format!("holds the value of {names}, from an ignored .env file");
            let name = version.map_or_else(|| path.relative_to(&project.prefix()).to_string(), |it| name_of(input, it));
            outcomes.add(promise(KIND, &name).violated(Evidence::Proven, format!("{name} {what}"), &name));
            outcomes.asked.extend(version.is_none().then(|| (path.clone(), format!("it {what}"))));
        }
        Ok(())
    }
}

fn name_of(input: Input, version: &GitVersion) -> String {
    let place = if version.staged { "staged" } else { "committed" };
    match &version.message_of {
        Some(commit) => format!("the message of commit {commit}"),
        None => format!("{place} {}", version.path.relative_to(&input.project.prefix())),
    }
}

fn not_scanned(input: Input, name: &str) -> Item {
    input.unknown(promise(KIND, name), format!("{name} is unreadable or over 16 MiB"))
}

fn can_scan(entry: &Entry) -> bool {
    entry.is_file() && entry.size <= LARGEST
}

/// Uses up one earlier occurrence of `secret`, if any is left.
fn take(counts: &mut HashMap<Hash, usize>, secret: &Secret) -> bool {
    counts.get_mut(&secret.value).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
