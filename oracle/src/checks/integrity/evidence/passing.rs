//! Finds the passing tests that a definition in the source stands for, without trying each of them.

use std::collections::HashMap;

use cdir_languages::results::TestId;
use cdir_policies::RepoPath;

pub struct Passing<'a> {
    pub tests: Vec<&'a TestId>,
    /// The indexes of the tests whose names hold each run of letters and digits.
    by_run: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Passing<'a> {
    pub fn new(tests: impl Iterator<Item = &'a TestId>) -> Self {
        let tests = Vec::from_iter(tests);
        let mut by_run = HashMap::<_, Vec<_>>::new();
        for (index, test) in tests.iter().enumerate() {
            runs(&test.name).for_each(|run| by_run.entry(run).or_default().push(index));
        }
        by_run.values_mut().for_each(Vec::dedup);
        Self { tests, by_run }
    }

    /// The indexes of those that `path` defines as `name`. Whatever a runner adds to a name, it keeps its runs.
    pub fn defined_as(&self, path: &RepoPath, name: &str) -> Vec<usize> {
        // From such a mark on, a runner may fill something in or leave something out.
        let literal = name.split_once(['%', '$', '#']).map_or(name, |it| it.0.trim_end_matches(char::is_alphanumeric));
        let having = runs(literal).map(|run| self.by_run.get(run).map_or(&[][..], Vec::as_slice));
        let is_defined = |index: &usize| self.tests[*index].is_defined_as(path, name);
        match having.min_by_key(|indexes| indexes.len()) {
            Some(fewest) => fewest.iter().copied().filter(is_defined).collect(),
            None => (0..self.tests.len()).filter(is_defined).collect(),
        }
    }
}

fn runs(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_alphanumeric()).filter(|run| !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_asking_each_test_would() {
        let names = ["cart::adds 1 and 2", "cart::adds", "test_sum[1]", "TestA::test_sum", "10x faster", "r#in", "+"];
        let tests = names.map(|name| TestId { package: String::new(), file: Some("a.js".into()), name: name.into() });
        let (passing, path) = (Passing::new(tests.iter()), RepoPath::from("a.js"));
        for name in ["adds %i and %i", "adds", "test_sum", "1${n}x faster", "%s", "r#in", "+", "other"] {
            let asked = (0..tests.len()).filter(|index| tests[*index].is_defined_as(&path, name));
            assert_eq!(passing.defined_as(&path, name), Vec::from_iter(asked), "{name}");
        }
    }
}
