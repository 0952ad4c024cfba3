//! The project's source files by name, and the config that says how they import each other.

use std::collections::BTreeMap;

use cdir_policies::RepoPath;

/// Paths are relative to the project's root.
#[derive(Default)]
pub struct Layout {
    /// With each one's row in the index.
    pub sources: BTreeMap<RepoPath, i64>,
    /// The text of each config file.
    pub configs: BTreeMap<RepoPath, String>,
}

impl Layout {
    pub fn has(&self, path: &RepoPath) -> bool {
        self.sources.contains_key(path)
    }

    /// The source files at any depth in `folder`, in order.
    pub fn below<'a>(&'a self, folder: &RepoPath) -> impl Iterator<Item = &'a RepoPath> + use<'a> {
        let start = if folder.is_top() { Vec::new() } else { [folder.as_bytes(), b"/"].concat() };
        let from_start = self.sources.range(RepoPath::new(start.clone())..).map(|(path, _)| path);
        from_start.take_while(move |path| path.as_bytes().starts_with(&start))
    }

    /// The source files directly in `folder` that have this extension.
    pub fn files_in(&self, folder: &RepoPath, extension: &str) -> Vec<RepoPath> {
        let direct = |path: &&RepoPath| path.extension() == Some(extension.as_bytes()) && path.parent() == *folder;
        self.below(folder).filter(direct).cloned().collect()
    }

    /// The nearest config file of this name in a folder above `path`.
    pub fn config_above(&self, path: &RepoPath, name: &str) -> Option<(&RepoPath, &String)> {
        path.ancestors()
            .chain([&b""[..]])
            .find_map(|folder| self.configs.get_key_value(&RepoPath::new(folder).join(name)))
    }
}
