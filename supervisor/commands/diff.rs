//! `cdir diff`: how the work tree differs from a lock's baseline.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::secrets::MARK;
use cdir_policies::{LockId, Project};
use cdir_protocol::Request;
use cdir_protocol::undo::UndoRequest;

use crate::oracle::Oracle;
use crate::render::{self, patch::Masked};

pub fn main(project: &Project, id: LockId) -> Result<ExitCode> {
    let mut oracle = Oracle::start(project)?;
    let files: usize = oracle.ask(&Request::Undo(UndoRequest::Diff(id)))?;
    let mut out = io::stdout();
    let mut code = ExitCode::SUCCESS;
    let mut screen =
        if out.is_terminal() { Some(Masked::new(&oracle.ask(&Request::Secrets(Some(id)))?)) } else { None };
    for file in 0..files {
        match oracle.ask::<Vec<u8>>(&Request::Undo(UndoRequest::Patch(file))) {
            Ok(patch) if let Some(screen) = &mut screen => screen.show(&patch)?,
            Ok(patch) => match out.write_all(&patch) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written.context("cannot write the diff")?,
            },
            Err(error) => code = render::fail(&error),
        }
    }
    if screen.is_some_and(|screen| screen.has_masked) {
        render::warn(&format!("secrets are shown as {MARK}; in a pipe, as in `cdir diff {id} | cat`, it is exact"));
    }
    Ok(code)
}
