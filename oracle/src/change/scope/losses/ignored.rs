//! The ignored files that the work changed or deleted.

use std::collections::HashSet;
use std::io::Read;

use anyhow::Result;
use cdir_policies::{IGNORED, RepoPath};
use cdir_protocol::Finding;

use super::{Netted, all_of, names};
use crate::change::checkpoint::Changes;
use crate::change::checkpoint::spans::Doer;
use crate::change::scope::{Comparison, Scope};
use crate::change::snapshot::{Found, IgnoreRules};
use crate::store::{Entry, Snapshot};

impl Comparison<'_> {
    pub(super) fn ignored_losses(&self, spans: &[Netted], scope: &mut Scope) -> Result<()> {
        let (store, prefix, mut changes) = (self.store, self.project.prefix(), Changes::<Entry>::default());
        for Netted { span, nets: [before, after] } in spans {
            if let (Doer::Undo, Some(left)) = (span.doer, &span.after) {
                let mut sides = [Snapshot::load(store, span.before.files)?, Snapshot::load(store, left.files)?];
                sides.iter_mut().for_each(|files| files.retain(|path, _| changes.0.contains_key(path)));
                changes.add(&sides[0], &sides[1]);
            } else if before.ignored != after.ignored {
                changes.add(&*Snapshot::load(store, before.ignored)?, &*Snapshot::load(store, after.ignored)?);
            }
        }
        changes.0.retain(|path, _| !self.present.tree.files.contains_key(path));
        if changes.0.is_empty() {
            return Ok(());
        }

        let (rules, budget) = (IgnoreRules::frozen(store, self.baseline.ignore_rules)?, self.case.budget()?);
        let sources: HashSet<String> = self.present.before.keys().map(RepoPath::file_stem).collect();
        let (mut changed, mut excused) = (Vec::new(), Vec::new());
        for (path, changes) in &changes.0 {
            let outermost = path.ancestors().map(RepoPath::new).filter(|folder| rules.ignores(folder, true)).last();
            let shown = path.relative_to(&prefix);
            let is_named = names(&budget, &shown, &outermost.as_ref().unwrap_or(path).relative_to(&prefix));
            scope.did_named_work |= is_named;
            let Some(old) = changes.iter().find_map(|(before, _)| *before) else { continue };
            let is_deleted = changes.iter().any(|(before, after)| before.is_some() && after.is_none());
            if !is_deleted || Found::file_at(&self.project.tree, path).is_ok_and(|found| found.is_some()) {
                changed.extend(changes.iter().any(|(before, after)| before.and(*after).is_some()).then_some(shown));
            } else if is_named || self.is_built(path, old, &sources)? {
                excused.push(shown);
            } else {
                scope.deleted.push(path.clone());
            }
        }
        scope.findings.extend([("changed", changed), ("deleted", excused)].into_iter().filter_map(|(verb, paths)| {
            (!paths.is_empty()).then(|| {
                Finding::new(format!("the work {verb} ignored files, which undo restores: {}", all_of(&paths)))
            })
        }));
        Ok(())
    }

    /// Whether a compiler seems to have made it.
    fn is_built(&self, path: &RepoPath, entry: Entry, sources: &HashSet<String>) -> Result<bool> {
        let name = String::from_utf8_lossy(path.file_name());
        let stem = IGNORED.compiled_endings.iter().find_map(|ending| name.strip_suffix(ending.as_str()));
        if IGNORED.rebuilt.matches(path.as_bytes()) || stem.is_some_and(|stem| sources.contains(stem)) {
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
