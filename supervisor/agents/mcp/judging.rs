//! The tools that run, judge and take back work.

use anyhow::{Result, anyhow, ensure};
use cdir_policies::RepoPath;
use cdir_protocol::undo::{Action, UndoOptions};
use cdir_protocol::{Question, Report, Verdict};
use clap::ValueEnum;
use serde_json::json;

use super::outcome::Outcome;
use super::tools::positive;
use super::worker::Job;
use crate::oracle;
use crate::render::{self, Format, status};
use crate::run::{self, Judging, Presets, Run};
use crate::scratch::is_inside_run;
use crate::tree::{locks, undo};

pub fn run(job: &Job) -> Result<Outcome> {
    let run = Run {
        id: job.lock()?.lock.id,
        command: job.arguments.command.iter().map(Into::into).collect(),
        allow_expand: false,
        test_timeout_ms: positive(job.arguments.test_timeout_ms),
        flags: Default::default(),
        presets: Presets::OnlyIfNamed,
        skips_preflight: false,
        driving: None,
    };
    let report = run::work(&job.project, &run, &judging(job))?;
    locks::record_verdict(&job.project, &report);
    Ok(verdict("run", &report))
}

pub fn verify(job: &Job) -> Result<Outcome> {
    if !is_inside_run() {
        return Ok(verdict("verify", &judge(job, false)?));
    }
    let report: Report = oracle::question(&job.project, Question::CheckSoFar { reuse: false })?;
    let id = report.lock_id;
    ensure!(
        job.arguments.lock_id.is_none() || job.arguments.id()? == id,
        "only {id}, which is being run, can be checked"
    );
    Ok(verdict("verify", &report))
}

pub fn report(job: &Job) -> Result<Outcome> {
    let format = job.arguments.format.as_deref().map_or(Ok(Format::Terminal), |name| {
        Format::from_str(name, true).map_err(|_| anyhow!("unknown format `{name}`; choose terminal, md or json"))
    })?;
    let report = judge(job, !job.arguments.reverify)?;
    Ok(match format {
        Format::Json => Outcome::json(json!(report)),
        Format::Terminal => Outcome::page(&render::report(&RepoPath::default(), &report, Format::Full), json!(report)),
        format => Outcome::page(&render::report(&RepoPath::default(), &report, format), json!(report)),
    })
}

pub fn status(job: &Job) -> Result<Outcome> {
    let id = job.arguments.lock_id.is_some().then(|| job.arguments.id()).transpose()?;
    let found = oracle::status(&job.project, id)?;
    Ok(Outcome::page(&status::text(found.as_ref()), status::json(found.as_ref())))
}

pub fn undo(job: &Job) -> Result<Outcome> {
    let force = job.arguments.force;
    let plan = undo::go_back(&job.project, UndoOptions { force, ..UndoOptions::default() }, false)?;
    let in_tree = plan.steps.iter().filter(|step| !step.in_git && step.action != Action::PrivateFolder);
    let paths = |deleted: bool| -> Vec<String> {
        let steps = in_tree.clone().filter(|step| (step.action == Action::Delete) == deleted);
        steps.map(|step| step.path.relative_to(&job.project.prefix()).to_string()).collect()
    };
    let outcome = Outcome::json(json!({
        "deletedUntracked": paths(true),
        "discardedChanges": paths(false),
        "forced": force,
        "ref": plan.target,
        "restoredTag": plan.target,
        "notUndone": Some(&plan.losses).filter(|losses| !losses.is_empty()),
    }));
    Ok(outcome.failing_if(!plan.losses.is_empty()))
}

fn judging(job: &Job) -> Judging {
    Judging { sandbox: job.tier, ..Judging::default() }
}

fn judge(job: &Job, reuse: bool) -> Result<Report> {
    let id = job.lock()?.lock.id;
    let report =
        run::judge(&job.project, &judging(job))?.verdict(id, reuse, positive(job.arguments.test_timeout_ms))?;
    locks::record_verdict(&job.project, &report);
    Ok(report)
}

fn verdict(verb: &str, report: &Report) -> Outcome {
    let (lead, next) = match report.verdict {
        Verdict::Passing => ("passes so far", "finish; the run's own verdict comes when you exit"),
        Verdict::Verified => ("succeeded", "tell the person the verdict, and what the report leaves unchecked"),
        Verdict::Incomplete => (
            "is NOT VERIFIED",
            "a check did not run; remove the cause that the report names, then call verify. Do not call the work done",
        ),
        Verdict::Failed => (
            "FAILED (exit 1)",
            "mend what the report names and try again under the same lock. If the lock is too narrow, tell the person",
        ),
    };
    let page = render::report(&RepoPath::default(), report, Format::Full);
    let text = format!("{verb} {} {lead}\n\n{page}", report.lock_id);
    Outcome::page(&text, json!(report)).then(next).failing_if(!render::is_pass(report))
}
