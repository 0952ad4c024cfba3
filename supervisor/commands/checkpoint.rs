//! `cdir checkpoint`: saves the work tree and git's data.

use anyhow::Result;
use cdir_policies::{LockId, Project};

use crate::render::say;
use crate::tree::undo;

pub fn main(project: &Project, id: Option<LockId>) -> Result<()> {
    undo::take_checkpoint(project, id)?.iter().try_for_each(|note| say(note))
}
