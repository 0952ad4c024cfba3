//! Where the locks' own worktrees lie, and which checkout each belongs to.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{LockId, Project};

/// Stored beside the worktree, where no work can read or write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub checkout: Project,
    pub id: LockId,
}

impl Origin {
    pub const FILE: &str = "origin.json";
    /// The worktree's name, beside that file.
    pub const TREE: &str = "tree";

    /// `None` unless `project` is a lock's worktree.
    pub fn of(project: &Project) -> io::Result<Option<Self>> {
        if project.tree.ancestors().nth(3) != Some(&project.worktrees_home()) {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&fs::read(project.tree.with_file_name(Self::FILE))?)?))
    }
}

impl Project {
    /// Holds the worktrees of all the user's projects. It lies beside the state, and need not exist yet.
    pub fn worktrees_home(&self) -> PathBuf {
        let mut name = self.state_home.clone().into_os_string();
        name.push("-worktrees");
        fs::canonicalize(&name).unwrap_or_else(|_| name.into())
    }

    /// Holds a folder for each of this project's locks that has a worktree.
    pub fn worktrees_dir(&self) -> PathBuf {
        self.worktrees_home().join(self.state_dir().file_name().unwrap_or_default())
    }
}

/// Where the whole of `path` stands in `text`: not `/src/app2` or `/x/src/app` for `/src/app`.
pub fn mentions<'a>(text: &'a [u8], path: &'a Path) -> impl Iterator<Item = usize> + 'a {
    let path = path.as_os_str().as_bytes();
    let continues = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-~".contains(byte) || *byte >= 0x80;
    text.find_iter(path).filter(move |&start| {
        !text[..start].last().is_some_and(continues) && !text.get(start + path.len()).is_some_and(continues)
    })
}

/// Names `copy` wherever `text` names `tree`. Binary files are left alone, since a longer path would shift their offsets.
pub fn relocated(text: &[u8], tree: &Path, copy: &Path) -> Vec<u8> {
    let (mut result, mut done) = (Vec::new(), 0);
    for start in mentions(text, tree).filter(|_| !text.contains(&0)) {
        result.extend_from_slice(&text[done..start]);
        result.extend_from_slice(copy.as_os_str().as_bytes());
        done = start + tree.as_os_str().len();
    }
    [&result, &text[done..]].concat()
}
