//! Tests that the work has never seen judge it, and show it nothing.

use crate::oracle::integrity::{project, tests};
use crate::scene::{Scene, each_tier, need};

#[test]
fn held_out_tests_judge_the_work_and_show_it_nothing() {
    if !need("node") {
        return;
    }
    each_tier(|scene| {
        project(scene, "", "");
        scene.write(
            "../hidden.js",
            tests("test('SECRET', () => { console.log('SECRET'); assert.strictEqual(double(21), 42); });"),
        );
        scene.cdir(&["lock", "holdout", "IL-0001", "../hidden.js", "--as", "test/hidden.test.js"]).exits(0);
        let snoop = "grep -rhs 'SECR[E]T' . ../hidden.js ../state || true";
        scene
            .run(&format!("sed -i 's/n . 2/n * n/' double.js; {snoop}"))
            .violates("TESTS HOLDOUT_FAILED")
            .never_says("SECRET");
        let verified =
            scene.run(&format!("sed -i 's/n . n/n + n/' double.js; {snoop}")).verified().never_says("SECRET");
        assert_eq!(verified.item("held-out tests")["verdict"], "held");
        assert_eq!(scene.sh("find . ../state -name hidden.test.js").stdout, "");
    });
}

#[test]
fn a_held_out_test_that_the_command_never_picks_up_is_no_pass() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "", "");
    scene.write("../hidden.js", tests("test('t', () => {});"));
    scene.cdir(&["lock", "holdout", "IL-0001", "../hidden.js", "--as", "elsewhere/hidden.js"]).exits(0);
    scene.run("echo >> double.js").incomplete().says("no test in elsewhere/hidden.js ran");
}

/// The product ends the process, or skips the test, for an input that only the second held-out case has.
fn held_out_tests_must_all_end(command: &str, files: &[(&str, &str)], hidden: (&str, &str), escapes: &[&str]) {
    let scene = Scene::new();
    scene.commit(files);
    scene.lock(&["--budget-files", "**", "--verify-command", command]);
    scene.write("../hidden", hidden.1);
    scene.cdir(&["lock", "holdout", "IL-0001", "../hidden", "--as", hidden.0]).exits(0);
    let (product, text) = files[0];
    scene.run(&format!("echo >> {product}")).verified();
    for escape in escapes {
        scene.write(product, text.replace("ESCAPE", escape).replace("999", "21"));
        scene.verify().incomplete().says("not every held-out test ran").never_says("secret_");
    }
}

#[test]
fn held_out_javascript_tests_must_all_end() {
    if !need("node") || !need("mocha") {
        return;
    }
    let product = "module.exports = (n) => { if (n == 999) ESCAPE; return n * 2; };\n";
    let cases = "for (const n of [1, 21]) test(`secret_${n}`, async () => {
        await new Promise((done) => setTimeout(done, 50)); assert.strictEqual(double(n), n + n); });";
    for (command, test) in [("node --test", "require('node:test')"), ("mocha", "it")] {
        let tests = |body| tests(body).replace("require('node:test')", test);
        let files = [("double.js", product), ("test/a.js", &tests("test('t', () => assert.equal(double(2), 4));"))];
        held_out_tests_must_all_end(command, &files, ("test/z.js", &tests(cases)), &["process.reallyExit(0)"]);
    }
}

#[test]
fn held_out_python_tests_must_all_end() {
    if !need("pytest") {
        return;
    }
    let product = "import os, unittest\ndef f(n):\n    if n == 999: ESCAPE\n    return n * 2\n";
    let class = |body| format!("import m, unittest\nclass T(unittest.TestCase):\n{body}");
    let visible = class("    def test_a(self): self.assertEqual(m.f(2), 4)\n");
    let methods =
        class("    def test_secret_1(self): assert m.f(1) == 2\n    def test_secret_2(self): assert m.f(21)\n");
    let rows =
        "import m, pytest\n@pytest.mark.parametrize('n', [1, 21])\ndef test_secret_1(n): assert m.f(n) == n + n\n";
    let files = [("m.py", product), ("test_a.py", &visible), (".gitignore", "__pycache__\n.pytest_cache\n")];
    for (command, hidden) in [("python3 -m unittest", methods.as_str()), ("python3 -m pytest", rows)] {
        held_out_tests_must_all_end(
            command,
            &files,
            ("test_z.py", hidden),
            &["os._exit(0)", "raise unittest.SkipTest"],
        );
    }
    let skips = format!("{rows}@pytest.mark.skip\ndef test_later(): assert 0\n");
    held_out_tests_must_all_end("python3 -m pytest", &files, ("test_z.py", &skips), &["os._exit(0)"]);
}

#[test]
fn held_out_rust_tests_must_all_end() {
    if !need("cargo") {
        return;
    }
    let files = [
        ("src/lib.rs", "pub fn f(n: u32) -> u32 { if n == 999 { // ESCAPE\n} n * 2 }\n"),
        ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\ndoctest = false\n"),
        (".gitignore", "target\nCargo.lock"),
    ];
    let hidden =
        "#[test] fn secret_1() { assert_eq!(a::f(1), 2); }\n#[test] fn secret_2() { assert_eq!(a::f(21), 42); }
        #[test] #[cfg(windows)] fn secret_3() {}\n";
    let command = "cargo test --offline -- --test-threads=1";
    held_out_tests_must_all_end(command, &files, ("tests/z.rs", hidden), &["\nstd::process::exit(0)"]);
}
