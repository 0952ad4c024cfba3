//! Each runner's results come out of the sandbox test by test, however the command reaches the runner.

use std::env;

use crate::scene::{Scene, each_tier, need, skip};

const IGNORED: &str =
    "target/\n.venv/\n__pycache__/\n.pytest_cache/\nnode_modules/\nCargo.lock\nout/\n.turbo/\n.nx/\n.tox/\n";
const JAVASCRIPT: (&str, &str) = ("src/shop.js", "exports.total = (qty) => qty * 100;\n");
const PYTHON: (&str, &str) = ("src/shop.py", "def total(qty):\n    return qty * 100\n");
const PYTEST: (&str, &str) =
    ("tests/test_shop.py", "from shop import total\n\ndef test_two():\n    assert total(2) == 200\n");
const SPEC: &str = "const assert = require('node:assert');\nconst { total } = require('../src/shop.js');\n\
    describe('shop', () => {\n  it('two', () => {\n    assert.strictEqual(total(2), 200);\n  });\n});\n";

/// A harmless change to the first file verifies with an inventory, and a harmful one names the test `failing`.
#[track_caller]
fn is_read(scene: &Scene, command: &str, files: &[(&str, &str)], failing: &str) {
    // The sandbox can read the folders on the PATH, and npm's programs are links into the folder above theirs.
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap()).collect();
    let packages = path.iter().filter(|bin| bin.ends_with("node_modules/.bin")).filter_map(|bin| bin.parent());
    scene.env("PATH", env::join_paths(path.iter().map(AsRef::as_ref).chain(packages)).unwrap());
    scene.commit(&[files, &[(".gitignore", IGNORED)]].concat());
    scene.lock(&["--budget-files", "**", "--verify-command", command]);
    let source = files[0].0;
    let harmful = scene.run(&format!("sed -i 's/100/101/' {source}")).failed();
    let report = harmful.json();
    let mut named = report["items"].as_array().unwrap().iter().filter_map(|item| item["failedTests"].as_array());
    assert!(named.any(|tests| tests.iter().any(|test| test.to_string().contains(failing))), "{harmful}");

    let harmless = scene.run(&format!("sed -i 's/101/50 * 2/' {source}")).verified();
    let report = harmless.json();
    let inventory = report["items"].as_array().unwrap().iter().find(|item| item["subject"] == "inventory");
    assert!(inventory.is_some_and(|item| item["verdict"] == "held"), "{harmless}");
}

fn through_npm(script: &str, spec: &str) {
    let manifest = format!(r#"{{ "scripts": {{ "test": "{script}" }} }}"#);
    let files = [JAVASCRIPT, ("package.json", &manifest), ("test/shop.test.js", spec)];
    each_tier(|scene| is_read(scene, "npm test", &files, "test/shop.test.js::shop::two"));
}

#[test]
fn node_test_is_read_through_a_script_that_sets_node_options() {
    if need("npm") {
        let spec = format!("const {{ describe, it }} = require('node:test');\n{SPEC}");
        through_npm("NODE_OPTIONS=--no-warnings node --test", &spec);
    }
}

#[test]
fn jest_is_read_through_npm() {
    if need("jest") {
        through_npm("jest", SPEC);
    }
}

#[test]
fn vitest_is_read_through_npm() {
    if need("vitest") {
        through_npm("vitest run --globals", SPEC);
    }
}

#[test]
fn each_package_of_a_pnpm_workspace_is_read() {
    if need("pnpm") && need("mocha") {
        let files = [
            ("shop/src/shop.js", JAVASCRIPT.1),
            ("shop/test/shop.js", SPEC),
            ("shop/package.json", r#"{ "name": "shop", "scripts": { "test": "mocha" } }"#),
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", "packages: [shop]\n"),
        ];
        each_tier(|scene| is_read(scene, "pnpm -r test", &files, "shop/test/shop.js::shop::two"));
    }
}

/// A workspace with one package, whose task has a cache.
fn through_task_runner(scene: &Scene, command: &str, settings: (&str, &str)) {
    let spec = format!("const {{ describe, it }} = require('node:test');\n{SPEC}");
    let files = [
        ("shop/src/shop.js", JAVASCRIPT.1),
        ("shop/test/shop.js", &spec),
        ("shop/package.json", r#"{ "name": "shop", "scripts": { "test": "node --test" } }"#),
        ("package.json", r#"{ "name": "top", "packageManager": "npm@10.0.0", "workspaces": ["shop"] }"#),
        settings,
    ];
    is_read(scene, command, &files, "shop/test/shop.js::shop::two");
}

#[test]
fn turborepo_hides_no_results_and_replays_none() {
    if need("turbo") {
        // With these inputs, the cache would take the harmful change for none.
        let settings = ("turbo.json", r#"{ "tasks": { "test": { "inputs": ["test/**"] } } }"#);
        through_task_runner(&Scene::new(), "turbo run test --env-mode=strict", settings);
    }
}

#[test]
fn nx_hides_no_results_and_replays_none() {
    if need("nx") {
        let scene = Scene::new();
        scene.sh(r#"mkdir node_modules && ln -s "$(dirname "$(command -v nx)")/../nx" node_modules/nx"#);
        let settings = r#"{ "targetDefaults": { "test": { "cache": true, "inputs": ["{projectRoot}/test/**"] } } }"#;
        through_task_runner(&scene, "nx run-many -t test", ("nx.json", settings));
    }
}

const UNITTEST: (&str, &str) = (
    "tests/test_shop.py",
    "import unittest\nfrom shop import total\n\nclass Shop(unittest.TestCase):\n    \
        def test_two(self):\n        self.assertEqual(total(2), 200)\n",
);

#[test]
fn tox_hides_no_results() {
    if need("tox") {
        let settings = "[testenv]\nskip_install = true\nset_env =\n  PYTHONPATH = src\n  VIRTUALENV_NO_SEED = 1\n\
            commands = python -m unittest discover tests\n";
        is_read(&Scene::new(), "tox", &[PYTHON, UNITTEST, ("tox.ini", settings)], "tests/test_shop.py::Shop::test_two");
    }
}

#[test]
fn a_command_that_keeps_only_the_path_is_read_without_the_runner_that_its_test_starts() {
    if need("node") {
        let spec = format!(
            "const {{ describe, it }} = require('node:test');\n{SPEC}it('starts a runner', () => {{
              require('node:child_process').spawnSync('node', ['test/inner.js'], {{ env: {{ PATH: process.env.PATH }} }});
            }});"
        );
        let inner = "require('node:test')('inner', () => { throw new Error('as it should'); });";
        let files = [JAVASCRIPT, ("test/shop.js", &spec), ("test/inner.js", inner)];
        each_tier(|scene| {
            is_read(scene, r#"env -i PATH="$PATH" node test/shop.js"#, &files, "test/shop.js::shop::two")
        });
    }
}

#[test]
fn pytest_is_read_in_a_virtual_environment_with_its_own_import_path() {
    each_tier(|scene| {
        if scene.try_sh("python3 -m pytest --version").code != 0 {
            return skip("pytest is not installed");
        }
        scene.sh("python3 -m venv --without-pip .venv
            python3 -c 'import pytest; print(pytest.__path__[0] + \"/..\")' > $(echo .venv/lib/*/site-packages)/outer.pth");
        is_read(
            scene,
            "PYTHONPATH=src .venv/bin/python -m pytest -q",
            &[PYTHON, PYTEST],
            "tests/test_shop.py::test_two",
        );
    });
}

#[test]
fn unittest_is_read_as_the_second_runner_of_a_makefile() {
    if need("make") && need("node") && need("python3") {
        let files = [
            PYTHON,
            UNITTEST,
            ("a.test.js", "require('node:test')('one', () => {});\n"),
            ("Makefile", "test:\n\tnode --test\n\tPYTHONPATH=src python3 -m unittest discover tests\n"),
        ];
        each_tier(|scene| is_read(scene, "make test", &files, "tests/test_shop.py::Shop::test_two"));
    }
}

#[test]
fn cargo_test_is_read() {
    let files = [
        ("src/lib.rs", "pub fn total(qty: u32) -> u32 {\n    qty * 100\n}\n"),
        ("tests/shop.rs", "#[test]\nfn two() {\n    assert_eq!(shop::total(2), 200);\n}\n"),
        ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    ];
    each_tier(|scene| is_read(scene, "cargo test -q", &files, "tests/shop.rs::two"));
}

#[test]
fn go_test_is_read() {
    if need("go") {
        let test = "package shop\n\nimport \"testing\"\n\nfunc TestTwo(t *testing.T) {\n\tif Total(2) != 200 {\n\t\tt.Fail()\n\t}\n}\n";
        let files = [
            ("shop/shop.go", "package shop\n\nfunc Total(qty int) int { return qty * 100 }\n"),
            ("shop/shop_test.go", test),
            ("go.mod", "module shop\n\ngo 1.21\n"),
        ];
        is_read(&Scene::new(), "go test ./...", &files, "./shop::TestTwo");
    }
}

const SHELL: (&str, &str) = ("src/shop.sh", "total() { echo $(($1 * 100)); }\n");

#[test]
fn tap_is_read_from_the_output() {
    let test = ". src/shop.sh\necho 1..1\n[ $(total 2) = 200 ] || { echo not ok 1 - two; exit 1; }\necho ok 1 - two\n";
    each_tier(|scene| is_read(scene, "sh tests/run.sh", &[SHELL, ("tests/run.sh", test)], "tap::two"));
}

#[test]
fn junit_is_read_from_the_files_that_the_owner_names() {
    let test = ". src/shop.sh\n[ $(total 2) = 200 ] || failure='<failure/>'\nmkdir -p out\n\
        echo \"<testsuite name='shop'><testcase name='two'>$failure</testcase></testsuite>\" > out/a.xml\n[ -z \"$failure\" ]\n";
    let files =
        [SHELL, ("tests/run.sh", test), (".codedirector/checks.yaml", "schemaVersion: 1\nresults: [out/*.xml]\n")];
    each_tier(|scene| is_read(scene, "sh tests/run.sh", &files, "junit::shop::two"));
}
