//! Which files declare or lock dependencies, and whether two versions of them agree.

mod compare;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use cdir_policies::RepoPath;
use regex::bytes::RegexSet;

pub use compare::{Answer, Manifest, answers};

use crate::languages::ALL;
pub use crate::manifest::{Format, Installed, Kind, Packages, plain};
use crate::rules::HARNESS;

const OPAQUE: Format =
    Format::new("", Kind::Opaque, |text| Some(Packages { unread: text.into(), ..Packages::default() }));

fn formats() -> impl Iterator<Item = &'static Format> {
    ALL.iter().flat_map(|language| language.manifests)
}

pub fn format_of(path: &RepoPath) -> Option<&'static Format> {
    static NAMES: LazyLock<RegexSet> = LazyLock::new(|| {
        let names = formats().map(|format| format.names).chain(HARNESS.opaque_manifests.iter().map(String::as_str));
        RegexSet::new(names.map(|names| format!("(?-u)(^|/)({names})$"))).expect("built-in patterns")
    });
    let row = NAMES.matches(path.as_bytes()).iter().next()?;
    Some(formats().nth(row).unwrap_or(&OPAQUE))
}

pub fn installed() -> impl Iterator<Item = &'static Installed> {
    ALL.iter().filter_map(|language| language.installed.as_ref())
}
