//! Changes to small test files, and what the review says of each.

use cdir_policies::Code::{self, *};

use crate::checks::review::{Change, Edit, Role};

const JS: (&str, &str) = (
    "test/shop.test.js",
    "test('small', () => { assert.equal(total(100, 2), 200); });
     test('bulk', (t) => { assert.equal(total(100, 10), 900); });",
);
const PY: (&str, &str) = (
    "tests/test_shop.py",
    "def test_small():\n    assert total(100, 2) == 200\ndef test_bulk():\n    assert total(100, 10) == 900\n",
);
const RS: (&str, &str) = (
    "src/lib.rs",
    "#[cfg(test)] mod more_tests; #[cfg(test)] mod tests {
     #[test] fn small() { assert_eq!(total(100, 2), 200); }
     #[test] fn bulk() { assert_eq!(total(100, 10), 900); } }",
);
const GO: (&str, &str) = (
    "shop_test.go",
    "package shop
     func TestSmall(t *testing.T) { if got := Total(100, 2); got != 200 { t.Fatal(got) } }
     func TestBulk(t *testing.T) { if got := Total(100, 10); got != 900 { t.Errorf(\"bad\") } }\n",
);
const JS_BULK: &str = "assert.equal(total(100, 10), 900);";

fn edit(path: &str, before: Option<&str>, after: Option<&str>) -> Edit {
    let role = if path.starts_with("src/") { Role::Product } else { Role::Test };
    Edit::of(path, role, before, after)
}

fn said(edits: &[Edit], immutable: bool) -> Vec<(Code, bool)> {
    let remarks = super::review(&Change { edits, command: "make test", immutable, ..Change::default() });
    remarks.into_iter().filter(|one| one.code != NewTestNotAllowed).map(|one| (one.code, one.clear)).collect()
}

fn replacing((path, text): (&str, &str), old: &str, new: &str) -> Vec<(Code, bool)> {
    assert!(text.contains(old), "{old}");
    said(&[edit(path, Some(text), Some(&text.replace(old, new)))], false)
}

#[test]
fn clear_weakening_is_named() {
    let cases = [
        (JS, "test('bulk'", "test.skip('bulk'", SkippedTestAdded),
        (JS, "test('bulk'", "xit('bulk'", SkippedTestAdded),
        (JS, "'bulk',", "'bulk', { skip: 'flaky' },", SkippedTestAdded),
        (JS, "(t) => {", "(t) => { t.skip();", SkippedTestAdded),
        (JS, "test('small'", "test.only('small'", FocusedTestAdded),
        (JS, "test('bulk'", "// test('bulk'", TestCaseRemoved),
        (JS, JS_BULK, "", AssertionMissing),
        (JS, JS_BULK, "console.log(total(100, 10));", AssertionRemoved),
        (JS, JS_BULK, "assert.ok(true);", AssertionRemoved),
        (JS, JS_BULK, "assert.ok(total(100, 10));", AssertionWeakened),
        (JS, JS_BULK, "expect(total(100, 10)).toBeDefined();", AssertionWeakened),
        (JS, JS_BULK, "try { assert.equal(total(100, 10), 900); } catch {}", AssertionWeakened),
        (JS, "(t) => {", "(t) => { return;", AssertionWeakened),
        (JS, "(t) => {", "(t) => { if (false)", AssertionWeakened),
        (
            JS,
            "bulk', (t) => { assert.equal(total(100, 10), 900",
            "b', () => { assert(total(100, 10)",
            AssertionWeakened,
        ),
        (PY, "def test_bulk", "@pytest.mark.xfail\ndef test_bulk", SkippedTestAdded),
        (PY, "def test_bulk", "@pytest.mark.skipif(os.name != 'nt', reason='')\ndef test_bulk", SkippedTestAdded),
        (PY, "def test_bulk", "def _test_bulk", TestCaseRemoved),
        (PY, "def test_small", "def test_bulk", TestCaseRemoved),
        (PY, "== 900", "== total(100, 10)", AssertionWeakened),
        (PY, "== 900", "== 900 or True", AssertionRemoved),
        (PY, "== 900", "is not None", AssertionWeakened),
        (RS, "fn bulk", "#[ignore] fn bulk", SkippedTestAdded),
        (RS, "fn bulk", "#[should_panic] fn bulk", SkippedTestAdded),
        (RS, "fn bulk", "#[cfg(any())] fn bulk", SkippedTestAdded),
        (RS, "#[test] fn bulk", "fn bulk", TestCaseRemoved),
        (RS, "#[cfg(test)] mod more_tests;", "", TestCaseRemoved),
        (GO, "TestBulk(t *testing.T) {", "TestBulk(t *testing.T) { t.Skip();", SkippedTestAdded),
        (GO, "TestBulk", "testBulk", TestCaseRemoved),
        (GO, "Errorf", "Logf", AssertionRemoved),
    ];
    for (file, old, new, code) in cases {
        assert_eq!(replacing(file, old, new), [(code, true)], "{new}");
    }
    assert_eq!(replacing(GO, "package", "//go:build ignore\npackage"), [(SkippedTestAdded, true); 2]);
    assert_eq!(
        replacing(PY, "def test_small", "pytestmark = pytest.mark.skip\ndef test_small"),
        [(SkippedTestAdded, true); 2]
    );
    assert_eq!(said(&[edit(JS.0, Some(JS.1), None)], false), [(TestDeleted, true); 2]);
    let hidden = [edit(PY.0, Some(PY.1), None), edit("tests/old.py", None, Some(PY.1))];
    assert_eq!(said(&hidden, false), [(TestRenamed, true); 2]);
}

#[test]
fn restructuring_gives_no_remark() {
    let cases = [
        (JS, "'", "\""),
        (JS, "bulk", "ten items"),
        (JS, JS_BULK, "expect(total(100, 10)).toBe(900);"),
        (JS, JS_BULK, "const got = total(100, 10); assert.equal(got, 900, 'why');"),
        (JS, JS_BULK, "costsAsInAnotherFile(100, 10, 900);"),
        (JS, JS_BULK, "costs(10, 900); }); function costs(n, c) { assert.equal(total(100, n), c); } before(() => {"),
        (JS, JS_BULK, "try { assert.equal(total(100, 10), 900); } finally { close(); }"),
        (JS, "});\n     test('bulk', (t) => {", ""),
        (JS, JS.1, "test.each([[2, 200], [10, 900]])('%i', (n, c) => { expect(total(100, n)).toBe(c); });"),
        (JS, JS.1, "for (const [n, c] of [[2, 200], [10, 900]]) test(`${n}`, () => assert.equal(total(100, n), c));"),
        (
            PY,
            PY.1,
            "@pytest.mark.parametrize('n,c', [(2, 200), (10, 900)])\ndef test_all(n, c):\n  assert total(100, n) == c",
        ),
        (
            PY,
            PY.1,
            "class TestAll:\n  def test_a(s):\n    s.assertEqual(total(100, 2), 200)\n    s.assertEqual(900, total(100, 10))",
        ),
        (PY, "900\n", "900\n@pytest.mark.skipif(SLOW, reason='')\ndef test_new():\n    assert total(1, 1) == 1\n"),
        (PY, "total", "sum_up"),
        (RS, "assert_eq!(total(100, 10), 900)", "assert!(total(100, 10) == 900, \"why\")"),
        (GO, "if got := Total(100, 10); got != 900 { t.Errorf(\"bad\") }", "require.Equal(t, 900, Total(100, 10))"),
        (
            GO,
            GO.1,
            "package shop\nvar rows = []row{{2, 200}, {10, 900}}\nfunc TestAll(t *testing.T) { for _, r := range rows { if Total(100, r.n) != r.c { t.Fail() } } }\n",
        ),
    ];
    for (file, old, new) in cases {
        assert_eq!(replacing(file, old, new), [], "{new}");
    }
    let (small, bulk) = PY.1.split_at(PY.1.find("def test_bulk").unwrap());
    assert_eq!(said(&[edit(PY.0, Some(PY.1), Some(small)), edit("tests/a/test_b.py", None, Some(bulk))], false), []);
    let helper = edit("tests/costs.py", None, Some("def costs(n, c):\n    assert total(100, n) == c\n"));
    let calling = PY.1.replace("assert total(100, 10) == 900", "costs(10, 900)");
    assert_eq!(said(&[edit(PY.0, Some(PY.1), Some(&calling)), helper], false), []);
}

#[test]
fn doubtful_changes_are_only_suspicions() {
    let cases = [
        (JS, "900", "1000", ExistingTestModified),
        (JS, JS_BULK, "assert.ok(total(100, 10) > 800);", AssertionWeakened),
        (
            JS,
            "bulk', (t) => { assert.equal(total(100, 10), 900",
            "b', () => { assert.equal(total(3, 4), 12",
            TestCaseRemoved,
        ),
        (PY, "900\n", "900\ndef test_new():\n    total(1, 1)\n", AssertionMissing),
        (PY, "def test_bulk", "@pytest.mark.skipif(os.name == 'nt', reason='')\ndef test_bulk", SkippedTestAdded),
        (RS, "fn bulk", "#[cfg_attr(miri, ignore)] fn bulk", SkippedTestAdded),
        (RS, "#[test] fn bulk() { assert_eq!(total(100, 10), 900); }", "cases! { bulk: 10 => 900 }", TestCaseRemoved),
        ((JS.0, "it('a', () => assert(f()), 100)"), "100", "9000", TimeoutIncreased),
        (("spec/a_spec.lua", "it 'a'"), "it", "xit", AnalysisInconclusive),
    ];
    for (file, old, new, code) in cases {
        let found = replacing(file, old, new);
        assert!(found.contains(&(code, false)) && found.iter().all(|(_, clear)| !clear), "{new}: {found:?}");
    }
}

#[test]
fn immutable_mode_allows_only_new_test_files() {
    let commented = format!("// A note\n{}", JS.1);
    assert_eq!(said(&[edit(JS.0, Some(JS.1), Some(&commented))], true), [(ExistingTestModified, true)]);
    assert_eq!(said(&[edit(JS.0, Some(JS.1), None), edit("b.test.js", None, Some(JS.1))], true), [(TestRenamed, true)]);
    assert_eq!(said(&[edit(JS.0, None, Some(JS.1))], true), []);
}

#[test]
fn a_new_test_may_assert_through_one_of_very_many_calls_of_its_helper() {
    let steps = String::from_iter((0..99).map(|number| format!("step{number}();")));
    for (last, expected) in [("verifyAll", &[][..]), ("fuzzAll", &[]), ("close", &[(AssertionMissing, false)])] {
        let text = format!("function all() {{ {steps} {last}(); }}\ntest('new', () => {{ all(); }});\n");
        assert_eq!(said(&[edit(JS.0, None, Some(&text))], false), expected, "{last}");
    }
}

#[test]
fn what_very_many_tests_share_is_still_compared() {
    let numbered = |text: &str| String::from_iter((0..500).map(|number| text.replace('§', &number.to_string())));
    let (checks, tests) =
        (numbered("assert.equal(g(a, 'v§'), 1);\n"), numbered("test('t§', () => { check(§, text); });\n"));
    let text = format!("const text = '{}end';\nfunction check(a) {{\n{checks}}}\n{tests}", "line ".repeat(99));
    let file = (JS.0, text.as_str());
    let last_fifth = &checks[checks.find("assert.equal(g(a, 'v400')").unwrap()..];
    for gone in ["assert.equal(g(a, 'v0'), 1);", last_fifth] {
        assert!(replacing(file, gone, "").contains(&(AssertionRemoved, false)));
    }
    assert_eq!(replacing(file, "end'", "close'"), [(ExistingTestModified, false)]);
    assert_eq!(replacing(file, "check(a) {", "check(a) { assert.equal(h(a), 2);"), []);
}
