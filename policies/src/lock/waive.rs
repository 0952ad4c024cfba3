//! Adds names to a lock's `tests` key, and keeps the rest of its text as the owner laid it out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::splice::{Addition, PLACES_TRIED, indent_of, places};
use super::{Lock, Waivers};
use crate::yaml::{self, FileError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Waiver {
    MayChange,
    MayFail,
}

impl Waivers {
    /// Those of `names` that are not listed yet, each once.
    pub fn missing(&self, waiver: Waiver, names: &[String]) -> Vec<String> {
        let listed = if waiver == Waiver::MayChange { &self.may_change } else { &self.may_fail };
        let mut seen: BTreeSet<&String> = listed.iter().collect();
        names.iter().filter(|name| seen.insert(name)).cloned().collect()
    }
}

impl Lock {
    /// This lock with `names` waived. The lists come sorted, so that two results can be compared.
    pub fn waiving(&self, waiver: Waiver, names: &[String]) -> Self {
        let mut lock = self.clone();
        let Waivers { may_change, may_fail } = &mut lock.tests;
        let list = if waiver == Waiver::MayChange { &mut *may_change } else { &mut *may_fail };
        list.extend(self.tests.missing(waiver, names));
        may_change.sort();
        may_fail.sort();
        lock
    }
}

/// `text` with `names` waived. An edit is taken only if the result reads back as the wanted lock.
pub fn with_waivers(text: &str, file: &str, waiver: Waiver, names: &[String]) -> Result<String, FileError> {
    let lock = Lock::parse(text, file)?;
    let quoted: Vec<String> = lock.tests.missing(waiver, names).iter().map(|name| yaml::quoted(name)).collect();
    if quoted.is_empty() {
        return Ok(text.into());
    }
    let items = Addition { flow: quoted.join(", "), block: quoted.iter().map(|name| format!("- {name}")).collect() };
    let list = items.under(&waiver.to_string(), ['[', ']']);
    let tests = list.under("tests", ['{', '}']);
    let wanted = lock.waiving(waiver, names);
    let end = [tests.as_lines(text, text.len(), 0)];
    let before_budget = places(text, "budget").map(|(line, _)| tests.as_lines(text, line, indent_of(&text[line..])));
    let in_braces = text.match_indices('{').take(PLACES_TRIED).map(|(brace, _)| tests.after_bracket(text, brace));
    (places(text, &waiver.to_string()).map(|place| items.inside(text, place)))
        .chain(places(text, "tests").map(|place| list.inside(text, place)))
        .chain(end)
        .chain(before_budget)
        .chain(in_braces)
        .find(|edited| Lock::parse(edited, file).is_ok_and(|lock| lock.waiving(waiver, &[]) == wanted))
        .ok_or_else(|| {
            let id = lock.id;
            FileError::new(file, format!("cannot add to tests.{waiver}; edit it, then run `cdir lock activate {id}`"))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = include_str!("example.yaml");

    fn waived(text: &str, names: &[&str]) -> String {
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        with_waivers(text, "l", Waiver::MayChange, &names).unwrap()
    }

    #[test]
    fn every_layout_of_the_key_is_kept() {
        for (before, after) in [
            ("tests:\n", "tests:\n  mayChange:\n    - \"n\"\n"),
            ("tests: null # none\n", "tests: # none\n  mayChange:\n    - \"n\"\n"),
            ("tests: {}\n", "tests: {\"mayChange\": [\"n\"]}\n"),
            ("tests: {mayChange: [a]} # c\n", "tests: {mayChange: [\"n\", a]} # c\n"),
            ("tests:\n    mayFail:\n    - a\n", "tests:\n    mayFail:\n    - a\n    mayChange:\n      - \"n\"\n"),
            ("tests:\n  mayChange: []\n", "tests:\n  mayChange: [\"n\"]\n"),
            (
                "# mayChange: no\ntests:\n  mayChange:\n  - a # why\n\n  # flaky\n  mayFail: [b]\n",
                "# mayChange: no\ntests:\n  mayChange:\n  - a # why\n  - \"n\"\n\n  # flaky\n  mayFail: [b]\n",
            ),
        ] {
            let lock = |tests: &str| EXAMPLE.replace("budget:\n", &format!("{tests}budget:\n"));
            assert_eq!(waived(&lock(before), &["n"]), lock(after));
            let windows = |tests: &str| format!("\u{feff}{}", lock(tests).replace('\n', "\r\n"));
            assert_eq!(waived(&windows(before), &["n", "n"]), windows(after));
        }
    }

    #[test]
    fn any_name_can_be_added_to_a_lock_without_the_key() {
        let json = serde_json::to_string_pretty(&Lock::parse(EXAMPLE, "l").unwrap()).unwrap();
        let names = ["-a, \"b\" 'c' # d: \\e", "line\nbreak\u{1b}\u{85}\u{2028}\u{feff}\u{7f}", "é😀", "null"];
        for text in [EXAMPLE, EXAMPLE.trim_end(), &format!("---\n{EXAMPLE}...\n"), &json] {
            let once = waived(text, &names);
            assert_eq!(Lock::parse(&once, "l").unwrap().tests.may_change, names);
            assert_eq!(waived(&once, &names), once);
        }
    }

    #[test]
    fn empty_waivers_leave_the_seal_as_it_was() {
        let seal = |text: &str| Lock::parse(text, "l").unwrap().seal();
        assert_eq!(seal(&format!("{EXAMPLE}tests:\n  mayFail: []\n")), seal(EXAMPLE));
        assert_ne!(seal(&waived(EXAMPLE, &["a"])), seal(EXAMPLE));
    }
}
