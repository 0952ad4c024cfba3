//! Builds the root that the `namespaces` tier sees: the grants, a few private file systems, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOEXEC, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat2};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::stat::{Mode, SFlag, fstat, mkdirat, mknodat};
use nix::unistd::{fchdir, pivot_root, symlinkat};

use super::{DEVICES, sys};
use crate::error::Step;
use crate::layout::{Access, Layout};
use crate::{Error, Result, Rules};

const PLAIN: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
const FOLDER_MODE: Mode = Mode::from_bits_truncate(0o755);
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

#[derive(Clone, PartialEq)]
enum Mount {
    /// A path of the host, with these restrictions.
    Host(PathBuf, u64),
    /// Holds only the way to the mounts beneath it, and ends up read-only.
    Empty,
    Scratch,
    Processes,
    Terminals,
}

/// Parents sort before their children, which is the order to mount them in.
type Table = BTreeMap<PathBuf, Mount>;

/// A mount that takes rights away from a part of a host's folder.
pub struct Cover {
    pub path: PathBuf,
    /// `Read` or `Hidden`.
    pub access: Access,
    /// The mount in which it has its name.
    pub within: PathBuf,
}

/// A root that is being put together. That happens over the host's /proc, in which no grant lies.
pub struct Root {
    top: OwnedFd,
    /// The standard mounts, not yet attached.
    ready: Vec<(Mount, OwnedFd)>,
    /// The root and its `/dev`, which stand already.
    placed: Table,
    /// To be made read-only once all is in place.
    empty: Vec<OwnedFd>,
}

impl Root {
    /// Does what needs no rules, while the holder still works those out.
    pub fn begin() -> Result<Self> {
        mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)
            .step("make the mounts private")?;
        let top = open("/proc", OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).step("open /proc")?;
        let mut first = standard();
        // One that fails is tried again if the rules leave it in the table.
        let ready = first.values().filter_map(|mount| Some((mount.clone(), mount.open().ok()?)));
        let mut root = Self { top, ready: ready.collect(), placed: Table::new(), empty: Vec::new() };
        first.retain(|path, _| path.parent().is_none() || path.starts_with("/dev"));
        if first.iter().all(|(path, mount)| root.mount(path, mount, None).is_ok()) {
            root.placed = first;
        }
        Ok(root)
    }

    /// Builds the rest, and makes it the root of this process.
    pub fn enter(mut self, layout: &Layout, rules: &Rules) -> Result<Vec<Cover>> {
        let (table, guarded) = table(layout, rules)?;
        let pins = pins(&table, &guarded);
        // If a grant takes the place of one of those, a new root covers them all.
        let mut placed = std::mem::take(&mut self.placed);
        if placed.iter().any(|(path, mount)| table.get(path) != Some(mount)) {
            placed.clear();
        }
        for (path, mount) in table.iter().filter(|(path, _)| !placed.contains_key(*path)) {
            self.mount(path, mount, pins.get(path))?;
        }
        for (link, target) in &layout.links {
            if matches!(holder(link, &table), Some((_, Mount::Empty | Mount::Scratch))) {
                self.link(link, target)?;
            }
        }
        for mount in self.empty {
            sys::restrict_mount(mount, MOUNT_ATTR_RDONLY, false).step("make the new root read-only")?;
        }
        fchdir(&self.top)
            .and_then(|()| pivot_root(".", "."))
            .and_then(|()| umount2(".", MntFlags::MNT_DETACH))
            .step("switch to the new root")?;
        Ok(covers(&table, layout, &guarded))
    }

    fn mount(&mut self, path: &Path, mount: &Mount, pins: Option<&BTreeSet<&Path>>) -> Result<()> {
        let mut opened = match self.ready.iter().position(|(ready, _)| ready == mount) {
            Some(index) => self.ready.swap_remove(index).1,
            None => mount.open_for(path)?,
        };
        attach(&self.top, path, &opened).step(format_args!("mount {path:?}"))?;
        if let Some(pins) = pins {
            // A mount point cannot be renamed. Covering the pins keeps that, and lets files move across them.
            for pin in pins {
                reach(&opened, pin)
                    .and_then(|place| sys::attach_mount(sys::clone_mounts(&place)?, &place, ""))
                    .step(format_args!("pin {:?}", path.join(pin)))?;
            }
            let cover = mount.open_for(path)?;
            sys::attach_mount(&cover, &opened, "").step(format_args!("cover the pins in {path:?}"))?;
            opened = cover;
        }
        if path.parent().is_none() {
            self.top = opened.try_clone().step("open the new root")?;
        }
        if path == Path::new("/dev") {
            DEVICE_LINKS.iter().try_for_each(|(link, target)| self.link(link.as_ref(), target.as_ref()))?;
        }
        self.empty.extend((*mount == Mount::Empty).then_some(opened));
        Ok(())
    }

    fn link(&self, link: &Path, target: &Path) -> Result<()> {
        let (Some(folder), Some(name)) = (link.parent(), link.file_name()) else { return Ok(()) };
        unless_there(make_folder(&self.top, folder).and_then(|folder| symlinkat(target, folder, name)))
            .step(format_args!("link {link:?}"))
    }
}

/// Every sandbox has these, unless a grant takes their place.
fn standard() -> Table {
    let mut table = Table::from([
        ("/".into(), Mount::Empty),
        ("/dev".into(), Mount::Empty),
        ("/dev/pts".into(), Mount::Terminals),
        ("/dev/shm".into(), Mount::Scratch),
        ("/proc".into(), Mount::Processes),
        ("/tmp".into(), Mount::Scratch),
    ]);
    for device in DEVICES.into_iter().filter(|device| Path::new(device).exists()) {
        table.insert(device.into(), Mount::Host(device.into(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY));
    }
    table
}

/// What to mount where, and which of the mounts protect something inside a writable grant.
fn table(layout: &Layout, rules: &Rules) -> Result<(Table, Vec<PathBuf>)> {
    let mut table = standard();
    let mut guarded = Vec::new();

    for (path, access) in &layout.entries {
        let source = layout.sources.get(path).unwrap_or(path).clone();
        let mount = match (access, holder(path, &table)) {
            // The host's /proc and /dev must not replace the private ones.
            _ if path.starts_with("/proc") || path == Path::new("/dev") => continue,
            (Access::Write, _) => Mount::Host(source, PLAIN),
            (Access::Read, _) => Mount::Host(source, PLAIN | MOUNT_ATTR_RDONLY),
            (Access::Hidden, Some((_, Mount::Scratch))) if path.is_dir() => Mount::Empty,
            (Access::Hidden, Some((above, Mount::Host(shown, restrictions)))) => {
                let writable = restrictions & MOUNT_ATTR_RDONLY == 0;
                let mount = match shown.join(path.strip_prefix(above).unwrap_or(path)).symlink_metadata() {
                    Ok(meta) if meta.is_dir() => Mount::Empty,
                    // Where devices are forbidden, this cannot be opened at all.
                    Ok(_) => Mount::Host("/dev/null".into(), PLAIN | MOUNT_ATTR_RDONLY),
                    Err(_) if writable && shown == above => {
                        return Err(Error::Refused(format!(
                            "cannot hide {path:?} inside the writable {above:?}, because it does not exist; create it first"
                        )));
                    }
                    Err(_) => continue,
                };
                guarded.extend(writable.then(|| path.clone()));
                mount
            }
            (Access::Hidden, _) => continue,
        };
        table.insert(path.clone(), mount);
    }

    let writable = |path: &PathBuf| {
        // A mount cannot hold a symlink in place, and must not freeze what that leads to.
        let path = path.canonicalize().ok().filter(|_| !path.is_symlink())?;
        matches!(layout.governing(&path), Some((above, Access::Write)) if !layout.sources.contains_key(above))
            .then_some(path)
    };
    for (paths, restrictions) in [(&rules.witnessed, PLAIN), (&rules.read_only, PLAIN | MOUNT_ATTR_RDONLY)] {
        for path in paths.iter().filter_map(writable) {
            table.insert(path.clone(), Mount::Host(path.clone(), restrictions));
            guarded.push(path);
        }
    }
    Ok((table, guarded))
}

/// Parents come first.
fn covers(table: &Table, layout: &Layout, guarded: &[PathBuf]) -> Vec<Cover> {
    let cover = |(path, mount): (&PathBuf, &Mount)| {
        let access = match mount {
            _ if layout.entries.get(path) == Some(&Access::Hidden) => Access::Hidden,
            Mount::Host(_, restrictions) if restrictions & MOUNT_ATTR_RDONLY != 0 && guarded.contains(path) => {
                Access::Read
            }
            _ => return None,
        };
        let (within, Mount::Host(..)) = holder(path, table)? else { return None };
        Some(Cover { path: path.clone(), access, within: within.clone() })
    };
    table.iter().filter_map(cover).collect()
}

/// Covers whatever lies at that path now. Call it in the new root.
pub fn cover_again(cover: &Cover) -> nix::Result<()> {
    let place = sys::open_exactly(&cover.path)?;
    let mount = match cover.access {
        Access::Hidden if fstat(&place)?.st_mode & libc::S_IFMT == libc::S_IFDIR => Mount::Empty.open()?,
        Access::Hidden => sys::clone_mounts(sys::open_exactly("/dev/null".as_ref())?)?,
        Access::Read | Access::Write => sys::clone_mounts(&place)?,
    };
    sys::restrict_mount(&mount, PLAIN | MOUNT_ATTR_RDONLY, true)?;
    sys::attach_mount(mount, place, "")
}

/// The mount in which `path` has its name.
fn holder<'a>(path: &Path, table: &'a Table) -> Option<(&'a PathBuf, &'a Mount)> {
    path.ancestors().skip(1).find_map(|above| table.get_key_value(above))
}

/// For each mount, the folders in it whose renaming would move a guarded path away, relative to that mount.
fn pins<'a>(table: &'a Table, guarded: &'a [PathBuf]) -> BTreeMap<&'a PathBuf, BTreeSet<&'a Path>> {
    let mut pins = BTreeMap::<_, BTreeSet<_>>::new();
    for path in guarded {
        // Only in the host's folders could a folder above it be renamed.
        let Some((top, Mount::Host(..))) = holder(path, table) else { continue };
        let folders = path.strip_prefix(top).into_iter().flat_map(|inside| inside.ancestors().skip(1));
        for folder in folders.filter(|folder| !folder.as_os_str().is_empty()) {
            pins.entry(top).or_default().insert(folder);
        }
    }
    pins
}

impl Mount {
    fn open_for(&self, path: &Path) -> Result<OwnedFd> {
        self.open().step(format_args!("prepare a mount for {path:?}"))
    }

    fn open(&self) -> nix::Result<OwnedFd> {
        let memory = |mode: &CStr| sys::new_mount(c"tmpfs", &[(c"mode", mode)], PLAIN);
        match self {
            Self::Host(path, restrictions) => {
                let mount = sys::clone_mounts(sys::open_exactly(path)?)?;
                sys::restrict_mount(&mount, *restrictions, true).map(|()| mount)
            }
            Self::Empty => memory(c"755"),
            Self::Scratch => memory(c"1777"),
            Self::Processes => sys::new_mount(c"proc", &[], PLAIN | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY),
            Self::Terminals => {
                let options = [(c"ptmxmode", c"666"), (c"mode", c"620")];
                sys::new_mount(c"devpts", &options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC)
            }
        }
    }
}

/// Mounts at `path` beneath `root`, creating the place if it is missing.
fn attach(root: &OwnedFd, path: &Path, mount: &OwnedFd) -> nix::Result<()> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return sys::attach_mount(mount, root, "");
    };
    let folder = make_folder(root, folder)?;
    unless_there(match fstat(mount)?.st_mode & libc::S_IFMT {
        libc::S_IFDIR => mkdirat(&folder, name, FOLDER_MODE),
        _ => mknodat(&folder, name, SFlag::S_IFREG, Mode::S_IRUSR, 0),
    })?;
    sys::attach_mount(mount, folder, name)
}

fn unless_there(made: nix::Result<()>) -> nix::Result<()> {
    if made == Err(Errno::EEXIST) { Ok(()) } else { made }
}

/// Opens a folder beneath `top`, creating what is missing.
fn make_folder(top: &OwnedFd, path: &Path) -> nix::Result<OwnedFd> {
    match (reach(top, path), path.parent(), path.file_name()) {
        (Err(Errno::ENOENT), Some(above), Some(name)) => {
            mkdirat(make_folder(top, above)?, name, FOLDER_MODE).and_then(|()| reach(top, path))
        }
        (found, ..) => found,
    }
}

/// Opens `path` beneath `top`. It follows no symlink, which could lead out.
fn reach(top: &OwnedFd, path: &Path) -> nix::Result<OwnedFd> {
    let how = OpenHow::new()
        .flags(OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC)
        .resolve(ResolveFlag::RESOLVE_IN_ROOT | ResolveFlag::RESOLVE_NO_SYMLINKS);
    openat2(top, path, how)
}
