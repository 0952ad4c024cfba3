//! The one place where a verdict is decided. No I/O.

use cdir_protocol::{Approver, ChecksFrom, Counts, Evidence, Finding, Report, Sandbox, Verdict, View};

use crate::attempt::Attempt;
use crate::baseline::Baseline;
use crate::case::Case;
use crate::hash::Hash;
use crate::ladder::Checks;
use crate::scope::Scope;
use crate::store::Row;

pub struct Facts<'a> {
    pub case: &'a Case,
    pub baseline: Option<&'a Baseline>,
    /// Those since the baseline was taken.
    pub attempts: &'a [Row<Attempt>],
    /// How many came before them.
    pub earlier: usize,
    /// Names the tree that was judged.
    pub digest: Hash,
    pub scope: Scope,
    pub checks: Checks,
    pub checks_from: ChecksFrom,
    /// How the probes were confined.
    pub sandbox: Sandbox,
}

pub fn report(facts: Facts) -> Report {
    let Facts { case, baseline, attempts, earlier, digest, scope, checks, checks_from, sandbox } = facts;
    let (id, attempt) = (case.id, attempts.last());
    // A failed command counts against the tree that it left, and not against one that was mended since.
    let bound = attempt.filter(|attempt| attempt.left.as_ref().is_some_and(|left| left.digest == Some(digest)));
    let command_exit_code = bound.and_then(|attempt| attempt.exit_code);

    let mut unanswered = Vec::new();
    if baseline.is_none() {
        unanswered
            .push(format!("no pre-change baseline, so scope was not judged; `cdir run {id} -- <command>` takes one"));
    }
    if attempt.is_some_and(|attempt| attempt.exit_code.is_none()) {
        unanswered.push(format!("the last run was cut short; `cdir run {id} -- <command>` tries again"));
    }
    let ci = case.approval.ci.as_ref();
    unanswered.extend(ci.iter().flat_map(|terms| terms.unanswered.clone()));
    unanswered.extend(scope.blind_spots.into_iter().chain(checks.unanswered));

    let timed_out = bound.and_then(|attempt| attempt.aftermath.timed_out);
    let agent_config = attempt.and_then(|attempt| attempt.aftermath.agent_config.as_ref());
    let of_the_run = [
        timed_out.map(|limit| format!("TIMEOUT: the command was ended after {limit}s; --timeout gives it longer")),
        agent_config.map(|change| format!("PROTECTED: {change}")),
    ];
    let violations = [of_the_run.into_iter().flatten().collect(), scope.violations, checks.violations].concat();
    let verdict = if !violations.is_empty() || command_exit_code.is_some_and(|code| code != 0) {
        Verdict::Failed
    } else if !unanswered.is_empty() {
        Verdict::Incomplete
    } else {
        Verdict::Verified
    };

    let mut findings = [scope.findings, checks.findings].concat();
    findings.extend(baseline.iter().flat_map(|baseline| &baseline.notes).map(Finding::new));
    if command_exit_code == Some(0) && scope.changed.is_empty() {
        findings.push(Finding::new("The command changed no file, so this run proves nothing about the goal"));
    }
    if case.approval.by == Some(Approver::Client) {
        findings.push(Finding::new(format!(
            "The agent's client approved {id}, and asked no person; `cdir lock show {id}` shows what it allows"
        )));
    }
    let count = |class| checks.items.iter().filter(|item| item.evidence_class == class).count();
    let counts = Counts {
        proven: count(Evidence::Proven),
        measured: count(Evidence::Measured),
        asserted: count(Evidence::Asserted) + findings.iter().filter(|finding| !finding.blocking).count(),
        unchecked: count(Evidence::Unchecked),
    };
    Report {
        schema_version: 1,
        lock_id: id,
        utterance: case.lock.utterance.clone(),
        goal: case.lock.goal.clone(),
        verdict,
        view: View::Current,
        generated_at: crate::now(),
        accept: case.lock.accept.clone(),
        violations,
        waived: scope.waived,
        changed: scope.changed,
        budget: scope.budget,
        items: checks.items,
        findings,
        counts,
        command: attempt.map(|attempt| attempt.command.clone()),
        command_exit_code,
        attempt_id: attempt.map(|_| format!("{id}-{}", earlier + attempts.len())),
        closed_by: None,
        checks_from: Some(checks_from),
        approved_by: ci.is_none().then(|| case.approval.by.unwrap_or(Approver::Owner)),
        branch: ci.map(|terms| terms.branch.clone()),
        task_baseline_captured_at: baseline.map(|baseline| baseline.captured_at.clone()),
        incomplete_reason: (!unanswered.is_empty()).then(|| unanswered.join("; ")),
        sandbox: weakest(attempts, sandbox),
    }
}

/// Every run against a baseline could have reached it, so the report gives the sandbox with the most gaps.
fn weakest(attempts: &[Row<Attempt>], probes: Sandbox) -> Sandbox {
    let all = [&probes].into_iter().chain(attempts.iter().map(|attempt| &attempt.sandbox));
    let rank = |sandbox: &&Sandbox| (sandbox.tier == "off", sandbox.tier != "namespaces", sandbox.gaps.len());
    let network = attempts.last().and_then(|attempt| attempt.sandbox.network.clone());
    let mut grants: Vec<_> = attempts.iter().flat_map(|attempt| attempt.sandbox.grants.clone()).collect();
    grants.sort();
    grants.dedup();
    Sandbox { grants, network, ..all.max_by_key(rank).unwrap_or(&probes).clone() }
}
