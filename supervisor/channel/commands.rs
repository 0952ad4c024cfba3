//! What cdir's commands do inside `cdir run`: some answer for the running lock, and the owner's are refused.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::{Question, Standing};

use crate::cli::undo::UndoCommand;
use crate::cli::{Command, LockCommand, ReportArgs, VerifyArgs};
use crate::render::Format;
use crate::{lock, run};

/// `None` for a command that goes its usual way. No refusal here is a defence: the sandbox hides cdir's state.
pub fn intercept(command: &Command, project: impl Fn() -> Result<Project>) -> Result<Option<ExitCode>> {
    let changes = |name| {
        bail!(
            "`cdir {name}` is refused inside `cdir run`, where cdir can change nothing; \
             stop and ask the owner to run it outside"
        )
    };
    let private =
        |name| bail!("`cdir {name}` reads cdir's state, so it is refused inside `cdir run`; try `cdir verify`");
    let about = |id| project().and_then(|project| Ok((running(&project, id)?, project)));
    let check_so_far = |id, format: Format| {
        let (_, project) = about(id)?;
        run::conclude(&project, &run::into_report(super::ask(&project, &Question::CheckSoFar)?)?, Some(format))
    };
    let code = match command {
        Command::Verify(VerifyArgs { judging, .. }) | Command::Report(ReportArgs { judging, .. })
            if judging.claims.is_some() =>
        {
            bail!("claims are cross-checked when the run ends, not inside `cdir run`; drop --claims")
        }
        Command::Verify(VerifyArgs { judging, .. }) | Command::Report(ReportArgs { judging, .. })
            if judging.receipt.is_some() =>
        {
            bail!("inside `cdir run` there is only a check of the work so far, which gets no receipt; drop --receipt")
        }
        Command::Receipt(_) => private("receipt"),
        Command::Verify(args) => {
            ensure!(args.test_timeout.is_none(), "inside `cdir run` the lock's timeout holds; drop --test-timeout");
            check_so_far(args.id, args.judging.format)
        }
        Command::Report(args) if args.attempt.is_some() => private("report --attempt"),
        Command::Report(args) => check_so_far(args.id, args.judging.format),
        Command::Lock(command) => match command {
            LockCommand::Ls => project().and_then(|project| lock::running::ls(&project, &super::running(&project)?)),
            LockCommand::Show(arg) => about(arg.id).and_then(|(it, project)| lock::running::show(&project, &it)),
            LockCommand::Check(arg) => about(arg.id).and_then(|(it, project)| lock::running::check(&project, &it)),
            LockCommand::New(_) => changes("lock new"),
            LockCommand::Activate(_) => changes("lock activate"),
            LockCommand::Allow(_) => changes("lock allow"),
            LockCommand::Abandon(_) => changes("lock abandon"),
            LockCommand::Rebase(_) => changes("lock rebase"),
            LockCommand::Holdout(_) => changes("lock holdout"),
        },
        Command::Run(_) => changes("run"),
        Command::Ci(_) => changes("ci"),
        Command::Worktree(_) => changes("worktree"),
        Command::Init { .. } => changes("init"),
        Command::Undo(UndoCommand::Checkpoint { .. }) => changes("checkpoint"),
        Command::Undo(UndoCommand::Undo(_)) => changes("undo"),
        Command::Undo(UndoCommand::Gc(_)) => changes("gc"),
        Command::Undo(UndoCommand::Diff(_)) => private("diff"),
        Command::Restore(_) => changes("restore"),
        Command::Log(_) => private("log"),
        _ => return Ok(None),
    };
    code.map(Some)
}

fn running(project: &Project, asked: LockId) -> Result<Standing> {
    let standing = super::running(project)?;
    ensure!(standing.id == asked, "this is inside the run of {}, so cdir answers for no other lock", standing.id);
    Ok(standing)
}
