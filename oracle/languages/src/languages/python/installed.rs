//! The packages in a virtual environment, and the installations outside the project that may import it.

use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;
use cdir_policies::worktree::mentions;

use crate::files::ProjectFiles;
use crate::manifest::{Installed, Package, plain};

pub const INSTALLED: Installed = Installed {
    changed,
    is_inside: |_| false,
    // As `pip install .` does.
    may_copy_project: |path| path.as_bytes().contains_str("/site-packages/"),
    outside: site_packages,
    import_project,
};

/// A version of a Python package is its `NAME-VERSION.dist-info` folder, whose `RECORD` lists its files.
fn changed(before: &dyn ProjectFiles, after: &dyn ProjectFiles, changed: &[&RepoPath]) -> Result<Vec<Package>> {
    let name_of = |record: &RepoPath| {
        let folder = record.parent();
        let stem = folder.file_name().strip_suffix(b".dist-info")?;
        let name = stem.split_str("-").next()?;
        (record.file_name() == b"RECORD").then(|| plain(&name.to_str_lossy()))
    };
    let listed = |files: &dyn ProjectFiles, record: &RepoPath| {
        let rows = files.text_of(record)?;
        let paths = rows.lines().filter_map(|row| row.rsplitn(3, ',').nth(2));
        anyhow::Ok(paths.map(|path| record.parent().parent().resolve(path.trim_matches('"'))).collect::<Vec<_>>())
    };
    let mut packages = Vec::new();
    for record in changed.iter().filter(|record| before.has(record) != after.has(record)) {
        let Some(name) = name_of(record) else { continue };
        let mut old_files = HashSet::new();
        for old in changed.iter().filter(|old| name_of(old).as_ref() == Some(&name)) {
            old_files.extend(listed(before, old)?);
        }
        // A package cannot claim a file that another one installed.
        let mut files = listed(after, record)?;
        files.retain(|file| !before.has(file));
        let beside = |file| after.text_of(&record.parent().join(file));
        let loads_itself =
            |file: &RepoPath| file.extension() == Some(b"pth") || file.file_name().ends_with(b"customize.py");
        let is_plugin = beside("entry_points.txt")?.contains("pytest11") || files.iter().any(loads_itself);
        files.extend(old_files);
        let metadata = beside("METADATA")?;
        let needs = Vec::from_iter(metadata.lines().filter(|line| line.starts_with("Requires-Dist:"))).join("\n");
        packages.push(Package { name, files, manifest: needs, is_plugin });
    }
    Ok(packages)
}

fn site_packages(tree: &Path) -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let mut prefixes: BTreeSet<PathBuf> =
        env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.into())).collect();
    // A version manager's shims stand for the installations beside them.
    prefixes.extend(prefixes.clone().iter().flat_map(|manager| children(&manager.join("versions"))));
    prefixes.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable));
    prefixes.extend(variable("HOME").map(|home| home.join(".local")));
    let pythons = prefixes.iter().filter(|prefix| !prefix.starts_with(tree)).flat_map(|p| children(&p.join("lib")));
    let pythons = pythons.filter(|lib| lib.file_name().is_some_and(|name| name.as_bytes().starts_with(b"python")));
    let site_packages = pythons.flat_map(|lib| [lib.join("site-packages"), lib.join("dist-packages")]);
    site_packages.filter(|folder| folder.is_dir()).collect()
}

fn import_project(site_packages: &[PathBuf], tree: &Path, variables: &mut Vec<(OsString, OsString)>) {
    let mut import_path = editable_installs(site_packages, tree);
    if !import_path.is_empty() {
        let given = variables.iter().position(|(name, _)| name == "PYTHONPATH").map(|at| variables.remove(at).1);
        import_path.splice(0..0, given);
        variables.push(("PYTHONPATH".into(), import_path.join(OsStr::new(":"))));
    }
}

/// The folders in the tree from which an outside Python imports the project. A `.pth` file lists them; a
/// setuptools finder lists the packages in them.
fn editable_installs(site_packages: &[PathBuf], tree: &Path) -> Vec<OsString> {
    let mut folders = Vec::new();
    for file in site_packages.iter().flat_map(|folder| children(folder)) {
        let name = file.file_name().unwrap_or_default().as_bytes();
        let is_finder = name.starts_with(b"__editable__") && name.ends_with(b".py");
        let text = (is_finder || name.ends_with(b".pth")).then(|| fs::read(&file).ok()).flatten().unwrap_or_default();
        for line in text.lines().filter(|line| !is_finder || line.starts_with(b"MAPPING")) {
            for start in mentions(line, tree) {
                let end = line[start..].find_byteset(b"'\"").map_or(line.len(), |length| start + length);
                let path = Path::new(OsStr::from_bytes(&line[start..end]));
                folders.push(if is_finder { path.parent().unwrap_or(path) } else { path }.into());
            }
        }
    }
    folders.dedup();
    folders
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect()
}
