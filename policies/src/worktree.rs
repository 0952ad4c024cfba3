//! Where the locks' own worktrees lie, and which checkout each belongs to.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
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
        Self::is_worktree(project).then(|| read_record(&project.tree, Self::FILE)).transpose()
    }

    pub fn is_worktree(project: &Project) -> bool {
        project.tree.ancestors().nth(3) == Some(&project.worktrees_home())
    }
}

/// Reads the JSON file `name` beside a worktree. An error keeps its kind, and names the way out.
pub fn read_record<T: DeserializeOwned>(tree: &Path, name: &str) -> io::Result<T> {
    let file = tree.with_file_name(name);
    fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(|cause| {
        let message = format!(
            "{} is missing or damaged ({cause}). Copy the work that you want to keep out of {}, then run `cdir \
             worktree remove {} --force` in the checkout",
            file.display(),
            tree.with_file_name(Origin::TREE).display(),
            tree.parent().and_then(Path::file_name).unwrap_or_default().display()
        );
        io::Error::new(cause.kind(), message)
    })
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
        let pointer = self.worktrees_pointer();
        match fs::read(&pointer) {
            Ok(name) => pointer.with_file_name(OsStr::from_bytes(&name)),
            Err(_) => pointer.with_extension(""),
        }
    }

    /// Names that folder, once a move of a checkout has made it another than the usual one.
    pub fn worktrees_pointer(&self) -> PathBuf {
        self.worktrees_home().join(self.state_dir().file_name().unwrap_or_default()).with_extension("place")
    }
}

/// Whether the variable `name` says where programs or packages are found.
pub fn is_search_path(name: &OsStr) -> bool {
    name.as_bytes().ends_with(b"PATH") || name == "VIRTUAL_ENV" || name == "CONDA_PREFIX"
}

/// A shell that came in through a symlink makes search paths such as `$PWD/bin`, which lead nowhere in a sandbox.
/// This names `tree` by its real path in them.
pub fn name_real_tree(variables: &mut [(OsString, OsString)], tree: &Path) {
    if variables.iter().any(|(name, value)| name == "PWD" && Path::new(value).starts_with(tree)) {
        return;
    }
    let real = |entry: PathBuf| {
        let starts = Vec::from_iter(entry.ancestors().filter(|start| start.is_absolute() && start.is_symlink()));
        // Outermost first, and no further: where a link in the tree leads is up to the work.
        let real = starts.into_iter().rev().find_map(|start| {
            let real = start.canonicalize().ok().filter(|real| real.starts_with(tree) || tree.starts_with(real))?;
            Some(real.iter().chain(entry.strip_prefix(start).ok()?).collect::<PathBuf>())
        });
        real.filter(|real| real.starts_with(tree) && !entry.starts_with(tree)).unwrap_or(entry)
    };
    for (_, value) in variables.iter_mut().filter(|(name, _)| is_search_path(name)) {
        if let Ok(joined) = env::join_paths(env::split_paths(value).map(real)) {
            *value = joined;
        }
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
