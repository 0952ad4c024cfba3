//! `cdir lock activate`: approves a lock on this machine.

use anyhow::{Result, bail};
use cdir_policies::{LockFile, Project};
use cdir_protocol::Approver;

use crate::oracle::Oracle;
use crate::render::{self, lock as view, print};
use crate::tree::locks::standing::edits;
use crate::tree::locks::{self, approvable, approve, examine, lost_baseline};

pub fn main(project: &Project, file: &LockFile) -> Result<()> {
    let id = file.lock.id;
    let (checked, contract) = examine(project, file);
    let Some(contract) = approvable(file, &checked, contract)? else {
        print(&view::objections(&checked))?;
        bail!("{id} is not valid, so it was not approved; fix the errors above and try again");
    };
    let granted = locks::granted_by(project, &contract)?;
    let mut oracle = Oracle::start(project)?;
    let earlier = oracle.standing(id)?;
    let edits = earlier.map(|standing| edits(&standing.approved, &contract)).unwrap_or_default();
    approve(&mut oracle, file, contract, Approver::Owner)?;
    print(&format!("{id} is now active\n"))?;
    print(&view::terms(&file.lock, &locks::held_out(project, id)?))?;
    for grant in granted {
        print(&format!("  sandbox: {}\n", render::text(&grant)))?;
    }
    print(&view::objections(&checked))?;
    print(&view::edits("Changed since the last approval", &edits))?;
    locks::other_locks(project, id).iter().for_each(|warning| render::warn(warning));
    match lost_baseline(project, id)? {
        Some(loss) => print(&format!("It cannot run yet: {}\n", render::text(&loss))),
        None => print(&format!("Start the work: cdir run {id} -- COMMAND\n")),
    }
}
