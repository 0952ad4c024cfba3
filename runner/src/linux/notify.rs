//! The kernel's three ways to tell of changes to files that need no privilege here: dnotify, leases and fanotify.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;

use nix::NixPath;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

use super::listeners::field;

/// Has SIGIO sent whenever a name in `folder` comes or goes, until the result is closed.
///
/// Unlike inotify this has no limit for each user, and closing it takes no time.
pub fn signal_changes(folder: &Path) -> nix::Result<File> {
    const CREATE: u32 = 0x4;
    const DELETE: u32 = 0x8;
    const MULTISHOT: u32 = 0x8000_0000;
    let how = OpenHow::new().flags(OFlag::O_DIRECTORY | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    let folder = File::from(openat2(AT_FDCWD, folder, how)?);
    control(&folder, libc::F_NOTIFY, (CREATE | DELETE | MULTISHOT).cast_signed()).map(|_| folder)
}

/// Proof that nobody has opened a file for writing, under any name. Whoever tries sends us SIGIO, and waits until
/// this is dropped.
pub struct Lease(pub File);

impl Lease {
    /// Fails while anybody has the file open, or mapped, for writing.
    pub fn take(file: File) -> nix::Result<Self> {
        control(&file, libc::F_SETLEASE, libc::F_RDLCK).map(|_| Self(file))
    }

    pub fn is_unbroken(&self) -> bool {
        control(&self.0, libc::F_GETLEASE, 0) == Ok(libc::F_RDLCK)
    }
}

fn control(file: &File, command: i32, argument: i32) -> nix::Result<i32> {
    // SAFETY: the commands used here take a number, and touch no memory.
    Errno::result(unsafe { libc::fcntl(file.as_raw_fd(), command, argument) })
}

/// What was done in some folders. It does not say by whom, but it never merges the events of two processes.
pub struct Queue(File);

/// All that one process did to one name, or to one file under one name, since the queue was last read.
pub struct Event {
    pub mask: u64,
    pub name: Vec<u8>,
    /// The file's handle, if the queue reports those.
    pub file: Option<Vec<u8>>,
}

impl Queue {
    pub fn new(report: u32, mask: u64, folders: &[&Path]) -> nix::Result<Self> {
        let flags = libc::FAN_CLASS_NOTIF | libc::FAN_CLOEXEC | libc::FAN_NONBLOCK | report;
        // SAFETY: the call takes only numbers, and returns a new descriptor, which nothing else owns.
        let queue = unsafe { File::from_raw_fd(Errno::result(libc::fanotify_init(flags, 0))?) };
        for folder in folders {
            let add = libc::FAN_MARK_ADD | libc::FAN_MARK_ONLYDIR;
            // SAFETY: the call reads one string, which outlives it.
            Errno::result(folder.with_nix_path(|folder| unsafe {
                libc::fanotify_mark(queue.as_raw_fd(), add, mask, libc::AT_FDCWD, folder.as_ptr())
            })?)?;
        }
        Ok(Self(queue))
    }

    /// Empties the queue. An error means that some event is missing.
    pub fn take(&self) -> io::Result<Vec<Event>> {
        /// More than the kernel queues, so only a writer that keeps up with us gets here.
        const MOST: usize = 1 << 16;
        let (mut events, mut buffer) = (Vec::new(), vec![0; 16 << 10]);
        while events.len() < MOST {
            let mut rest = match (&self.0).read(&mut buffer) {
                Ok(length) if length > 0 => &buffer[..length],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let is_whole = events.iter().all(|event: &Event| event.mask & libc::FAN_Q_OVERFLOW == 0);
                    return if is_whole { Ok(events) } else { Err(ErrorKind::QuotaExceeded.into()) };
                }
                other => return Err(other.err().unwrap_or(ErrorKind::UnexpectedEof.into())),
            };
            while !rest.is_empty() {
                events.push(next_event(&mut rest).ok_or(ErrorKind::InvalidData)?);
            }
        }
        Err(ErrorKind::QuotaExceeded.into())
    }
}

/// A `fanotify_event_metadata`, and the `fanotify_event_info_fid` records after it.
fn next_event(bytes: &mut &[u8]) -> Option<Event> {
    /// Where a record has its `file_handle`, and where that has its bytes.
    const HANDLE: usize = 12;
    const HANDLE_BYTES: usize = HANDLE + 8;
    let whole = bytes.split_off(..u32::from_ne_bytes(field(bytes, 0).ok()?) as usize)?;
    let mut event = Event { mask: u64::from_ne_bytes(field(whole, 8).ok()?), name: Vec::new(), file: None };
    let mut records = whole.get(u16::from_ne_bytes(field(whole, 6).ok()?).into()..)?;
    while !records.is_empty() {
        let record = records.split_off(..usize::from(u16::from_ne_bytes(field(records, 2).ok()?)))?;
        let end = HANDLE_BYTES + u32::from_ne_bytes(field(record, HANDLE).ok()?) as usize;
        match record[0] {
            libc::FAN_EVENT_INFO_TYPE_FID => event.file = Some(record.get(HANDLE..end)?.into()),
            libc::FAN_EVENT_INFO_TYPE_DFID_NAME => {
                event.name = record.get(end..)?.split(|byte| *byte == 0).next()?.into();
            }
            _ => {}
        }
    }
    Some(event)
}
