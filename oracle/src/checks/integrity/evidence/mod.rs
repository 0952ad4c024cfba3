//! Evidence about the new work: which tests fail without it, what they run of it, and what they check.

mod before;
mod callers;
mod changed;
mod passing;
mod prober;
mod reach;
mod undo;

use std::collections::HashSet;

use anyhow::Result;
use cdir_languages::results::TestId;
use cdir_languages::{HARNESS, source_of};
use cdir_policies::{Code, KeepKind, RepoPath, some_of};
use cdir_protocol::{Evidence, Item, NewWork};

use super::trial::Trial;
use super::{Diff, Tests};
use crate::checks::review::{Remark, Role, Suspect};
use crate::checks::{Outcomes, promise};
use crate::records::settle;
use crate::workspace::Workspace;
use before::Tried;
use changed::{Changed, Function};
use prober::Prober;
use reach::Reach;

#[derive(Default)]
struct Found {
    remarks: Vec<Remark>,
    left_out: Vec<String>,
    /// The changed functions that a test is seen to notice, and those that none does.
    noticed: usize,
    unnoticed: Vec<String>,
}

impl Found {
    fn remark(&mut self, code: Code, path: &RepoPath, line: u32, text: String) {
        self.remarks.push(Remark { path: path.clone(), line: Some(line), ..Remark::suspicion(code, text) });
    }
}

/// New tests that pass on the old code, and run nothing that changed. One that does run it may need another machine to fail.
fn proves_nothing(tried: &Tried, changed: &[Changed], reach: &Reach) -> Option<Remark> {
    let (path, line) = tried.doubt.clone()?;
    let written: HashSet<&TestId> = tried.written.iter().collect();
    let is_run = |file, function: &Function| {
        let by_new_test = |tests: Vec<_>| tests.iter().any(|test| written.contains(test));
        reach.has(file, function.body) && reach.tests(file, function.body).is_none_or(by_new_test)
    };
    if changed.iter().enumerate().any(|(file, it)| it.functions.iter().any(|function| is_run(file, function))) {
        return None;
    }
    let text = format!("runs no changed function, and passes on the old code too: {}", tried.written_names());
    Some(Remark { path, line: Some(line), ..Remark::suspicion(Code::TestProvesNothing, text) })
}

impl Tests<'_> {
    /// `own` is the green run of the work's own tests.
    pub(super) fn evidence(
        &self,
        workspace: &mut Workspace,
        outcomes: &mut Outcomes,
        diff: Diff,
        own: &Trial,
        suspects: &[Suspect],
    ) -> Result<()> {
        let is_promised = self.case.makes(KeepKind::ChangeTested);
        let Some(mut prober) = Prober::new(self, workspace, own, is_promised) else { return Ok(()) };
        let changed = Changed::among(diff.edits);
        let mut found = Found::default();
        if !changed.is_empty() {
            let before = before::try_tests(&mut prober, diff, &changed, &mut found)?;
            callers::only_tests(self, diff, &changed, &mut found)?;
            let reach = reach::mark(&mut prober, &changed, suspects, &before.written, &mut found)?;
            found.remarks.extend(reach.as_ref().and_then(|reach| proves_nothing(&before, &changed, reach)));
            match &reach {
                Some(reach) if prober.may_break_code => {
                    undo::Undoing { changed: &changed, reach, tried: &before }.try_functions(&mut prober, &mut found)?
                }
                Some(_) => found.left_out.push("what the tests check (they reach a server of yours)".into()),
                None => {}
            }
            outcomes.new_work = Some(NewWork { tests: before.tests, left_out: found.left_out.clone() });
        }
        if is_promised {
            let code = diff.edits.iter().filter(|edit| edit.role == Role::Product && HARNESS.is_source(&edit.path));
            let is_unread = |path, text| source_of(path, text).is_none_or(|source| source.has_errors);
            let unread =
                code.filter(|edit| edit.unread || edit.after.as_ref().is_some_and(|text| is_unread(&edit.path, text)));
            let unread =
                Vec::from_iter(unread.map(|edit| format!("{}, which cdir cannot read", self.in_root(&edit.path))));
            found.left_out.extend_from_slice(&unread);
            outcomes.add(self.promised(
                &found,
                changed.iter().map(|file| file.functions.len()).sum(),
                unread.is_empty(),
            ));
        }
        self.rule(outcomes, found.remarks);
        Ok(())
    }

    fn promised(&self, found: &Found, functions: usize, is_whole: bool) -> Item {
        let claim = promise(KeepKind::ChangeTested, "");
        let artifact = format!("{}, with each put back or emptied", self.suite.command);
        if !found.unnoticed.is_empty() {
            claim.violated(
                Evidence::Measured,
                format!("no test notices the change to {}", some_of(&found.unnoticed)),
                artifact,
            )
        } else if found.noticed < functions || !is_whole {
            claim.unknown(format!("not tried: {}", some_of(&found.left_out)), settle::again(self.case))
        } else {
            claim.held(Evidence::Measured, format!("a test notices each of {functions} changed function(s)"), artifact)
        }
    }
}
