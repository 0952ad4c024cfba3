//! A path inside the repository.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// A path relative to the top of the work tree, as bytes joined by `/`. The empty path is the top itself.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, rest: impl AsRef<[u8]>) -> Self {
        match rest.as_ref() {
            [] => self.clone(),
            rest if self.is_top() => Self(rest.to_vec()),
            rest => Self([&self.0, &b"/"[..], rest].concat()),
        }
    }

    /// Like [`Self::join`], with `.` and `..` worked out by text.
    pub fn resolve(&self, relative: impl AsRef<[u8]>) -> Self {
        relative.as_ref().split_str("/").fold(self.clone(), |path, part| match part {
            b".." => path.parent(),
            b"." => path,
            part => path.join(part),
        })
    }

    pub fn file_name(&self) -> &[u8] {
        self.0.rfind_byte(b'/').map_or(&self.0, |slash| &self.0[slash + 1..])
    }

    /// The same as comparing [`Self::file_name`], but quick enough to ask of every file in a tree.
    #[inline]
    pub fn is_named(&self, name: &str) -> bool {
        self.0.last() == name.as_bytes().last() && matches!(self.0.strip_suffix(name.as_bytes()), Some([] | [.., b'/']))
    }

    /// The file's name without its last extension, as text.
    pub fn file_stem(&self) -> String {
        self.as_path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn extension(&self) -> Option<&[u8]> {
        self.as_path().extension().map(OsStr::as_bytes)
    }

    /// The folder that holds this path; the top is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.ancestors().next().unwrap_or_default().to_vec())
    }

    /// Every folder above this path, nearest first, without the top.
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.0.len()).rev().filter(|at| self.0[*at] == b'/').map(|slash| &self.0[..slash])
    }

    /// What is left of this path below `folder`; empty for the folder itself.
    #[inline]
    pub fn below(&self, folder: &RepoPath) -> Option<&[u8]> {
        if folder.is_top() {
            return Some(&self.0);
        }
        match self.0.strip_prefix(folder.as_bytes())? {
            [] => Some(&[]),
            [b'/', rest @ ..] => Some(rest),
            _ => None,
        }
    }

    /// This path as seen from `folder`, starting with `../` if it lies outside.
    pub fn relative_to(&self, folder: &RepoPath) -> RepoPath {
        match self.below(folder) {
            Some(rest) => Self::new(rest),
            None => Self::new("..").join(self.relative_to(&folder.parent()).as_bytes()),
        }
    }
}

impl Borrow<[u8]> for RepoPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl From<&str> for RepoPath {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// Bytes that are not UTF-8 appear as `\xNN`. Control characters are kept: escaping them is the renderer's job.
impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in <[u8]>::utf8_chunks(&self.0) {
            f.write_str(chunk.valid())?;
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}

/// For `#[serde(with)]`: serde's own form of a path refuses one that is not UTF-8.
pub type AsOsString = serde_with::As<serde_with::FromInto<std::ffi::OsString>>;

/// An absolute path with `.` and `..` worked out by text alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}

/// The paths in a list that NULs separate.
pub fn nul_separated(list: &[u8]) -> Vec<PathBuf> {
    list.split_str("\0").filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into()).collect()
}

pub fn nul_joined(paths: &[PathBuf]) -> Vec<u8> {
    bstr::join(b"\0", paths.iter().map(|path| path.as_os_str().as_bytes()))
}

/// A name or path as a file system that ignores case compares it. A Mac also takes `ſ` for `s`, and HFS+ skips
/// some invisible characters.
pub fn folded(name: &[u8]) -> Vec<u8> {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let is_skipped = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let text = String::from_utf8_lossy(name);
    let letters = text.chars().filter(|c| !is_skipped(c)).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    letters.collect::<String>().into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_outside_the_folder_climbs_out_of_it() {
        let seen = |path: &str, from: &str| RepoPath::from(path).relative_to(&from.into()).to_string();
        assert_eq!(seen("app/src/a.rs", "app"), "src/a.rs");
        assert_eq!(seen("apps/x", "app"), "../apps/x");
        assert_eq!(seen("a/c/d", "a/b/e"), "../../c/d");
    }

    #[test]
    fn bytes_that_are_not_utf8_are_shown_in_hex() {
        assert_eq!(RepoPath::new(&b"caf\xe9/\xc3\xa9"[..]).to_string(), "caf\\xe9/é");
    }
}
