//! Finds the files behind `mod`, `crate`, `super` and the names of the project's own crates.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;
use toml::{Table, Value};

use super::scope::PARENT;
use crate::files::folders_above;
use crate::symbols::{Layout, Modules};

const TARGET_FOLDERS: [&str; 4] = ["src/bin", "tests", "examples", "benches"];

pub struct Crates<'a> {
    layout: &'a Layout,
    /// By folder.
    manifests: BTreeMap<RepoPath, Table>,
}

impl<'a> Crates<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let manifests = layout.configs.iter().filter(|(path, _)| path.file_name() == b"Cargo.toml");
        let manifests = manifests.filter_map(|(path, text)| Some((path.parent(), text.parse().ok()?))).collect();
        Self { layout, manifests }
    }

    fn manifests_above(&self, path: &RepoPath) -> impl Iterator<Item = (&RepoPath, &Table)> {
        folders_above(path).filter_map(|folder| self.manifests.get_key_value(&folder))
    }

    fn library(&self, folder: &RepoPath) -> Option<RepoPath> {
        let path = setting(self.manifests.get(folder)?, "lib", "path").unwrap_or("src/lib.rs");
        Some(folder.resolve(path)).filter(|path| self.layout.has(path))
    }

    fn is_root(&self, file: &RepoPath) -> bool {
        if matches!(file.file_name(), b"lib.rs" | b"main.rs") {
            return true;
        }
        let Some((folder, manifest)) = self.manifests_above(file).next() else { return false };
        let targets = ["bin", "test", "example", "bench"].iter().filter_map(|key| manifest.get(*key)?.as_array());
        let mut paths = targets.flatten().chain(manifest.get("lib")).filter_map(|it| it.get("path")?.as_str());
        // Beside a `main.rs`, files are taken for its modules.
        let alone = !self.layout.has(&file.parent().join("main.rs"));
        paths.any(|path| folder.resolve(path) == *file)
            || folder.join("build.rs") == *file
            || alone && TARGET_FOLDERS.iter().any(|name| folder.join(name) == file.parent())
    }

    fn parent(&self, file: &RepoPath) -> Option<RepoPath> {
        if self.is_root(file) {
            return None;
        }
        let folder = if file.file_name() == b"mod.rs" { file.parent().parent() } else { file.parent() };
        let beside = RepoPath::new([folder.as_bytes(), b".rs"].concat());
        let usual = [folder.join("mod.rs"), beside, folder.join("lib.rs"), folder.join("main.rs")];
        usual.into_iter().find(|path| path != file && self.layout.has(path)).or_else(|| {
            let roots = Vec::from_iter(self.layout.files_in(&folder, "rs").into_iter().filter(|it| self.is_root(it)));
            <[_; 1]>::try_from(roots).ok().map(|[only]| only)
        })
    }

    /// The library that `from` knows as `name`: its own package's, or a dependency with a `path`.
    fn named(&self, from: &RepoPath, name: &str) -> Option<RepoPath> {
        let (folder, manifest) = self.manifests_above(from).next()?;
        let is_it = |crate_name: &str| crate_name.replace('-', "_") == name;
        if setting(manifest, "lib", "name").or(setting(manifest, "package", "name")).is_some_and(is_it) {
            return self.library(folder);
        }
        let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let tables = platforms.filter_map(Value::as_table).chain([manifest]).flatten();
        let lists = tables.filter(|(key, _)| key.ends_with("dependencies")).filter_map(|(_, list)| list.as_table());
        lists.flatten().find_map(|(key, dependency)| {
            let (base, dependency) = match dependency.get("workspace") {
                None => (folder, dependency),
                Some(_) => self
                    .manifests_above(from)
                    .find_map(|(base, above)| Some((base, above.get("workspace")?.get("dependencies")?.get(key)?)))?,
            };
            let home = base.resolve(dependency.get("path")?.as_str()?);
            let own_name = setting(self.manifests.get(&home)?, "lib", "name");
            is_it(own_name.filter(|_| dependency.get("package").is_none()).unwrap_or(key))
                .then(|| self.library(&home))?
        })
    }
}

fn setting<'t>(manifest: &'t Table, table: &str, key: &str) -> Option<&'t str> {
    manifest.get(table)?.get(key)?.as_str()
}

impl Modules for Crates<'_> {
    /// `module` is the name in a `mod` item, or the file in its `path` attribute.
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath> {
        let folder = match from.as_bytes().strip_suffix(b".rs") {
            Some(stem) if from.file_name() != b"mod.rs" && !self.is_root(from) => RepoPath::new(stem),
            _ => from.parent(),
        };
        let candidates = if module.ends_with(".rs") {
            vec![from.parent().resolve(module)]
        } else {
            vec![folder.resolve(format!("{module}.rs")), folder.resolve(format!("{module}/mod.rs"))]
        };
        candidates.into_iter().filter(|path| self.layout.has(path)).take(1).collect()
    }

    fn submodule(&self, parent: &[RepoPath], name: &str) -> Vec<RepoPath> {
        let step = |file| if name == PARENT { Vec::from_iter(self.parent(file)) } else { self.locate(file, name) };
        parent.iter().flat_map(step).collect()
    }

    fn implicit(&self, from: &RepoPath, name: &str) -> Vec<RepoPath> {
        Vec::from_iter(match name {
            "self" => Some(from.clone()),
            "super" => self.parent(from),
            "crate" => {
                let upwards = std::iter::successors(Some(from.clone()), |file| self.parent(file));
                upwards.take(64).find(|file| self.is_root(file))
            }
            // In `use run::run` the name is still being looked up, so its `mod` item is not seen.
            _ => self.named(from, name).or_else(|| self.locate(from, name).pop()),
        })
    }
}
