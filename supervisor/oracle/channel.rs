//! The way to an oracle from inside `cdir run`: a channel that takes only questions.

use std::fs;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cdir_policies::Project;
use cdir_protocol::{Channel, FrameError, Question, Reply};
use serde::{Deserialize, Serialize};

use crate::render::Progress;
use crate::scratch;

/// In the run's scratch folder.
pub const SOCKET: &str = "channel";
const NOT_INSIDE: &str = "this is not inside `cdir run`";

/// What the supervisor tells the commands inside. The work can rewrite it, and so mislead only itself.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    /// The project that is being run.
    pub project: Project,
    /// Why this run has no channel.
    pub unavailable: Option<String>,
}

pub fn notice() -> Result<Notice> {
    let file = scratch::of_run().context(NOT_INSIDE)?.join(scratch::NOTICE);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&file)?)?);
    read().context("cannot ask the oracle: the sandbox's temp folder was tampered with")
}

/// Shows progress until the answer comes.
pub(super) fn ask(project: &Project, question: &Question) -> Result<Reply> {
    let notice = notice()?;
    if let Some(why) = notice.unavailable {
        bail!("this run has no channel to the oracle: {why}. The work is still judged when it ends");
    }
    let root = &notice.project.root;
    ensure!(*root == project.root, "inside `cdir run`, cdir answers only for {}; name it with --root", root.display());

    let lost = |error: FrameError| anyhow!("lost the channel to the oracle: {error}");
    let socket = UnixStream::connect(scratch::of_run().context(NOT_INSIDE)?.join(SOCKET))
        .context("cannot reach the oracle's channel; an agent's own sandbox may be blocking UNIX sockets")?;
    let mut channel = Channel::open(socket).map_err(lost)?;
    // The relay refuses a long question unread, and its reason says more than the broken pipe.
    let sent = channel.send(question);
    let mut progress = Progress::default();
    loop {
        match channel.receive() {
            Ok(Reply::Progress(step)) => progress.set(&step),
            Ok(reply) => return Ok(reply),
            Err(error) => return Err(lost(sent.err().unwrap_or(error))),
        }
    }
}
