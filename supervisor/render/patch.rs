//! Patches as a person sees them.

use anyhow::Result;
use cdir_policies::secrets::{Mask, Secrets, Text, is_env_file};

use super::say;

/// Where git's format for binary content starts.
const BINARY: &str = "\nGIT binary patch\n";

pub fn show(patch: &str) -> Result<()> {
    show_as(patch, str::to_owned)
}

fn show_as(patch: &str, change: impl FnOnce(&str) -> String) -> Result<()> {
    let text = patch.split_once(BINARY).map_or(patch, |(head, _)| head);
    change(text).split_terminator('\n').try_for_each(|line| say(&line.replace('\t', "    ")))?;
    if text.len() < patch.len() { say("(binary content)") } else { Ok(()) }
}

/// Shows patches with their secrets masked.
pub struct Masked {
    names: Mask,
    code: Mask,
    env_files: Mask,
    pub has_masked: bool,
}

impl Masked {
    pub fn new(secrets: &Secrets) -> Self {
        let [names, code, env_files] = [Text::Decisive, Text::Evidence, Text::Output].map(|text| secrets.mask(text));
        Self { names, code, env_files, has_masked: false }
    }

    pub fn show(&mut self, patch: &[u8]) -> Result<()> {
        show_as(&String::from_utf8_lossy(patch), |text| {
            let (head, hunks) = text.split_at(text.find("\n@@ ").unwrap_or(text.len()));
            let file = head.lines().next().and_then(|line| line.trim_end_matches('"').rsplit('/').next());
            let mask = if file.is_some_and(|name| is_env_file(name.as_bytes())) { &self.env_files } else { &self.code };
            let masked = self.names.text(head) + &masked_hunks(hunks, mask);
            self.has_masked |= masked != text;
            masked
        })
    }
}

/// The sign that opens each line is set aside, so that it neither splits a secret nor goes with one.
fn masked_hunks(hunks: &str, mask: &Mask) -> String {
    let (signs, lines): (Vec<_>, Vec<_>) =
        hunks.split('\n').map(|line| line.split_at(line.ceil_char_boundary(1))).unzip();
    let masked = mask.text(&lines.join("\n"));
    Vec::from_iter(signs.into_iter().zip(masked.split('\n')).map(|(sign, line)| [sign, line].concat())).join("\n")
}
