//! Finds the folder behind an import path, through `go.mod` and `go.work`.

use cdir_policies::RepoPath;

use crate::languages::go::manifests;
use crate::symbols::{Layout, Modules};

pub struct Packages<'a>(pub &'a Layout);

pub fn is_test(path: &RepoPath) -> bool {
    path.as_bytes().ends_with(b"_test.go")
}

/// The arguments of each use of a directive.
fn directives<'a>(config: &'a str, wanted: &str) -> Vec<Vec<&'a str>> {
    let (Ok(all) | Err(all)) = manifests::directives(config);
    all.into_iter().filter(|words| words[0] == wanted).map(|words| words[1..].to_vec()).collect()
}

impl Packages<'_> {
    /// The name and folder of each module of the project that `from` can import, its own last.
    fn modules(&self, from: &RepoPath) -> Vec<(&str, RepoPath)> {
        let named = |folder: RepoPath| {
            Some((directives(self.0.configs.get(&folder.join("go.mod"))?, "module").first()?[0], folder))
        };
        let mut modules = Vec::new();
        for (path, config) in ["go.work", "go.mod"].into_iter().filter_map(|name| self.0.config_above(from, name)) {
            let folder = path.parent();
            modules.extend(directives(config, "use").iter().filter_map(|words| named(folder.resolve(words[0]))));
            for words in directives(config, "replace") {
                if let [name, .., "=>", target] = words[..] {
                    modules.push((name, folder.resolve(target)));
                }
            }
            if path.file_name() == b"go.mod" {
                modules.extend(named(folder));
            }
        }
        modules
    }

    /// Only a test sees the test files of its folder, and after the others.
    fn files(&self, folder: &RepoPath, from: &RepoPath) -> Vec<RepoPath> {
        let mut files = self.0.files_in(folder, "go");
        files.retain(|path| path != from && (!is_test(path) || is_test(from) && from.parent() == *folder));
        files.sort_by_key(is_test);
        files
    }
}

impl Modules for Packages<'_> {
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath> {
        let inside = self.modules(from).into_iter().filter_map(|(name, folder)| match module.strip_prefix(name) {
            // The standard library's import paths leave its module's name out.
            _ if name == "std" => Some((0, folder.resolve(module))),
            Some("") => Some((name.len(), folder)),
            rest => Some((name.len(), folder.resolve(rest?.strip_prefix('/')?))),
        });
        inside.max_by_key(|(length, _)| *length).map(|(_, folder)| self.files(&folder, from)).unwrap_or_default()
    }

    fn siblings(&self, from: &RepoPath) -> Vec<RepoPath> {
        self.files(&from.parent(), from)
    }
}
