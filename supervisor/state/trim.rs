//! Holds the mirrors and caches of all projects together under a cap. The least recently used go first.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use cdir_policies::Project;
use serde::{Deserialize, Serialize};

use super::{cache_folders, claim, delete_folder, known};

const CAP: &str = "CDIR_CACHE_MIB";
const USUAL_CAP_MIB: u64 = 10 << 10;
const RECORD: &str = "sizes.json";
const INTERVAL: Duration = Duration::from_secs(3600);

/// What the last look found.
#[derive(Default, Serialize, Deserialize)]
struct Sizes {
    cap: u64,
    folders: BTreeMap<PathBuf, Measure>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Measure {
    /// The folder's `ctime`. Each use sets its mode, and so moves that.
    used: (i64, i64),
    bytes: u64,
}

/// Trims once an hour, before `project` is judged. Its own mirror stays, since it would be made again at once.
pub fn now_and_then(project: &Project) -> Result<()> {
    let (cap, record) = (cap()?, project.state_home.join(RECORD));
    let age = record.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
    let is_due = age.is_none_or(|age| age > INTERVAL) || last_look(&record).cap != cap;
    // `cdir ci` leaves nothing behind.
    if is_due && project.scratch.is_none() && !project.state_is_in_tree() && project.state_dir().exists() {
        let mirror = project.mirror_dir();
        let spared = Vec::from_iter(project.plain_place(&mirror).into_iter().chain([mirror]));
        // A full disk or a folder that will not go must not keep the work from being judged.
        _ = trim(&project.state_home, &spared, false);
    }
    Ok(())
}

/// Gives each folder that goes, with its size.
pub fn trim(home: &Path, spared: &[PathBuf], dry_run: bool) -> Result<Vec<(PathBuf, u64)>> {
    let (projects, record) = (known(home)?, home.join(RECORD));
    let last = last_look(&record);
    let mut found = Vec::new();
    for project in &projects {
        for folder in cache_folders(project) {
            let Ok(meta) = folder.symlink_metadata() else { continue };
            let used = (meta.ctime(), meta.ctime_nsec());
            let known = last.folders.get(&folder).filter(|known| known.used == used);
            found.push((Measure { used, bytes: known.map_or_else(|| size(&folder), |it| it.bytes) }, folder, project));
        }
    }
    found.sort_by_key(|(measure, ..)| *measure);

    let mut sizes = Sizes { cap: cap()?, folders: BTreeMap::new() };
    let mut total: u64 = found.iter().map(|(measure, ..)| measure.bytes).sum();
    let mut dropped = Vec::new();
    for (measure, folder, project) in found {
        // A sandbox holds a shared lock on its cache.
        let hold = || Some((claim(project).ok()?, File::open(&folder).ok().filter(|it| it.try_lock().is_ok())?));
        match (total > sizes.cap && !spared.contains(&folder)).then(hold).flatten() {
            Some(_held) => {
                if !dry_run {
                    delete_folder(&folder)?;
                }
                total -= measure.bytes;
                dropped.push((folder, measure.bytes));
            }
            None => _ = sizes.folders.insert(folder, measure),
        }
    }
    if !dry_run && !projects.is_empty() {
        // A record that is missing or cut short costs only another look.
        _ = serde_json::to_vec(&sizes).map(|json| fs::write(record, json));
    }
    Ok(dropped)
}

fn cap() -> Result<u64> {
    let Some(text) = std::env::var_os(CAP).filter(|text| !text.is_empty()) else { return Ok(USUAL_CAP_MIB << 20) };
    let mebibytes = text.to_string_lossy().trim().parse::<u32>();
    Ok(u64::from(mebibytes.with_context(|| format!("{CAP} must be a whole number of MiB, such as 2048"))?) << 20)
}

fn last_look(record: &Path) -> Sizes {
    fs::read(record).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

/// On the disk. What cannot be read is not counted.
fn size(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|meta| meta.blocks() * 512 / meta.nlink().max(1)).sum()
}
