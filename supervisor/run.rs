//! `cdir run`, `verify` and `report`: run the work, ask the oracle, show its report.

use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::sandbox::{Agent, frozen};
use cdir_policies::{LockFile, LockId, Project, Status};
use cdir_protocol::control::{Mounts, Version};
use cdir_protocol::{PathRules, Reply, Report, Request, Sandbox, Verdict, View};
use cdir_runner::{Account, Tier};

use crate::cli::{Judging, ReportArgs, RunArgs, VerifyArgs};
use crate::oracle::{Oracle, unexpected};
use crate::render::{self, Format};
use crate::state::marks;
use crate::{claims, grants, put_back, sandbox};

/// When the work gets an agent's login, keys and hosts.
#[derive(Clone, Copy, PartialEq)]
pub enum Presets {
    ByCommandName,
    /// Only if the user's config or the approved contract names the agent: the command is not the owner's choice.
    OnlyIfNamed,
}

pub fn run(project: &Project, args: &RunArgs) -> Result<ExitCode> {
    let report = work(project, args, Presets::ByCommandName)?;
    render::run_line(&report, args.judging.format)?;
    conclude_and_sign(project, &report, &args.judging, !args.no_report)
}

/// Runs the work and has it judged.
pub fn work(project: &Project, args: &RunArgs, presets: Presets) -> Result<Report> {
    let (id, timeout_ms) = (args.id, args.test_timeout);
    let own = args.grants.layers(project, None)?.merged();
    let claims = args.judging.claims.as_deref().map(|file| claims::Place::of(project, file)).transpose()?;
    let (mut oracle, tier) = hold(project, &args.judging)?;
    grants::ensure_enforceable(project, tier, &own)?;
    let paths = PathRules { written: own.allow_write, hidden: own.hide };
    let command = args.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let Reply::Begun { approved, warnings, tool_folders, too_large } =
        oracle.ask(&Request::BeginRun { id, command, allow_expand: args.allow_expand, timeout_ms, paths })?
    else {
        return Err(unexpected());
    };
    warnings.iter().for_each(|warning| render::warn(warning));

    let mut attempt = || {
        marks::leave(&mut oracle, id)?;
        let layers = args.grants.layers(project, Some(&approved))?;
        Agent::check_source(&layers, &args.command)?;
        let mut settings = layers.merged();
        if presets == Presets::OnlyIfNamed && settings.agent.is_none() && Agent::choose(None, &args.command)?.is_some()
        {
            render::warn("this command gets no agent's preset, since the approved lock's sandbox names no agent");
            settings.agent = Some("none".into());
        }
        let mut read_only = frozen(project, &tool_folders, &grants::parse(&approved)?.1.budget.files, &settings);
        read_only.extend(too_large.iter().map(|path| project.tree.join(path.as_path())));
        let grants = grants::in_force(&settings, &args.command)?;
        let (aftermath, outcome, network, _emptied) = sandbox::run_work(
            project,
            tier,
            &settings,
            read_only,
            &args.command,
            args.judging.format.is_for_programs(),
        )?;
        let sandbox = Sandbox { tier: tier.to_string(), grants, gaps: outcome.gaps, network };
        let mounts = outcome.account.map(mounts);
        oracle.tell(&Request::EndRun { exit_code: outcome.exit.status().into(), aftermath, sandbox, mounts })?;
        put_back::control_files(&mut oracle)?;
        // The work may have removed the one in git's folder.
        marks::leave(&mut oracle, id)?;
        claims.iter().try_for_each(|place| place.hand_over_after_work(&mut oracle))?;
        ask_verdict(&mut oracle, id, false, timeout_ms)
    };
    let report = attempt();
    if report.is_err() {
        project.mark_work_ended();
        drop(oracle);
        clear_up(project, id, &args.judging);
    }
    report
}

fn mounts(Account { held, versions }: Account) -> Mounts {
    let version =
        |cdir_runner::Version { path, mode, bytes, from_outside }| Version { path, mode, bytes, from_outside };
    Mounts { held: held.into_iter().map(Into::into).collect(), versions: versions.into_iter().map(version).collect() }
}

/// After a run that got no verdict. The user's next shell prompt may run git, so a fresh oracle puts git's control
/// files back.
fn clear_up(project: &Project, id: LockId, judging: &Judging) {
    if let Err(error) = hold(project, judging) {
        render::warn(&format!("git's control files were not checked after the run: {error:#}"));
    }
    // The owner may have abandoned the lock while the work ran.
    let standings = Oracle::start(project).and_then(|mut oracle| oracle.standings()).unwrap_or_default();
    let abandoned = standings.iter().any(|standing| standing.id == id && standing.status == Status::Abandoned);
    record_status(project, id, if abandoned { Status::Abandoned } else { Status::Incomplete });
}

pub fn verify(project: &Project, args: &VerifyArgs) -> Result<ExitCode> {
    let report = ask_verdict(&mut start(project, &args.judging)?, args.id, false, args.test_timeout)?;
    conclude_and_sign(project, &report, &args.judging, true)
}

pub fn report(project: &Project, args: &ReportArgs) -> Result<ExitCode> {
    let report = match args.attempt {
        Some(attempt) => ask_report(&mut Oracle::start(project)?, &Request::Recorded { id: args.id, attempt })?,
        None => ask_verdict(&mut start(project, &args.judging)?, args.id, !args.reverify, None)?,
    };
    conclude_and_sign(project, &report, &args.judging, true)
}

/// An oracle that is ready to judge the tree as it is, and has the claims.
pub fn start(project: &Project, judging: &Judging) -> Result<Oracle> {
    let (mut oracle, _) = hold(project, judging)?;
    judging.claims.iter().try_for_each(|file| claims::Place::of(project, file)?.hand_over(&mut oracle))?;
    Ok(oracle)
}

/// An oracle that holds the work tree, with any crashed run cleared up.
fn hold(project: &Project, judging: &Judging) -> Result<(Oracle, Tier)> {
    let tier = crate::proof::choose_tier(project, judging.sandbox)?;
    crate::receipt::prepare(project, judging, tier)?;
    let mut oracle = Oracle::start_judge(project, tier)?;
    put_back::control_files(&mut oracle)?;
    Ok((oracle, tier))
}

pub fn ask_verdict(oracle: &mut Oracle, id: LockId, reuse: bool, timeout_ms: Option<u64>) -> Result<Report> {
    ask_report(oracle, &Request::Judge { id, reuse, timeout_ms })
}

fn ask_report(oracle: &mut Oracle, request: &Request) -> Result<Report> {
    oracle.ask(request).and_then(into_report)
}

pub fn into_report(reply: Reply) -> Result<Report> {
    match reply {
        Reply::Report(report) => Ok(*report),
        _ => Err(unexpected()),
    }
}

/// [`conclude`], then the receipt, if one was asked for.
pub fn conclude_and_sign(project: &Project, report: &Report, judging: &Judging, shown: bool) -> Result<ExitCode> {
    let code = conclude(project, report, shown.then_some(judging.format))?;
    crate::receipt::write(project, report, judging).map(|()| code)
}

/// Writes the verdict to the lock's file, shows the report if there is a `format`, and gives the exit code.
pub fn conclude(project: &Project, report: &Report, format: Option<Format>) -> Result<ExitCode> {
    let (status, code) = match report.verdict {
        Verdict::Verified => (Status::Verified, ExitCode::SUCCESS),
        Verdict::Passing => (Status::Active, ExitCode::SUCCESS),
        Verdict::Failed => (Status::Failed, ExitCode::FAILURE),
        Verdict::Incomplete => (Status::Incomplete, ExitCode::FAILURE),
    };
    if report.view == View::Current && report.branch.is_none() {
        record_status(project, report.lock_id, status);
    }
    if let Some(format) = format {
        render::print(&render::report_below(&project.prefix(), report, format))?;
        render::github::publish(report, &project.prefix());
    }
    Ok(code)
}

/// The line in the file is for people to read. The oracle has its own record, so a failure here changes no verdict.
pub fn record_status(project: &Project, id: LockId, status: Status) {
    if let Err(error) = LockFile::find(project, id).and_then(|file| file.set_status(status)) {
        render::warn(&format!("the status of {id} was not written to its file: {error}"));
    }
}
