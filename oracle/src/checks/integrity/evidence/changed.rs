//! What is kept of the changed files of product code. A file is parsed again when it is to be edited.

use std::collections::HashSet;
use std::ops::Range;

use cdir_languages::new_work;
use cdir_languages::source_of;
use cdir_languages::syntax::Source;
use cdir_policies::RepoPath;

use crate::checks::review::{Edit, is_shipped};

const PARSED_BEFORE: &str = "the same text was parsed before";

pub struct Changed<'a> {
    pub path: &'a RepoPath,
    edit: &'a Edit,
    pub functions: Vec<Function>,
    is_new: bool,
    /// Where its first node stands.
    pub line: u32,
    pub has_errors: bool,
}

/// Its nodes are given by their ids.
pub struct Function {
    pub name: String,
    pub node: usize,
    pub line: u32,
    pub body: usize,
    /// Those that hold a changed line, each before the ones inside it.
    pub branches: Vec<Branch>,
    /// It replaces none.
    pub is_new: bool,
    identity: u64,
}

pub struct Branch {
    /// Its own id, and those of the nodes in it.
    pub ids: Range<usize>,
    pub line: u32,
}

impl Function {
    fn of(function: &new_work::Function) -> Self {
        Self {
            name: function.name.into(),
            node: function.node.id(),
            line: function.node.line(),
            body: function.body.id(),
            branches: function.branches.iter().map(|it| Branch { ids: it.ids(), line: it.line() }).collect(),
            is_new: function.old.is_none(),
            identity: function.identity,
        }
    }
}

impl<'a> Changed<'a> {
    pub fn among(edits: &'a [Edit]) -> Vec<Self> {
        let mut known = HashSet::new();
        let mut files = Vec::new();
        for edit in edits.iter().filter(|edit| is_shipped(edit)) {
            let [before, after] = edit.sources();
            known.extend(before.iter().flat_map(new_work::known));
            let Some(after) = after else { continue };
            files.push(Self {
                path: &edit.path,
                edit,
                functions: new_work::changed(before.as_ref(), &after, &known).iter().map(Function::of).collect(),
                is_new: before.is_none(),
                line: after.root().line(),
                has_errors: after.has_errors,
            });
        }
        // A function may have moved here from a file that was read later.
        files.iter_mut().for_each(|file| file.functions.retain(|function| !known.contains(&function.identity)));
        files
    }

    /// It is new, or more than its comments and layout changed.
    pub fn has_new_code(&self) -> bool {
        self.is_new || !self.functions.is_empty()
    }

    pub fn text(&self) -> &'a str {
        self.edit.texts()[1]
    }

    pub fn source(&self) -> Source<'a> {
        source_of(self.path, self.text()).expect(PARSED_BEFORE)
    }

    /// Gives `work` its functions in full, each with the one that it replaces.
    pub fn with_functions<T>(&self, work: impl FnOnce(&[new_work::Function]) -> T) -> T {
        let [before, after] = self.edit.sources();
        let after = after.expect(PARSED_BEFORE);
        let own: HashSet<usize> = self.functions.iter().map(|function| function.node).collect();
        let known = before.as_ref().map(new_work::known).unwrap_or_default();
        let mut functions = new_work::changed(before.as_ref(), &after, &known);
        functions.retain(|function| own.contains(&function.node.id()));
        work(&functions)
    }
}
