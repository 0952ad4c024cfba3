//! The flags that shape a sandbox, and their merging with the user's config and the approved contract.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use cdir_policies::sandbox::{
    Agent, Layers, NetworkMode, NetworkPolicy, Places, Settings, Source, UserConfig, in_tree, parse_duration,
    parse_port, parse_variable_name, signs_commits,
};
use cdir_policies::{Lock, Policy, Project};
use cdir_protocol::Contract;
use cdir_runner::Tier;
use clap::Args;

use crate::cli::not_blank;
use crate::render;

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Sandbox")]
pub struct GrantFlags {
    /// The network: none, allow-list, observe or open [default: none, or allow-list if a host is allowed]
    #[arg(long, value_name = "MODE")]
    network: Option<NetworkMode>,
    /// A host that the command may reach: HOST[:PORT], *.DOMAIN, or @GROUP from your config
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = not_blank)]
    allow_host: Vec<String>,
    /// A loopback port of this machine that the command may reach, such as a database's
    #[arg(long, value_name = "PORT", value_delimiter = ',', value_parser = parse_port)]
    allow_port: Vec<u16>,
    /// A UNIX socket of this machine that the command may reach: its path, or ssh-agent
    #[arg(long, value_name = "PATH", value_parser = not_blank)]
    allow_socket: Vec<String>,
    /// A port of the command's own server that this machine may reach
    #[arg(long, value_name = "PORT", value_delimiter = ',', value_parser = parse_port)]
    publish_port: Vec<u16>,
    /// A file or folder that the command may read
    #[arg(long, value_name = "PATH", value_parser = not_blank)]
    allow_read: Vec<String>,
    /// A file or folder that the command may read and write
    #[arg(long, value_name = "PATH", value_parser = not_blank)]
    allow_write: Vec<String>,
    /// A file or folder that the command may not read, such as .env
    #[arg(long, value_name = "PATH", value_parser = not_blank)]
    hide: Vec<String>,
    /// A variable to pass on although it looks like a secret
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse_variable_name)]
    env: Vec<String>,
    /// The agent whose preset to use [default: chosen by the command's name]
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    agent: Option<String>,
    /// How long the command may take, such as 90s or 30m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<u64>,
}

impl GrantFlags {
    /// Only an approved contract counts, never the files in the tree: the work can write those.
    pub fn layers(&self, project: &Project, approved: Option<&Contract>) -> Result<Layers> {
        for name in self.env.iter().filter(|name| approved.is_none() && std::env::var_os(name).is_none()) {
            render::warn(&format!("--env {name} passes nothing: that variable is not set, or not exported"));
        }
        let approved = approved.map(parse).transpose()?;
        let approved = approved.as_ref().map(|(policy, lock)| (policy, lock));
        let layers = Layers::new(project, &UserConfig::load(project)?, approved, &self.clone().into())?;
        // A mistyped host is refused now, before a lock is approved or a run begins.
        NetworkPolicy::new(&layers.merged()).map_err(anyhow::Error::msg)?;
        Ok(layers)
    }
}

pub fn parse(contract: &Contract) -> Result<(Policy, Lock)> {
    Ok((contract.parse_policy(Policy::FILE)?, Lock::parse(&contract.lock, "the approved lock")?))
}

impl From<GrantFlags> for Settings {
    fn from(flags: GrantFlags) -> Self {
        Self {
            network: flags.network,
            allow_hosts: flags.allow_host,
            allow_ports: flags.allow_port,
            allow_sockets: flags.allow_socket,
            publish_ports: flags.publish_port,
            allow_read: flags.allow_read,
            allow_write: flags.allow_write,
            hide: flags.hide,
            env: flags.env,
            agent: flags.agent,
            timeout: flags.timeout,
        }
    }
}

/// A path that the tier cannot hide is an error, never dropped.
pub fn ensure_enforceable(project: &Project, tier: Tier, settings: &Settings) -> Result<()> {
    for path in settings.hide.iter().filter(|path| Path::new(path).exists()) {
        ensure!(tier != Tier::Off, "cannot hide {path:?} with the sandbox off; turn it on, or do not hide that path");
        ensure!(
            tier != Tier::Landlock || in_tree(project, path).is_none(),
            "the landlock sandbox cannot hide {path:?} inside the work tree; move it out of the tree for this run"
        );
    }
    Ok(())
}

/// Says up front what would otherwise fail, obscurely, in the middle of the work.
pub fn warn_of_signing(project: &Project, places: &Places, settings: &Settings) {
    if settings.allow_sockets.is_empty() && signs_commits(project, places) {
        render::warn(
            "git is set to sign commits, and your keys are out of the sandbox's reach: commit with --no-gpg-sign and \
             sign afterwards, or for SSH signing pass --allow-socket ssh-agent, which also allows logins as you",
        );
    }
}

/// What approving `contract` would grant, for its owner to read.
pub fn asked_by(project: &Project, contract: &Contract) -> Result<Vec<String>> {
    let layers = GrantFlags::default().layers(project, Some(contract))?;
    let lines = |(by, settings): &(Source, Settings)| -> Vec<String> {
        settings.describe().iter().map(|line| format!("{line} (from {by})")).collect()
    };
    Ok(layers.0.iter().flat_map(lines).collect())
}

/// The settings that the work gets, its preset's included, for the report.
pub fn in_force(settings: &Settings, argv: &[OsString]) -> Result<Vec<String>> {
    let agent = Agent::choose(settings.agent.as_deref(), argv)?;
    Ok(agent.map_or_else(|| settings.describe(), |agent| agent.widen(settings).describe()))
}
