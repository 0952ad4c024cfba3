//! Tries whether a file system notices the quietest kind of write.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::ptr;
use std::time::UNIX_EPOCH;

/// Whether a write through a shared mapping, after a read through it, moves the times of `file`. No other process may
/// have that file, which is written to.
pub fn stamps_mapped_writes(mut file: &File) -> io::Result<bool> {
    file.write_all(&[0])?;
    file.set_modified(UNIX_EPOCH)?;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the kernel chooses the address, so no existing memory is replaced.
    let page = unsafe { libc::mmap(ptr::null_mut(), 1, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
    if page == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the mapping's one byte lies within the file, and nothing else refers to it before or after it is unmapped.
    unsafe {
        let byte = page.cast::<u8>();
        byte.write_volatile(byte.read_volatile().wrapping_add(1));
        libc::munmap(page, 1);
    }
    Ok(file.metadata()?.modified()? != UNIX_EPOCH)
}
