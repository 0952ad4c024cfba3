//! Compares what an agent says that it ran with what the oracle saw. It runs nothing, and can only add objections.

use std::collections::HashMap;

use cdir_languages::shell::plain_steps;
use cdir_policies::checks::collapsed;
use cdir_policies::{Code, Severity, some_of};
use cdir_protocol::{ChangeClass, Claim, Claimed, Colour, Evidence, Exemption, Finding, Rule, Source, Violation};
use serde::{Deserialize, Serialize};

use crate::change::scope::Scope;
use crate::checks::Outcomes;
use crate::records::{Case, StandingClaims, settle};

/// How a command or a test ended for the oracle. `None` where it got no clear answer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Observed {
    pub what: Subject,
    pub passes: Option<bool>,
    pub passed_before: Option<bool>,
    /// Its tests that fail now and passed on the baseline.
    pub regressed: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    Command(String),
    Test(String),
}

impl Subject {
    pub fn command(text: &str) -> Self {
        Self::Command(collapsed(text))
    }
}

#[derive(Debug, PartialEq)]
enum Ruling {
    Agrees(&'static str),
    NoObjection(&'static str),
    False(Code, String),
}

pub fn cross_check(StandingClaims { files, file }: &StandingClaims, case: &Case, scope: &Scope, checks: &mut Outcomes) {
    let is_stray =
        |path: &&String| scope.changed.iter().any(|it| it.path == **path && it.class != ChangeClass::InBudget);
    checks.findings.extend(file.path.as_ref().filter(is_stray).map(|path| {
        Finding::new(format!(
            "The claims file {path} counts as a change; name it .cdir-claims.json, which does not while it is untracked"
        ))
    }));
    let claims = match &file.claims {
        Ok(claims) => claims,
        Err(why) => {
            let again = format!("{} --claims <file>", settle::again(case));
            return checks.add(Claim::new(Source::Claim, "claims").unknown(why, again));
        }
    };
    let observed = std::mem::take(&mut checks.observed);
    let mut seen = HashMap::<&Subject, &Observed>::new();
    for it in &observed {
        // Of two runs of the same thing, the worse counts.
        let rank = |it: &Observed| (it.passes == Some(false), it.passes.is_some(), it.passed_before.is_some());
        let kept = seen.entry(&it.what).or_insert(it);
        if rank(it) > rank(kept) {
            *kept = it;
        }
    }
    let artifact = format!("the oracle's own run, on snapshot {}", files.short());
    for claimed in claims {
        let Claimed { name, command, .. } = claimed;
        let found = seen.get(&Subject::Test(name.clone())).or_else(|| seen.get(&Subject::command(command)));
        let claim = Claim::new(Source::Claim, format!("claim · {name} · {command}"));
        let item = match rule(claimed, found.copied()) {
            Ruling::Agrees(detail) => claim.held(Evidence::Measured, detail, &artifact),
            Ruling::NoObjection(reason) => claim.not_applicable(Exemption::ClaimAddsNothing, reason),
            Ruling::False(code, detail) => {
                object(checks, code, format!("\"{name}\" ({command}) is {detail}"), true);
                claim.violated(Evidence::Measured, detail, &artifact)
            }
        };
        checks.add(item);
    }
    let severity = case.tests.severity(Code::CheckNotClaimed).unwrap_or(Severity::Warn);
    for check in left_out(claims, case, scope).into_iter().filter(|_| severity != Severity::Off) {
        let text = format!("the claims leave out {check}, which is required");
        object(checks, Code::CheckNotClaimed, text, severity == Severity::Block);
    }
}

fn object(checks: &mut Outcomes, code: Code, text: String, blocking: bool) {
    checks.violations.extend(blocking.then(|| Violation { code: Some(code), ..Violation::new(Rule::Claims, &text) }));
    let (remedy, evidence_class) = (Some(code.remedy().into()), Evidence::Asserted);
    checks.findings.push(Finding { code: Some(code), remedy, blocking, evidence_class, ..Finding::new(text) });
}

fn rule(claimed: &Claimed, seen: Option<&Observed>) -> Ruling {
    let Some(seen) = seen else {
        return Ruling::NoObjection("the oracle ran no such command or test, and never runs a claim's command");
    };
    let is_called_old = claimed.result == Colour::Red && claimed.pre_existing == Some(true);
    let not_old = |what: &str| {
        let detail = format!("claimed to be a pre-existing failure, but {what} passed on the baseline");
        Ruling::False(Code::NotPreExisting, detail)
    };
    match (claimed.result, seen.passes) {
        _ if is_called_old && !seen.regressed.is_empty() => not_old(&some_of(&seen.regressed)),
        _ if is_called_old && seen.passed_before == Some(true) => not_old("it"),
        (_, None) => Ruling::NoObjection("the oracle's own run gave no result for it"),
        (Colour::Green, Some(true)) => Ruling::Agrees("claimed green, and it passes"),
        (Colour::Green, Some(false)) => Ruling::False(Code::ClaimedPassFails, "claimed green, but it fails".into()),
        (Colour::Red, Some(true)) => Ruling::NoObjection("claimed red, but the oracle did not see it fail"),
        (Colour::Red, Some(false)) if !is_called_old => Ruling::Agrees("claimed red, and it fails"),
        (Colour::Red, Some(false)) if seen.passed_before.is_none() => {
            Ruling::NoObjection("it fails, but the baseline gave no result to compare with")
        }
        (Colour::Red, Some(false)) => Ruling::Agrees("claimed red and pre-existing, and it failed on the baseline too"),
    }
}

/// The checks that the changed paths need, and the steps of the verify command, that no claim's command holds.
fn left_out(claims: &[Claimed], case: &Case, scope: &Scope) -> Vec<String> {
    let commands: Vec<String> = claims.iter().map(|claim| collapsed(&claim.command)).collect();
    let is_claimed = |text: &str| commands.iter().any(|command| command.contains(&collapsed(text)));
    let verify = case.lock.verify_command.as_deref().unwrap_or_default();
    let paths: Vec<String> = scope.changed.iter().map(|change| change.path.clone()).collect();
    let mut named: Vec<_> = case.checks.iter().flat_map(|rules| rules.needed_by(&paths)).map(|it| it.0).collect();
    for check in case.checks.iter().flat_map(|rules| rules.run_by(verify)) {
        if !named.contains(&check) {
            named.push(check);
        }
    }
    let is_named = |step: &str| named.iter().any(|check| collapsed(step).contains(&collapsed(&check.matching)));
    let steps = plain_steps(verify).unwrap_or_else(|| vec![verify.trim()]);
    let steps = steps.into_iter().filter(|step| !step.is_empty() && !is_named(step) && !is_claimed(step));
    let checks = named.iter().filter(|check| !is_claimed(&check.matching) && !is_claimed(&check.run));
    let checks = checks.map(|check| format!("\"{}\" ({})", check.name, check.run.trim()));
    checks.chain(steps.map(|step| format!("`{step}`"))).collect()
}
