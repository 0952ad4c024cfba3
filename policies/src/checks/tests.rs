use super::*;

pub const FULL: &str = "\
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
