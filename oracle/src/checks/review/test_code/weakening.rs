//! Judges whether one test is weaker than it was.

use std::collections::HashMap;

use cdir_languages::syntax::{Effect, Strength};
use cdir_policies::Code;

use super::content::Check;
use super::outline::{Kind, Outline};
use super::pairing::{Pairing, gained};
use crate::checks::review::Remark;

pub fn remark(about: &Outline, code: Code, clear: bool, text: impl Into<String>) -> Remark {
    let test = (about.kind == Kind::Test).then(|| about.name.to_string());
    Remark { code, path: about.path.clone(), line: Some(about.line), test, text: text.into(), clear }
}

pub fn skipped(old: &Outline, new: &Outline) -> Option<Remark> {
    if new.has(Effect::ExpectsPanic) && !old.has(Effect::ExpectsPanic) && !old.has(Effect::Skips) {
        // With another body, this may be another way to assert a panic.
        let clear = gained(old, new).iter().all(|check| check.fingerprint == 0) && gained(new, old).is_empty();
        return Some(remark(new, Code::SkippedTestAdded, clear, "the test now passes by panicking"));
    }
    let mark = new.skip()?;
    if new.skipped() <= old.skipped() || old.skipped().is_some() && mark.effect != Effect::Skips {
        // A condition that is only reworded shows in the inventory, if it now holds.
        let conditions =
            |test: &Outline| test.marks.iter().filter(|mark| mark.effect >= Effect::SkipsElsewhere).count();
        let added = new.marks.iter().find(|mark| mark.effect == Effect::MaySkip && !old.marks.contains(mark));
        let added = added.filter(|_| conditions(new) > conditions(old))?;
        let text = format!("the test may now be skipped by {}", added.text);
        return Some(remark(new, Code::SkippedTestAdded, false, text));
    }
    // The file that it left may have had the same condition on its `mod` line.
    let may_be_inherited = old.path != new.path && mark.text.starts_with("#[cfg(");
    let (clear, verb) = match mark.effect {
        Effect::Skips => (true, "is now turned off"),
        effect => (effect == Effect::MaySkip && !may_be_inherited, "may now be skipped"),
    };
    Some(remark(new, Code::SkippedTestAdded, clear, format!("the test {verb} by {}", mark.text)))
}

/// The worst way in which `new` checks less than `old`. `index` is that of `new` in the pairing.
pub fn gutted(old: &Outline, new: &Outline, index: usize, pairing: &mut Pairing) -> Option<Remark> {
    let mut lost = gained(new, old);
    lost.retain(|check| !pairing.has_moved(check, index));
    let has_new_helper = !new.content.unseen.is_subset(&old.content.calls);
    let versions = Versions { old, new, index, lost, added: gained(old, new), has_new_helper };
    let loosened = versions.loosened();
    if loosened.is_some() || has_new_helper {
        return loosened;
    }
    versions.emptied(pairing).or_else(|| versions.thinned(pairing)).or_else(|| versions.narrowed(pairing))
}

/// One test before and after the change.
struct Versions<'a> {
    old: &'a Outline<'a>,
    new: &'a Outline<'a>,
    index: usize,
    /// The checks that it no longer makes, and that did not move to another test.
    lost: Vec<&'a Check>,
    added: Vec<&'a Check>,
    /// It makes a call that it did not, which may be of a helper that asserts.
    has_new_helper: bool,
}

impl Versions<'_> {
    /// A check is still there, but cannot fail or is less strict.
    fn loosened(&self) -> Option<Remark> {
        let Self { new, lost, added, .. } = self;
        let at = |check: &Check, clear, text: &str| Remark {
            line: Some(if check.own { check.line } else { new.line }),
            ..remark(new, Code::AssertionWeakened, clear, text)
        };
        let strongest = added.iter().map(|check| check.strength).max();
        let dead = Heirs::among(new.content.checks.iter().filter(|check| check.dead.is_some()));
        let added = Heirs::among(added.iter().copied());
        lost.iter().filter(|check| strongest < Some(check.strength)).find_map(|check| {
            if let Some(heir @ Check { dead: Some(why), .. }) = dead.first_of(check) {
                return Some(at(heir, check.fingerprint != 0, &format!("an assertion now {why}")));
            }
            let heir = added.first_of(check).filter(|_| !check.expects_truth)?;
            let clear = (check.strength, heir.strength) == (Strength::Exact, Strength::Truthy) && !self.has_new_helper;
            let text =
                if clear { "an exact comparison now accepts nearly any value" } else { "an assertion is less strict" };
            Some(at(heir, clear, text))
        })
    }

    /// No check is left.
    fn emptied(&self, pairing: &mut Pairing) -> Option<Remark> {
        let Self { old, new, lost, .. } = self;
        let calls_nothing = new.content.calls.is_empty();
        let has_lost_calls = old.content.strength().is_none() && !old.content.unseen.is_empty() && calls_nothing;
        if new.content.strength().is_some() || new.has_subtests || lost.is_empty() && !has_lost_calls {
            return None;
        }
        // An `unwrap` or a check for an error goes when the call can no longer fail.
        let was_real = calls_nothing
            || lost.iter().any(|check| check.own && (check.strength > Strength::Truthy || check.subject != 0));
        let clear = was_real && !pairing.claim_stand_in(old, Some(self.index));
        let is_blank = calls_nothing && new.content.checks.is_empty();
        let code = if is_blank { Code::AssertionMissing } else { Code::AssertionRemoved };
        Some(remark(new, code, clear, format!("{} no longer has an assertion that can fail", new.name)))
    }

    /// Some checks are gone, and none was added.
    fn thinned(&self, pairing: &mut Pairing) -> Option<Remark> {
        let Self { old, new, .. } = self;
        let lost: Vec<_> = self.lost.iter().filter(|check| check.strength > Strength::Truthy).collect();
        if lost.is_empty() || !self.added.is_empty() || new.has_subtests {
            return None;
        }
        let exact = Heirs::among(new.content.live().filter(|check| check.strength == Strength::Exact));
        let is_watched = |check: &Check| exact.first_of(check).is_some();
        let is_real = lost.iter().any(|check| check.own && check.strength == Strength::Exact && !is_watched(check));
        let has_nothing_new =
            new.content.calls.is_subset(&old.content.calls) && new.content.values.is_subset(&old.content.values);
        let clear = is_real && has_nothing_new && !pairing.claim_stand_in(old, Some(self.index));
        let text = match lost.len() {
            1 => "an assertion was removed".into(),
            count => format!("{count} assertions were removed"),
        };
        Some(remark(new, Code::AssertionRemoved, clear, text))
    }

    /// A value is gone that no other test took up.
    fn narrowed(&self, pairing: &Pairing) -> Option<Remark> {
        let (old, new) = (&self.old.content, &self.new.content);
        let is_plain = |value: &str| matches!(value, "true" | "false" | "0" | "\"");
        let dropped = old.values.first_beyond(&new.values, |value| !pairing.is_used(value) && !is_plain(value))?;
        if self.new.kind != Kind::Test {
            return None;
        }
        let value: String = cdir_policies::sandbox::redact(dropped.trim_start_matches('"')).chars().take(40).collect();
        let lost_a_row = new.has_loop && new.values.is_subset(&old.values);
        let code = if lost_a_row { Code::TestCaseRemoved } else { Code::ExistingTestModified };
        Some(remark(self.new, code, false, format!("the test no longer uses the value {value:?}")))
    }
}

/// Checks that may have taken the place of others, each with its position.
#[derive(Default)]
struct Heirs<'a> {
    by_fingerprint: HashMap<u64, (usize, &'a Check)>,
    by_subject: HashMap<u64, (usize, &'a Check)>,
}

impl<'a> Heirs<'a> {
    fn among(checks: impl Iterator<Item = &'a Check>) -> Self {
        let mut heirs = Self::default();
        for (position, check) in checks.enumerate() {
            heirs.by_fingerprint.entry(check.fingerprint).or_insert((position, check));
            heirs.by_subject.entry(check.subject).or_insert((position, check));
        }
        heirs
    }

    /// The first that is the same check, or one of the same value.
    fn first_of(&self, check: &Check) -> Option<&'a Check> {
        let of_same_value = self.by_subject.get(&check.subject).filter(|_| check.subject != 0);
        let found = self.by_fingerprint.get(&check.fingerprint).into_iter().chain(of_same_value);
        found.min_by_key(|(position, _)| position).map(|(_, heir)| *heir)
    }
}
