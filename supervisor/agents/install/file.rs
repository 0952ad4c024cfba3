//! Reads a config file, and replaces it in one step.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::state::replace::{self, Mode};

/// Claude Code keeps its history beside its servers, which makes for files of several megabytes.
const MAX_MEGABYTES: u64 = 32;

pub fn read(path: &Path) -> Result<Option<String>> {
    let meta = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        meta => meta.context("cannot read it")?,
    };
    if !meta.is_file() {
        bail!("it is not a regular file");
    }
    if meta.len() > MAX_MEGABYTES << 20 {
        bail!("it is larger than {MAX_MEGABYTES} MiB; edit it by hand, from `cdir install AGENT --print-config`");
    }
    let bytes = fs::read(path).context("cannot read it")?;
    String::from_utf8(bytes).map(Some).ok().context("it is not UTF-8 text; save it as UTF-8")
}

/// Keeps the mode and the owner of a file that exists. `path` holds no symlink.
pub fn write(path: &Path, text: &str, new_mode: u32) -> Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        bail!("it is read-only; make it writable, or edit it by hand, from `cdir install AGENT --print-config`");
    }
    let folder = path.parent().context("it has no folder")?;
    let mode = old.as_ref().map_or(Mode::LessUmask(new_mode), Mode::Like);
    fs::create_dir_all(folder).and_then(|()| replace::file(path, text.as_bytes(), mode)).context("cannot write it")
}

/// Also removes the folders below `base` that this leaves empty.
pub fn remove(path: &Path, base: &Path) -> Result<()> {
    fs::remove_file(path).context("cannot remove it")?;
    // The first folder that holds something else refuses, and that is the place to stop.
    _ = path.ancestors().skip(1).take_while(|folder| *folder != base).try_for_each(fs::remove_dir);
    Ok(())
}
