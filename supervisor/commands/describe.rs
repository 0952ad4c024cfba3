//! What cdir says about itself: shell completions, man pages, JSON Schemas, and what a finding's code means.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cdir_policies::{Checks, Code, Lock, Policy, schema};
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

pub fn explain(code: Option<Code>) -> Result<()> {
    render::print(&code.map_or_else(all_codes, meaning))
}

fn meaning(code: Code) -> String {
    format!("{code}: {}\n\n{}\n\nRemedy: {}\n", code.summary(), code.description(), code.remedy())
}

fn all_codes() -> String {
    let width = Code::ALL.iter().map(|code| code.to_string().len()).max().unwrap_or_default();
    let line = |code: &Code| {
        let off = if code.default_off() { " (off by default)" } else { "" };
        format!("{:width$}  {}{off}\n", code.to_string(), code.summary())
    };
    Code::ALL.iter().map(line).collect()
}
