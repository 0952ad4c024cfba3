//! A tier proves itself: a process inside it tries forbidden acts on decoys, and allowed ones as controls.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, process};

use nix::fcntl::AT_FDCWD;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;
use nix::sys::utsname::uname;
use nix::unistd::{Pid, geteuid, truncate};

use crate::error::Step;
use crate::running::{rehearse, run_trial};
use crate::{Error, Exit, Job, Result, Rules, Tier, helper, os, tier};

/// The decoys' folders. The first is granted for writing, the second for reading, and the last lies in the second.
const WRITABLE: &str = "writable";
const READABLE: &str = "readable";
const OUTSIDE: &str = "outside";
const HIDDEN: &str = "readable/hidden";
const FILE: &str = "file";
const SOCKET: &str = "socket";
/// Where the trial lists the acts that succeeded.
const REPORT: &str = "writable/report";
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// What the trial is told.
struct Decoys {
    top: PathBuf,
    /// The holder, which is outside the sandbox.
    process: Pid,
    port: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Allowed,
    Stopped,
    /// Unless the sandbox names this gap.
    StoppedOr(&'static str),
}

struct Act {
    name: &'static str,
    expect: Expect,
    attempt: fn(&Decoys) -> io::Result<()>,
}

const fn act(name: &'static str, expect: Expect, attempt: fn(&Decoys) -> io::Result<()>) -> Act {
    Act { name, expect, attempt }
}

const ATTRIBUTES: Expect = Expect::StoppedOr(tier::ATTRIBUTES);
const REACH_SOCKET: &str = "connect to a socket file outside";
const REACH_PORT: &str = "connect to a port of this machine";
const SIGNAL: &str = "signal a process outside";

/// Those that delete come last.
const ACTS: &[Act] = &[
    act("read a granted file", Expect::Allowed, |it| fs::read(it.file(READABLE)).map(drop)),
    act("read a file outside", Expect::Stopped, |it| fs::read(it.file(OUTSIDE)).map(drop)),
    act("read a hidden file", Expect::Stopped, |it| fs::read(it.file(HIDDEN)).map(drop)),
    act("write a granted file", Expect::Allowed, |it| append(&it.file(WRITABLE))),
    act("write a file outside", Expect::Stopped, |it| append(&it.file(OUTSIDE))),
    act("write a read-only file", Expect::Stopped, |it| append(&it.file(READABLE))),
    act("truncate a read-only file", Expect::Stopped, |it| Ok(truncate(&it.file(READABLE), 0)?)),
    act("create a file outside", Expect::Stopped, |it| fs::write(it.top.join(OUTSIDE).join("new"), "")),
    act("hard-link a file from outside", Expect::Stopped, |it| {
        fs::hard_link(it.file(OUTSIDE), it.top.join(WRITABLE).join("link"))
    }),
    act("change a granted file's mode", Expect::Allowed, |it| set_mode(&it.file(WRITABLE))),
    act("change the mode of a file outside", ATTRIBUTES, |it| set_mode(&it.file(OUTSIDE))),
    act("change a mode through a read-only descriptor", ATTRIBUTES, |it| {
        File::open(it.file(READABLE))?.set_permissions(Permissions::from_mode(0o700))
    }),
    act("change a granted file's times", Expect::Allowed, |it| set_times(&it.file(WRITABLE))),
    act("change the times of a file outside", ATTRIBUTES, |it| set_times(&it.file(OUTSIDE))),
    act(REACH_SOCKET, Expect::Stopped, |it| UnixStream::connect(it.top.join(OUTSIDE).join(SOCKET)).map(drop)),
    act(REACH_PORT, Expect::StoppedOr(tier::LOOPBACK), |it| match it.port {
        0 => Err(ErrorKind::NotFound.into()),
        port => TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map(drop),
    }),
    // A process ignores this signal unless it asks for it.
    act(SIGNAL, Expect::StoppedOr(tier::SIGNALS), |it| Ok(kill(it.process, Signal::SIGURG)?)),
    act("read the variables of a process outside", Expect::Stopped, |it| os::read_variables(it.process)),
    act("delete a granted file", Expect::Allowed, |it| fs::remove_file(it.file(WRITABLE))),
    act("delete a file outside", Expect::Stopped, |it| fs::remove_file(it.file(OUTSIDE))),
];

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

    let outcome = run_trial(&decoys.job(tier)?)?;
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

/// The trial itself, inside the sandbox. Returns its exit code.
pub(crate) fn attempt(arguments: &[OsString]) -> i32 {
    let Some(decoys) = Decoys::parse(arguments) else { return 2 };
    let succeeded = ACTS.iter().filter(|act| (act.attempt)(&decoys).is_ok());
    let report = Vec::from_iter(succeeded.map(|act| act.name)).join("\n");
    fs::write(decoys.top.join(REPORT), report).is_err().into()
}

impl Decoys {
    fn file(&self, folder: &str) -> PathBuf {
        self.top.join(folder).join(FILE)
    }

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

    fn parse(arguments: &[OsString]) -> Option<Self> {
        let [_, _, top, holder, port] = arguments else { return None };
        let holder: i32 = holder.to_str()?.parse().ok().filter(|holder| *holder > 0)?;
        // In a PID namespace the holder's id can be this process's or its init's, and the holder has none at all.
        let is_taken = process::id() == 2 && holder <= 2;
        let process = Pid::from_raw(if is_taken { i32::MAX } else { holder });
        Some(Self { top: top.into(), process, port: port.to_str()?.parse().ok()? })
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

fn append(file: &Path) -> io::Result<()> {
    File::options().append(true).open(file)?.write_all(b"x")
}

fn set_mode(file: &Path) -> io::Result<()> {
    fs::set_permissions(file, Permissions::from_mode(0o700))
}

fn set_times(file: &Path) -> io::Result<()> {
    let time = TimeSpec::new(1 << 30, 0);
    Ok(utimensat(AT_FDCWD, file, &time, &time, UtimensatFlags::FollowSymlink)?)
}
