//! The packages in a virtual environment.

use std::collections::HashSet;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;

use super::environments;
use crate::files::ProjectFiles;
use crate::manifest::{Installed, Package, plain};

pub const INSTALLED: Installed = Installed {
    changed,
    is_inside: |_| false,
    // As `pip install .` does.
    may_copy_project: |path| path.as_bytes().contains_str("/site-packages/"),
    outside: environments::site_packages,
    import_project: environments::import_project,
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
        let needs = beside("METADATA")?
            .lines()
            .filter(|line| line.starts_with("Requires-Dist:"))
            .collect::<Vec<_>>()
            .join("\n");
        packages.push(Package { name, files, manifest: needs, is_plugin });
    }
    Ok(packages)
}
