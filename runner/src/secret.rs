//! Takes a secret out of this process's environment.

use std::env;
use std::ffi::{CString, OsString};

/// Afterwards no child inherits the variable, and `/proc/PID/environ` no longer shows its value.
///
/// Call it at the start of `main`, before any thread is started.
pub fn take_secret(name: &str) -> Option<OsString> {
    let (value, c_name) = (env::var_os(name)?, CString::new(name).ok()?);
    // SAFETY: there is one thread, so nothing else uses the environment. `getenv` points at the `value.len()` bytes
    // that were just copied, which lie in the writable block that the kernel set up.
    unsafe {
        let stored = libc::getenv(c_name.as_ptr());
        if !stored.is_null() {
            stored.write_bytes(0, value.len());
        }
        env::remove_var(name);
    }
    // Keeps debuggers out of this process's memory.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_dumpable(false);
    Some(value)
}
