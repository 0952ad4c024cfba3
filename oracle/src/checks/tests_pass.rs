//! `tests-pass`: runs the files that a glob matches, with the runner that they call for.

use anyhow::Result;
use cdir_languages::{HARNESS, commands};
use cdir_policies::{Glob, KeepKind, RepoPath};
use cdir_protocol::Evidence;

use super::{Check, Input, Outcomes, Sources, promise};
use crate::checks::integrity::{Purpose, Suite};
use crate::records::{Case, settle};
use crate::store::Snapshot;
use crate::workspace::Workspace;

pub struct TestsPass;

impl Check for TestsPass {
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let (trees, root) = (input.trees, input.project.prefix());
        for text in input.case.promises(KeepKind::TestsPass).filter_map(|keep| keep.glob.as_deref()) {
            let (claim, glob) = (promise(KeepKind::TestsPass, text), Glob::new(text)?);
            let own_command = match command(&glob, &root, &trees.work.files) {
                Ok(Some(command)) => command,
                Ok(None) => {
                    let artifact = format!("snapshot {}", trees.work.digest.short());
                    let detail = format!("glob matched no test files: {text}");
                    outcomes.add(claim.violated(Evidence::Proven, detail, artifact));
                    continue;
                }
                Err(file) => {
                    let cause = format!("cdir knows no runner for {file}; run it from verifyCommand");
                    outcomes.add(claim.unknown(cause, settle::approve(input.case)));
                    continue;
                }
            };
            let replayed = trees.baseline.as_ref().and_then(|side| command(&glob, &root, &side.files).ok().flatten());
            let purpose =
                Purpose::Promise { claim, glob, own_command: own_command.clone(), has_baseline: replayed.is_some() };
            Suite::new(input.case, replayed.unwrap_or(own_command), input.timeout_ms, purpose)
                .examine(input, workspace, outcomes)?;
        }
        Ok(())
    }

    fn runs_commands(&self, case: &Case, _: &Sources) -> Result<bool> {
        Ok(case.promises(KeepKind::TestsPass).next().is_some())
    }
}

/// `None` if nothing matches. The error is a matching source file that no runner takes.
pub fn command(glob: &Glob, root: &RepoPath, files: &Snapshot) -> Result<Option<String>, RepoPath> {
    let is_test = |path: &RepoPath| {
        glob.matches(path.as_bytes()) && HARNESS.is_source(path) && !HARNESS.not_tests.covers(path.parent().as_bytes())
    };
    let tests = files.below(root).map(|(path, _)| path.relative_to(root)).filter(is_test);
    commands::for_files(tests.collect(), &|path| files.contains_key(&root.join(path.as_bytes())))
}
