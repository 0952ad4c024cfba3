//! Opens a file in a tree that the work may be rearranging at this very moment.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;

/// The regular file at `path` from `top`. One that is reached through a symlink, at any step, is not found.
pub fn open_without_symlinks(top: &Path, path: &Path) -> io::Result<File> {
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
    let file = path.components().try_fold(File::open(top)?, |folder, part| {
        openat(&folder, part.as_os_str(), flags, Mode::empty()).map(File::from).map_err(|errno| match errno {
            Errno::ELOOP | Errno::ENOTDIR => ErrorKind::NotFound.into(),
            errno => io::Error::from(errno),
        })
    })?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(ErrorKind::NotFound.into()) }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_step_of_the_way_may_be_a_symlink() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path();
        fs::create_dir(top.join("real")).unwrap();
        fs::write(top.join("real/file"), "").unwrap();
        symlink("real", top.join("folder")).unwrap();
        symlink("file", top.join("real/link")).unwrap();
        assert!(open_without_symlinks(top, "real/file".as_ref()).is_ok());
        for path in ["folder/file", "real/link", "real", "real/file/below"] {
            assert_eq!(open_without_symlinks(top, path.as_ref()).unwrap_err().kind(), ErrorKind::NotFound, "{path}");
        }
    }
}
