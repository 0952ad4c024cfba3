//! Takes a lock's baseline, and reads the present by that baseline's rules.

use std::hash::{BuildHasher, RandomState};
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

use anyhow::{Result, ensure};
use cdir_languages::HARNESS;
use cdir_policies::Project;

use crate::change::extras::Extras;
use crate::change::git::{Git, control};
use crate::change::git_data::git_data;
use crate::change::snapshot::{Expected, IgnoreRules, Survey, Tree};
use crate::change::sparse;
use crate::records::{Baseline, Case, globs};
use crate::store::{Snapshot, Store};

/// The tree and the index at one moment.
pub struct Present {
    /// The files of the baseline by whose rules the tree was read.
    pub before: Snapshot,
    pub tree: Tree,
    /// An error if the work wrecked git's folder. The tree can be judged all the same.
    pub git: Result<(Git, Snapshot)>,
}

impl Present {
    pub fn of(store: &Store, project: &Project, baseline: &Baseline) -> Result<Self> {
        let own = project.clone();
        let git = thread::spawn(move || {
            let git = Git::of(&own).and_then(|git| git.index().map(|index| (git, index)));
            // This thread has the time for what the comparison will ask for first.
            LazyLock::force(&HARNESS);
            git.inspect(|(_, index)| _ = index.hash())
        });
        let (mut files, no_index) = (store.mapped(|| Snapshot::load(store, baseline.files))?, Snapshot::default());
        let expected = store.mapped(|| Expected::new(store, &project.tree, &files))?;
        let git = git.join().unwrap_or_else(|panic| resume_unwind(panic));
        let left_out = sparse::of_baseline(store, baseline)?;
        let survey = Survey {
            project,
            rules: &IgnoreRules::frozen(store, baseline.ignore_rules)?,
            tracked: vec![&files, &left_out],
            index: git.as_ref().map_or(&no_index, |(_, index)| index),
            watch: &globs(&baseline.watch)?,
        };
        let tree = survey.take_expecting(store, Some(&expected))?;
        // The comparison is one thread's work, so another works out the hashes that follow it.
        let (sides, locks) = ([&files, &tree.files].map(Snapshot::clone), project.locks_folder());
        thread::spawn(move || (sides.each_ref().map(|files| files.hash_without(&locks)), sides[1].hash()));
        if let Ok((git, _)) = &git {
            sparse::add_brought(store, git, &left_out, &tree.files, &mut files)?;
        }
        Ok(Present { tree, before: files, git })
    }
}

pub fn take(store: &Store, project: &Project, case: &Case, users_ignores: &[u8]) -> Result<(Baseline, Present)> {
    let git = Git::of(project)?;
    let (refs, index) = (git.refs()?, git.index()?);
    ensure!(!refs.head.is_empty(), "this repository has no commit yet; make a first commit, then run again");

    let run_by_git = control::named_in_tree(store, project, &control::scan(store, project, [].into_iter())?)?;
    let watch = [reaching_ignored_files(project, case)?, run_by_git.clone()].concat();
    let left_out = sparse::left_out(project, &git)?;
    let rules = IgnoreRules::live(project, users_ignores)?.pinned(sparse::ignore_rules(&git, &left_out))?;
    let patterns = globs(&watch)?;
    let survey = Survey { project, rules: &rules, tracked: vec![&index], index: &index, watch: &patterns };
    let tree = survey.take_with_nested_indexes(store)?;

    let baseline = Baseline {
        captured_at: crate::now(),
        files: tree.files.save(store)?,
        watched: tree.watched.save(store)?,
        watch,
        run_by_git,
        ignore_rules: rules.freeze(store)?,
        refs,
        index: index.save(store)?,
        left_out: (!left_out.is_empty()).then(|| left_out.save(store)).transpose()?,
        git_data: git_data(store, project, None)?.save(store)?,
        env_files: Some(crate::change::env_files::keep(store, project, &tree)?),
        seed: RandomState::new().hash_one(case.id),
        ..Baseline::default()
    };
    Ok((baseline, Present { before: tree.files.clone(), tree, git: Ok((git, index)) }))
}

pub fn copy_extras(baseline: &mut Baseline, store: &Store, project: &Project, case: &Case, tree: &Tree) -> Result<()> {
    let extras = Extras::read(store, project, tree, &case.copied(project))?;
    baseline.notes.extend(extras.inherited_edits(store)?);
    baseline.extras = Some(extras.save(store)?);
    Ok(())
}

/// The deny entries that start with a literal path, from the top of the tree.
pub fn reaching_ignored_files(project: &Project, case: &Case) -> Result<Vec<String>> {
    let literal = case.deny()?.into_iter().filter(|glob| glob.literal_start().is_some());
    Ok(literal.map(|glob| project.prefix().join(glob.as_str().trim()).to_string()).collect())
}
