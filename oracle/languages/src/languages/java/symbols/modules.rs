//! Finds the folders of a package, which may lie in several source roots.

use std::cmp::Reverse;
use std::collections::HashMap;

use cdir_policies::RepoPath;

use crate::symbols::{Layout, Modules};

/// What a source root is called, unless it holds the importing file too.
const ROOTS: [&[u8]; 7] = [b"java", b"src", b"main", b"test", b"tests", b"source", b"classes"];

pub struct Packages<'a> {
    /// The files, by the name of their folder.
    folders: HashMap<Vec<u8>, Vec<&'a RepoPath>>,
}

pub fn is_test(path: &RepoPath) -> bool {
    path.ancestors().any(|folder| folder.ends_with(b"src/test"))
}

impl<'a> Packages<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let mut folders = HashMap::<_, Vec<_>>::new();
        for path in layout.sources.keys().filter(|path| path.extension() == Some(b"java")) {
            folders.entry(path.parent().file_name().to_vec()).or_default().push(path);
        }
        Self { folders }
    }

    fn in_folders(&self, name: &[u8]) -> impl Iterator<Item = &'a RepoPath> {
        self.folders.get(name).into_iter().flatten().copied()
    }
}

impl Modules for Packages<'_> {
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath> {
        let in_package = |path: &&RepoPath| {
            let up = |folder: RepoPath, name: &str| (folder.file_name() == name.as_bytes()).then(|| folder.parent());
            let root = module.rsplit('.').try_fold(path.parent(), up);
            root.is_some_and(|root| root.is_top() || ROOTS.contains(&root.file_name()) || from.below(&root).is_some())
        };
        let files = self.in_folders(module.rsplit('.').next().unwrap_or(module).as_bytes()).filter(in_package);
        let mut files = Vec::from_iter(files.filter(|path| is_test(from) || !is_test(path)).cloned());
        // Where two modules of a build have the same class, the nearer one is meant.
        files.sort_by_key(|path| {
            Reverse(path.as_bytes().iter().zip(from.as_bytes()).take_while(|(a, b)| a == b).count())
        });
        files
    }

    fn siblings(&self, from: &RepoPath) -> Vec<RepoPath> {
        let folder = from.parent();
        self.in_folders(folder.file_name()).filter(|path| *path != from && path.parent() == folder).cloned().collect()
    }
}
