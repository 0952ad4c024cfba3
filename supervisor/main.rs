//! The supervisor: cdir's commands, and all that people read. It decides nothing about a change; the oracle does.

mod channel;
mod checks;
mod ci;
mod claims;
mod cli;
mod demo;
mod describe;
mod diff;
mod doctor;
mod explain;
mod gc;
mod grants;
mod hard_links;
mod hook;
mod init;
mod install;
mod lock;
mod log;
mod mcp;
mod network;
mod oracle;
mod proof;
mod proxy;
mod put_back;
mod query;
mod receipt;
mod remedy;
mod render;
mod replace;
mod restore;
mod run;
mod sandbox;
mod sandbox_explain;
mod state;
mod status;
mod terminal;
mod turn;
mod undo;
mod worktree;

use std::process::ExitCode;

use cdir_policies::Project;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    cdir_runner::enter_if_helper();
    if let Some(code) = oracle::serve_if_asked().or_else(mcp::worker::serve_if_asked) {
        return code;
    }
    receipt::hold_key();
    cli::parse().map_or_else(|error| cli::explain(&error), obey)
}

fn obey(cli: Cli) -> ExitCode {
    let root = cli.root.clone();
    let needs_state = matches!(
        cli.command,
        Command::Status(_) | Command::Verify(_) | Command::Report(_) | Command::Log(_) | Command::Restore(_)
    ) || matches!(&cli.command, Command::Undo(command) if !matches!(command, cli::undo::UndoCommand::Gc(_)));
    let code = dispatch(cli).unwrap_or_else(|error| {
        render::error(&remedy::with_remedy(&error));
        ExitCode::FAILURE
    });
    if needs_state && !channel::is_inside() {
        let offers = Project::find(root.as_deref()).map(|project| state::missing::offers(&project));
        offers.iter().flatten().for_each(|offer| render::warn(offer));
    }
    code
}

fn dispatch(cli: Cli) -> anyhow::Result<ExitCode> {
    let project = || -> anyhow::Result<Project> {
        let project = state::rescue::find(cli.root.as_deref())?;
        state::moves::follow(&project).map(|()| project)
    };
    if channel::is_inside()
        && let Some(code) = channel::commands::intercept(&cli.command, project)?
    {
        return Ok(code);
    }
    match cli.command {
        Command::Sandbox(args) => sandbox::command(&project()?, &args),
        Command::Doctor(args) => doctor::command(project().ok().as_ref(), &args),
        Command::Run(args) if args.worktree => worktree::run(&project()?, &args),
        Command::Run(args) => run::run(&project()?, &args),
        Command::Worktree(args) => worktree::main(&project()?, &args),
        Command::Verify(args) => run::verify(&project()?, &args),
        Command::Report(args) => run::report(&project()?, &args),
        Command::Ci(args) => ci::main(&project()?, &args),
        Command::Hook(args) => hook::main(cli.root.as_deref(), &args),
        Command::Status(args) => status::main(&project()?, &args),
        Command::Lock(command) => lock::main(&project()?, command),
        Command::Mcp(args) => mcp::main(cli.root.as_deref(), &args),
        Command::Receipt(command) => receipt::main(project(), command),
        Command::Log(args) => log::main(&project()?, &args),
        Command::Explain { code } => explain::main(code),
        Command::Init { force } => init::main(&project()?, force),
        Command::Install(command) => install::main(cli.root.as_deref(), command),
        Command::Checks(args) => checks::main(&project()?, &args),
        Command::Undo(command) => undo::main(cli.root.as_deref(), project(), command),
        Command::Restore(args) => restore::main(&project()?, &args),
        Command::Describe(command) => describe::main(command),
        Command::Demo => demo::main(),
        Command::Query(command) => query::main(&project()?, command),
    }
}
