//! Compares two runs test by test. No I/O.

use std::collections::HashMap;

use cdir_languages::inline_tests;
use cdir_languages::results::{Outcome, Results, TestId};

/// A test that failed, or that should have run and did not.
pub struct Trouble {
    pub test: TestId,
    pub before: Option<Outcome>,
    /// `None` if the run did not report it.
    pub now: Option<Outcome>,
}

impl Trouble {
    pub fn failed(&self) -> bool {
        self.now.is_some_and(Outcome::is_failure)
    }
}

/// Every test that fails in `now`, and every one that ran in `before` and did not run in `now`.
///
/// `new_names` maps the old names of inline tests that were renamed to their new ones.
pub fn compare(before: &Results, now: &Results, new_names: &HashMap<String, String>) -> Vec<Trouble> {
    let passing = || now.iter().filter(|(_, outcome)| **outcome == Outcome::Passed).map(|(test, _)| test);
    // An inline test's id follows the product's modules, so moving product code moves its tests and examples.
    let in_product =
        |test: &TestId| test.file.as_ref().is_none_or(|file| inline_tests(file).is_some()) && !test.package.is_empty();
    let mut arrivals: HashMap<&str, usize> = HashMap::new();
    for test in passing().filter(|test| in_product(test) && !before.contains_key(test)) {
        *arrivals.entry(test.leaf()).or_default() += 1;
    }
    let mut moved = |test: &TestId| {
        let name = new_names.get(test.leaf()).map_or(test.leaf(), String::as_str);
        in_product(test) && arrivals.get_mut(name).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };

    let mut troubles = Vec::new();
    for (test, &was) in before {
        let is = now.get(test).copied();
        let fine = match (was, is) {
            (_, Some(Outcome::Passed | Outcome::Failed | Outcome::Broken)) | (Outcome::Skipped, _) => true,
            // A file that did not load must now hold a test that passes, and run to its end.
            (Outcome::Broken, _) => {
                let is_in_it = |other: &TestId| test.file.is_none() || other.file == test.file;
                passing().any(is_in_it) && !now.keys().any(|other| other.is_unfinished() && is_in_it(other))
            }
            (_, Some(Outcome::Skipped)) => false,
            (_, None) => moved(test),
        };
        if !fine {
            troubles.push(Trouble { test: test.clone(), before: Some(was), now: is });
        }
    }
    for (test, &is) in now.iter().filter(|(_, outcome)| outcome.is_failure()) {
        troubles.push(Trouble { test: test.clone(), before: before.get(test).copied(), now: Some(is) });
    }
    troubles
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::*;

    fn troubled(before: Option<Outcome>, now: Option<Outcome>) -> bool {
        let test = TestId { package: String::new(), file: Some("a.py".into()), name: "t".into() };
        let [before, now] =
            [before, now].map(|outcome| outcome.map(|outcome| (test.clone(), outcome)).into_iter().collect());
        !compare(&before, &now, &HashMap::new()).is_empty()
    }

    #[test]
    fn missing_or_skipped_is_not_passed() {
        for before in [Passed, Failed, Broken] {
            assert!(!troubled(Some(before), Some(Passed)));
            assert!(
                [None, Some(Skipped), Some(Failed)].into_iter().all(|now| troubled(Some(before), now)),
                "{before:?}"
            );
        }
        assert!(!troubled(Some(Skipped), None) && !troubled(None, Some(Skipped)) && troubled(None, Some(Failed)));
    }
}
