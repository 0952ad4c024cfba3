//! Tells whether a read-only file was replaced by a process outside alone, or the command may have had a hand in it.
//!
//! The command can reach the new file from its birth, as a draft such as `config.lock`, until it is mounted. So a
//! version counts as made outside only if all of this holds:
//!
//! 1. One process changed what the name leads to. While the mount stood, only one outside could begin that.
//! 2. That process also made the new file, and no other wrote or moved it in the folder.
//! 3. The file has had no name elsewhere. A link cannot leave its mount, and no other folder there has changed.
//! 4. Nobody has it open for writing.
//! 5. The version before it was not written since it was read, for the new one was made from it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use libc::{FAN_CREATE, FAN_DELETE, FAN_MOVED_FROM, FAN_MOVED_TO, FAN_ONDIR};

use super::guards::{Guard, is_mount_point};
use super::notify::{Event, Lease, Queue};
use crate::Version;
use crate::layout::Access;

const CAME: u64 = FAN_CREATE | FAN_MOVED_TO;
const WENT: u64 = FAN_DELETE | FAN_MOVED_FROM;
const WRITTEN: u64 = libc::FAN_MODIFY | libc::FAN_CLOSE_WRITE | libc::FAN_ATTRIB;

/// Past each of these limits the writer is unknown.
const LARGEST: u64 = 1 << 20;
const MOST_VERSIONS: usize = 16;
const MOST_FOLDERS: usize = 10_000;

#[derive(Default)]
pub struct Witness {
    files: Vec<Followed>,
    /// The folders that hold them.
    folders: Vec<PathBuf>,
    /// `None` where the kernel or the file system has none to give. Every writer is then unknown.
    queues: Option<Queues>,
}

struct Queues {
    by_name: Queue,
    by_file: Queue,
}

struct Followed {
    guard: usize,
    path: PathBuf,
    state: State,
    /// The next version cannot count as made outside.
    is_in_doubt: bool,
    versions: Vec<Version>,
}

enum State {
    /// The file was mounted before the command started, so the command has never had it.
    First,
    /// The command may have kept a handle on this one.
    Read(Lease),
    Unread,
}

impl Witness {
    /// Follows the read-only files that lie in the mounts of `witnessed`.
    pub fn begin(guards: &[Guard], witnessed: &[PathBuf]) -> Self {
        let is_wanted = |guard: &Guard| guard.cover.access == Access::Read && witnessed.contains(&guard.cover.within);
        let wanted = guards.iter().enumerate().filter(|(_, guard)| is_wanted(guard));
        let files: Vec<_> = wanted.filter_map(|(index, guard)| Followed::begin(index, guard)).collect();
        let folders = Vec::from_iter(BTreeSet::from_iter(files.iter().filter_map(|file| file.path.parent())));
        let queues = || {
            let by_name = Queue::new(libc::FAN_REPORT_DFID_NAME, CAME | WENT, &folders).ok()?;
            let everything = CAME | WENT | WRITTEN | FAN_ONDIR | libc::FAN_EVENT_ON_CHILD;
            let by_file = Queue::new(libc::FAN_REPORT_DFID_NAME_TARGET, everything, &folders).ok()?;
            Some(Queues { by_name, by_file })
        };
        let queues = if files.is_empty() { None } else { queues() };
        let mut witness = Self { folders: folders.into_iter().map(PathBuf::from).collect(), files, queues };
        witness.forget(guards);
        witness
    }

    pub fn follows(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    pub fn note_lift(&mut self, guard: usize) {
        if let Some(file) = self.files.iter_mut().find(|file| file.guard == guard) {
            file.is_in_doubt |= file.was_written();
            file.state = State::Unread;
        }
    }

    /// Reads each new version, as soon as its writer has closed it.
    pub fn look(&mut self, guards: &[Guard]) {
        for index in 0..self.files.len() {
            let file = &mut self.files[index];
            if file.was_written() {
                file.is_in_doubt = true;
                file.state = State::Unread;
            }
            if matches!(file.state, State::Unread) {
                self.read(index, guards);
            }
        }
    }

    /// Drops the events so far, so that they neither fill the queues nor cast doubt on a later version.
    pub fn forget(&mut self, guards: &[Guard]) {
        self.take_events(guards);
    }

    pub fn versions(&mut self) -> Vec<Version> {
        self.files.iter_mut().flat_map(|file| std::mem::take(&mut file.versions)).collect()
    }

    fn read(&mut self, index: usize, guards: &[Guard]) -> Option<()> {
        let guard = &guards[self.files[index].guard];
        let lease = Lease::take(guard.open()?).ok()?;
        let mut version = version_of(&guard.cover.path, &lease.0)?;
        let is_unlinked = self.had_no_other_name(&lease.0, &guard.cover.within).unwrap_or(false);
        let was_in_doubt = self.files[index].is_in_doubt;
        // Last, so that they cover all that came before.
        let events = self.take_events(guards);
        let name = guard.cover.path.file_name()?.as_bytes();
        let is_alone = events.is_some_and(|(by_name, by_file)| one_process_replaced(name, &by_name, &by_file));
        let stands = guard.stands();
        version.from_outside = !was_in_doubt && is_alone && is_unlinked && stands && lease.is_unbroken();

        let file = &mut self.files[index];
        file.add(version);
        file.state = State::Read(lease);
        file.is_in_doubt = !stands;
        Some(())
    }

    /// A file that is being replaced just now loses its evidence by this.
    fn take_events(&mut self, guards: &[Guard]) -> Option<(Vec<Event>, Vec<Event>)> {
        let Queues { by_name, by_file } = self.queues.as_ref()?;
        let events = by_name.take().ok().zip(by_file.take().ok());
        for file in &mut self.files {
            file.is_in_doubt |= matches!(file.state, State::Unread) || !guards[file.guard].stands();
        }
        events
    }

    /// Making or removing a link sets its folder's `ctime`, which no program can set back.
    fn had_no_other_name(&self, file: &File, mount: &Path) -> io::Result<bool> {
        let file = file.metadata()?;
        let (mut folders, mut listed) = (vec![mount.to_path_buf()], 0);
        while listed < folders.len() {
            for entry in fs::read_dir(&folders[listed])? {
                let entry = entry?;
                if entry.file_type()?.is_dir() && !is_mount_point(&entry.path()) {
                    folders.push(entry.path());
                }
            }
            listed += 1;
            if folders.len() > MOST_FOLDERS {
                return Ok(false);
            }
        }
        // Only now, so that a folder which was moved out of the listing's way shows in its parent.
        for folder in folders.iter().filter(|folder| !self.folders.contains(folder)) {
            let folder = folder.symlink_metadata()?;
            let changed = UNIX_EPOCH + Duration::new(folder.ctime().max(0) as u64, folder.ctime_nsec() as u32);
            if changed >= file.created()? {
                return Ok(false);
            }
        }
        Ok(file.nlink() == 1)
    }
}

impl Followed {
    fn begin(index: usize, guard: &Guard) -> Option<Self> {
        let (path, file) = (guard.cover.path.clone(), guard.open()?);
        let first = Version { from_outside: true, ..version_of(&path, &file)? };
        let is_in_doubt = file.metadata().ok()?.nlink() != 1;
        Some(Self { guard: index, path, state: State::First, is_in_doubt, versions: vec![first] })
    }

    fn was_written(&self) -> bool {
        matches!(&self.state, State::Read(lease) if !lease.is_unbroken())
    }

    /// Of a row of versions from the same side only the last matters.
    fn add(&mut self, mut version: Version) {
        version.from_outside &= self.versions.len() < MOST_VERSIONS;
        self.versions.pop_if(|last| last.from_outside == version.from_outside);
        self.versions.push(version);
    }
}

fn version_of(path: &Path, file: &File) -> Option<Version> {
    let mut bytes = Vec::new();
    file.take(LARGEST + 1).read_to_end(&mut bytes).ok().filter(|length| *length as u64 <= LARGEST)?;
    Some(Version { path: path.into(), mode: file.metadata().ok()?.mode(), bytes, from_outside: false })
}

/// Conditions 1 and 2. A second process always means a second event.
fn one_process_replaced(name: &[u8], by_name: &[Event], by_file: &[Event]) -> bool {
    let Some(naming) = only(by_name.iter().filter(|event| event.name == name)) else { return false };
    let Some(arrival) = only(by_file.iter().filter(|event| event.name == name && event.mask & CAME != 0)) else {
        return false;
    };
    // It may have held a link.
    let folder_went = by_file.iter().any(|event| event.mask & FAN_ONDIR != 0 && event.mask & WENT != 0);
    let life: Vec<_> = by_file.iter().filter(|event| event.file.is_some() && event.file == arrival.file).collect();
    let is_one_life = match life[..] {
        // The old file was moved away, and the new one written in its place.
        [_] => arrival.mask & CAME == FAN_CREATE && naming.mask & WENT != 0,
        // A draft was renamed.
        [draft, _] => {
            draft.mask & (CAME | WENT) == FAN_CREATE | FAN_MOVED_FROM && arrival.mask & (CAME | WENT) == FAN_MOVED_TO
        }
        _ => false,
    };
    is_one_life && !folder_went
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}
