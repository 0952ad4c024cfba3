//! `cdir checkpoint` and `undo`. The oracle plans an undo, and this carries the plan out.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::undo::{Action, Ask, Plan, Step, Told, Wish};
use cdir_protocol::{Reply, Request};

use crate::cli::undo::{UndoArgs, UndoCommand};
use crate::oracle::{Oracle, unexpected};
use crate::render::say;
use crate::state::marks;
use crate::{diff, gc, put_back};

pub fn main(project: Result<Project>, command: UndoCommand) -> Result<ExitCode> {
    match command {
        UndoCommand::Checkpoint { id } => checkpoint(&project?, id),
        UndoCommand::Undo(args) => undo(&project?, &args),
        UndoCommand::Diff(lock) => diff::main(&project?, lock.id),
        UndoCommand::Gc(args) => gc::main(project, &args),
    }
}

pub fn ask(oracle: &mut Oracle, ask: Ask) -> Result<Told> {
    match oracle.ask(&Request::Undo(ask))? {
        Reply::Undo(told) => Ok(told),
        _ => Err(unexpected()),
    }
}

pub fn bytes(oracle: &mut Oracle, question: Ask) -> Result<Vec<u8>> {
    let Told::Bytes(bytes) = ask(oracle, question)? else { return Err(unexpected()) };
    Ok(bytes)
}

fn checkpoint(project: &Project, id: Option<LockId>) -> Result<ExitCode> {
    take_checkpoint(project, id)?.iter().try_for_each(|note| say(note)).map(|()| ExitCode::SUCCESS)
}

/// Also takes the lock's baseline, if it has none. Returns what the owner should know.
pub fn take_checkpoint(project: &Project, id: Option<LockId>) -> Result<Vec<String>> {
    let mut oracle = Oracle::start(project)?;
    put_back::control_files(&mut oracle)?;
    let Told::Notes(notes) = ask(&mut oracle, Ask::Checkpoint(id))? else { return Err(unexpected()) };
    id.map_or(Ok(()), |id| marks::leave(&mut oracle, id)).map(|()| notes)
}

fn undo(project: &Project, args: &UndoArgs) -> Result<ExitCode> {
    Ok(if go_back(project, args)?.losses.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the plan, and carries it out.
pub fn go_back(project: &Project, args: &UndoArgs) -> Result<Plan> {
    let UndoArgs { id, dry_run, violations, keep_untracked, force: _ } = *args;
    let mut oracle = Oracle::start(project)?;
    if !dry_run {
        put_back::control_files(&mut oracle)?;
    }
    let wish = Wish { id, dry_run, violations, keep_untracked };
    let Told::Plan(plan) = ask(&mut oracle, Ask::Plan(wish))? else { return Err(unexpected()) };
    say(&format!("Return to {}:", plan.target))?;
    plan.steps.iter().try_for_each(|step| say(&format!("  {}", step.text)))?;
    plan.losses.iter().try_for_each(|loss| say(&format!("  not undone: {loss}")))?;
    if plan.steps.is_empty() {
        say("Nothing to undo.")?;
    } else if dry_run {
        say("Dry run: nothing was changed.")?;
    } else {
        let mut done = 0;
        let outcome = plan.steps.iter().try_for_each(|step| {
            apply(&mut oracle, project, done, step).map(|()| done += 1).with_context(|| {
                format!("undo stopped at {}; once the cause is mended, `cdir undo` finishes it", step.path)
            })
        });
        let logged = ask(&mut oracle, Ask::Applied(done));
        outcome.and(logged)?;
        say("Done. `cdir undo` takes this undo back.")?;
    }
    Ok(plan)
}

fn apply(oracle: &mut Oracle, project: &Project, number: usize, step: &Step) -> Result<()> {
    let clear = (step.action != Action::Delete).then_some(put_back::move_aside as put_back::Clear);
    let Some(place) = put_back::reach(&step.anchor, &step.path, clear)? else { return Ok(()) };
    let folder = place.parent().context("it has no folder")?;
    let mut draft = tempfile::Builder::new();
    draft.prefix(".cdir-undo-");
    let mut copy_to = |out: &mut dyn Write| loop {
        match bytes(oracle, Ask::Content(number))? {
            part if part.is_empty() => return anyhow::Ok(()),
            part => out.write_all(&part)?,
        }
    };
    let draft = match step.action {
        Action::Delete => {
            fs::remove_file(&place)?;
            let mut above = folder.ancestors().take_while(|folder| *folder != step.anchor && *folder != project.root);
            // Stops at the first folder that still holds something.
            _ = above.try_for_each(fs::remove_dir);
            return Ok(());
        }
        Action::File { mode } => {
            let file = draft.tempfile_in(folder)?;
            copy_to(&mut cdir_policies::Sparse(file.as_file()))?;
            file.as_file().set_permissions(Permissions::from_mode(mode))?;
            file.into_temp_path()
        }
        Action::Symlink => {
            let mut target = Vec::new();
            copy_to(&mut target)?;
            draft.make_in(folder, |path| symlink(OsStr::from_bytes(&target), path))?.into_temp_path()
        }
    };
    if step.anchor != project.tree {
        let held = place.with_added_extension("lock");
        ensure!(!held.exists(), "git holds {}; if no git is running, delete that file", held.display());
    }
    if place.symlink_metadata().is_ok_and(|meta| meta.is_dir()) && fs::remove_dir(&place).is_err() {
        put_back::move_aside(&place)?;
    }
    Ok(draft.persist(&place)?)
}
