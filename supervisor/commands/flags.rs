//! The arguments that several commands take, and the readers of their values.

use anyhow::Result;
use cdir_policies::sandbox::{NetworkMode, Settings, parse_duration, parse_port, parse_variable_name};
use cdir_policies::{LockId, Project};
use cdir_protocol::CiRequest;
use cdir_runner::Tier;
use clap::Args;

// A doc comment on one of these structs would become the help of each command that takes it.
#[derive(Debug, Args)]
pub struct LockArg {
    /// The lock, such as IL-0001 [default: the one that is open]
    #[arg(value_parser = lock_id)]
    pub id: Option<LockId>,
}

impl LockArg {
    /// The lock that is named, or else the one that `choose` finds.
    pub fn or(&self, project: &Project, choose: impl FnOnce(&Project) -> Result<LockId>) -> Result<LockId> {
        self.id.map_or_else(|| choose(project), Ok)
    }
}

#[derive(Debug, Args)]
pub struct Output {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct TierFlag {
    /// The sandbox tier: namespaces, landlock, seatbelt or off [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<Tier>,
}

// For a judgement without a lock, where the flags are the owner's only word.
#[derive(Debug, Args)]
pub struct Allowances {
    /// Let the work change a test: its id or name, a file or a folder (repeat the flag for more)
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, value_parser = not_blank)]
    allow_test: Vec<String>,
    /// Let a test fail, for one that is flaky or fails on the base too (repeat the flag for more)
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, value_parser = not_blank)]
    allow_failing_test: Vec<String>,
    /// Let the work change the policy, the checks, locks and protected files; the base's rules still judge it
    #[arg(long)]
    allow_config_change: bool,
    /// Accept the change that a report's token stands for (repeat the flag, or join with commas)
    #[arg(long, value_name = "TOKEN", value_delimiter = ',')]
    accept: Vec<String>,
}

impl Allowances {
    pub fn is_empty(&self) -> bool {
        self.allow_test.is_empty()
            && self.allow_failing_test.is_empty()
            && self.accept.is_empty()
            && !self.allow_config_change
    }

    /// For HEAD against `base_ref`, without a lock.
    pub fn request(&self, base_ref: String) -> CiRequest {
        CiRequest {
            base_ref,
            work_tree: false,
            verify_command: None,
            lock: None,
            may_change: self.allow_test.clone(),
            may_fail: self.allow_failing_test.clone(),
            allow_config_change: self.allow_config_change,
            accepted: self.accept.iter().flat_map(|tokens| tokens.split_whitespace()).map(str::to_lowercase).collect(),
        }
    }
}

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
            share_env: Vec::new(),
            agent: flags.agent,
            timeout: flags.timeout,
        }
    }
}

/// Scripts take exit 1 for "no such lock", whether the id is unknown or could never be one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoSuchLock(pub String);

pub fn lock_id(text: &str) -> Result<LockId, NoSuchLock> {
    text.parse().map_err(NoSuchLock)
}

pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is blank") } else { Ok(text.into()) }
}

pub fn positive(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|number| *number > 0).ok_or("expected a whole number above 0")
}
