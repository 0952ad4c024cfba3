//! What the probes run on: the baseline, and the work's files with the dependencies that they may use.

use std::collections::BTreeSet;

use anyhow::Result;
use cdir_policies::{IGNORED, Project, RepoPath};
use cdir_protocol::Finding;

use crate::attempt::digest;
use crate::baseline::{Baseline, Present};
use crate::hash::Hash;
use crate::mirror::{self, Extras, Layers};
use crate::snapshot::Snapshot;
use crate::some_of;
use crate::store::Store;

/// One state of the project, whole.
pub struct Side {
    pub files: Snapshot,
    pub extras: Extras,
    pub git_data: Snapshot,
    pub files_digest: Hash,
    /// Names the files and the extras.
    pub digest: Hash,
}

impl Side {
    fn new(project: &Project, files: Snapshot, extras: Extras, git_data: Snapshot) -> Self {
        let parts = [digest(project, &files), extras.dependencies.digest(|_| true), extras.rest.digest(|_| true)];
        Self { digest: Hash::of(parts.map(|hash| hash.0).concat()), files_digest: parts[0], files, extras, git_data }
    }

    pub fn of_baseline(store: &Store, project: &Project, baseline: &Baseline) -> Result<Self> {
        let extras = baseline.extras.as_ref().map(|stored| Extras::load(store, stored)).transpose()?;
        let (files, git_data) = (Snapshot::load(store, baseline.files)?, Snapshot::load(store, baseline.git_data)?);
        Ok(Self::new(project, files, extras.unwrap_or_default(), git_data))
    }

    pub fn layers(&self) -> Layers<'_> {
        Layers { sources: &self.files, extras: &self.extras, git_data: &self.git_data }
    }
}

pub struct Setting {
    /// `None` for a lock that was never run.
    pub baseline: Option<Side>,
    pub work: Side,
    /// Test runners that the work installed or upgraded.
    pub new_runners: BTreeSet<String>,
    pub findings: Vec<Finding>,
    /// Paths with a conflict in git's index.
    pub unmerged: Vec<RepoPath>,
    pub in_git: Vec<crate::scope::in_git::GitVersion>,
    /// The baseline's frozen rules.
    pub ignore_rules: Option<Hash>,
    /// The lock's secret.
    pub seed: u64,
    /// Whether a test is run with a wrong expected value.
    pub flips: bool,
}

impl Setting {
    /// `command` is the test command, perhaps empty. With `None` no probe will run, so nothing ignored is read.
    pub fn new(
        store: &Store,
        project: &Project,
        before: Side,
        &Baseline { seed, ignore_rules, .. }: &Baseline,
        now: Present,
        command: Option<&str>,
    ) -> Result<Self> {
        let Some(command) = command else {
            let work = Side::new(project, now.tree.files, Extras::default(), Snapshot::default());
            return Ok(Self { baseline: Some(before), seed, ..Self::without_baseline(work) });
        };
        let tree = &now.tree;
        let present = Extras::read(store, project, tree)?;

        let (mut manifests, mut commands) = (String::new(), command.to_owned());
        for path in
            before.files.differences(&tree.files).into_iter().filter(|path| IGNORED.manifests.matches(path.as_bytes()))
        {
            for entry in [before.files.get(path), tree.files.get(path)].into_iter().flatten().filter(|e| e.is_file()) {
                manifests += &(store.text(entry.hash)? + "\n");
            }
        }
        if let Some(entry) = before.files.get(&project.prefix().join("package.json")) {
            let package: serde_json::Value = serde_json::from_slice(&store.bytes(entry.hash)?).unwrap_or_default();
            commands += &format!(" {}", package["scripts"]);
        }
        let adoption = mirror::adopt(store, &before.extras.dependencies, &present.dependencies, &manifests, &commands)?;
        let extras = Extras { dependencies: adoption.dependencies, ..before.extras.clone() };

        let mut edits = extras.edits(store, &present)?;
        edits.retain(|path| !tree.files.contains_key(path));
        let remarks = [
            ("the checks used these packages as the work installed them", some_of(&adoption.packages)),
            ("ignored files changed, and the checks used the baseline's instead", some_of(edits)),
            ("ignored, and too large to copy for the checks", some_of(&extras.left_out)),
        ];
        let remarks = remarks.into_iter().filter(|(_, names)| !names.is_empty());
        let findings = remarks.map(|(remark, names)| Finding::new(format!("{remark}: {names}"))).collect();

        // Wrecked git data is a violation of scope; the checks can still run.
        let git_data =
            mirror::git_data(store, project, Some(&before.git_data)).unwrap_or_else(|_| before.git_data.clone());
        let work = Side::new(project, tree.files.clone(), extras, git_data);
        let unmerged = now.git.as_ref().map_or(Ok(Vec::new()), |(git, _)| git.unmerged())?;
        Ok(Self {
            baseline: Some(before),
            work,
            new_runners: adoption.runners,
            findings,
            unmerged,
            in_git: Vec::new(),
            seed,
            flips: true,
            ignore_rules: Some(ignore_rules),
        })
    }

    /// The tree as it stands, with nothing to compare it to.
    pub fn without_baseline(present: Side) -> Self {
        Self {
            baseline: None,
            work: present,
            new_runners: BTreeSet::new(),
            findings: Vec::new(),
            unmerged: Vec::new(),
            in_git: Vec::new(),
            seed: 0,
            flips: true,
            ignore_rules: None,
        }
    }
}
