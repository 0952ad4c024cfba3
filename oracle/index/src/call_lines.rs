//! How a file's calls are stored: a line for each name, so that a query decodes only the names that it looks for.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cdir_languages::symbols::Call;

/// The name under which `call` is stored. One that would break a line is no symbol's.
pub fn name(call: &Call) -> Option<&String> {
    call.path.last().filter(|name| !name.contains(['\t', '\n']))
}

/// Each line is the name, a tab, and the calls as JSON, each with its place in the file's order.
pub fn write(calls: &[Call]) -> Result<String> {
    let mut by_name = BTreeMap::<&str, Vec<(usize, &Call)>>::new();
    for (place, call) in calls.iter().enumerate() {
        if let Some(name) = name(call) {
            by_name.entry(name).or_default().push((place, call));
        }
    }
    by_name.iter().map(|(name, calls)| Ok(format!("{name}\t{}\n", serde_json::to_string(calls)?))).collect()
}

pub fn read(lines: &str, wanted: impl Fn(&str) -> bool) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    for (_, json) in lines.lines().filter_map(|line| line.split_once('\t')).filter(|(name, _)| wanted(name)) {
        calls.extend(serde_json::from_str::<Vec<(usize, Call)>>(json).context("the code index is damaged")?);
    }
    calls.sort_unstable_by_key(|(place, _)| *place);
    Ok(calls.into_iter().map(|(_, call)| call).collect())
}
