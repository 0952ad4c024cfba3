//! Runs the work in its sandbox, for `cdir run` and for `cdir sandbox`.

use std::ffi::OsString;
use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use anyhow::Context;
use cdir_policies::Project;
use cdir_policies::sandbox::{
    Agent, ConfigWatch, Environment, Grants, NetworkMode, Places, Settings, frozen, lasting_cache,
};
use cdir_protocol::{Aftermath, Network};
use cdir_runner::{Exit, Job, Options, Rules, Running, Site, Standby, Tier, spawn_with};
use tempfile::TempDir;

use crate::channel::{Relay, SCRATCH_PREFIX};
use crate::cli::SandboxArgs;
use crate::network::Access;
use crate::terminal::SavedTerminal;
use crate::{grants, hard_links, proof, render, sandbox_explain};

const PRIVATE: u32 = 0o700;
const NO_TEMP: &str = "cannot create the sandbox's temp folder";

/// A command with the work's default grants, ready to start. Keep it until the command has ended.
struct Work {
    job: Job,
    network: Access,
    agent_config: Option<ConfigWatch>,
    _terminal: Option<SavedTerminal>,
    /// The sandbox's keeper deletes this too, in case we are killed.
    _scratch: TempDir,
}

impl Work {
    /// Also tells the user what the command will not get.
    fn prepare(
        project: &Project,
        tier: Tier,
        settings: &Settings,
        argv: &[OsString],
        cwd: &Path,
    ) -> anyhow::Result<Self> {
        let agent = Agent::choose(settings.agent.as_deref(), argv)?;
        let settings = &agent.as_ref().map_or_else(|| settings.clone(), |agent| agent.widen(settings));
        let scratch = scratch(project).context(NO_TEMP)?;
        let folder = scratch.path();
        grants::ensure_enforceable(project, tier, settings)?;
        let places = Places::of(project);
        grants::warn_of_signing(project, &places, settings);
        // Where the state cannot be written, which `Grants::for_work` reports, the cache lasts for this run only.
        let cache = lasting_cache(project).or_else(|_| private_folder(folder.join("cache"))).context(NO_TEMP)?;
        let mut environment = Environment::for_work(settings, &folder.join("tmp"), &cache);
        cdir_policies::worktree::name_real_tree(&mut environment.vars, &project.tree);
        if !environment.withheld.is_empty() {
            let names = environment.withheld.join(", ");
            render::warn(&format!("withheld variables that look like secrets: {names}; --env NAME passes one"));
        }
        let mut grants = Grants::for_work(project, &places);
        let agent_config = agent.as_ref().map(|agent| agent.grant(project, &places, &mut grants)).transpose()?;
        grants.write.push(cache);
        grants.apply(project, settings);
        let Grants { read, write, hide, read_only, notes } = grants;
        notes.iter().for_each(|note| render::warn(note));
        if nix::unistd::geteuid().is_root() && project.tree.metadata().is_ok_and(|tree| tree.uid() != 0) {
            render::warn(
                "root has no special rights in the sandbox, and this tree is another user's; run as its owner",
            );
        }
        let rules = Rules { read, write, hide, read_only, temp: folder.into(), ..Rules::default() };
        let timeout = settings.timeout.map(std::time::Duration::from_secs);
        let mut job = Job { argv: argv.into(), env: environment.vars, cwd: cwd.into(), tier, rules, timeout };
        if let Some(agent) = &agent {
            agent.adapt(&mut job.argv, &mut job.env, tier != Tier::Off);
        }
        let network = Access::grant(settings, &mut job)?;
        Ok(Self { job, network, agent_config, _terminal: SavedTerminal::save(), _scratch: scratch })
    }

    fn aftermath(&self, exit: Exit) -> Aftermath {
        Aftermath {
            timed_out: self.job.timeout.filter(|_| exit == Exit::TimedOut).map(|limit| limit.as_secs()),
            agent_config: self.agent_config.as_ref().and_then(ConfigWatch::change),
        }
    }

    /// For `cdir sandbox`, which runs where the user is.
    fn prepare_here(project: &Project, tier: Tier, settings: &Settings, argv: &[OsString]) -> anyhow::Result<Self> {
        let here = env::current_dir().ok().filter(|here| here.starts_with(&project.tree));
        let cwd = here.as_deref().unwrap_or(&project.root);
        let mut work = Self::prepare(project, tier, settings, argv, cwd)?;
        work.job.rules.read_only.extend(frozen(project, project.in_tree(cwd).as_slice(), &[], settings));
        Ok(work)
    }
}

/// Runs `argv` in the project's root. When this returns `Ok`, nothing that it started is alive.
///
/// Drop the `Running` late: the kernel takes some milliseconds to clear the sandbox away.
pub fn run_work(
    project: &Project,
    tier: Tier,
    settings: &Settings,
    read_only: Vec<PathBuf>,
    argv: &[OsString],
    stdout_to_stderr: bool,
) -> anyhow::Result<(Aftermath, cdir_runner::Outcome, Option<Network>, Option<Running>)> {
    let mut work = Work::prepare(project, tier, settings, argv, &project.root)?;
    work.job.rules.read_only.extend(read_only);
    work.job.rules.witnessed = cdir_policies::sandbox::witnessed(project);
    hard_links::cut(project, tier)?;
    let relay = Relay::open(project, &mut work.job)?;
    let options = Options { stdout_to_stderr, remove_temp: true, holder_exits: false };
    let running = match spawn_with(&work.job, options) {
        // The channel is a convenience. If it is not what was refused, the second try is refused too.
        Err(cdir_runner::Error::Refused(why)) => {
            relay.withdraw(&mut work.job, why)?;
            spawn_with(&work.job, options)
        }
        started => started,
    };
    let mut running = running?;
    let (outcome, network) = work.network.attend(&mut running)?;
    drop(relay);
    // Published ports are free only after that.
    let running = work.job.rules.network.published_ports.is_empty().then_some(running);
    Ok((work.aftermath(outcome.exit), outcome, network, running))
}

/// `cdir sandbox`, which exits as the command did.
pub fn command(project: &Project, args: &SandboxArgs) -> anyhow::Result<ExitCode> {
    let layers = args.grants.layers(project, None)?;
    let settings = layers.merged();
    let tier = args.sandbox.unwrap_or(cdir_runner::TIERS[0]);
    if let Some(subject) = &args.explain {
        let work = Work::prepare_here(project, tier, &settings, &args.command)?;
        let tier = proof::choose_tier(project, args.sandbox)?;
        grants::ensure_enforceable(project, tier, &settings)?;
        render::print(&match sandbox_explain::is_path(subject) {
            true => sandbox_explain::path(project, &layers, &work.job.rules, tier, subject)?,
            false => sandbox_explain::host(&work.network.policy, tier, subject)?,
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let options = Options { stdout_to_stderr: false, remove_temp: true, holder_exits: true };
    // The kernel makes the namespaces while the grants are worked out.
    let site = Site { tier, open_network: settings.network_mode() == NetworkMode::Open };
    let standby = proof::ensure(project, tier).and_then(|()| Standby::new(site, options));
    let mut work = Work::prepare_here(project, tier, &settings, &args.command)?;
    hard_links::cut(project, tier)?;
    let mut running = match standby.and_then(|standby| standby.spawn(&work.job)) {
        Ok(running) => running,
        // A trial costs as much as a start, so it is made only now, to tell a missing tier from a bad rule.
        Err(error) => {
            let tier = proof::choose_tier(project, args.sandbox)?;
            if tier == work.job.tier {
                return Err(error.into());
            }
            grants::ensure_enforceable(project, tier, &settings)?;
            render::warn(&format!("using the weaker {tier} sandbox ({error}); --sandbox {tier} chooses it quietly"));
            work.job.tier = tier;
            spawn_with(&work.job, options)?
        }
    };
    // A tier's usual gaps are in the manual. Those of this run alone must not pass in silence.
    let weakened = work.job.tier == Tier::Off || env::var_os(cdir_runner::ABI_CAP).is_some();
    let usual = if weakened { Vec::new() } else { cdir_runner::usual_gaps(work.job.tier) };
    let (outcome, network) = work.network.attend(&mut running)?;
    network.iter().for_each(render::network::tell);
    let Aftermath { timed_out, agent_config } = work.aftermath(outcome.exit);
    let timed_out = timed_out.map(|limit| format!("the command was ended after {limit}s; --timeout gives it longer"));
    timed_out.iter().chain(&agent_config).for_each(|warning| render::warn(warning));
    outcome.gaps.iter().filter(|gap| !usual.contains(gap)).for_each(|gap| render::warn(gap));
    Ok(outcome.exit.status().into())
}

/// A private folder outside the tree, with a `tmp` in it.
pub fn scratch(project: &Project) -> io::Result<TempDir> {
    let parent = env::temp_dir().canonicalize().ok().filter(|folder| !folder.starts_with(&project.tree));
    let scratch = tempfile::Builder::new()
        .prefix(SCRATCH_PREFIX)
        .permissions(Permissions::from_mode(PRIVATE))
        .tempdir_in(parent.as_deref().unwrap_or(Path::new("/tmp")))?;
    private_folder(scratch.path().join("tmp"))?;
    Ok(scratch)
}

fn private_folder(path: PathBuf) -> io::Result<PathBuf> {
    DirBuilder::new().mode(PRIVATE).create(&path).map(|()| path)
}
