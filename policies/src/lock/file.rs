//! Locks on disk: finding them, numbering them and writing their status.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{Lock, Status, with_status};
use crate::no_follow::{create, open_folder, replace, write_new};
use crate::yaml::{self, FileError};
use crate::{LockId, Project, if_found};

const FOLDER: &str = Project::LOCKS;
/// Below the git folder that worktrees share: an empty file for each id that was ever handed out.
const RESERVATIONS: &str = "cdir/lock-ids";

#[derive(Clone, Debug)]
pub struct LockFile {
    pub path: PathBuf,
    pub text: String,
    pub lock: Lock,
}

impl LockFile {
    pub fn find(project: &Project, id: LockId) -> Result<Self, FileError> {
        let names = names_in(&project.locks_dir()).map_err(|error| FileError::new(FOLDER, error))?;
        match by_id(&names).get(&id) {
            Some(names) => Self::load(project, id, names),
            None => Err(match names.iter().find(|name| name.starts_with(&id.to_string())) {
                Some(name) if Self::id_of(name.as_bytes()).is_none() => FileError::new(
                    &format!("{FOLDER}/{name}"),
                    format!("a lock's file needs a name like {id}-some-words.yaml; rename it"),
                ),
                _ => FileError::new(&id.to_string(), "no such lock; `cdir lock ls` lists them"),
            }),
        }
    }

    /// Every lock of the project, or what is wrong with it, in the order of the ids.
    pub fn all(project: &Project) -> Result<BTreeMap<LockId, Result<Self, FileError>>, FileError> {
        let names = names_in(&project.locks_dir()).map_err(|error| FileError::new(FOLDER, error))?;
        Ok(by_id(&names).into_iter().map(|(id, names)| (id, Self::load(project, id, &names))).collect())
    }

    /// The id in a name of the form `IL-0001-some-words.yaml`.
    pub fn id_of(file_name: &[u8]) -> Option<LockId> {
        let name = str::from_utf8(file_name).ok()?.strip_prefix("IL-")?.strip_suffix(".yaml")?;
        let (number, slug) = name.split_once('-')?;
        let is_slug = !slug.is_empty() && slug.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        format!("IL-{number}").parse().ok().filter(|_| is_slug)
    }

    /// The path from the project's root, for messages.
    pub fn name(&self) -> String {
        format!("{FOLDER}/{}", self.path.file_name().unwrap_or_default().display())
    }

    /// Takes an id above `used`, above each lock in the clone's worktrees, and above each id that was ever taken.
    pub fn reserve_id(project: &Project, used: Option<LockId>) -> Result<LockId, FileError> {
        let reservations = project.common_dir.join(RESERVATIONS);
        let reserve = || {
            let folder = open_folder(&project.common_dir, RESERVATIONS)?;
            let reserved = names_in(&reservations)?.into_iter().filter_map(|name| name.parse().ok());
            let written = worktrees(project)
                .flat_map(|tree| names_in(&tree.join(project.prefix().as_path()).join(FOLDER)).unwrap_or_default())
                .filter_map(|name| Self::id_of(name.as_bytes()));
            let highest = reserved.chain(written).chain(used).max().unwrap_or(LockId(0));
            for id in (highest.0..u32::MAX).map(|number| LockId(number + 1)) {
                match create(&folder, id.to_string().as_ref()) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    created => return created.map(|_| id),
                }
            }
            Err(io::Error::other(format!("no id is left after {highest}; remove the file of that name")))
        };
        let place = reservations.display().to_string();
        reserve().map_err(|error| FileError::new(&place, format!("cannot reserve a lock id: {error}")))
    }

    /// Whether the status says that the lock has run. What the TypeScript Code Director sealed and verified is settled,
    /// and never had a baseline in cdir.
    pub fn shows_a_run(&self, project: &Project) -> bool {
        let seal = project.root.join(Project::FOLDER).join(format!("seals/{}.json", self.lock.id));
        self.lock.status.is_verdict() && !(self.lock.status == Status::Verified && seal.exists())
    }

    /// Whether `lock new` handed out this id in this clone.
    pub(super) fn was_reserved(project: &Project, id: LockId) -> bool {
        project.common_dir.join(RESERVATIONS).join(id.to_string()).exists()
    }

    /// Writes a new lock, under a name made from its id and its utterance.
    pub fn create(project: &Project, lock: Lock) -> Result<Self, FileError> {
        let name = format!("{}-{}.yaml", lock.id, slug(&lock.utterance));
        let file = Self { path: project.locks_dir().join(&name), text: lock.to_yaml(), lock };
        Lock::parse(&file.text, &file.name())?;
        open_folder(&project.root, FOLDER)
            .and_then(|folder| write_new(&folder, name.as_ref(), &file.text))
            .map_err(|error| FileError::new(&file.name(), format!("cannot write it: {error}")))?;
        Ok(file)
    }

    /// Replaces the status in the file as it is now, in one step.
    pub fn set_status(&self, status: Status) -> Result<(), FileError> {
        let edit = |file: &File| {
            let old = yaml::read_opened(file)?;
            let new = with_status(&old, status);
            let parse = |text| Lock::parse(text, "").map_err(|error| io::Error::other(error.cause));
            if parse(&new)? != (Lock { status, ..parse(&old)? }) {
                return Err(io::Error::other("write the status as a plain `status: WORD` line"));
            }
            Ok((new != old).then_some(new))
        };
        self.edit(edit)
            .map_err(|error| FileError::new(&self.name(), format!("cannot set the status to {status}: {error}")))
    }

    pub fn set_text(&self, text: &str) -> Result<(), FileError> {
        self.edit(|_| Ok((text != self.text).then(|| text.into())))
            .map_err(|error| FileError::new(&self.name(), format!("cannot write it: {error}")))
    }

    fn edit(&self, edit: impl FnOnce(&File) -> io::Result<Option<String>>) -> io::Result<()> {
        let (root, name) = self.path.ancestors().nth(3).zip(self.path.file_name()).ok_or(io::ErrorKind::NotFound)?;
        replace(&open_folder(root, FOLDER)?, name, edit)
    }

    fn load(project: &Project, id: LockId, names: &[&str]) -> Result<Self, FileError> {
        let [name] = names else {
            let cause = format!("{} share the id {id}; renumber all but one", names.join(" and "));
            return Err(FileError::new(FOLDER, cause));
        };
        let (path, shown) = (project.locks_dir().join(name), format!("{FOLDER}/{name}"));
        let text = yaml::read(&path, &shown)?.ok_or_else(|| FileError::new(&shown, "it has just been removed"))?;
        let lock = Lock::parse(&text, &shown)?;
        if lock.id != id {
            let cause = format!("its id is {}, but its name says {id}; make them agree", lock.id);
            return Err(FileError::new(&shown, cause));
        }
        Ok(Self { path, text, lock })
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let Some(entries) = if_found(fs::read_dir(folder))? else { return Ok(Vec::new()) };
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn by_id(names: &[String]) -> BTreeMap<LockId, Vec<&str>> {
    let mut locks = BTreeMap::<_, Vec<&str>>::new();
    for name in names {
        if let Some(id) = LockFile::id_of(name.as_bytes()) {
            locks.entry(id).or_default().push(name);
        }
    }
    locks.values_mut().for_each(|names| names.sort_unstable());
    locks
}

/// The top of each worktree. Their locks may have come by a fetch, without a reservation.
fn worktrees(project: &Project) -> impl Iterator<Item = PathBuf> {
    let linked = fs::read_dir(project.common_dir.join("worktrees")).into_iter().flatten().filter_map(|entry| {
        let folder = entry.ok()?.path();
        Some(folder.join(yaml::read(&folder.join("gitdir"), "").ok()??.trim_end()))
    });
    linked
        .chain([project.common_dir.clone(), project.tree.join(".git")])
        .filter_map(|dot_git| dot_git.parent().map(Path::to_path_buf))
}

fn slug(utterance: &str) -> String {
    let lower = utterance.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() >= 2);
    let mut slug = words.take(5).collect::<Vec<_>>().join("-");
    slug.truncate(80);
    if slug.is_empty() { "lock".into() } else { slug }
}
