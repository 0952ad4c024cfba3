//! The uncommitted changes that earlier locks left in the tree.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use cdir_policies::Project;
use cdir_protocol::LeftBehind;

use crate::records::{Approval, Attempt};
use crate::store::{Row, Store};

/// Newest first. A file is blamed on the last lock whose work changed it.
pub fn left_behind(store: &Store, project: &Project, users_ignores: &[u8]) -> Result<Vec<LeftBehind>> {
    let mut latest = store.latest_of_each_lock::<Attempt>()?;
    if latest.is_empty() {
        return Ok(Vec::new());
    }
    latest.sort_by_key(|attempt| Reverse(attempt.id));
    let mut unclaimed: BTreeSet<String> =
        crate::change::git::uncommitted(project, users_ignores)?.iter().map(ToString::to_string).collect();
    let mut left = Vec::new();
    for Row { lock: id, record, .. } in latest {
        let report = match record.report {
            None => store.history::<Attempt>(id)?.into_iter().rev().find_map(|attempt| attempt.record.report),
            report => report,
        };
        let changed = report.into_iter().flat_map(|report| report.changed).map(|change| change.path);
        let paths: Vec<String> = changed.filter(|path| unclaimed.remove(path)).collect();
        if let Some(approval) = store.latest::<Approval>(id)?.filter(|_| !paths.is_empty()) {
            left.push(LeftBehind { id, status: approval.status(), paths });
        }
    }
    Ok(left)
}
