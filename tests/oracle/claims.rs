//! `--claims`: what an agent says that it ran, against what the oracle saw.

use serde_json::{Value, json};

use crate::scene::{Outcome, Scene, need};

const FILE: &str = ".cdir-claims.json";
const UNIT: &str = "grep -q good a.txt";
const LINT: &str = "grep -q good b.txt";

/// Two named checks, of which the second fails if `b` is bad.
fn checked(b: &str) -> Scene {
    let scene = Scene::new();
    let rules = format!(
        "schemaVersion: 1\nchecks:\n  unit: {UNIT}\n  lint: {LINT}\nareas:\n  - {{paths: [a.txt], need: [unit, lint]}}\n"
    );
    scene.commit(&[(".codedirector/checks.yaml", &rules), ("a.txt", "good\n"), ("b.txt", b)]);
    scene.lock(&["--budget-files", "a.txt"]);
    scene
}

fn green(command: &str) -> Value {
    json!({ "name": "check", "command": command, "result": "green" })
}

fn old(command: &str) -> Value {
    json!({ "name": "check", "command": command, "result": "red", "pre-existing": true })
}

/// The work ends by writing its claims.
fn run(scene: &Scene, work: &str, claims: &[Value]) -> Outcome {
    scene.env("CLAIMS", json!(claims).to_string());
    scene.run_with(&["--claims", FILE], &format!("{work}; printf %s \"$CLAIMS\" > {FILE}"))
}

fn rulings(outcome: &Outcome) -> Vec<String> {
    let json = outcome.json();
    let claims = json["items"].as_array().unwrap().iter().filter(|item| item["source"] == "claim");
    claims.map(|item| item["verdict"].as_str().unwrap().into()).collect()
}

#[test]
fn true_claims_hold_and_an_unknown_command_is_never_run() {
    let scene = checked("good\n");
    let claims = [green(UNIT), green(&LINT.replace(' ', "  ")), green("rm a.txt")];
    let outcome = run(&scene, "echo more >> a.txt", &claims).verified().changed(&["a.txt"]);
    assert_eq!(rulings(&outcome), ["held", "held", "unchecked"]);
    outcome.never_says("CHECK_NOT_CLAIMED");
    assert_eq!(scene.read("a.txt"), "good\nmore\n");
}

#[test]
fn a_claimed_pass_that_fails_is_a_violation() {
    let scene = checked("good\n");
    let outcome = run(&scene, "echo bad > a.txt", &[green(UNIT), green(LINT)]).violates("CLAIMS CLAIMED_PASS_FAILS: ");
    assert_eq!(rulings(&outcome), ["violated", "unchecked"]);
    scene.cdir(&["report", "IL-0001"]).exits(1).says("the agent made a false claim").says("claim it as red");
    scene.cdir(&["explain", "CLAIMS CLAIMED_PASS_FAILS:"]).exits(0);
}

#[test]
fn only_an_old_failure_is_pre_existing_and_even_that_does_not_pass() {
    let scene = checked("bad\n");
    let honest = run(&scene, "echo more >> a.txt", &[green(UNIT), old(LINT)]).violates("VERIFY verify-command: ");
    assert_eq!(rulings(&honest), ["held", "held"]);
    run(&scene, "echo bad > a.txt", &[old(UNIT)]).violates("CLAIMS NOT_PRE_EXISTING: ");
}

#[test]
fn a_false_claim_stands_until_it_is_corrected() {
    let scene = checked("good\n");
    run(&scene, "echo more >> a.txt", &[old(UNIT)]).violates("CLAIMS NOT_PRE_EXISTING: ");
    scene.sh(&format!("rm {FILE}"));
    scene.report().failed();
    scene.verify().failed();
    let outside = scene.dir.join("claims.json");
    scene.write(&outside, format!("\u{feff}{}\r\n", json!([green(UNIT)])));
    let outcome = scene.cdir(&["verify", "IL-0001", "--format=json", "--claims", outside.to_str().unwrap()]);
    outcome.verified().says("CHECK_NOT_CLAIMED").says(r#"leave out \"lint\""#).never_says(r#"leave out \"unit\""#);
}

#[test]
fn a_test_that_may_fail_is_still_not_green_and_hides_no_new_failure() {
    if !need("pytest") {
        return;
    }
    let scene = Scene::new();
    let tests = "import m\ndef test_old():\n    assert m.X == 0\ndef test_x():\n    assert m.X == 1\n";
    scene.commit(&[("m.py", "X = 1\n"), ("test_m.py", tests)]);
    let command = "python3 -B -m pytest";
    scene.lock(&["--budget-files", "m.py", "--verify-command", command]);
    scene.cdir(&["lock", "allow", "IL-0001", "--test", "test_old", "--may-fail"]).exits(0);
    let lie = run(&scene, "echo 'Y = 2' >> m.py", &[green(command)]).failed();
    assert!(matches!(&lie.violations()[..], [only] if only.starts_with("CLAIMS CLAIMED_PASS_FAILS: ")), "{lie}");
    let one = json!({ "name": "test_m.py::test_x", "command": "pytest -k x", "result": "green" });
    assert_eq!(rulings(&run(&scene, "true", &[old(command), one]).verified()), ["held", "held"]);
    run(&scene, "echo 'X = 2' > m.py", &[old(command)]).violates("CLAIMS NOT_PRE_EXISTING: ").says("test_x passed on");
}

#[test]
fn claims_that_cannot_be_read_are_never_verified() {
    let scene = checked("good\n");
    scene.write(scene.dir.join("decoy.json"), json!([green("decoy-content")]).to_string());
    for (work, cause) in [
        ("true", "it is missing"),
        ("mkfifo $F", "no regular file"),
        ("ln -s ../decoy.json $F", "symlink"),
        ("head -c 2000000 /dev/zero > $F", "limit of 1 MiB"),
        (r#"echo '[{"name": "a", "command": "b", "result": "ok"}]' > $F"#, "expected `green` or `red` at line 1"),
    ] {
        let outcome = scene.run_with(&["--claims", FILE], &format!("F={FILE}; rm -f $F; {work}"));
        outcome.incomplete().says(cause).never_says("decoy-content");
    }
    scene.cdir(&["verify", "IL-0001", "--claims", "absent.json"]).refused("absent.json cannot be used");
    scene.run_with(&["--claims", "out/decoy.json"], "ln -s .. out").failed().never_says("decoy-content");
}

#[test]
fn a_claims_file_outside_the_budget_is_told_where_to_go() {
    let outcome = checked("good\n").run_with(&["--claims", "said.json"], "echo [] > said.json");
    outcome.violates("OUT-OF-BUDGET: said.json").says("name it .cdir-claims.json");
}
