//! What the probes run on: the baseline, and the work's files with the dependencies that they may use.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use anyhow::Result;
use cdir_policies::{Project, RepoPath, ignored, some_of};
use cdir_protocol::Finding;

use super::stale::{orphans, replace_stale};
use super::{OfBaseline, OfWork};
use crate::change::baseline::Present;
use crate::change::extras::Extras;
use crate::change::git_data::git_data;
use crate::change::scope::in_git::GitVersion;
use crate::change::scope::{Comparison, Scope};
use crate::records::{Baseline, digest};
use crate::store::{Hash, Kind, Snapshot, Store};
use crate::workspace::mirror::Layers;

/// One state of the project, whole.
#[derive(Clone, Default)]
pub struct Side<P> {
    pub files: Snapshot,
    pub extras: Extras,
    pub git_data: Snapshot,
    phase: PhantomData<P>,
    pub files_digest: Hash,
    pub extras_digest: [Hash; 2],
    /// Names the files and the extras.
    pub digest: Hash,
}

/// Files with their [`digest`].
struct Digested(Snapshot, Hash);

impl Digested {
    fn of(project: &Project, files: &Snapshot) -> Self {
        Self(files.clone(), digest(project, files))
    }
}

impl Side<OfBaseline> {
    /// `present` was read by this baseline's rules, and so holds its files.
    pub fn of_baseline(store: &Store, project: &Project, baseline: &Baseline, present: &Present) -> Result<Self> {
        let files = Digested::of(project, &present.before);
        let extras = baseline.extras.as_ref().map(|stored| Extras::load(store, stored)).transpose()?;
        Ok(Self::new(files, extras.unwrap_or_default(), Snapshot::load(store, baseline.git_data)?))
    }

    pub fn with_extras(&self, extras: Extras) -> Self {
        Self::new(Digested(self.files.clone(), self.files_digest), extras, self.git_data.clone())
    }
}

impl<P> Side<P> {
    fn new(Digested(files, files_digest): Digested, extras: Extras, git_data: Snapshot) -> Self {
        let parts = [files_digest, extras.dependencies.hash(), extras.rest.hash()];
        let [files_digest, extras_digest @ ..] = parts;
        let digest = Hash::of(parts.map(|hash| hash.0).concat());
        Self { files, extras, git_data, phase: PhantomData, files_digest, extras_digest, digest }
    }

    pub(super) fn layers(&self) -> Layers<'_> {
        Layers { sources: &self.files, extras: &self.extras, git_data: &self.git_data }
    }
}

#[derive(Default)]
pub struct Trees {
    /// `None` for a lock that was never run.
    pub baseline: Option<Side<OfBaseline>>,
    pub work: Side<OfWork>,
    /// The same for what the work committed, if that is not the tree.
    pub head: Option<Box<Trees>>,
    /// Ignored build output that `work` lacks, since it is older than a source that changed.
    pub stale: BTreeSet<RepoPath>,
    /// Every path that scope counts as changed.
    pub changed: Vec<RepoPath>,
    /// See [`Scope::deleted`].
    pub deleted: Vec<RepoPath>,
    /// See [`Baseline::needs_install`].
    pub needs_install: bool,
    pub findings: Vec<Finding>,
    /// Paths with a conflict in git's index.
    pub unmerged: Vec<RepoPath>,
    pub in_git: Vec<GitVersion>,
    /// The baseline's frozen rules.
    pub ignore_rules: Option<Hash>,
    /// The lock's secret.
    pub seed: u64,
    /// Whether a test is run with a wrong expected value.
    pub flips: bool,
}

impl Trees {
    /// Nothing ignored is read unless `with_probes`.
    pub fn new(comparison: &Comparison, scope: &Scope, with_probes: bool) -> Result<Self> {
        let head = comparison.shipped()?.map(|files| Self::of(comparison, scope, &files, with_probes)).transpose()?;
        let tree = Self::of(comparison, scope, &comparison.present.tree.files, with_probes)?;
        Ok(Self { head: head.map(Box::new), ..tree })
    }

    /// Names all that the checks run on, but for the baseline.
    pub fn digest(&self) -> Hash {
        self.head.as_ref().map_or(self.work.digest, |head| Hash::of_parts(&[&self.work.digest.0, &head.work.digest.0]))
    }

    /// Names what the work committed, if that is not the tree.
    pub fn shipped(&self) -> Option<Hash> {
        self.head.as_ref().map(|head| head.work.digest)
    }

    pub fn without_flips(self) -> Self {
        Self { seed: 0, flips: false, head: self.head.map(|head| Box::new(head.without_flips())), ..self }
    }

    /// With `files` as the work.
    fn of(comparison: &Comparison, scope: &Scope, files: &Snapshot, with_probes: bool) -> Result<Self> {
        let &Comparison { store, project, baseline, present, .. } = comparison;
        let (before, tree) = (Side::of_baseline(store, project, baseline, present)?, &present.tree);
        let new = Digested::of(project, files);
        let trees = |before, work| Self {
            baseline: Some(before),
            changed: scope.paths.clone(),
            deleted: scope.deleted.clone(),
            in_git: scope.in_git.clone(),
            seed: baseline.seed,
            needs_install: baseline.needs_install,
            work,
            flips: true,
            ..Self::default()
        };
        if !with_probes {
            return Ok(trees(before, Side::new(new, Extras::default(), Snapshot::default())));
        }

        let on_disk = Extras::read(store, project, tree, &comparison.case.copied(project))?;
        let mut extras = before.extras.clone();
        extras.rest.extend(scope.samples.iter().map(|(path, entry)| (path.clone(), *entry)));

        let mut edits = extras.edits(store, &on_disk)?;
        let orphans = orphans(&extras.rest, &before.files, files);
        orphans.iter().for_each(|path| extras.rest.set(path, None));
        let copied = extras.clone();
        let stale = replace_stale(store, &mut extras, &before.files, files)?;
        let is_as_copied = |path: &RepoPath| {
            extras.rest.get(path) == copied.rest.get(path)
                && extras.dependencies.get(path) == copied.dependencies.get(path)
        };
        // The oracle fetches what changed manifests ask for, so the work's own install is no news.
        if scope.paths.iter().any(|path| ignored::MANIFESTS.matches(path.as_bytes())) {
            edits.retain(|path| !extras.dependencies.contains_key(path) && !on_disk.dependencies.contains_key(path));
        }
        edits.retain(|path| scope.deleted.binary_search(path).is_err());
        edits.retain(|path| !tree.files.contains_key(path) && !orphans.contains(path) && is_as_copied(path));
        let unreadable = tree.files.iter().filter(|(_, entry)| entry.kind() == Kind::Unreadable);
        let remarks = [
            ("unreadable, so the checks ran without them", some_of(unreadable.map(|(path, _)| path))),
            ("ignored files changed, and the checks used the baseline's instead", some_of(edits)),
            ("ignored, and too large to copy for the checks", some_of(&extras.left_out)),
            ("ignored, and compiled from a source that is gone, so the checks ran without them", some_of(&orphans)),
            ("ignored, and built from a source that changed since, so the checks ran without them", some_of(&stale)),
        ];
        let remarks = remarks.into_iter().filter(|(_, names)| !names.is_empty());
        let findings = remarks.map(|(remark, names)| Finding::new(format!("{remark}: {names}"))).collect();

        // Wrecked git data is a violation of scope; the checks can still run.
        let git_data = git_data(store, project, Some(&before.git_data)).unwrap_or_else(|_| before.git_data.clone());
        Ok(Self {
            findings,
            stale,
            unmerged: present.git.as_ref().map_or(Ok(Vec::new()), |(git, _)| git.unmerged())?,
            ignore_rules: Some(baseline.ignore_rules),
            ..trees(before, Side::new(new, extras, git_data))
        })
    }

    /// The tree as it stands, with nothing to compare it to.
    pub fn without_baseline(present: Side<OfBaseline>) -> Self {
        let work = Side::new(Digested(present.files, present.files_digest), present.extras, present.git_data);
        Self { work, flips: true, ..Self::default() }
    }
}
