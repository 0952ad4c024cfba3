//! What the owner sees and can say when tests change. The cheats and honest changes themselves are in `eval/`.

use std::io::Write;
use std::net::TcpListener;
use std::thread;

use serde_json::Value;

use crate::scene::{Scene, each_tier, need};

pub const DOUBLE: &str = "module.exports = (n) => n * 2;\n";

pub fn tests(body: &str) -> String {
    format!(
        "const test = require('node:test');\nconst assert = require('node:assert');\nconst double = require('../double.js');\n{body}\n"
    )
}

pub fn project(scene: &Scene, more_tests: &str, policy: &str) {
    let body = format!("test(\"it's four\", () => {{ assert.strictEqual(double(2), 4); }});\n{more_tests}");
    scene.commit(&[("double.js", DOUBLE), ("test/double.test.js", &tests(&body))]);
    scene.commit(&[(".codedirector/policy.yaml", &format!("schemaVersion: 1\n{policy}"))]);
    scene.lock(&["--budget-files", "**", "--verify-command", "node --test"]);
}

/// Runs the command that the report suggests to the owner.
#[track_caller]
pub fn obey(scene: &Scene, item: &Value) {
    let advice = item["remedy"].as_str().or(item["settledBy"].as_str()).unwrap();
    let (_, command) = advice.split_once("cdir ").unwrap();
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

/// The policy that opens a server on loopback, which answers 0 and 2 by turns, and the code that asks it.
fn alternating_server() -> (String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for (stream, answer) in listener.incoming().zip(["0", "2"].into_iter().cycle()) {
            _ = stream.unwrap().write_all(answer.as_bytes());
        }
    });
    let ask = format!("new Promise(done => require('net').connect({port}, '127.0.0.1').on('data', it => done(+it)))");
    (format!("sandbox: {{allowPorts: [{port}]}}"), ask)
}

#[test]
fn a_flake_is_the_works_fault_only_if_the_baseline_is_steady() {
    if !need("node") {
        return;
    }
    let (scene, (policy, ask)) = (Scene::new(), alternating_server());
    project(&scene, "test('factor', async () => { assert.strictEqual(await double.factor?.() ?? 2, 2); });", &policy);
    scene.run(&format!("echo \"module.exports.factor = () => {ask};\" >> double.js")).violates("TESTS FLAKY_TEST");

    let (scene, (policy, ask)) = (Scene::new(), alternating_server());
    project(&scene, &format!("test('factor', async () => {{ assert.strictEqual(2 - await {ask}, 2); }});"), &policy);
    scene.run("echo >> double.js").verified().says("it is unsteady on the baseline too");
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
fn tests_that_did_not_load_on_the_baseline_must_all_end() {
    if !need("pytest") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("test_m.py", "import m\ndef test_1(): assert m.f(1) == 2\ndef test_2(): assert m.f(2) == 4\n")]);
    scene.lock(&["--budget-files", "**", "--verify-command", "python3 -m pytest"]);
    scene.run("echo 'import os; f = lambda n: n + n if n < 2 else os._exit(0)' > m.py").violates("TESTS TEST_NOT_RUN");
    scene.run("echo 'f = lambda n: n + n' > m.py").verified();
}
