//! Which build products outlast a change. One stays only if its tool's own records show that it will notice.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use cdir_languages::HARNESS;
use cdir_languages::rules::{INCREMENTAL_BUILDS, IncrementalBuild as Tool};
use cdir_policies::{RepoPath, ignored};

use super::{CACHE, Layers, Mirror};
use crate::store::Snapshot;

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    Edited,
    New,
    Gone,
}

/// Whether a build tool lists what it has read in a file of this name.
pub fn is_record(name: &[u8]) -> bool {
    INCREMENTAL_BUILDS.iter().any(|tool| tool.records.matches(name))
}

/// Tells build products from other files. Paths are those in the mirror's folder.
pub struct Products<'a> {
    mirror: &'a Mirror,
    sources: &'a Snapshot,
    /// The tools that have left a record.
    tools: Vec<Used<'a>>,
}

struct Used<'a> {
    tool: &'static Tool,
    records: Vec<&'a RepoPath>,
    /// The folders that hold one of its markers.
    marked: HashSet<RepoPath>,
    /// Those of its sources, if it emits files beside other output.
    stems: HashSet<&'a [u8]>,
}

/// The mirror's products, and how its inputs differ from those that they were built from.
pub struct Situation<'a> {
    pub changes: &'a [(&'a RepoPath, How)],
    pub wanted: &'a Snapshot,
    pub available: &'a [&'a RepoPath],
    pub lost: &'a [&'a RepoPath],
    pub read: &'a dyn Fn(&RepoPath) -> Vec<u8>,
}

#[derive(Default)]
pub struct Warm {
    /// The tools whose output stays, by their places in [`Products::tools`].
    tools: Vec<usize>,
    /// Sources that must look new.
    pub renewed: HashSet<RepoPath>,
    /// A command that really builds will rewrite a file of each group.
    pub awaited: Vec<Vec<RepoPath>>,
}

/// The records that list each source.
type Listing<'a> = HashMap<RepoPath, Vec<&'a RepoPath>>;

impl Mirror {
    /// `built` are the files that probes made.
    pub(super) fn products<'a>(&'a self, layers: Layers<'a>, built: &[&'a RepoPath]) -> Products<'a> {
        let paths = || built.iter().copied();
        let used = |tool: &'static Tool| {
            let records = Vec::from_iter(paths().filter(|it| tool.records.matches(self.name(it))));
            if records.is_empty() {
                return None;
            }
            let markers = paths().filter(|path| tool.markers.iter().any(|name| path.file_name() == name.as_bytes()));
            let emitting = layers.sources.keys().filter(|path| !tool.emits.is_empty() && tool.sources.has(path));
            let stems = emitting.map(stem).collect();
            Some(Used { tool, records, marked: markers.map(RepoPath::parent).collect(), stems })
        };
        Products { mirror: self, sources: layers.sources, tools: INCREMENTAL_BUILDS.iter().filter_map(used).collect() }
    }

    /// What the tables know by its name to be a cache or build output.
    pub(super) fn is_build_product(&self, path: &RepoPath) -> bool {
        match path.below(&self.copy) {
            Some(path) => ignored::CACHES.covers(path) || ignored::OUTPUTS.covers(path),
            None => path.below(&CACHE.into()).is_some(),
        }
    }
}

impl Products<'_> {
    /// If the oracle `wrote` a file there, only a compiler's output in place of an ignored file is a product.
    pub fn has(&self, path: &RepoPath, wrote: bool) -> bool {
        !wrote && self.mirror.is_build_product(path) || self.is_emitted(path)
    }

    pub fn is_emitted(&self, path: &RepoPath) -> bool {
        self.tools.iter().any(|used| self.emits(used, path))
    }

    pub fn may_outlast_changes(&self, path: &RepoPath) -> bool {
        self.is_lasting(path) || self.tools.iter().any(|used| self.is_output(used, path))
    }

    pub fn outlasts(&self, warm: &Warm, path: &RepoPath) -> bool {
        self.is_lasting(path) || warm.tools.iter().any(|tool| self.is_output(&self.tools[*tool], path))
    }

    pub fn is_lasting(&self, path: &RepoPath) -> bool {
        path.below(&self.mirror.copy).is_none_or(|path| ignored::LASTING.matches(path))
    }

    /// When `cold`, only the lasting products stay.
    pub fn after(&self, situation: &Situation, cold: bool) -> Warm {
        let mut warm = Warm::default();
        for (index, used) in self.tools.iter().enumerate().filter(|(_, used)| !cold || used.tool.package.is_some()) {
            let (listing, code) = self.listing(used, situation);
            if let Some(package) = &used.tool.package {
                warm.renewed.extend(self.renewed(used.tool, package, &listing, situation).into_iter().chain(code));
            } else if let Some(awaited) = self.awaited(used, &listing, situation) {
                warm.tools.push(index);
                warm.awaited.extend(awaited);
            }
        }
        warm
    }

    fn emits(&self, used: &Used, path: &RepoPath) -> bool {
        used.tool.emits.iter().any(|ending| path.as_bytes().ends_with(ending.as_bytes()))
            && used.stems.contains(stem(path))
            && path.below(&self.mirror.copy).is_some_and(|path| {
                !self.sources.contains_key(path) && !ignored::DEPENDENCIES.covers(path) && !ignored::CACHES.covers(path)
            })
    }

    fn is_output(&self, used: &Used, path: &RepoPath) -> bool {
        let name = self.mirror.name(path);
        let is_marked = |folder: &[u8]| used.marked.contains(folder);
        used.tool.records.matches(name)
            || used.tool.folders.covers(name)
            || path.ancestors().chain([path.as_bytes()]).any(is_marked)
            || self.emits(used, path)
    }

    /// Which records list the changed files, and the sources of all code that runs during a build.
    fn listing<'r>(&self, used: &Used<'r>, situation: &Situation) -> (Listing<'r>, Vec<RepoPath>) {
        let names = HashSet::<&[u8]>::from_iter(situation.changes.iter().map(|(path, _)| path.file_name()));
        let top = [self.mirror.top().as_os_str().as_encoded_bytes(), b"/"].concat();
        let (mut listing, mut code) = (Listing::new(), Vec::new());
        for record in used.records.iter().filter(|_| !used.tool.opaque) {
            let text = (situation.read)(record).replace(&top, " //");
            let runs = used.tool.runs.as_ref().is_some_and(|runs| runs.is_match(&text.to_str_lossy()));
            let words = HashSet::<&[u8]>::from_iter(paths_in(&text));
            for word in words.into_iter().filter(|word| runs || names.contains(last_part(word))) {
                for path in places(&self.mirror.copy, record, word).filter(|path| situation.wanted.contains_key(path)) {
                    code.extend(runs.then(|| path.clone()));
                    listing.entry(path).or_default().push(record);
                }
            }
        }
        (listing, code)
    }

    /// For a tool whose products always stay: the sources of each package that may have read a change unnoticed.
    fn renewed(&self, tool: &Tool, package: &str, listing: &Listing, situation: &Situation) -> Vec<RepoPath> {
        let top = self.mirror.copy.as_bytes();
        let mut packages = HashSet::new();
        for (path, how) in situation.changes {
            let is_source = tool.sources.matches(self.mirror.name(path));
            let is_listed = is_source && listing.contains_key(*path);
            if *how == How::Edited && is_listed || !is_source && self.is_test_code(path) {
                continue;
            }
            let is_package = |folder: &&[u8]| situation.wanted.contains_key(&RepoPath::new(*folder).join(package));
            // A file that nothing compiles is there for a macro to read, which may be in any package.
            let is_own = is_source && (*how != How::Edited || self.is_test_code(path));
            packages.insert(path.ancestors().find(is_package).filter(|_| is_own).unwrap_or(top));
        }
        let is_in_one = |path: &&RepoPath| path.ancestors().any(|folder| packages.contains(folder));
        let sources = situation.wanted.keys().filter(is_in_one);
        sources.filter(|path| tool.sources.matches(self.mirror.name(path))).cloned().collect()
    }

    /// `None` if the tool may miss one of the changes.
    fn awaited(&self, used: &Used, listing: &Listing, situation: &Situation) -> Option<Vec<Vec<RepoPath>>> {
        let tool = used.tool;
        // Its record would vouch for a file that is not there.
        if !tool.emits.is_empty() && situation.lost.iter().any(|path| self.emits(used, path)) {
            return None;
        }
        let is_code = |path: &RepoPath| HARNESS.is_source(path) && !tool.sources.has(path);
        let mut emitted = HashMap::<&[u8], Vec<RepoPath>>::new();
        for path in situation.available.iter().filter(|path| self.emits(used, path) && is_code(path)) {
            emitted.entry(stem(path)).or_default().push((*path).clone());
        }
        let owned = |records: &[&RepoPath]| Vec::from_iter(records.iter().copied().cloned());
        let (mut awaited, mut awaits_any) = (Vec::new(), false);
        for (path, how) in situation.changes {
            let is_source = tool.sources.matches(self.mirror.name(path));
            match (how, listing.get(*path)) {
                (How::Edited, Some(records)) if is_source => {
                    awaited.push(owned(records));
                    if !tool.emits.is_empty() {
                        awaited.push(emitted.get(stem(path))?.clone());
                    }
                }
                (How::Edited, None) if is_source && tool.opaque => awaits_any = true,
                (How::New, None) if is_source && tool.finds_new => awaits_any = true,
                (_, None) if self.is_test_code(path) && (*how == How::Edited || !is_source) => {}
                _ => return None,
            }
        }
        awaited.extend(awaits_any.then(|| owned(&used.records)));
        Some(awaited)
    }

    fn is_test_code(&self, path: &RepoPath) -> bool {
        HARNESS.is_source(path) && HARNESS.is_test(self.mirror.name(path))
    }
}

/// The words of a record, be it a Makefile, JSON or binary. A path with a space in it is never found.
fn paths_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte <= b' ' || b"\":,[]\\\xff".contains(byte)).filter(|word| word.contains(&b'.'))
}

/// What `word` in `record` may name. `//` stands for the top of the tree, which is `copy`.
fn places<'a>(copy: &RepoPath, record: &'a RepoPath, word: &'a [u8]) -> impl Iterator<Item = RepoPath> + use<'a> {
    let from_top = word.strip_prefix(b"//").map(|rest| copy.resolve(rest));
    let folders = record.ancestors().filter(|_| !word.starts_with(b"/"));
    from_top.into_iter().chain(folders.map(move |folder| RepoPath::new(folder).resolve(word)))
}

fn last_part(word: &[u8]) -> &[u8] {
    word.rsplit_str("/").next().unwrap_or(word)
}

/// A file's name up to its first dot.
fn stem(path: &RepoPath) -> &[u8] {
    path.file_name().split_str(".").next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_found_in_each_kind_of_record() {
        for (record, text) in [
            ("t/target/debug/deps/a-1.d", &b"/x/liba-1.rlib: src/a.c src/b.c\n\nsrc/a.c:\n"[..]),
            ("t/build/CMakeFiles/a.dir/a.c.o.d", b"a.c.o: \\\n  //src/a.c /usr/include/stdio.h\n"),
            ("t/build/.ninja_deps", b"\x10\0\0\0../src/a.c\0\0\xfe\xff\xff\xff"),
            ("t/tsconfig.tsbuildinfo", br#"{"fileNames":["./src/a.c","./other/src/b.c"]}"#),
        ] {
            let (copy, record) = (RepoPath::from("t"), RepoPath::from(record));
            let found = Vec::from_iter(paths_in(text).flat_map(|word| places(&copy, &record, word)));
            assert!(found.contains(&"t/src/a.c".into()), "{record}");
            assert!(!found.contains(&"t/usr/include/stdio.h".into()) && !found.contains(&"t/a.c".into()), "{record}");
        }
    }
}
