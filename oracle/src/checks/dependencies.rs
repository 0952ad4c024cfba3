//! `no-new-dependency`: compares what manifests declare and lockfiles resolve, in stored bytes. Nothing is run.

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_languages::HARNESS;
use cdir_languages::dependencies::{Answer, Format, Kind, Manifest, Packages, answers, format_of};
use cdir_policies::{KeepKind, RepoPath};
use cdir_protocol::{Evidence, Finding};

use super::{Check, Input, Outcomes, promise};
use crate::store::{Entry, Snapshot, Store};
use crate::workspace::Workspace;

const KIND: KeepKind = KeepKind::NoNewDependency;
const LARGEST: u64 = 32 << 20;

pub struct NoNewDependency;

impl Check for NoNewDependency {
    fn check(&self, input: Input, _: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Some(baseline) = input.baseline_for(KIND, outcomes) else { return Ok(()) };
        let sides = [&baseline.files, &input.trees.work.files];
        let manifests = gather(input.store, sides)?;
        if manifests.is_empty() {
            let detail = "no dependency manifest of a kind that cdir knows, before or after";
            outcomes.add(promise(KIND, "").held(Evidence::Proven, detail, "the names of all files"));
        }
        for (path, answer) in answers(&manifests) {
            let name = path.relative_to(&input.project.prefix()).to_string();
            let claim = promise(KIND, &name);
            let [old, new] = sides.map(|files| files.short(path));
            let artifact = format!("{name}: {old} at the baseline, {new} now");
            let item = match answer {
                Answer::Same => claim.held(Evidence::Proven, format!("{name} unchanged"), artifact),
                Answer::Generated => {
                    let detail = format!("{name} is new, and locks only what the baseline's declarations need");
                    let finding = format!("{detail}; there were no earlier versions or sources to compare it with");
                    outcomes.findings.push(Finding::new(finding));
                    claim.held(Evidence::Proven, detail, artifact)
                }
                Answer::Differs(how) => claim.violated(Evidence::Proven, format!("{name} {how}"), artifact),
                Answer::Unknown(why) => input.unknown(claim, format!("{name} {why}")),
            };
            outcomes.add(item);
        }
        dependencies_in_git(input, outcomes, &baseline.files)
    }
}

/// What is staged, and what is at HEAD, may differ from the work tree.
fn dependencies_in_git(input: Input, outcomes: &mut Outcomes, before: &Snapshot) -> Result<()> {
    for (staged, place) in [(true, "in git's index"), (false, "at HEAD")] {
        let versions = input.trees.in_git.iter().filter(|version| version.current && version.staged == staged);
        let versions = BTreeMap::from_iter(versions.map(|version| (version.path.clone(), version.entry)));
        if versions.is_empty() {
            continue;
        }
        let mut after = input.trees.work.files.clone();
        after.extend(versions.clone());
        let manifests = gather(input.store, [before, &after])?;
        for (path, answer) in answers(&manifests) {
            let Some(entry) = versions.get(path) else { continue };
            let name = path.relative_to(&input.project.prefix());
            let claim = promise(KIND, &format!("{name} {place}"));
            outcomes.add(match answer {
                Answer::Same | Answer::Generated => continue,
                Answer::Differs(how) => {
                    claim.violated(Evidence::Proven, format!("{name} {how} ({place})"), entry.hash.short())
                }
                Answer::Unknown(why) => input.unknown(claim, format!("{name} {why} ({place})")),
            });
        }
    }
    Ok(())
}

/// Every manifest of either side, and the files that they take in.
fn gather(store: &Store, sides: [&Snapshot; 2]) -> Result<BTreeMap<RepoPath, Manifest>> {
    let paths = sides.iter().flat_map(|files| files.keys());
    let mut open = Vec::from_iter(paths.filter_map(|path| Some((path.clone(), format_of(path)?))));
    let mut manifests = BTreeMap::new();
    while let Some((path, format)) = open.pop() {
        let [old, new] = sides.map(|files| files.get(&path));
        if manifests.contains_key(&path) || old.or(new).is_none() {
            continue;
        }
        let before = read(store, format, old)?;
        let after = if old == new { before.clone() } else { read(store, format, new)? };
        if old == new && before.is_none() && HARNESS.samples.is_match(&path.to_string()) {
            continue;
        }
        for (file, format) in before.iter().chain(&after).flat_map(|packages| &packages.includes) {
            open.push((path.parent().resolve(file), *format));
        }
        manifests.insert(path, Manifest { format, existed: old.is_some(), exists: new.is_some(), before, after });
    }
    Ok(manifests)
}

fn read(store: &Store, format: &Format, entry: Option<&Entry>) -> Result<Option<Packages>> {
    Ok(match entry {
        None => Some(Packages::default()),
        Some(entry) if !entry.is_file() => None,
        // It may be binary, and only whether it changed is of use.
        Some(entry) if format.kind == Kind::Opaque => format.parse(hex::encode(entry.hash.0).as_bytes()),
        Some(entry) if entry.size > LARGEST => None,
        Some(entry) => format.parse(&store.bytes(entry.hash)?),
    })
}
