//! Finds the file behind a dotted module name.

use std::collections::BTreeSet;

use cdir_policies::RepoPath;

use crate::symbols::{Layout, Modules};

pub struct Packages<'a> {
    layout: &'a Layout,
    /// The folders that installing or testing one of the project's distributions puts on the path.
    roots: BTreeSet<RepoPath>,
}

impl<'a> Packages<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let mut roots = BTreeSet::from([RepoPath::new(""), RepoPath::new("src")]);
        let is_manifest =
            |path: &RepoPath| (super::SYMBOLS.is_config)(path.file_name()) || path.file_name() == b"setup.py";
        for path in layout.configs.keys().chain(layout.sources.keys()).filter(|path| is_manifest(path)) {
            let declared = layout.configs.get(path).map(|text| declared_roots(text)).unwrap_or_default();
            roots.extend(declared.iter().map(|folder| path.parent().resolve(folder)));
            roots.extend([path.parent(), path.parent().join("src")]);
        }
        Self { layout, roots }
    }

    fn file(&self, folder: &RepoPath, module: &str) -> Option<RepoPath> {
        let stem = module.replace('.', "/");
        let named = |ending: &str| match (stem.is_empty(), ending.strip_prefix('/')) {
            (true, name) => name.map(|name| folder.join(name)),
            (false, _) => Some(folder.join(format!("{stem}{ending}"))),
        };
        let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
        endings.into_iter().filter_map(named).find(|path| self.layout.has(path))
    }

    fn absolute(&self, from: &RepoPath, module: &str) -> Option<RepoPath> {
        // A script or a test sees the first folder above it that is not a package.
        let mut own = from.parent();
        while !own.is_top() && self.file(&own, "").is_some() {
            own = own.parent();
        }
        let (above, elsewhere): (Vec<_>, Vec<_>) =
            self.roots.iter().partition(|root| root.is_top() || from.below(root).is_some());
        let find = |root: &RepoPath| self.file(root, module).filter(|found| found != from || module.contains('.'));
        [&own].into_iter().chain(above.into_iter().rev()).find_map(find).or_else(|| {
            let found = Vec::from_iter(elsewhere.into_iter().filter_map(find));
            <[_; 1]>::try_from(found).ok().map(|[only]| only)
        })
    }
}

impl Modules for Packages<'_> {
    fn locate(&self, from: &RepoPath, module: &str) -> Vec<RepoPath> {
        let name = module.trim_start_matches('.');
        Vec::from_iter(match module.len() - name.len() {
            0 => self.absolute(from, name),
            dots => self.file(&(0..dots).fold(from.clone(), |path, _| path.parent()), name),
        })
    }

    fn submodule(&self, parent: &[RepoPath], name: &str) -> Vec<RepoPath> {
        let packages = parent.iter().filter(|path| path.file_name().starts_with(b"__init__."));
        packages.filter_map(|path| self.file(&path.parent(), name)).collect()
    }
}

/// The source folders that a `pyproject.toml` names.
fn declared_roots(text: &str) -> Vec<String> {
    let Ok(config) = toml::from_str::<serde_json::Value>(text) else { return Vec::new() };
    let keys = [
        "/tool/setuptools/package-dir/",
        "/tool/setuptools/packages/find/where",
        "/tool/pytest/ini_options/pythonpath",
        "/tool/maturin/python-source",
        "/tool/poetry/packages",
    ];
    let values = keys.into_iter().filter_map(|key| config.pointer(key));
    let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.filter_map(|value| value.get("from").unwrap_or(value).as_str()).map(String::from).collect()
}
