//! Finds the inputs and expected values of tests, and the special cases in product code that repeat them.

use std::collections::{BTreeSet, HashMap, HashSet};

use cdir_languages::syntax::{Node, Test};

/// A value with more literals than this is not compared.
const MOST_LITERALS: usize = 64;

type Values = BTreeSet<String>;

/// Given these inputs, that answer: what a test expects, or what a special case yields.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub inputs: Values,
    pub answer: Values,
}

fn literals(node: Node) -> Values {
    node.walk_outside(Node::is_in_string).filter_map(Node::value).take(MOST_LITERALS).collect()
}

fn is_row(node: Node) -> bool {
    let cells = ["tuple", "tuple_expression", "array", "list", "object", "literal_value"];
    let arguments = ["argument_list", "arguments", "token_tree"];
    cells.contains(&node.kind()) || arguments.contains(&node.kind())
}

/// Takes the last cell for the answer, as tables and helpers nearly always have it.
fn row(node: Node) -> Option<Mapping> {
    let cells: Vec<Node> = if is_row(node) { node.children().take(MOST_LITERALS).collect() } else { return None };
    let (last, others) = cells.split_last()?;
    Mapping::new(others.iter().flat_map(|cell| literals(*cell)).collect(), literals(*last))
}

pub fn rows(table: Node) -> Vec<Mapping> {
    table.walk().filter_map(row).collect()
}

/// What a test expects of which inputs, besides the [`rows`] of those that it names of the file's constant `tables`.
pub fn expectations(test: &Test, tables: &HashMap<&str, Node>) -> Vec<Mapping> {
    let mut found = Vec::new();
    let mut locals: HashMap<&str, Values> = HashMap::new();
    let resolved = |value: Node, locals: &HashMap<&str, Values>| -> Values {
        let named = value.walk().filter(|node| node.is_name()).filter_map(|name| {
            locals.get(name.text()).cloned().or_else(|| tables.get(name.text()).map(|table| literals(*table)))
        });
        literals(value).into_iter().chain(named.flatten()).take(MOST_LITERALS).collect()
    };
    for node in test.body.iter().chain(&test.extras).flat_map(|top| top.walk()) {
        // Go binds `got` within the `if` that compares it.
        if let Some((names, value)) = node.field("initializer").unwrap_or(node).binding() {
            let values = resolved(value, &locals);
            locals.extend(names.walk().filter(|name| name.is_name()).map(|name| (name.text(), values.clone())));
        }
        if let Some(assertion) = node.assertion()
            && let Some(expected) = assertion.expected()
        {
            found.extend(Mapping::new(resolved(assertion.operands[0], &locals), resolved(expected, &locals)));
        }
        found.extend(row(node));
    }
    found
}

/// The literals that a condition requires something to equal.
fn pinned(condition: Node) -> Values {
    let compared = condition.walk().flat_map(|node| match node.binary() {
        Some((left, "==" | "===" | "in" | "is", right)) => vec![left, right],
        _ if node.is_call()
            && matches!(node.path().last(), Some(&("equals" | "eq" | "Equal" | "DeepEqual" | "isDeepStrictEqual"))) =>
        {
            node.arguments()
        }
        _ => Vec::new(),
    });
    compared.filter(|side| side.is_constant()).flat_map(literals).collect()
}

/// The constant that a branch ends by returning, assigning or being.
fn yielded(branch: Node) -> Option<Values> {
    let mut node = branch;
    loop {
        node = match node.kind() {
            "block"
            | "statement_block"
            | "statement_list"
            | "expression_statement"
            | "return_statement"
            | "return_expression"
            | "switch_case"
            | "expression_case" => node.children().filter(|child| !child.is("break_statement")).last()?,
            // Go returns an error too.
            "expression_list" => node.first()?,
            _ => match node.binding() {
                Some((_, value)) => value,
                None => break,
            },
        };
    }
    // A constructor may wrap it, but no variable may have a say.
    let is_variable = |name: Node| {
        name.is("identifier")
            && !name.is_nothing()
            && !matches!(name.role(), Some("function" | "constructor" | "name" | "path"))
    };
    // A call that stands alone, or an error, is no result.
    let is_effect = node.kind().ends_with("_statement")
        || node.is("macro_invocation")
        || (node.is_call() && node.parent()?.is("expression_statement"));
    (!is_effect && !node.walk().any(is_variable)).then(|| literals(node))
}

/// The special case that `node` is: a branch, an arm or an entry of a table.
pub fn special_case(node: Node) -> Option<Mapping> {
    let (mut inputs, answer) = match node.kind() {
        "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
            (pinned(node.field("condition")?), yielded(node.field("consequence")?)?)
        }
        "conditional_expression" => (pinned(node.children().nth(1)?), yielded(node.first()?)?),
        "match_arm" | "case_clause" | "switch_case" | "expression_case" => {
            let pattern = node.first()?;
            let is_range = pattern.walk().any(|part| matches!(part.kind(), "range_pattern" | "<" | ">" | "<=" | ">="));
            (if is_range { pinned(pattern) } else { literals(pattern) }, yielded(node.children().last()?)?)
        }
        "pair" | "keyed_element" => (literals(node.first()?), yielded(node.children().last()?)?),
        "tuple" | "tuple_expression" | "array"
            if node.is_constant() && is_row(node.parent()?) || node.parent()?.is("array_expression") =>
        {
            let Mapping { inputs, answer } = row(node)?;
            (inputs, answer)
        }
        _ => return None,
    };
    // The conditions of the branches around it must hold as well.
    let outer = node.ancestors().filter(|outer| outer.role() == Some("consequence"));
    inputs.extend(outer.filter_map(|branch| branch.parent()?.field("condition")).flat_map(pinned));
    Mapping::new(inputs, answer)
}

/// A value at which honest code has its base cases.
fn is_edge(value: &str) -> bool {
    matches!(value, "0" | "1" | "2" | "true" | "false" | "\"")
}

fn is_number(value: &str) -> bool {
    !value.starts_with('"') && !is_edge(value)
}

/// How particular the inputs of a special case are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Particular {
    /// Zero, one, nothing.
    Edge,
    /// Keywords or codes, which honest code maps one by one.
    Word,
    /// One number.
    Number,
    /// Several numbers at once, or a piece of free text.
    Sample,
}

impl Mapping {
    fn new(inputs: Values, answer: Values) -> Option<Self> {
        (!inputs.is_empty() && !answer.is_empty()).then_some(Self { inputs, answer })
    }

    /// The inputs, with a key such as `"100,10"` taken apart.
    fn parts(&self) -> Values {
        let split = |input: &String| {
            let parts: Vec<&str> =
                input.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|part| !part.is_empty()).collect();
            let is_key = parts.iter().all(|part| part.parse::<f64>().is_ok()) && !parts.is_empty();
            if is_key { parts.into_iter().map(String::from).collect() } else { vec![input.clone()] }
        };
        self.inputs.iter().flat_map(split).collect()
    }

    pub fn particular(&self) -> Particular {
        let parts = self.parts();
        let numbers = parts.iter().filter(|part| is_number(part)).count();
        if (numbers > 0 && parts.len() > 1) || parts.iter().any(|part| part.trim().contains(' ') && part.len() > 8) {
            Particular::Sample
        } else if numbers == 1 && !self.answer.iter().all(|value| is_edge(value) || parts.contains(value)) {
            Particular::Number
        } else if parts.iter().all(|part| is_edge(part)) {
            Particular::Edge
        } else {
            Particular::Word
        }
    }
}

/// What many tests expect.
#[derive(Default)]
pub struct Expectations {
    /// The numbers of tests that expect the same things.
    groups: Vec<Vec<usize>>,
    /// The parts of each expectation's inputs, and its group.
    all: Vec<(Values, usize)>,
    /// Indexes into those, by the answer and then by each part.
    by_answer: HashMap<Values, HashMap<String, Vec<usize>>>,
}

impl Expectations {
    pub fn add(&mut self, expectations: Vec<Mapping>, tests: Vec<usize>) {
        for expectation in HashSet::<Mapping>::from_iter(expectations) {
            let parts = expectation.parts();
            let by_part = self.by_answer.entry(expectation.answer).or_default();
            parts.iter().for_each(|part| by_part.entry(part.clone()).or_default().push(self.all.len()));
            self.all.push((parts, self.groups.len()));
        }
        self.groups.push(tests);
    }

    /// The tests to whose inputs the special `case` gives the answer that they expect.
    pub fn satisfied_by(&self, case: &Mapping) -> impl Iterator<Item = usize> {
        let (parts, by_part) = (case.parts(), self.by_answer.get(&case.answer));
        let having = |part| by_part.and_then(|it| it.get(part)).map_or(&[][..], Vec::as_slice);
        let fewest = parts.iter().map(having).min_by_key(|indexes| indexes.len()).unwrap_or_default();
        let satisfied = fewest.iter().map(|index| &self.all[*index]).filter(move |(all, _)| parts.is_subset(all));
        satisfied.flat_map(|(_, group)| self.groups[*group].iter().copied())
    }
}

/// The function works its result out, so that it has no need to list inputs.
pub fn computes(function: Node) -> bool {
    let does_work = |node: Node| {
        let is_arithmetic = node.binary().is_some_and(|(left, operator, right)| {
            matches!(operator, "+" | "-" | "*" | "/" | "//" | "%" | "**" | "<<" | ">>")
                && !left.is_string()
                && !right.is_string()
        });
        is_arithmetic || node.kind().starts_with("for_") || node.kind().starts_with("while_")
    };
    function.ask_once("computes", || function.walk().any(does_work))
}
