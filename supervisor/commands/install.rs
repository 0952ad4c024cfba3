//! `cdir install` and `cdir uninstall`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cdir_policies::Project;
use clap::{Args, Subcommand};

use crate::agents::install::{Scope, install, named, names, print_config, uninstall};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum InstallCommand {
    /// Give coding agents cdir's MCP server, hooks and skill
    #[command(after_help = "Example:\n  cdir install claude-code git")]
    Install {
        #[arg(value_name = "AGENT", value_delimiter = ',', help = agents_help("the agents that are found, without git"))]
        agents: Vec<String>,
        #[command(flatten)]
        scope: ScopeFlags,
        /// Write nothing; print the named agents' files, or the MCP entry for any other agent
        #[arg(long)]
        print_config: bool,
    },
    /// Take out what `cdir install` wrote, and nothing else
    #[command(after_help = "Example:\n  cdir uninstall codex --user")]
    Uninstall {
        #[arg(value_name = "AGENT", value_delimiter = ',', help = agents_help("all"))]
        agents: Vec<String>,
        #[command(flatten)]
        scope: ScopeFlags,
    },
}

#[derive(Debug, Args)]
pub struct ScopeFlags {
    /// Use your own config, which holds for every project, instead of this project's
    #[arg(long)]
    user: bool,
}

impl ScopeFlags {
    fn scope(&self, root: Option<&Path>) -> Result<Scope> {
        if self.user {
            return Ok(Scope::User);
        }
        Ok(Scope::Project(Project::find(root).context("without --user, this needs a project")?))
    }
}

fn agents_help(default: &str) -> String {
    format!("Any of {} [default: {default}]", names())
}

pub fn main(root: Option<&Path>, command: InstallCommand) -> Result<()> {
    let failures = match command {
        InstallCommand::Install { agents, scope, print_config: true } => print_config(&agents, scope.user).map(|()| 0),
        InstallCommand::Install { agents, scope, .. } => install(&named(&agents)?, &scope.scope(root)?),
        InstallCommand::Uninstall { agents, scope } => uninstall(&named(&agents)?, &scope.scope(root)?),
    }?;
    ensure!(failures == 0, "{failures} file(s) were left untouched; put right what is named above, and run this again");
    Ok(())
}
