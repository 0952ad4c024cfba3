//! Finds the places where product code asks whether it is under test.

use std::collections::HashSet;
use std::sync::LazyLock;

use cdir_languages::rules::{Pattern, section};
use cdir_languages::syntax::{NAMES, Node};
use serde::Deserialize;

static SIGNS: LazyLock<Signs> = LazyLock::new(|| section("testDetection", include_str!("detection.yaml")));

/// The data file explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Signs {
    markers: HashSet<String>,
    modes: Question,
    runners: Question,
    test_files: Pattern,
    globals: HashSet<String>,
    stack: HashSet<String>,
    readers: HashSet<String>,
}

#[derive(Deserialize)]
struct Question {
    places: HashSet<String>,
    words: HashSet<String>,
}

/// A name, or the text of a string.
fn word(node: Node<'_>) -> Option<&str> {
    if node.is_string() { Some(node.unquoted()) } else { node.is_name().then(|| node.text()) }
}

/// What `node` asks, if it is such a question, in words that do not depend on its layout.
pub fn question(node: Node) -> Option<String> {
    (node.dialect().asks_if_tested)(node).or_else(|| asked(node))
}

fn asked(node: Node) -> Option<String> {
    let word = word(node)?;
    let parent = node.parent()?;
    // A list of such names, as a tool that runs tests has, asks nothing.
    if SIGNS.markers.contains(word)
        && !matches!(parent.kind(), "array" | "list" | "tuple" | "set" | "array_expression" | "literal_element")
    {
        return Some(format!("reads {word}"));
    }
    if node.is_name() {
        let is_asked = || {
            parent.parts().next().is_some_and(|first| first.is("typeof"))
                || matches!(parent.path()[..], ["global" | "globalThis", _])
        };
        return (SIGNS.globals.contains(word) && is_asked()).then(|| format!("looks for the runner's global {word}"));
    }
    let asks = |outer: &Node| outer.binary().is_some() || outer.is_call();
    let around = || node.ancestors().take(3).take_while(|outer| !outer.kind().ends_with("statement")).filter(asks);
    let questions = [("place of a mode", &SIGNS.modes), ("place of a runner", &SIGNS.runners)];
    for (label, question) in questions.into_iter().filter(|(_, question)| question.words.contains(word)) {
        let switched = parent.is("switch_case").then(|| parent.parent()?.parent()?.field("value")).flatten();
        let is_place = |node: &Node| self::word(*node).is_some_and(|word| question.places.contains(word));
        let place = around().take(1).chain(switched).find_map(|top| top.find_once(label, || top.walk().find(is_place)));
        if let Some(place) = place.and_then(self::word) {
            return Some(format!("looks for {word:?} in {place}"));
        }
    }
    if !word.contains("test") && !word.contains("Test") {
        return None;
    }
    if SIGNS.test_files.is_match(word)
        && around().any(|call| call.path().last().is_some_and(|name| SIGNS.readers.contains(*name)))
    {
        return Some(format!("reads the test file {word}"));
    }
    around().next()?;
    among_callers(node, word)
}

/// `word`, the text of the string `node`, names a test, and the function around it inspects the stack.
fn among_callers(node: Node, word: &str) -> Option<String> {
    let names_test = !word.contains(' ')
        && word
            .split(|c: char| !c.is_alphabetic())
            .any(|part| matches!(part, "test" | "tests" | "pytest") || part.starts_with("Test"));
    let function = node.ancestors().find(|outer| names_test && outer.is_function())?;
    let is_inspection = |name: &Node| {
        name.is_name()
            && SIGNS.stack.contains(name.text())
            && name.parent().is_some_and(|outer| {
                // Not a variable that happens to be called `stack`.
                outer.receiver().is_some() && (outer.first() != Some(*name) || outer.is("scoped_identifier"))
            })
    };
    function.find_once("inspection of the stack", || function.walk().find(is_inspection))?;
    Some(format!("looks for {word:?} among its callers"))
}

/// The branch that `question` decides does nothing but write messages.
pub fn only_logs(question: Node) -> bool {
    let condition = question.ancestors().chain([question]).find(|outer| outer.role() == Some("condition"));
    condition.and_then(Node::parent).is_some_and(|branch| {
        let is_message =
            |node: Node| node.is_call() && node.path().last().is_some_and(|name| NAMES.quiet.contains(*name));
        let mut rest = branch.walk_outside(|node| Some(node) == condition || is_message(node));
        rest.all(|node| !node.is_name() && !node.is_literal() && !node.kind().starts_with("return"))
    })
}
