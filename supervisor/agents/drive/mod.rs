//! The loop of `cdir do`: brief, attempt, verdict, and again. It holds no rule of its own.

mod aside;
mod brief;
mod examiner;
mod next;
pub mod queue;
mod reviewer;
mod worker;

use anyhow::{Context, Result};
use cdir_policies::sandbox::Settings;
use cdir_policies::{Lock, LockId, Project};
use cdir_protocol::{Course, Report, Request, Review, Spent, Verdict, View};

use self::aside::Aside;
use self::next::Next;
pub use self::next::{Limits, Stop};
pub use self::worker::Worker;
use crate::oracle::{self, Oracle};
use crate::render::{self, spending};
use crate::run::headless::Headless;
use crate::run::{self, Driving, Judging, Presets, Run, proof};
use crate::tree::locks;

pub struct Loop<'a> {
    pub id: LockId,
    pub checkout: &'a Project,
    /// The checkout, or the lock's worktree.
    pub site: &'a Project,
    pub author: &'a Worker,
    pub reviewer: Option<&'a Worker>,
    pub examiner: Option<&'a Worker>,
    pub limits: Limits,
    pub flags: &'a Settings,
    pub judging: &'a Judging,
    pub skips_preflight: bool,
    /// The owner asked for this lock alone, so an agent that had given up gets another try.
    pub insists: bool,
}

impl Loop<'_> {
    /// Goes on from wherever the lock stands. `keep` gets verified work before an attempt that could spoil it.
    pub fn run(&self, keep: impl Fn(&Report)) -> Result<(Report, Stop)> {
        aside::clear_abandoned(self.checkout).context("cannot clear up after a `cdir do` that was killed")?;
        let mut course = self.course()?;
        let mut report = match course.attempts {
            0 => None,
            _ => Some(self.judge(!oracle::status(self.site, Some(self.id))?.is_some_and(|it| it.is_verified()))?),
        };
        let mut insists = self.insists;
        let stop = loop {
            let next =
                report.as_ref().map_or(Next::Attempt, |report| next::after(report, &course, self.limits, insists));
            let latest = match (next, &report) {
                (Next::Stop(stop), _) => break stop,
                (Next::Review, Some(passed)) => self.review(passed, &course)?,
                (Next::ExtraAttempt, Some(passed)) => {
                    if passed.verdict == Verdict::Verified && self.reviewer.is_none() {
                        keep(passed);
                    }
                    self.attempt(&course, Some(passed), true)?
                }
                _ => self.attempt(&course, report.as_ref(), false)?,
            };
            if latest.view == View::Preflight {
                return Ok((latest, Stop::OwnerMustSettle));
            }
            if cdir_runner::was_interrupted() {
                return Ok((latest, Stop::Interrupted));
            }
            (report, course, insists) = (Some(latest), self.course()?, false);
        };
        let report = report.context("no attempt was made")?;
        let is_last_step = stop == Stop::Passed && report.verdict != Verdict::Verified;
        Ok((if is_last_step { self.judge(false)? } else { report }, stop))
    }

    fn course(&self) -> Result<Course> {
        Oracle::start(self.site)?.ask(&Request::Course(self.id))
    }

    fn judge(&self, puts_off_held_out: bool) -> Result<Report> {
        let judge = Request::Judge { id: self.id, reuse: true, timeout_ms: None, puts_off_held_out };
        run::judge(self.site, self.judging)?.ask(&judge)
    }

    /// The lock as it was approved, and the sandbox's settings under it.
    fn terms(&self) -> Result<(Lock, Vec<String>, Settings)> {
        let approved = Oracle::start(self.checkout)?.standing(self.id)?.context("the lock is not approved")?.approved;
        let lock = Lock::parse(&approved.lock, &self.id.to_string())?;
        let deny = [lock.deny.clone(), approved.parse_policy(cdir_policies::Policy::FILE)?.deny].concat();
        Ok((lock, deny, locks::layers(self.site, Some(&approved), self.flags)?.merged()))
    }

    fn attempt(&self, course: &Course, last: Option<&Report>, is_extra: bool) -> Result<Report> {
        let (lock, deny, _) = self.terms()?;
        let mut spent = None;
        if let Some(examiner) = self.examiner.filter(|_| !course.has_blind) {
            if !self.skips_preflight
                && let Some(obstacle) = run::preflight(&mut run::judge(self.site, self.judging)?, self.id, self.flags)?
            {
                return Ok(obstacle);
            }
            spent = Some(self.examine(examiner, &lock)?);
        }
        let driver = self.author.driver();
        let resumed = course.conversation.clone().filter(|it| driver.is_some_and(|driver| driver.name == it.agent));
        let number = course.whole_attempts + 1;
        render::tell(&format!("{} · attempt {number} of {} · {}", self.id, self.limits.attempts, self.author));
        let brief = brief::for_author(&lock, &deny, last.map(|report| (report, course)));
        let run = Run {
            id: self.id,
            command: self.author.command(resumed.as_ref().map(|it| it.id.as_str()), false),
            allow_expand: false,
            test_timeout_ms: None,
            flags: self.flags.clone(),
            presets: Presets::ByCommandName,
            skips_preflight: self.skips_preflight,
            driving: Some(Driving {
                headless: Headless { brief, driver: driver.cloned(), is_aside: false },
                is_extra,
                reviewer: self.reviewer.map(Worker::to_string),
                resumed,
                spent,
            }),
        };
        let report = run::work(self.site, &run, self.judging)?;
        let cost = spending::of(report.spent.last().map(std::slice::from_ref).unwrap_or_default());
        if report.view != View::Preflight {
            render::tell(&format!("  {} ({cost})", render::cut(&next::outcome(&report), 300)));
        }
        Ok(report)
    }

    fn aside<'w>(&self, worker: &'w Worker) -> Result<Aside<'w>> {
        let tier = proof::choose_tier(self.site, self.judging.sandbox)?;
        Aside::new(self.checkout, self.site, worker, tier, self.terms()?.2)
    }

    fn examine(&self, examiner: &Worker, lock: &Lock) -> Result<Spent> {
        render::tell(&format!("{} · {examiner} writes blind tests", self.id));
        let (tests, spent) = examiner::write_tests(&self.aside(examiner)?, lock)?;
        render::tell(&format!("  {} held out ({})", render::count(tests.len(), "file"), spending::of(&[spent])));
        Oracle::start(self.checkout)?.tell(&Request::HoldOut {
            id: self.id,
            tests,
            executable: false,
            is_blind: true,
        })?;
        Ok(spent)
    }

    fn review(&self, report: &Report, course: &Course) -> Result<Report> {
        let reviewer = self.reviewer.context("there is no reviewer")?;
        let (review, spent) = match self.limits.overspent(course) {
            Some(stop) => {
                let failure = Some(format!("it was not asked, since {stop}"));
                (Review { agent: reviewer.to_string(), approves: false, objections: Vec::new(), failure }, None)
            }
            None => {
                render::tell(&format!("{} · {reviewer} reviews the work", self.id));
                let (review, spent) = reviewer::ask(&self.aside(reviewer)?, report)?;
                (review, Some(Spent { attempt: course.attempts, ..spent }))
            }
        };
        if cdir_runner::was_interrupted() {
            anyhow::bail!("the review was interrupted; the same command, with {} for the task, goes on", self.id);
        }
        let said = match (&review.failure, review.objections.len()) {
            (Some(why), _) => format!("no approval: {why}"),
            (None, objections) => render::count(objections, "objection"),
        };
        render::tell(&format!("  {said} ({})", spending::of(spent.as_slice())));
        Oracle::start(self.site)?.tell(&Request::Reviewed { id: self.id, review, spent })?;
        run::log_in_checkout(self.site, self.id, spent.as_slice())?;
        self.judge(true)
    }
}
