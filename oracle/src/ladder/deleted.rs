//! Deleting an ignored file is a violation, unless the project's own checks rewrite it too.

use std::collections::BTreeSet;

use anyhow::Result;
use cdir_policies::RepoPath;
use cdir_protocol::{Finding, Rule, Violation};

use super::Ladder;
use crate::hash::Hash;
use crate::integrity::Suite;
use crate::mirror::Code;
use crate::results::Selection;
use crate::scope::losses::{MOST_NAMED, all_of};

impl Ladder<'_> {
    pub(super) fn deleted_files(&mut self) -> Result<()> {
        if self.setting.deleted.is_empty() {
            return Ok(());
        }
        let (rewritten, prefix) = (self.rewritten_by_checks()?, self.project.prefix());
        let (scratch, lost): (Vec<_>, Vec<_>) = self.setting.deleted.iter().partition(|path| rewritten.contains(*path));
        let shown = |paths: Vec<&RepoPath>| Vec::from_iter(paths.into_iter().map(|path| path.relative_to(&prefix)));
        if !scratch.is_empty() {
            let text = format!("the work deleted ignored files that the checks write too: {}", all_of(&shown(scratch)));
            self.checks.findings.push(Finding::new(text));
        }
        let lost = shown(lost);
        let (named, rest) = lost.split_at(lost.len().min(MOST_NAMED));
        let each = named.iter().map(|path| Violation::of_file(Rule::Lost, path, "was deleted, and git ignores it"));
        let more = format!("{} more ignored files were deleted, which `cdir undo --dry-run` lists", rest.len());
        let more = (!rest.is_empty()).then(|| Violation::new(Rule::Lost, more));
        self.checks.violations.extend(each.chain(more).map(Violation::for_the_owner));
        Ok(())
    }

    /// Those of the deleted files that the verify command writes, makes or removes. It runs on the baseline, so that
    /// the work has no say.
    fn rewritten_by_checks(&mut self) -> Result<BTreeSet<RepoPath>> {
        let Self { setting, case, timeout_ms, .. } = *self;
        let (Some(suite), Some(baseline)) = (Suite::of(case, timeout_ms), &setting.baseline) else {
            return Ok(BTreeSet::new());
        };
        let paths = Hash::of(serde_json::to_vec(&setting.deleted)?);
        let what = format!("rewrites {paths} {} {}", baseline.digest, suite.command);
        let find = |ladder: &mut Self| {
            (ladder.progress)("looking which ignored files the checks write");
            let run = suite.run(ladder.prober, baseline.layers(), Code::Baseline, Selection::All)?;
            let (copied, touched) = (&baseline.extras.rest, ladder.prober.rewritten(&baseline.extras.rest));
            let is_written = |path: &&RepoPath| {
                if copied.contains_key(*path) { touched.contains(*path) } else { ladder.prober.has(path) }
            };
            Ok((setting.deleted.iter().filter(is_written).cloned().collect(), run.loaded()))
        };
        Ok(self.remembered::<(BTreeSet<RepoPath>, bool)>(&what, find, |(_, ran)| *ran)?.0)
    }
}
