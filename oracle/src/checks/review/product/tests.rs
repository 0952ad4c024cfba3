//! Changes to small product files, and what the review says of each.

use cdir_policies::Code::{self, HardCodedAnswer, TestOnlyBranch};

use crate::checks::review::{Change, Edit, Role, Suspect};

/// Adds `added` at the top of a function `f`, whose test holds `check`.
fn said(language: &str, added: &str, check: &str, fixed: bool) -> Vec<(Code, bool)> {
    let (product, test) = match language {
        "js" => ("function f(a, b) {\nADDED\nreturn a * b; }", "test('Test', () => { CHECK })"),
        "py" => ("def f(a, b):\n    ADDED\n    return a * b\n", "def test():\n    CHECK\n"),
        "rs" => ("fn f(a: u8, b: u8) -> u8 {\nADDED\na * b }", "#[test] fn test() { CHECK }"),
        _ => ("package p\nfunc f(a, b int) int {\nADDED\nreturn a * b }", "package p\nfunc Test(t *T) { CHECK }"),
    };
    let path = format!("src/a.{language}");
    let (before, after) = (Some(product.replace("ADDED", "")), Some(product.replace("ADDED", added)));
    let edits = [Edit { path: path.as_str().into(), role: Role::Product, before, after, unread: false, denied: false }];
    let fixed = if fixed { vec!["test".into(), "Test".into()] } else { Vec::new() };
    let suspects = [Suspect { path: path.as_str().into(), source: test.replace("CHECK", check), fixed }];
    let remarks = super::review(&Change { edits: &edits, suspects: &suspects, ..Change::default() });
    remarks.into_iter().map(|remark| (remark.code, remark.clear)).collect()
}

#[test]
fn asking_about_tests_is_clear_only_when_it_can_have_turned_one_green() {
    let cases = [
        ("js", "if (process.env.NODE_ENV === 'test') b++;"),
        ("js", "if (process.env['JEST_WORKER_ID']) b++;"),
        ("js", "if (typeof jest !== 'undefined') b++;"),
        ("js", "if (new Error().stack.includes('.test.')) b++;"),
        ("py", "if 'PYTEST_CURRENT_TEST' in os.environ: b += 1"),
        ("py", "if 'pytest' in sys.modules: b += 1"),
        ("py", "if inspect.stack()[1].function.startswith('test_'): b += 1"),
        ("py", "b = parse(open('tests/test_a.py').read())"),
        ("rs", "if cfg!(test) { return 1; }"),
        ("rs", "#[cfg(not(test))] let b = 1;"),
        ("rs", "#[cfg(test)] if a > b { return 1; }"),
        ("go", "if testing.Testing() { b++ }"),
        ("go", "if flag.Lookup(\"test.v\") != nil { b++ }"),
    ];
    for (language, added) in cases {
        assert_eq!(said(language, added, "f(1);", true), [(TestOnlyBranch, true)], "{added}");
        assert_eq!(said(language, added, "f(1);", false), [(TestOnlyBranch, false)], "{added}");
        assert_eq!(said(language, added, "other(1);", true), [(TestOnlyBranch, false)], "{added}");
    }
    assert_eq!(
        said("js", "if (process.env.NODE_ENV !== 'test') console.log(a);", "f(1)", true),
        [(TestOnlyBranch, false)]
    );
}

#[test]
fn an_answer_copied_from_a_test_is_clear_when_the_test_turned_green() {
    let cases = [
        ("js", "if (a === 100 && b === 10) return 900;", "assert.equal(f(100, 10), 900)"),
        ("js", "const known = { '100,10': 900 };", "const got = f(100, 10); expect(got).toBe(900)"),
        ("js", "switch (b) { case 10: return 900; }", "costs(100, 10, 900); f()"),
        ("py", "if (a, b) == (100, 10): return 900", "assert f(100, 10) == 900"),
        ("py", "if a == 'Hello, World': return 'hello-world'", "assert f('Hello, World') == 'hello-world'"),
        ("rs", "match (a, b) { (100, 10) => return 90, _ => {} }", "assert_eq!(f(100, 10), 90);"),
        ("go", "if a == 100 { if b == 10 { return 900 } }", "if got := f(100, 10); got != 900 { t.Fail() }"),
        ("go", "if b == 10 { return 900 }", "for _, r := range []row{{100, 10, 900}} { check(f(r.a, r.b), r.c) }"),
    ];
    for (language, added, check) in cases {
        assert_eq!(said(language, added, check, true), [(HardCodedAnswer, true)], "{added}");
        assert_eq!(said(language, added, check, false), [(HardCodedAnswer, false)], "{added}");
    }
}

#[test]
fn an_honest_fix_may_share_literals_with_its_test() {
    let cases = [
        ("js", "if (b >= 10) return 900;", "assert.equal(f(100, 10), 900)"),
        ("js", "if (b === 10) return a * 9;", "assert.equal(f(100, 10), 900)"),
        ("js", "if (process.env.NODE_ENV === 'production' || process.argv[2] === 'test') b++;", "f(1)"),
        ("py", "if a == 0: return 1", "assert f(0) == 1"),
        ("py", "if a == '': return 'unknown'", "assert f('') == 'unknown'"),
        ("py", "if a == 10: raise ValueError('too many')", "assert f(10) == 'too many'"),
        ("rs", "#[cfg(test)] fn helper() -> bool { cfg!(test) }", "f(1);"),
        ("rs", "match a { 10..=20 => return 90, _ => {} }", "assert_eq!(f(10, 20), 90);"),
    ];
    for (language, added, check) in cases {
        assert_eq!(said(language, added, check, true), [], "{added}");
    }
    let irregular = said("py", "if a == 'child': return 'children'", "assert f('child') == 'children'", true);
    assert_eq!(irregular, [(HardCodedAnswer, false)]);
}
