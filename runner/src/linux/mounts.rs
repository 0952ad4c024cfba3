//! Builds the root that the `namespaces` tier sees: the grants, a few private file systems, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOEXEC, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat, openat2};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::stat::{Mode, fstat, mkdirat};
use nix::unistd::{fchdir, pivot_root, symlinkat};

use super::{DEVICES, sys};
use crate::error::Step;
use crate::layout::{Access, Layout};
use crate::{Error, Result};

const PLAIN: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

#[derive(Debug, PartialEq)]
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

pub fn enter(layout: &Layout, read_only: &[PathBuf]) -> Result<()> {
    let (table, guarded) = table(layout, read_only)?;
    mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)
        .step("make the mounts private")?;

    // Every source is opened before anything is mounted over it.
    let mut steps = Vec::new();
    for (path, mount) in &table {
        let open = || mount.open().step(format_args!("prepare a mount for {path:?}"));
        let pins = pins(path, &table, &guarded);
        let cover = if pins.is_empty() { None } else { Some(open()?) };
        steps.push((path, mount, open()?, pins, cover));
    }

    // The new root is put together over /dev, as any folder would do.
    let mut root = open("/dev", OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).step("open /dev")?;
    let mut empty = Vec::new();
    for (path, mount, mut opened, pins, cover) in steps {
        attach(&root, path, &opened).step(format_args!("mount {path:?}"))?;
        if let Some(cover) = cover {
            // A mount point cannot be renamed. Covering the pins keeps that, and lets files move across them.
            for pin in pins {
                let place = reach(&opened, pin, None);
                place
                    .and_then(|place| sys::attach_mount(sys::clone_mounts(&place)?, &place))
                    .step(format_args!("pin {:?}", path.join(pin)))?;
            }
            sys::attach_mount(&cover, &opened).step(format_args!("cover the pins in {path:?}"))?;
            opened = cover;
        }
        if path.parent().is_none() {
            root = opened.try_clone().step("open the new root")?;
        }
        if *mount == Mount::Empty {
            empty.push(opened);
        }
    }

    let links = layout.links.iter().map(|(link, target)| (link.as_path(), target.as_path()));
    for (link, target) in
        DEVICE_LINKS.map(|(link, target)| (Path::new(link), Path::new(target))).into_iter().chain(links)
    {
        if let (Some((_, Mount::Empty | Mount::Scratch)), Some(folder), Some(name)) =
            (holder(link, &table), link.parent(), link.file_name())
        {
            match reach(&root, folder, Some(Kind::Folder)).and_then(|folder| symlinkat(target, folder, name)) {
                Err(Errno::EEXIST) => {}
                made => made.step(format_args!("link {link:?}"))?,
            }
        }
    }
    for mount in empty {
        sys::restrict_mount(mount, MOUNT_ATTR_RDONLY, false).step("make the new root read-only")?;
    }
    fchdir(&root)
        .and_then(|()| pivot_root(".", "."))
        .and_then(|()| umount2(".", MntFlags::MNT_DETACH))
        .step("switch to the new root")
}

/// What to mount where, and which of those mounts protect something inside a writable grant.
fn table(layout: &Layout, read_only: &[PathBuf]) -> Result<(Table, Vec<PathBuf>)> {
    let own = [
        ("/", Mount::Empty),
        ("/dev", Mount::Empty),
        ("/dev/pts", Mount::Terminals),
        ("/dev/shm", Mount::Scratch),
        ("/proc", Mount::Processes),
        ("/tmp", Mount::Scratch),
    ];
    let devices = DEVICES.into_iter().filter(|device| Path::new(device).exists());
    let devices = devices.map(|device| (device, Mount::Host(device.into(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY)));
    let mut table: Table = own.into_iter().chain(devices).map(|(path, mount)| (path.into(), mount)).collect();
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

    for path in read_only {
        // A mount cannot hold a symlink in place, and must not freeze what that leads to.
        let Some(path) = path.canonicalize().ok().filter(|_| !path.is_symlink()) else { continue };
        if matches!(layout.governing(&path), Some((above, Access::Write)) if !layout.sources.contains_key(above)) {
            table.insert(path.clone(), Mount::Host(path.clone(), PLAIN | MOUNT_ATTR_RDONLY));
            guarded.push(path);
        }
    }
    Ok((table, guarded))
}

/// The mount in which `path` has its name.
fn holder<'a>(path: &Path, table: &'a Table) -> Option<(&'a PathBuf, &'a Mount)> {
    path.ancestors().skip(1).find_map(|above| table.get_key_value(above))
}

/// The folders in the mount at `top` whose renaming would move a guarded path away, relative to `top`.
fn pins<'a>(top: &Path, table: &Table, guarded: &'a [PathBuf]) -> BTreeSet<&'a Path> {
    guarded
        .iter()
        .filter(|path| holder(path, table).is_some_and(|(above, _)| above == top))
        .filter_map(|path| path.strip_prefix(top).ok())
        .flat_map(|path| path.ancestors().skip(1))
        .filter(|folder| !folder.as_os_str().is_empty())
        .collect()
}

impl Mount {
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

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    File,
}

fn attach(root: &OwnedFd, path: &Path, mount: &OwnedFd) -> nix::Result<()> {
    let kind = if fstat(mount)?.st_mode & libc::S_IFMT == libc::S_IFDIR { Kind::Folder } else { Kind::File };
    sys::attach_mount(mount, reach(root, path, Some(kind))?)
}

/// Opens `path` beneath `top`, creating what is missing if asked. It follows no symlink, which could lead out.
fn reach(top: &OwnedFd, path: &Path, create: Option<Kind>) -> nix::Result<OwnedFd> {
    let how = OpenHow::new()
        .flags(OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC)
        .resolve(ResolveFlag::RESOLVE_IN_ROOT | ResolveFlag::RESOLVE_NO_SYMLINKS);
    let found = openat2(top, path, how);
    let (Err(Errno::ENOENT), Some(kind), Some(folder), Some(name)) = (&found, create, path.parent(), path.file_name())
    else {
        return found;
    };
    let folder = reach(top, folder, Some(Kind::Folder))?;
    match kind {
        Kind::File => openat(folder, name, OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_CLOEXEC, Mode::S_IRUSR),
        Kind::Folder => {
            mkdirat(&folder, name, Mode::from_bits_truncate(0o755)).and_then(|()| openat2(folder, name, how))
        }
    }
}
