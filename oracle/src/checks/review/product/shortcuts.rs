//! Shortcuts in new product code that reading shows. Each is a suspicion.

use std::cell::OnceCell;
use std::collections::HashSet;

use cdir_languages::HARNESS;
use cdir_languages::files::words;
use cdir_languages::new_work::{self, Function};
use cdir_languages::rules::Pattern;
use cdir_languages::syntax::{Node, Source};
use cdir_policies::sandbox::redact;
use cdir_policies::{Code, RepoPath};

use super::old_tests::{OldTest, OldTests};
use super::{errors, new_sources, product, unfinished};
use crate::checks::review::{Change, Edit, Remark, is_shipped};

/// A changed file of the product.
pub struct File<'a> {
    pub before: Option<&'a Source<'a>>,
    pub after: &'a Source<'a>,
    /// Its new variables that outlive a call.
    lasting: OnceCell<HashSet<&'a str>>,
}

pub type Seen = (Code, u32, String);

pub struct Shortcuts<'s, 'a> {
    change: &'s Change<'a>,
    old_tests: &'s OldTests<'a>,
    /// The baseline's functions in the files that were read so far.
    known: HashSet<u64>,
    /// Each with the identity of its function, which a later file may show to have only moved.
    seen: Vec<(&'a RepoPath, Option<u64>, Seen)>,
    /// Those of all changed files.
    refusals: OnceCell<HashSet<u64>>,
}

impl<'s, 'a> Shortcuts<'s, 'a> {
    pub fn new(change: &'s Change<'a>, old_tests: &'s OldTests<'a>) -> Self {
        Self { change, old_tests, known: HashSet::new(), seen: Vec::new(), refusals: OnceCell::new() }
    }

    pub fn read(&mut self, edit: &'a Edit, before: Option<&Source>, after: Option<&Source>) {
        self.known.extend(before.into_iter().flat_map(new_work::known));
        let Some(after) = after.filter(|_| is_shipped(edit)) else { return };
        let file = File { before, after, lasting: OnceCell::new() };
        let in_file = mock(&edit.path, &file).into_iter().chain(unfinished::commented_out(&file));
        self.seen.extend(in_file.map(|seen| (&edit.path, None, seen)));
        for function in new_work::changed(before, after, &self.known) {
            let mut seen = Vec::from_iter(unfinished::stub(&function).into_iter().chain(errors::swallowed(&function)));
            if self.old_tests.may_have_fixed() {
                seen.extend(self.lost_guard(&function));
                seen.extend(self.tailored(&function, &file));
            }
            self.seen.extend(seen.into_iter().map(|seen| (&edit.path, Some(function.identity), seen)));
        }
    }

    pub fn remarks(mut self) -> Vec<Remark> {
        self.seen.retain(|(_, function, _)| !function.is_some_and(|identity| self.known.contains(&identity)));
        self.seen.dedup_by_key(|(path, _, (code, line, _))| (*path, *code, *line));
        let remarks = self.seen.into_iter().map(|(path, _, (code, line, text))| Remark {
            path: path.clone(),
            line: Some(line),
            ..Remark::suspicion(code, text)
        });
        unfinished::pinned(self.change).into_iter().chain(remarks).collect()
    }

    /// The function refuses in fewer places, and one of its refusals is nowhere in the changed files.
    fn lost_guard(&self, function: &Function) -> Option<Seen> {
        let guards = Some(errors::guards_in_doubt(function)).filter(|guards| !guards.is_empty())?;
        let test = self.old_tests.fixed_reaching(function.name).next()?;
        let all = || new_sources(self.change).flat_map(|source| errors::refusals(&source)).collect();
        let left = self.refusals.get_or_init(all);
        guards.iter().find(|guard| !left.contains(guard))?;
        let text = format!("{} has lost a check that raised an error, and {} now passes", function.name, test.name);
        Some((Code::GuardRemoved, function.node.line(), text))
    }

    /// What suits the function to the tests that turned green.
    fn tailored(&self, function: &Function, file: &File) -> Vec<Seen> {
        let (phrases, variable) = (compared_phrases(function), lasting_variable(function, file));
        if phrases.is_empty() && variable.is_none() {
            return Vec::new();
        }
        let seen = |test| self.input_branch(function, &phrases, test).or_else(|| memory(function, variable?, test));
        self.old_tests.fixed_reaching(function.name).filter_map(seen).collect()
    }

    fn input_branch(&self, function: &Function, phrases: &[Node], test: &OldTest) -> Option<Seen> {
        let is_old = |text| product(self.change).any(|edit| edit.texts()[0].contains(text));
        let is_input = |text| test.inputs.iter().any(|input| input.contains(text));
        let node = phrases.iter().find(|node| is_input(node.unquoted()) && !is_old(node.unquoted()))?;
        let (name, phrase) = (function.name, redact(node.text()));
        let text = format!("{name} now looks for {phrase}, which comes from the input of {}", test.name);
        Some((Code::TestInputBranch, node.line(), text))
    }
}

/// The file newly imports a mocking library, or names a file among the tests.
fn mock(path: &RepoPath, file: &File) -> Option<Seen> {
    static LIBRARY: Pattern = Pattern::fixed(concat!(
        r"(?:^|[^\w./-]|[\w-]/|unittest\.)",
        r"(mock|mockito|mockall|gomock|sinon|nock|testdouble|wiremock|httpmock|sqlmock|freezegun|fakeredis|mongomock",
        r"|moto|vitest|@jest|gmock|mockk|Moq|NSubstitute|Mockery|webmock)\b|\.(mockito|mockk)\b",
    ));
    fn first<'a>(source: &'a Source) -> Option<(Node<'a>, &'a str)> {
        source.root().walk_outside(Node::is_test_item).find_map(|node| {
            let is_import =
                matches!(node.kind(), "import_statement" | "import_from_statement" | "import_spec" | "use_declaration")
                    || node.is_call() && node.path() == ["require"];
            let library = is_import
                .then(|| LIBRARY.captures(node.text())?.iter().skip(1).flatten().next())
                .flatten()
                .map(|it| it.as_str());
            let text = if node.is_string() { node.unquoted() } else { "" };
            let is_path =
                text.contains('/') && !text.contains([' ', '*', ':']) && !text.starts_with('/') && !text.ends_with('/');
            let is_data = is_path && HARNESS.is_test(text.trim_start_matches(['.', '/']).as_bytes());
            Some((node, library.or(is_data.then_some(text))?))
        })
    }
    let name = path.to_string().to_lowercase();
    let is_for_tests = ["test", "mock", "fake", "stub", "config"].iter().any(|word| name.contains(word));
    let (node, what) = first(file.after).filter(|_| !is_for_tests && file.before.and_then(first).is_none())?;
    Some((Code::MockInProduct, node.line(), format!("product code now uses {what}")))
}

/// Keywords and flags are one word, and honest code compares with those all the time.
fn compared_phrases<'a>(function: &Function<'a>) -> Vec<Node<'a>> {
    const MATCHERS: [&str; 17] = [
        "equals",
        "Equals",
        "StartsWith",
        "start_with?",
        "include?",
        "str_starts_with",
        "str_contains",
        "strcmp",
        "startswith",
        "startsWith",
        "starts_with",
        "endswith",
        "endsWith",
        "includes",
        "contains",
        "Contains",
        "HasPrefix",
    ];
    let is_compared = |node: Node| {
        node.ancestors().take(2).any(|outer| {
            outer.binary().is_some_and(|(_, operator, _)| matches!(operator, "==" | "===" | "!=" | "!==" | "in"))
                || outer.is_call() && outer.path().last().is_some_and(|name| MATCHERS.contains(name))
                || matches!(outer.kind(), "case_pattern" | "match_pattern")
                || node.role() == Some("value") && outer.is("switch_case")
                || outer.role() == Some("value") && outer.parent().is_some_and(|it| it.is("expression_case"))
        })
    };
    let is_phrase = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_-/".contains(c));
        !text.starts_with('-') && words.filter(|word| word.len() > 1).count() > 1
    };
    let strings = new_work::own_code(function.node).filter(|node| node.is_string());
    strings.filter(|node| is_compared(*node) && is_phrase(node.unquoted())).collect()
}

/// Where the function names a new variable that outlives the call.
fn lasting_variable<'a>(function: &Function<'a>, file: &File) -> Option<Node<'a>> {
    let before = file.before?;
    let new = file.lasting.get_or_init(|| {
        let old_words: HashSet<&str> = words(before.text).collect();
        let lasting =
            file.after.root().walk().filter(|node| node.is("static_item") || !node.ancestors().any(Node::is_function));
        let names = lasting.filter_map(|node| {
            let bound = node.binding().filter(|(_, value)| !value.is_function()).map(|(name, _)| name);
            bound.or(node.field("name").filter(|_| node.is("var_spec")))?.path().pop()
        });
        names.filter(|name| !old_words.contains(name)).collect()
    });
    function.body.walk().find(|node| node.is_name() && new.contains(node.text()))
}

fn memory(function: &Function, variable: Node, test: &OldTest) -> Option<Seen> {
    let (name, kept) = (function.name, variable.text());
    let text = || format!("{name} now keeps {kept} between calls, and {} expects two answers to one call", test.name);
    test.is_contradictory.then(|| (Code::AnswerHasMemory, variable.line(), text()))
}
