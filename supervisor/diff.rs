//! `cdir diff`: how the work tree differs from a lock's baseline.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::{LockId, Project};
use cdir_protocol::undo::{Ask, Told};

use crate::oracle::{Oracle, unexpected};
use crate::remedy;
use crate::render::{self, say};
use crate::undo::{ask, bytes};

pub fn main(project: &Project, id: LockId) -> Result<ExitCode> {
    let mut oracle = Oracle::start(project)?;
    let Told::Files(files) = ask(&mut oracle, Ask::Diff(id))? else { return Err(unexpected()) };
    let (mut out, mut code) = (io::stdout(), ExitCode::SUCCESS);
    for file in 0..files {
        match bytes(&mut oracle, Ask::Patch(file)) {
            Ok(patch) if out.is_terminal() => {
                let text = String::from_utf8_lossy(&patch);
                let (text, binary) =
                    text.split_once("\nGIT binary patch\n").map_or((&*text, false), |(head, _)| (head, true));
                text.split_terminator('\n').try_for_each(|line| say(&line.replace('\t', "    ")))?;
                if binary {
                    say("(binary content)")?;
                }
            }
            Ok(patch) => match out.write_all(&patch) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written.context("cannot write the diff")?,
            },
            Err(error) => {
                render::error(&remedy::with_remedy(&error));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}
