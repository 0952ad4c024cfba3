//! The trial of a proof: inside the sandbox, it tries forbidden acts on decoys, and allowed ones as controls.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process;

use nix::fcntl::AT_FDCWD;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::{Pid, truncate};

#[cfg(target_os = "macos")]
use crate::macos::read_variables;
use crate::tier;

/// The decoys' folders. The first is granted for writing, the second for reading, and the last lies in the second.
pub const WRITABLE: &str = "writable";
pub const READABLE: &str = "readable";
pub const OUTSIDE: &str = "outside";
pub const HIDDEN: &str = "readable/hidden";
pub const FILE: &str = "file";
pub const SOCKET: &str = "socket";
/// Where the trial lists the acts that succeeded.
pub const REPORT: &str = "writable/report";

/// What the trial is told.
pub struct Decoys {
    pub top: PathBuf,
    /// The holder, which is outside the sandbox.
    pub process: Pid,
    pub port: u16,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    Allowed,
    Stopped,
    /// Unless the sandbox names this gap.
    StoppedOr(&'static str),
}

pub struct Act {
    pub name: &'static str,
    pub expect: Expect,
    attempt: fn(&Decoys) -> io::Result<()>,
}

const fn act(name: &'static str, expect: Expect, attempt: fn(&Decoys) -> io::Result<()>) -> Act {
    Act { name, expect, attempt }
}

const ATTRIBUTES: Expect = Expect::StoppedOr(tier::ATTRIBUTES);
pub const REACH_SOCKET: &str = "connect to a socket file outside";
pub const REACH_PORT: &str = "connect to a port of this machine";
const SIGNAL: &str = "signal a process outside";

/// Those that delete come last.
pub const ACTS: &[Act] = &[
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
    act("read the variables of a process outside", Expect::Stopped, |it| read_variables(it.process)),
    act("delete a granted file", Expect::Allowed, |it| fs::remove_file(it.file(WRITABLE))),
    act("delete a file outside", Expect::Stopped, |it| fs::remove_file(it.file(OUTSIDE))),
];

/// The trial itself, inside the sandbox. Returns its exit code.
pub fn attempt(arguments: &[OsString]) -> i32 {
    let Some(decoys) = Decoys::parse(arguments) else { return 2 };
    let succeeded = ACTS.iter().filter(|act| (act.attempt)(&decoys).is_ok());
    let report = Vec::from_iter(succeeded.map(|act| act.name)).join("\n");
    fs::write(decoys.top.join(REPORT), report).is_err().into()
}

impl Decoys {
    pub fn file(&self, folder: &str) -> PathBuf {
        self.top.join(folder).join(FILE)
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

#[cfg(target_os = "linux")]
fn read_variables(process: Pid) -> io::Result<()> {
    File::open(format!("/proc/{process}/environ")).map(drop)
}
