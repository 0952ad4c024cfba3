//! What a mark writes when it runs: its number and, in a traced run, the test that led there.
//!
//! The runners' plugins keep `CDIR_TEST` at `PLACE<tab>NAME`. PLACE is the absolute path of a test file, a Go package
//! or a Cargo target, and NAME is empty between tests. Go's and Rust's marks find the name themselves.

use cdir_policies::RepoPath;
use serde::{Deserialize, Serialize};

use crate::runner::{TestId, Top};

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub mark: usize,
    /// `None` if no test was known to run, as while a module loads.
    place: Option<RepoPath>,
    pub name: String,
}

impl Note {
    pub fn parse(line: &str, top: &Top) -> Option<Self> {
        let mut parts = line.splitn(3, '\t');
        let mark = parts.next()?.parse().ok()?;
        let place = parts.next().and_then(|path| top.find(path));
        Some(Self { mark, place, name: parts.next().unwrap_or_default().into() })
    }

    /// Those of `tests` that may have led there. `None` if any may have.
    pub fn tests<'t>(&self, tests: &[&'t TestId]) -> Option<Vec<&'t TestId>> {
        let place = self.place.as_ref()?;
        let is_there = |test: &&TestId| match &test.file {
            Some(file) => file == place,
            None => RepoPath::from(test.package.trim_start_matches("./")) == *place,
        };
        let there = Vec::from_iter(tests.iter().copied().filter(is_there));
        let named = Vec::from_iter(there.iter().copied().filter(|test| test.name == self.name));
        Some(if named.is_empty() { there } else { named }).filter(|found| !found.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_leads_to_its_test_or_else_to_all_of_its_place() {
        let test = |package: &str, file: Option<&str>, name: &str| TestId {
            package: package.into(),
            file: file.map(RepoPath::from),
            name: name.into(),
        };
        let all = [test("", Some("a.py"), "one"), test("", Some("a.py"), "two"), test("./go", None, "TestIt")];
        let names = |line| {
            let tests = Note::parse(line, &Top("/top".into())).unwrap().tests(&Vec::from_iter(&all))?;
            Some(Vec::from_iter(tests.iter().map(|test| test.name.as_str())).join(" "))
        };
        assert_eq!(names("1\t/top/a.py\ttwo").unwrap(), "two");
        assert_eq!(names("1\t/top/a.py\t").unwrap(), "one two");
        assert_eq!(names("1\t/top/go\thelper").unwrap(), "TestIt");
        assert_eq!([names("1\t"), names("1\t/elsewhere/a.py\tone"), names("1\t/top/b.py\t")], [None, None, None]);
    }
}
