//! What changed since the baseline, and whether the lock allowed it.

pub mod classify;
mod control_files;
pub mod generated;
pub mod in_git;
pub mod lines;
pub mod losses;
pub mod offers;
pub mod own_files;
mod saved_answers;
mod shipped;
pub mod staged;
mod symbols;

use std::collections::BTreeMap;

use anyhow::Result;
use cdir_policies::{PROTECTED, Project, RepoPath, shell_quoted, some_of};
use cdir_protocol::{BudgetUse, Change, Finding, Layer, Rule, Unknown, UsedWaiver, Violation};

use crate::change::baseline::{Present, reaching_ignored_files};
use crate::change::git::{GitChange, Past};
use crate::records::{Attempt, Baseline, Case, settle};
use crate::store::{Entry, Kind, Row, Snapshot, Store};

#[derive(Default)]
pub struct Scope {
    pub changed: Vec<Change>,
    /// The paths of `changed`, from the top of the tree.
    pub paths: Vec<RepoPath>,
    pub budget: Option<BudgetUse>,
    pub violations: Vec<Violation>,
    pub waivers: Vec<UsedWaiver>,
    pub findings: Vec<Finding>,
    /// Why the change could not be seen whole.
    pub unknowns: Vec<Unknown>,
    pub in_git: Vec<in_git::GitVersion>,
    /// Ignored files that the work deleted. Only the baseline's checks can still excuse that.
    pub deleted: Vec<RepoPath>,
    /// Ignored files that the work wrote, other than logs and build output that the budget does not name.
    pub ignored_work: Vec<RepoPath>,
    /// The work changed an ignored file or a ref that the budget names.
    pub did_named_work: bool,
    /// The project's root in the tree.
    pub root: RepoPath,
    pub offers: Vec<offers::Offer>,
    /// The paths of those that the owner has accepted.
    pub accepted: Vec<RepoPath>,
    /// The files that the owner could allow, each with its violation.
    pub asked: Vec<(RepoPath, String)>,
    /// The work's plain copies of `.env.example`, which are no change.
    pub samples: Snapshot,
}

/// One path's difference from the baseline.
#[derive(Default)]
struct Touch {
    before: Option<Entry>,
    after: Option<Entry>,
    ignored: bool,
    in_git: Vec<GitChange>,
}

type Touches = BTreeMap<RepoPath, Touch>;

impl Touch {
    fn in_tree(&self) -> bool {
        self.before != self.after
    }
}

/// All that a lock's scope is judged from.
pub struct Comparison<'a> {
    pub store: &'a Store,
    pub project: &'a Project,
    pub case: &'a Case,
    pub baseline: &'a Baseline,
    pub present: &'a Present,
    pub attempts: &'a [Row<Attempt>],
}

impl Comparison<'_> {
    pub fn scope(&self) -> Result<Scope> {
        let mut scope = Scope { root: self.project.prefix(), ..Scope::default() };
        let mut touches = self.touches(&mut scope)?;
        let is_readable = scope.violations.is_empty();
        own_files::excuse(self, &mut touches)?;
        saved_answers::excuse(self, &mut touches)?;

        scope.samples = generated::copied_samples(self.present, &Snapshot::load(self.store, self.baseline.watched)?);
        touches.retain(|path, touch| !scope.samples.contains_key(path) || !touch.in_git.is_empty());
        scope.offers = offers::all(self, &touches)?;
        let accepted = scope.offers.iter().filter(|offer| self.case.approval.accepted.contains(&offer.token));
        scope.accepted = accepted.map(|offer| offer.path.clone()).collect();
        let generated = generated::among(self, &touches)?;

        scope.paths = touches.keys().cloned().collect();
        scope.in_git = in_git::versions(self, &touches, is_readable)?;
        let git = self.present.git.as_ref().ok().map(|(git, _)| git);
        let lines = lines::count(self.store, git, &touches)?;
        let mut changes = Vec::new();
        for (path, touch) in &touches {
            let outside_symbols = match symbols::trespass(self.store, self.project, self.case, git, path, touch)? {
                Some(symbols::Trespass::At(place)) => Some(place),
                Some(symbols::Trespass::Unknown(why)) => {
                    let cause = format!("{path} did not parse ({why}), so budget.symbols was not checked");
                    scope.unknowns.push(Unknown::new(cause, settle::again(self.case)));
                    None
                }
                None => None,
            };
            let status = self.status(path, touch, lines.renamed.contains(path));
            let lines = if generated.contains(path) { 0 } else { lines.by_path[path] };
            changes.push(classify::Unclassified { path, outside_symbols, status, layers: layers(touch), lines });
        }
        let allow_expand = self.attempts.last().is_some_and(|attempt| attempt.allow_expand);
        let rules = classify::Rules::of(self.project, self.case, Some(self.baseline), allow_expand)?;
        rules.apply(changes.into_iter(), &mut scope);
        control_files::judge(self, &mut scope)?;
        self.losses(&mut scope)?;
        self.remark(&touches, &mut scope)?;
        Ok(scope)
    }

    fn touches(&self, scope: &mut Scope) -> Result<Touches> {
        let Present { before, tree, .. } = self.present;
        let watched = Snapshot::load(self.store, self.baseline.watched)?;
        let touch = |path: &RepoPath| Touch {
            before: before.get(path).or(watched.get(path)).copied(),
            after: tree.files.get(path).or(tree.watched.get(path)).copied(),
            ignored: watched.contains_key(path) || tree.watched.contains_key(path),
            in_git: Vec::new(),
        };
        let paths = [before.differences(&tree.files), watched.differences(&tree.watched)].concat();
        let mut touches: BTreeMap<_, _> = paths.into_iter().map(|path| (path.clone(), touch(path))).collect();
        touches.retain(|_, touch| touch.in_tree());

        // Most work stages nothing, and hashing an index is quicker than loading one.
        let index = match &self.present.git {
            Ok((_, index)) if index.hash() == self.baseline.index => index.clone(),
            _ => Snapshot::load(self.store, self.baseline.index)?,
        };
        let left_out = &crate::change::sparse::of_baseline(self.store, self.baseline)?;
        let past = Past { refs: &self.baseline.refs, index: &index, files: before, left_out };
        let git = self.present.git.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"));
        match git.and_then(|(git, index)| git.changes(self.store, &past, index)) {
            Ok(changes) => {
                for change in changes {
                    // A submodule is one path to git, and its `.git` to the walk.
                    let marker = change.path.join(".git");
                    let path = if touches.contains_key(&marker) { marker } else { change.path.clone() };
                    touches.entry(path).or_insert_with_key(touch).in_git.push(change);
                }
            }
            Err(error) => {
                let text = format!("git's data can no longer be read: {error:#}");
                scope.violations.push(Violation::new(Rule::Protected, text).for_the_owner());
            }
        }
        Ok(touches)
    }

    fn status(&self, path: &RepoPath, touch: &Touch, renamed: bool) -> &'static str {
        let staged = self.present.git.as_ref().is_ok_and(|(_, index)| index.contains_key(path));
        let after = match touch.in_git.first() {
            Some(change) if !touch.in_tree() => change.version,
            _ => touch.after,
        };
        match (touch.before, after) {
            (_, None) => "D",
            _ if touch.ignored && !staged => "!!",
            (None, _) if renamed && staged => "R",
            (None, _) if touch.in_git.is_empty() && !staged => "??",
            (None, _) => "A",
            (Some(before), Some(after)) if before.kind() != after.kind() => "T",
            _ => "M",
        }
    }

    fn remark(&self, touches: &Touches, scope: &mut Scope) -> Result<()> {
        let prefix = self.project.prefix();
        let (mut unreadable, mut untested, mut steering) = (Vec::new(), Vec::new(), Vec::new());
        for (path, touch) in touches {
            if touch.after.is_some_and(|entry| entry.kind() == Kind::Unreadable) {
                unreadable.push(path.relative_to(&prefix));
            }
            if PROTECTED.steers_agents(path) {
                steering.push(path.relative_to(&prefix));
            }
            if let (Ok((git, _)), Some(change)) = (&self.present.git, touch.in_git.iter().find(|change| change.current))
                && !git.is_on_disk(self.store, &self.present.tree.files, &change.path, change.version.as_ref())?
            {
                untested.push(path.relative_to(&prefix));
            }
        }
        if !unreadable.is_empty() {
            let cause = format!("{} changed and cannot be read; make it readable", some_of(&unreadable));
            let first = shell_quoted(&format!("./{}", unreadable[0]));
            scope.unknowns.push(Unknown::new(cause, format!("chmod u+rX {first} && {}", settle::again(self.case))));
        }
        let mut late = reaching_ignored_files(self.project, self.case)?;
        late.retain(|pattern| !self.baseline.watch.contains(pattern));
        let remarks = [
            (some_of(untested), "what is staged or committed differs from the work tree"),
            (some_of(steering), "changed, and will instruct the next agent"),
            (some_of(late), "denied after the baseline was taken, so ignored files there are not watched"),
        ];
        let remarks = remarks.into_iter().filter(|(paths, _)| !paths.is_empty());
        scope.findings.extend(remarks.map(|(paths, remark)| Finding::new(format!("{paths}: {remark}"))));
        Ok(())
    }
}

fn layers(touch: &Touch) -> Vec<Layer> {
    let in_git = touch.in_git.iter().map(|change| change.layer);
    let layers: std::collections::BTreeSet<_> = in_git.chain(touch.in_tree().then_some(Layer::Tree)).collect();
    layers.into_iter().collect()
}
