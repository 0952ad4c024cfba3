//! Names the tools and variables that a probe would meet, so that a result is not remembered past a change in them.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs};

use cdir_languages::HARNESS;

use crate::store::Hash;

/// The shell sets these anew for every command.
const PASSING: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];
/// The versions of a tool whose packages are looked for.
const VERSIONS: std::ops::Range<u8> = 7..20;

/// The oracle may not list these folders, but may ask when each last changed. Installing or removing a program or a
/// package changes its folder. Tools inside the tree are part of the snapshot.
pub fn fingerprint(variables: &[(OsString, OsString)], tree: &Path) -> Hash {
    let mut seen = Vec::new();
    for (name, value) in variables.iter().filter(|(name, _)| !PASSING.iter().any(|passing| name == passing)) {
        seen.extend([name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
    }
    let path = variables.iter().find(|(name, _)| name == "PATH").map(|(_, value)| value.as_os_str());
    for folder in env::split_paths(path.unwrap_or_default()).filter(|it| it.is_absolute() && !it.starts_with(tree)) {
        let programs = HARNESS.test_runners.iter().chain(&HARNESS.toolchains).map(|name| folder.join(name));
        let versions = |place: &'static String| match place.contains('*') {
            true => VERSIONS.map(|version| place.replace('*', &version.to_string())).collect(),
            false => vec![place.clone()],
        };
        let packages = HARNESS.installed_tools.iter().flat_map(versions).map(|place| folder.join(place));
        for stamp in programs.chain(packages).chain([folder.clone()]).filter_map(|place| fs::metadata(place).ok()) {
            seen.extend(format!("{} {} {}\n", stamp.ino(), stamp.mtime(), stamp.mtime_nsec()).bytes());
        }
    }
    Hash::of(seen)
}
