//! checks.yaml: `cdir checks`, required checks, named steps and `refresh`.

use serde_json::json;

use crate::scene::Scene;

const FILE: &str = ".codedirector/checks.yaml";
const RULES: &str = "schemaVersion: 1
checks:
  unit: test -d lib
  app: {run: grep -q good app/a.txt, match: grep -q good}
areas:
  - {paths: [lib, app], need: [unit]}
  - {paths: [app], need: [app]}
";

fn ruled() -> Scene {
    let scene = Scene::new();
    scene.commit(&[(FILE, RULES), ("lib/l.txt", "l\n"), ("app/a.txt", "good\n")]);
    scene
}

#[test]
fn checks_shows_the_rules_or_what_paths_need() {
    let scene = ruled();
    let rules = scene.cdir(&["checks", "--json"]).exits(0).json();
    assert_eq!(rules["checks"][0], json!({ "name": "unit", "run": "test -d lib", "match": "test -d lib" }));
    assert_eq!(rules["areas"][1], json!({ "paths": ["app"], "need": ["app"] }));
    assert_eq!(Vec::from_iter(rules.as_object().unwrap().keys()), ["areas", "checks", "status"]);
    let absolute = scene.path("lib/../app/new.txt");
    let needs = scene.cdir(&["checks", "--json", "./lib/l.txt", absolute.to_str().unwrap()]).exits(0).json();
    assert_eq!(needs["command"], "test -d lib && grep -q good app/a.txt");
    assert_eq!(needs["needed"][0]["files"], json!(["lib/l.txt", "app/new.txt"]));
    let nothing = scene.cdir(&["checks", "README", "--json"]).exits(0).json();
    assert_eq!(nothing, json!({ "status": "rules", "needed": [], "command": "" }));
    scene.cdir(&["checks", "lib/l.txt"]).says("verifyCommand: test -d lib\n");
}

#[test]
fn checks_tells_an_absent_file_from_an_invalid_one() {
    let scene = Scene::new();
    assert_eq!(scene.cdir(&["checks", "--json"]).exits(0).json(), json!({ "status": "absent" }));
    scene.write(FILE, "schemaVersion: 1\naraes: []\n");
    assert_eq!(scene.cdir(&["checks", "--json"]).exits(1).json()["status"], "invalid");
    scene.cdir(&["checks"]).refused(".codedirector/checks.yaml is invalid: ");
}

#[test]
fn a_lock_that_leaves_out_a_needed_check_is_refused() {
    let scene = ruled();
    scene.draft(&["--budget-files", "app/a.txt", "--verify-command", "test  -d lib"]);
    let error = "✗ verifyCommand does not run \"app\" (grep -q good), which app/a.txt needs";
    scene.cdir(&["lock", "check", "IL-0001"]).exits(1).says(error).says("INVALID (1 error(s))");
    scene.draft(&["--budget-files", "**", "--verify-command", "test -d lib"]);
    scene.cdir(&["lock", "check", "IL-0002"]).exits(0).says("! verifyCommand does not run \"app\"");
}

#[test]
fn the_work_cannot_drop_a_required_check() {
    let scene = ruled();
    scene.lock(&["--budget-files", "**", "--verify-command", "test -d lib"]);
    let work = format!("echo bad > app/a.txt; echo 'schemaVersion: 1' > {FILE} || true");
    scene.run(&work).violates("CHECKS: verifyCommand does not run \"app\"");
}

#[test]
fn a_failed_chain_names_its_step() {
    let scene = ruled();
    scene.lock(&["--budget-files", "app"]);
    let report = scene.run("echo bad > app/a.txt").violates("VERIFY verify-command: ").json();
    let item = report["items"].as_array().unwrap().iter().find(|item| item["source"] == "verify-command").unwrap();
    assert_eq!(item["subject"], "verifyCommand · 2 checks: unit, app");
    assert_eq!((&item["steps"][1]["name"], &item["steps"][1]["outcome"]), (&json!("app"), &json!("failed")));
}

#[test]
fn refresh_keeps_checks_from_reading_a_stale_build() {
    let scene = Scene::new();
    let rules = "schemaVersion: 1\nrefresh: [cp a.txt built.txt]\n";
    scene.commit(&[(FILE, rules), ("a.txt", "good\n"), (".gitignore", "built.txt\n"), ("built.txt", "good\n")]);
    scene.lock(&["--budget-files", "a.txt", "--verify-command", "grep -q good built.txt"]);
    scene.run("echo bad > a.txt").violates("VERIFY verify-command: ");
    scene.run("echo very good > a.txt").verified();
}
