//! The holder's side of a sandboxed command.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::{env, io};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use nix::unistd::dup2_stdout;

use crate::channel::{Channel, Order};
use crate::error::Step;
use crate::layout::Layout;
use crate::process::{self, Process};
use crate::{Error, Exit, Job, Options, Outcome, Result, Rules, Site, Tier, helper, os};

/// A command in its sandbox. Dropping this, or the death of this process, ends all that the command started.
#[derive(Debug)]
pub struct Running {
    channel: Channel,
    /// Absent when the keeper is the launcher's child.
    keeper: Option<Process>,
    interrupts: Option<Interrupts>,
    proxy: Option<TcpListener>,
    /// Whether, after an outcome, the keeper is left to exit in its own time.
    leaves_keeper: bool,
    /// The outcome has come, and there is nothing to wait for.
    left: bool,
}

/// A sandbox that the kernel starts to build while its holder still works out the job.
#[derive(Debug)]
pub struct Standby(Running);

/// Starts the job on our stdin, stdout, stderr and terminal. An error means that the command did not run.
///
/// While it runs, Ctrl-C and Ctrl-\ are the command's to handle, and do not end this process.
pub fn spawn(job: &Job) -> Result<Running> {
    spawn_with(job, Options::default())
}

pub fn spawn_with(job: &Job, options: Options) -> Result<Running> {
    Standby::new(job.site(), options)?.spawn(job)
}

/// Goes through the tier's whole set-up, and runs nothing.
pub fn rehearse(tier: Tier) -> Result<()> {
    let rules = Rules { read: vec!["/usr".into(), "/etc".into()], ..Rules::default() };
    let job = Job { argv: Vec::new(), env: Vec::new(), cwd: "/".into(), tier, rules, timeout: None };
    let order = Order { site: job.site(), options: Options::default(), detach: true, rehearsal: true };
    match start_keeper(order)?.begin(&job, None)?.wait()?.exit {
        Exit::Code(0) => Ok(()),
        exit => Err(Error::Refused(format!("a trial process ended with status {}", exit.status()))),
    }
}

pub(crate) fn run_trial(job: &Job) -> Result<Outcome> {
    let order = Order { site: job.site(), options: Options::default(), detach: true, rehearsal: !os::TRIAL_IS_LOADED };
    start_keeper(order)?.begin(job, None)?.wait()
}

fn start_keeper(order: Order) -> Result<Running> {
    let (ours, theirs) = Channel::pair()?;
    let Options { stdout_to_stderr, holder_exits, .. } = order.options;
    let keep = |holder: OwnedFd| {
        let redirected = !stdout_to_stderr || dup2_stdout(io::stderr()).is_ok();
        if redirected && env::set_current_dir("/").is_ok() { os::keep(holder.into(), order) } else { 1 }
    };
    match Process::copy(theirs.into(), keep) {
        Ok(keeper) => {
            let mut running = Running::new(ours, Some(keeper));
            // Only a copy is sure to hold none of the files that we inherited.
            running.leaves_keeper = holder_exits;
            Ok(running)
        }
        Err(theirs) => {
            let keeper = process::start(helper::KEEPER, theirs, |command| {
                if stdout_to_stderr {
                    command.stdout(io::stderr());
                }
            })?;
            Running::new(ours, Some(keeper.into())).ordered(order)
        }
    }
}

impl Standby {
    pub fn new(site: Site, options: Options) -> Result<Self> {
        start_keeper(Order { site, options, detach: false, rehearsal: false }).map(Self)
    }

    /// As [`spawn`]. A job for another site is refused.
    pub fn spawn(mut self, job: &Job) -> Result<Running> {
        // The keeper is still busy. It meets any fault here again, and reports it in its turn.
        let layout = Layout::of(&job.rules).ok();
        self.0.interrupts = Some(Interrupts::outlast()?);
        self.0.begin(job, layout)
    }
}

impl Running {
    pub(crate) fn new(channel: Channel, keeper: Option<Process>) -> Self {
        Self { channel, keeper, proxy: None, interrupts: None, leaves_keeper: false, left: false }
    }

    /// For a keeper that is not a copy of this process, and so knows nothing yet.
    pub(crate) fn ordered(self, order: Order) -> Result<Self> {
        self.channel.send(&order).step("reach the sandbox's keeper").map(|()| self)
    }

    pub(crate) fn begin(mut self, job: &Job, layout: Option<Layout>) -> Result<Self> {
        // Published ports are free again only once the keeper has gone.
        self.leaves_keeper &= job.rules.network.published_ports.is_empty();
        self.channel.send(&(job, layout)).step("hand the command to the sandbox")?;
        let (started, mut fds) = self.channel.receive_with::<Result<()>>().map_err(|_| Error::KeeperLost)?;
        self.proxy = fds.pop().map(TcpListener::from);
        started.map(|()| self)
    }

    /// With `Reach::Proxy`, the listener at which the command's connections wait.
    pub fn take_proxy(&mut self) -> Option<TcpListener> {
        self.proxy.take()
    }

    /// Returns `Ok` only once every process that the command started is dead.
    pub fn wait(mut self) -> Result<Outcome> {
        self.outcome()
    }

    /// The same, once only. The wait while the kernel takes the sandbox apart is left to the drop.
    pub fn outcome(&mut self) -> Result<Outcome> {
        let outcome = self.channel.receive::<Result<Outcome>>().map_err(|_| Error::KeeperLost)??;
        self.left = self.leaves_keeper;
        self.interrupts = None;
        Ok(outcome)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.left {
            self.channel.hang_up();
            self.keeper.iter().for_each(Process::wait);
        }
    }
}

/// The earlier handling of the terminal's interrupts, put back on drop.
#[derive(Debug)]
struct Interrupts(Vec<(Signal, SigAction)>);

impl Interrupts {
    fn outlast() -> Result<Self> {
        // A handler, because the command would inherit SIG_IGN.
        extern "C" fn nothing(_: i32) {}
        let action = SigAction::new(SigHandler::Handler(nothing), SaFlags::SA_RESTART, SigSet::empty());
        let mut earlier = Self(Vec::new());
        for signal in [Signal::SIGINT, Signal::SIGQUIT] {
            // SAFETY: the handler does nothing.
            earlier.0.push((signal, unsafe { sigaction(signal, &action) }.step("handle Ctrl-C")?));
        }
        Ok(earlier)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        for (signal, action) in &self.0 {
            // SAFETY: this is the action that the process had before.
            let _ = unsafe { sigaction(*signal, action) };
        }
    }
}
