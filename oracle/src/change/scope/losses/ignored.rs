//! The ignored files that the work changed or deleted.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;

use anyhow::Result;
use cdir_policies::{RepoPath, ignored};
use cdir_protocol::{Finding, Rule, Violation};

use super::{Netted, all_of, names};
use crate::change::checkpoint::spans::Doer;
use crate::change::checkpoint::{Changes, database_of};
use crate::change::scope::{Comparison, Scope};
use crate::change::snapshot::{Found, IgnoreRules};
use crate::store::{Entry, Snapshot};

impl Comparison<'_> {
    pub(super) fn ignored_losses(&self, spans: &[Netted], scope: &mut Scope) -> Result<()> {
        let (store, prefix, mut changes) = (self.store, self.project.prefix(), Changes::<Entry>::default());
        // An undo that is itself taken back brings back what no longer is among the changes.
        let mut touched = BTreeSet::new();
        for Netted { span, nets: [before, after] } in spans {
            if let (Doer::Undo, Some(left)) = (span.doer, &span.after) {
                let mut sides = [Snapshot::load(store, span.before.files)?, Snapshot::load(store, left.files)?];
                touched.extend(changes.0.keys().cloned());
                sides.iter_mut().for_each(|files| files.retain(|path, _| touched.contains(path)));
                changes.add_files(&sides[0], &sides[1]);
            } else if before.ignored != after.ignored {
                changes.add_files(&Snapshot::load(store, before.ignored)?, &Snapshot::load(store, after.ignored)?);
            }
        }
        changes.0.retain(|path, _| !self.present.tree.files.contains_key(path));
        if changes.0.is_empty() {
            return Ok(());
        }

        let (rules, budget) = (IgnoreRules::frozen(store, self.baseline.ignore_rules)?, self.case.budget()?);
        let sources: HashSet<&[u8]> = self.present.before.keys().map(RepoPath::file_name).collect();
        let (mut changed, mut excused) = (Vec::new(), Vec::new());
        for (path, changes) in &changes.0 {
            let outermost = path.ancestors().map(RepoPath::new).filter(|folder| rules.ignores(folder, true)).last();
            let shown = path.relative_to(&prefix);
            let is_named = names(&budget, &shown, &outermost.as_ref().unwrap_or(path).relative_to(&prefix));
            scope.did_named_work |= is_named;
            let exists = |path: &RepoPath| Found::file_at(&self.project.tree, path).is_ok_and(|found| found.is_some());
            let output = outermost.filter(|folder| ignored::is_doubtful(folder.file_name()));
            if let Some(&(_, Some(new))) = changes.last()
                && (is_named
                    || output.is_none()
                        && !ignored::RECORDS.matches(path.as_bytes())
                        && !self.is_built(path, new, &sources)?)
            {
                scope.ignored_work.push(path.clone());
            }
            let Some(old) = changes.iter().find_map(|(before, _)| *before) else { continue };
            let is_deleted = changes.iter().any(|(before, after)| before.is_some() && after.is_none());
            if let Some(output) = output {
                let folder = output.relative_to(&prefix);
                excused.extend((is_deleted && !exists(path) && excused.last() != Some(&folder)).then_some(folder));
            } else if database_of(path).is_some_and(|database| exists(&database)) {
                // Any reader may fold a journal into its database.
            } else if !is_deleted || exists(path) {
                changed.extend(changes.iter().any(|(before, after)| before.and(*after).is_some()).then_some(shown));
            } else if is_named || self.is_built(path, old, &sources)? {
                excused.push(shown);
            } else {
                scope.deleted.push(path.clone());
            }
        }
        for (verb, paths) in [("changed", changed), ("deleted", excused)] {
            let text = format!("the work {verb} ignored files, which undo restores: {}", all_of(&paths));
            scope.findings.extend((!paths.is_empty()).then(|| Finding::new(text)));
        }
        Ok(())
    }

    /// What the work made where no checkpoint looks, if the budget names it.
    pub(super) fn named_output(&self, spans: &[Netted], scope: &mut Scope) -> Result<()> {
        for Netted { nets: [before, after], .. } in spans.iter().filter(|it| it.nets[0].unkept != it.nets[1].unkept) {
            let (old, new) = (Snapshot::load(self.store, before.unkept)?, Snapshot::load(self.store, after.unkept)?);
            let (budget, prefix) = (self.case.budget()?, self.project.prefix());
            let is_named =
                |shown: RepoPath| [shown.join("\u{1}"), shown.clone()].iter().any(|it| names(&budget, it, &shown));
            let made = new.keys().filter(|path| !old.contains_key(*path) && is_named(path.relative_to(&prefix)));
            scope.ignored_work.extend(made.cloned());
        }
        Ok(())
    }

    /// Files that the owner added between two runs. By now git may ignore them, as it did not at the baseline.
    pub(super) fn later_files(&self, spans: &[Netted], scope: &mut Scope) -> Result<()> {
        let deleted = spans.iter().flat_map(|netted| &netted.span.deleted_of_owners);
        let deleted: BTreeSet<_> = deleted.filter(|path| !self.present.tree.files.contains_key(*path)).collect();
        if deleted.is_empty() {
            return Ok(());
        }
        let (rules, budget) = (IgnoreRules::live(self.project, &[])?, self.case.budget()?);
        let mut allowed = Vec::new();
        for path in deleted {
            let shown = path.relative_to(&self.project.prefix());
            let folders = Vec::from_iter(path.ancestors().map(RepoPath::new));
            folders.iter().try_for_each(|folder| rules.enter(folder).map(drop))?;
            let outermost = folders.iter().rfind(|folder| rules.ignores(folder, true));
            let outermost = outermost.or(rules.ignores(path, false).then_some(path));
            match outermost.map(|part| part.relative_to(&self.project.prefix())) {
                Some(part) if !names(&budget, &shown, &part) => scope.deleted.push(path.clone()),
                None if !budget.iter().any(|entry| entry.matches(shown.as_bytes())) => {
                    let what = "was added after the baseline and deleted by the work, and is not in budget.files";
                    scope.violations.push(Violation::of_file(Rule::Lost, shown, what).for_the_owner());
                }
                _ => allowed.push(shown),
            }
        }
        let text = format!("the work deleted files that were added after the baseline: {}", all_of(&allowed));
        scope.findings.extend((!allowed.is_empty()).then(|| Finding::new(text)));
        Ok(())
    }

    /// Whether a compiler seems to have made it.
    fn is_built(&self, path: &RepoPath, entry: Entry, sources: &HashSet<&[u8]>) -> Result<bool> {
        let name = String::from_utf8_lossy(path.file_name());
        let has_source = ignored::BUILT_FROM.iter().any(|kind| {
            let stem = kind.endings.iter().find_map(|ending| name.strip_suffix(ending));
            stem.is_some_and(|stem| kind.sources.iter().any(|it| sources.contains(format!("{stem}.{it}").as_bytes())))
        });
        if has_source || ignored::REBUILT.matches(path.as_bytes()) {
            return Ok(true);
        }
        let mut start = Vec::new();
        if entry.git_mode() == Some(0o100755) {
            self.store.reader(entry.hash)?.take(4).read_to_end(&mut start)?;
        }
        // ELF and Mach-O.
        Ok(start == b"\x7fELF" || start == b"\xcf\xfa\xed\xfe")
    }
}
