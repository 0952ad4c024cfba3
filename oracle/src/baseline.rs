//! A lock's one baseline, and the present as seen by that baseline's rules.

use std::hash::{BuildHasher, RandomState};
use std::panic::resume_unwind;
use std::thread;

use anyhow::{Result, ensure};
use cdir_policies::Project;
use cdir_protocol::{Rule, Violation};
use serde::{Deserialize, Serialize};

use crate::case::{Case, globs};
use crate::checkpoint::{Net, TooLarge};
use crate::git::writers::{self, OwnersChange};
use crate::git::{Git, Refs, control};
use crate::hash::Hash;
use crate::mirror::{self, Extras, StoredExtras};
use crate::snapshot::{IgnoreRules, Snapshot, Survey, Tree};
use crate::store::{Record, Store};

/// The hashes name stored snapshots.
#[derive(Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub captured_at: String,
    pub files: Hash,
    pub watched: Hash,
    /// The patterns, from the top of the tree, that reach ignored files.
    pub watch: Vec<String>,
    /// Paths in the tree that git's config names as hooks or as more config.
    pub run_by_git: Vec<String>,
    pub ignore_rules: Hash,
    pub refs: Refs,
    pub index: Hash,
    pub git_data: Hash,
    /// Git's control files, if a checkpoint took this baseline: work may then happen where no run watches them.
    #[serde(default)]
    pub control: Option<Hash>,
    /// The lock went to its own worktree before anything had changed here.
    #[serde(default)]
    pub unused: bool,
    /// `None` for a branch, and in version 1 of the state.
    #[serde(default)]
    pub net: Option<Net>,
    /// Copied only for a lock that runs probes.
    pub extras: Option<StoredExtras>,
    /// The `.env` files, ignored ones too. Without it, they are those that the other snapshots hold.
    #[serde(default)]
    pub env_files: Option<Hash>,
    /// What the owner should know about the starting point.
    pub notes: Vec<String>,
    /// A secret from which the flip's choices are drawn.
    pub seed: u64,
}

impl Record for Baseline {
    const TABLE: &str = "baselines";
}

/// The tree and the index at one moment.
pub struct Present {
    /// The files of the baseline by whose rules the tree was read.
    pub before: Snapshot,
    pub tree: Tree,
    /// An error if the work wrecked git's folder. The tree can be judged all the same.
    pub git: Result<(Git, Snapshot)>,
}

impl Baseline {
    pub fn take(store: &Store, project: &Project, case: &Case, users_ignores: &[u8]) -> Result<(Self, Present)> {
        let git = Git::of(project)?;
        let (refs, index) = (git.refs()?, git.index()?);
        ensure!(!refs.head.is_empty(), "this repository has no commit yet; make a first commit, then run again");

        let run_by_git = control::named_in_tree(store, project, &control::scan(store, project, [].into_iter())?)?;
        let watch = [reaching_ignored_files(project, case)?, run_by_git.clone()].concat();
        let (rules, patterns) = (IgnoreRules::live(project, users_ignores)?, globs(&watch)?);
        let survey = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &patterns };
        let tree = survey.take_with_nested_indexes(store)?;

        let baseline = Self {
            captured_at: crate::now(),
            files: tree.files.save(store)?,
            watched: tree.watched.save(store)?,
            watch,
            run_by_git,
            ignore_rules: rules.freeze(store)?,
            refs,
            index: index.save(store)?,
            git_data: mirror::git_data(store, project, None)?.save(store)?,
            control: None,
            unused: false,
            net: None,
            extras: None,
            env_files: Some(crate::env_files::keep(store, project, &tree)?),
            notes: Vec::new(),
            seed: RandomState::new().hash_one(case.id),
        };
        Ok((baseline, Present { before: tree.files.clone(), tree, git: Ok((git, index)) }))
    }

    /// For a baseline that no run follows, and so no sandbox.
    pub fn take_net(&mut self, store: &Store, project: &Project, case: &Case, tree: &Tree) -> Result<()> {
        let net = Net::take(store, project, tree, &case.policy.checkpoints, TooLarge::Noted)?;
        self.notes.extend(net.excess(project, "so undo cannot bring it back"));
        self.net = Some(net);
        Ok(())
    }

    /// Has this process mask the values of the `.env` files, as they were and as they are in `tree`.
    pub fn learn_secrets(&self, store: &Store, project: &Project, tree: &Tree) -> Result<()> {
        crate::env_files::learn(store, project, &[self], crate::env_files::Look::In(tree))
    }

    pub fn copy_extras(&mut self, store: &Store, project: &Project, tree: &Tree) -> Result<()> {
        let extras = Extras::read(store, project, tree)?;
        self.notes.extend(extras.inherited_edits(store)?);
        self.extras = Some(extras.save(store)?);
        Ok(())
    }

    /// Nothing is put back outside a run, so a change stands as a violation until the owner reverts it.
    pub fn control_violations(
        &self,
        store: &Store,
        project: &Project,
        tree: &Tree,
        owners: &[OwnersChange],
    ) -> Result<Vec<Violation>> {
        let Some(before) = self.control else { return Ok(Vec::new()) };
        let now = control::scan(store, project, tree.repositories())?;
        let changed = control::changed(store, &writers::with_changes(store, before, owners)?, &now)?;
        Ok(changed
            .iter()
            .map(|path| Violation::of_file(Rule::Protected, path, "changed since the checkpoint, and git obeys it"))
            .collect())
    }

    pub fn survey(&self, store: &Store, project: &Project) -> Result<Present> {
        let (git, files) = thread::scope(|scope| {
            let git = scope.spawn(|| Git::of(project).and_then(|git| git.index().map(|index| (git, index))));
            let files = Snapshot::load(store, self.files);
            (git.join().unwrap_or_else(|panic| resume_unwind(panic)), files)
        });
        let (files, no_index) = (files?, Snapshot::default());
        let survey = Survey {
            project,
            rules: &IgnoreRules::frozen(store, self.ignore_rules)?,
            tracked: vec![&files],
            index: git.as_ref().map_or(&no_index, |(_, index)| index),
            watch: &globs(&self.watch)?,
        };
        Ok(Present { tree: survey.take(store)?, before: files, git })
    }
}

/// The deny entries that start with a literal path, from the top of the tree.
pub fn reaching_ignored_files(project: &Project, case: &Case) -> Result<Vec<String>> {
    let literal = case.deny()?.into_iter().filter(|glob| glob.literal_start().is_some());
    Ok(literal.map(|glob| project.prefix().join(glob.as_str().trim()).to_string()).collect())
}
