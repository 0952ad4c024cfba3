//! The order of the checks.

use anyhow::Result;
use cdir_policies::Project;
use cdir_protocol::{Claim, Evidence, Outcome, Source, Violation};

use crate::change::scope::{Comparison, Scope};
use crate::checks::{self, Check, Input, Outcomes, Sources};
use crate::records::Case;
use crate::store::{Snapshot, Store};
use crate::workspace::{Trees, Workspace};

/// The cheapest and strongest come first. Each runs, even after a failure.
const CHECKS: &[&dyn Check] = &[
    // These two make ready what every command needs.
    &checks::install::Install,
    &checks::build::Build,
    &checks::required::RequiredChecks,
    &checks::api::ApiUnchanged,
    &checks::dependencies::NoNewDependency,
    &checks::secrets::NoNewSecret,
    &checks::secrets::NoCopiedKey,
    &checks::refresh::Refresh,
    &checks::typecheck::Typecheck,
    &checks::tests_pass::TestsPass,
    &checks::commands::VerifyCommand,
    &checks::unanswered::Unanswered,
    &checks::deleted::DeletedFiles,
    &checks::output::OutputUnchanged,
    &checks::speed::NotSlower,
    // Late, since what a command builds on the baseline stays for the checks that follow it.
    &checks::commands::DeclaredCommand,
    &AtHead,
    &checks::custom::Custom,
];

pub fn run_checks(input: Input, workspace: &mut Workspace) -> Result<Outcomes> {
    let mut outcomes = Outcomes::default();
    for check in CHECKS {
        check.check(input, workspace, &mut outcomes)?;
    }
    outcomes.drop_repeats();
    Ok(outcomes)
}

/// Whether any check of the lock needs the mirror. `files` is the baseline.
pub fn runs_commands(store: &Store, project: &Project, case: &Case, files: &Snapshot) -> Result<bool> {
    let baseline = Sources { store, root: project.prefix(), files };
    // The later ones know without a look at the files.
    CHECKS.iter().rev().try_fold(false, |runs, check| Ok(runs || check.runs_commands(case, &baseline)?))
}

/// What the checks will run on.
pub fn trees(comparison: &Comparison, scope: &Scope) -> Result<Trees> {
    let Comparison { store, project, case, present, .. } = comparison;
    Trees::new(comparison, scope, runs_commands(store, project, case, &present.before)?)
}

/// What ships is what was committed. Where that is not the tree, the same checks run on it too.
struct AtHead;

impl Check for AtHead {
    /// Runs only once the tree has passed, since it would otherwise say the same things twice.
    fn check(&self, input: Input, workspace: &mut Workspace, outcomes: &mut Outcomes) -> Result<()> {
        let Some(trees) = input.trees.head.as_deref() else { return Ok(()) };
        if !outcomes.all_pass() || outcomes.items.iter().all(|item| item.outcome != Outcome::Held) {
            return Ok(());
        }
        workspace.progress("checking HEAD, which differs from the work tree");
        let at_head = run_checks(Input { trees, is_at_head: true, ..input }, workspace)?;
        if at_head.all_pass() {
            let detail = "what the work committed differs from the work tree, and passes the same checks";
            let artifact = format!("snapshot {}", trees.work.digest.short());
            outcomes.add(Claim::new(Source::Head, "HEAD").held(Evidence::Measured, detail, artifact));
        }
        for mut item in at_head.items {
            if matches!(item.outcome, Outcome::Violated | Outcome::Unknown) {
                item.subject += " · at HEAD";
                outcomes.items.push(item);
            }
        }
        outcomes.violations.extend(at_head.violations.into_iter().map(|violation| Violation {
            text: format!("{} (at HEAD; the work tree passes, so commit the rest of it)", violation.text),
            ..violation
        }));
        outcomes.findings.extend(at_head.findings.into_iter().filter(|finding| finding.blocking));
        outcomes.asked.extend(at_head.asked);
        outcomes.failed_to_run |= at_head.failed_to_run;
        Ok(())
    }
}
