//! Starts the oracle, and asks it questions.

pub mod channel;
pub mod marks;
pub mod receipts;
mod replies;
mod turn;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Error, Result, anyhow};
use cdir_policies::{LockId, Project};
use cdir_protocol::query::{Answer, Query};
use cdir_protocol::{
    Channel, Copied, CopiedFile, FrameError, LockStatus, Open, ProxyOutcome, Question, Reply, Report, Request,
    Standing, TurnOutcome,
};
use cdir_runner::Tier;
use serde::Serialize;

use self::replies::FromReply;
pub use self::replies::UNEXPECTED;
use self::turn::Turn;
use crate::render::Progress;
use crate::scratch::is_inside_run;
use crate::state::moves;

pub const ROLE: &str = "__oracle";

pub struct Oracle {
    channel: Channel<UnixStream>,
    socket: UnixStream,
    process: Child,
    pub project: Project,
    pub proxy: Option<StartProxy>,
}

/// Starts a proxy to these registries. It gives the port, and what ends the proxy when it is dropped.
pub type StartProxy = fn(&Project, Vec<String>) -> Result<(u16, Box<dyn std::any::Any>)>;

impl Oracle {
    /// An oracle that keeps approvals, but neither runs nor judges.
    pub fn start(project: &Project) -> Result<Self> {
        Self::open(Open { project: project.clone(), tier: None, beside_run: false }, &[])
    }

    /// `None` where nothing was ever approved: there is no state then, and a mere look should not make any.
    pub fn start_if_any(project: &Project) -> Result<Option<Self>> {
        moves::follow(project)?;
        let state = project.state_dir();
        let exists = state.try_exists().with_context(|| format!("cannot read {}", state.display()))?;
        exists.then(|| Self::start(project)).transpose()
    }

    pub fn start_judge(project: &Project, tier: Tier) -> Result<Self> {
        Self::open(Open { project: project.clone(), tier: Some(tier.to_string()), beside_run: false }, &[])
    }

    /// An oracle for the questions of the work that is running. It lacks the variables that are `withheld` from the
    /// work: to mask one of their values would confirm a guess.
    pub fn start_beside(project: &Project, tier: Tier, withheld: &[OsString]) -> Result<Self> {
        Self::open(Open { project: project.clone(), tier: Some(tier.to_string()), beside_run: true }, withheld)
    }

    fn open(open: Open, withheld: &[OsString]) -> Result<Self> {
        anyhow::ensure!(
            !is_inside_run(),
            "that is refused inside `cdir run`, where cdir can change nothing; stop and ask the owner to do it outside"
        );
        moves::follow(&open.project)?;
        let (socket, process) = spawn(ROLE, |command| withheld.iter().fold(command, Command::env_remove))?;
        let channel = Channel::open(socket.try_clone()?).map_err(lost)?;
        let mut oracle = Self { channel, socket, process, project: open.project.clone(), proxy: None };
        oracle.exchange::<()>(&open)?;
        moves::remember(&open.project).map(|()| oracle)
    }

    /// Shows progress until the answer comes. A refusal is an error.
    pub fn ask<T: FromReply>(&mut self, request: &Request) -> Result<T> {
        self.exchange(request)
    }

    /// For a request that is answered with [`Reply::Done`].
    pub fn tell(&mut self, request: &Request) -> Result<()> {
        self.ask(request)
    }

    pub fn standing(&mut self, id: LockId) -> Result<Option<Standing>> {
        Ok(self.ask::<Vec<Standing>>(&Request::Standings)?.into_iter().find(|standing| standing.id == id))
    }

    /// With `reuse`, the last checks stand if the tree is the same.
    pub fn verdict(&mut self, id: LockId, reuse: bool, timeout_ms: Option<u64>) -> Result<Report> {
        self.ask(&Request::Judge { id, reuse, timeout_ms, puts_off_held_out: false })
    }

    /// Hands each of a side's files to `take`.
    pub fn copy_files(
        &mut self,
        id: LockId,
        which: Copied,
        mut take: impl FnMut(CopiedFile) -> Result<()>,
    ) -> Result<()> {
        self.tell(&Request::OfferFiles { id, which })?;
        loop {
            let files: Vec<CopiedFile> = self.ask(&Request::MoreFiles)?;
            if files.is_empty() {
                return Ok(());
            }
            files.into_iter().try_for_each(&mut take)?;
        }
    }

    /// A handle by which another thread can hang up on the oracle, and so end it.
    pub fn line(&self) -> io::Result<UnixStream> {
        self.socket.try_clone()
    }

    fn exchange<T: FromReply>(&mut self, message: &impl Serialize) -> Result<T> {
        let mut progress = Progress::default();
        T::from_reply(self.relay(message, &mut |step| progress.set(step))?)
    }

    /// The caller gets the progress, and a refusal is a reply. An error means that the oracle is lost.
    pub fn relay(&mut self, message: &impl Serialize, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        self.channel.send(message).map_err(lost)?;
        let mut turn = None;
        let mut _proxy = None;
        loop {
            match self.channel.receive() {
                Ok(Reply::Progress(step)) => progress(&step),
                Ok(Reply::TurnWanted(wanted)) => {
                    let taken = turn.get_or_insert_with(|| Turn::take(&self.project, &wanted)).as_ref();
                    let outcome: TurnOutcome = taken.map(|_| ()).map_err(|error| format!("{error:#}"));
                    self.channel.send(&outcome).map_err(lost)?;
                }
                Ok(Reply::ProxyWanted(registries)) => {
                    let started = self
                        .proxy
                        .context("it can have no network here")
                        .and_then(|start| start(&self.project, registries));
                    let outcome: ProxyOutcome =
                        started.as_ref().map(|(port, _)| *port).map_err(|error| format!("{error:#}"));
                    _proxy = started.ok();
                    self.channel.send(&outcome).map_err(lost)?;
                }
                reply => break reply.map_err(lost),
            }
        }
    }
}

/// Waits for the oracle to end, so that the work tree is free for the next command.
impl Drop for Oracle {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
        _ = self.process.wait();
    }
}

/// Asks what changes nothing: through the channel inside `cdir run`, and a fresh oracle outside it.
pub struct Asker<'a> {
    project: &'a Project,
    oracle: Option<Oracle>,
}

impl<'a> Asker<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self { project, oracle: (!is_inside_run()).then(|| Oracle::start(project)).transpose()? })
    }

    pub fn ask<T: FromReply>(&mut self, question: Question) -> Result<T> {
        match &mut self.oracle {
            Some(oracle) => oracle.ask(&Request::Question(question)),
            None => T::from_reply(channel::ask(self.project, &question)?),
        }
    }
}

pub fn question<T: FromReply>(project: &Project, question: Question) -> Result<T> {
    Asker::new(project)?.ask(question)
}

/// The answer is empty where there is no state, as for [`Oracle::start_if_any`].
pub fn ask_if_any<T: FromReply + Default>(project: &Project, request: &Request) -> Result<T> {
    Oracle::start_if_any(project)?.map_or_else(|| Ok(T::default()), |mut oracle| oracle.ask(request))
}

/// The locks that are approved on this machine.
pub fn standings(project: &Project) -> Result<Vec<Standing>> {
    ask_if_any(project, &Request::Standings)
}

/// `None` if no lock is approved.
pub fn status(project: &Project, id: Option<LockId>) -> Result<Option<LockStatus>> {
    question(project, Question::Status(id))
}

/// Inside `cdir run`, the lock that is being run, as it was approved.
pub fn running(project: &Project) -> Result<Standing> {
    question::<Vec<Standing>>(project, Question::Running)?.pop().context(UNEXPECTED)
}

pub fn query(project: &Project, query: Query) -> Result<Answer> {
    question(project, Question::Index(query))
}

fn lost(error: FrameError) -> Error {
    anyhow!("lost the oracle, so nothing is verified: {error}")
}

/// Starts this program again, with the other end of the socket as its stdin.
fn spawn(role: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<(UnixStream, Child)> {
    let (socket, theirs) = UnixStream::pair()?;
    let mut command = Command::new(cdir_runner::own_program()?);
    command.arg0("cdir").arg(role).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
    Ok((socket, prepare(&mut command).spawn().context("cannot start the oracle")?))
}

/// The other side of [`spawn`].
pub fn serve(answer: fn(UnixStream) -> Result<()>) -> Result<()> {
    leave_session().and_then(answer).context("the oracle stopped")
}

/// Takes the socket that is stdin. A session of its own keeps the terminal's signals, and the work's, from a process.
pub fn leave_session() -> Result<UnixStream> {
    nix::unistd::setsid()?;
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    Ok(socket.into())
}
