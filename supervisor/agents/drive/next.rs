//! What follows a verdict. No I/O.

use cdir_policies::{Code, some_of};
use cdir_protocol::{Course, Finding, Mender, Outcome, Report, Source, Unknown, total};

#[derive(Clone, Copy)]
pub struct Limits {
    pub attempts: usize,
    /// The lock's own `maxAttempts`, against which interrupted ones count too.
    pub of_lock: Option<u64>,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    pub wants_review: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Attempt,
    /// The work has passed, but lacks a test or has met an objection.
    ExtraAttempt,
    Review,
    Stop(Stop),
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Stop {
    /// Nothing is left but the held-out tests.
    #[strum(to_string = "the visible checks passed")]
    Passed,
    #[strum(to_string = "the agent is blocked")]
    Blocked,
    #[strum(to_string = "the last attempt changed nothing")]
    NoChange,
    #[strum(to_string = "only you can settle what is left")]
    OwnerMustSettle,
    #[strum(to_string = "the attempts are used up")]
    OutOfAttempts,
    #[strum(to_string = "--max-cost is reached")]
    OutOfMoney,
    #[strum(to_string = "--max-tokens is reached")]
    OutOfTokens,
    #[strum(to_string = "an agent did not report what it spent, so the limit cannot be kept")]
    CannotCount,
    #[strum(to_string = "it was interrupted")]
    Interrupted,
}

impl Limits {
    pub fn overspent(&self, course: &Course) -> Option<Stop> {
        let (all, last) = (total(&course.spent), course.spent.last().filter(|_| !course.last_was_cut_short));
        let is_uncounted = last.is_some_and(|last| {
            self.cost_usd.is_some() && last.usage.cost_usd.is_none()
                || self.tokens.is_some() && last.usage.tokens().is_none()
        });
        let stops = [
            (self.cost_usd.zip(all.cost_usd).is_some_and(|(most, cost)| cost >= most), Stop::OutOfMoney),
            (self.tokens.zip(all.tokens()).is_some_and(|(most, used)| used >= most), Stop::OutOfTokens),
            (is_uncounted, Stop::CannotCount),
        ];
        stops.into_iter().find_map(|(holds, stop)| holds.then_some(stop))
    }

    fn reached(&self, course: &Course) -> Option<Stop> {
        let is_used_up =
            course.whole_attempts >= self.attempts || self.of_lock.is_some_and(|most| course.attempts as u64 >= most);
        self.overspent(course).or(is_used_up.then_some(Stop::OutOfAttempts))
    }
}

/// With `insists`, an agent that gave up or changed nothing is asked again.
pub fn after(report: &Report, course: &Course, limits: Limits, insists: bool) -> Next {
    let or_stop = |next| limits.reached(course).map_or(next, Next::Stop);
    if report.passes_so_far() {
        let may_add_tests = !course.had_extra && course.review.is_none() && limits.reached(course).is_none();
        return match untested(report).next() {
            Some(_) if may_add_tests => Next::ExtraAttempt,
            _ if limits.wants_review && course.review.is_none() => Next::Review,
            _ => Next::Stop(Stop::Passed),
        };
    }
    let has_objections = course.review.as_ref().is_some_and(|review| !review.objections.is_empty());
    match () {
        () if course.review_is_last && has_objections && report.violations.is_empty() => or_stop(Next::ExtraAttempt),
        () if course.last_was_cut_short => or_stop(Next::Attempt),
        () if report.blocked.is_some() && insists => or_stop(Next::Attempt),
        () if report.blocked.is_some() => Next::Stop(Stop::Blocked),
        () if !work_can_mend(report) => Next::Stop(Stop::OwnerMustSettle),
        () if course.last_changed_nothing && !insists => Next::Stop(Stop::NoChange),
        () => or_stop(Next::Attempt),
    }
}

fn work_can_mend(report: &Report) -> bool {
    let menders = || report.typed_violations.iter().map(|violation| violation.mended_by);
    if menders().any(|mender| mender == Mender::Work) || report.command_exit_code.is_some_and(|code| code != 0) {
        return true;
    }
    let is_set_up = report.items.iter().any(|item| item.source == Source::Setup && item.outcome == Outcome::Unknown);
    menders().next().is_none() && report.decisions.is_empty() && !is_set_up
}

/// The places that a further test would settle.
pub fn untested(report: &Report) -> impl Iterator<Item = &Finding> {
    use Code::{ChangeUnnoticed, NotChecked, NotLoaded, NotRun, TestProvesNothing};
    let lacks_test = |code| matches!(code, NotLoaded | NotRun | NotChecked | ChangeUnnoticed | TestProvesNothing);
    report.places().into_iter().filter(move |place| place.code.is_some_and(lacks_test))
}

/// The evidence that is missing, other than what was put off.
pub fn unknowns(report: &Report) -> impl Iterator<Item = &Unknown> {
    report.unknowns.iter().filter(|unknown| !unknown.is_put_off())
}

/// An attempt's result, on one line.
pub fn outcome(report: &Report) -> String {
    match report.command_exit_code {
        _ if report.blocked.is_some() => "blocked".into(),
        _ if report.passes_so_far() => match untested(report).count() {
            0 => "passes".into(),
            places => format!("passes, but tests are missing for {}", crate::render::count(places, "place")),
        },
        _ if !report.violations.is_empty() => format!("fails: {}", some_of(&report.violations)),
        Some(code) if code != 0 => format!("fails: the command exited {code}"),
        _ => format!("incomplete: {}", some_of(unknowns(report).map(Unknown::reason))),
    }
}
