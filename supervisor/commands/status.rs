//! `cdir status`: what a lock allows, and whether its last verdict still matches the tree.

use anyhow::Result;
use cdir_policies::{LockId, Project};
use clap::Args;

use super::flags::lock_id;
use crate::oracle;
use crate::render::{self, status};

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// The lock [default: the one that the hooks answer from]
    #[arg(value_parser = lock_id)]
    id: Option<LockId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(project: &Project, args: &StatusArgs) -> Result<()> {
    let found = oracle::status(project, args.id)?;
    render::print(&if args.json { render::json(status::json(found.as_ref())) } else { status::text(found.as_ref()) })
}
