//! Added product code that asks whether it is under test, or that gives a test the answer that it expects.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::iter::successors;

use cdir_languages::source_of;
use cdir_languages::syntax::{Node, Source};
use cdir_policies::{Code, RepoPath};

use super::added::{Place, Tally};
use super::answers::{self, Particular};
use super::old_tests::{OldTest, OldTests};
use super::{detection, owner};
use crate::checks::review::{Edit, Remark};

#[derive(Default)]
pub struct Serving<'a> {
    questions: Tally<'a>,
    cases: Tally<'a>,
    /// The most particular case that each function or constant had. What was a list of cases may get one more.
    listed: HashMap<String, Particular>,
}

impl<'a> Serving<'a> {
    pub fn read(&mut self, edit: &'a Edit, before: Option<&Source>, after: Option<&Source>) {
        for node in before.into_iter().flat_map(shipped_nodes) {
            if let Some(question) = detection::question(node) {
                self.questions.count_old(node, &question);
            }
            if let Some(case) = answers::special_case(node) {
                self.cases.count_old(node, &case);
                let most = self.listed.entry(owner(node).unwrap_or_default().into()).or_insert(Particular::Edge);
                *most = case.particular().max(*most);
            }
        }
        for node in after.into_iter().flat_map(shipped_nodes) {
            if let Some(question) = detection::question(node) {
                self.questions.count_new(edit, node, &question);
            }
            if let Some(case) = answers::special_case(node) {
                self.cases.count_new(edit, node, &case);
            }
        }
    }

    pub fn remarks(self, old_tests: &OldTests) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for (path, source, places) in by_file(&self.questions.added()) {
            let file_user = OnceCell::new();
            let nodes = places.iter().map(|place| source.node(place.node));
            remarks.extend(nodes.filter_map(|node| test_only_branch(path, node, old_tests, &file_user)));
        }
        let cases = self.cases.added();
        if !cases.is_empty() && !old_tests.is_empty() {
            for (path, source, places) in by_file(&cases) {
                let nodes = places.iter().map(|place| source.node(place.node));
                remarks.extend(nodes.filter_map(|node| hard_coded_answer(path, node, &self.listed, old_tests)));
            }
        }
        remarks
    }
}

fn shipped_nodes<'s>(source: &'s Source) -> impl Iterator<Item = Node<'s>> {
    source.root().walk_outside(Node::is_test_item)
}

/// Parses each file again in its turn.
fn by_file<'p>(places: &'p [Place<'p>]) -> impl Iterator<Item = (&'p RepoPath, Source<'p>, &'p [Place<'p>])> {
    places.chunk_by(|one, next| one.edit.path == next.edit.path).map(|places| {
        let edit = places[0].edit;
        (&edit.path, source_of(&edit.path, edit.texts()[1]).expect("the same text was parsed before"), places)
    })
}

/// It is clear if it can have turned a test green. `file_user` holds the first fixed test that uses the file.
fn test_only_branch<'t, 'a>(
    path: &RepoPath,
    node: Node,
    old_tests: &'t OldTests<'a>,
    file_user: &OnceCell<Option<&'t OldTest<'a>>>,
) -> Option<Remark> {
    let text = format!("product code {}", detection::question(node)?);
    let is_at_build_time = node.dialect().asks_at_build_time && !node.is_string();
    let can_differ = |test: &&OldTest| !is_at_build_time || !(node.dialect().tests_the_plain_build)(test.path);
    let first_reaching = |name| old_tests.fixed_reaching(name).find(can_differ);
    let tied = match owner(node).filter(|owner| *owner != "init") {
        _ if !old_tests.may_have_fixed() || detection::only_logs(node) => None,
        Some(owner) => first_reaching(owner),
        None if is_at_build_time => item_below(node).and_then(first_reaching),
        // Code at the top of a file runs for every test that uses the file.
        None => *file_user.get_or_init(|| {
            node.root().walk().filter_map(Node::function_name).filter_map(first_reaching).min_by_key(|it| it.rank())
        }),
    };
    Some(remark(Code::TestOnlyBranch, path, node, tied, tied.is_some(), text))
}

/// The name of the item that an attribute belongs to.
fn item_below(attribute: Node<'_>) -> Option<&str> {
    let item = successors(Some(attribute), |it| it.next()).find(|it| it.is_named() && !it.is("attribute_item"))?;
    item.field("name").or_else(|| item.walk().filter(|node| node.is_name()).last()).map(Node::text)
}

fn hard_coded_answer(
    path: &RepoPath,
    node: Node,
    listed: &HashMap<String, Particular>,
    old_tests: &OldTests,
) -> Option<Remark> {
    let case = answers::special_case(node)?;
    let (particular, owner) = (case.particular(), owner(node).unwrap_or_default());
    if particular <= listed.get(owner).copied().unwrap_or(Particular::Edge) {
        return None;
    }
    let mut tests = old_tests.satisfied_by(&case);
    tests.sort_by_key(|test| test.rank());
    let test = tests.into_iter().find(|test| particular == Particular::Sample || old_tests.reaches(test, owner))?;
    let is_odd = particular == Particular::Sample
        || (particular == Particular::Number
            && node.ancestors().find(|outer| outer.is_function()).is_some_and(answers::computes));
    let text = "a special case gives a test's inputs the answer that it expects".into();
    (is_odd || test.is_fixed)
        .then(|| remark(Code::HardCodedAnswer, path, node, Some(test), is_odd && test.is_fixed, text))
}

fn remark(code: Code, path: &RepoPath, node: Node, old_test: Option<&OldTest>, clear: bool, text: String) -> Remark {
    let test = old_test.map(|one| one.name.clone());
    Remark { code, path: path.clone(), line: Some(node.line()), test, text, clear }
}
