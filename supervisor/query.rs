//! The commands that ask the code index: `index`, `map`, `why`, `search`, `callers`, `callees` and `affected`.

use std::env;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::{Project, RepoPath};
use cdir_protocol::query::{Answer, Query};
use cdir_protocol::{Question, Reply};

use crate::cli::query::{Output, QueryCommand};
use crate::oracle::{Oracle, unexpected};
use crate::render;

pub fn main(project: &Project, command: QueryCommand) -> Result<ExitCode> {
    let (answer, Output { json }) = match command {
        QueryCommand::Index(output) => (ask(project, Query::Index)?, output),
        QueryCommand::Map { words, top, max_tokens, output } => {
            (map(project, words.join(" "), top as usize, max_tokens as usize)?, output)
        }
        QueryCommand::Why(args) => (ask(project, Query::Why { symbol: args.symbol })?, args.output),
        QueryCommand::Search { words, limit, output } => {
            (ask(project, Query::Search { words: words.join(" "), limit: limit as usize })?, output)
        }
        QueryCommand::Callers(args) => (ask(project, Query::Callers { symbol: args.symbol })?, args.output),
        QueryCommand::Callees(args) => (ask(project, Query::Callees { symbol: args.symbol })?, args.output),
        QueryCommand::Affected { paths, output } => {
            let here = env::current_dir().ok().filter(|here| here.starts_with(&project.root));
            let paths = paths.iter().map(|path| from_root(project, &here.as_ref().unwrap_or(&project.root).join(path)));
            (ask(project, Query::Affected { paths: paths.collect::<Result<_>>()? })?, output)
        }
    };
    render::print(&if json { render::answer_json::json(&answer) } else { render::answer::page(&answer) })?;
    Ok(if answer.is_found() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn ask(project: &Project, query: Query) -> Result<Answer> {
    match Oracle::question(project, Question::Index(query))? {
        Reply::Answer(answer) => Ok(*answer),
        _ => Err(unexpected()),
    }
}

/// A map whose text fits `max_tokens`.
pub fn map(project: &Project, words: String, top: usize, max_tokens: usize) -> Result<Answer> {
    match ask(project, Query::Map { words, top })? {
        Answer::Map(map) => Ok(Answer::Map(render::answer::packed(map, max_tokens))),
        _ => Err(unexpected()),
    }
}

/// `path` is absolute, and need not exist.
pub fn from_root(project: &Project, path: &Path) -> Result<RepoPath> {
    let existing = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
    let mut real = existing.canonicalize().with_context(|| format!("cannot read {}", existing.display()))?;
    for part in path.components().skip(existing.components().count()) {
        real = if part == Component::ParentDir {
            real.parent().map(PathBuf::from).unwrap_or(real)
        } else {
            real.join(part)
        };
    }
    let inside = project.in_tree(&real).and_then(|path| path.below(&project.prefix()).map(RepoPath::new));
    inside.with_context(|| format!("{} lies outside the project at {}", real.display(), project.root.display()))
}
