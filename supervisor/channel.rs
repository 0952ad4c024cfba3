//! The query-only channel, as seen from inside `cdir run`: how a command finds it, and asks through it.

pub mod commands;
mod relay;

use std::ffi::OsStr;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cdir_policies::Project;
use cdir_protocol::{Channel, FrameError, Question, Reply, Standing};
pub use relay::Relay;
use serde::{Deserialize, Serialize};

use crate::oracle::unexpected;
use crate::render::Progress;

/// Starts the name of a sandbox's scratch folder, which holds the three below.
pub const SCRATCH_PREFIX: &str = "cdir-";
const SOCKET: &str = "channel";
const NOTICE: &str = "channel.json";
const BIN: &str = "cdir-bin";
/// A question holds some words or paths, and never a file.
const LONGEST_QUESTION: usize = 1 << 20;

/// What the supervisor tells the commands inside. The work can rewrite it, and so mislead only itself.
#[derive(Serialize, Deserialize)]
struct Notice {
    project: Project,
    /// Why this run has no channel.
    unavailable: Option<String>,
}

/// Agents start servers and hooks with few variables and no descriptors, so `PATH` or `TMPDIR` alone leads here.
static SCRATCH: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let (path, temp) = (env::var_os("PATH").unwrap_or_default(), env::temp_dir());
    let by_path = env::split_paths(&path).filter_map(|entry| scratch_above(&entry, BIN));
    let by_temp = temp.ancestors().filter_map(|folder| scratch_above(folder, "tmp"));
    by_path.chain(by_temp).find(|scratch| scratch.join(NOTICE).is_file())
});

/// The names must be cdir's own, so that a file planted beside a user's `.venv/bin` does not count.
fn scratch_above(folder: &Path, name: &str) -> Option<PathBuf> {
    let scratch = folder.parent().filter(|_| folder.is_absolute() && folder.ends_with(name))?;
    scratch.file_name().and_then(OsStr::to_str)?.starts_with(SCRATCH_PREFIX).then(|| scratch.into())
}

/// Whether this process is part of the work of a `cdir run`, even one that has no channel.
pub fn is_inside() -> bool {
    SCRATCH.is_some()
}

/// The run's own temp folder, whatever `TMPDIR` says.
pub fn temp_folder() -> Option<PathBuf> {
    SCRATCH.as_ref().map(|scratch| scratch.join("tmp"))
}

/// The project that is being run.
pub fn project() -> Result<Project> {
    Ok(notice(SCRATCH.as_ref().context("this is not inside `cdir run`")?)?.project)
}

fn notice(scratch: &Path) -> Result<Notice> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(scratch.join(NOTICE))?)?);
    read().context("cannot ask the oracle: the sandbox's temp folder was tampered with")
}

/// Shows progress until the answer comes. A refusal is an error.
pub fn ask(project: &Project, question: &Question) -> Result<Reply> {
    let scratch = SCRATCH.as_ref().context("this is not inside `cdir run`")?;
    let notice = notice(scratch)?;
    if let Some(why) = notice.unavailable {
        bail!("this run has no channel to the oracle: {why}. The work is still judged when it ends");
    }
    let root = &notice.project.root;
    ensure!(*root == project.root, "inside `cdir run`, cdir answers only for {}; name it with --root", root.display());

    let lost = |error: FrameError| anyhow!("lost the channel to the oracle: {error}");
    let socket = UnixStream::connect(scratch.join(SOCKET))
        .context("cannot reach the oracle's channel; an agent's own sandbox may be blocking UNIX sockets")?;
    let mut channel = Channel::open(socket).map_err(lost)?;
    // The relay refuses a long question unread, and its reason says more than the broken pipe.
    let sent = channel.send(question);
    let mut progress = Progress::default();
    loop {
        match channel.receive() {
            Ok(Reply::Progress(step)) => progress.set(&step),
            Ok(Reply::Refused(reason)) => bail!(reason),
            Ok(reply) => return Ok(reply),
            Err(error) => return Err(lost(sent.err().unwrap_or(error))),
        }
    }
}

/// The lock that is being run, as it was approved.
pub fn running(project: &Project) -> Result<Standing> {
    match ask(project, &Question::Running)? {
        Reply::Standings(mut standings) => standings.pop().ok_or_else(unexpected),
        _ => Err(unexpected()),
    }
}
