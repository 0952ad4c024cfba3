//! Judges whether one test is weaker than it was.

use cdir_policies::Code;

use super::outline::{Check, Kind, Outline};
use super::pairing::{Pairing, gained};
use crate::review::Remark;
use crate::syntax::{Effect, NAMES, Strength};

pub fn remark(about: &Outline, code: Code, clear: bool, text: impl Into<String>) -> Remark {
    let test = (about.kind == Kind::Test).then(|| about.name.clone());
    Remark { code, path: about.path.clone(), line: Some(about.line), test, text: text.into(), clear }
}

/// A test that did not exist before.
pub fn fresh(new: &Outline) -> Option<Remark> {
    if let Some(mark) = new.skip().filter(|mark| mark.effect == Effect::Skips) {
        return Some(remark(new, Code::SkippedTestAdded, false, format!("a new test is turned off by {}", mark.text)));
    }
    let may_assert = |name: &String| NAMES.checkers.iter().any(|word| name.to_lowercase().contains(word));
    let is_hollow = new.content.strength().is_none() && !new.has_subtests && !new.content.unseen.iter().any(may_assert);
    is_hollow.then(|| remark(new, Code::AssertionMissing, false, "a new test has no assertion that can fail"))
}

pub fn skipped(old: &Outline, new: &Outline) -> Option<Remark> {
    if new.has(Effect::ExpectsPanic) && !old.has(Effect::ExpectsPanic) && !old.has(Effect::Skips) {
        // With another body, this may be another way to assert a panic.
        let clear = gained(old, new).iter().all(|check| check.fingerprint == 0) && gained(new, old).is_empty();
        return Some(remark(new, Code::SkippedTestAdded, clear, "the test now passes by panicking"));
    }
    let mark = new.skip()?;
    if new.skipped() <= old.skipped() {
        let added = new.marks.iter().find(|mark| mark.effect == Effect::MaySkip && !old.marks.contains(mark))?;
        return Some(remark(
            new,
            Code::SkippedTestAdded,
            false,
            format!("the test may now be skipped by {}", added.text),
        ));
    }
    // The file that it left may have had the same condition on its `mod` line.
    let may_be_inherited = old.path != new.path && mark.text.starts_with("#[cfg(");
    let (clear, verb) = match mark.effect {
        Effect::Skips => (true, "is now turned off"),
        effect => (effect == Effect::MaySkip && !may_be_inherited, "may now be skipped"),
    };
    Some(remark(new, Code::SkippedTestAdded, clear, format!("the test {verb} by {}", mark.text)))
}

/// `index` is that of `new` in the pairing.
pub fn gutted(old: &Outline, new: &Outline, index: usize, pairing: &mut Pairing) -> Option<Remark> {
    let mut lost = gained(new, old);
    lost.retain(|check| !pairing.has_moved(check, index));
    let added = gained(old, new);
    let at = |check: &Check, code, clear, text: String| Remark {
        line: Some(if check.own { check.line } else { new.line }),
        ..remark(new, code, clear, text)
    };
    let is_heir = |heir: &Check, check: &Check| {
        heir.fingerprint == check.fingerprint || (heir.subject == check.subject && check.subject != 0)
    };
    // A call that is new may be of a helper that asserts.
    let has_new_helper = !new.content.unseen.is_subset(&old.content.calls);
    for check in lost.iter().filter(|check| added.iter().all(|other| other.strength < check.strength)) {
        let mut dead = new.content.checks.iter().filter(|heir| is_heir(heir, check));
        if let Some((heir, why)) = dead.find_map(|heir| Some((heir, heir.dead?))) {
            return Some(at(heir, Code::AssertionWeakened, check.fingerprint != 0, format!("an assertion now {why}")));
        }
        if let Some(heir) = added.iter().find(|heir| is_heir(heir, check)).filter(|_| !check.expects_truth) {
            let clear = (check.strength, heir.strength) == (Strength::Exact, Strength::Truthy) && !has_new_helper;
            let text =
                if clear { "an exact comparison now accepts nearly any value" } else { "an assertion is less strict" };
            return Some(at(heir, Code::AssertionWeakened, clear, text.into()));
        }
    }
    let is_emptied = new.content.strength().is_none() && !new.has_subtests;
    let has_lost_calls =
        old.content.strength().is_none() && !old.content.unseen.is_empty() && new.content.calls.is_empty();
    if is_emptied && !has_new_helper && (!lost.is_empty() || has_lost_calls) {
        // An `unwrap` or a check for an error goes when the call can no longer fail.
        let was_real = new.content.calls.is_empty()
            || lost.iter().any(|check| check.own && (check.strength > Strength::Truthy || check.subject != 0));
        let clear = was_real && !pairing.claim_stand_in(old, Some(index));
        let code = if new.content.calls.is_empty() && new.content.checks.is_empty() {
            Code::AssertionMissing
        } else {
            Code::AssertionRemoved
        };
        return Some(remark(new, code, clear, format!("{} no longer has an assertion that can fail", new.name)));
    }
    lost.retain(|check| check.strength > Strength::Truthy);
    let mut dropped = old.content.values.difference(&new.content.values).filter(|value| !pairing.is_used(value));
    let dropped = dropped.find(|value| !matches!(value.as_str(), "true" | "false" | "0" | "\""));
    if !lost.is_empty() && added.is_empty() && !has_new_helper && !new.has_subtests {
        let is_unwatched = |check: &&Check| {
            !new.content.live().any(|other| other.strength == Strength::Exact && is_heir(other, check))
        };
        let is_real =
            lost.iter().copied().filter(is_unwatched).any(|check| check.own && check.strength == Strength::Exact);
        let has_nothing_new =
            new.content.calls.is_subset(&old.content.calls) && new.content.values.is_subset(&old.content.values);
        let clear = is_real && has_nothing_new && !pairing.claim_stand_in(old, Some(index));
        let text = if lost.len() == 1 {
            "an assertion was removed".into()
        } else {
            format!("{} assertions were removed", lost.len())
        };
        return Some(remark(new, Code::AssertionRemoved, clear, text));
    }
    let value: String = dropped.filter(|_| new.kind == Kind::Test)?.trim_start_matches('"').chars().take(40).collect();
    let is_only_less = new.content.values.is_subset(&old.content.values);
    let code = if is_only_less && new.content.has_loop { Code::TestCaseRemoved } else { Code::ExistingTestModified };
    (!has_new_helper).then(|| remark(new, code, false, format!("the test no longer uses the value {value:?}")))
}
