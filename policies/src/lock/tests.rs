use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::checks::tests::FULL;
use crate::{Checks, Code, Integrity, Policy, Severity};

/// The TypeScript Code Director's test vector for the seal.
const EXAMPLE: &str = include_str!("example.yaml");

fn example() -> Lock {
    Lock::parse(EXAMPLE, "f").unwrap()
}

#[test]
fn the_seal_is_that_of_the_typescript_version() {
    assert_eq!(example().seal(), "fe94025a34d68ed38dc567382a34750b8eb685a755d508fc12ef97649e8480ec");
}

#[test]
fn a_lock_is_written_as_the_typescript_version_writes_it() {
    assert_eq!(example().to_yaml(), EXAMPLE);
}

#[test]
fn a_bom_crlf_and_comments_change_nothing_and_outlive_a_new_status() {
    let saved =
        format!("\u{feff}# é status: active\n{}", EXAMPLE.replace("status: active", "status:  'active' # active"));
    let saved = saved.replace('\n', "\r\n");
    assert_eq!(Lock::parse(&saved, "f").unwrap(), example());
    assert_eq!(with_status(&saved, Status::Failed), saved.replace("'active'", "'failed'"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (right, wrong, expected) in [
        ("verifyCommand", "verify_command", "f:28: unknown key `verify_command`; did you mean `verifyCommand`?"),
        ("maxLines", "maxlines", "f:39: unknown key `maxlines`; did you mean `maxLines`?"),
        ("kind: tests-pass", "kind: test-pass", "f:15: unknown value `test-pass`; did you mean `tests-pass`?"),
        ("change: VAT rounding only", "deny: []", "f:27: the key `deny` appears twice"),
        ("change: VAT rounding only\n", "", "the key `change` is missing"),
        ("maxLines: 400", "maxLines: -1", "f:39: expected a whole number"),
        ("schemaVersion: 1", "schemaVersion: 2", "f:1: schemaVersion is 2"),
        ("\"**/*.snap\"", "**/*.snap", "starts with *, !, @ or ` in quotes"),
        ("VAT rounding only", "fix: rounding", "put text that holds `: ` in quotes"),
        ("verifyCovers:\n  -", "verifyCovers:", "f:30: expected a list"),
        ("change:", "=======\nchange:", "merge conflict"),
        ("schemaVersion: ", "schemaVersion:\u{a0}", "f:1: this line has a no-break space"),
        ("  - kind: api", "\t- kind: api", "f:10: this line is indented with a tab"),
        ("schemaVersion", "```yaml\nschemaVersion", "f:1: this is a Markdown fence"),
        (EXAMPLE, "# nothing\n", "the file is empty"),
    ] {
        let refusal = Lock::parse(&EXAMPLE.replace(right, wrong), "f").unwrap_err().to_string();
        assert!(refusal.contains(expected), "{wrong}: {refusal}");
    }
}

#[test]
fn a_huge_or_exploding_document_is_refused() {
    let huge = format!("{EXAMPLE}#{}", "x".repeat(yaml::MAX_BYTES));
    assert!(Lock::parse(&huge, "f").unwrap_err().cause.contains("1 MiB"));
    let levels = (1..30).map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let bomb = format!("- &a0 [x]\n{}", levels.collect::<String>());
    assert!(yaml::parse::<serde_json::Value>(&bomb, "f").is_err());
}

#[test]
fn a_difference_shows_the_meaning_and_not_the_status() {
    let edited = |from, to| example().difference(&Lock::parse(&EXAMPLE.replace(from, to), "f").unwrap());
    assert_eq!(edited("status: active", "status: failed # a comment"), None);
    assert_eq!(edited("  - package.json\n", "").unwrap(), "  deny:\n-   - package.json");
    assert_eq!(edited("make check", "make").unwrap(), "- verifyCommand: make check\n+ verifyCommand: make");
}

#[test]
fn only_names_of_the_usual_form_are_locks() {
    assert_eq!(LockFile::id_of(b"IL-10000-a-2.yaml"), Some(LockId(10000)));
    for name in
        ["IL-0001.yaml", "IL-0001-.yaml", "IL-001-a.yaml", "IL-0001-A.yaml", "IL-0001-a.yml", "IL-0001-a/b.yaml"]
    {
        assert_eq!(LockFile::id_of(name.as_bytes()), None, "{name}");
    }
}

#[test]
fn a_comma_ends_a_promise_only_before_another() {
    let keep = Keep::parse_specs("api-unchanged:a#x,a#y,no-new-dependency,custom:fast, custom, and small").unwrap();
    let payloads: Vec<_> = keep.iter().map(Keep::payload).collect();
    assert_eq!(payloads, [Some("a#x, a#y".into()), None, Some("fast, custom, and small".into())]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_back_as_it_was_written(
        text in r#"([-a1 \n\r\t:#'"\\|>*&!\[{,~\x00\x1b\x7f\x{85}\x{a0}\x{2028}\x{feff}é]|null|---|\.\.\.|\nstatus: draft){0,8}"#
    ) {
        let mut lock = Lock { utterance: text.clone(), verify_command: Some(text.clone()), ..example() };
        lock.keep[4].text = Some(text.clone());
        lock.budget.files.push(text);
        let written = with_status(&lock.to_yaml(), Status::Failed);
        prop_assert_eq!(Lock::parse(&written, "f"), Ok(Lock { status: Status::Failed, ..lock }));
    }
}

#[test]
fn the_rules_gather_the_lock_the_policy_and_the_checks() {
    let lock = Lock::parse(&format!("{}tests: {{mayFail: [own]}}", EXAMPLE), "l").unwrap();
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
