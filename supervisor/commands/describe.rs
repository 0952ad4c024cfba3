//! What cdir says about itself to other programs: shell completions, man pages and JSON Schemas.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cdir_policies::{Checks, Lock, Policy, schema};
use cdir_protocol::Report;
use clap::{CommandFactory, Subcommand, ValueEnum};
use clap_complete::Shell;

use super::Cli;
use crate::render;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum DescribeCommand {
    /// Print the JSON Schema of a file that cdir reads or writes
    #[command(after_help = "Example:\n  cdir schema lock > lock.schema.json")]
    Schema {
        /// The kind of file
        kind: Kind,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  cdir completions fish > ~/.config/fish/completions/cdir.fish")]
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Write a man page for each command
    #[command(after_help = "Example:\n  cdir man ~/.local/share/man/man1")]
    Man {
        /// The folder for the pages; it is made if it is missing
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Kind {
    Lock,
    Policy,
    Checks,
    Report,
}

pub fn main(command: DescribeCommand) -> Result<()> {
    match command {
        DescribeCommand::Schema { kind } => {
            let schema = match kind {
                Kind::Lock => schema::of_yaml::<Lock>(),
                Kind::Policy => schema::of_yaml::<Policy>(),
                Kind::Checks => schema::of_yaml::<Checks>(),
                Kind::Report => schema::of_json::<Report>(),
            };
            let mut json = schema.to_value();
            json.sort_all_objects();
            render::print(&format!("{json:#}\n"))?;
        }
        DescribeCommand::Completions { shell } => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cdir", &mut script);
            render::print(&String::from_utf8(script)?)?;
        }
        DescribeCommand::Man { folder } => {
            fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder)).with_context(
                || format!("cannot write man pages in {}; name a folder that you can write", folder.display()),
            )?
        }
    }
    Ok(())
}
