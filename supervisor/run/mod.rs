//! One run: the oracle takes the baseline, the work runs in its sandbox, and the oracle judges it.

mod channel;
mod claims;
pub mod grants;
pub mod headless;
mod network;
pub mod proof;
mod proxy;
pub mod sandbox;
mod terminal;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use cdir_policies::checks::services::starting;
use cdir_policies::drive::Heard;
use cdir_policies::sandbox::{Agent, Settings, frozen, redact};
use cdir_policies::worktree::Origin;
use cdir_policies::{Checks, Lock, LockId, Project, Status};
use cdir_protocol::control::{Mounts, Version};
use cdir_protocol::{Aftermath, Conversation, Driven, PathRules, Reply, Report, Request, Sandbox, Spent, WorkOnly};
use cdir_runner::{Account, Tier};

use self::headless::Headless;
use self::sandbox::{Ended, Work};
use crate::oracle::{Oracle, UNEXPECTED, marks, receipts};
use crate::render::{self, Format};
use crate::state::trim;
use crate::tree::{locks, put_back};

// The flags of every command that ends in a report. A doc comment here would become each one's help.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Judging {
    /// A JSON list of what the agent says it ran, to cross-check; a relative path starts at the project's root
    #[arg(long, value_name = "FILE")]
    pub claims: Option<PathBuf>,
    /// Also write a signed receipt of the verdict to this file
    #[arg(long, value_name = "FILE", display_order = 50)]
    pub receipt: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print the whole report, with every check that held and the sandbox's gaps
    #[arg(long)]
    pub full: bool,
    /// The sandbox tier: namespaces, landlock, seatbelt or off [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<Tier>,
}

impl Judging {
    pub fn format(&self) -> Format {
        if self.full && self.format == Format::Terminal { Format::Full } else { self.format }
    }
}

pub struct Run {
    pub id: LockId,
    pub command: Vec<OsString>,
    pub allow_expand: bool,
    pub test_timeout_ms: Option<u64>,
    /// The sandbox's settings that the caller adds to the user's and the lock's.
    pub flags: Settings,
    pub presets: Presets,
    /// Start the work even if its checks are seen not to work.
    pub skips_preflight: bool,
    pub driving: Option<Driving>,
}

/// What `cdir do` adds to a run. Its verdict puts the held-out tests off.
pub struct Driving {
    pub headless: Headless,
    pub is_extra: bool,
    pub reviewer: Option<String>,
    pub resumed: Option<Conversation>,
    /// By an examiner, before this attempt.
    pub spent: Option<Spent>,
}

impl Driving {
    fn note(&self, heard: Heard, ended: &mut Ended) {
        let has_failed = ended.outcome.exit.status() != 0;
        heard.said.lines().filter(|line| !line.is_empty()).take(3).for_each(|line| render::step(&redact(line)));
        let earlier = self.resumed.as_ref().map(|conversation| conversation.reported).unwrap_or_default();
        let driver = self.headless.driver.as_ref();
        let usage = driver.map_or(heard.usage, |driver| driver.own_share(heard.usage, earlier));
        let lost_conversation = self.resumed.is_some() && has_failed && usage.tokens().unwrap_or_default() == 0;
        let reported = if heard.usage.tokens().is_some() { heard.usage } else { earlier };
        let conversation = driver.zip(heard.session).filter(|_| !lost_conversation);
        let conversation = conversation.map(|(driver, id)| Conversation { agent: driver.name.into(), id, reported });
        let aftermath = &mut ended.aftermath;
        aftermath.spent.iter_mut().for_each(|spent| spent.usage = usage);
        aftermath.spent.splice(0..0, self.spent);
        let reviewer = self.reviewer.clone();
        aftermath.driven = Some(Driven { is_extra: self.is_extra, conversation, lost_conversation, reviewer });
    }
}

/// When the work gets an agent's login, keys and hosts.
#[derive(Clone, Copy, PartialEq)]
pub enum Presets {
    ByCommandName,
    /// Only if the user's config or the approved contract names the agent: the command is not the owner's choice.
    OnlyIfNamed,
}

/// Runs the work and has it judged.
pub fn work(project: &Project, run: &Run, judging: &Judging) -> Result<Report> {
    let Run { id, allow_expand, test_timeout_ms: timeout_ms, .. } = *run;
    let own = grants::own(project, &run.flags)?.merged();
    let claims = judging.claims.as_deref().map(|file| claims::Place::of(project, file)).transpose()?;
    let (mut oracle, tier) = hold(project, judging)?;
    grants::ensure_enforceable(project, tier, &own)?;
    let paths = PathRules { written: own.allow_write, hidden: own.hide };
    if !run.skips_preflight
        && let Some(report) = preflight(&mut oracle, id, &run.flags)?
    {
        return Ok(report);
    }
    let command = run.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let begin = Request::BeginRun { id, command, allow_expand, timeout_ms, paths };
    let Reply::Begun { approved, warnings, tool_folders, too_large } = oracle.ask(&begin)? else { bail!(UNEXPECTED) };
    warnings.iter().for_each(|warning| render::warn(warning));

    let mut attempt = || {
        marks::leave(&mut oracle, id)?;
        let layers = locks::layers(project, Some(&approved), &run.flags)?;
        Agent::check_source(&layers, &run.command)?;
        let mut settings = layers.merged();
        if run.presets == Presets::OnlyIfNamed
            && settings.agent.is_none()
            && Agent::choose(None, &run.command)?.is_some()
        {
            render::warn("this command gets no agent's preset, since the approved lock's sandbox names no agent");
            settings.agent = Some("none".into());
        }
        let mut work = Work::prepare(project, tier, &settings, &run.command, &project.root)?;
        let services =
            approved.parse_checks(Checks::FILE)?.map(|checks| starting(&checks.services)).unwrap_or_default();
        if !services.is_empty() {
            work.job.argv.splice(0..0, ["/bin/sh", "-c", &format!("{services}exec \"$@\""), "sh"].map(OsString::from));
        }
        let budget = Lock::parse(&approved.lock, "the approved lock")?.budget.files;
        let frozen = frozen(project, &tool_folders, &budget, &settings);
        work.job.rules.read_only.extend_from_slice(&frozen);
        work.job.rules.read_only.extend(too_large.iter().map(|path| project.tree.join(path.as_path())));
        work.answers.watch(cdir_policies::answers::in_project(project, &budget));
        let grants = work.settings.describe();
        let listener = run.driving.as_ref().map(|driving| driving.headless.fit(&mut work)).transpose()?;
        let mut ended = work.run_with_channel(project, judging.format.is_for_programs())?;
        if let Some((driving, listener)) = run.driving.as_ref().zip(listener) {
            driving.note(listener.finish()?, &mut ended);
        }
        let made = ended.aftermath.spent.len();
        let is_enforced = matches!(tier, Tier::Namespaces | Tier::Seatbelt);
        let read_only = frozen.iter().filter(|_| is_enforced).filter_map(|path| project.in_tree(path)).collect();
        oracle.tell(&Request::EndRun {
            exit_code: ended.outcome.exit.status().into(),
            aftermath: Box::new(Aftermath { read_only, ..ended.aftermath }),
            sandbox: Sandbox { tier: tier.to_string(), grants, gaps: ended.outcome.gaps, network: ended.network },
            mounts: ended.outcome.account.map(mounts),
        })?;
        put_back::control_files(&mut oracle)?;
        // The work may have removed the one in git's folder.
        marks::leave(&mut oracle, id)?;
        claims.iter().try_for_each(|place| place.hand_over_after_work(&mut oracle))?;
        let puts_off_held_out = run.driving.is_some();
        let report: Report = oracle.ask(&Request::Judge { id, reuse: false, timeout_ms, puts_off_held_out })?;
        let spent = &report.spent[report.spent.len().saturating_sub(made)..];
        log_in_checkout(project, id, spent).map(|()| report)
    };
    let report = attempt();
    if report.is_err() {
        project.mark_work_ended();
        drop(oracle);
        clear_up(project, id, judging);
    }
    report
}

/// A worktree's own log goes with it.
pub fn log_in_checkout(project: &Project, id: LockId, spent: &[Spent]) -> Result<()> {
    let Some(origin) = Origin::of(project)? else { return Ok(()) };
    let mut oracle = Oracle::start(&origin.checkout)?;
    spent.iter().try_for_each(|spent| oracle.tell(&Request::Spent { id, spent: *spent }))
}

/// The report on a set-up in which the lock's checks cannot pass, if it is one.
pub fn preflight(oracle: &mut Oracle, id: LockId, flags: &Settings) -> Result<Option<Report>> {
    let approved = oracle.standing(id)?.map(|standing| standing.approved);
    let own = locks::layers(&oracle.project, None, flags)?.merged();
    let all = locks::layers(&oracle.project, approved.as_ref(), flags)?.merged();
    let paths = PathRules { written: own.allow_write, hidden: own.hide };
    oracle.ask(&Request::Preflight { id, paths, of_work: WorkOnly { ports: all.allow_ports, variables: all.env } })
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
    let standing = Oracle::start(project).and_then(|mut oracle| oracle.standing(id)).unwrap_or_default();
    let abandoned = standing.is_some_and(|standing| standing.status == Status::Abandoned);
    locks::record_status(project, id, if abandoned { Status::Abandoned } else { Status::Incomplete });
}

/// An oracle that is ready to judge the tree as it is, and has the claims.
pub fn judge(project: &Project, judging: &Judging) -> Result<Oracle> {
    let (mut oracle, _) = hold(project, judging)?;
    judging.claims.iter().try_for_each(|file| claims::Place::of(project, file)?.hand_over(&mut oracle))?;
    Ok(oracle)
}

/// An oracle that holds the work tree, with any crashed run cleared up.
fn hold(project: &Project, judging: &Judging) -> Result<(Oracle, Tier)> {
    let (mut oracle, tier) = proof::with_tier(project, judging.sandbox, |tier| {
        receipts::prepare(project, judging.receipt.as_deref(), tier)?;
        trim::now_and_then(project)?;
        Oracle::start_judge(project, tier)
    })?;
    oracle.proxy = Some(network::registry_proxy);
    put_back::control_files(&mut oracle)?;
    Ok((oracle, tier))
}
