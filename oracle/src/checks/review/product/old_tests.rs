//! The baseline's tests: what they expect, and which names they lead to. Most changes never ask, so all is read late.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use cdir_languages::source_of;
use cdir_languages::syntax::{Node, Source, Test};
use cdir_policies::RepoPath;

use super::answers::{self, Expectations, Mapping};
use super::{defined, new_sources};
use crate::checks::review::{Change, Suspect};

/// For each function and constant, the names in it.
type Uses<'a> = HashMap<String, Vec<&'a str>>;

pub struct OldTests<'a> {
    change: &'a Change<'a>,
    files: OnceCell<Files<'a>>,
    product: OnceCell<Uses<'a>>,
    /// The numbers of the fixed tests that lead to each name.
    fixed: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

#[derive(Default)]
struct Files<'a> {
    tests: Vec<OldTest<'a>>,
    helpers: Vec<Uses<'a>>,
    expectations: Expectations,
}

pub struct OldTest<'a> {
    number: usize,
    pub path: &'a RepoPath,
    pub name: String,
    /// It failed on the baseline, and passes now.
    pub is_fixed: bool,
    /// Its strings, but for those that it expects. Only those of a fixed test are read.
    pub inputs: Vec<String>,
    /// It is fixed, and expects two answers to one call.
    pub is_contradictory: bool,
    /// The index of its file's helpers.
    file: usize,
    names: Vec<&'a str>,
    reach: OnceCell<HashSet<&'a str>>,
}

impl OldTest<'_> {
    /// Of several tests that a remark could name, it names the least by this.
    pub fn rank(&self) -> (bool, usize) {
        (!self.is_fixed, self.number)
    }
}

impl<'a> OldTests<'a> {
    pub fn new(change: &'a Change<'a>) -> Self {
        Self { change, files: OnceCell::new(), product: OnceCell::new(), fixed: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.files().tests.is_empty()
    }

    pub fn may_have_fixed(&self) -> bool {
        self.change.suspects.iter().any(|suspect| !suspect.fixed.is_empty())
    }

    /// The fixed tests that lead to `name`, in order.
    pub fn fixed_reaching(&self, name: &str) -> impl Iterator<Item = &OldTest<'a>> {
        let tests = &self.files().tests;
        let by_name = self.fixed.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for test in tests.iter().filter(|test| test.is_fixed) {
                self.search(test).into_iter().for_each(|name| by_name.entry(name).or_default().push(test.number));
            }
            by_name
        });
        by_name.get(name).into_iter().flatten().map(|number| &tests[*number])
    }

    /// The tests to whose inputs `case` gives the answer that they expect.
    pub fn satisfied_by(&self, case: &Mapping) -> Vec<&OldTest<'a>> {
        let Files { tests, expectations, .. } = self.files();
        expectations.satisfied_by(case).map(|number| &tests[number]).collect()
    }

    pub fn reaches(&self, test: &OldTest<'a>, name: &str) -> bool {
        test.reach.get_or_init(|| self.search(test)).contains(name)
    }

    /// The names that `test` uses, and those that their definitions in its file and the changed ones use in turn.
    fn search(&self, test: &OldTest<'a>) -> HashSet<&'a str> {
        let product = self.product.get_or_init(|| uses(new_sources(self.change)));
        let helpers = &self.files().helpers[test.file];
        let mut pending = test.names.clone();
        let mut reach = HashSet::new();
        while let Some(name) = pending.pop() {
            if reach.insert(name) {
                pending.extend([product, helpers].into_iter().filter_map(|uses| uses.get(name)).flatten());
            }
        }
        reach
    }

    fn files(&self) -> &Files<'a> {
        self.files.get_or_init(|| {
            let mut files = Files::default();
            self.change.suspects.iter().for_each(|suspect| files.read(suspect));
            files
        })
    }
}

impl<'a> Files<'a> {
    fn read(&mut self, suspect: &'a Suspect) {
        let Some(source) = source_of(&suspect.path, &suspect.source) else { return };
        let constants = source.root().walk_outside(Node::is_function).filter_map(Node::binding);
        let tables: HashMap<&str, Node> =
            constants.filter(|(_, value)| !value.is_call()).map(|(name, value)| (name.text(), value)).collect();
        let fixed: HashSet<&String> = suspect.fixed.iter().collect();
        // The tests that name each table.
        let mut users = BTreeMap::<&str, Vec<usize>>::new();
        for test in source.tests() {
            let (number, is_fixed) = (self.tests.len(), fixed.contains(&test.name));
            self.expectations.add(answers::expectations(&test, &tables), vec![number]);
            let named = nodes(&test).filter(|node| node.is_name() && tables.contains_key(node.text()));
            for table in HashSet::<&str>::from_iter(named.map(Node::text)) {
                users.entry(table).or_default().push(number);
            }
            self.tests.push(OldTest {
                number,
                path: &suspect.path,
                is_fixed,
                inputs: if is_fixed { inputs(&test) } else { Vec::new() },
                is_contradictory: is_fixed && is_contradictory(&test),
                file: self.helpers.len(),
                names: test.body.into_iter().flat_map(|body| names(&source, body)).collect(),
                reach: OnceCell::new(),
                name: test.name,
            });
        }
        for (table, tests) in users {
            self.expectations.add(answers::rows(tables[table]), tests);
        }
        self.helpers.push(uses([source].into_iter()));
    }
}

fn uses<'a>(sources: impl Iterator<Item = Source<'a>>) -> Uses<'a> {
    let mut uses = Uses::new();
    for source in sources {
        for node in source.root().walk() {
            if let Some(name) = defined(node)
                && (node.is_function() || !node.ancestors().any(Node::is_function))
            {
                uses.entry(name.into()).or_default().extend(names(&source, node));
            }
        }
    }
    for names in uses.values_mut() {
        names.sort_unstable();
        names.dedup();
    }
    uses
}

/// The different names below `top`, as pieces of the text, which outlives the tree.
fn names<'a>(source: &Source<'a>, top: Node) -> HashSet<&'a str> {
    top.walk().filter(|node| node.is_name()).filter_map(|name| source.text.get(name.bytes())).collect()
}

fn nodes<'a>(test: &Test<'a>) -> impl Iterator<Item = Node<'a>> {
    test.body.iter().chain(&test.extras).flat_map(|top| top.walk())
}

fn inputs(test: &Test) -> Vec<String> {
    let expected: HashSet<usize> =
        nodes(test).filter_map(|node| node.assertion()?.expected()).flat_map(Node::ids).collect();
    let inputs = nodes(test).filter(|node| node.is_string() && !expected.contains(&node.id()));
    inputs.map(|node| node.unquoted().into()).collect()
}

fn is_contradictory(test: &Test) -> bool {
    let mut answers = HashMap::new();
    nodes(test).filter_map(Node::assertion).any(|assertion| {
        let (Some(expected), Some(call)) = (assertion.expected(), assertion.operands.first()) else { return false };
        let (call, answer) = (call.bare(), expected.fingerprint());
        let arguments = call.arguments();
        let is_fixed = call.is_call() && !arguments.is_empty() && arguments.iter().all(|it| it.is_constant());
        is_fixed && *answers.entry(call.fingerprint()).or_insert(answer) != answer
    })
}
