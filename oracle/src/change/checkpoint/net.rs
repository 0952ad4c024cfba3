//! Copies ignored files and git's data into a checkpoint.

use anyhow::{Result, bail};
use cdir_policies::{CheckpointPolicy, Glob, Project, RepoPath};
use cdir_runner::Tier;

use super::ignored::{self, Ignored, TooLarge};
use super::{git_files, objects};
use crate::change::snapshot::Tree;
use crate::records::Case;
use crate::records::net::Net;
use crate::store::Store;

/// Each costs a mount.
const MOST_PROTECTED: usize = 100;

pub fn take(
    store: &Store,
    project: &Project,
    tree: &Tree,
    limits: &CheckpointPolicy,
    too_large: TooLarge,
) -> Result<Net> {
    with(store, project, tree, limits, ignored::read(store, project, tree, limits, too_large)?)
}

/// The present, with the same parts left out.
pub fn again(net: &Net, store: &Store, project: &Project, tree: &Tree) -> Result<Net> {
    with(store, project, tree, &net.limits, ignored::read_again(store, project, tree, net)?)
}

fn with(store: &Store, project: &Project, tree: &Tree, limits: &CheckpointPolicy, ignored: Ignored) -> Result<Net> {
    let git = git_files::read(store, project, tree.repositories().chain(&ignored.repositories))?;
    Ok(Net {
        ignored: ignored.files.save(store)?,
        unkept: ignored.unkept.save(store)?,
        too_large: ignored.too_large,
        private: ignored.private,
        limits: limits.clone(),
        git: git.files.save(store)?,
        objects: objects::take(store, project, &git.object_folders, None)?,
    })
}

/// Fails if something is too large to keep and cannot be made read-only either.
pub fn before_run(store: &Store, project: &Project, case: &Case, tree: &Tree, tier: Tier) -> Result<Net> {
    let can_protect = matches!(tier, Tier::Namespaces | Tier::Seatbelt);
    let too_large = if can_protect { TooLarge::Protected } else { TooLarge::Noted };
    let net = take(store, project, tree, &case.policy.checkpoints, too_large)?;
    let (budget, prefix) = (case.budget()?, project.prefix());
    let named: Vec<_> = budget.iter().filter_map(Glob::literal_start).map(|start| prefix.resolve(start)).collect();
    let is_named = |part: &RepoPath| named.iter().any(|name| name.below(part).is_some());
    let obstacle = match net.too_large.len() {
        0 => return Ok(net),
        _ if !can_protect => format!("the {tier} sandbox cannot protect it"),
        _ if net.too_large.iter().any(is_named) => "the budget lets the work write it".into(),
        1..=MOST_PROTECTED => return Ok(net),
        _ => format!("cdir protects at most {MOST_PROTECTED} such places"),
    };
    let excess = net.excess(project, &format!("and {obstacle}")).unwrap_or_default();
    bail!("{excess}, then run `cdir lock activate {}`", case.id)
}
