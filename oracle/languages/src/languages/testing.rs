//! For the languages' tests: index a few files, and list the edges or a symbol's surface.

use std::fs;

use cdir_index::{Candidate, Index};

use crate::symbols::Facts;
use crate::{extract, is_indexed, with_old_tests};

/// Each edge as `caller -> callee (how)`. Also checks that asking for callers finds the same edges.
pub fn edges(files: &[(&str, &str)]) -> Vec<String> {
    let state = tempfile::tempdir().unwrap();
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    let candidates = files.iter().map(|(path, _)| Candidate { path: (*path).into(), stamp: None });
    let (index, update) =
        Index::open(state.path(), root.path(), candidates.filter(|c| is_indexed(&c.path)).collect()).unwrap();
    assert_eq!(update.flawed, []);
    let graph = index.graph();
    let edges = graph.paths().flat_map(|path| graph.calls_in(&graph.file(path).unwrap().unwrap()).unwrap());
    let edges =
        edges.inspect(|edge| assert!(graph.callers(&edge.to).unwrap().contains(edge), "callers of {}", edge.to.id()));
    edges.map(|edge| format!("{} -> {} ({:?})", edge.from.id(), edge.to.id(), edge.how)).collect()
}

/// The surfaces of all symbols with this qualified name.
pub fn surface(path: &str, source: &str, qualified: &str) -> Vec<String> {
    facts(path, source).symbols.into_iter().filter(|s| s.qualified == qualified).map(|s| s.surface).collect()
}

/// `after` with the inline tests and examples of `before`, if that changes it.
pub fn restore(path: &str, before: &str, after: &str) -> Option<String> {
    let restored = with_old_tests(&path.into(), before.as_bytes(), after.as_bytes(), true).unwrap();
    restored.map(|restored| String::from_utf8(restored.bytes).unwrap())
}

/// The surfaces of the symbols that a file exports to product code.
pub fn api(path: &str, source: &str) -> Vec<String> {
    Vec::from_iter(facts(path, source).symbols.into_iter().filter(|s| s.exported && !s.for_tests).map(|s| s.surface))
}

/// The file must have no flaw.
pub fn facts(path: &str, source: &str) -> Facts {
    let facts = extract(&path.into(), source.as_bytes()).unwrap();
    assert_eq!(facts.flaw, None, "{source}");
    facts
}
