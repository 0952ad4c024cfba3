//! Imports point one way: down the oracle's layers, and never round in any crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

const ORACLE: [&str; 8] = ["service", "judge", "verdict", "checks", "workspace", "change", "records", "store"];
const ROOTS: [&str; 7] = [
    "supervisor/main.rs",
    "oracle/src/lib.rs",
    "oracle/index/src/lib.rs",
    "oracle/languages/src/lib.rs",
    "policies/src/lib.rs",
    "protocol/src/lib.rs",
    "runner/src/lib.rs",
];

/// For each top-level module, those that it uses, each with a file that does.
type Uses = BTreeMap<String, BTreeMap<String, PathBuf>>;

/// Every path in a file, with groups such as `a::{b, c}` spelt out.
fn paths(source: &str) -> Vec<Vec<String>> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
    let mut found = Vec::new();
    collect(parser.parse(source, None).unwrap().root_node(), source, &[], &mut found);
    found
}

fn collect(node: Node, source: &str, prefix: &[String], found: &mut Vec<Vec<String>>) {
    let with_prefix =
        |text: &str| [prefix.to_vec(), text.split("::").map(|word| word.trim().into()).collect()].concat();
    let (text, mut cursor) = (&source[node.byte_range()], node.walk());
    match node.kind() {
        "scoped_use_list" => {
            let prefix = with_prefix(text.split("::{").next().unwrap());
            collect(node.child_by_field_name("list").unwrap(), source, &prefix, found);
        }
        "scoped_identifier" | "scoped_type_identifier" | "use_wildcard" => found.push(with_prefix(text)),
        "identifier" if !prefix.is_empty() => found.push(with_prefix(text)),
        // A macro's arguments are not parsed.
        "crate" if node.parent().is_some_and(|parent| parent.kind() == "token_tree") => {
            let rest = &source[node.start_byte()..];
            found.push(with_prefix(rest.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).next().unwrap()));
        }
        _ => node.children(&mut cursor).for_each(|child| collect(child, source, prefix, found)),
    }
}

fn uses(root: &Path) -> Uses {
    let (folder, mut files) = (root.parent().unwrap(), Vec::new());
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        pending.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        files.extend((path != root && path.extension().is_some_and(|it| it == "rs")).then_some(path));
    }
    let module_of = |file: &Path| {
        let top = Path::new(file.strip_prefix(folder).unwrap().iter().next().unwrap());
        top.file_stem().unwrap().to_str().unwrap().to_owned()
    };
    let mut uses: Uses = files.iter().map(|file| (module_of(file), BTreeMap::new())).collect();
    // What the root passes on belongs to the module that it came from.
    let passed_on = paths(&fs::read_to_string(root).unwrap()).into_iter().filter(|path| uses.contains_key(&path[0]));
    let mut owners: BTreeMap<String, String> =
        passed_on.map(|path| (path.last().unwrap().clone(), path[0].clone())).collect();
    owners.extend(uses.keys().map(|module| (module.clone(), module.clone())));

    for file in &files {
        let depth = file.strip_prefix(folder).unwrap().iter().count() - usize::from(file.ends_with("mod.rs"));
        let source = fs::read_to_string(file).unwrap();
        // Below this line, `super` is the file itself.
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for path in paths(code) {
            let climbs = path.iter().take_while(|word| *word == "super").count();
            let name = if path[0] == "crate" { path.get(1) } else { path.get(climbs).filter(|_| climbs == depth) };
            if let Some(used) = name.and_then(|name| owners.get(name)).filter(|used| **used != module_of(file)) {
                uses.get_mut(&module_of(file)).unwrap().insert(used.clone(), file.clone());
            }
        }
    }
    uses
}

/// The modules that are left once all that use no other are taken away, again and again.
fn in_circles(mut uses: Uses) -> Uses {
    loop {
        let left: BTreeSet<String> = uses.keys().cloned().collect();
        uses.values_mut().for_each(|used| used.retain(|module, _| left.contains(module)));
        uses.retain(|_, used| !used.is_empty());
        if uses.len() == left.len() {
            return uses;
        }
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn each_layer_of_the_oracle_uses_only_those_below_it() {
    let rank = |module: &str| {
        ORACLE.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module} is no layer"))
    };
    let uses = uses(&in_project("oracle/src/lib.rs"));
    assert!(uses["service"].contains_key("store"));
    for (module, used) in uses {
        for (other, file) in used {
            assert!(rank(&module) < rank(&other), "{} uses {other}, which lies above it", file.display());
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_modules() {
    for root in ROOTS {
        assert_eq!(in_circles(uses(&in_project(root))), Uses::new(), "{root}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    for back in
        ["use crate::{c, a::Thing};", "use crate::Thing;", "use super::a;", "fn f() { assert!(crate::a::g()); }"]
    {
        let folder = tempfile::tempdir().unwrap();
        let files =
            [("lib.rs", "pub use a::Thing;"), ("a.rs", "fn f() { crate::b::g() }"), ("b.rs", back), ("c.rs", "")];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        assert_eq!(Vec::from_iter(in_circles(uses(&folder.path().join("lib.rs"))).into_keys()), ["a", "b"], "{back}");
    }
}
