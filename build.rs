//! Has the linker pack the binary's relocations, where the C library can read them so. The grammars alone bring
//! thousands, which every hook and every sandbox would wait for.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CDIR_PORTABLE");
    // `.ci/release` builds for this kind of machine too, but for an older C library.
    let is_for_this_machine = env::var("HOST") == env::var("TARGET") && env::var_os("CDIR_PORTABLE").is_none();
    if is_for_this_machine && glibc_version().is_some_and(|version| version >= (2, 36)) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let said = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = said.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
