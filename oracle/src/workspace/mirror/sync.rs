//! Brings the mirror to a snapshot by writing only what differs.
//!
//! The ledger holds the stamp of each file that the oracle wrote, or that a probe of a baseline built. Any other
//! file, and any whose stamp has moved, was touched by code that cannot be trusted, and goes.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use cdir_policies::{RepoPath, ignored};

use super::basis::{BUILT, is_written};
use super::plan::{Given, Plan, mode};
use super::{CACHE, COPIES, FETCHED, Layers, Mirror, OBJECTS, SECOND, TEMP};
use crate::change::extras::holds_dependencies;
use crate::change::snapshot::{Found, Stamp, Stamps, Step, read, stamps_can_be_trusted, walk, walk_in};
use crate::store::{Entry, Kind, Snapshot, Store};

/// Whose code a probe is about to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    /// What it builds is kept for later attempts and locks.
    Baseline,
    /// What it builds is kept only for the probes that follow it directly.
    Work,
}

/// The longest tick of the clock that file systems stamp with.
const TICK: Duration = Duration::from_millis(11);

impl Mirror {
    /// Leaves in the mirror `layers` and the build products that `code` may use, and nothing else.
    pub fn bring_to(&mut self, store: &Store, layers: Layers, code: Code) -> Result<()> {
        let wanted = self.wanted(store, layers)?;
        let continuing = !std::mem::take(&mut self.afresh) && self.exposed && code == Code::Work;
        let ledger = self.take_ledger(store, continuing)?;
        let (basis, present) = (self.take_basis(store)?, self.inventory()?);
        let cold = std::mem::take(&mut self.cold);
        let given = Given {
            layers,
            wanted: &wanted,
            ledger: &ledger,
            present: &present,
            basis: (!continuing).then_some(&basis),
            cold,
        };
        let plan = self.plan(&given);
        self.clear(&plan, &wanted, &present)?;
        let (ledger, awaited) = (self.fill(store, layers, &plan, &ledger)?, plan.awaited);
        ledger.save(store, &self.ledger_name())?;

        // What the last probe was to build and did not is still to be built.
        let earlier = std::mem::take(&mut self.awaited).into_iter().filter(|_| continuing);
        let mut earlier = Vec::from_iter(earlier.filter(|group| !self.has_rewritten(group)));
        let stamped = |group: Vec<RepoPath>| group.into_iter().flat_map(|path| Found::at(&self.folder, path)).collect();
        earlier.extend(awaited.into_iter().map(stamped));
        (self.ledger, self.basis, self.awaited) = (Some(ledger), Some(basis), earlier);
        self.exposed = code == Code::Work;
        // From here on, any write gets a later stamp than those in the ledger.
        std::thread::sleep(TICK);
        Ok(())
    }

    /// Removes the files that do not stay, and leaves just the folders that the plan needs.
    fn clear(&self, plan: &Plan, wanted: &Snapshot, present: &[Found]) -> Result<()> {
        let mut folders = BTreeSet::new();
        for Found { path, stamp } in present {
            if stamp.kind() == Kind::Folder {
                folders.insert(path.as_bytes());
            } else if !plan.staying.contains(path) {
                fs::remove_file(self.at(path)).with_context(|| format!("cannot clear {path} from the mirror"))?;
            }
        }
        let all = wanted.keys().chain(plan.staying.iter().chain(&plan.folders).copied());
        let above = all.chain(plan.restored.iter().map(|(path, _)| *path)).flat_map(RepoPath::ancestors);
        self.fit_folders(&folders, above.chain(plan.folders.iter().map(|path| path.as_bytes())))
    }

    /// Writes what is lacking, and gives the new ledger. Once the mirror is cleared, no symlink can lead a write elsewhere.
    fn fill(&self, store: &Store, layers: Layers, plan: &Plan, ledger: &Stamps) -> Result<Stamps> {
        let staying = plan.staying.iter().filter_map(|path| Some(((*path).clone(), *ledger.0.get(*path)?)));
        let mut ledger = Stamps(staying.collect());
        for &(path, stamp) in &plan.restored {
            let stamp = self.restore(path, stamp).with_context(|| format!("cannot put {path} back in the mirror"))?;
            ledger.0.insert(path.clone(), (stamp, BUILT));
        }
        for &(path, entry, time) in &plan.missing {
            let stamp = self.write(store, layers, path, entry, time);
            let stamp = stamp.with_context(|| format!("cannot write {path} in the mirror"))?;
            ledger.0.insert(path.clone(), (stamp, entry.hash));
        }
        Ok(ledger)
    }

    /// Whether the last probe may have used output that is older than a changed source. One that failed may have
    /// stopped half way through its build.
    pub fn has_skipped_the_build(&self, has_passed: bool) -> bool {
        let skipped = self.awaited.iter().filter(|group| !self.has_rewritten(group)).count();
        skipped > 0 && (has_passed || skipped == self.awaited.len())
    }

    pub(super) fn has_rewritten(&self, group: &[Found]) -> bool {
        let modified = |found: &Found| Found::at(&self.folder, found.path.clone()).ok().map(|now| now.stamp.modified());
        group.iter().any(|found| modified(found) != Some(found.stamp.modified()))
    }

    /// Whether a file that the oracle wrote, by its path in the tree, has been touched since.
    pub fn was_touched(&self, in_tree: &RepoPath) -> bool {
        let path = self.copy.join(in_tree.as_bytes());
        let written = self.ledger.as_ref().and_then(|ledger| ledger.0.get(&path));
        written.is_some_and(|(stamp, _)| Found::at(&self.folder, path).ok().is_none_or(|now| now.stamp != *stamp))
    }

    /// The files in the copy that the ledger lacks and that are no known build products, by their paths in the tree.
    pub fn strays(&self) -> Result<Vec<RepoPath>> {
        let is_known = |path: &RepoPath| self.ledger.as_ref().is_some_and(|ledger| is_written(ledger, path));
        let files = self.inventory()?.into_iter().filter(|found| found.stamp.kind() != Kind::Folder);
        let strays = files.filter(|found| !is_known(&found.path) && !self.is_build_product(&found.path));
        let in_tree = strays.filter_map(|found| found.path.below(&self.copy).map(RepoPath::new));
        Ok(in_tree.filter(|path| path.below(&".git".into()).is_none()).collect())
    }

    /// The folders of installed dependencies as a probe left them, and their files. `known` is what was written there.
    pub fn dependencies(&self, store: &Store, known: &Snapshot) -> Result<(Vec<RepoPath>, Snapshot)> {
        let top = self.on_disk();
        let folders = Mutex::new(Vec::new());
        let files = walk(&top, vec![(Found::at(&top, RepoPath::default())?, false)], |found, is_inside| {
            Ok(match found.stamp.kind() {
                Kind::Folder if matches!(found.path.file_name(), b".git" | b"__pycache__") => Step::Skip,
                Kind::Folder if !is_inside && holds_dependencies(&top, &found.path) => {
                    folders.lock().expect("no walker panicked").push(found.path.clone());
                    Step::Enter(true)
                }
                Kind::Folder => Step::Enter(is_inside),
                Kind::File | Kind::Symlink if is_inside => Step::Take(true),
                _ => Step::Skip,
            })
        })?;
        let is_known = |found: &Found| known.contains_key(&found.path) && !self.was_touched(&found.path);
        let (kept, new): (Vec<_>, Vec<_>) = files.into_iter().map(|(found, _)| found).partition(is_known);
        let mut all = read(store, &top, new, None)?;
        all.extend(kept.into_iter().filter_map(|found| Some((found.path.clone(), *known.get(&found.path)?))));
        Ok((folders.into_inner().expect("no walker panicked"), all))
    }

    /// Leaves the mirror's own folders and the `wanted` ones, and no others. `present` are the folders it has now.
    fn fit_folders<'a>(&self, present: &BTreeSet<&[u8]>, wanted: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let own = [self.copy.clone(), self.copy.parent(), CACHE.into(), TEMP.into(), OBJECTS.into()];
        let mut needed: HashSet<&[u8]> = wanted.collect();
        needed.extend(own.iter().map(RepoPath::as_bytes));
        for folder in present.iter().rev().filter(|folder| !needed.contains(*folder)) {
            let folder = &RepoPath::new(*folder);
            fs::remove_dir(self.at(folder)).with_context(|| format!("cannot clear {folder} from the mirror"))?;
        }
        for folder in BTreeSet::from_iter(needed).into_iter().filter(|folder| !present.contains(*folder)) {
            fs::create_dir(self.at(&RepoPath::new(folder))).context("cannot write the mirror")?;
        }
        Ok(fs::set_permissions(self.temp(), Permissions::from_mode(0o700))?)
    }

    /// Where a write need not move a stamp, the ledger holds only until the work's code has had its turn.
    fn take_ledger(&mut self, store: &Store, continuing: bool) -> Result<Stamps> {
        let trusted = stamps_can_be_trusted(&self.folder);
        Ok(match self.ledger.take() {
            Some(ledger) if trusted || continuing || !self.exposed => ledger,
            _ if trusted => Stamps::load(store, &self.ledger_name())?,
            _ => Stamps::default(),
        })
    }

    /// Files are written differently for the two ways of showing the mirror, so each has its own ledger.
    pub(super) fn ledger_name(&self) -> String {
        format!("{} at {}", self.title, self.top().display())
    }

    /// By their paths in the mirror's folder. Later layers win.
    fn wanted(&self, store: &Store, layers: Layers) -> Result<Snapshot> {
        let alternates = Entry::file(store, &[self.objects().as_os_str().as_bytes(), b"\n"].concat())?;
        let alternates = Snapshot::from_iter([(".git/objects/info/alternates".into(), alternates)]);
        let mut wanted = Snapshot::default();
        for layer in [&layers.extras.rest, &layers.extras.dependencies, layers.sources, layers.git_data, &alternates] {
            for (path, entry) in layer.iter().filter(|(_, entry)| matches!(entry.kind(), Kind::File | Kind::Symlink)) {
                if !self.hidden.iter().any(|hidden| path.below(hidden).is_some()) {
                    wanted.set(&self.copy.join(path.as_bytes()), Some(*entry));
                }
            }
        }
        Ok(wanted)
    }

    /// All files and all folders in the mirror. A folder that a probe locked is opened again on the way.
    pub(super) fn inventory(&self) -> Result<Vec<Found>> {
        let folders = Mutex::new(Vec::new());
        let mut files = walk_in(&self.folder, vec![Found::at(&self.folder, RepoPath::default())?], |found| {
            if found.stamp.kind() != Kind::Folder {
                return Ok(Step::Take(()));
            }
            if [FETCHED, COPIES, SECOND].iter().any(|own| found.path.as_bytes() == own.as_bytes()) {
                return Ok(Step::Skip);
            }
            if found.stamp.mode & 0o700 != 0o700 {
                fs::set_permissions(self.at(&found.path), Permissions::from_mode(0o755))?;
            }
            // No path reaches what a probe nested this deep, so it would block every later attempt.
            let place = self.at(&found.path);
            if overflows(&place) {
                fs::remove_dir_all(&place).with_context(|| {
                    format!("a check nested folders too deep to clear; delete {}", self.folder.display())
                })?;
                return Ok(Step::Skip);
            }
            folders.lock().expect("no walker panicked").push(found.clone());
            Ok(Step::Enter(()))
        })?;
        files.extend(folders.into_inner().expect("no walker panicked"));
        Ok(files)
    }

    /// Without a `time` the file has the current one, so every build tool takes it for changed.
    fn write(
        &self,
        store: &Store,
        layers: Layers,
        path: &RepoPath,
        entry: &Entry,
        time: Option<SystemTime>,
    ) -> Result<Stamp> {
        let (place, in_tree) = (self.at(path), path.below(&self.copy).unwrap_or_default());
        let relocated = || {
            let bytes = store.bytes(entry.hash)?;
            anyhow::Ok(self.relocation.as_ref().map_or_else(|| bytes.clone(), |relocation| relocation.apply(&bytes)))
        };
        if entry.kind() == Kind::Symlink {
            symlink(OsStr::from_bytes(&relocated()?), &place)?;
            return Ok(Stamp::at(&place)?);
        }
        let mut file = File::create_new(&place)?;
        let holds_paths = ignored::HOLD_PATHS.matches(in_tree) && layers.extras.dependencies.contains_key(in_tree);
        if holds_paths && entry.size <= 1 << 20 {
            file.write_all(&relocated()?)?;
        } else {
            store.copy_to(entry.hash, &mut file)?;
        }
        // An ignored file of unknown origin may be generated from the sources, and must not look newer than they do.
        let is_ignored = layers.extras.rest.contains_key(in_tree) && !layers.sources.contains_key(in_tree);
        if let Some(time) = time.or(is_ignored.then(|| UNIX_EPOCH + Duration::from_secs(1_000_000_000))) {
            file.set_modified(time)?;
        }
        file.set_permissions(Permissions::from_mode(mode(entry) & 0o777))?;
        Ok(Stamp::at(&place)?)
    }
}

/// Whether something in `folder` has a longer path than the system takes.
fn overflows(folder: &Path) -> bool {
    const LONGEST_NAME: usize = 255;
    let is_too_long = |length: usize| length >= nix::libc::PATH_MAX as usize;
    is_too_long(folder.as_os_str().len() + 1 + LONGEST_NAME)
        && fs::read_dir(folder).into_iter().flatten().flatten().any(|child| is_too_long(child.path().as_os_str().len()))
}
