//! What a lock's probes get beyond the default sandbox, and what they lose.

use anyhow::Result;
use cdir_policies::Project;
use cdir_policies::sandbox::{Layers, Settings};
use cdir_protocol::PathRules;

use crate::records::{Attempt, Case};
use crate::store::Store;

/// What any run of the lock could write, or was not to see, stays out of the probes' reach for good.
pub fn of(store: &Store, project: &Project, case: &Case, mut paths: PathRules) -> Result<Settings> {
    for attempt in store.history::<Attempt>(case.id)? {
        paths.written.extend_from_slice(&attempt.paths.written);
        paths.hidden.extend_from_slice(&attempt.paths.hidden);
    }
    Ok(Layers::for_probes(project, &case.policy, &case.lock, paths.written, paths.hidden)?)
}
