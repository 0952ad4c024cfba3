//! Files that are neither product nor harness on positive grounds, and what it takes for one to count as product.

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::settings::changes_unknown_keys;
use cdir_policies::RepoPath;

use super::replay::{Roles, SourceListing, source_listing};
use crate::checks::review::{Edit, Role};

/// The changed files that are unsure. Each is in one of the sets.
#[derive(Default)]
pub struct Unsure<'e> {
    /// Product if the tests are shown to run and to be able to fail, be it only by their exit code.
    pub with_grounds: HashSet<&'e RepoPath>,
    /// Product only if per-test results show that too.
    pub without_grounds: HashSet<&'e RepoPath>,
    /// The owner's budget calls these product, which decides where no flip can.
    pub by_budget: HashSet<&'e RepoPath>,
}

impl<'e> Unsure<'e> {
    /// `is_admitted` says which files the owner has let in already.
    pub fn among(edits: &'e [Edit], roles: &Roles<'e>, is_admitted: impl Fn(&Edit) -> bool) -> Result<Self> {
        let (mut unsure, mut data) = (Self::default(), Vec::new());
        for edit in edits.iter().filter(|edit| !is_admitted(edit)) {
            let [before, after] = edit.texts();
            match edit.role {
                Role::Data if roles.is_named_by_budget(&edit.path) => drop(unsure.by_budget.insert(&edit.path)),
                Role::Data if roles.is_subject(&edit.path) => drop(unsure.with_grounds.insert(&edit.path)),
                Role::Data => data.push(&edit.path),
                Role::Settings => match source_listing(edit, edits) {
                    SourceListing::OnlyNames => {}
                    SourceListing::AlsoLines => drop(unsure.with_grounds.insert(&edit.path)),
                    SourceListing::Other => drop(unsure.without_grounds.insert(&edit.path)),
                },
                Role::Manifest if changes_unknown_keys(&edit.path, before, after) => {
                    unsure.without_grounds.insert(&edit.path);
                }
                _ => {}
            }
        }
        unsure.with_grounds.extend(roles.read_by_product(&data)?);
        unsure.without_grounds.extend(data.into_iter().filter(|path| !unsure.with_grounds.contains(path)));
        Ok(unsure)
    }

    pub fn all(&self) -> HashSet<&'e RepoPath> {
        self.with_grounds.iter().chain(&self.without_grounds).chain(&self.by_budget).copied().collect()
    }

    /// What each replay in turn holds back, until one passes. The last holds back nothing.
    pub fn stages(&self, has_results: bool) -> Vec<HashSet<&'e RepoPath>> {
        let mut stages = match has_results {
            true => vec![self.all()],
            false => vec![&self.with_grounds | &self.without_grounds, self.without_grounds.clone()],
        };
        stages.push(HashSet::new());
        stages.dedup();
        stages
    }
}
