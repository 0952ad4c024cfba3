//! Mounts a read-only or hidden path again when a process outside replaces it.
//!
//! The kernel drops a mount whose file is replaced from another mount namespace, and that is how git and most editors
//! save. Init mends it at once, but a moment passes: the gaps say so, or the [`Witness`] accounts for it.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, openat2};
use nix::sys::signal::Signal;
use nix::unistd::alarm;

use super::mounts::{self, Cover};
use super::witness::Witness;
use super::{notify, sys};
use crate::Account;
use crate::layout::Access;

/// The witness forgets when all has been quiet for this long, so as not to cut a save in two.
const QUIET_SECONDS: u32 = 2;
/// It waits no longer for that, or its queues could fill.
const MOST_BUSY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Guards {
    all: Vec<Guard>,
    /// The folders on the way to them. Each sends SIGIO when a name in it changes.
    watched: BTreeMap<PathBuf, File>,
    /// Some folder could not be watched.
    is_deaf: bool,
    /// What was mounted before. Closing it frees its blocks, which takes long enough to miss the next save.
    retired: Vec<File>,
    witness: Witness,
    /// Since when the witness has had events to forget.
    busy_since: Option<Instant>,
}

pub struct Guard {
    pub cover: Cover,
    /// What is mounted there. Holding it keeps its inode from being given out again.
    held: Option<File>,
    was_lifted: bool,
}

impl Guards {
    /// Call it in the new root, before the command starts.
    pub fn post(covers: Vec<Cover>, witnessed: &[PathBuf]) -> Self {
        let guard = |cover: Cover| Guard { held: hold(&cover.path), cover, was_lifted: false };
        let mut guards = Self { all: covers.into_iter().map(guard).collect(), ..Self::default() };
        for index in 0..guards.all.len() {
            guards.watch_the_way(index);
        }
        guards.mend();
        guards.witness = Witness::begin(&guards.all, witnessed);
        guards
    }

    /// Call it after each signal.
    pub fn attend(&mut self, signal: Signal) {
        self.mend();
        self.witness.look(&self.all);
        if signal == Signal::SIGALRM {
            self.busy_since = None;
            self.witness.forget(&self.all);
            self.retired.clear();
        } else if self.busy_since.get_or_insert_with(Instant::now).elapsed() < MOST_BUSY {
            alarm::set(QUIET_SECONDS);
        }
    }

    /// Once the command has ended: the account, and a gap for each moment that it does not cover.
    pub fn close(&mut self) -> (Account, Vec<String>) {
        self.mend();
        self.witness.look(&self.all);
        let when = if self.is_deaf { "from then on" } else { "for a moment" };
        let gap = |Guard { cover, .. }: &Guard| {
            let verb = if cover.access == Access::Hidden { "read" } else { "write" };
            format!("{:?} was replaced or removed from outside, so the command could {verb} it {when}.", cover.path)
        };
        let (lifted, held): (Vec<_>, Vec<_>) = self.all.iter().partition(|guard| guard.was_lifted);
        let gaps = lifted.into_iter().filter(|guard| !self.witness.follows(&guard.cover.path)).map(gap).collect();
        let held = held.into_iter().map(|guard| guard.cover.path.clone()).collect();
        (Account { held, versions: self.witness.versions() }, gaps)
    }

    fn mend(&mut self) {
        for index in 0..self.all.len() {
            if self.all[index].stands() {
                continue;
            }
            // First, so that a path which is missing now is noticed when it is made.
            self.watch_the_way(index);
            let guard = &mut self.all[index];
            guard.was_lifted = true;
            self.retired.extend(guard.held.take());
            guard.held = mounts::cover_again(&guard.cover).ok().and_then(|()| hold(&guard.cover.path));
            self.witness.note_lift(index);
        }
    }

    /// From the top down, for the same reason.
    fn watch_the_way(&mut self, index: usize) {
        let Cover { path, within, .. } = &self.all[index].cover;
        let way: Vec<_> = path.ancestors().skip(1).take_while(|folder| folder.starts_with(within)).collect();
        for folder in way.into_iter().rev() {
            if self.watched.get(folder).is_some_and(|watched| is_at(watched, folder)) {
                continue;
            }
            match notify::signal_changes(folder) {
                Ok(watched) => drop(self.watched.insert(folder.into(), watched)),
                Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP) => break,
                Err(_) => self.is_deaf = true,
            }
        }
    }
}

impl Guard {
    pub fn stands(&self) -> bool {
        let path = &self.cover.path;
        is_mount_point(path) && self.held.as_ref().is_some_and(|held| is_at(held, path))
    }

    /// The mounted file, for reading, if it is a regular one.
    pub fn open(&self) -> Option<File> {
        let held = self.held.as_ref()?.metadata().ok().filter(Metadata::is_file)?;
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(&self.cover.path).ok()?;
        is_same(&file.metadata().ok()?, &held).then_some(file)
    }
}

pub fn is_mount_point(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    let flags = OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    let how = OpenHow::new().flags(flags).resolve(ResolveFlag::RESOLVE_NO_XDEV);
    sys::open_exactly(folder).is_ok_and(|folder| matches!(openat2(folder, name, how), Err(Errno::EXDEV)))
}

fn hold(path: &Path) -> Option<File> {
    sys::open_exactly(path).ok().map(File::from)
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.symlink_metadata()), (Ok(one), Ok(other)) if is_same(&one, &other))
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    one.dev() == other.dev() && one.ino() == other.ino()
}
