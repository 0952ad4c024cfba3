//! The locks, the policy and the checks as commits hold them. The checkout's copies are never read.

use anyhow::{Context, Result, bail, ensure};
use cdir_policies::{Lock, LockFile, LockId, Project, RepoPath, Status, yaml};
use cdir_protocol::LockSource;

use super::Listings;
use crate::change::git::Git;
use crate::records::drafts::meaning;
use crate::store::Snapshot;

const NO_LOCK: &str = include_str!("no-lock.yaml");

pub(super) struct Config<'a> {
    pub git: &'a Git,
    pub root: &'a RepoPath,
    pub listings: &'a Listings,
    pub base_ref: &'a str,
}

impl Config<'_> {
    /// `file` starts from the project's root.
    pub fn at_tip(&self, file: &str) -> Result<Option<String>> {
        let (tip, path) = (&self.listings.tip, self.root.join(file));
        let folder = path.parent();
        let base_ref = self.base_ref;
        ensure!(!tip.contains_key(&folder), "{folder} is a symlink or a submodule in {base_ref}; commit a folder");
        let beside = tip.below(&folder).filter(|(other, _)| other.parent() == folder);
        let names = beside.map(|(other, _)| String::from_utf8_lossy(other.file_name()).into_owned());
        yaml::refuse_misnamed(file, names).with_context(|| format!("cannot use the rules of {base_ref}"))?;
        self.text(tip, &path).with_context(|| format!("cannot use {file} of {base_ref}"))
    }

    pub fn lock(&self, id: Option<LockId>) -> Result<(String, LockSource)> {
        let Some(id) = id else { return Ok((NO_LOCK.into(), LockSource::None)) };
        let (Listings { tip, base, head }, base_ref) = (self.listings, self.base_ref);
        let folder = self.root.join(Project::LOCKS);
        let (files, place, source) = match files_of_lock(tip, &folder, id).is_empty() {
            false => (tip, base_ref, LockSource::Base),
            true => (head, "HEAD", LockSource::SelfDeclared),
        };
        ensure!(
            source == LockSource::Base || files_of_lock(base, &folder, id).is_empty(),
            "{id} has been removed from {base_ref}; name another lock, or drop --lock"
        );
        let path = match files_of_lock(files, &folder, id)[..] {
            [path] => path,
            [] => bail!("{id} is committed neither in {base_ref} nor in this branch; commit its file, or drop --lock"),
            _ => bail!("several files in {place} share the id {id}; renumber all but one"),
        };
        let name = format!("{place}:{path}");
        let text = self.text(files, path).with_context(|| format!("cannot use {name}"))?.unwrap_or_default();
        let lock = Lock::parse(&text, &name)?;
        ensure!(lock.id == id, "{name}: its id is {}, but its name says {id}; make them agree", lock.id);
        ensure!(lock.status != Status::Abandoned, "{id} is abandoned in {place}; name another lock, or drop --lock");
        Ok((text, source))
    }

    /// The differences in cdir's own files that change no rule, and notes on the locks among them.
    pub fn excused(&self, applied: Option<LockId>) -> (Vec<RepoPath>, Vec<String>) {
        let Listings { tip, base, head } = self.listings;
        let (mut excused, mut notes) = (Vec::new(), Vec::new());
        for path in base.differences(head) {
            let Some(own) = path.ancestors().find(|it| RepoPath::new(*it).file_name() == Project::FOLDER.as_bytes())
            else {
                continue;
            };
            let folder = RepoPath::new(own).join("locks");
            let id = LockFile::id_of(path.file_name()).filter(|_| path.parent() == folder);
            let text = |files| self.text(files, path).ok().flatten();
            let says_as = |files| text(files).zip(text(head)).is_some_and(|(old, new)| meaning(&old) == meaning(&new));
            if tip.get(path) == head.get(path) || id.is_some() && (says_as(base) || says_as(tip)) {
                excused.push(path.clone());
                continue;
            }
            // A second file with a known id would put the first out of use.
            let is_new = |id: &LockId| [tip, base, head].map(|it| files_of_lock(it, &folder, *id).len()) == [0, 0, 1];
            let added = text(head).and_then(|text| Lock::parse(&text, "").ok());
            let Some(lock) = added.filter(|lock| id.filter(is_new) == Some(lock.id)) else { continue };
            excused.push(path.clone());
            let id = lock.id;
            if applied != Some(id) {
                notes
                    .push(format!("the branch adds {id}, which was not applied; `--lock {id}` holds the branch to it"));
            }
            if !lock.tests.is_empty() || !lock.sandbox.is_empty() {
                notes.push(format!(
                    "the waivers and sandbox settings of {id} count for nothing here, but will once it is merged"
                ));
            }
        }
        (excused, notes)
    }

    fn text(&self, files: &Snapshot, path: &RepoPath) -> Result<Option<String>> {
        let Some(entry) = files.get(path) else { return Ok(None) };
        ensure!(entry.is_file(), "it is a symlink or a submodule; commit a regular file");
        let bytes = super::checkout::blob(self.git, path, entry)?;
        String::from_utf8(bytes).map(Some).ok().context("it is not UTF-8 text; save it as UTF-8")
    }
}

fn files_of_lock<'a>(files: &'a Snapshot, folder: &RepoPath, id: LockId) -> Vec<&'a RepoPath> {
    let paths = files.below(folder).map(|(path, _)| path);
    paths.filter(|path| LockFile::id_of(path.file_name()) == Some(id) && path.parent() == *folder).collect()
}
