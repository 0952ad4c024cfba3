//! Deleting an ignored file is a violation, unless the project's own checks rewrite it too.

use std::collections::BTreeSet;

use anyhow::Result;
use cdir_languages::results::Selection;
use cdir_policies::RepoPath;
use cdir_protocol::{Finding, Rule, Violation};

use super::{Check, Input, Outcomes};
use crate::change::scope::losses::{MOST_NAMED, all_of};
use crate::checks::integrity::Suite;
use crate::store::Hash;
use crate::workspace::{Holding, OfBaseline, Workspace};

pub struct DeletedFiles;

impl Check for DeletedFiles {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        if input.trees.deleted.is_empty() {
            return Ok(());
        }
        let (rewritten, prefix) = (rewritten_by_checks(input, workspace)?, input.project.prefix());
        let (scratch, lost): (Vec<_>, Vec<_>) = input.trees.deleted.iter().partition(|path| rewritten.contains(*path));
        let shown = |paths: Vec<&RepoPath>| Vec::from_iter(paths.into_iter().map(|path| path.relative_to(&prefix)));
        if !scratch.is_empty() {
            let text = format!("the work deleted ignored files that the checks write too: {}", all_of(&shown(scratch)));
            outcomes.findings.push(Finding::new(text));
        }
        let lost = shown(lost);
        let (named, rest) = lost.split_at(lost.len().min(MOST_NAMED));
        let each = named.iter().map(|path| Violation::of_file(Rule::Lost, path, "was deleted, and git ignores it"));
        let more = format!("{} more ignored files were deleted, which `cdir undo --dry-run` lists", rest.len());
        let more = (!rest.is_empty()).then(|| Violation::new(Rule::Lost, more));
        outcomes.violations.extend(each.chain(more).map(Violation::for_the_owner));
        Ok(())
    }
}

/// Those of the deleted files that the verify command writes, makes or removes. It runs on the baseline, so that
/// the work has no say.
fn rewritten_by_checks(input: Input, workspace: &mut Workspace) -> Result<BTreeSet<RepoPath>> {
    let Input { trees, case, timeout_ms, .. } = input;
    let (Some(suite), Some(baseline)) = (Suite::of(case, timeout_ms), &trees.baseline) else {
        return Ok(BTreeSet::new());
    };
    let paths = Hash::of(serde_json::to_vec(&trees.deleted)?);
    let what = format!("rewrites {paths} {} {}", baseline.digest, suite.command);
    let find = |holding: &mut Holding<OfBaseline>| {
        holding.progress("looking which ignored files the checks write");
        let run = suite.run(holding, Selection::All)?;
        let (copied, touched) = (&baseline.extras.rest, holding.rewritten(&baseline.extras.rest));
        let is_written =
            |path: &&RepoPath| if copied.contains_key(*path) { touched.contains(*path) } else { holding.has(path) };
        Ok((BTreeSet::from_iter(trees.deleted.iter().filter(is_written).cloned()), run.loaded()))
    };
    Ok(workspace.holding(baseline).remembered(&what, find, |(_, ran)| *ran)?.0)
}
