//! What repositories and scripts made for the TypeScript Code Director count on.

use serde_json::json;

use crate::scene::{Scene, need};

const FILE: &str = ".codedirector/locks/IL-0007-reword-the-note.yaml";
const LOCK: &str = "schemaVersion: 1
id: IL-0007
status: verified
utterance: Reword the note
goal: TODO — say what must be true
interpretation: |-
  Only the note.
  Nothing else.
keep:
  - kind: custom
    text: It reads well
deny:
  - secret.txt
change: TODO — what may change
verifyCommand: test -s note.txt
verifyTimeoutMs: 900000
budget:
  files:
    - note.txt
  symbols: []
  maxFiles: 1
  maxLines: 400
accept:
  - It is shorter
assumptions: []
createdAt: 2026-09-24 18:42:01.734000+00:00
createdBy: unknown
";

/// A repository as that tool leaves it: locks and seals committed, and the rest of its state ignored.
fn inherited() -> Scene {
    let scene = Scene::new();
    scene.commit(&[
        ("note.txt", "one\n"),
        ("secret.txt", "s\n"),
        (FILE, LOCK),
        (".codedirector/checks.yaml", "schemaVersion: 1\nchecks:\nareas:\nrefresh: []\n"),
        (".codedirector/.gitignore", "# state\n/index.json\n/baselines/\n/runs/\n/ckpt-blobs/\n/checkpoints.json\n"),
        (".codedirector/seals/IL-0007.json", "{\"hash\": \"00\", \"id\": \"IL-0007\"}\n"),
        (".codedirector/seals/IL-0007.utterance", "Reword the note"),
        (".codedirector/seals.json", "{}\n"),
        (".codedirector/live/.gitignore", "*\n"),
    ]);
    for old in ["index.json", "baselines/IL-0007-task.json", "runs/IL-0007-1.json", "checkpoints.json"] {
        scene.write(format!(".codedirector/{old}"), "{}\n");
    }
    scene.write(".codedirector/live/running.json", "{}\n");
    scene.write(".codedirector/locks/.reserve-IL-0008", "");
    scene
}

fn approved() -> Scene {
    let scene = inherited();
    scene.cdir(&["lock", "activate", "IL-0007"]).exits(0);
    scene
}

#[test]
fn an_inherited_repository_works_after_one_approval() {
    let scene = inherited();
    let run = ["run", "IL-0007", "--", "sh", "-c", "echo two > note.txt; echo worked"];
    scene.cdir(&run).refused("no approval seal");
    scene.cdir(&["lock", "check", "IL-0007"]).exits(0).says("  ! ").says("IL-0007: valid\n");
    scene.cdir(&["lock", "activate", "IL-0007"]).exits(0);
    let stdout = scene.cdir(&run).exits(0).says("\n\nCHANGE REPORT · IL-0007 · verdict: VERIFIED\n").stdout;
    assert!(stdout.starts_with("worked\nrun IL-0007 · command exited 0 · "), "{stdout}");
    scene.cdir(&["report", "IL-0007", "--format", "markdown"]).says("# Change Report · IL-0007 · **VERIFIED**");
    scene.cdir(&["report", "IL-0007", "--format=text"]).says("Done — verified.");
    scene.cdir(&["lock", "ls"]).says("IL-0007  verified   Reword the note");
    assert_eq!(scene.read(FILE), LOCK);
    assert_eq!(scene.sh("git status --short -uno").stdout, " M note.txt\n");
}

#[test]
fn the_report_has_every_key_that_scripts_read() {
    let scene = approved();
    let work = "echo two > note.txt; echo t >> secret.txt; echo n > new.txt";
    scene.cdir(&["run", "IL-0007", "--no-report", "--", "sh", "-c", work]).exits(1).never_says("CHANGE REPORT");
    let report = scene.cdir(&["report", "IL-0007", "--format=json"]).exits(1).json();
    let expected = json!({
        "/schemaVersion": 1, "/lockId": "IL-0007", "/utterance": "Reword the note", "/verdict": "failed",
        "/goal": "TODO — say what must be true", "/view": "current", "/accept": ["It is shorter"],
        "/command": ["sh", "-c", work], "/counts/proven": 0,
        "/budget": { "filesChanged": 3, "linesChanged": 4, "maxFiles": 1, "maxLines": 400 },
        "/changed/0/path": "new.txt", "/changed/0/status": "??", "/changed/0/class": "out-of-budget",
        "/changed/1/status": "M", "/changed/1/class": "in-budget",
        "/changed/2/class": "denied", "/changed/2/matchedDeny": "secret.txt",
        "/violations": [
            "OUT-OF-BUDGET: new.txt is not in budget.files",
            "DENY: secret.txt matches deny pattern \"secret.txt\"",
            "BUDGET: 3 files changed > maxFiles 1",
        ],
        "/items/0/source": "verify-command", "/items/0/verdict": "held",
    });
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(report.pointer(pointer), Some(value), "{pointer} of {report:#}");
    }
    for time in ["generatedAt", "taskBaselineCapturedAt"] {
        assert_eq!(report[time].as_str().unwrap().replace(char::is_numeric, "0"), "0000-00-00T00:00:00.000Z");
    }
    for class in ["measured", "unchecked"] {
        let items = report["items"].as_array().unwrap().iter().filter(|item| item["evidenceClass"] == class);
        assert_eq!(report["counts"][class], items.count());
    }
    assert!(report["findings"].is_array() && report["attemptId"].is_string());
    let item = |subject| report["items"].as_array().unwrap().iter().find(|item| item["subject"] == subject).unwrap();
    let (command, custom) = (item("verifyCommand · test -s note.txt"), item("custom · It reads well"));
    assert!(command["evidenceClass"] == "measured" && command["artifactRef"].is_string());
    assert!(custom["clauseKind"] == "custom" && custom["reason"] == custom["detail"]);
}

#[test]
fn the_commands_exit_code_is_told_and_never_passed_on() {
    let scene = approved();
    scene.cdir(&["run", "IL-0007", "--", "sh", "-c", "exit 7"]).exits(1).says("run IL-0007 · command exited 7 · ");
    scene.cdir(&["run", "IL-0007", "--", "no-such-program"]).exits(1).says("run IL-0007 · command exited 127 · ");
}

#[test]
fn a_repeated_flag_is_a_usage_mistake_unless_it_is_the_commands() {
    let scene = approved();
    scene.cdir(&["run", "IL-0007", "--format=json", "--format", "md", "--", "true"]).exits(2).says("multiple times");
    let run = scene.cdir(&["run", "IL-0007", "--format=json", "--", "true", "--json", "--json"]);
    assert_eq!(run.did_nothing().json()["command"], json!(["true", "--json", "--json"]));
}

#[test]
fn a_report_never_approves_an_edited_lock() {
    let scene = approved();
    scene.cdir(&["run", "IL-0007", "--", "sh", "-c", "echo two > note.txt"]).exits(0);
    scene.write(FILE, LOCK.replace("deny:\n  - secret.txt", "deny: []"));
    scene.cdir(&["report", "IL-0007"]).refused("seal mismatch");
    scene.cdir(&["run", "IL-0007", "--", "true"]).refused("seal mismatch");
}

#[test]
fn a_misspelt_key_is_an_error_and_a_comma_in_a_promise_is_text() {
    let scene = inherited();
    scene.write(FILE, LOCK.replace("deny:", "denny:"));
    scene.cdir(&["lock", "check", "IL-0007"]).exits(1).says("`deny`");
    let file = scene.draft(&["--budget-files", "note.txt", "--keep", "custom:short, and plain"]);
    assert!(scene.read(file).contains("text: short, and plain"));
}

#[test]
fn a_subfolder_project_counts_its_lines_exactly() {
    let scene = Scene::new();
    scene.commit(&[("app/a.txt", "one\n"), ("app/.codedirector/.gitignore", "")]);
    scene.cd("app");
    scene.lock(&["--budget-files", "a.txt,new"]);
    let run = scene.run("seq 9 >> a.txt; mkdir new; seq 127 > new/b.txt").verified();
    assert_eq!(run.json()["budget"]["linesChanged"], 136);
}

#[test]
fn a_check_ends_despite_a_background_server_a_flood_or_an_ignored_signal() {
    if !need("yes") {
        return;
    }
    let scene = Scene::new();
    let command = "if test -e a; then trap '' TERM; sleep 600; fi; sleep 600 & yes $(seq 99) | head -c 17000000";
    scene.lock(&["--budget-files", "a,b", "--verify-command", command]);
    scene.run("touch b").verified();
    scene.run_with(&["--test-timeout", "500"], "touch a").incomplete().says("timed out");
}

#[test]
fn a_drafted_command_gets_a_long_timeout_that_the_lock_shows() {
    let scene = Scene::new();
    let file = scene.draft(&["--budget-files", "a", "--verify-command", "true"]);
    assert!(scene.read(file).contains("verifyTimeoutMs: 900000\n"));
}

#[test]
fn runs_in_quick_succession_are_separate_attempts_and_a_mended_tree_is_verified() {
    let scene = Scene::new();
    scene.lock(&["--budget-files", "a"]);
    let (first, second) = (scene.run("touch a b").failed().json(), scene.run("touch a").failed().json());
    assert_ne!(first["attemptId"], second["attemptId"]);
    scene.sh("rm b");
    scene.report().verified();
}

/// A TypeScript project with one old error, whose installed `tsc` is this script.
fn typed(tsc: &str) -> Scene {
    let scene = Scene::new();
    scene.commit(&[("tsconfig.json", "{}\n"), ("old.ts", "wrong\n"), (".gitignore", "node_modules\n")]);
    scene.write("node_modules/.bin/tsc", format!("#!/bin/sh\n{tsc}\n"));
    scene.sh("chmod +x node_modules/.bin/tsc");
    scene.lock(&["--budget-files", "App.swift,new.ts"]);
    scene
}

#[test]
fn only_the_works_own_type_errors_fail_it() {
    let scene = typed("grep -l wrong *.ts | sed 's/$/(1,1): error TS2304: Cannot find name./'; exit 2");
    scene.run("touch App.swift").verified().says("all there before");
    scene.run("echo wrong > new.ts").violates("VERIFY typecheck: tsc --noEmit: 1 new error(s)");
}

#[test]
fn a_broken_type_checker_is_not_a_type_error() {
    typed("echo cannot start >&2; exit 1").run("touch new.ts").verified().says("tsc --noEmit failed (exit 1)");
}
