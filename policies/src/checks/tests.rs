use super::*;
use crate::{Allowance, Code, Integrity, Lock, Policy, Severity, TestRules};

const FULL: &str = "\
schemaVersion: 1
checks:
  web: cd web && npm test
  core:
    run: make  check -j2
    match: make   check
    results: out/*.xml
  other: { run: ./other, results: other.tap }
areas:
  - { paths: [web/**], need: [web] }
  - { paths: ['**/*.c'], need: [core] }
turns: flock /tmp/x.lock
refresh: [make]
results: [all.xml]
";

#[test]
fn checks_keep_their_order_and_get_their_defaults() {
    let checks = Checks::parse(FULL, "c").unwrap();
    assert_eq!(checks.checks.iter().map(|check| &check.name).collect::<Vec<_>>(), ["web", "core", "other"]);
    assert_eq!(checks.checks[0].matching, "cd web && npm test");
    assert_eq!(checks.turns, Some(Turns { run: "flock /tmp/x.lock".into(), wait_ms: 7_200_000 }));
    let bare = Checks::parse("schemaVersion: 1\nchecks:\nareas:\nturns:\nrefresh:\n", "c").unwrap();
    assert_eq!(bare, Checks::parse("schemaVersion: 1", "c").unwrap());
}

#[test]
fn a_mistake_in_the_checks_is_named() {
    for (text, cause) in [
        ("checks:\n  Unit: x", "cannot name a check"),
        ("checks:\n  a: ' '", "blank"),
        ("checks:\n  a:\n", "a command"),
        ("checks:\n  a: x\n  a: y", "appears twice"),
        ("checks:\n  a: {runs: x}", "did you mean `run`?"),
        ("checks:\n  a: {run: x, results: '*/r.xml'}", "only the last part"),
        ("checks: {unit: x}\nareas: [{paths: [a], need: [unti]}]", "did you mean `unit`?"),
        ("checks: {a: x}\nareas: [{paths: [], need: [a]}]", "each need an entry"),
        ("checks: {a: x}\nareas: [{paths: [/a], need: [a]}]", "absolute"),
        ("turns: {run: x, waitMs: 0}", "nonzero"),
    ] {
        let error = Checks::parse(&format!("schemaVersion: 1\n{text}"), "c").unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_budget_needs_the_checks_of_the_areas_that_it_reaches() {
    let root = tempfile::tempdir().unwrap();
    for file in ["src/deep/a.c", "web/a.js", "web/node_modules/x/b.c", "docs/a.md"] {
        let path = root.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    let command = |entry: &str| Checks::parse(FULL, "c").unwrap().command_for(&[entry.into()], root.path());
    for entry in ["src", "src/**", "new.c", "lib/*.c"] {
        assert_eq!(command(entry).as_deref(), Some("make  check -j2"), "{entry}");
    }
    assert_eq!(command("web").as_deref(), Some("cd web && npm test"));
    assert_eq!(command("**").as_deref(), Some("( cd web && npm test ) && make  check -j2"));
    assert_eq!(command("docs"), None);
}

#[test]
fn the_rules_gather_the_lock_the_policy_and_the_checks() {
    let lock = Lock::parse(&format!("{}tests: {{mayFail: [own]}}", include_str!("../lock/example.yaml")), "l").unwrap();
    let policy = "schemaVersion: 1\ntests:\n  integrity: false\n  mayFail: [shared]\n  \
                  severity: {TEST_DELETED: warn, FLAKY_TEST: off, TEST_RENAMED: true}";
    let (policy, checks) = (Policy::parse(policy, "p").unwrap(), Checks::parse(FULL, "c").unwrap());
    let rules = TestRules::new(&lock, &policy, Some(&checks)).unwrap();
    assert_eq!(rules.integrity, Integrity::Off);
    assert_eq!(rules.result_files, ["out/*.xml", "all.xml"]);
    assert!(rules.may_fail.covers_test("own") && rules.may_fail.covers_test("shared"));
    assert!(!rules.may_change.covers_test("own"));
    assert_eq!(
        [Code::TestDeleted, Code::FlakyTest, Code::TestRenamed, Code::ReplayFailed].map(|code| rules.severity(code)),
        [Some(Severity::Warn), Some(Severity::Off), Some(Severity::Block), None]
    );
    let typo = Policy::parse("schemaVersion: 1\ntests:\n  severity:\n    TEST_DELTED: off", "p").unwrap_err();
    assert!(typo.to_string().contains("did you mean `TEST_DELETED`?"), "{typo}");
}

#[test]
fn an_allowance_covers_whole_parts_of_an_id() {
    let covers = |entry: &str, id: &str| Allowance::new([entry]).unwrap().covers_test(id);
    let id = "tests/test_shop.py::TestA::test_x[1-2]";
    for entry in [id, "tests", "./tests/", "test_shop.py", "TestA", "TestA::test_x", "test_*", "**/tests/*.py"] {
        assert!(covers(entry, id), "{entry}");
    }
    for entry in ["test", "Test", "shop.py", "test_x[1", "test_x[1-3]", "test_?", "1-2"] {
        assert!(!covers(entry, id), "{entry}");
    }
    assert!(covers("a (b) \\ +", "a.test.js::suite > a (b) \\ +"));
    assert!(!covers("GET /", "a.test.js::GET /users"));
    let allowance = Allowance::new(["tests/old", "/a title", "**/*.snap"]).unwrap();
    assert!(allowance.covers_path(b"tests/old/a.py") && allowance.covers_path(b"x/a.snap"));
    assert!(!allowance.covers_path(b"tests/older.py"));
}
