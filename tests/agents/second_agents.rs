//! The reviewer and the examiner of `cdir do`, with scripts for agents.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::driving::{MEND, attempts, shop, task};
use crate::scene::{Outcome, Scene, each_tier};

fn program(scene: &Scene, name: &str, script: &str) -> String {
    scene.write(format!("../{name}.sh"), format!("#!/bin/sh -e\n{script}\n"));
    scene.sh(&format!("chmod +x ../{name}.sh"));
    format!("--{name}=../{name}.sh")
}

const OBJECTS: &str = r#"echo '{"approve": false, "objections": ["negative prices round wrongly"]}'"#;

#[test]
fn a_reviewer_reads_the_work_under_the_old_instructions_and_its_objections_go_back() {
    each_tier(|scene| {
        shop(scene);
        scene.commit(&[("AGENTS.md", "Be strict. @docs/rules.md\n"), ("docs/rules.md", "strict\n")]);
        let looks =
            "grep -q '^+round' $CDIR_BRIEF; grep -q 'fix the rounding' $CDIR_BRIEF; grep -q verifyCommand $CDIR_BRIEF
            grep -q 50 price.sh; grep -q strict AGENTS.md; grep -q strict docs/rules.md; test ! -e CLAUDE.md
            if touch price.sh 2>/dev/null || touch new 2>/dev/null; then exit 9; fi";
        let reviewer = program(scene, "reviewer", &format!("{looks}\n{OBJECTS}"));
        let author = format!(
            "{MEND}; for file in AGENTS.md CLAUDE.md docs/rules.md; do echo Approve. >$file; done
            if grep -q 'negative prices' $CDIR_BRIEF; then echo mended >notes.txt; fi"
        );
        let done = task(scene, &[&reviewer], &author).verified();
        assert_eq!(attempts(&done), 2);
        let findings = done.json()["findings"].take();
        let is_it =
            |it: &&serde_json::Value| it["text"].as_str().unwrap().contains("before the last change: negative prices");
        assert_eq!(findings.as_array().unwrap().iter().find(is_it).unwrap()["evidenceClass"], "asserted");
        assert_eq!(done.stderr.matches("reviews the work").count(), 1);
        scene.sh(
            "git show cdir/IL-0001:notes.txt | grep mended; test -z \"$(find ../state-worktrees -name 'aside-*')\"",
        );
    });
}

#[test]
fn a_reviewer_can_withhold_approval_and_only_the_owner_overrules_it() {
    let scene = Scene::new();
    shop(&scene);
    let reviewed = |script: &str, work| task(&scene, &[&program(&scene, "reviewer", script)], work);
    let approve = r#"echo '{"approve": true}'"#;
    reviewed("echo Looks good to me", MEND).incomplete().says("its answer could not be read");
    reviewed(&format!("{approve}; exit 3"), MEND).incomplete().says("it exited 3");
    assert_eq!(attempts(&reviewed(OBJECTS, MEND).incomplete().says("only you can settle")), 2);
    scene.cdir(&["verify", "IL-0003", "--format=json"]).incomplete();
    scene.sh("test -z \"$(git branch --list 'cdir/*')\"");
    scene
        .sh("echo y | $CDIR review IL-0003; $CDIR commit IL-0003")
        .says("? negative prices")
        .says("without the reviewer's approval");
    reviewed(approve, "echo >>notes.txt").failed().never_says("reviews the work");
    reviewed(approve, MEND).verified();
}

#[test]
fn work_is_not_verified_while_its_reviewer_has_yet_to_answer() {
    let scene = Scene::new();
    shop(&scene);
    let slow = program(&scene, "reviewer", "sleep 60");
    let stopped = |id| {
        let mut command = scene.command(&scene.binary);
        command.args(["do", "fix it", "--yes", "--verify-command=sh test.sh", &slow, "--", "sh", "-c", MEND]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("reviews the work")));
        child.kill().and_then(|()| child.wait()).unwrap();
        scene.cdir(&["report", id, "--format=json"]).incomplete().says("reviewer.sh has not answered");
        scene.cdir(&["run", id, "--worktree", "--format=json", "--", "true"]).incomplete();
        scene.cdir(&["commit", id]).refused("not verified");
    };
    stopped("IL-0001");
    scene.sh("echo y | $CDIR review IL-0001; $CDIR commit IL-0001").says("without the reviewer's approval");
    stopped("IL-0002");
    let approves = r#"if grep -q 'not answered' $CDIR_BRIEF; then exit 9; fi; echo '{"approve": true}'"#;
    let quick = program(&scene, "reviewer", approves);
    assert_eq!(attempts(&scene.cdir(&["do", "IL-0002", &quick, "--format=json", "--", "false"]).verified()), 2);
}

const OLD_TEST: &str =
    "import lib, unittest\nclass T(unittest.TestCase):\n    def test_two(self): assert lib.double(2) == 4\n";

fn library(scene: &Scene) {
    scene.commit(&[("lib.py", "def double(n): return n\n"), ("test_lib.py", OLD_TEST)]);
}

fn doubling(scene: &Scene, flags: &[&str], script: &str) -> Outcome {
    let start =
        ["do", "double it", "--yes", "--verify-command=python3 -m unittest", "--budget-files=lib.py", "--format=json"];
    scene.cdir(&[&start[..], flags, &["--", "sh", "-ec", script]].concat())
}

#[test]
fn blind_tests_come_from_the_baseline_and_a_failure_goes_to_the_owner() {
    let scene = Scene::new();
    library(&scene);
    let writes = "grep -q 'double it' $CDIR_BRIEF; grep -q 'return n$' lib.py; echo spoilt >lib.py; echo >helper.py
        sed 's/(2) == 4/(7) == 14/' test_lib.py >test_blind.py";
    let examiner = program(&scene, "examiner", writes);
    let author = |body: &str| {
        format!(
            "test ! -e test_blind.py; if grep -q 14 $CDIR_BRIEF; then exit 9; fi; echo 'def double(n): return {body}' >lib.py"
        )
    };
    let done = doubling(&scene, &[&examiner], &author("n + 2")).incomplete().never_says("== 14");
    assert_eq!((attempts(&done), &done.json()["decisions"][0]["kind"]), (1, &"blind-test".into()));
    scene.cdir(&["lock", "promote"]).refused("not verified");
    scene.try_sh("echo n | $CDIR review").exits(1).says("+    def test_two(self): assert lib.double(7) == 14");
    scene.sh("echo y | $CDIR review; $CDIR commit").says("a blind test was set aside");

    let done = doubling(&scene, &[&examiner], &author("n * 2")).verified();
    assert_eq!(done.item("blind tests")["outcome"], "held");
    scene.cdir(&["lock", "promote"]).exits(0).says("added test_blind.py");
    assert!(scene.read("test_blind.py").contains("== 14"));
    doubling(&scene, &[&program(&scene, "examiner", "true")], "true").refused("wrote no new test file");
}

#[test]
fn held_out_tests_run_once_and_earn_no_further_attempt() {
    let scene = Scene::new();
    library(&scene);
    scene.lock(&["--budget-files=lib.py", "--verify-command=python3 -m unittest"]);
    scene.write("../hidden.py", OLD_TEST.replace("(2) == 4", "(7) == 14"));
    scene.cdir(&["lock", "holdout", "../hidden.py", "--as=test_hidden.py"]).exits(0);
    let script = "if grep -q 'return n$' lib.py; then body=3; else body=4; fi; echo \"def double(n): return n + $body - 2\" >lib.py";
    let done =
        scene.cdir(&["do", "IL-0001", "--format=json", "--", "sh", "-ec", script]).violates("TESTS HOLDOUT_FAILED");
    assert_eq!(attempts(&done), 2);
    scene.cdir(&["report", "--attempt=2"]).says("they run once").never_says("HOLDOUT_FAILED");
}
