//! The process just outside a sandbox, which starts it, watches it and empties it.

use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::wait::wait;
use nix::unistd::{Pid, getpgrp, setpgid};

use super::census::Census;
use super::doors::{self, Door, Doors};
use super::enter::{self, Progress, close_standard_streams};
use super::plan::Plan;
use super::{broker, family, suspend, sys};
use crate::channel::{Channel, Order, retry};
use crate::error::Step;
use crate::helper::{GRACE, quit, remove_folder};
use crate::layout::Layout;
use crate::{Account, Error, Exit, Job, Outcome, Result, Tier};

pub fn keep(holder: Channel, order: Order) -> ! {
    // Only SIGKILL may take the keeper from its post.
    let _ = SigSet::all().thread_block();
    let first = First::start(order);
    let start = |(job, layout)| Ok((Sandbox::start(first?, order, &job, layout)?, job));
    let started = order.receive_job(&holder).and_then(start);
    let (mut sandbox, job) = started.unwrap_or_else(|error| finish(&holder, family::end().and(Err(error))));
    let exit = sandbox.announce(&holder).and_then(|()| sandbox.watch(&holder, job.timeout));
    let exit = if sandbox.emptied { exit } else { family::end().and(exit) };
    let ports_reached = sandbox.doors.close();
    let _folders = order.options.remove_temp.then(|| remove_quickly(&job.rules.temp));
    finish(&holder, exit.map(|exit| Outcome { exit, gaps: sandbox.gaps, ports_reached, account: sandbox.account }))
}

fn finish(holder: &Channel, outcome: Result<Outcome>) -> ! {
    let _ = holder.send(&outcome);
    close_standard_streams();
    if outcome.is_ok() {
        let _ = retry(wait);
    }
    quit(0)
}

/// Returns handles on the topmost folders. Their blocks are freed only as those close, which some disks are slow at.
fn remove_quickly(temp: &Path) -> Vec<OwnedFd> {
    let inside = fs::read_dir(temp).into_iter().flatten().flatten().take(4).map(|entry| entry.path());
    let handles = inside.chain([temp.into()]).flat_map(|folder| sys::open_exactly(&folder)).collect();
    let _ = remove_folder(temp);
    handles
}

/// The first process, while it waits for its job.
struct First {
    pid: Pid,
    progress: Channel,
    plan: Plan,
    group: Option<Pid>,
}

struct Sandbox {
    tier: Tier,
    /// Init with namespaces, and otherwise the command.
    first: Pid,
    progress: Channel,
    /// The holder's process group, if the command shares it.
    group: Option<Pid>,
    /// How the command ended, by init's last word or by its death.
    ended: Option<Exit>,
    /// Init has said that no other process is left.
    emptied: bool,
    gaps: Vec<String>,
    account: Option<Account>,
    doors: Arc<Doors>,
    proxy: Option<OwnedFd>,
    /// For a command that runs detached, as checks do: nobody is there to interrupt it.
    census: Option<Census>,
}

impl First {
    fn start(order: Order) -> Result<Self> {
        // SAFETY: no handler is installed. An inherited SIG_IGN would have the kernel discard exit statuses.
        unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }.step("watch child processes")?;
        prctl::set_child_subreaper(true).step("adopt orphaned processes")?;
        let plan = Plan::new(order.site.tier)?.with_open(order.site.open_network);
        let (pid, progress) = enter::start(order, plan)?;
        let group = (!order.detach).then(getpgrp);
        // The command stays in the holder's process group, for job control. Killing that group must spare the keeper.
        setpgid(Pid::from_raw(0), Pid::from_raw(0)).step("leave the process group")?;
        Ok(Self { pid, progress, plan, group })
    }
}

impl Sandbox {
    fn start(first: First, order: Order, job: &Job, layout: Option<Layout>) -> Result<Self> {
        let First { pid: first, progress, mut plan, group } = first;
        let (tier, network) = (job.tier, &job.rules.network);
        if job.argv.is_empty() && !order.rehearsal {
            return Err(Error::Refused("there is no command to run".into()));
        }
        if tier != Tier::Namespaces && !job.rules.binds.is_empty() {
            return Err(Error::Refused(format!("the {tier} sandbox cannot show a folder at another path")));
        }
        plan.ensure_gives(network)?;
        let layout = layout.map_or_else(|| Layout::of(&job.rules), Ok)?;
        let doors = Doors::new(network, &layout)?;
        let mut published = doors::reserve(network, plan)?;
        let census = (order.detach && !order.rehearsal).then(Census::new).transpose()?;
        progress.send(&(job, &layout)).step("hand the command to the sandbox")?;

        let mut proxy = None;
        let filter = loop {
            match progress.receive_with().map(|(message, mut fds)| (message, fds.pop())) {
                Ok((Progress::Door(Door::Proxy), listener)) => proxy = listener,
                Ok((Progress::Door(Door::HostPort(port)), Some(listener))) => doors.lead_to_host(port, listener)?,
                Ok((Progress::Door(Door::Dialler), Some(channel))) => {
                    doors.publish(std::mem::take(&mut published), channel.into())?;
                }
                Ok((Progress::Ready, filter)) => break filter,
                Ok((Progress::Failed(error), _)) => return Err(error),
                _ => return Err(Error::Refused("the sandbox was killed while it was being set up".into())),
            }
        };
        match filter {
            Some(filter) => broker::start(filter, plan, &layout, Arc::clone(&doors), proxy.as_ref().map(AsFd::as_fd))?,
            None => plan = plan.without_broker(),
        }
        Ok(Self {
            tier,
            first,
            progress,
            doors,
            proxy,
            group,
            census,
            ended: None,
            emptied: false,
            gaps: plan.gaps(),
            account: None,
        })
    }

    /// Tells the holder that the sandbox stands, and hands it the proxy's listener.
    fn announce(&mut self, holder: &Channel) -> Result<()> {
        let proxy = self.proxy.take();
        holder.send_with(&Result::Ok(()), proxy.as_ref().map(AsFd::as_fd).as_slice()).step("answer the supervisor")
    }

    /// Returns when the command has ended or must be ended.
    fn watch(&mut self, holder: &Channel, timeout: Option<Duration>) -> Result<Exit> {
        let deaths = SignalFd::with_flags(&Signal::SIGCHLD.into(), SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)
            .step("watch child processes")?;
        let mut deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut timed_out = false;
        loop {
            match sys::reap() {
                Ok(Some((pid, exit))) if pid == self.first && !timed_out => return Ok(self.exit_of_command(exit)),
                Ok(Some(_)) => {}
                Ok(None) => {
                    let init = (self.tier == Tier::Namespaces && self.ended.is_none()).then_some(&self.progress);
                    let wake = deadline.into_iter().chain(self.census.as_ref().map(|census| census.due)).min();
                    let init_spoke = pause(holder, &deaths, init, wake)?;
                    let stopped = if init_spoke { self.hear_init() } else { suspend::has_stopped(self.first) };
                    self.group.filter(|_| stopped).into_iter().for_each(suspend::suspend);
                }
                Err(Errno::ECHILD) if timed_out => return Ok(Exit::TimedOut),
                Err(error) => return Err(error).step("wait for the command"),
            }
            if let Some(exit) = self.ended.filter(|_| self.emptied) {
                return Ok(if timed_out { Exit::TimedOut } else { exit });
            }
            self.census.as_mut().map(Census::take).transpose()?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                if timed_out {
                    return Ok(Exit::TimedOut);
                }
                let _ = family::signal(None, libc::SIGTERM);
                (timed_out, deadline) = (true, Some(Instant::now() + GRACE));
            }
        }
    }

    fn exit_of_command(&mut self, first: Exit) -> Exit {
        while self.tier == Tier::Namespaces && self.ended.is_none() {
            self.hear_init();
        }
        self.ended.unwrap_or(first)
    }

    /// Takes one message. Says whether the command has stopped, rather than ended.
    fn hear_init(&mut self) -> bool {
        (self.ended, self.emptied) = match self.progress.receive() {
            Ok(Progress::Stopped) => (None, false),
            Ok(Progress::Ended { exit, emptied, account, gaps }) => {
                self.account = Some(account);
                self.gaps.extend(gaps);
                (Some(exit), emptied)
            }
            // Init was killed, and the kernel kills the command with it.
            _ => (Some(Exit::Signal(libc::SIGKILL)), false),
        };
        self.ended.is_none()
    }
}

/// Sleeps until a child dies or stops, the deadline comes, or init speaks (`true`). Fails if the holder has let go.
fn pause(holder: &Channel, deaths: &SignalFd, init: Option<&Channel>, deadline: Option<Instant>) -> Result<bool> {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()) + Duration::from_millis(1));
    let limit = left.map_or(PollTimeout::NONE, |left| left.try_into().unwrap_or(PollTimeout::MAX));
    let sources = [holder.as_fd(), deaths.as_fd()].into_iter().chain(init.map(AsFd::as_fd));
    let mut sources: Vec<_> = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    retry(|| poll(&mut sources, limit)).step("wait for the command")?;
    if sources[0].any() != Some(false) {
        return Err(Error::Refused("the command was cancelled".into()));
    }
    deaths.read_signal().step("wait for the command")?;
    Ok(sources.get(2).is_some_and(|init| init.any() != Some(false)))
}
