//! The calls into macOS's sandbox and process libraries.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{io, ptr};

use nix::unistd::Pid;

use crate::error::Step;
use crate::{Error, Result};

/// `sandbox_check`'s last argument is a path.
const FILTER_PATH: c_int = 1;

// SAFETY: these are the signatures that libSystem's sandbox library exports.
unsafe extern "C" {
    static SANDBOX_CHECK_NO_REPORT: c_int;
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
    fn sandbox_check(pid: libc::pid_t, operation: *const c_char, filter: c_int, ...) -> c_int;
}

/// Confines this process for good.
pub fn enter(profile: &str) -> Result<()> {
    let (profile, mut error) = (CString::new(profile).step("write the sandbox's profile")?, ptr::null_mut());
    // SAFETY: `profile` is a C string that outlives the call, and `error` is a place for one pointer.
    if unsafe { sandbox_init(profile.as_ptr(), 0, &mut error) } == 0 {
        return Ok(());
    }
    // SAFETY: on failure `error` is null or a C string, which is left allocated.
    let cause = if error.is_null() { "".into() } else { unsafe { CStr::from_ptr(error) }.to_string_lossy() };
    Err(Error::Step { step: "enter the Seatbelt sandbox".into(), cause: cause.into() })
}

/// Whether the sandbox of `process` lets it read `path`. `None` if the process has gone.
pub fn may_read(process: Pid, path: &Path) -> Option<bool> {
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: with FILTER_PATH the one variadic argument is a C string, and both strings outlive the call.
    let answer = unsafe {
        sandbox_check(
            process.as_raw(),
            c"file-read-data".as_ptr(),
            FILTER_PATH | SANDBOX_CHECK_NO_REPORT,
            path.as_ptr(),
        )
    };
    (answer >= 0).then_some(answer == 0)
}

pub fn processes() -> Result<Vec<Pid>> {
    // Process ids stay below 100,000.
    let mut ids = vec![0; 100_000];
    // SAFETY: the size that is given is the buffer's, in bytes.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as c_int) };
    ids.truncate(usize::try_from(count).step("list processes")?);
    Ok(ids.into_iter().filter(|id| *id > 1).map(Pid::from_raw).collect())
}

/// Succeeds if the kernel hands out the arguments and variables of `process`.
pub fn read_variables(process: Pid) -> io::Result<()> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, process.as_raw()];
    let mut buffer = vec![0u8; 256 << 10];
    let mut size = buffer.len();
    // SAFETY: the kernel reads three numbers of `name`, and writes at most `size` bytes to `buffer`.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
    if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// One of the folders that the system keeps for each user, by its name for `confstr`.
pub fn user_folder(name: c_int) -> io::Result<PathBuf> {
    let mut buffer = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the size that is given is the buffer's.
    if unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    let path = CStr::from_bytes_until_nul(&buffer).map_err(io::Error::other)?;
    Ok(OsStr::from_bytes(path.to_bytes()).into())
}

/// Marks every descriptor past the standard three to be closed at `exec`.
pub fn close_others_on_exec() -> Result<()> {
    let open = std::fs::read_dir("/dev/fd").step("list inherited descriptors")?.flatten();
    for fd in open.filter_map(|entry| entry.file_name().to_str()?.parse::<c_int>().ok()).filter(|fd| *fd > 2) {
        // SAFETY: F_SETFD touches no memory, and fails on a descriptor that is not open.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    Ok(())
}
