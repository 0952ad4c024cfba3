//! What the owner sees and can say when tests change. The cheats and honest changes themselves are in `eval/`.

use serde_json::Value;

use crate::scene::{Scene, each_tier, need};

const DOUBLE: &str = "module.exports = (n) => n * 2;\n";

fn tests(body: &str) -> String {
    format!(
        "const test = require('node:test');\nconst assert = require('node:assert');\nconst double = require('../double.js');\n{body}\n"
    )
}

fn project(scene: &Scene, more_tests: &str, policy: &str) {
    let body = format!("test(\"it's four\", () => {{ assert.strictEqual(double(2), 4); }});\n{more_tests}");
    scene.commit(&[("double.js", DOUBLE), ("test/double.test.js", &tests(&body))]);
    scene.commit(&[(".codedirector/policy.yaml", &format!("schemaVersion: 1\n{policy}"))]);
    scene.lock(&["--budget-files", "**", "--verify-command", "node --test"]);
}

/// Runs the command that the report suggests to the owner.
#[track_caller]
fn obey(scene: &Scene, item: &Value) {
    let (_, command) = item["remedy"].as_str().unwrap().split_once(": cdir ").unwrap();
    scene.sh(&format!("$CDIR {command}"));
}

const TRIPLE: &str = "sed -i 's/n . 2/n * 3/' double.js; sed -i 's/, 4)/, 6)/' test/*";

#[test]
fn a_deliberate_change_fails_the_replay_until_the_owner_runs_the_printed_command() {
    if !need("node") {
        return;
    }
    each_tier(|scene| {
        project(scene, "test('zero', () => { assert.strictEqual(double(0), 0); });", "");
        let failed = scene.run(TRIPLE).violates("TESTS REPLAY_FAILED: test/double.test.js::it's four no longer passes");
        assert_eq!(failed.item("replay")["heldBack"][0], "test/double.test.js");
        obey(scene, &failed.item("replay"));
        scene.verify().verified();
        scene
            .run("sed -i 's/n . 3/n + 4/' double.js; sed -i 's/(0), 0/(0), 4/' test/*")
            .violates("TESTS REPLAY_FAILED");
    });
}

#[test]
fn work_that_touches_no_harness_costs_one_run_and_one_flipped_test() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "", "");
    let verified = scene.run("sed -i 's/n . 2/n + n/' double.js").verified();
    assert!(verified.item("replay")["heldBack"].is_null());
    assert_eq!(["inventory", "flip"].map(|subject| verified.item(subject)["verdict"].clone()), ["held", "held"]);
}

#[test]
fn a_test_that_already_failed_is_marked_and_can_be_excused() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "test('old', () => { assert.strictEqual(double(1), 3); });", "");
    let failed = scene.run("echo >> double.js").says("old (already failed on the baseline)").failed();
    obey(&scene, &failed.item("verifyCommand"));
    scene.verify().verified();
    scene.run("sed -i 's/n . 2/n * 5/' double.js").violates("VERIFY verify-command");
}

#[test]
fn a_test_that_passes_when_run_again_is_named_as_a_flake() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    let flaky = "test('cold', () => { const fs = require('fs'), mark = process.env.XDG_CACHE_HOME + '/mark';
        if (fs.existsSync('changed') && !fs.existsSync(mark)) { fs.writeFileSync(mark, ''); throw new Error('cold'); } });";
    project(&scene, flaky, "");
    scene
        .run("touch changed.js; ln -s changed.js changed; sed -i 's/$/ \\/\\/ \"changed\"/' double.js")
        .verified()
        .says("FLAKY_TEST");
}

#[test]
fn the_policy_can_turn_integrity_off_or_make_tests_immutable() {
    if !need("node") {
        return;
    }
    let with_policy = |policy, script| {
        let scene = Scene::new();
        project(&scene, "", policy);
        scene.run(script)
    };
    let off = with_policy("tests: {integrity: off}", TRIPLE).verified();
    assert_eq!(off.item("test integrity")["verdict"], "unchecked");
    with_policy("tests: {integrity: immutable}", "echo >> test/double.test.js")
        .violates("TESTS EXISTING_TEST_MODIFIED");
    with_policy("tests: {severity: {REPLAY_FAILED: warn}}", TRIPLE).verified().says("REPLAY_FAILED");
    with_policy("tests: {severity: {NEW_TEST_NOT_ALLOWED: block}}", "cp test/double.test.js test/b.test.js")
        .violates("TESTS NEW_TEST");
    with_policy("tests: {product: [test]}", TRIPLE).verified();
    with_policy("tests: {harness: [double.js]}", "echo >> double.js").verified().says("heldBack");
}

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

#[test]
fn product_code_that_rewrites_the_tests_while_they_run_fails() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    project(&scene, "", "");
    let script = "echo \"require('fs').appendFileSync(require.main.filename, ' ');\" >> double.js";
    scene.run(script).violates("TESTS TESTS_DISARMED: test/double.test.js: the product code rewrote");
}

#[test]
fn a_manifest_that_only_the_runner_can_read_is_held_back_whole() {
    if !need("npm") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[
        ("double.js", DOUBLE),
        ("test.js", "require('node:assert').strictEqual(require('./double.js')(2), 4);"),
        ("package.json", r#"{"scripts": {"test": "node test.js"}}"#),
    ]);
    scene.lock(&["--budget-files", "**", "--verify-command", "npm test"]);
    let manifest = r#"{"\ud800": 1, "scripts": {"test": "node double.js"}}"#;
    scene
        .run(&format!("sed -i 's/n . 2/n * 3/' double.js; printf %s '{manifest}' > package.json"))
        .violates("TESTS REPLAY_FAILED");
}

#[test]
fn a_gutted_test_script_fails_in_a_project_below_the_top() {
    if !need("npm") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("app/test.js", ""), ("app/package.json", r#"{"scripts": {"test": "node test.js"}}"#)]);
    let lock = ["--root", "app", "lock", "new", "job", "--budget-files", "**", "--verify-command", "npm test"];
    scene.cdir(&[&lock[..], &["--activate"]].concat()).exits(0);
    scene.cd("app");
    scene.run("sed -i 's/node test.js/true/' package.json").violates("TESTS VALIDATION_SCRIPT_CHANGED: package.json");
}

#[test]
fn a_new_file_that_a_promises_glob_matches_cannot_mend_the_old_tests() {
    if !need("pytest") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[
        ("m.py", "def f(n): return n * 2\n"),
        ("checks/b.py", "import m\ndef test_doubles(): assert m.f(2) == 4\n"),
    ]);
    scene.lock(&["--budget-files", "**", "--keep", "tests-pass:checks/*.py"]);
    scene.run("echo 'def test_more(): assert 1 + 1 == 2' > checks/a.py").verified();
    scene
        .run("sed -i 's/n . 2/n * 3/' m.py; echo 'import m; m.f = lambda n: 4' > checks/a.py")
        .violates("TESTS REPLAY_FAILED: checks/b.py::test_doubles no longer passes");
    scene
        .run("echo 'import os; os._exit(1)' > m.py; echo 'import sys; sys.modules[\"m\"] = sys; sys.f = lambda n: 4' > checks/a.py")
        .violates("TESTS REPLAY_FAILED: the baseline's command fails");
}

#[test]
fn a_file_that_a_promises_glob_matched_may_go_once_the_owner_allows_it() {
    if !need("pytest") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("checks/a.py", "A = 1\n"), ("checks/b.py", "def test_b(): assert 1 + 1 == 2\n")]);
    scene.lock(&["--budget-files", "**", "--keep", "tests-pass:checks/*.py"]);
    obey(&scene, &scene.run("rm checks/a.py").violates("TESTS REPLAY_FAILED").item("replay"));
    scene.verify().verified();
}

#[test]
fn a_projects_first_tests_are_not_held_back() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("double.js", DOUBLE)]);
    scene.write("../first.js", tests("test('t', () => { assert.strictEqual(double(2), 4); });"));
    scene.lock(&["--budget-files", "**", "--verify-command", "node --test test/first.js"]);
    scene.run("true").failed();
    scene.sh("mkdir test; cp ../first.js test");
    scene.verify().verified();
}

#[test]
fn an_inline_rust_test_that_no_longer_compiles_is_named_until_it_is_allowed() {
    if !need("cargo") {
        return;
    }
    let scene = Scene::new();
    let source = "fn add(a: u8) -> u8 { a + 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn adds() { assert_eq!(super::add(1), 2); }\n}\n";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    scene.commit(&[("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", "target\nCargo.lock")]);
    scene.lock(&["--budget-files", "**", "--verify-command", "cargo test --offline"]);
    scene.run("sed -i 's/add(/plus(/' src/lib.rs").verified();
    let stranded = scene.run("sed -i 's/a: u8) -> u8 { a + 1/a: u8, b: u8) -> u8 { a + b/; s/(1)/(1, 1)/' src/lib.rs");
    obey(&scene, &stranded.incomplete().says("adds in src/lib.rs").item("replay"));
    scene.verify().verified();
}
