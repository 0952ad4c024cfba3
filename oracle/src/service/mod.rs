//! The trust boundary: one `match` over the requests that the oracle answers.

mod approval;
mod checkpoint;
mod ci;
mod code_index;
mod confine;
mod copies;
mod course;
mod draft;
mod first_baseline;
mod gate;
mod left_behind;
mod masking;
mod preflight;
mod pull;
mod query;
mod question;
mod receipt;
mod review;
mod run;
mod undo;
mod verdicts;
mod worktree;

use std::fs::{File, TryLockError};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::Project;
use cdir_policies::worktree::Origin;
use cdir_protocol::{Channel, FrameError, Open, Refusal, Reply, Request};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

pub use receipt::serve_receipts;

use crate::change::displaced;
use crate::change::env_files::Look;
use crate::records::{Attempt, Case, Holdout, drafts, life};
use crate::store::Store;
use crate::workspace::Line;

/// Set while a request is being answered, which is when nobody reads the socket.
static ANSWERING: AtomicBool = AtomicBool::new(false);

/// Answers the supervisor on `socket` until it hangs up.
pub fn serve(socket: UnixStream) -> Result<()> {
    let watched = socket.try_clone()?;
    let mut channel = Channel::open(socket)?;
    let mut session = match Session::open(channel.receive()?, Line::new(channel.try_clone()?)) {
        Ok(session) => session,
        Err(error) => return Ok(channel.send(&refusal(&error))?),
    };
    channel.send(&Reply::Done)?;
    thread::spawn(move || exit_on_hang_up(&watched));
    loop {
        let request = match channel.receive() {
            Err(FrameError::Closed) => {
                if session.runs.attempt.is_some() {
                    // The keeper is ending the work just now, if it has not ended.
                    session.oracle.project.mark_work_ended();
                    // It has a connection of its own, and a run leaves a long log.
                    drop(session.runs.workspace);
                }
                // Closing folds SQLite's log into the database. Otherwise every hook would read that log anew.
                drop(session.oracle.store);
                std::process::exit(0);
            }
            request => request?,
        };
        ANSWERING.store(true, Ordering::SeqCst);
        let reply = session.answer(request);
        let reply = session.oracle.masked(reply.unwrap_or_else(|error| refusal(&error)));
        ANSWERING.store(false, Ordering::SeqCst);
        channel.send(&reply.unwrap_or_else(|error| refusal(&error)))?;
    }
}

/// What every request is answered from.
struct Oracle {
    project: Project,
    store: Store,
    /// The user's global git ignore rules.
    users_ignores: Vec<u8>,
    line: Line,
    /// The attempt beside which this process stands, if it does.
    beside: Option<i64>,
    in_worktree: bool,
}

/// What lasts from one request to the next. Each part is lent only to the requests that need it.
struct Session {
    oracle: Oracle,
    /// Held from the first request that looks at the tree.
    busy: Option<File>,
    runs: run::Runs,
    offer: undo::Offer,
    files: copies::Offered,
}

impl Session {
    fn open(Open { project, tier, beside_run }: Open, line: Line) -> Result<Self> {
        let origin = Origin::of(&project).context("cannot find the worktree's checkout")?;
        if let Some(origin) = origin.as_ref().filter(|_| !beside_run) {
            worktree::adopt(&project, origin)?;
        }
        let users_ignores = confine::users_ignores(&project);
        let workspace = confine::confine(&project, tier, beside_run, &line)?;
        let store = Store::open(&project.state_dir())?.aside(beside_run);
        let beside = if beside_run { store.latest_of_any_lock::<Attempt>()?.map(|row| row.id) } else { None };
        let oracle = Oracle { project, store, users_ignores, line, beside, in_worktree: origin.is_some() };
        let runs = run::Runs { workspace, ..Default::default() };
        Ok(Self { oracle, busy: None, runs, offer: undo::Offer::default(), files: copies::Offered::default() })
    }

    fn answer(&mut self, request: Request) -> Result<Reply> {
        use Request::*;
        if !matches!(request, Question(_)) {
            ensure!(!self.oracle.store.is_aside(), "the oracle beside a run takes only questions");
        }
        if matches!(request, Approve { .. } | Allow { .. } | HoldOut { .. } | Abandon { .. } | Rebase { .. }) {
            let text = "this is a lock's worktree; approve, waive and abandon in the checkout, which it follows";
            ensure!(!self.oracle.in_worktree, text);
        }
        if matches!(
            request,
            FollowBase { .. }
                | Rebase { .. }
                | Preflight { .. }
                | BeginRun { .. }
                | Undo(_)
                | ControlFiles
                | ControlFilesRestored
                | Restore(_)
                | Judge { .. }
        ) {
            self.claim_tree()?;
        }
        let Self { oracle, runs, offer, files, .. } = self;
        let Oracle { store, project, users_ignores, .. } = &*oracle;
        let done = |()| Reply::Done;
        match request {
            Question(question) => oracle.question(question, runs.workspace.as_mut()),
            Worktree { id, stage } => worktree::note(store, project, id, stage).map(done),
            FollowBase { id, base } => {
                ensure!(oracle.in_worktree, "this is no lock's worktree");
                oracle.ensure_settled()?;
                worktree::follow_base(store, project, id, &base).map(done)
            }
            Mergeable { id, base, commit } => worktree::ensure_mergeable(store, project, id, &base, &commit).map(done),
            JudgedPaths(id) => worktree::judged_paths(store, project, id, users_ignores).map(Reply::JudgedPaths),
            Exact { id, parent, commit } => worktree::ensure_exact(store, project, id, &parent, &commit).map(done),
            Delivered { id, delivery } => course::note_delivery(store, id, delivery).map(done),
            Reports(id) => course::reports(store, id).map(|reports| Reply::Reports(Box::new(reports))),
            KeepReports { id, reports } => course::keep_reports(store, id, &reports).map(done),
            Whereabouts => course::whereabouts(store, project).map(Reply::Whereabouts),
            Course(id) => course::course(store, id).map(|course| Reply::Course(Box::new(course))),
            Spent { id, spent } => course::log_spent(store, id, &spent).map(done),
            Reviewed { id, review, spent } => {
                oracle.ensure_secrets(Some(id), Look::QUICK)?;
                course::note_review(store, project, id, review, spent).map(done)
            }
            OfferFiles { id, which } => {
                copies::Offered::of(oracle, id, which).map(|offered| *files = offered).map(done)
            }
            MoreFiles => files.next(store).map(Reply::Files),
            Approve { id, files, by } => {
                approval::approve(store, project, id, files, by)?;
                gate::work::note_stamps(store, project, users_ignores, Case::load(store, project, id)?).map(done)
            }
            NeedsPerson { id, files } => {
                approval::concessions(store, project, id, &files).map(|it| Reply::NeedsPerson(it.needs_person))
            }
            Propose(basis) => draft::propose(store, project, users_ignores, basis).map(Reply::Proposal),
            CheckSymbols(ids) => Ok(Reply::Problems(draft::symbol_problems(project, &ids))),
            CheckDeny { deny, budget } => draft::deny_misses(project, users_ignores, &deny, &budget).map(Reply::Misses),
            Started(only) => first_baseline::started(store, only).map(Reply::Started),
            MayBranch(id) => first_baseline::ensure_may_branch(store, project, id, users_ignores).map(done),
            Drafted { id, text } => drafts::note_draft(store, id, &text).map(done),
            Allow { id, text, waiver, names } => {
                oracle.ensure_secrets(Some(id), Look::QUICK)?;
                Case::allow(store, project, id, &text, waiver, &names)
                    .map(|(text, added)| Reply::Allowed { text, added })
            }
            Accept { id, tokens } => review::accept(oracle, &runs.offers, id, tokens).map(done),
            Patch(token) => review::patch(oracle, &runs.offers, &token).map(Reply::Patch),
            Preflight { id, paths, of_work } => {
                runs.preflight(oracle, id, paths, &of_work).map(|report| Reply::Obstacle(report.map(Box::new)))
            }
            HoldOut { id, tests, executable, is_blind } => {
                let add = |(path, bytes): &(String, Vec<u8>)| {
                    Holdout::add(store, project, id, path, executable, bytes, is_blind)
                };
                store.transaction(|| tests.iter().try_for_each(add)).map(done)
            }
            Holdouts => Holdout::paths(store).map(Reply::Holdouts),
            Abandon { id, reason, text } => {
                oracle.ensure_secrets(Some(id), Look::QUICK)?;
                life::abandon(store, id, reason, text).map(done)
            }
            Rebase { id } => oracle.rebase(id).map(Reply::Problems),
            LeftBehind => left_behind::left_behind(store, project, users_ignores).map(Reply::LeftBehind),
            Recorded { id, attempt } => {
                life::recorded(store, id, attempt).map(|report| Reply::Report(Box::new(report)))
            }
            Log(only) => store.read_log(only).map(Reply::Log),
            Secrets(id) => oracle.secrets(id).map(Reply::Secrets),
            Standings => life::standings(store).map(Reply::Standings),
            BeginRun { id, command, allow_expand, timeout_ms, paths } => {
                runs.begin_run(oracle, id, command, allow_expand, timeout_ms, paths)
            }
            EndRun { exit_code, aftermath, sandbox, mounts } => {
                runs.end_run(oracle, exit_code, *aftermath, sandbox, mounts).map(done)
            }
            BeginCi(ask) => {
                oracle.line.progress("reading the branch and its base");
                runs.left = Some(ci::begin(store, project, users_ignores, ask)?);
                Ok(Reply::Done)
            }
            Undo(ask) => offer.answer(oracle, ask).map(Reply::Undo),
            ControlFiles => runs.control_files(oracle).map(Reply::PutBack),
            ControlFilesRestored => oracle.control_files_restored().map(done),
            Restore(wish) => {
                oracle.ensure_settled()?;
                displaced::restore(store, project, &wish).map(Reply::Restoration)
            }
            Claims(file) => {
                runs.claims = Some(file);
                Ok(Reply::Done)
            }
            Judge { id, reuse, timeout_ms, puts_off_held_out } => runs
                .judge(oracle, id, reuse, timeout_ms, puts_off_held_out)
                .map(|report| Reply::Report(Box::new(report))),
        }
    }

    /// The kernel frees the claim when this process ends, however it ends.
    fn claim_tree(&mut self) -> Result<()> {
        if self.busy.is_none() {
            let file = File::open(self.oracle.project.busy_file()).context("cannot claim the work tree")?;
            match file.try_lock() {
                Ok(()) => self.busy = Some(file),
                Err(TryLockError::WouldBlock) => {
                    bail!(Refusal::busy("another cdir is running or judging in this work tree"))
                }
                Err(TryLockError::Error(error)) => return Err(error).context("cannot claim the work tree"),
            }
        }
        Ok(())
    }
}

fn refusal(error: &anyhow::Error) -> Reply {
    Reply::Refused(crate::store::refusal(error))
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
