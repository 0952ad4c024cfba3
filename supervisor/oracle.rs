//! Starts the oracle, and asks it questions.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Error, Result, anyhow};
use cdir_policies::secrets::Secrets;
use cdir_policies::{LockId, Project};
use cdir_protocol::receipt::{Ask, KEY_VARIABLE, Told};
use cdir_protocol::{Channel, FrameError, Open, Question, Reply, Request, Standing, TurnOutcome};
use cdir_runner::{Process, Tier};

use crate::channel;
use crate::render::{self, Progress};
use crate::state::moves;
use crate::turn::Turn;

/// The only argument of the binary when it is started as the oracle.
const ROLE: &str = "__oracle";
/// The same, for an oracle that takes one request about receipts.
const RECEIPT_ROLE: &str = "__oracle-receipt";

pub struct Oracle {
    channel: Channel<UnixStream>,
    socket: UnixStream,
    process: Process,
    project: Project,
}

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
            !channel::is_inside(),
            "that is refused inside `cdir run`, where cdir can change nothing; stop and ask the owner to do it outside"
        );
        moves::follow(&open.project)?;
        let (socket, theirs) = UnixStream::pair()?;
        // One that gives no verdict may be a copy of this process, which saves a hook a fifth of its time.
        let copy = match open.tier {
            None => Process::copy(theirs.into(), |socket| serve(Ok(socket), cdir_oracle::serve).into()),
            Some(_) => Err(theirs.into()),
        };
        let process =
            copy.or_else(|socket| start_again(socket, ROLE, None, withheld)).context("cannot start the oracle")?;
        let channel = Channel::open(socket.try_clone()?).map_err(lost)?;
        let mut oracle = Self { channel, socket, process, project: open.project.clone() };
        oracle.channel.send(&open).map_err(lost)?;
        oracle.reply().and_then(done)?;
        moves::remember(&open.project).map(|()| oracle)
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Asks what changes nothing: through the channel inside `cdir run`, and a fresh oracle outside it.
    pub fn question(project: &Project, question: Question) -> Result<Reply> {
        if channel::is_inside() {
            return channel::ask(project, &question);
        }
        Self::start(project)?.ask(&Request::Question(question))
    }

    /// `None` as for [`Self::start_if_any`].
    pub fn ask_if_any(project: &Project, request: &Request) -> Result<Option<Reply>> {
        Self::start_if_any(project)?.map(|mut oracle| oracle.ask(request)).transpose()
    }

    pub fn standings(&mut self) -> Result<Vec<Standing>> {
        match self.ask(&Request::Standings)? {
            Reply::Standings(standings) => Ok(standings),
            _ => Err(unexpected()),
        }
    }

    /// What is to be masked for this lock, or else the latest.
    pub fn secrets(&mut self, lock: Option<LockId>) -> Result<Secrets> {
        match self.ask(&Request::Secrets(lock))? {
            Reply::Secrets(secrets) => Ok(secrets),
            _ => Err(unexpected()),
        }
    }

    /// For a request that is answered with [`Reply::Done`].
    pub fn tell(&mut self, request: &Request) -> Result<()> {
        self.ask(request).and_then(done)
    }

    /// Shows progress until the answer comes. A refusal is an error.
    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.channel.send(request).map_err(lost)?;
        self.reply()
    }

    /// For another process: it gets the progress, and a refusal is a reply. An error means that the oracle is lost.
    pub fn relay(&mut self, request: &Request, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        self.channel.send(request).map_err(lost)?;
        self.last_reply(progress)
    }

    /// A handle by which another thread can hang up on the oracle, and so end it.
    pub fn line(&self) -> io::Result<UnixStream> {
        self.socket.try_clone()
    }

    fn reply(&mut self) -> Result<Reply> {
        let mut progress = Progress::default();
        match self.last_reply(&mut |step| progress.set(step))? {
            Reply::Refused(reason) => Err(anyhow!(reason)),
            reply => Ok(reply),
        }
    }

    fn last_reply(&mut self, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        let mut turn = None;
        loop {
            match self.channel.receive() {
                Ok(Reply::Progress(step)) => progress(&step),
                Ok(Reply::TurnWanted(wanted)) => {
                    let taken = turn.get_or_insert_with(|| Turn::take(&self.project, &wanted)).as_ref();
                    let outcome: TurnOutcome = taken.map(|_| ()).map_err(|error| format!("{error:#}"));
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
        self.process.wait();
    }
}

/// Asks a fresh oracle, which is the only process that is given `key`.
pub fn ask_for_receipt(ask: &Ask, key: Option<&OsString>) -> Result<Told> {
    let (socket, theirs) = UnixStream::pair()?;
    let process = start_again(theirs.into(), RECEIPT_ROLE, key, &[]).context("cannot start the oracle")?;
    let told = Channel::open(socket).and_then(|mut channel| channel.send(ask).and_then(|()| channel.receive()));
    process.wait();
    told.map_err(lost)
}

fn done(reply: Reply) -> Result<()> {
    if matches!(reply, Reply::Done) { Ok(()) } else { Err(unexpected()) }
}

pub fn unexpected() -> Error {
    anyhow!("the oracle answered another question than the one it was asked")
}

fn lost(error: FrameError) -> Error {
    anyhow!("lost the oracle, so nothing is verified: {error}")
}

/// Runs the oracle, if this process was started as one.
pub fn serve_if_asked() -> Option<ExitCode> {
    let is_role = |role: &str| std::env::args_os().skip(1).eq([role]);
    let answer: fn(UnixStream) -> Result<()> = match (is_role(ROLE), is_role(RECEIPT_ROLE)) {
        (true, _) => cdir_oracle::serve,
        (_, true) => cdir_oracle::serve_receipts,
        _ => return None,
    };
    Some(serve(io::stdin().as_fd().try_clone_to_owned(), answer).into())
}

fn start_again(socket: OwnedFd, role: &str, key: Option<&OsString>, withheld: &[OsString]) -> io::Result<Process> {
    let mut command = Command::new(cdir_runner::own_program()?);
    withheld.iter().for_each(|name| _ = command.env_remove(name));
    command.envs(key.map(|key| (KEY_VARIABLE, key)));
    command.arg0("cdir").arg(role).stdin(socket).stdout(Stdio::null()).spawn().map(Into::into)
}

/// Gives the exit code.
fn serve(socket: io::Result<OwnedFd>, answer: fn(UnixStream) -> Result<()>) -> u8 {
    let serve = || {
        // Its own session keeps the terminal's signals, and the work's signals to its group, away from it.
        nix::unistd::setsid()?;
        // A copy has the supervisor's streams, and must not hold open a pipe that somebody waits on.
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        nix::unistd::dup2_stdin(&nothing).and_then(|()| nix::unistd::dup2_stdout(&nothing))?;
        answer(socket?.into())
    };
    serve().inspect_err(|error| render::error(&format!("the oracle stopped: {error:#}"))).is_err().into()
}
