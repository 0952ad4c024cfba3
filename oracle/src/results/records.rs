//! The JSON that the JavaScript and Python plugins read and write.

use serde::Deserialize;
use serde_json::json;

use super::{Chosen, Outcome, Reported, TestId, Top};

#[derive(Deserialize)]
struct Record {
    /// Absolute.
    file: String,
    name: String,
    outcome: Outcome,
}

pub fn selection(chosen: &Chosen, top: &Top) -> String {
    let tests = chosen.tests.iter().filter(|test| test.package.is_empty());
    let tests: Vec<_> =
        tests.filter_map(|test| Some((top.absolute(test.file.as_ref()?.as_path()), &test.name))).collect();
    json!({ "only": chosen.only, "tests": tests }).to_string()
}

/// Tests in files outside the tree are not the project's.
pub fn read(logs: &[String], top: &Top) -> Reported {
    let test = |line| {
        let Record { file, name, outcome } = serde_json::from_str(line).ok()?;
        Some((TestId { package: String::new(), file: Some(top.find(file)?), name }, outcome))
    };
    logs.iter().flat_map(|log| log.lines()).filter_map(test).collect()
}
