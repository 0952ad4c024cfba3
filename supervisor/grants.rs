//! The flags that shape a sandbox, and their merging with the user's config and the approved contract.

use anyhow::Result;
use cdir_policies::sandbox::{
    Layers, NetworkMode, Settings, UserConfig, parse_duration, parse_port, parse_variable_name,
};
use cdir_policies::{Lock, Policy, Project};
use cdir_protocol::Contract;
use clap::Args;

use crate::cli::not_blank;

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
        let approved = approved.map(parse).transpose()?;
        let approved = approved.as_ref().map(|(policy, lock)| (policy, lock));
        Ok(Layers::new(project, &UserConfig::load()?, approved, &self.clone().into())?)
    }
}

fn parse(contract: &Contract) -> Result<(Policy, Lock)> {
    let policy = contract.policy.as_deref().map(|text| Policy::parse(text, Policy::FILE)).transpose()?;
    Ok((policy.unwrap_or_default(), Lock::parse(&contract.lock, "the approved lock")?))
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
