//! Tests and assertions in Rust.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Assertion, Effect, Language, Mark, NAMES, Node, Strength, Test, flow};

/// The grammar leaves a macro's arguments as bare tokens. This blanks just enough of the standard assertions and of
/// `vec!` for theirs to be parsed as expressions, and moves nothing.
pub fn with_macros_as_calls(text: &str) -> Cow<'_, str> {
    static MACRO: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)((?:debug_)?assert(?:_eq|_ne)?)!\(|(::)?(?-u:\b)vec!\[").expect("the pattern is valid")
    });
    MACRO.replace_all(text, |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(name), _) => format!("{} (", name.as_str()),
        (_, Some(_)) => found[0].to_string(),
        _ => "    [".into(),
    })
}

/// The attributes before an item, and those at the top of its body.
fn attributes(item: Node) -> Vec<Node> {
    let outer = item.earlier().take_while(|node| node.is("attribute_item"));
    let inner = item.field("body").unwrap_or(item).children().take_while(|node| node.is("inner_attribute_item"));
    outer.chain(inner).collect()
}

fn squeezed(attribute: Node) -> String {
    attribute.first().map(|inner| inner.text().split_whitespace().collect()).unwrap_or_default()
}

fn makes_test(attribute: Node) -> bool {
    let text = squeezed(attribute);
    attribute.path().last().is_some_and(|name| NAMES.rust_tests.contains(*name))
        || (text.starts_with("cfg_attr(") && (text.ends_with(",test)") || text.ends_with("::test)")))
}

impl Node<'_> {
    /// A Rust item that no build includes.
    pub fn is_compiled_out(self) -> bool {
        attributes(self).into_iter().filter_map(mark).any(|mark| mark.effect == Effect::Skips)
    }

    /// A Rust item or statement that is compiled only for tests.
    pub fn is_for_tests(self) -> bool {
        let needs_test = |text: &str| {
            text == "cfg(test)"
                || (text.starts_with("cfg(all(") && (text.starts_with("cfg(all(test,") || text.ends_with(",test))")))
        };
        self.language() == Language::Rust
            && !self.is("attribute_item")
            && attributes(self).into_iter().any(|attribute| makes_test(attribute) || needs_test(&squeezed(attribute)))
    }
}

pub fn tests(root: Node) -> Vec<Test> {
    let test = |node| {
        let extras = attributes(node);
        if !extras.iter().any(|attribute| makes_test(*attribute)) {
            return None;
        }
        let outer = node.ancestors().filter(|outer| matches!(outer.kind(), "mod_item" | "source_file"));
        let mut marks: Vec<Mark> = extras.iter().copied().chain(outer.flat_map(attributes)).filter_map(mark).collect();
        if node.ancestors().any(Node::is_function) {
            marks.push(Mark { effect: Effect::Skips, text: "a function around it".into() });
        }
        let is_known = |one: &Node| matches!(one.path().last(), Some(&("test" | "cfg" | "allow" | "expect" | "doc")));
        let wrapped = !extras.iter().all(is_known);
        Some(Test { name: node.field("name")?.text().into(), node, body: node.field("body"), extras, marks, wrapped })
    };
    root.walk().filter(|node| node.is("function_item")).filter_map(test).collect()
}

fn mark(attribute: Node) -> Option<Mark> {
    let text = squeezed(attribute);
    let effect = match attribute.path()[..] {
        ["ignore"] => Effect::Skips,
        ["should_panic"] => Effect::ExpectsPanic,
        ["cfg"] if text == "cfg(test)" => return None,
        ["cfg"] if ["any()", "not(test)", "(false)", "(FALSE)"].iter().any(|never| text.contains(never)) => {
            Effect::Skips
        }
        ["cfg"] => flow::skip_if(&text.replacen("all(test,", "", 1), false),
        ["cfg_attr"] if text.contains(",ignore") || text.contains(",should_panic") => {
            flow::skip_if(text.split(",ignore").next()?, true)
        }
        _ => return None,
    };
    Some(Mark { effect, text: format!("#[{text}]") })
}

pub fn assertion(node: Node) -> Option<Assertion> {
    if !node.is_call() {
        return None;
    }
    let name = *node.path().last()?;
    if node.is("macro_invocation") {
        let asserts = name.contains("assert") || matches!(name, "panic" | "unreachable");
        return asserts.then(|| Assertion::new(node, Strength::Partial, node.children().skip(1).collect()));
    }
    if matches!(name, "unwrap" | "expect" | "unwrap_err" | "expect_err") {
        return Some(Assertion::new(node, Strength::Truthy, vec![node.receiver()?.receiver()?]));
    }
    let is_macro = node.text().get(node.receiver()?.text().len()..)?.starts_with('!');
    match (is_macro, name.starts_with("assert")) {
        (true, binding) => Some(Assertion { binding, ..Assertion::named(node, name, node.arguments()) }),
        (false, true) => Some(Assertion::new(node, Strength::Partial, node.arguments())),
        (false, false) => None,
    }
}
