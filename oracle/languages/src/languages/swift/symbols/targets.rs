//! Groups files into modules: a SwiftPM target, or without a manifest a folder as Xcode lays it out.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;

use crate::files::folders_above;
use crate::parser;
use crate::symbols::nodes::{child, children, field, text};
use crate::symbols::{Layout, Modules};

pub struct Targets {
    /// The files of each module, by its folder.
    files: BTreeMap<RepoPath, Vec<RepoPath>>,
    /// The name of each target that has a `path`, by that folder.
    declared: BTreeMap<RepoPath, String>,
    homes: BTreeMap<RepoPath, RepoPath>,
}

impl Targets {
    pub fn new(layout: &Layout) -> Self {
        let mut targets = Self { files: BTreeMap::new(), declared: BTreeMap::new(), homes: BTreeMap::new() };
        for (path, manifest) in layout.configs.iter().filter(|(path, _)| path.file_name() == b"Package.swift") {
            let placed = placed_targets(manifest).into_iter();
            targets.declared.extend(placed.map(|(name, folder)| (path.parent().resolve(&folder), name)));
        }
        let is_source = |path: &&RepoPath| path.extension() == Some(b"swift");
        for path in layout.sources.keys().filter(is_source) {
            let home = targets.home(layout, path);
            targets.files.entry(home.clone()).or_default().push(path.clone());
            targets.homes.insert(path.clone(), home);
        }
        targets
    }

    fn home(&self, layout: &Layout, file: &RepoPath) -> RepoPath {
        let folders = Vec::from_iter(folders_above(file));
        let is_target = |folder: &&RepoPath| {
            matches!(folder.parent().file_name(), b"Sources" | b"Source" | b"src" | b"Tests" | b"Plugins")
                && layout.configs.contains_key(&folder.parent().parent().join("Package.swift"))
        };
        let is_xcode_target = |folder: &&RepoPath| {
            let tests = RepoPath::new([folder.as_bytes(), b"Tests"].concat());
            folder.file_name().ends_with(b"Tests") || !folder.is_top() && layout.below(&tests).next().is_some()
        };
        let home = folders.iter().find(|folder| self.declared.contains_key(*folder));
        let home = home.or_else(|| folders.iter().find(is_target)).or_else(|| folders.iter().rfind(is_xcode_target));
        home.or_else(|| folders.iter().rfind(|folder| !folder.is_top())).cloned().unwrap_or_else(|| file.parent())
    }
}

/// The name and the path of each target that gives both as plain strings.
fn placed_targets(manifest: &str) -> Vec<(String, String)> {
    let Ok(tree) = parser::parse(&tree_sitter_swift::LANGUAGE.into(), manifest.as_bytes()) else { return Vec::new() };
    let mut found = Vec::new();
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        pending.extend(children(node));
        let Some(arguments) = child(node, "call_suffix").and_then(|it| child(it, "value_arguments")) else { continue };
        let argument = |label: &str| {
            let is_it = |it: &_| field(*it, "name").is_some_and(|name| text(name, manifest) == label);
            let value = field(children(arguments).into_iter().find(is_it)?, "value")?;
            Some(text(value, manifest).strip_prefix('"')?.strip_suffix('"')?.to_owned())
        };
        if node.child(0).is_some_and(|callee| text(callee, manifest).ends_with("arget")) {
            found.extend(argument("name").zip(argument("path")));
        }
    }
    found
}

impl Modules for Targets {
    /// Of several modules with this name, the nearest.
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath> {
        let is_named = |folder: &RepoPath| {
            let name = self.declared.get(folder).map_or(folder.file_name(), String::as_bytes);
            name.iter().map(|byte| if b"- ".contains(byte) { b'_' } else { *byte }).eq(module.bytes())
        };
        let nearness =
            |folder: &RepoPath| folder.as_bytes().iter().zip(from.as_bytes()).take_while(|(a, b)| a == b).count();
        let named = self.files.iter().filter(|(folder, _)| is_named(folder));
        named.max_by_key(|(folder, _)| nearness(folder)).map(|(_, files)| files.clone()).unwrap_or_default()
    }

    fn siblings(&self, from: &RepoPath) -> Vec<RepoPath> {
        let files = self.homes.get(from).and_then(|home| self.files.get(home));
        files.into_iter().flatten().filter(|path| *path != from).cloned().collect()
    }
}
