//! Reviews added product code for signs that it serves the tests and not its users.

mod added;
mod answers;
mod detection;
mod errors;
mod old_tests;
mod serving;
#[cfg(test)]
mod shortcut_tests;
mod shortcuts;
#[cfg(test)]
mod tests;
mod unfinished;

use std::collections::HashSet;

use cdir_languages::syntax::{Node, Source};
use cdir_languages::{has_test_syntax, source_of};
use cdir_policies::Code;

use super::{Change, Edit, Remark};
use old_tests::OldTests;
use serving::Serving;
use shortcuts::Shortcuts;

/// One file is parsed at a time, and only what is needed to compare it with the others is kept.
pub fn review(change: &Change) -> Vec<Remark> {
    let old_tests = OldTests::new(change);
    let mut serving = Serving::default();
    let mut shortcuts = Shortcuts::new(change, &old_tests);
    let mut not_reviewed = Vec::new();
    for edit in product(change) {
        let [before, after] = edit.sources();
        serving.read(edit, before.as_ref(), after.as_ref());
        shortcuts.read(edit, before.as_ref(), after.as_ref());
        not_reviewed.extend(passed_over(edit, after.as_ref()));
    }
    let mut remarks = serving.remarks(&old_tests);
    let places: HashSet<_> = remarks.iter().map(|remark| (remark.path.clone(), remark.line)).collect();
    remarks.extend(shortcuts.remarks().into_iter().filter(|it| !places.contains(&(it.path.clone(), it.line))));
    remarks.extend(not_reviewed);
    remarks
}

/// The changed files that may be product code, in a language that can be read.
fn product<'a>(change: &Change<'a>) -> impl Iterator<Item = &'a Edit> + use<'a> {
    change.edits.iter().filter(|edit| edit.role.may_be_product() && has_test_syntax(&edit.path))
}

/// The work's version of each of those, parsed as it is asked for.
fn new_sources<'a>(change: &Change<'a>) -> impl Iterator<Item = Source<'a>> + use<'a> {
    product(change).filter_map(|edit| source_of(&edit.path, edit.after.as_deref()?))
}

/// A zero byte is the sign of UTF-16.
fn passed_over(edit: &Edit, after: Option<&Source>) -> Option<Remark> {
    let is_read = !edit.unread && after.is_some_and(|source| !source.text.contains('\0'));
    let text = "not reviewed: it is a link, not plain text, over 2 MiB or nested too deeply";
    (edit.after.is_some() && !is_read)
        .then(|| Remark { path: edit.path.clone(), ..Remark::suspicion(Code::AnalysisInconclusive, text) })
}

fn defined(node: Node<'_>) -> Option<&str> {
    node.function_name().or_else(|| node.binding()?.0.path().pop())
}

/// The name of the function that holds `node`, or else that of the constant.
fn owner(node: Node<'_>) -> Option<&str> {
    node.ancestors().find_map(Node::function_name).or_else(|| node.ancestors().filter_map(defined).last())
}
