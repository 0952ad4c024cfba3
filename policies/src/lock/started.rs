//! Marks which say that a lock has had a baseline. They lie outside the project's state, so they outlast it.
//!
//! A mark can only cause a refusal. None of them says which state a project gets.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::Lock;
use crate::no_follow::{create, open_folder};
use crate::project::key;
use crate::worktree::Origin;
use crate::{FolderId, LockFile, LockId, Project, RepoPath, if_found, make_folder};

/// Below the git folder, so that a copy of the repository has them too. The work can remove these.
const IN_GIT: &str = "cdir/started";
/// The name of a folder of marks, and of the one mark beside a lock's worktree.
const NAME: &str = "started";

/// A lock that has had a baseline. It is known by its id and the moment of its drafting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    id: LockId,
    created_at: String,
    /// The baseline's commit, if that is known.
    head: Option<String>,
}

/// Where a lock had its baseline.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    #[serde(with = "crate::AsOsString")]
    pub root: PathBuf,
    /// The root, from the top of its work tree.
    pub prefix: RepoPath,
    pub folder: Option<FolderId>,
    pub head: Option<String>,
    /// cdir drafted the lock there. One that was written by hand may be a template for many repositories.
    pub drafted: bool,
}

impl Started {
    pub fn new(lock: &Lock, head: Option<String>) -> Self {
        Self { id: lock.id, created_at: lock.created_at.clone(), head }
    }

    /// Leaves every mark. Only the one in the state folder must succeed: a home may be read-only, and the work may
    /// have wrecked git's folder.
    pub fn mark(&self, project: &Project) -> io::Result<()> {
        self.mark_in_state(project)?;
        if !Origin::is_worktree(project) {
            _ = open_folder(&project.git_dir, IN_GIT).and_then(|folder| create(&folder, self.name(project).as_ref()));
            _ = self.in_home(project).map(|file| touch(&file));
        }
        Ok(())
    }

    /// For a project whose tree may be gone.
    pub fn mark_in_state(&self, project: &Project) -> io::Result<()> {
        if Origin::is_worktree(project) {
            return touch(&project.tree.with_file_name(NAME));
        }
        let mark = Mark {
            root: project.root.clone(),
            prefix: project.prefix(),
            folder: FolderId::of(&project.tree),
            head: self.head.clone(),
            drafted: LockFile::was_reserved(project, self.id),
        };
        let name = key(&mark.root.join(mark.folder.map(|id| id.to_string()).unwrap_or_default()));
        let file = Self::state_folder(project).join(name);
        // The first mark stands, since it was made before any work could change what it records.
        if self.mark_in(&file)?.is_some() {
            return Ok(());
        }
        make_folder(&Self::state_folder(project))?;
        let line = format!("\n{}{}", self.line_start(), serde_json::to_string(&mark)?);
        fs::File::options().create(true).append(true).open(file)?.write_all(line.as_bytes())
    }

    /// Whether the lock's own worktree has had a baseline.
    pub fn is_marked_beside(worktree: &Project) -> io::Result<bool> {
        worktree.tree.with_file_name(NAME).try_exists()
    }

    /// Whether the lock had a baseline in this very folder, or in the one that it is a copy of.
    pub fn is_marked_here(&self, project: &Project) -> bool {
        let in_git = project.git_dir.join(IN_GIT).join(self.name(project));
        [Some(in_git), self.in_home(project)].into_iter().flatten().any(|file| file.symlink_metadata().is_ok())
    }

    /// The marks of all the projects that share this state folder.
    pub fn marks(&self, project: &Project) -> io::Result<Vec<Mark>> {
        let Some(entries) = if_found(fs::read_dir(Self::state_folder(project)))? else { return Ok(Vec::new()) };
        let files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.iter().filter(|file| file.is_file()).filter_map(|file| self.mark_in(file).transpose()).collect()
    }

    /// Each project's file has a line for each lock. One that a crash cut short is of a run that never began.
    fn mark_in(&self, file: &Path) -> io::Result<Option<Mark>> {
        let (text, start) = (if_found(fs::read_to_string(file))?.unwrap_or_default(), self.line_start());
        let mut marks = text.lines().filter_map(|line| line.strip_prefix(&start)).map(serde_json::from_str);
        let whole = marks.find(|mark| !mark.as_ref().is_err_and(serde_json::Error::is_eof));
        whole.transpose().map_err(|error| io::Error::other(format!("{} is damaged: {error}", file.display())))
    }

    pub fn state_folder(project: &Project) -> PathBuf {
        project.state_home.join(NAME)
    }

    /// What must be readable to find the marks that lie outside the repository. It need not exist.
    pub fn places(project: &Project) -> Vec<PathBuf> {
        let beside = Origin::is_worktree(project).then(|| project.tree.with_file_name(NAME));
        [Some(Self::state_folder(project)), home_folder(), beside].into_iter().flatten().collect()
    }

    fn name(&self, project: &Project) -> String {
        let lock = format!("{}\0{}", project.prefix(), self.created_at);
        format!("{}-{}", self.id, key(Path::new(&lock)))
    }

    fn line_start(&self) -> String {
        format!("{}-{} ", self.id, key(Path::new(&self.created_at)))
    }

    /// The one mark that neither the work nor the loss of the state folder takes away.
    fn in_home(&self, project: &Project) -> Option<PathBuf> {
        let folder = home_folder().filter(|folder| !folder.starts_with(&project.tree))?;
        Some(folder.join(format!("{}-{}", self.name(project), FolderId::of(&project.tree)?)))
    }
}

fn home_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let data = named.or_else(|| Some(env::home_dir()?.canonicalize().ok()?.join(".local/share")))?;
    Some(data.join("cdir").join(NAME))
}

fn touch(file: &Path) -> io::Result<()> {
    make_folder(file.parent().ok_or(ErrorKind::NotFound)?)?;
    fs::File::options().create(true).append(true).open(file).map(drop)
}
