//! The commands that ask the code index: `index`, `map`, `why`, `search`, `callers`, `callees` and `affected`.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::Project;
use cdir_protocol::query::Query;
use clap::{Args, Subcommand};

use super::exit_code;
use super::flags::{Output, not_blank, positive};
use crate::{oracle, render, tree};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum QueryCommand {
    /// Bring the code index up to date, and list the files that it could not read
    #[command(after_help = "Example:\n  cdir index")]
    Index(Output),
    /// List the symbols that matter most to some words
    #[command(after_help = "Example:\n  cdir map \"invoice rounding\" --max-tokens 500")]
    Map {
        /// What you want to work on
        #[arg(required = true, value_parser = not_blank)]
        words: Vec<String>,
        /// List at most this many symbols
        #[arg(long, value_name = "N", default_value_t = 30, value_parser = positive)]
        top: u64,
        /// Keep the text within this many tokens, at 4 characters each
        #[arg(long, value_name = "N", default_value_t = 1024, value_parser = positive)]
        max_tokens: u64,
        #[command(flatten)]
        output: Output,
    },
    /// Show what a change to a symbol can break: callers, tests, and files that change with it
    #[command(after_help = "Example:\n  cdir why Invoice.total")]
    Why(SymbolArgs),
    /// Find symbols by the words in their names, paths and signatures
    #[command(after_help = "Example:\n  cdir search parse header")]
    Search {
        /// Words that must all occur, whole or as the start of a word
        #[arg(required = true, value_parser = not_blank)]
        words: Vec<String>,
        /// List at most this many symbols
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = positive)]
        limit: u64,
        #[command(flatten)]
        output: Output,
    },
    /// List what calls a symbol
    #[command(after_help = "Example:\n  cdir callers Invoice.total")]
    Callers(SymbolArgs),
    /// List what a symbol calls
    #[command(after_help = "Example:\n  cdir callees Invoice.total")]
    Callees(SymbolArgs),
    /// List the files and tests that a change can reach
    #[command(after_help = "Example:\n  cdir affected src/money.py")]
    Affected {
        /// The files or folders that change [default: all that is not yet committed]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Debug, Args)]
pub struct SymbolArgs {
    /// A name, Type.member or FILE#SYMBOL; failing that, a part of one
    #[arg(value_parser = not_blank)]
    pub symbol: String,
    #[command(flatten)]
    pub output: Output,
}

pub fn main(project: &Project, command: QueryCommand) -> Result<ExitCode> {
    let ask = |query| oracle::query(project, query);
    let (answer, Output { json }) = match command {
        QueryCommand::Index(output) => (ask(Query::Index)?, output),
        QueryCommand::Map { words, top, max_tokens, output } => {
            let map = ask(Query::Map { words: words.join(" "), top: top as usize })?;
            (render::answer::packed(map, max_tokens as usize), output)
        }
        QueryCommand::Why(args) => (ask(Query::Why { symbol: args.symbol })?, args.output),
        QueryCommand::Search { words, limit, output } => {
            (ask(Query::Search { words: words.join(" "), limit: limit as usize })?, output)
        }
        QueryCommand::Callers(args) => (ask(Query::Callers { symbol: args.symbol })?, args.output),
        QueryCommand::Callees(args) => (ask(Query::Callees { symbol: args.symbol })?, args.output),
        QueryCommand::Affected { paths, output } => {
            let here = env::current_dir().ok().filter(|here| here.starts_with(&project.root));
            let paths =
                paths.iter().map(|path| tree::from_root(project, &here.as_ref().unwrap_or(&project.root).join(path)));
            (ask(Query::Affected { paths: paths.collect::<Result<_>>()? })?, output)
        }
    };
    render::print(&if json { render::answer_json::json(&answer) } else { render::answer::page(&answer) })?;
    Ok(exit_code(answer.is_found()))
}
