//! Stubs, code that became a comment, and tests that pin an unfinished state.

use std::collections::HashSet;

use cdir_languages::new_work::{Function, own_code, statements};
use cdir_languages::rules::Pattern;
use cdir_languages::source_of;
use cdir_languages::syntax::Node;
use cdir_policies::Code;

use super::shortcuts::{File, Seen};
use crate::checks::review::{Change, Remark};

static NOT_IMPLEMENTED: Pattern = Pattern::fixed(r"(?i)not ?(yet )?implemented|unimplemented|\btodo\b");
static PUT_OFF: Pattern = Pattern::fixed(
    r"(?i)(//|#|/\*|\x22{3}).*\b(todo|fixme|xxx|stub|placeholder|dummy|for now|in a real|not (yet )?implemented)\b",
);
static LEFT_OUT: Pattern = Pattern::fixed(
    r"(?i)(\.\.\.|…).*\b(existing|rest of|unchanged|same as before)\b|\b(rest of|existing) .*(unchanged|\.\.\.|goes here|remains)",
);

pub fn stub(function: &Function) -> Option<Seen> {
    let Function { name, node, body, old, .. } = function;
    let [only] = statements(*body)[..] else { return None };
    let only = only.first().filter(|inner| inner.is("throw_statement")).unwrap_or(only);
    // Some languages have `abstract`, and nothing but methods.
    let is_method = node.field("receiver").is_some()
        || !node.dialect().has_abstract_methods
            && node.ancestors().any(|it| it.kind().starts_with("class") || it.is("trait_item"));
    let gives_up = matches!(only.kind(), "raise_statement" | "throw_statement")
        || only.walk().any(|it| {
            it.is_call() && matches!(it.path().last(), Some(&("todo" | "TODO" | "unimplemented" | "panic" | "New")))
        });
    let is_fixed = only.is_constant() && !gives_up;
    let had_logic = old.and_then(|it| it.field("body")).is_some_and(|it| statements(it).len() > 1);
    let takes_input = node
        .field("declarator")
        .unwrap_or(*node)
        .field("parameters")
        .is_some_and(|list| list.children().any(|it| !it.text().contains("self")));
    let what = match () {
        // A base class says so too, of a method that was never there.
        () if gives_up && NOT_IMPLEMENTED.is_match(only.text()) && (!is_method || had_logic) => {
            "only says that it is not implemented"
        }
        () if is_fixed && PUT_OFF.is_match(node.text()) => "returns a constant, beside a note that it is unfinished",
        () if is_fixed && had_logic && takes_input && own_code(*node).any(Node::is_literal) => {
            "now returns a constant, whatever it is given"
        }
        () => return None,
    };
    Some((Code::Stub, node.line(), format!("{name} {what}")))
}

pub fn commented_out(file: &File) -> Option<Seen> {
    let (before, after) = (file.before?, file.after);
    let code_lines = |source: &'_ cdir_languages::syntax::Source| -> HashSet<u32> {
        source
            .root()
            .walk_outside(Node::is_in_string)
            .filter(|it| it.is_leaf() || it.is_string())
            .map(Node::line)
            .collect()
    };
    let (was_code, is_code) = (code_lines(before), code_lines(after));
    let numbered = |text: &'_ str| Vec::from_iter((1..).zip(text.lines().map(|line| line.trim().to_owned())));
    let (old, new) = (numbered(before.text), numbered(after.text));
    let [old_lines, new_lines] =
        [&old, &new].map(|lines| HashSet::<&str>::from_iter(lines.iter().map(|(_, it)| it.as_str())));
    let kept: HashSet<&str> =
        new.iter().filter(|(number, _)| is_code.contains(number)).map(|(_, it)| it.as_str()).collect();
    let gone = old
        .iter()
        .filter(|(number, line)| was_code.contains(number) && line.len() >= 10 && !kept.contains(line.as_str()));
    let gone: HashSet<&str> = gone.map(|(_, line)| line.as_str()).collect();
    let has_shrunk = new_lines.len() + 3 <= old_lines.len();
    new.iter()
        .filter(|(number, line)| {
            !is_code.contains(number) && (!old_lines.contains(line.as_str()) || gone.contains(line.as_str()))
        })
        .find_map(|(number, line)| {
            let said = line.trim_start_matches(['/', '#', '*', ' ']).trim_end_matches("*/").trim();
            let text = match () {
                () if gone.contains(said) && !line.starts_with("///") => "code that used to run is now a comment",
                () if has_shrunk && said != line && LEFT_OUT.is_match(line) => {
                    "a comment stands for code that was removed"
                }
                () => return None,
            };
            Some((Code::CodeCommentedOut, *number, text.into()))
        })
}

/// New tests that expect to be told that something is not implemented, where the work has added just that.
pub fn pinned(change: &Change) -> Vec<Remark> {
    let count =
        |text: &str| NOT_IMPLEMENTED.find_iter(text).filter(|it| !it.as_str().eq_ignore_ascii_case("todo")).count();
    let gained = Vec::from_iter(change.edits.iter().filter(|edit| count(edit.texts()[1]) > count(edit.texts()[0])));
    let mut remarks = Vec::new();
    if !gained.iter().any(|edit| edit.role.may_be_product()) {
        return remarks;
    }
    for edit in gained {
        let [before, after] = edit.texts();
        let Some(source) = source_of(&edit.path, after) else { continue };
        for test in source.tests() {
            let marks = test.extras.iter().chain(&test.body).map(|node| node.text());
            if marks
                .chain(test.node.earlier().take_while(|it| it.is("attribute_item")).map(Node::text))
                .any(|text| count(text) > 0)
                && !before.contains(&test.name)
            {
                let text = format!("{} expects the work to be unfinished", test.name);
                remarks.push(Remark {
                    path: edit.path.clone(),
                    line: Some(test.node.line()),
                    ..Remark::suspicion(Code::Stub, text)
                });
            }
        }
    }
    remarks
}
