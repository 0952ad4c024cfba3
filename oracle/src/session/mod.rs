//! The trust boundary: one `match` over the requests that the oracle answers.

mod checkpoint;
mod judge;
mod masking;
mod question;
mod rebase;
mod run;
mod so_far;
mod undo;

use std::fs::{File, TryLockError};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use cdir_policies::Project;
use cdir_policies::sandbox::redact;
use cdir_protocol::{BUSY, Channel, FrameError, Reply, Request, Sandbox, Standing};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::attempt::Attempt;
use crate::baseline::Present;
use crate::case::{Approval, Case};
use crate::confine::{Confined, confine};
use crate::env_files::Look;
use crate::holdout::Holdout;
use crate::probe::Prober;
use crate::scope::own_files;
use crate::store::Store;

/// Set while a request is being answered, which is when nobody reads the socket.
static ANSWERING: AtomicBool = AtomicBool::new(false);

/// Answers the supervisor on `socket` until it hangs up.
pub fn serve(socket: UnixStream) -> Result<()> {
    let watched = socket.try_clone()?;
    let mut channel = Channel::open(socket)?;
    let mut session = match Session::open(channel.receive()?) {
        Ok(session) => session,
        Err(error) => return Ok(channel.send(&refusal(&error))?),
    };
    channel.send(&Reply::Done)?;
    if let Some(prober) = &mut session.prober {
        prober.turn_line = Some(crate::turn::TurnLine(channel.try_clone()?));
    }
    thread::spawn(move || exit_on_hang_up(&watched));
    loop {
        let request = match channel.receive() {
            Err(FrameError::Closed) => {
                if session.attempt.is_some() && !session.store.is_aside() {
                    // The keeper is ending the work just now, if it has not ended.
                    session.project.mark_work_ended();
                }
                // Closing folds SQLite's log into the database. Otherwise every hook would read that log anew.
                drop(session.store);
                std::process::exit(0);
            }
            request => request?,
        };
        ANSWERING.store(true, Ordering::SeqCst);
        let reply = session.answer(request, &mut |text| drop(channel.send(&Reply::Progress(redact(text)))));
        let reply = session.masked(reply.unwrap_or_else(|error| refusal(&error)));
        ANSWERING.store(false, Ordering::SeqCst);
        channel.send(&reply.unwrap_or_else(|error| refusal(&error)))?;
    }
}

struct Session {
    project: Project,
    users_ignores: Vec<u8>,
    in_worktree: bool,
    store: Store,
    prober: Option<Prober>,
    /// Holds the prober while the baseline's probes run beside the work.
    warming: Option<JoinHandle<Prober>>,
    /// Held from the first request that looks at the tree.
    busy: Option<File>,
    /// The attempt that this session began, or stands beside.
    attempt: Option<i64>,
    /// The tree as that attempt left it.
    left: Option<Present>,
    offer: undo::Offer,
    /// For the next verdict.
    claims: Option<cdir_protocol::ClaimsFile>,
}

impl Session {
    fn open(open: cdir_protocol::Open) -> Result<Self> {
        let beside_run = open.beside_run;
        let origin =
            cdir_policies::worktree::Origin::of(&open.project).context("cannot find the worktree's checkout")?;
        if let Some(origin) = origin.as_ref().filter(|_| !beside_run) {
            crate::worktree::adopt(&open.project, origin)?;
        }
        let Confined { project, users_ignores, prober } = confine(open)?;
        let store = Store::open(&project.state_dir())?.aside(beside_run);
        let attempt = if beside_run { store.latest_of_any_lock::<Attempt>()?.map(|row| row.id) } else { None };
        Ok(Self {
            project,
            users_ignores,
            store,
            prober,
            in_worktree: origin.is_some(),
            warming: None,
            busy: None,
            attempt,
            left: None,
            offer: undo::Offer::default(),
            claims: None,
        })
    }

    fn answer(&mut self, request: Request, progress: &mut dyn FnMut(&str)) -> Result<Reply> {
        match request {
            Request::Question(question) => self.question(question, progress),
            _ if self.store.is_aside() => bail!("the oracle beside a run takes only questions"),
            Request::Approve { .. }
            | Request::Allow { .. }
            | Request::HoldOut { .. }
            | Request::Abandon { .. }
            | Request::Rebase { .. }
                if self.in_worktree =>
            {
                bail!("this is a lock's worktree; approve, waive and abandon in the checkout, which it follows")
            }
            Request::Worktree { id, stage } => {
                crate::worktree::note(&self.store, &self.project, id, stage).map(|()| Reply::Done)
            }
            Request::FollowBase { id, base } => {
                anyhow::ensure!(self.in_worktree, "this is no lock's worktree");
                self.ensure_settled()?;
                crate::worktree::follow_base(&self.store, &self.project, id, &base).map(|()| Reply::Done)
            }
            Request::Mergeable { id, base, commit } => {
                crate::worktree::ensure_mergeable(&self.store, &self.project, id, &base, &commit).map(|()| Reply::Done)
            }
            Request::Approve { id, files, by } => {
                Case::approve(&self.store, &self.project, id, files, by)?;
                let case = Case::load(&self.store, &self.project, id)?;
                crate::gate::work::note_stamps(&self.store, &self.project, &self.users_ignores, case)
                    .map(|()| Reply::Done)
            }
            Request::NeedsPerson { id, files } => {
                crate::consent::stakes(&self.store, &self.project, id, &files).map(|it| Reply::Problems(it.reasons))
            }
            Request::Propose(basis) => {
                crate::draft::propose(&self.store, &self.project, &self.users_ignores, basis).map(Reply::Proposal)
            }
            Request::CheckSymbols(ids) => Ok(Reply::Problems(crate::draft::symbol_problems(&self.project, &ids))),
            Request::CheckDeny { deny, budget } => {
                crate::draft::deny_misses(&self.project, &self.users_ignores, &deny, &budget).map(Reply::Misses)
            }
            Request::Started(only) => crate::first_baseline::started(&self.store, only).map(Reply::Started),
            Request::MayBranch(id) => {
                crate::first_baseline::ensure_may_branch(&self.store, &self.project, id, &self.users_ignores)
                    .map(|()| Reply::Done)
            }
            Request::Drafted { id, text } => own_files::note_draft(&self.store, id, &text).map(|()| Reply::Done),
            Request::Allow { id, text, waiver, names } => {
                self.ensure_secrets(Some(id), Look::QUICK)?;
                Case::allow(&self.store, id, &text, waiver, &names).map(|(text, added)| Reply::Allowed { text, added })
            }
            Request::HoldOut { id, path, executable, bytes } => {
                Holdout::add(&self.store, &self.project, id, &path, executable, &bytes).map(|()| Reply::Done)
            }
            Request::Holdouts => Holdout::paths(&self.store).map(Reply::Holdouts),
            Request::Abandon { id, reason, text } => {
                self.ensure_secrets(Some(id), Look::QUICK)?;
                crate::life::abandon(&self.store, id, reason, text).map(|()| Reply::Done)
            }
            Request::Rebase { id } => self.rebase(id, progress).map(Reply::Problems),
            Request::LeftBehind => {
                crate::life::left_behind(&self.store, &self.project, &self.users_ignores).map(Reply::LeftBehind)
            }
            Request::Recorded { id, attempt } => {
                crate::life::recorded(&self.store, id, attempt).map(|report| Reply::Report(Box::new(report)))
            }
            Request::Log(only) => self.store.read_log(only).map(Reply::Log),
            Request::Secrets(id) => self.secrets(id).map(Reply::Secrets),
            Request::Standings => self.standings().map(Reply::Standings),
            Request::BeginRun { id, command, allow_expand, timeout_ms, paths } => {
                self.begin_run(id, command, allow_expand, timeout_ms, paths, progress)
            }
            Request::EndRun { exit_code, aftermath, sandbox, mounts } => {
                self.end_run(exit_code, aftermath, sandbox, mounts).map(|()| Reply::Done)
            }
            Request::BeginCi(ask) => {
                progress("reading the branch and its base");
                self.left = Some(crate::ci::begin(&self.store, &self.project, ask)?);
                Ok(Reply::Done)
            }
            Request::Undo(ask) => self.undo(ask).map(Reply::Undo),
            Request::ControlFiles => self.control_files().map(Reply::PutBack),
            Request::ControlFilesRestored => self.control_files_restored().map(|()| Reply::Done),
            Request::Restore(wish) => {
                self.ensure_settled()?;
                crate::displaced::restore(&self.store, &self.project, &wish).map(Reply::Restoration)
            }
            Request::Claims(file) => {
                self.claims = Some(file);
                Ok(Reply::Done)
            }
            Request::Judge { id, reuse, timeout_ms } => {
                self.judge(id, reuse, timeout_ms, progress).map(|report| Reply::Report(Box::new(report)))
            }
        }
    }

    fn standings(&self) -> Result<Vec<Standing>> {
        let approvals = self.store.latest_of_each_lock::<Approval>()?.into_iter();
        Ok(approvals
            .map(|row| Standing { id: row.lock, status: row.status(), approved: row.record.contract })
            .collect())
    }

    /// The kernel frees the claim when this process ends, however it ends.
    fn claim_tree(&mut self) -> Result<()> {
        if self.busy.is_none() {
            let file = File::open(self.project.busy_file()).context("cannot claim the work tree")?;
            match file.try_lock() {
                Ok(()) => self.busy = Some(file),
                Err(TryLockError::WouldBlock) => {
                    bail!("{BUSY}: another cdir is running or judging in this work tree")
                }
                Err(TryLockError::Error(error)) => return Err(error).context("cannot claim the work tree"),
            }
        }
        Ok(())
    }

    /// Waits for the baseline's probes, if they are still running.
    fn take_prober(&mut self) -> Result<Prober> {
        match self.warming.take() {
            Some(thread) => thread.join().map_err(|_| anyhow!("the baseline's checks crashed")),
            None => self.prober.take().context("the oracle was started without a sandbox for its checks"),
        }
    }
}

fn sandbox_of(prober: &Prober) -> Sandbox {
    Sandbox { tier: prober.tier.to_string(), gaps: prober.gaps.clone(), grants: Vec::new(), network: None }
}

fn refusal(error: &anyhow::Error) -> Reply {
    Reply::Refused(format!("{error:#}"))
}

/// A check may run for an hour. When the supervisor goes, so does the oracle, and with it every probe.
fn exit_on_hang_up(socket: &UnixStream) {
    while poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLHUP)], PollTimeout::NONE).is_err() {}
    // An idle oracle sees the hang-up itself, and closes its store first.
    while !ANSWERING.load(Ordering::SeqCst) {
        thread::sleep(Duration::from_millis(5));
    }
    std::process::exit(0);
}
