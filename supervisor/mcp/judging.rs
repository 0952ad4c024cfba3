//! The tools that run, judge and take back work.

use anyhow::{Result, anyhow, ensure};
use cdir_protocol::undo::Action;
use cdir_protocol::{Question, Report, Verdict};
use clap::ValueEnum;
use serde_json::json;

use super::outcome::Outcome;
use super::tools::positive;
use super::worker::Job;
use crate::cli::undo::UndoArgs;
use crate::cli::{Judging, RunArgs};
use crate::grants::GrantFlags;
use crate::oracle::Oracle;
use crate::render::{self, Format};
use crate::run::{self, Presets};
use crate::{channel, status, undo};

pub fn run(job: &Job) -> Result<Outcome> {
    let args = RunArgs {
        worktree: false,
        id: job.lock()?.lock.id,
        allow_expand: false,
        no_report: true,
        test_timeout: positive(job.arguments.test_timeout_ms),
        judging: judging(job),
        command: job.arguments.command.iter().map(Into::into).collect(),
        grants: GrantFlags::default(),
    };
    let report = run::work(&job.project, &args, Presets::OnlyIfNamed)?;
    run::conclude(&job.project, &report, None)?;
    Ok(verdict("run", &report))
}

pub fn verify(job: &Job) -> Result<Outcome> {
    if !channel::is_inside() {
        return Ok(verdict("verify", &judge(job, false)?));
    }
    let report = run::into_report(Oracle::question(&job.project, Question::CheckSoFar)?)?;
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
        format => Outcome::page(&render::report(&report, format), json!(report)),
    })
}

pub fn status(job: &Job) -> Result<Outcome> {
    let id = job.arguments.lock_id.is_some().then(|| job.arguments.id()).transpose()?;
    let found = status::ask(&job.project, id)?;
    Ok(Outcome::page(&status::text(found.as_ref()), status::json(found.as_ref())))
}

pub fn undo(job: &Job) -> Result<Outcome> {
    let force = job.arguments.force;
    let args =
        UndoArgs { id: None, dry_run: false, violations: false, keep_untracked: false, to_baseline: false, force };
    let plan = undo::go_back(&job.project, &args, false)?;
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
    Judging { claims: None, receipt: None, format: Format::Terminal, sandbox: job.tier }
}

fn judge(job: &Job, reuse: bool) -> Result<Report> {
    let (id, timeout_ms) = (job.lock()?.lock.id, positive(job.arguments.test_timeout_ms));
    let report = run::ask_verdict(&mut run::start(&job.project, &judging(job))?, id, reuse, timeout_ms)?;
    run::conclude(&job.project, &report, None).map(|_| report)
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
    let text = format!("{verb} {} {lead}\n\n{}", report.lock_id, render::report(report, Format::Terminal));
    Outcome::page(&text, json!(report))
        .then(next)
        .failing_if(matches!(report.verdict, Verdict::Failed | Verdict::Incomplete))
}
