//! `cdir diff`: how the work tree differs from a lock's baseline.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cdir_policies::secrets::{MARK, Mask, Secrets, Text, is_env_file};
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
    let mut screen = out.is_terminal().then(|| oracle.secrets(Some(id))).transpose()?.map(|it| Screen::new(&it));
    for file in 0..files {
        match bytes(&mut oracle, Ask::Patch(file)) {
            Ok(patch) if let Some(screen) = &mut screen => screen.show(&patch)?,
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
    if screen.is_some_and(|screen| screen.has_masked) {
        render::warn(&format!("secrets are shown as {MARK}; in a pipe, as in `cdir diff {id} | cat`, it is exact"));
    }
    Ok(code)
}

/// Shows patches to a person, with secrets masked.
struct Screen {
    names: Mask,
    code: Mask,
    env_files: Mask,
    has_masked: bool,
}

impl Screen {
    fn new(secrets: &Secrets) -> Self {
        let [names, code, env_files] = [Text::Decisive, Text::Evidence, Text::Output].map(|text| secrets.mask(text));
        Self { names, code, env_files, has_masked: false }
    }

    fn show(&mut self, patch: &[u8]) -> Result<()> {
        let patch = String::from_utf8_lossy(patch);
        let (text, binary) =
            patch.split_once("\nGIT binary patch\n").map_or((&*patch, false), |(head, _)| (head, true));
        let (head, hunks) = text.split_at(text.find("\n@@ ").unwrap_or(text.len()));
        let file = head.lines().next().and_then(|line| line.trim_end_matches('"').rsplit('/').next());
        let mask = if file.is_some_and(|name| is_env_file(name.as_bytes())) { &self.env_files } else { &self.code };
        let masked = self.names.text(head) + &masked_hunks(hunks, mask);
        self.has_masked |= masked != text;
        masked.split_terminator('\n').try_for_each(|line| say(&line.replace('\t', "    ")))?;
        if binary { say("(binary content)") } else { Ok(()) }
    }
}

/// The sign that opens each line is set aside, so that it neither splits a secret nor goes with one.
fn masked_hunks(hunks: &str, mask: &Mask) -> String {
    let (signs, lines): (Vec<_>, Vec<_>) =
        hunks.split('\n').map(|line| line.split_at(line.ceil_char_boundary(1))).unzip();
    let masked = mask.text(&lines.join("\n"));
    Vec::from_iter(signs.into_iter().zip(masked.split('\n')).map(|(sign, line)| [sign, line].concat())).join("\n")
}
