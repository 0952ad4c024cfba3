//! Checkpoints and undo. The oracle plans an undo, and this carries the plan out.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{LockId, Project};
use cdir_protocol::Request;
use cdir_protocol::undo::{Action, Latest, Plan, Step, UndoOptions, UndoRequest};

use super::put_back;
use crate::oracle::{self, Oracle, marks};
use crate::render::{self, say};
use crate::state;
use crate::state::worktrees::Worktree;

/// Also takes the lock's baseline, if it has none. Returns what the owner should know.
pub fn take_checkpoint(project: &Project, id: Option<LockId>) -> Result<Vec<String>> {
    let mut oracle = Oracle::start(project)?;
    put_back::control_files(&mut oracle)?;
    let notes = oracle.ask(&Request::Undo(UndoRequest::Checkpoint(id)))?;
    id.map_or(Ok(()), |id| marks::leave(&mut oracle, id)).map(|()| notes)
}

/// Where a plain undo acts: in the checkout, unless an undo in a worktree is later than all that was done there.
pub fn place_of_last(checkout: &Project) -> Result<Project> {
    let latest = |project: &Project| oracle::ask_if_any::<Option<Latest>>(project, &Request::Undo(UndoRequest::Latest));
    let undone = |worktree: Worktree| {
        let project = worktree.project().ok()?;
        Some((latest(&project).ok()?.filter(|it| it.is_undo)?.at, worktree.id, project))
    };
    match Worktree::all(checkout)?.into_iter().filter_map(undone).max_by_key(|(at, ..)| at.clone()) {
        Some((at, id, project)) if latest(checkout)?.is_none_or(|here| here.at < at) => {
            say(&format!("The last undo was in the worktree of {id}.")).map(|()| project)
        }
        _ => Ok(checkout.clone()),
    }
}

/// Prints the plan, and carries it out. Unless it `can_ask` the owner, a conflict needs `--force`.
pub fn go_back(project: &Project, options: UndoOptions, can_ask: bool) -> Result<Plan> {
    let mut oracle = Oracle::start(project)?;
    if !options.dry_run {
        put_back::control_files(&mut oracle)?;
    }
    let mut ask_plan = |options| oracle.ask::<Plan>(&Request::Undo(UndoRequest::Plan(options)));
    let mut plan = ask_plan(options)?;
    show(&plan)?;
    if plan.steps.is_empty() {
        say(if plan.losses.is_empty() { "Nothing to undo." } else { "Nothing else can be undone." })?;
        return Ok(plan);
    }
    if options.dry_run {
        return say("Dry run: nothing was changed.").map(|()| plan);
    }
    if !options.force
        && let Some(conflict) = plan.conflicts.first()
    {
        ensure!(can_ask, "nothing was undone: {conflict}; --force goes ahead, and saves what it overwrites");
        eprint!("Go ahead? A second `cdir undo` would bring back what this overwrites. [y/N] ");
        ensure!(render::hears_yes()?, "nothing was undone");
        let agreed = std::mem::replace(&mut plan, ask_plan(UndoOptions { force: true, ..options })?);
        if (&agreed.lines, &agreed.conflicts) != (&plan.lines, &plan.conflicts) {
            bail!("nothing was undone, since the plan has changed meanwhile; undo again");
        }
    }
    let mut done = 0;
    let outcome = plan.steps.iter().try_for_each(|step| {
        apply(&mut oracle, project, done, step).map(|()| done += 1).with_context(|| {
            format!("undo stopped at {}; once the cause is mended, `cdir undo` finishes it", step.path)
        })
    });
    let logged = oracle.ask::<Vec<String>>(&Request::Undo(UndoRequest::Applied(done)));
    outcome.and(logged)?;
    let result = if plan.losses.is_empty() { "Done." } else { "Not everything is back; see `not undone` above." };
    say(&format!("{result} `cdir undo` takes this undo back."))?;
    Ok(plan)
}

fn show(plan: &Plan) -> Result<()> {
    say(&format!("Take back {}:", plan.target))?;
    let parts =
        [("", &plan.lines), ("kept: ", &plan.kept), ("conflict: ", &plan.conflicts), ("not undone: ", &plan.losses)];
    parts.iter().try_for_each(|(label, lines)| lines.iter().try_for_each(|line| say(&format!("  {label}{line}"))))
}

const DRAFT: &str = ".cdir-undo-draft";

fn apply(oracle: &mut Oracle, project: &Project, number: usize, step: &Step) -> Result<()> {
    let deletes = matches!(step.action, Action::Delete | Action::DeleteFolder);
    let clear = (!deletes).then_some(put_back::move_aside as put_back::Clear);
    let Some(place) = put_back::reach(&step.anchor, &step.path, clear)? else { return Ok(()) };
    let folder = place.parent().context("it has no folder")?;
    let held = place.with_added_extension("lock");
    ensure!(!step.in_git || !held.exists(), "git holds {}; if no git is running, delete that file", held.display());
    let mut draft = tempfile::Builder::new();
    // Always the same name, so that this step takes away what a killed undo left of it.
    draft.prefix(DRAFT).rand_bytes(0);
    let _ = fs::remove_file(folder.join(DRAFT));
    let mut copy_to = |out: &mut dyn Write| loop {
        match oracle.ask::<Vec<u8>>(&Request::Undo(UndoRequest::Content(number)))? {
            part if part.is_empty() => return anyhow::Ok(()),
            part => out.write_all(&part)?,
        }
    };
    let draft = match step.action {
        Action::Folder | Action::PrivateFolder => {
            put_back::reach(&step.anchor, &step.path.join("x"), clear)?;
            if step.action == Action::PrivateFolder {
                fs::set_permissions(&place, Permissions::from_mode(0o700))?;
            }
            return Ok(());
        }
        Action::Delete | Action::DeleteFolder => {
            if step.action == Action::Delete {
                fs::remove_file(&place)?
            } else {
                state::delete_folder(&place)?
            }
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
    if place.symlink_metadata().is_ok_and(|meta| meta.is_dir()) && fs::remove_dir(&place).is_err() {
        put_back::move_aside(&place)?;
    }
    Ok(draft.persist(&place)?)
}
