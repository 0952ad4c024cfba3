//! The supervisor's end of the channel: passes the work's questions to oracles that answer nothing else.
//!
//! The oracle that will judge never hears from the work, so no question can crash it, delay it or fill its caches.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, fs, iter, thread};

use anyhow::{Context, Result, anyhow, ensure};
use cdir_policies::Project;
use cdir_policies::sandbox::is_secret;
use cdir_protocol::{Channel, FrameError, Question, Refusal, Reply, Request};
use cdir_runner::{Job, Tier};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use parking_lot::Mutex;

use crate::oracle::Oracle;
use crate::oracle::channel::{Notice, SOCKET};
use crate::scratch::{BIN, NOTICE};

/// A question holds some words or paths, and never a file.
const LONGEST_QUESTION: usize = 1 << 20;
/// More wait in the kernel's queue.
const MOST_CLIENTS: usize = 16;
/// How long a client may keep silent, or leave its answer unread.
const PATIENCE: Duration = Duration::from_secs(10);

/// Dropping it ends the oracles, and any check that is under way. It waits for no client.
pub struct Relay {
    oracles: Arc<Oracles>,
    /// The listener's thread ends when this closes.
    _listening: Option<PipeWriter>,
}

struct Oracles {
    project: Project,
    tier: Tier,
    /// The secret variables that the work did not get.
    withheld: Vec<OsString>,
    closed: AtomicBool,
    /// A check may take minutes, and an edit hook must not wait for it.
    checks: Lane,
    lookups: Lane,
}

/// One question at a time, to an oracle that is started by the first.
#[derive(Default)]
struct Lane {
    oracle: Mutex<Option<Oracle>>,
    /// Shutting this down ends the oracle, even in the middle of an answer.
    line: Mutex<Option<UnixStream>>,
}

impl Relay {
    /// Gives `job` the channel, and this program as `cdir`. Where there can be no socket, the commands inside say why.
    pub fn open(project: &Project, job: &mut Job) -> Result<Self> {
        offer_program(job).context("cannot put cdir on the sandbox's PATH")?;
        let (checks, lookups, closed) = Default::default();
        let withheld = env::vars_os().filter(|it| is_secret(&it.0, &it.1) && !job.env.contains(it));
        let withheld = withheld.map(|(name, _)| name).collect();
        let oracles = Arc::new(Oracles { project: project.clone(), tier: job.tier, withheld, closed, checks, lookups });
        let socket = job.rules.temp.join(SOCKET);
        let listening = listen(&socket, Arc::clone(&oracles));
        let unavailable = listening.as_ref().err().map(|error| format!("cannot listen at {socket:?}: {error}"));
        job.rules.network.host_sockets.extend(listening.is_ok().then_some(socket));
        let relay = Self { oracles, _listening: listening.ok() };
        relay.post(job, unavailable).map(|()| relay)
    }

    /// Takes the channel out of `job` again, for a sandbox that cannot grant it.
    pub fn withdraw(&self, job: &mut Job, why: String) -> Result<()> {
        let socket = job.rules.temp.join(SOCKET);
        job.rules.network.host_sockets.retain(|granted| *granted != socket);
        self.post(job, Some(why))
    }

    fn post(&self, job: &Job, unavailable: Option<String>) -> Result<()> {
        let notice = serde_json::to_vec(&Notice { project: self.oracles.project.clone(), unavailable })?;
        fs::write(job.rules.temp.join(NOTICE), notice).context("cannot write to the sandbox's temp folder")
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.oracles.closed.store(true, Ordering::SeqCst);
        for lane in [&self.oracles.checks, &self.oracles.lookups] {
            lane.hang_up();
            // A busy lane's own thread reaps its oracle.
            drop(lane.oracle.try_lock().map(|mut oracle| oracle.take()));
        }
    }
}

/// First on the `PATH`, since another version of cdir may not speak this one's protocol.
fn offer_program(job: &mut Job) -> Result<()> {
    let program = env::current_exe()?;
    let bin = job.rules.temp.join(BIN);
    fs::create_dir(&bin)?;
    std::os::unix::fs::symlink(&program, bin.join("cdir"))?;
    job.rules.read.push(program);
    let given = job.env.extract_if(.., |(name, _)| name == "PATH").last();
    let path = given.map_or_else(|| "/usr/bin:/bin".into(), |(_, path)| path);
    // A folder with a colon in its name cannot be on any PATH.
    let path = env::join_paths(iter::once(bin).chain(env::split_paths(&path))).unwrap_or(path);
    job.env.push(("PATH".into(), path));
    Ok(())
}

fn listen(socket: &Path, oracles: Arc<Oracles>) -> io::Result<PipeWriter> {
    let listener = UnixListener::bind(socket)?;
    let (stop, listening) = io::pipe()?;
    thread::Builder::new().spawn(move || accept(&listener, &stop, &oracles))?;
    Ok(listening)
}

fn accept(listener: &UnixListener, stop: &PipeReader, oracles: &Arc<Oracles>) {
    let (free, places) = mpsc::channel();
    (0..MOST_CLIENTS).for_each(|_| _ = free.send(()));
    while places.recv().is_ok() {
        let mut sources = [listener.as_fd(), stop.as_fd()].map(|source| PollFd::new(source, PollFlags::POLLIN));
        while poll(&mut sources, PollTimeout::NONE) == Err(nix::Error::EINTR) {}
        if oracles.closed.load(Ordering::SeqCst) {
            return;
        }
        let oracles = Arc::clone(oracles);
        let leave = free.clone();
        let served = listener.accept().and_then(|(client, _)| {
            thread::Builder::new().spawn(move || {
                // A client that breaks the protocol loses its own connection, and nothing else.
                _ = oracles.serve(&client);
                _ = leave.send(());
            })
        });
        if served.is_err() {
            thread::sleep(Duration::from_millis(100));
            _ = free.send(());
        }
    }
}

impl Oracles {
    /// One question for each connection.
    fn serve(&self, client: &UnixStream) -> Result<()> {
        client.set_read_timeout(Some(PATIENCE))?;
        client.set_write_timeout(Some(PATIENCE))?;
        let mut channel = Channel::open(client)?;
        let reply = match channel.receive_within(LONGEST_QUESTION) {
            Ok(question) => {
                client.set_read_timeout(None)?;
                self.answer(question, client, &mut |step| {
                    if channel.send(&Reply::Progress(step.into())).is_err() {
                        _ = client.shutdown(Shutdown::Both);
                    }
                })
            }
            Err(FrameError::TooLarge) => Err(anyhow!("a question may take {} MiB; ask less", LONGEST_QUESTION >> 20)),
            Err(error) => Err(anyhow!("the channel takes only questions: {error}")),
        };
        Ok(channel.send(&reply.unwrap_or_else(|error| Reply::Refused(Refusal::of(&error))))?)
    }

    fn answer(&self, question: Question, client: &UnixStream, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        let lane = if matches!(question, Question::CheckSoFar { .. } | Question::CheckAnyWork) {
            &self.checks
        } else {
            &self.lookups
        };
        let mut place = lane.oracle.lock();
        let ensure_open = || {
            ensure!(!self.closed.load(Ordering::SeqCst), "the run has ended");
            Ok(())
        };
        ensure_open()?;
        let mut oracle =
            place.take().map_or_else(|| Oracle::start_beside(&self.project, self.tier, &self.withheld), Ok)?;
        oracle.proxy = Some(super::network::registry_proxy);
        *lane.line.lock() = Some(oracle.line()?);
        // The relay may have closed before there was a line for it to hang up.
        ensure_open()?;

        let answered = AtomicBool::new(false);
        let reply = thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, || {
                // A client that has gone must not keep the next one waiting for its check.
                _ = { client }.read_exact(&mut [0]);
                if !answered.load(Ordering::SeqCst) {
                    lane.hang_up();
                }
            })?;
            let reply = oracle.relay(&Request::Question(question), progress);
            answered.store(true, Ordering::SeqCst);
            _ = client.shutdown(Shutdown::Read);
            reply
        });
        if reply.is_ok() && lane.line.lock().is_some() {
            *place = Some(oracle);
        }
        reply
    }
}

impl Lane {
    fn hang_up(&self) {
        if let Some(line) = self.line.lock().take() {
            _ = line.shutdown(Shutdown::Both);
        }
    }
}
