//! Tries a lock's command before any work, so that no agent's time goes on a set-up that cannot be verified.

use std::time::Duration;

use anyhow::Result;
use cdir_policies::{LockId, RepoPath};
use cdir_protocol::{ChecksFrom, PathRules, Report, View, WorkOnly};

use super::run::Runs;
use super::{Oracle, verdicts};
use crate::change::extras::Extras;
use crate::change::scope::Scope;
use crate::checks::integrity::Suite;
use crate::checks::setup::{self, Cause};
use crate::checks::{Outcomes, Sources, build};
use crate::records::{Baseline, Case, life, probe_grants};
use crate::verdict::{self, Facts};
use crate::workspace::Workspace;

/// A set-up fails quickly. A command that runs for longer has started, and is left to run beside the work.
const PATIENCE: Duration = Duration::from_secs(30);

impl Runs {
    /// The report on what stands in the way, if anything is seen to.
    pub(super) fn preflight(
        &mut self,
        oracle: &Oracle,
        id: LockId,
        paths: PathRules,
        of_work: &WorkOnly,
    ) -> Result<Option<Report>> {
        let Oracle { store, project, .. } = oracle;
        oracle.ensure_settled()?;
        let case = Case { is_preflight: true, ..Case::load(store, project, id)? };
        life::next_attempt(store, project, &case)?;
        let Some(mut suite) = Suite::of(&case, None).filter(|suite| !suite.takes_turns()) else { return Ok(None) };
        let is_slow = format!("slow to end: {}", suite.command);
        if store.latest::<Baseline>(id)?.is_some() || store.cached(&is_slow)?.is_some() {
            return Ok(None);
        }
        suite.timeout = suite.timeout.min(PATIENCE);
        let settings = probe_grants::of(store, project, &case, paths)?;
        let mut workspace = self.take_workspace()?;
        workspace.grant(project, &case, settings);
        let found = obstacles(oracle, &case, &suite, &mut workspace, of_work);
        let sandbox = workspace.sandbox();
        self.workspace = Some(workspace);
        let Some((causes, tail)) = found? else { return store.cache(&is_slow, b"").map(|()| None) };
        if causes.is_empty() {
            return Ok(None);
        }

        let mut checks = Outcomes::default();
        setup::report(&mut checks, causes, tail);
        let checks_from = ChecksFrom { at: crate::now(), attempt: None, reused: false, reason: None };
        let (scope, digest) = (Scope::default(), Default::default());
        let facts = Facts {
            case: &case,
            baseline: None,
            attempts: &[],
            earlier: 0,
            digest,
            scope,
            checks,
            checks_from,
            sandbox,
        };
        let report = verdict::report(facts);
        let unknowns = Vec::from_iter(report.unknowns.iter().filter(|it| it.subject.is_some()).cloned());
        let incomplete_reason = Some(Vec::from_iter(unknowns.iter().map(ToString::to_string)).join("; "));
        super::masking::finished(Report { view: View::Preflight, unknowns, incomplete_reason, ..report }).map(Some)
    }
}

/// The causes, and the end of the command's output. `None` if it did not end in time.
fn obstacles(
    oracle: &Oracle,
    case: &Case,
    suite: &Suite,
    workspace: &mut Workspace,
    of_work: &WorkOnly,
) -> Result<Option<(Vec<Cause>, Option<String>)>> {
    let Oracle { store, project, .. } = oracle;
    workspace.progress("reading the work tree");
    let (baseline, present) = verdicts::stand_in(oracle, case)?;
    let sources = Sources { store, root: project.prefix(), files: &baseline.files };
    workspace.progress(&format!("trying {}", suite.command));
    build::choose(case, &sources, suite, workspace, &baseline, &[])?;
    let run = suite.on_baseline(workspace, &baseline, 0)?;
    if run.exit_code.is_none() {
        return Ok(None);
    }
    let mut causes = setup::causes(case, &sources, workspace, &run, &of_work.ports);
    if !causes.is_empty() || setup::is_excused(case, &run) {
        return Ok(Some((causes, run.tail)));
    }

    // Nothing in the output says why. Each of these is the cause if the tests do better with it.
    let withheld = workspace.withheld();
    let variables = Vec::from_iter(of_work.variables.iter().filter(|name| withheld.contains(name)).cloned());
    if !variables.is_empty() {
        let shared = workspace.settings.share_env.clone();
        workspace.settings.share_env.extend_from_slice(&variables);
        let with_them = suite.on_baseline(workspace, &baseline, 0);
        workspace.settings.share_env = shared;
        causes.extend(with_them?.is_better_than(&run).then(|| Cause::variables(case, &variables)));
    }
    let outputs: &[RepoPath] = &baseline.extras.outputs;
    if causes.is_empty() && !outputs.is_empty() && workspace.refresh.is_empty() {
        let copied = Extras::read(store, project, &present.tree, &[case.copied(project), outputs.into()].concat())?;
        let with_them = suite.on_baseline(workspace, &baseline.with_extras(copied), 0)?;
        causes.extend(with_them.is_better_than(&run).then(|| Cause::outputs(case, &sources.root, outputs)));
    }
    Ok(Some((causes, run.tail)))
}
