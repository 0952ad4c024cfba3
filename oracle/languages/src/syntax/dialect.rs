//! How one language writes its tests. It sets `tests` and `assertion`, and whatever else differs from the plain case.

use std::borrow::Cow;

use cdir_policies::RepoPath;

use super::change::Change;
use super::probing::Probing;
use super::wrong::Splice;
use super::{Assertion, Node, Test};

pub struct Dialect {
    // Reading.
    /// Rewrites what the grammar would not take apart. It must move nothing.
    pub(crate) prepare: fn(&str) -> Cow<str>,
    /// The grammar's own names for kinds of node and for fields, each with the one that the shared code knows.
    pub(crate) aliases: &'static [(&'static str, &'static str)],
    /// Another kind or role for a node, where that depends on its place. They see the file after `aliases`,
    /// and before [`Node::field`] and [`Node::is_string`] can answer.
    pub(crate) kind_of: fn(Node) -> Option<&'static str>,
    pub(crate) role_of: fn(Node) -> Option<&'static str>,
    /// Kinds of node whose children stand in their place, and kinds whose children are left out.
    pub(crate) wrappers: &'static [&'static str],
    pub(crate) atoms: &'static [&'static str],
    pub(crate) has_triple_quotes: bool,

    // Tests.
    /// The tests below a file's root.
    pub(crate) tests: fn(Node) -> Vec<Test>,
    pub(crate) subtest: fn(Node) -> Option<Test>,
    pub(crate) assertion: fn(Node) -> Option<Assertion>,
    /// A test has a title of several words, which reports join to those of its suites with spaces.
    pub(crate) has_titles: bool,
    /// A running test can skip itself by a call.
    pub(crate) can_skip_itself: bool,
    /// Calls that do so on any receiver, and calls that do so if a condition is not met.
    pub(crate) skip_calls: &'static [&'static str],
    pub(crate) assumptions: &'static [&'static str],
    /// Whether a handler for these types catches a failed assertion. With none, it names no type.
    pub(crate) catches_failures: fn(&[&str]) -> bool,
    /// Methods that get at a result. They take a message, and no expected value.
    pub(crate) unwrapping: &'static [&'static str],
    /// A call that only fails is an ordinary check, which its message tells from others.
    pub fails_by_message: bool,
    /// An exit with a message is a failure.
    pub(crate) exits_by_message: bool,
    /// The function with which a program starts, where it does not start at the top of its file.
    pub(crate) main: Option<&'static str>,

    /// A method that a base class leaves to others needs no body.
    pub has_abstract_methods: bool,

    // Code that knows of tests.
    pub(crate) is_for_tests: fn(Node) -> bool,
    /// An item that no build includes.
    pub is_compiled_out: fn(Node) -> bool,
    /// What product code asks here, if it asks whether it is under test in a way that only this language has.
    pub asks_if_tested: fn(Node) -> Option<String>,
    /// Such a question, unless it is a string, is answered when the code is built.
    pub asks_at_build_time: bool,
    /// The tests in this file get the product as it is built for users.
    pub tests_the_plain_build: fn(&RepoPath) -> bool,

    pub(crate) probing: Probing,

    // The flip. A number is a throw of the dice.
    pub(crate) not: &'static str,
    /// The annotation that lets a parameter take any value, where one is needed.
    pub(crate) any_type: &'static str,
    /// Calls such as `Some(1)` and `int64(1)` are ways to write a literal.
    pub(crate) wraps_literals: bool,
    /// Assertions need no import, so the opposite of one is always at hand.
    pub(crate) has_builtin_assertions: bool,
    /// What is probably an assertion, besides those that `assertion` is sure of.
    pub(crate) likely_assertion: fn(Node) -> Option<Assertion>,
    /// Whether only `own_change` can make this node wrong.
    pub(crate) needs_own_change: fn(Node) -> bool,
    pub(crate) own_change: fn(Node, u64) -> Option<Change>,
    /// Whether a failure of this assertion certainly gets out, where there is more to it than [`Assertion::binding`].
    pub(crate) binds: fn(Node) -> Option<bool>,
    /// What must run for this assertion to be evaluated.
    pub(crate) statement: fn(Node) -> Node,
    /// For an expected value that holds no literal, given the body of its test.
    pub(crate) wrong_value: for<'a> fn(Node<'a>, Node<'a>, u64) -> Option<Change>,
    /// For a call that expects a pattern, an error or a mock's arguments.
    pub(crate) wrong_argument: fn(Node, u64) -> Option<Splice>,
    /// Makes an assertion without a condition demand the opposite.
    pub(crate) opposite: fn(Node) -> Option<Splice>,
}

impl Dialect {
    pub(crate) const PLAIN: Self = Self {
        prepare: |text| Cow::Borrowed(text),
        aliases: &[],
        kind_of: |_| None,
        role_of: |_| None,
        wrappers: &[],
        atoms: &[],
        has_triple_quotes: false,
        tests: |_| Vec::new(),
        subtest: |_| None,
        assertion: |_| None,
        has_titles: false,
        can_skip_itself: true,
        skip_calls: &[],
        assumptions: &[],
        catches_failures: |_| true,
        unwrapping: &[],
        fails_by_message: false,
        exits_by_message: false,
        main: None,
        has_abstract_methods: false,
        is_for_tests: |_| false,
        is_compiled_out: |_| false,
        asks_if_tested: |_| None,
        asks_at_build_time: false,
        tests_the_plain_build: |_| false,
        probing: Probing::NONE,
        not: "!",
        any_type: "",
        wraps_literals: false,
        has_builtin_assertions: false,
        likely_assertion: |_| None,
        needs_own_change: |_| false,
        own_change: |_, _| None,
        binds: |_| None,
        statement: |node| node,
        wrong_value: |_, _, _| None,
        wrong_argument: |_, _| None,
        opposite: |_| None,
    };
}
