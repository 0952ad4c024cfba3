//! A command in the work's sandbox, for `cdir run` and for `cdir sandbox`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use cdir_policies::sandbox::{
    Agent, ConfigWatch, Environment, Grants, NetworkMode, Places, PnpmStore, Settings, Taker, lasting_cache, witnessed,
};
use cdir_policies::{Project, make_folder};
use cdir_protocol::{Aftermath, Network, Role, Spent};
use cdir_runner::{Exit, Job, Options, Outcome, Rules, Running, Tier, spawn_headless, spawn_with};
use tempfile::TempDir;

use super::channel::Relay;
use super::grants;
use super::network::Access;
use super::terminal::SavedTerminal;
use crate::scratch::Slip;
use crate::tree::answers::Answers;
use crate::tree::hard_links;
use crate::{render, scratch};

/// A command with the work's default grants, ready to start. Keep it until the command has ended.
pub struct Work {
    pub job: Job,
    /// Its agent's included.
    pub settings: Settings,
    pub network: Access,
    pub answers: Answers,
    /// For a command that runs without a terminal: its input, and perhaps where its output goes.
    pub streams: Option<(File, Option<PipeWriter>)>,
    agent_config: Option<ConfigWatch>,
    _pnpm: PnpmStore,
    /// Its lock keeps the cache from being trimmed away.
    _cache: Option<File>,
    _terminal: Option<SavedTerminal>,
    /// The sandbox's keeper deletes this too, in case we are killed.
    _scratch: TempDir,
}

/// How a command ended. Nothing that it started is alive.
pub struct Ended {
    pub outcome: Outcome,
    pub network: Option<Network>,
    pub aftermath: Aftermath,
}

impl Work {
    /// Also tells the user what the command will not get.
    pub fn prepare(project: &Project, tier: Tier, settings: &Settings, argv: &[OsString], cwd: &Path) -> Result<Self> {
        let agent = Agent::choose(settings.agent.as_deref(), argv)?;
        let settings = &agent.as_ref().map_or_else(|| settings.clone(), |agent| agent.widen(settings));
        let scratch = scratch::create(project)?;
        let folder = scratch.path();
        grants::ensure_enforceable(project, tier, settings)?;
        let places = Places::of(project);
        grants::warn_of_signing(project, &places, settings);
        // Where the state cannot be written, which `Grants::for_work` reports, the cache lasts for this run only.
        let cache = lasting_cache(project).unwrap_or_else(|_| folder.join("cache"));
        make_folder(&cache)?;
        let held_cache = File::open(&cache).ok().filter(|folder| folder.try_lock_shared().is_ok());
        let temp = folder.join(scratch::TEMP);
        let mut environment = Environment::passing(&settings.env, &temp, &cache);
        cdir_policies::worktree::name_real_tree(&mut environment.vars, &project.tree);
        if !environment.withheld.is_empty() {
            let names = environment.withheld.join(", ");
            render::warn(&format!("withheld variables that look like secrets: {names}; --env NAME passes one"));
        }
        let mut grants = Grants::for_work(project, &places);
        let agent_config = agent.as_ref().map(|agent| agent.grant(project, &places, &mut grants)).transpose()?;
        let has_npmrc = settings.allow_read.iter().any(|path| path.ends_with("/.npmrc"));
        let caches = if has_npmrc { grants.caches.clone().without_npmrc() } else { grants.caches.clone() };
        let is_online = settings.network_mode() != NetworkMode::None;
        caches.furnish(Taker::Work { is_online }, &cache, &temp, &mut environment.vars);
        let pnpm = PnpmStore::lend(&places, &cache);
        let answers = Answers::new(project, agent.iter().flat_map(|it| it.answer_files(project, &places)).collect());
        grants.write.push(cache);
        grants.apply(project, settings);
        let Grants { read, write, hide, read_only, notes, .. } = grants;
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
        let settings = settings.clone();
        Ok(Self {
            job,
            settings,
            network,
            answers,
            streams: None,
            agent_config,
            _pnpm: pnpm,
            _cache: held_cache,
            _terminal: SavedTerminal::save(),
            _scratch: scratch,
        })
    }

    /// Serves the command, which has started, until it has ended.
    pub fn attend(&self, running: Running) -> Result<Ended> {
        let (outcome, network) = self.network.attend(running)?;
        let limit = if outcome.exit == Exit::TimedOut { self.settings.timeout } else { None };
        self.answers.take_back();
        let agent_config = self.agent_config.as_ref().and_then(ConfigWatch::change);
        let was_interrupted = cdir_runner::was_interrupted();
        let aftermath = Aftermath { timed_out: limit, agent_config, was_interrupted, ..Aftermath::default() };
        Ok(Ended { outcome, network, aftermath })
    }

    /// Runs it as the work of a `cdir run`.
    pub fn run_with_channel(mut self, project: &Project, stdout_to_stderr: bool) -> Result<Ended> {
        self.job.rules.witnessed = witnessed(project);
        hard_links::cut(project, self.job.tier)?;
        let relay = Relay::open(project, &mut self.job)?;
        let options = Options { stdout_to_stderr, remove_temp: true, fork_keeper: false };
        let (blocked, started) = (Slip::create(&self.job.rules.temp.join(scratch::BLOCKED))?, Instant::now());
        let running = match self.spawn(options)? {
            // The channel is a convenience. If it is not what was refused, the second try is refused too.
            Err(cdir_runner::Error::Refused(why)) => {
                relay.withdraw(&mut self.job, why)?;
                self.spawn(options)?
            }
            started => started,
        };
        let mut ended = self.attend(running?)?;
        ended.aftermath.blocked = blocked.read()?;
        ended.aftermath.spent.push(spent(Role::Author, started));
        Ok(ended)
    }

    /// Runs it for a second agent, which can ask the oracle nothing.
    pub fn run_aside(self, role: Role) -> Result<Ended> {
        let started = Instant::now();
        let mut ended = self.attend(self.spawn(Options { remove_temp: true, ..Options::default() })??)?;
        ended.aftermath.spent.push(spent(role, started));
        Ok(ended)
    }

    fn spawn(&self, options: Options) -> io::Result<cdir_runner::Result<Running>> {
        let Some((input, output)) = &self.streams else { return Ok(spawn_with(&self.job, options)) };
        let output = output.as_ref().map(PipeWriter::try_clone).transpose()?;
        Ok(spawn_headless(&self.job, options, input.try_clone()?.into(), output.map(Into::into)))
    }
}

/// The oracle fills in the attempt.
fn spent(role: Role, started: Instant) -> Spent {
    Spent { role, attempt: 0, duration_ms: started.elapsed().as_millis() as u64, usage: Default::default() }
}
