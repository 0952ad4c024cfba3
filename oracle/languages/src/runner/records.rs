//! The JSON that the JavaScript and Python plugins read and write.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{Chosen, Outcome, Reported, TestId, Top, UNFINISHED};

/// Files are absolute.
#[derive(Deserialize)]
#[serde(untagged)]
enum Record {
    Test {
        file: String,
        name: String,
        outcome: Outcome,
    },
    /// So many more of the file's tests, or fewer, are yet to end.
    Progress {
        file: String,
        pending: i32,
    },
}

pub fn selection(chosen: &Chosen, top: &Top) -> String {
    let tests = chosen.tests.iter().filter(|test| test.package.is_empty());
    let tests: Vec<_> =
        tests.filter_map(|test| Some((top.absolute(test.file.as_ref()?.as_path()), &test.name))).collect();
    json!({ "only": chosen.only, "tests": tests }).to_string()
}

/// Tests in files outside the tree are not the project's.
pub fn read(logs: &[String], top: &Top) -> Reported {
    let mut tests = Vec::new();
    let mut open = BTreeMap::<String, i64>::new();
    for record in logs.iter().flat_map(|log| log.lines()).filter_map(|line| serde_json::from_str(line).ok()) {
        match record {
            Record::Test { file, name, outcome } => tests.push((file, name, outcome)),
            Record::Progress { file, pending } => *open.entry(file).or_default() += i64::from(pending),
        }
    }
    let unfinished = open.into_iter().filter(|(_, pending)| *pending > 0);
    tests.extend(unfinished.map(|(file, _)| (file, UNFINISHED.into(), Outcome::Skipped)));
    let test =
        |(file, name, outcome)| Some((TestId { package: String::new(), file: Some(top.find(file)?), name }, outcome));
    tests.into_iter().filter_map(test).collect()
}
