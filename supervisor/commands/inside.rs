//! What cdir's commands do inside `cdir run`: some answer for the running lock, and the owner's are refused.

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::Question;

use super::lock::{LockCommand, print_validity};
use super::{Command, conclude};
use crate::render::{lock as view, print};
use crate::run::Judging;
use crate::tree::locks::standing::{approved, examine_running};
use crate::{oracle, scratch};

/// `None` for a command that goes its usual way. No refusal here is a defence: the sandbox hides cdir's state.
pub fn intercept(command: &Command, project: impl Fn() -> Result<Project>) -> Result<Option<ExitCode>> {
    let changes = |name: &str| {
        bail!(
            "`cdir {name}` is refused inside `cdir run`, where cdir can change nothing; \
             stop and ask the owner to run it outside"
        )
    };
    let private =
        |name| bail!("`cdir {name}` reads cdir's state, so it is refused inside `cdir run`; try `cdir verify`");
    let about = |asked: Option<LockId>| {
        let project = project()?;
        let running = oracle::running(&project)?;
        let id = running.id;
        ensure!(
            asked.is_none_or(|asked| asked == id),
            "this is inside the run of {id}, so cdir answers for no other lock"
        );
        Ok((project, running))
    };
    let approved = |id| about(id).and_then(|(project, running)| approved(&project, &running));
    let check_so_far = |id, judging: &Judging, reuse| {
        ensure!(
            judging.claims.is_none(),
            "claims are cross-checked when the run ends, not inside `cdir run`; drop --claims"
        );
        ensure!(
            judging.receipt.is_none(),
            "inside `cdir run` there is only a check of the work so far, which gets no receipt; drop --receipt"
        );
        let (project, _) = about(id)?;
        conclude(&project, &oracle::question(&project, Question::CheckSoFar { reuse })?, judging, true)
    };
    let code = match command {
        Command::Receipt(_) => private("receipt"),
        Command::Verify(args) => {
            ensure!(args.test_timeout.is_none(), "inside `cdir run` the lock's timeout holds; drop --test-timeout");
            ensure!(!args.is_without_lock(), "inside `cdir run` the lock's rules hold; run `cdir verify` alone");
            check_so_far(args.id, &args.judging, false)
        }
        Command::Report(args) if args.attempt.is_some() => private("report --attempt"),
        Command::Report(args) => check_so_far(args.lock.id, &args.judging, !args.reverify),
        Command::Lock(command) => match command {
            LockCommand::Ls => {
                let (file, approval) = approved(None)?;
                print(&view::row(&file.lock, &approval)).map(|()| ExitCode::SUCCESS)
            }
            LockCommand::Show(lock) => {
                let (file, approval) = approved(lock.id)?;
                print(&view::page(&file, &approval, &[])).map(|()| ExitCode::SUCCESS)
            }
            LockCommand::Check(lock) => {
                let (project, running) = about(lock.id)?;
                print_validity(running.id, &examine_running(&project, &running)?)
            }
            other => changes(&format!("lock {other}")),
        },
        Command::Run(_) => changes("run"),
        Command::Do(_) => changes("do"),
        Command::Commit(_) => changes("commit"),
        Command::Pr(_) => changes("pr"),
        Command::Review(_) => changes("review"),
        Command::Ci(_) => changes("ci"),
        Command::Worktree(_) => changes("worktree"),
        Command::Init { .. } => changes("init"),
        Command::Checkpoint { .. } => changes("checkpoint"),
        Command::Undo(_) => changes("undo"),
        Command::Gc(_) => changes("gc"),
        Command::Diff(_) => private("diff"),
        Command::Restore(_) => changes("restore"),
        Command::Log(_) => private("log"),
        _ => return Ok(None),
    };
    code.map(Some)
}

/// `cdir blocked`. The supervisor reads the file when the work has ended.
pub fn give_up(reason: &str) -> Result<()> {
    let folder = scratch::of_run().context("`cdir blocked` is for the work inside `cdir do` or `cdir run`")?;
    fs::write(folder.join(scratch::BLOCKED), reason).context("cannot note the reason")?;
    print("Noted. Stop now: the work will not be verified, and the owner reads your reason first.\n")
}
