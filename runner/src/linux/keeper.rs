//! The process just outside a sandbox, which starts it, watches it and empties it.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, getpgrp, setpgid};

use super::census::Census;
use super::doors::{self, Door, Doors};
use super::enter::{self, First, Progress};
use super::plan::Plan;
use super::{broker, family, suspend, sys};
use crate::channel::{Channel, Go, Order, retry};
use crate::error::Step;
use crate::helper::{GRACE, remove_folder};
use crate::layout::Layout;
use crate::{Account, Error, Exit, Outcome, Result, Shape, Tier};

pub fn carry_out(shape: Shape, holder: &Channel) -> Result<Outcome> {
    let first = start_first(shape);
    // A failure is the answer to the order, so it waits for that.
    let started = holder.receive().step("receive the command").and_then(|order: Order| {
        if order.job.shape() != shape {
            return Err(Error::Refused("the sandbox was made for another tier or network".into()));
        }
        Ok((Sandbox::start(&order, first?, holder)?, order))
    });
    let (mut sandbox, order) = started.or_else(|error| family::end().and(Err(error)))?;
    let order = &order;
    let exit = sandbox.announce(holder).and_then(|()| sandbox.watch(holder, order));
    let exit = if sandbox.may_leave_init(order) { exit } else { family::end().and(exit) };
    let ports_reached = sandbox.doors.close();
    if order.options.remove_temp {
        let _ = remove_folder(&order.job.rules.temp);
    }
    Ok(Outcome { exit: exit?, gaps: sandbox.gaps, ports_reached, account: sandbox.account })
}

fn start_first(shape: Shape) -> Result<First> {
    // SAFETY: no handler is installed. An inherited SIG_IGN would have the kernel discard exit statuses.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }.step("watch child processes")?;
    prctl::set_child_subreaper(true).step("adopt orphaned processes")?;
    let mut plan = Plan::new(shape.tier)?;
    plan.open = shape.open_network;
    enter::start(plan)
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
    gaps: Vec<String>,
    account: Option<Account>,
    doors: Arc<Doors>,
    proxy: Option<OwnedFd>,
    /// For a command that runs detached, as checks do: nobody is there to interrupt it.
    census: Option<Census>,
}

impl Sandbox {
    fn start(order: &Order, First { mut plan, pid: first, progress }: First, holder: &Channel) -> Result<Self> {
        let job = &order.job;
        let (tier, network) = (job.tier, &job.rules.network);
        if job.argv.is_empty() && !order.rehearsal {
            return Err(Error::Refused("there is no command to run".into()));
        }
        if tier != Tier::Namespaces && !job.rules.binds.is_empty() {
            return Err(Error::Refused(format!("the {tier} sandbox cannot show a folder at another path")));
        }
        plan.ensure_gives(network)?;
        let layout = Layout::of(&job.rules)?;
        let group = (!order.detach).then(getpgrp);
        // The command stays in the holder's process group, for job control. Killing that group must spare the keeper.
        setpgid(Pid::from_raw(0), Pid::from_raw(0)).step("leave the process group")?;
        // After the fork, so that no process inside holds the host's sockets.
        let doors = Doors::new(network, &layout)?;
        let mut published = doors::reserve(network, plan)?;
        let census = (order.detach && !order.rehearsal).then(Census::new).transpose()?;
        progress.send(&(order, &layout)).step("hand the command to the sandbox")?;
        let go: Go = holder.receive().step("receive the command")?;
        // If the sandbox has failed meanwhile, it has said why.
        let _ = progress.send(&go);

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
        Ok(Self { tier, first, progress, doors, proxy, group, census, ended: None, gaps: plan.gaps(), account: None })
    }

    /// Tells the holder that the sandbox stands, and hands it the proxy's listener.
    fn announce(&mut self, holder: &Channel) -> Result<()> {
        let proxy = self.proxy.take();
        holder.send_with(&Result::Ok(()), proxy.as_ref().map(AsFd::as_fd).as_slice()).step("answer the supervisor")
    }

    /// Returns when the command has ended or must be ended.
    fn watch(&mut self, holder: &Channel, order: &Order) -> Result<Exit> {
        let deaths = SignalFd::with_flags(&Signal::SIGCHLD.into(), SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)
            .step("watch child processes")?;
        let mut deadline = order.job.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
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
            if let Some(exit) = self.ended.filter(|_| self.may_leave_init(order) && !timed_out) {
                return Ok(exit);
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

    /// Init has said that it is alone, and only the kernel's taking down of the mounts is left. The holder of a plain
    /// sandbox is about to exit, and does not wait for that.
    fn may_leave_init(&self, order: &Order) -> bool {
        order.options.fork_keeper && self.account.is_some()
    }

    fn exit_of_command(&mut self, first: Exit) -> Exit {
        while self.tier == Tier::Namespaces && self.ended.is_none() {
            self.hear_init();
        }
        self.ended.unwrap_or(first)
    }

    /// Takes one message. Says whether the command has stopped, rather than ended.
    fn hear_init(&mut self) -> bool {
        self.ended = match self.progress.receive() {
            Ok(Progress::Stopped) => None,
            Ok(Progress::Ended { exit, account, gaps }) => {
                self.account = Some(account);
                self.gaps.extend(gaps);
                Some(exit)
            }
            // Init was killed, and the kernel kills the command with it.
            _ => Some(Exit::Signal(libc::SIGKILL)),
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
