//! Which installed packages the mirror takes from the work.
//!
//! Only those that the work both declared and installed in a new version. An edit inside a package is never taken.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::{IGNORED, RepoPath};

use crate::store::{Entry, Kind, Snapshot, Store, text_of};

#[derive(Default)]
pub struct Adoption {
    /// The dependencies for the probes of the work's code.
    pub dependencies: Snapshot,
    pub packages: BTreeSet<String>,
    /// Those of them that run tests or judge them.
    pub runners: BTreeSet<String>,
}

struct Package {
    name: String,
    files: Vec<RepoPath>,
    /// Its own manifest, which names the packages that it needs in turn.
    manifest: String,
    /// It loads itself into every test run.
    is_plugin: bool,
}

/// `manifests` is the text of the manifests and lockfiles that the work changed, `commands` that of the commands
/// which run the tests.
pub fn adopt(store: &Store, before: &Snapshot, after: &Snapshot, manifests: &str, commands: &str) -> Result<Adoption> {
    let mut adoption = Adoption { dependencies: before.clone(), ..Adoption::default() };
    let changed = before.differences(after);
    let mut candidates = node_packages(store, before, after, &changed)?;
    candidates.extend(python_packages(store, before, after, &changed)?);

    let mut named = names_in(manifests);
    let mut taken: BTreeSet<RepoPath> = BTreeSet::new();
    while let Some(at) = candidates.iter().position(|package| before.is_empty() || named.contains(&package.name)) {
        let package = candidates.swap_remove(at);
        named.extend(names_in(&package.manifest));
        if package.is_plugin || IGNORED.runners.matches(package.name.as_bytes()) {
            adoption.runners.insert(package.name.clone());
        }
        adoption.packages.insert(package.name);
        taken.extend(package.files);
    }
    for path in changed {
        if before.is_empty() || links_into(store, path, after.get(path), &taken)? {
            taken.insert(path.clone());
        }
    }

    let commands = names_in(commands);
    for path in &taken {
        adoption.dependencies.set(path, after.get(path).copied());
        let name = normal(&path.file_name().to_str_lossy());
        let is_program = matches!(path.parent().file_name(), b".bin" | b"bin") && package_folder(path).is_none();
        if is_program && (IGNORED.runners.matches(name.as_bytes()) || commands.contains(&name)) {
            adoption.runners.insert(name);
        }
    }
    Ok(adoption)
}

fn node_packages(store: &Store, before: &Snapshot, after: &Snapshot, changed: &[&RepoPath]) -> Result<Vec<Package>> {
    let mut by_folder: BTreeMap<_, Vec<RepoPath>> = BTreeMap::new();
    for path in changed {
        if let Some(package) = package_folder(path) {
            by_folder.entry(package).or_default().push((*path).clone());
        }
    }
    let mut packages = Vec::new();
    for ((folder, name), files) in by_folder {
        let manifest = |files: &Snapshot| text_of(store, files.get(&folder.join("package.json")));
        let version =
            |text: &str| serde_json::from_str::<serde_json::Value>(text).ok().map(|json| json["version"].clone());
        let (old, new) = (manifest(before)?, manifest(after)?);
        // pnpm and workspaces install a package as a symlink.
        if version(&old) != version(&new) || files.contains(&folder) {
            packages.push(Package { name: normal(&name), files, manifest: new, is_plugin: false });
        }
    }
    Ok(packages)
}

/// The folder and name of the innermost npm package that holds `path`.
fn package_folder(path: &RepoPath) -> Option<(RepoPath, String)> {
    let parts: Vec<&[u8]> = path.as_bytes().split_str("/").collect();
    let start = parts.iter().rposition(|part| part == b"node_modules")? + 1;
    let end = start + if parts.get(start)?.starts_with(b"@") { 2 } else { 1 };
    let name = parts.get(start..end).filter(|name| !name[0].starts_with(b"."))?.join(&b'/');
    Some((RepoPath::new(parts[..end].join(&b'/')), name.to_str_lossy().into()))
}

/// A version of a Python package is its `NAME-VERSION.dist-info` folder, whose `RECORD` lists its files.
fn python_packages(store: &Store, before: &Snapshot, after: &Snapshot, changed: &[&RepoPath]) -> Result<Vec<Package>> {
    let name_of = |record: &RepoPath| {
        let folder = record.parent();
        let stem = folder.file_name().strip_suffix(b".dist-info").filter(|_| record.file_name() == b"RECORD")?;
        Some(normal(&stem.split_str("-").next()?.to_str_lossy()))
    };
    let listed = |files: &Snapshot, record: &RepoPath| {
        let rows = text_of(store, files.get(record))?;
        let paths = rows.lines().filter_map(|row| row.rsplitn(3, ',').nth(2));
        anyhow::Ok(paths.map(|path| record.parent().parent().resolve(path.trim_matches('"'))).collect::<Vec<_>>())
    };
    let mut packages = Vec::new();
    for record in changed.iter().filter(|record| before.contains_key(**record) != after.contains_key(**record)) {
        let Some(name) = name_of(record) else { continue };
        let mut old_files = HashSet::new();
        for old in changed.iter().filter(|old| name_of(old).as_ref() == Some(&name)) {
            old_files.extend(listed(before, old)?);
        }
        // A package cannot claim a file that another one installed.
        let mut files = listed(after, record)?;
        files.retain(|file| !before.contains_key(file));
        let beside = |file| text_of(store, after.get(&record.parent().join(file)));
        let loads_itself =
            |file: &RepoPath| file.extension() == Some(b"pth") || file.file_name().ends_with(b"customize.py");
        let is_plugin = beside("entry_points.txt")?.contains("pytest11") || files.iter().any(loads_itself);
        files.extend(old_files);
        let needs = beside("METADATA")?
            .lines()
            .filter(|line| line.starts_with("Requires-Dist:"))
            .collect::<Vec<_>>()
            .join("\n");
        packages.push(Package { name, files, manifest: needs, is_plugin });
    }
    Ok(packages)
}

/// Whether `path` is a program's symlink into the files that were taken.
fn links_into(store: &Store, path: &RepoPath, entry: Option<&Entry>, taken: &BTreeSet<RepoPath>) -> Result<bool> {
    match entry.filter(|entry| entry.kind() == Kind::Symlink && path.parent().file_name() == b".bin") {
        Some(link) => Ok(taken.contains(&path.parent().resolve(store.bytes(link.hash)?))),
        None => Ok(false),
    }
}

/// Every word that could be a package's name, be it written `name@1`, `node_modules/name` or `@scope/name`.
fn names_in(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"@/._-".contains(c));
    let names = words.map(|word| word.rsplit("node_modules/").next().unwrap_or(word).trim_start_matches(".bin/"));
    names
        .map(|name| normal(name.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(name)))
        .collect()
}

fn normal(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}
