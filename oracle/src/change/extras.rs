//! The git-ignored content that probes need: installed dependencies, and small files such as `.env.test`.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use cdir_policies::{Project, RepoPath, ignored, some_of};

use crate::change::snapshot::{Found, Step, Tree, read, walk};
use crate::records::StoredExtras;
use crate::store::{Hash, Kind, Snapshot, Store};

/// For one ignored file or folder that is no dependency. Each file counts as at least `FILE_COST` bytes.
const LARGEST_PART: u64 = 128 << 20;
const FILE_COST: u64 = 16 << 10;
const LARGEST_TOTAL: u64 = 512 << 20;
const EDITS: &str = "edits to ignored files";

#[derive(Clone, Default)]
pub struct Extras {
    pub dependencies: Snapshot,
    pub rest: Snapshot,
    /// Too large to copy.
    pub left_out: Vec<RepoPath>,
    /// The folders of build output, which are not copied.
    pub outputs: Vec<RepoPath>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Dependency,
    Rest,
}

impl Extras {
    /// What is `copied` is taken although it is a cache or build output.
    pub fn read(store: &Store, project: &Project, tree: &Tree, copied: &[RepoPath]) -> Result<Self> {
        let top = &project.tree;
        let (mut dependencies, mut rest, mut left_out, mut total) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for outermost in &tree.ignored {
            let (cost, room) = (AtomicU64::new(0), LARGEST_PART.min(LARGEST_TOTAL - total));
            let visit = |found: &Found, part| {
                let is_source = tree.files.contains_key(&found.path) || tree.withheld.contains_key(&found.path);
                let step = if is_source { Step::Skip } else { classify(top, found, part, copied) };
                let price = found.stamp.size.max(FILE_COST);
                let is_rest = matches!(step, Step::Take(Part::Rest) | Step::Enter(Part::Rest));
                Ok(if is_rest && cost.fetch_add(price, Relaxed) + price > room { Step::Skip } else { step })
            };
            let found = match visit(outermost, Part::Rest)? {
                Step::Skip => Vec::new(),
                Step::Take(part) => vec![(outermost.clone(), part)],
                Step::Enter(part) => walk(top, vec![(outermost.clone(), part)], visit)?,
            };
            let (installed, others): (Vec<_>, Vec<_>) =
                found.into_iter().partition(|(_, part)| *part == Part::Dependency);
            dependencies.extend(installed.into_iter().map(|(found, _)| found));
            if cost.load(Relaxed) <= room {
                total += cost.into_inner();
                rest.extend(others.into_iter().map(|(found, _)| found));
            } else {
                left_out.push(outermost.path.clone());
            }
        }
        let dependencies = read(store, top, dependencies, Some("dependencies"))?;
        let is_output = |found: &&Found| {
            found.stamp.kind() == Kind::Folder
                && ignored::OUTPUTS.matches(found.path.file_name())
                && !copied.contains(&found.path)
        };
        let outputs = tree.ignored.iter().filter(is_output).map(|found| found.path.clone()).collect();
        Ok(Self { dependencies, rest: read(store, top, rest, Some("rest"))?, left_out, outputs })
    }

    pub fn save(self, store: &Store) -> Result<StoredExtras> {
        let (dependencies, rest) = (self.dependencies.save(store)?, self.rest.save(store)?);
        Ok(StoredExtras { dependencies, rest, left_out: self.left_out, outputs: self.outputs })
    }

    pub fn load(store: &Store, stored: &StoredExtras) -> Result<Self> {
        let (dependencies, rest) = (Snapshot::load(store, stored.dependencies)?, Snapshot::load(store, stored.rest)?);
        Ok(Self { dependencies, rest, left_out: stored.left_out.clone(), outputs: stored.outputs.clone() })
    }

    /// The files in which `present` differs from what the probes saw. They are remembered, because the next
    /// lock's baseline will take them as given.
    pub fn edits(&self, store: &Store, present: &Extras) -> Result<Vec<RepoPath>> {
        let mut edits =
            [self.dependencies.differences(&present.dependencies), self.rest.differences(&present.rest)].concat();
        edits.retain(|path| !self.left_out.iter().chain(&present.left_out).any(|part| path.below(part).is_some()));
        let remembered: Vec<_> = edits.iter().map(|path| (path, present.content(path))).collect();
        let json = serde_json::to_vec(&remembered)?;
        // A command that writes nothing need not wait for the disk.
        if store.with_cached(EDITS, |known| known != json)? {
            store.cache(EDITS, &json)?;
        }
        Ok(edits.into_iter().cloned().collect())
    }

    /// A warning, if this holds edits that an earlier lock's work made and no probe ever saw.
    pub fn inherited_edits(&self, store: &Store) -> Result<Option<String>> {
        let remembered = store.cached(EDITS)?.map(|json| serde_json::from_slice(&json)).transpose()?;
        let mut edits: Vec<(RepoPath, Option<Hash>)> = remembered.unwrap_or_default();
        edits.retain(|(path, content)| content.is_some() && self.content(path) == *content);
        Ok((!edits.is_empty()).then(|| {
            let paths = some_of(edits.iter().map(|(path, _)| path));
            format!("ignored files that changed under an earlier lock are now part of this baseline: {paths}")
        }))
    }

    fn content(&self, path: &RepoPath) -> Option<Hash> {
        self.dependencies.get(path).or(self.rest.get(path)).map(|entry| entry.hash)
    }
}

/// Which part an ignored file or folder belongs to. Caches and build output belong to none.
fn classify(top: &Path, found: &Found, within: Part, copied: &[RepoPath]) -> Step<Part> {
    let (path, name, is_folder) = (&found.path, found.path.file_name(), found.stamp.kind() == Kind::Folder);
    let is_cache = ignored::CACHES.matches(name);
    let part = match within {
        _ if name == b".git" || name == b"__pycache__" || name == Project::FOLDER.as_bytes() => return Step::Skip,
        _ if ignored::JOURNALS.matches(name) => return Step::Skip,
        // Inside a package, `dist` and `build` are the package.
        Part::Dependency if is_cache && name.starts_with(b".") && path.parent().file_name() == b"node_modules" => {
            return Step::Skip;
        }
        Part::Dependency => Part::Dependency,
        Part::Rest if copied.iter().any(|it| it == path || path.below(it).is_some() || it.below(path).is_some()) => {
            if holds_dependencies(top, path) {
                Part::Dependency
            } else {
                Part::Rest
            }
        }
        Part::Rest if is_cache || ignored::OUTPUTS.matches(name) || path.parent().file_name() == b"__pycache__" => {
            return Step::Skip;
        }
        Part::Rest if holds_dependencies(top, path) => Part::Dependency,
        Part::Rest if is_folder && top.join(path.as_path()).join("CACHEDIR.TAG").exists() => return Step::Skip,
        Part::Rest => Part::Rest,
    };
    if is_folder { Step::Enter(part) } else { Step::Take(part) }
}

pub fn holds_dependencies(top: &Path, folder: &RepoPath) -> bool {
    ignored::DEPENDENCIES.matches(folder.file_name())
        || ignored::DEPENDENCY_MARKERS.iter().any(|marker| top.join(folder.as_path()).join(marker).exists())
}
