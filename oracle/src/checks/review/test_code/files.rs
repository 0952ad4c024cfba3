//! What can be said of test files as wholes.

use std::cell::LazyCell;
use std::collections::HashSet;

use cdir_languages::syntax::{NAMES, Node, Source, Test};
use cdir_languages::{HARNESS, has_test_syntax, inline_tests};
use cdir_policies::{Code, RepoPath};

use crate::checks::review::rules::RULES;
use crate::checks::review::{Change, Edit, Remark, Role};

/// What is kept of one version of a file.
pub struct File<'a> {
    pub edit: &'a Edit,
    pub has_errors: bool,
    /// The numbers that give tests time or tries, largest first, each with its line.
    allowances: Vec<(f64, u32)>,
    modules: Vec<Module>,
}

/// A `mod` line in Rust.
struct Module {
    name: String,
    is_for_tests: bool,
}

impl<'a> File<'a> {
    pub fn new(edit: &'a Edit, source: &Source, tests: &[Test]) -> Self {
        Self { edit, has_errors: source.has_errors, allowances: allowances(source, tests), modules: modules(source) }
    }
}

fn remark(edit: &Edit, code: Code, clear: bool, text: impl Into<String>) -> Remark {
    Remark { code, path: edit.path.clone(), line: None, test: None, text: text.into(), clear }
}

pub fn find<'f, 'a>(files: &'f [File<'a>], path: &RepoPath) -> Option<&'f File<'a>> {
    files.binary_search_by(|file| file.edit.path.cmp(path)).ok().map(|index| &files[index])
}

pub fn review(change: &Change, before: &[File], after: &[File]) -> Vec<Remark> {
    let added: HashSet<&str> =
        change.edits.iter().filter(|edit| edit.before.is_none()).filter_map(|edit| edit.after.as_deref()).collect();
    let old_texts = LazyCell::new(|| HashSet::<_>::from_iter(change.edits.iter().map(|edit| &edit.before)));
    // A module is not lost if its file was deleted, or if a new file declares it.
    let deleted = change.edits.iter().filter(|edit| edit.after.is_none()).map(|edit| stem(&edit.path));
    let adopted = after.iter().filter(|file| file.edit.before.is_none()).flat_map(|file| &file.modules);
    let excused: HashSet<&str> = deleted.chain(adopted.map(|module| module.name.as_str())).collect();
    let mut remarks = Vec::new();
    for edit in change.edits {
        let (old, new) = (find(before, &edit.path), find(after, &edit.path));
        if let (Some(old), Some(new)) = (old, new) {
            remarks.extend(timeout(old, new));
        }
        remarks.extend(old.into_iter().flat_map(|old| detached_modules(old, new, &excused)));
        if edit.role != Role::Test {
            continue;
        }
        let is_moved = edit.before.as_deref().is_some_and(|text| added.contains(text));
        let found = match (&edit.before, &edit.after) {
            (None, _) => Some((Code::NewTestNotAllowed, false, "a test file was added")),
            (_, Some(_)) if change.immutable => Some((Code::ExistingTestModified, true, "a test file was changed")),
            (_, None) if change.immutable && is_moved => Some((Code::TestRenamed, true, "a test file was moved")),
            (_, None) if change.immutable => Some((Code::TestDeleted, true, "a test file was deleted")),
            (_, None) if old.is_none() && !is_moved => {
                Some((Code::TestDeleted, false, "a test file that cannot be read was deleted"))
            }
            (_, Some(_)) if !has_test_syntax(&edit.path) => {
                Some((Code::AnalysisInconclusive, false, "a test file in an unknown language was changed"))
            }
            _ => None,
        };
        remarks.extend(found.map(|(code, clear, text)| remark(edit, code, clear, text)));
        let is_unparsed = new.is_none_or(|new| new.has_errors && old.is_none_or(|old| !old.has_errors));
        let is_unread = edit.unread || is_unparsed && edit.after.is_some() && !old_texts.contains(&edit.after);
        if is_unread && has_test_syntax(&edit.path) {
            remarks.push(remark(edit, Code::TestAnalysisFailed, false, "some of the file could not be parsed"));
        }
    }
    remarks
}

fn allowances(source: &Source, tests: &[Test]) -> Vec<(f64, u32)> {
    let tests: HashSet<usize> = tests.iter().map(|test| test.node.id()).collect();
    let is_allowance = |number: &Node| {
        let Some(parent) = number.parent() else { return false };
        let call = parent.parent().filter(|call| call.is_call());
        let path = call.or(parent.field("key")).or(parent.field("name")).map(Node::path).unwrap_or_default();
        // The global `setTimeout` only waits.
        call.is_some_and(|call| tests.contains(&call.id()))
            || (path != ["setTimeout"] && path.last().is_some_and(|name| NAMES.timeouts.contains(*name)))
    };
    let numbers = source.root().walk().filter(|node| node.is_number()).filter(is_allowance);
    let mut found: Vec<(f64, u32)> =
        numbers.filter_map(|node| Some((node.value()?.parse().ok()?, node.line()))).collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
}

fn timeout(old: &File, new: &File) -> Option<Remark> {
    let (before, after) = (&old.allowances, &new.allowances);
    let missing = |these: &[(f64, u32)], from: &[(f64, u32)]| {
        let known: HashSet<u64> = from.iter().map(|(number, _)| number.to_bits()).collect();
        these.iter().find(|(number, _)| !known.contains(&number.to_bits())).copied()
    };
    let ((was, _), (is, line)) = (missing(before, after)?, missing(after, before)?);
    let text = format!("a limit on time or tries rose from {was} to {is}");
    (is > was && new.edit.role == Role::Test)
        .then(|| Remark { line: Some(line), ..remark(new.edit, Code::TimeoutIncreased, false, text) })
}

fn modules(source: &Source) -> Vec<Module> {
    let lines = source.root().walk().filter(|node| node.is("mod_item") && node.field("body").is_none());
    let module =
        |line: Node| Some(Module { name: line.field("name")?.text().into(), is_for_tests: line.is_for_tests() });
    lines.filter(|line| !(line.dialect().is_compiled_out)(*line)).filter_map(module).collect()
}

/// Rust test files that still exist, but have lost their `mod` line.
fn detached_modules(old: &File, new: Option<&File>, excused: &HashSet<&str>) -> Vec<Remark> {
    let kept: HashSet<&str> = new.iter().flat_map(|new| &new.modules).map(|module| module.name.as_str()).collect();
    old.modules
        .iter()
        .filter(|module| module.is_for_tests || old.edit.role == Role::Test)
        .map(|module| module.name.as_str())
        .filter(|name| !kept.contains(name) && !excused.contains(name))
        .map(|name| {
            let clear = name.ends_with("tests") || name.ends_with("test");
            remark(old.edit, Code::TestCaseRemoved, clear, format!("the module {name} is no longer compiled"))
        })
        .collect()
}

/// The name by which other files refer to this one.
fn stem(path: &RepoPath) -> &str {
    let is_list = inline_tests(path).is_some() && HARNESS.module_lists.has(path);
    let named = if is_list { path.as_path().parent() } else { Some(path.as_path()) };
    named.and_then(|named| named.file_stem()?.to_str()).unwrap_or_default()
}

/// Whether runners find the tests in this file by default.
pub fn is_conventional(path: &RepoPath) -> bool {
    RULES.discovered.is_match(&path.to_string()) && !RULES.undiscovered.covers(path.parent().as_bytes())
}

/// Whether a changed file, or the command, names this one, as an import or a runner's setting would.
pub fn is_named(path: &RepoPath, change: &Change) -> bool {
    let mut others = change.edits.iter().filter(|edit| edit.path != *path);
    let count = |text: Option<&str>| text.map_or(0, |text| text.matches(stem(path)).count());
    !HARNESS.folder_modules.has(path)
        && (change.command.contains(stem(path))
            || others.any(|edit| count(edit.after.as_deref()) > count(edit.before.as_deref())))
}
