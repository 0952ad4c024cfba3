//! Reduces the tests on one side of a change to what they check, whatever their layout and wherever their helpers lie.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use cdir_languages::source_of;
use cdir_languages::syntax::{Effect, Mark, Node, Source, Test};
use cdir_policies::{Code, RepoPath};

use super::content::Content;
use super::files::File;
use super::words::Pool;
use crate::checks::review::{Edit, Remark, Role};

/// A helper lends each test at least so many of its checks, and more while all the copies stay within the next number.
const FEWEST_COPIED_CHECKS: usize = 32;
const MOST_COPIED_CHECKS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Test,
    /// A function in a file without tests.
    Helper,
    /// A macro or a call outside any test, which may declare tests in a way that is not known.
    Unknown,
}

pub struct Outline<'a> {
    pub kind: Kind,
    pub path: &'a RepoPath,
    pub name: Box<str>,
    pub line: u32,
    pub marks: Box<[Mark]>,
    /// Of its body.
    pub fingerprint: u64,
    pub has_subtests: bool,
    pub content: Content,
}

impl Outline<'_> {
    pub fn has(&self, effect: Effect) -> bool {
        self.marks.iter().any(|mark| mark.effect == effect)
    }

    /// The mark that skips it most surely.
    pub fn skip(&self) -> Option<&Mark> {
        self.marks.iter().filter(|mark| mark.effect >= Effect::SkipsElsewhere).max_by_key(|mark| mark.effect)
    }

    pub fn skipped(&self) -> Option<Effect> {
        self.skip().map(|mark| mark.effect)
    }
}

/// A file's helpers and constants, by name.
type Definitions = HashMap<String, Vec<Content>>;

/// One side of the change.
#[derive(Default)]
pub struct Side<'a> {
    /// In the order of the paths, as the outlines are.
    pub files: Vec<File<'a>>,
    pub outlines: Vec<Outline<'a>>,
    definitions: Vec<(&'a RepoPath, Definitions)>,
}

impl<'a> Side<'a> {
    /// One file is parsed at a time. The outlines lack what their helpers add, until those are [`follow`]ed.
    pub fn read(edits: &'a [Edit], text: impl Fn(&'a Edit) -> Option<&'a str>, pool: &mut Pool) -> Self {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| &edit.path);
        let mut side = Self::default();
        for edit in edits {
            let Some(source) = text(edit).and_then(|text| source_of(&edit.path, text)) else { continue };
            let tests = source.tests();
            side.files.push(File::new(edit, &source, &tests));
            read_file(&mut side, edit, &source, tests, pool);
        }
        side
    }
}

/// Each test gets a copy of its helpers' checks. Where that would be too many it gets only some, and a remark says what
/// a wide helper has lost.
pub fn follow(mut sides: [&mut Side; 2], pool: &mut Pool) -> Vec<Remark> {
    let tests = sides.iter().map(|side| side.outlines.len()).max().unwrap_or_default();
    let most = FEWEST_COPIED_CHECKS.max(MOST_COPIED_CHECKS / tests.max(1));
    let remarks = lost_by_wide_helpers(sides[0], sides[1], most);
    for Side { outlines, definitions, .. } in &mut sides {
        outlines.shrink_to_fit();
        let helpers = definitions.iter_mut().flat_map(|(_, own)| own.values_mut().flatten());
        helpers.filter(|helper| helper.checks.len() > most).for_each(|helper| helper.keep_checks(most));
        follow_helpers(outlines, std::mem::take(definitions), pool);
    }
    remarks
}

fn lost_by_wide_helpers(before: &Side, after: &Side, most: usize) -> Vec<Remark> {
    let kept = LazyCell::new(|| {
        let helpers = after.definitions.iter().flat_map(|(_, own)| own.values().flatten());
        let all = helpers.chain(after.outlines.iter().map(|outline| &outline.content));
        HashSet::<u64>::from_iter(all.flat_map(Content::live).map(|check| check.fingerprint))
    });
    let mut remarks = Vec::new();
    for (path, own) in &before.definitions {
        for (name, helpers) in own {
            let wide = helpers.iter().filter(|helper| helper.checks.len() > most);
            let lost = wide.flat_map(Content::live).filter(|check| !kept.contains(&check.fingerprint)).count();
            if lost > 0 {
                let text =
                    format!("{lost} assertion(s) of {name}, which very many tests may share, are gone or changed");
                remarks.push(Remark { path: (*path).clone(), ..Remark::suspicion(Code::AssertionRemoved, text) });
            }
        }
    }
    remarks
}

fn follow_helpers(outlines: &mut [Outline], mut definitions: Vec<(&RepoPath, Definitions)>, pool: &mut Pool) {
    let names: HashSet<String> = definitions.iter().flat_map(|(_, own)| own.keys().cloned()).collect();
    for helper in definitions.iter_mut().flat_map(|(_, own)| own.values_mut().flatten()) {
        helper.keep_names(|name| names.contains(name));
    }
    // A name that a file does not define itself means the first other file's.
    let mut shared: HashMap<&str, &Vec<Content>> = HashMap::new();
    for (name, contents) in definitions.iter().flat_map(|(_, own)| own) {
        shared.entry(name).or_insert(contents);
    }
    let by_path: HashMap<&RepoPath, &Definitions> = definitions.iter().map(|(path, own)| (*path, own)).collect();
    for outline in outlines {
        let own = by_path[outline.path];
        let itself = (outline.kind == Kind::Helper).then_some(&*outline.name);
        outline.content.follow(itself, |name| own.get(name).or_else(|| shared.get(name).copied()), pool);
    }
}

fn read_file<'a>(side: &mut Side<'a>, edit: &'a Edit, source: &Source, tests: Vec<Test>, pool: &mut Pool) {
    let tests: Vec<Test> = tests.into_iter().chain(source.subtests()).collect();
    let nodes: HashSet<usize> = tests.iter().map(|test| test.node.id()).collect();
    let is_test = |node: Node| nodes.contains(&node.id());
    let outline = |kind, name: &str, node: Node, content| Outline {
        kind,
        path: &edit.path,
        name: name.into(),
        line: node.line(),
        marks: Box::default(),
        fingerprint: node.field("body").unwrap_or(node).fingerprint(),
        has_subtests: false,
        content,
    };

    let found = &mut side.outlines;
    let mut defined = Definitions::new();
    for node in source.root().walk_outside(is_test) {
        let name = defined_name(node);
        let is_unknown = is_lone_call(node) && !node.walk().any(is_test);
        if (name.is_none() && !is_unknown) || node.ancestors().any(|outer| outer.function_name().is_some()) {
            continue;
        }
        if edit.role == Role::Product && !node.is_for_tests() && !node.ancestors().any(Node::is_for_tests) {
            continue;
        }
        let content = Content::of_definition(node, &is_test, pool);
        let Some(name) = name else {
            found.push(outline(Kind::Unknown, "", node, content));
            continue;
        };
        if tests.is_empty() && node.is_function() {
            found.push(outline(Kind::Helper, name, node, content.clone()));
        }
        defined.entry(name.into()).or_insert_with(|| Vec::with_capacity(1)).push(content);
    }
    found.extend(tests.iter().map(|test| Outline {
        marks: test.marks.clone().into(),
        fingerprint: test.body.unwrap_or(test.node).fingerprint(),
        has_subtests: test.node.walk().skip(1).any(is_test),
        ..outline(Kind::Test, &test.name, test.node, Content::of_test(test, &is_test, pool))
    }));
    side.definitions.push((&edit.path, defined));
}

/// Of a function, a variable or a macro.
pub fn defined_name(node: Node<'_>) -> Option<&str> {
    node.function_name().or_else(|| match node.binding() {
        Some((name, value)) if !value.is_function() && name.is_name() => Some(name.text()),
        _ => node.is("macro_definition").then(|| node.first().map(Node::text)).flatten(),
    })
}

fn is_lone_call(node: Node) -> bool {
    let is_list = |parent: Node| matches!(parent.kind(), "expression_statement" | "source_file" | "declaration_list");
    node.is_call() && node.parent().is_some_and(is_list)
}
