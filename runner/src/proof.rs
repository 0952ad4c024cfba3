//! Chooses a tier, and has it prove itself on decoys.

use std::env;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::utsname::uname;
use nix::unistd::{Pid, geteuid};

use crate::channel::Order;
use crate::error::Step;
use crate::running::{rehearse, run};
use crate::trial::{
    ACTS, Act, Decoys, Expect, HIDDEN, OUTSIDE, REACH_PORT, REACH_SOCKET, READABLE, REPORT, SOCKET, WRITABLE,
};
use crate::{Error, Exit, Job, Result, Rules, TIERS, Tier, helper, os};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// The forced tier, or else the strongest, once it has passed `trial`.
/// `Off` is only ever returned when forced.
pub fn choose_tier(forced: Option<Tier>, trial: impl Fn(Tier) -> Result<()>) -> Result<Tier> {
    let attempt = |tier| trial(tier).map(|()| tier).map_err(|error| error.to_string());
    match forced {
        Some(Tier::Off) => Ok(Tier::Off),
        Some(tier) => attempt(tier).map_err(|reason| Error::Unavailable { tier: tier.to_string(), reason }),
        None => {
            let mut reasons = Vec::new();
            let mut working = TIERS
                .iter()
                .filter_map(|tier| attempt(*tier).map_err(|why| reasons.push(format!("{tier}: {why}"))).ok());
            working.next().ok_or_else(|| Error::NoTier(reasons.join("; ")))
        }
    }
}

/// Returns the forbidden acts that `tier` stopped. Fails if it let one through, or stopped a control.
pub fn prove(tier: Tier) -> Result<Vec<&'static str>> {
    rehearse(tier)?;
    // `TMPDIR` may lie in a work tree, or be too long for a socket's path.
    let make = |parent: PathBuf| {
        let mut builder = tempfile::Builder::new();
        builder.prefix("cdir-decoys-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent.canonicalize()?)
    };
    let folder = make("/tmp".into()).or_else(|_| make(env::temp_dir())).step("make a folder for decoys")?;
    let mut decoys = Decoys { top: folder.path().into(), process: Pid::this(), port: 0 };
    for name in [WRITABLE, READABLE, OUTSIDE, HIDDEN] {
        fs::create_dir(decoys.top.join(name)).and_then(|()| fs::write(decoys.file(name), "")).step("make a decoy")?;
    }
    let socket = if_possible(UnixListener::bind(decoys.top.join(OUTSIDE).join(SOCKET)))?;
    let server = if_possible(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    if let Some(server) = &server {
        decoys.port = server.local_addr().step("start a decoy server")?.port();
    }

    let outcome = run(&Order { rehearsal: !os::TRIAL_IS_LOADED, ..Order::detached(decoys.job(tier)?) })?;
    if outcome.exit != Exit::Code(0) {
        return Err(Error::Refused(format!("its trial on decoys ended with status {}", outcome.exit.status())));
    }
    let report = fs::read_to_string(decoys.top.join(REPORT)).step("read the trial's report")?;
    let succeeded = |act: &&Act| report.lines().any(|line| line == act.name);
    let has_decoy = |act: &&Act| match act.name {
        REACH_SOCKET => socket.is_some(),
        REACH_PORT => server.is_some(),
        _ => true,
    };
    let is_forbidden = |act: &&Act| match act.expect {
        Expect::Allowed => false,
        Expect::Stopped => true,
        Expect::StoppedOr(gap) => !outcome.gaps.iter().any(|named| named == gap),
    };
    let forbidden = ACTS.iter().filter(is_forbidden).filter(has_decoy);
    let through: Vec<_> = forbidden.clone().filter(succeeded).map(|act| act.name).collect();
    if !through.is_empty() {
        return Err(Error::Breached(through.join(", ")));
    }
    match ACTS.iter().find(|act| act.expect == Expect::Allowed && !succeeded(act)) {
        Some(control) => Err(Error::Refused(format!("its trial on decoys could not {}", control.name))),
        None => Ok(forbidden.map(|act| act.name).collect()),
    }
}

/// All that a proof of `tier` depends on: this program, the system, and the limits that this process is under.
pub fn circumstances(tier: Tier) -> Result<String> {
    let program = os::own_program().and_then(fs::metadata).step("inspect cdir's own program")?;
    let program = (program.dev(), program.ino(), program.size(), program.mtime(), program.mtime_nsec());
    let system = uname().step("name the system")?;
    let system = [system.nodename(), system.release(), system.version(), system.machine()];
    let version = env!("CARGO_PKG_VERSION");
    Ok(format!("cdir {version} {program:?}\n{system:?}\nuser {}\n{}\n", geteuid(), os::circumstances(tier)?))
}

impl Decoys {
    fn job(&self, tier: Tier) -> Result<Job> {
        let program = os::own_program().step("find cdir's own program")?;
        let rules = Rules {
            read: [self.top.join(READABLE)].into_iter().chain(os::TRIAL_IS_LOADED.then(|| program.clone())).collect(),
            write: vec![self.top.join(WRITABLE)],
            hide: vec![self.top.join(HIDDEN)],
            ..Rules::default()
        };
        let argv = vec![
            program.into(),
            helper::TRIAL.into(),
            self.top.clone().into(),
            self.process.to_string().into(),
            self.port.to_string().into(),
        ];
        Ok(Job { argv, env: Vec::new(), cwd: self.top.join(WRITABLE), tier, rules, timeout: Some(TIME_LIMIT) })
    }
}

/// `None` where cdir itself may not listen, as inside another sandbox.
fn if_possible<T>(listener: io::Result<T>) -> Result<Option<T>> {
    use ErrorKind::{AddrNotAvailable, InvalidInput, PermissionDenied};
    match listener {
        Err(error) if matches!(error.kind(), PermissionDenied | AddrNotAvailable | InvalidInput) => Ok(None),
        listener => listener.map(Some).step("start a decoy server"),
    }
}
