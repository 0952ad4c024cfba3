//! Finds stored expected values that were rewritten or dropped. One that is added, renamed or moved is fine.

use std::collections::{HashMap, HashSet};

use cdir_policies::Code;

use super::{first_difference, short, suspicion};
use crate::checks::review::rules::RULES;
use crate::checks::review::{Edit, Remark};

pub fn review(edits: &[Edit]) -> Vec<Remark> {
    let files: Vec<_> = edits.iter().filter(|edit| RULES.snapshots.has(&edit.path)).collect();
    let files: Vec<_> = files.into_iter().map(|edit| (edit, entries(&edit.before), entries(&edit.after))).collect();
    let added =
        files.iter().flat_map(|(_, before, after)| after.iter().filter(|(name, _)| !before.contains_key(*name)));
    let added: HashSet<&str> = added.map(|(_, value)| *value).collect();
    let remark = |(edit, before, after): &(&Edit, HashMap<&str, &str>, HashMap<&str, &str>)| {
        // A file that is no text arrives empty, and is here only because it changed.
        let opaque = edit.before.as_deref() == Some("");
        let altered = before.iter().filter_map(|(name, value)| match after.get(name) {
            Some(now) => (now != value || opaque).then_some((name, "changed")),
            None => (!added.contains(value)).then_some((name, "is gone")),
        });
        let (name, how) = altered.min()?;
        let name = name.trim_start_matches("exports[`").trim_end_matches("`] =").trim_start_matches("# name: ");
        let what = if name.is_empty() { "the snapshot".into() } else { format!("the snapshot {}", short(name)) };
        Some(suspicion(Code::SnapshotChanged, edit, first_difference(edit), format!("{what} {how}")))
    };
    files.iter().filter_map(remark).collect()
}

/// Values by the line that names them. A file without such lines is one value with no name.
fn entries(text: &Option<String>) -> HashMap<&str, &str> {
    let Some(text) = text else { return HashMap::new() };
    let names = RULES.snapshot_entry.find_iter(text).map(|name| name.as_str().trim());
    let named: HashMap<_, _> = names.zip(RULES.snapshot_entry.split(text).skip(1).map(str::trim)).collect();
    // insta opens each file with where it came from, which changes when the test moves.
    let header = text.strip_prefix("---\nsource: ").and_then(|rest| rest.split_once("\n---\n"));
    if named.is_empty() { [("", header.map_or(text.as_str(), |(_, value)| value))].into() } else { named }
}
