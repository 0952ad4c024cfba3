//! Parses source files, and finds the tests in them.

mod assertion;
mod chains;
mod change;
mod flip;
pub mod flow;
mod go;
mod guard;
mod javascript;
mod language;
mod meaning;
mod names;
mod python;
mod rust;
mod script;
mod source;
#[cfg(test)]
mod tests;
mod wrong;

pub use assertion::{Assertion, Strength};
pub use flip::{Flip, flips_of};
pub use language::Language;
pub use names::NAMES;
pub use script::last_flip;
pub use source::{Node, Source};

/// A test, with its place in the syntax tree.
pub struct Test<'a> {
    pub name: String,
    pub node: Node<'a>,
    /// Missing where the test's function is defined elsewhere.
    pub body: Option<Node<'a>>,
    /// Decorators, attributes and tables of cases, which lie outside the body.
    pub extras: Vec<Node<'a>>,
    /// Its own, and those of its suites and its file.
    pub marks: Vec<Mark>,
    /// Something unknown wraps the body, and might not run it or might swallow its failure.
    pub wrapped: bool,
}

/// Something that changes whether a test runs, or what makes it pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub effect: Effect,
    /// As a remark names it.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Focuses,
    /// It passes if it panics, which is also how Rust asserts a panic.
    ExpectsPanic,
    /// Skipped only on a platform, or under a tool, that cdir does not run on.
    SkipsElsewhere,
    MaySkip,
    /// Skipped, or allowed to fail.
    Skips,
}

impl Source<'_> {
    /// Go's subtests with a fixed title, which [`Self::tests`] counts as part of their function.
    pub fn subtests(&self) -> Vec<Test<'_>> {
        if self.language == Language::Go { self.root().walk().filter_map(go::subtest).collect() } else { Vec::new() }
    }

    pub fn tests(&self) -> Vec<Test<'_>> {
        let mut tests = match self.language {
            Language::Python => python::tests(self.root()),
            Language::Rust => rust::tests(self.root()),
            Language::Go => go::tests(self.root()),
            Language::JavaScript | Language::TypeScript | Language::Tsx => javascript::tests(self.root()),
        };
        for test in &mut tests {
            test.marks.extend(test.body.into_iter().flat_map(flow::skips));
        }
        tests
    }
}

impl<'a> Node<'a> {
    pub fn assertion(self) -> Option<Assertion<'a>> {
        match self.language() {
            Language::Python => python::assertion(self),
            Language::Rust => rust::assertion(self),
            Language::Go => go::assertion(self),
            Language::JavaScript | Language::TypeScript | Language::Tsx => javascript::assertion(self),
        }
    }
}
