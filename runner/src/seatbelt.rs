//! Writes the rules as a profile for macOS's Seatbelt. Pure, so that it is tested on every platform.
//!
//! In a profile the last matching rule wins, and a layout lists parents first, so the order carries over.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::layout::{Access, Layout};
use crate::{Reach, Rules};

const BASE: &str = include_str!("macos/base.sb");
const COMMAND: &str = include_str!("macos/command.sb");
const OPEN_NETWORK: &str = include_str!("macos/open-network.sb");

/// Two files by which a sandbox's processes are recognised: they alone may read the first and not the second.
pub fn badge(folder: &Path) -> [PathBuf; 2] {
    [folder.join("readable"), folder.join("unreadable")]
}

pub fn for_command(layout: &Layout, rules: &Rules, badge_folder: &Path) -> String {
    let mut profile = [BASE, COMMAND].concat();
    if rules.network.reach == Reach::Open {
        profile += OPEN_NETWORK;
    }
    files(&mut profile, layout);
    for (path, access) in layout.entries.iter().filter(|(_, access)| **access != Access::Read) {
        let verb = if *access == Access::Write { "allow" } else { "deny" };
        rule(&mut profile, &format!("{verb} network-bind network-outbound"), "subpath", path);
    }
    for socket in &rules.network.host_sockets {
        rule(&mut profile, "allow network-outbound", "literal", socket);
    }
    for path in &rules.read_only {
        rule(&mut profile, "deny file-write*", "subpath", path);
        pin_parents(&mut profile, layout, path);
    }
    let [readable, _] = badge(badge_folder);
    rule(&mut profile, "deny file-read-data file-read-xattr file-write*", "subpath", badge_folder);
    rule(&mut profile, "allow file-read-data", "literal", &readable);
    profile
}

/// Files only: no network, and no other program.
pub fn for_oracle(layout: &Layout) -> String {
    let mut profile = BASE.to_owned();
    files(&mut profile, layout);
    profile
}

fn files(profile: &mut String, layout: &Layout) {
    for (path, access) in &layout.entries {
        match access {
            Access::Read => rule(profile, "allow file-read-data file-read-xattr", "subpath", path),
            Access::Write => rule(profile, "allow file-read-data file-read-xattr file-write*", "subpath", path),
            Access::Hidden => {
                rule(profile, "deny file-read-data file-read-xattr file-write*", "subpath", path);
                pin_parents(profile, layout, path);
            }
        }
    }
}

/// A rule goes by path, so renaming a writable folder above it would shed it.
fn pin_parents(profile: &mut String, layout: &Layout, path: &Path) {
    let writable = |folder: &&Path| matches!(layout.governing(folder), Some((_, Access::Write)));
    for folder in path.ancestors().skip(1).filter(writable) {
        rule(profile, "deny file-write-unlink", "literal", folder);
    }
}

fn rule(profile: &mut String, action: &str, filter: &str, path: &Path) {
    _ = writeln!(profile, "({action} ({filter} \"{}\"))", quoted(path));
}

/// Seatbelt matches real paths, and on macOS these three folders are links into `/private`.
fn quoted(path: &Path) -> String {
    let private = ["/tmp", "/var", "/etc"].iter().any(|link| path.starts_with(link));
    let mut text = String::from(if private { "/private" } else { "" });
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            _ = match character {
                '"' | '\\' => write!(text, "\\{character}"),
                _ if character.is_ascii_control() => write!(text, "\\x{:02x}", character as u8),
                _ => write!(text, "{character}"),
            };
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(entries: &[(&str, Access)]) -> Layout {
        Layout { entries: entries.iter().map(|(path, access)| (path.into(), *access)).collect(), ..Layout::default() }
    }

    fn own_part(layout: &Layout, rules: &Rules) -> String {
        let profile = for_command(layout, rules, "/var/folders/b".as_ref());
        assert!(profile.lines().filter(|line| line.starts_with('(')).take(2).eq(["(version 1)", "(deny default)"]));
        profile.strip_prefix(&[BASE, COMMAND].concat()).unwrap().into()
    }

    #[test]
    fn the_works_profile() {
        let layout = layout(&[
            ("/Users/u/.cargo", Access::Read),
            ("/Users/u/.cargo/credentials.toml", Access::Hidden),
            ("/Users/u/app", Access::Write),
            ("/Users/u/app/conf/.env", Access::Hidden),
            ("/tmp/cdir-1", Access::Write),
            ("/var/folders/u/T/cdir-user-1", Access::Write),
        ]);
        let mut rules = Rules { read_only: vec!["/Users/u/app/.git/hooks".into()], ..Rules::default() };
        rules.network.host_sockets.push("/var/run/db.sock".into());
        assert_eq!(own_part(&layout, &rules), include_str!("macos/snapshots/work.sb"));
        rules.network.reach = Reach::Open;
        assert!(own_part(&layout, &rules).starts_with(OPEN_NETWORK));
    }

    #[test]
    fn a_probes_profile() {
        let layout = layout(&[
            ("/Users/u/app", Access::Hidden),
            ("/Users/u/app/.git/objects", Access::Read),
            ("/Users/u/state", Access::Hidden),
            ("/Users/u/state/k.mirror/copy/app", Access::Write),
        ]);
        assert_eq!(own_part(&layout, &Rules::default()), include_str!("macos/snapshots/probe.sb"));
    }

    #[test]
    fn the_oracles_profile() {
        let profile = for_oracle(&layout(&[("/Users/u/app", Access::Read), ("/Users/u/state/k", Access::Write)]));
        assert_eq!(profile.strip_prefix(BASE).unwrap(), include_str!("macos/snapshots/oracle.sb"));
        assert!(!profile.contains("(allow network") && !profile.contains("(allow process-exec"));
    }

    #[test]
    fn no_profile_shows_other_processes_or_changes_files_by_fcntl() {
        let rules = Rules { network: crate::Network { reach: Reach::Open, ..Default::default() }, ..Rules::default() };
        for profile in [for_oracle(&layout(&[])), for_command(&layout(&[]), &rules, "/b".as_ref())] {
            let code = String::from_iter(profile.lines().filter(|line| !line.trim_start().starts_with(';')));
            assert_eq!(code.matches('(').count(), code.matches(')').count());
            assert!(!code.contains("sysctl-read)"));
            let mut prefixes = code.split("(sysctl-name-prefix \"").skip(1).filter_map(|rest| rest.split('"').next());
            assert!(!prefixes.any(|prefix| "kern.procargs2".starts_with(prefix)));
            assert!(code.find("(deny process-info*)").unwrap() < code.find("(allow process-info*").unwrap());
            assert!(code.contains("(deny system-fcntl (fcntl-command 80) (fcntl-command 110))"));
        }
    }

    #[test]
    fn a_path_cannot_close_its_string() {
        let path = std::ffi::OsStr::from_bytes(b"/etcetera/\")) (allow default) \\\n\xff\xc3\xa9");
        assert_eq!(quoted(path.as_ref()), r#"/etcetera/\")) (allow default) \\\x0a\xffé"#);
    }
}
