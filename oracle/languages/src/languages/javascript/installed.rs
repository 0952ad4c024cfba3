//! The packages in `node_modules`.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;
use cdir_policies::RepoPath;

use crate::files::ProjectFiles;
use crate::manifest::{Installed, Package, plain};

pub const INSTALLED: Installed = Installed {
    changed,
    is_inside: |path| package_folder(path).is_some(),
    may_copy_project: |_| false,
    outside: |_| Vec::new(),
    import_project: |_, _, _| {},
};

fn changed(before: &dyn ProjectFiles, after: &dyn ProjectFiles, changed: &[&RepoPath]) -> Result<Vec<Package>> {
    let mut by_folder: BTreeMap<_, Vec<RepoPath>> = BTreeMap::new();
    for path in changed {
        if let Some(package) = package_folder(path) {
            by_folder.entry(package).or_default().push((*path).clone());
        }
    }
    let mut packages = Vec::new();
    for ((folder, name), files) in by_folder {
        let manifest = |files: &dyn ProjectFiles| files.text_of(&folder.join("package.json"));
        let version =
            |text: &str| serde_json::from_str::<serde_json::Value>(text).ok().map(|json| json["version"].clone());
        let (old, new) = (manifest(before)?, manifest(after)?);
        // pnpm and workspaces install a package as a symlink.
        if version(&old) != version(&new) || files.contains(&folder) {
            packages.push(Package { name: plain(&name), files, manifest: new, is_plugin: false });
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
