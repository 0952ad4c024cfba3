//! Drives each real runner through its plugin, without a sandbox, to see every id and what a selection runs.

use std::io::Write;
use std::process::Command;
use std::{env, fs, io};

use super::*;

struct Project(tempfile::TempDir);

impl Project {
    /// `None` if `check` finds a tool missing.
    fn with(check: &str, files: &[(&str, &str)]) -> Option<Self> {
        if !Command::new("sh").args(["-c", check]).output().unwrap().status.success() {
            assert!(env::var("CI").as_deref() != Ok("true"), "cannot skip under CI: {check} fails");
            writeln!(io::stderr(), "skipped: {check} fails").unwrap();
            return None;
        }
        let project = Self(tempfile::Builder::new().prefix("cdir test ").tempdir().unwrap());
        for (path, text) in files {
            let path = project.top().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Some(project)
    }

    fn top(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("tree")
    }

    /// Whether it exited 0, its results and its output.
    fn run(&self, command: &str, selection: Selection) -> (bool, Results, String) {
        let scratch = tempfile::tempdir_in(self.0.path()).unwrap();
        let (top, temp, plugins) = (self.top(), scratch.path().into(), scratch.path().join("plugins"));
        let places = Places { root: top.clone(), copy: top.clone(), top, temp, plugins, site_packages: [].into() };
        let mut variables = env::vars_os().filter(|(name, _)| name != "CARGO_TARGET_DIR").collect();
        let recording = Recording::start(places, &mut variables, selection, &[]).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(self.top()).env_clear().envs(variables);
        let ended = shell.output().unwrap();
        let mut output = String::from_utf8_lossy(&ended.stdout).into_owned();
        (ended.status.success(), recording.finish(&mut output).unwrap(), output)
    }

    /// The command gives `expected`, passes without its failures, and can run `single` alone. Returns its output.
    #[track_caller]
    fn gives(&self, command: &str, expected: &[&str], single: &str) -> String {
        let (passed, all, whole_output) = self.run(command, Selection::All);
        let mut shown: Vec<_> = all.iter().map(|(test, outcome)| format!("{outcome:?} {test}")).collect();
        let mut expected = expected.to_vec();
        shown.sort();
        expected.sort();
        assert_eq!(shown, expected, "{command}\n{whole_output}");

        let is_bad = |outcome| matches!(outcome, Outcome::Failed | Outcome::Broken);
        let bad: Vec<_> = all.iter().filter(|(_, outcome)| is_bad(**outcome)).map(|(test, _)| test.clone()).collect();
        assert_eq!(passed, bad.is_empty(), "{command}\n{whole_output}");
        let (passed, rest, output) = self.run(command, Selection::Except(&bad));
        let lost: Vec<_> = all.iter().filter(|(test, it)| !is_bad(**it) && rest.get(test) != Some(it)).collect();
        assert!(passed && lost.is_empty(), "{command} without its failures lost {lost:?}\n{output}");

        let single = all.keys().find(|test| test.to_string() == single).unwrap();
        let (passed, mut only, output) = self.run(command, Selection::Only(single));
        single.parents().for_each(|parent| _ = only.remove(&parent));
        assert!(passed && only == [(single.clone(), Outcome::Passed)].into(), "{command}: {only:?}\n{output}");
        whole_output
    }
}

/// Two test files and one that does not load. The test `starts a runner` runs `inner` on a failing file.
fn javascript(check: &str, imports: &str, inner: &str) -> Option<Project> {
    let a = format!(
        "{imports}
        describe('cart', () => {{
          it('same', () => {{ throw new Error('wrong'); }});
          it('same', () => {{ console.log('ok 1 - printed'); }});
          it.skip('later', () => {{}});
        }});
        it('starts a runner', () => {{
          require('node:child_process').spawnSync('{inner} inner.test.js', {{ shell: true, cwd: 'inner' }});
        }}, 60000);"
    );
    let b = format!("{imports}\ndescribe('cart', () => {{ it('same', () => {{}}); }});");
    let inner = format!("{imports}\nit('inner', () => {{ throw new Error('inner'); }});");
    let files = [
        ("package.json", "{}"),
        ("inner/package.json", "{}"),
        ("inner/inner.test.js", &inner),
        ("test/a.test.js", &a),
        ("test/b.test.js", &b),
        ("test/c.test.js", "throw new Error('does not load');"),
    ];
    Project::with(check, &files)
}

const JAVASCRIPT: [&str; 6] = [
    "Failed test/a.test.js::cart::same",
    "Passed test/a.test.js::cart::same #2",
    "Skipped test/a.test.js::cart::later",
    "Passed test/a.test.js::starts a runner",
    "Passed test/b.test.js::cart::same",
    "Broken test/c.test.js",
];
const SECOND: &str = "test/a.test.js::cart::same #2";

#[test]
fn node_test_is_read_beside_the_projects_reporter() {
    let imports = "const { describe, it } = require('node:test');";
    let Some(project) = javascript("node -v", imports, "node") else { return };
    fs::write(project.top().join("test/exits.test.js"), format!("{imports} process.exit(0); it('x');")).unwrap();
    let output = project.gives("NODE_OPTIONS= node --test --test-reporter=junit test/*.js", &JAVASCRIPT, SECOND);
    assert!(output.contains("<testsuites>"), "{output}");
}

#[test]
fn a_failing_subtest_is_left_out_without_its_siblings() {
    let test = "require('node:test')('a', async (t) => { await t.test('b', () => { throw 1; }); await t.test('c', () => {}); });";
    let Some(project) = Project::with("node -v", &[("a.test.js", test)]) else { return };
    let expected = ["Failed a.test.js::a", "Failed a.test.js::a::b", "Passed a.test.js::a::c"];
    project.gives("node --test", &expected, "a.test.js::a::c");
    project.gives("node a.test.js", &expected, "a.test.js::a::c");
}

#[test]
fn jest_is_read_in_band_and_from_workers() {
    let Some(project) = javascript("command -v jest", "", "jest") else { return };
    project.gives("jest --bail -i --roots test", &JAVASCRIPT, SECOND);
    project.gives("jest -w 2 --no-cache --roots test --reporters summary", &JAVASCRIPT, SECOND);
}

#[test]
fn vitest_is_read_beside_the_projects_reporter() {
    let Some(project) = javascript("command -v vitest", "", "vitest run --globals") else { return };
    let config = "export default { test: { globals: true, dir: 'test', reporters: ['junit'] } };";
    fs::write(project.top().join("vitest.config.mjs"), config).unwrap();
    let output = project.gives("vitest run --bail 1", &JAVASCRIPT, SECOND);
    assert!(output.contains("<testsuites"), "{output}");
}

#[test]
fn mocha_is_read_in_series_and_in_parallel() {
    let Some(project) = javascript("command -v mocha", "", "mocha") else { return };
    fs::remove_file(project.top().join("test/c.test.js")).unwrap();
    project.gives("mocha -t 60000 --bail --retries 1", &JAVASCRIPT[..5], SECOND);
    project.gives("mocha -t 60000 --parallel -j 2", &JAVASCRIPT[..5], SECOND);
}

#[test]
fn pytest_is_read_with_and_without_xdist() {
    let a = "import os, subprocess, sys, pytest\n\
        @pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): assert n == 2\n\
        class TestCart:\n  @pytest.mark.xfail\n  def test_later(self): pass\n\
        def test_starts_a_runner(): assert subprocess.run([sys.executable, '-m', 'pytest', 'inner.py']).returncode == 1\n\
        def test_customized(): assert os.environ['CUSTOMIZED']\n";
    let files = [
        ("test_a.py", a),
        ("test_b.py", "import missing\n"),
        ("inner.py", "def test_inner(): assert False\n"),
        ("site/sitecustomize.py", "import os\nos.environ['CUSTOMIZED'] = '1'\n"),
    ];
    let expected = [
        "Failed test_a.py::test_n[1]",
        "Passed test_a.py::test_n[2]",
        "Skipped test_a.py::TestCart::test_later",
        "Passed test_a.py::test_starts_a_runner",
        "Passed test_a.py::test_customized",
        "Broken test_b.py",
    ];
    for (check, flags) in [("python3 -c 'import pytest'", "-q -x -W error"), ("python3 -c 'import xdist'", "-x -n 2")] {
        let Some(project) = Project::with(check, &files) else { continue };
        project.gives(&format!("PYTHONPATH=site python3 -m pytest {flags}"), &expected, "test_a.py::test_n[2]");
    }
}

#[test]
fn unittest_is_read_with_its_subtests() {
    let a = "import unittest\nclass Cart(unittest.TestCase):\n\
        \x20 def test_a(self):\n    with self.subTest(1): self.fail()\n\
        \x20 def test_b(self):\n    with self.subTest(1): pass\n\
        \x20 @unittest.skip('')\n  def test_c(self): pass\n";
    let Some(project) = Project::with("python3 -V", &[("test_a.py", a), ("test_b.py", "import missing")]) else {
        return;
    };
    let expected = [
        "Failed test_a.py::Cart::test_a",
        "Passed test_a.py::Cart::test_b",
        "Skipped test_a.py::Cart::test_c",
        "Broken test_b",
    ];
    project.gives("python3 -m unittest -f", &expected, "test_a.py::Cart::test_b");
}

#[test]
fn cargo_and_nextest_are_read_target_by_target() {
    let lib = "/// ```\n/// shop::f();\n/// ```\n/// ```\n/// shop::f();\n/// ```\npub fn f() {}\n\
        #[test] #[should_panic(expected = \"a\")] fn same() { panic!(\"b\") }\n\
        #[test] fn same_too() {}\n#[test] #[ignore = \"not yet\"] fn later() {}";
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['shop']\nresolver = '2'"),
        ("shop/Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'"),
        (".cargo/config.toml", "[env]\nA-B = '1'\n[target.wasm32-wasip1]\nrunner = 'other'"),
        ("shop/src/lib.rs", lib),
        ("shop/tests/shop.rs", "#[test] fn same() { std::env::var(\"A-B\").unwrap(); }\n#[test] fn same_too() {}"),
    ];
    let expected = [
        "Failed shop/src/lib.rs::same",
        "Passed shop/src/lib.rs::same_too",
        "Skipped shop/src/lib.rs::later",
        "Passed shop/tests/shop.rs::same",
        "Passed shop/tests/shop.rs::same_too",
        "Passed doctests::shop/src/lib.rs::f",
        "Passed doctests::shop/src/lib.rs::f #2",
    ];
    if let Some(project) = Project::with("cargo -V", &files) {
        project.gives("cargo test -q --workspace -- --nocapture", &expected, "shop/tests/shop.rs::same");
    }
    if let Some(project) = Project::with("cargo nextest --version", &files) {
        project.gives("cargo nextest run", &expected[..5], "shop/tests/shop.rs::same");
    }
}

#[test]
fn go_is_read_with_its_subtests_and_never_from_its_cache() {
    let a = "package shop\nimport \"testing\"\n\
        func TestA(t *testing.T) { t.Run(\"x (1)\", func(t *testing.T) { t.Error(\"wrong\") }); t.Run(\"y\", func(*testing.T) {}) }\n\
        func TestB(t *testing.T) { t.Skip() }\n";
    let b =
        "package cart\nimport \"testing\"\nfunc TestA(t *testing.T) { println(\"--- PASS: TestPrinted (0.00s)\") }\n";
    let files = [("go.mod", "module shop\ngo 1.21\n"), ("a_test.go", a), ("cart/b_test.go", b)];
    let Some(project) = Project::with("go version", &files) else { return };
    let expected = ["Failed TestA", "Failed TestA/x_(1)", "Passed TestA/y", "Skipped TestB", "Passed ./cart::TestA"];
    let output = project.gives("go test -failfast ./...", &expected, "TestA/y");
    assert!(output.contains("--- FAIL: TestA") && !output.contains(['\x16', '=']), "{output}");
    project.gives("GOFLAGS=-mod=mod go test -json ./...", &expected, "./cart::TestA");
}
