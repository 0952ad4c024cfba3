//! The one place where a verdict is decided. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use cdir_policies::{Code, RepoPath, some_of};
use cdir_protocol::{
    AWAITED_REVIEW, Approver, ChecksFrom, Counts, Decision, DecisionKind, Evidence, Finding, HELD_OUT, Item, Outcome,
    Report, Review, Rule, Sandbox, StartedBy, Unknown, UsedWaiver, Verdict, View, Violation, WaiverKind,
};

use crate::change::scope::Scope;
use crate::change::scope::offers::Offer;
use crate::checks::Outcomes;
use crate::records::{Attempt, Baseline, Case, settle};
use crate::store::{Hash, Row};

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
    pub checks: Outcomes,
    pub checks_from: ChecksFrom,
    /// How the probes were confined.
    pub sandbox: Sandbox,
}

/// Only outcomes decide. Whoever made one has no say in what it counts for.
fn decide(outcomes: impl IntoIterator<Item = Outcome>) -> Verdict {
    outcomes.into_iter().fold(Verdict::Verified, |verdict, outcome| match (verdict, outcome) {
        (Verdict::Failed, _) | (_, Outcome::Violated) => Verdict::Failed,
        (_, Outcome::Unknown) => Verdict::Incomplete,
        (_, Outcome::Held | Outcome::NotApplicable) => verdict,
    })
}

pub fn report(facts: Facts) -> Report {
    let Facts { case, baseline, attempts, earlier, digest, scope, mut checks, checks_from, sandbox } = facts;
    let id = case.id;
    let has_a_say = |attempt: &&Row<Attempt>| {
        let is_silent = attempt.aftermath.blocked.is_none() && attempt.aftermath.agent_config.is_none();
        !(attempt.is_extra() && attempt.changed_nothing() && is_silent)
    };
    let attempt = attempts.iter().rfind(has_a_say);
    // A failed command counts against the tree that it left, and not against one that was mended since.
    let bound = attempt.filter(|attempt| attempt.left_tree(digest));
    let command_exit_code = bound.and_then(|attempt| attempt.exit_code);

    let ci = case.approval.ci.as_ref();
    let is_loss = |violation: &Violation| violation.rule == Rule::Lost;
    let mut unknowns = Vec::new();
    let blocked = bound.and_then(|attempt| attempt.aftermath.blocked.clone());
    unknowns.extend(
        blocked.iter().map(|reason| Unknown::new(format!("the agent is blocked: {reason}"), settle::run(case))),
    );
    if baseline.is_none() {
        unknowns.push(Unknown::new("no pre-change baseline, so scope was not judged", settle::run(case)));
    } else if nothing_was_done(case, &scope) && !scope.violations.iter().chain(&checks.violations).any(is_loss) {
        unknowns.push(Unknown::new("no file changed, so nothing shows that the goal is met", settle::no_change(case)));
    }
    let was_stopped = |attempt: &Row<Attempt>| attempt.aftermath.was_interrupted && attempt.aftermath.driven.is_some();
    if attempt.is_some_and(|attempt| attempt.exit_code.is_none()) || bound.is_some_and(was_stopped) {
        unknowns.push(Unknown::new("the last run was cut short", settle::run(case)));
    }
    let of_branch = ci.into_iter().flat_map(|terms| &terms.unanswered);
    unknowns.extend(of_branch.map(|cause| Unknown::new(cause, settle::again(case))));
    unknowns.extend(scope.unknowns);
    unknowns.extend(checks.items.iter().filter_map(unknown_of));
    if case.puts_off_held_out && !case.holdouts.is_empty() {
        let put_off = Unknown::new("not run, since they run once, when all else has passed", settle::again(case));
        unknowns.push(Unknown { subject: Some(HELD_OUT.into()), ..put_off });
    }

    let mut violations = Vec::new();
    if let Some(limit) = bound.and_then(|attempt| attempt.aftermath.timed_out) {
        let text = format!("the command was ended after {limit}s; --timeout gives it longer");
        violations.push(Violation::new(Rule::Timeout, text));
    }
    if let Some(change) = attempt.and_then(|attempt| attempt.aftermath.agent_config.as_ref()) {
        violations.push(Violation::new(Rule::Protected, change).for_the_owner());
    }
    // A tool that replaces several files deletes them all first, and may then stop at one that it cannot write.
    let read_only = bound.filter(|_| command_exit_code != Some(0)).map_or(&[][..], |it| &it.aftermath.read_only);
    let is_half_applied = !read_only.is_empty() && scope.changed.iter().any(|change| change.status == "D");
    violations.extend(scope.violations.into_iter().chain(checks.violations));
    let names = some_of(read_only.iter().map(|path| path.relative_to(&scope.root)));
    let opening = format!("`cdir lock allow {id} --file PATH` opens such a file");
    if is_half_applied {
        violations.retain(|violation| violation.code != Some(Code::TestDeleted));
        let text = format!(
            "the command failed with files deleted, as a patch does that also touches a read-only file: {names}. Take \
             it back with `cdir undo {id}`; {opening}"
        );
        violations.insert(0, Violation::new(Rule::Protected, text));
    } else if !read_only.is_empty() && scope.changed.is_empty() {
        let text = format!("the command failed and changed nothing. These were read-only to it: {names}; {opening}");
        checks.findings.push(Finding::new(text));
    }

    let of_command = command_exit_code.map(|code| if code == 0 { Outcome::Held } else { Outcome::Violated });
    let verdict_with = |unknowns: &[Unknown]| {
        decide(
            (checks.items.iter().map(|item| item.outcome))
                .chain(violations.iter().map(|_| Outcome::Violated))
                .chain(unknowns.iter().map(|_| Outcome::Unknown))
                .chain(of_command),
        )
    };
    let review = attempts.iter().rev().find_map(|attempt| attempt.review.as_ref());
    let lacking = match review {
        Some((review, seen)) => (*seen == digest && !review.approves).then(|| refused(case, review, digest)),
        None => awaited(case, attempts, digest).filter(|_| verdict_with(&unknowns) == Verdict::Verified),
    };
    let (overruled, withheld): (Vec<_>, Vec<_>) =
        lacking.into_iter().partition(|(decision, _)| case.approval.accepted.contains(&decision.token));
    unknowns.extend(withheld.iter().map(|(_, unknown)| unknown.clone()));
    let verdict = verdict_with(&unknowns);

    let mut decisions = decisions(&scope.offers, &scope.accepted, scope.asked.iter().chain(&checks.asked), &scope.root);
    decisions.extend(checks.blind_asked.iter().map(|(holdout, reason)| Decision {
        kind: DecisionKind::BlindTest,
        path: holdout.path.relative_to(&scope.root).to_string(),
        reasons: vec![reason.clone()],
        token: holdout.token(),
    }));
    decisions.extend(withheld.into_iter().map(|(decision, _)| decision));
    let mut waivers = scope.waivers;
    for reason in overruled.into_iter().flat_map(|(decision, _)| decision.reasons) {
        UsedWaiver::note(&mut waivers, WaiverKind::Accepted, "without the reviewer's approval", reason);
    }
    for waiver in checks.waivers {
        let is_accepted = waiver.kind == WaiverKind::MayChange
            && scope.accepted.iter().any(|path| path.relative_to(&scope.root).to_string() == waiver.entry);
        let kind = if is_accepted { WaiverKind::Accepted } else { waiver.kind };
        waiver.effects.into_iter().for_each(|effect| UsedWaiver::note(&mut waivers, kind, &waiver.entry, effect));
    }
    let expanded = waivers.iter().filter(|waiver| waiver.kind == WaiverKind::AllowExpand);
    let waived = expanded.flat_map(|waiver| waiver.effects.clone()).collect();
    let mut findings = [scope.findings, checks.findings].concat();
    findings.retain(|finding| !is_half_applied || finding.code != Some(Code::TestDeleted));
    findings.extend(baseline.iter().flat_map(|baseline| &baseline.notes).map(Finding::new));
    findings.extend(review.into_iter().flat_map(|(review, seen)| objections(review, *seen == digest)));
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
        violations: violations.iter().map(Violation::to_string).collect(),
        typed_violations: violations,
        waived,
        waivers,
        decisions: if verdict == Verdict::Verified { Vec::new() } else { decisions },
        new_work: checks.new_work,
        blocked,
        review: review.map(|(review, _)| review.clone()),
        spent: attempts.iter().flat_map(|attempt| attempt.aftermath.spent.clone()).collect(),
        started_by: attempts
            .last()
            .map(|it| if it.aftermath.driven.is_some() { StartedBy::Do } else { StartedBy::Run }),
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
        incomplete_reason: (!unknowns.is_empty())
            .then(|| Vec::from_iter(unknowns.iter().map(Unknown::to_string)).join("; ")),
        unknowns,
        sandbox: weakest(attempts, sandbox),
    }
}

fn refused(case: &Case, review: &Review, digest: Hash) -> (Decision, Unknown) {
    let reasons = Vec::from_iter(review.objections.iter().chain(&review.failure).cloned());
    (without_approval(reasons, digest), Unknown::new("the reviewer does not approve", settle::review(case)))
}

/// An attempt left this tree for a reviewer, and `cdir do` may be stopped before that one answers.
fn awaited(case: &Case, attempts: &[Row<Attempt>], digest: Hash) -> Option<(Decision, Unknown)> {
    let driven = attempts.iter().filter(|it| it.left_tree(digest)).filter_map(|it| it.aftermath.driven.as_ref());
    let cause = format!("{} has not answered", driven.rev().find_map(|driven| driven.reviewer.as_ref())?);
    let unknown = Unknown { subject: Some(AWAITED_REVIEW.into()), ..Unknown::new(&cause, settle::review(case)) };
    Some((without_approval(vec![cause], digest), unknown))
}

/// The token stands for these reasons and this tree.
fn without_approval(reasons: Vec<String>, digest: Hash) -> Decision {
    let token = Hash::of_parts(&[b"review", &digest.0, reasons.join("\n").as_bytes()]).to_string();
    Decision { kind: DecisionKind::Review, path: String::new(), reasons, token }
}

fn objections(review: &Review, is_of_this_tree: bool) -> Vec<Finding> {
    let (agent, when) = (&review.agent, if is_of_this_tree { "" } else { ", before the last change" });
    let objections = review.objections.iter().map(|text| format!("the reviewer {agent} objected{when}: {text}"));
    let failure = review.failure.iter().map(|why| format!("the reviewer {agent} gave no approval{when}: {why}"));
    let approval = review.approves.then(|| format!("the reviewer {agent} had no objection{when}"));
    objections.chain(failure).chain(approval).map(Finding::new).collect()
}

/// One for each file that was `asked` about, and that the owner can still accept.
fn decisions<'a>(
    offers: &[Offer],
    accepted: &[RepoPath],
    asked: impl Iterator<Item = &'a (RepoPath, String)>,
    root: &RepoPath,
) -> Vec<Decision> {
    let mut reasons = BTreeMap::<_, BTreeSet<&String>>::new();
    asked.for_each(|(path, reason)| _ = reasons.entry(path).or_default().insert(reason));
    let decision = |Offer { path, token, .. }: &Offer| {
        let reasons = reasons.get(path).filter(|_| !accepted.contains(path))?.iter().copied().cloned().collect();
        Some(Decision {
            kind: DecisionKind::Change,
            path: path.relative_to(root).to_string(),
            reasons,
            token: token.clone(),
        })
    };
    offers.iter().filter_map(decision).collect()
}

/// A lock that allows no change is done when its checks pass. Any other has a goal that no change cannot have met.
fn nothing_was_done(case: &Case, scope: &Scope) -> bool {
    let budget = &case.lock.budget;
    let allows_change = budget.max_files > 0 && !budget.files.is_empty();
    // A branch may consist of a lock's file alone.
    let has_own_files = case.approval.ci.as_ref().is_some_and(|terms| !terms.excused.is_empty());
    scope.changed.is_empty() && !scope.did_named_work && allows_change && !has_own_files
}

fn unknown_of(item: &Item) -> Option<Unknown> {
    let settled_by = item.settled_by.clone()?;
    Some(Unknown { subject: Some(item.subject.clone()), cause: item.detail.clone(), settled_by })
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn outcomes() -> impl Strategy<Value = Vec<Outcome>> {
        // Mostly passes, or nearly every set would hold a violation.
        let outcome = prop_oneof![
            8 => Just(Outcome::Held),
            8 => Just(Outcome::NotApplicable),
            1 => Just(Outcome::Unknown),
            1 => Just(Outcome::Violated),
        ];
        proptest::collection::vec(outcome, 0..24)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_set_of_outcomes_with_an_unknown_is_verified(mut outcomes in outcomes(), at in any::<prop::sample::Index>()) {
            outcomes.insert(at.index(outcomes.len() + 1), Outcome::Unknown);
            prop_assert_ne!(decide(outcomes), Verdict::Verified);
        }

        #[test]
        fn the_worst_outcome_decides_in_any_order(outcomes in outcomes()) {
            let expected = if outcomes.contains(&Outcome::Violated) {
                Verdict::Failed
            } else if outcomes.contains(&Outcome::Unknown) {
                Verdict::Incomplete
            } else {
                Verdict::Verified
            };
            prop_assert_eq!(decide(outcomes), expected);
        }
    }
}
