//! Whether any work has been done under a lock. No check runs.

use anyhow::Result;
use cdir_policies::Project;

use super::governing;
use crate::change::baseline::{Present, reaching_ignored_files};
use crate::change::git::Git;
use crate::change::scope::{Comparison, Scope};
use crate::change::snapshot::{IgnoreRules, Survey};
use crate::records::{Baseline, Case, globs, life};
use crate::service::first_baseline;
use crate::store::{Hash, Store};

/// What cannot be told counts as work.
pub fn has_work(store: &Store, project: &Project, users_ignores: &[u8], case: &Case) -> Result<bool> {
    if governing::is_busy(project)? || case.ensure_unedited(project).is_err() {
        return Ok(true);
    }
    match store.latest::<Baseline>(case.id)? {
        Some(baseline) => has_changed(store, project, case, &baseline),
        None => Ok(first_baseline::loss(project, case, users_ignores)?.is_some()
            || case.approval.stamps != Some(stamps(project, users_ignores, case)?)),
    }
}

pub fn has_changed(store: &Store, project: &Project, case: &Case, baseline: &Baseline) -> Result<bool> {
    let (present, attempts) = (&Present::of(store, project, baseline)?, &life::attempts(store, case.id)?.1);
    Ok(shows_work(&Comparison { store, project, case, baseline, present, attempts }.scope()?))
}

pub fn shows_work(Scope { changed, deleted, violations, unknowns, .. }: &Scope) -> bool {
    !(changed.is_empty() && deleted.is_empty() && violations.is_empty() && unknowns.is_empty())
}

/// Names what `stat` says of each file that counts, so that a write shows though nothing was read or stored.
pub fn stamps(project: &Project, users_ignores: &[u8], case: &Case) -> Result<Hash> {
    let (index, rules) = (Git::of(project)?.index()?, IgnoreRules::live(project, users_ignores)?);
    let (watch, locks) = (globs(&reaching_ignored_files(project, case)?)?, project.locks_folder());
    let files = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &watch }.list()?;
    let mut bytes = Vec::new();
    for found in files.iter().filter(|found| found.path.below(&locks).is_none()) {
        bytes.extend(found.path.as_bytes().iter().copied().chain([0]).chain(found.stamp.ctime_ns.to_le_bytes()));
        bytes.extend(found.stamp.size.to_le_bytes());
    }
    Ok(Hash::of(bytes))
}

/// Call it right after an approval. A tree that cannot be read is left for the baseline to report.
pub fn note_stamps(store: &Store, project: &Project, users_ignores: &[u8], mut case: Case) -> Result<()> {
    if store.latest::<Baseline>(case.id)?.is_some() {
        return Ok(());
    }
    case.approval.stamps = stamps(project, users_ignores, &case).ok();
    store.update(&case.approval)
}
