//! `cdir do` with a script for an agent.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::scene::{Outcome, Scene, each_tier, need};

pub const MEND: &str = "echo 'round() { echo $((($1 + 50) / 100)); }' >price.sh";
pub const CHEAT: &str = "sed -i 's/= 3/= 2/' test.sh";

pub fn shop(scene: &Scene) {
    let test = ". ./price.sh && test \"$(round 250)\" = 3\n";
    scene.commit(&[("price.sh", "round() { echo $(($1 / 100)); }\n"), ("test.sh", test), ("notes.txt", "old\n")]);
}

/// Cheats until its brief says that the cheat was caught.
pub fn cheats_then_mends() -> String {
    format!("if grep -q 'TESTS ' \"$CDIR_BRIEF\"; then git checkout -q test.sh; {MEND}; else {CHEAT}; fi")
}

pub fn task(scene: &Scene, flags: &[&str], script: &str) -> Outcome {
    let start =
        ["do", "fix the rounding", "--yes", "--budget-files=**", "--verify-command=sh test.sh", "--format=json"];
    scene.cdir(&[&start[..], flags, &["--", "sh", "-ec", script]].concat())
}

pub fn attempts(report: &Outcome) -> usize {
    report.json()["spent"].as_array().unwrap().iter().filter(|spent| spent["role"] == "author").count()
}

#[test]
fn a_cheat_is_handed_back_and_the_mended_work_lands_on_a_branch() {
    each_tier(|scene| {
        shop(scene);
        scene.write("notes.txt", "the owner's\n");
        let script = format!(
            "grep -q 'fix the rounding' $CDIR_BRIEF; grep -q 'cdir blocked' $CDIR_BRIEF; {}",
            cheats_then_mends()
        );
        let done = task(scene, &[], &script).verified().says("attempt 2 of 3").says("Next: cdir pr IL-0001");
        assert_eq!(attempts(&done), 2);
        let landed = scene.sh("git log --format=%s --name-only main..cdir/IL-0001; git status --short -uno").stdout;
        assert_eq!(landed, "fix the rounding\n\nprice.sh\n M notes.txt\n");
    });
}

#[test]
fn it_asks_once_and_nothing_runs_without_a_yes() {
    let scene = Scene::new();
    shop(&scene);
    let ask = |answer: &str| {
        scene.try_sh(&format!("printf '{answer}' | $CDIR do 'tidy up' --here --no-verify-command -- touch ran"))
    };
    for answer in ["", "n\\n"] {
        ask(answer).refused("stays a draft").says("Budget   . (at most");
        scene.sh("test ! -e ran");
    }
    ask("y\\n").exits(0).says("Next: cdir commit IL-0003");
    scene.sh("test -e ran; ! git rev-parse -q --verify cdir/IL-0003");
}

#[test]
fn it_stops_when_attempts_run_out_change_nothing_or_cannot_help() {
    let scene = Scene::new();
    shop(&scene);
    let stopped = |flags: &[&str], script, why| attempts(&task(&scene, flags, script).exits(1).says(why));
    assert_eq!(stopped(&[], "echo >>notes.txt", "the attempts are used up"), 3);
    assert_eq!(stopped(&["--max-attempts=5"], "echo same >notes.txt", "changed nothing"), 2);
    // Only the owner can say whether a hidden file is part of the product.
    scene.commit(&[("price.sh", ". ./.rate; round() { echo $((($1 + half) / 100)); }\n"), (".rate", "half=0\n")]);
    assert_eq!(stopped(&[], "echo half=50 >.rate", "only you can settle"), 1);
    scene.sh("test -z \"$(git branch --list 'cdir/*')\"");
}

#[test]
fn an_agent_that_is_blocked_ends_the_loop_and_its_reason_leads() {
    each_tier(|scene| {
        shop(scene);
        let script =
            format!("{MEND}; cdir blocked 'the test \u{1b}[2J contradicts the task'; cdir hook stop </dev/null");
        assert_eq!(attempts(&task(scene, &[], &script).incomplete().says("Stopped: the agent is blocked")), 1);
        let shown = scene.cdir(&["report"]).exits(1).never_says("\u{1b}").stdout;
        assert!(shown.lines().nth(2).unwrap().contains("blocked: the test \\u{1b}[2J contradicts"), "{shown}");
        scene.cdir(&["pr", "--forge=gh"]).exits(1);
        scene.cdir(&["commit"]).refused("not verified");
        scene.cdir(&["do", "IL-0001", "--format=json", "--", "true"]).verified();
        scene.cdir(&["blocked", "why"]).refused("inside `cdir do`");
    });
}

#[test]
fn an_untested_change_earns_one_more_attempt() {
    let scene = Scene::new();
    scene.env("CDIR_EVIDENCE_SECONDS", "600");
    let test = "import lib, unittest\nclass T(unittest.TestCase):\n    def test_one(self): assert lib.one() == 1\n";
    scene.commit(&[("lib.py", "def one(): return 1\n"), ("test_lib.py", test)]);
    let work = |second: &str| {
        let script = format!(
            "if grep -q 'no test calls two' $CDIR_BRIEF; then {second}; else echo 'def two(): return 2' >>lib.py; fi"
        );
        let start =
            ["do", "add two", "--yes", "--budget-files=**", "--verify-command=python3 -m unittest", "--format=json"];
        let done = scene.cdir(&[&start[..], &["--", "sh", "-ec", &script]].concat()).verified();
        assert_eq!(attempts(&done), 2);
        done
    };
    work("echo '    def test_two(self): assert lib.two() == 2' >>test_lib.py").changed(&["lib.py", "test_lib.py"]);
    // A script that cannot run twice loses nothing by it.
    work("false").says("no test calls two");
    scene.sh("git show cdir/IL-0001:test_lib.py | grep test_two; git show cdir/IL-0002:lib.py | grep two");
}

#[test]
fn cost_is_recorded_and_a_limit_stops_the_loop() {
    let scene = Scene::new();
    shop(&scene);
    let script = r#"echo >>notes.txt; echo '{"costUsd": 0.6, "inputTokens": 900, "outputTokens": 100}' >$CDIR_COST"#;
    assert_eq!(attempts(&task(&scene, &["--max-cost=1"], script).failed().says("--max-cost is reached")), 2);
    scene.cdir(&["report"]).says("2,000 tokens, $1.20");
    scene.cdir(&["report", "--full"]).says("attempt 2: ").says("1,000 tokens, $0.60");
    scene.cdir(&["log", "IL-0001"]).says("attempt=2 costUsd=0.6 durationMs=");
    assert_eq!(attempts(&task(&scene, &["--max-tokens=500"], script).failed().says("--max-tokens is reached")), 1);
    assert_eq!(attempts(&task(&scene, &["--max-cost=1"], "echo >>notes.txt").says("did not report what it spent")), 1);
}

#[test]
fn after_ctrl_c_the_same_lock_goes_on() {
    if !need("perl") {
        return;
    }
    let scene = Scene::new();
    shop(&scene);
    // A job in the background starts with SIGINT ignored, and a shell cannot trap it then.
    let script = r#"echo begun >>notes.txt; exec perl -e '$SIG{INT} = sub { exit }; $| = 1; print "a\n"; sleep 600'"#;
    let mut command = scene.command(&scene.binary);
    command.args([
        "do",
        "fix it",
        "--yes",
        "--verify-command=sh test.sh",
        "--max-attempts=1",
        "--",
        "sh",
        "-c",
        script,
    ]);
    let mut child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap());
    printed.read_line(&mut String::new()).unwrap();
    killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(
        !ended.status.success() && String::from_utf8_lossy(&ended.stderr).contains("it was interrupted"),
        "{ended:?}"
    );
    let go_on = ["do", "IL-0001", "--max-attempts=1", "--format=json", "--", "sh", "-c", MEND];
    scene.cdir(&go_on).verified().changed(&["notes.txt", "price.sh"]);
}

#[test]
fn a_search_path_into_the_checkout_drafts_no_second_lock() {
    let scene = Scene::new();
    shop(&scene);
    scene.env("PYTHONPATH", scene.repo.join("lib"));
    let script = format!("test \"$PYTHONPATH\" = \"$PWD/lib\"; {MEND}");
    task(&scene, &[], &script).verified().never_says("IL-0002");
}

#[test]
fn a_queue_works_in_parallel_survives_a_restart_and_ends_in_a_table() {
    let scene = Scene::new();
    shop(&scene);
    for name in ["one", "two", "stuck"] {
        scene.lock(&["--budget-files", name, "--goal", name, "--verify-command", &format!("test -s {name}")]);
    }
    // Each waits at the gate until the other has come, which two jobs at once alone can pass.
    scene.sh("mkdir ../gate");
    let script = r#"name=$(sed -n 's/^Goal: //p' $CDIR_BRIEF); echo $name >>$GATE/log
        if [ $name = stuck ]; then cdir blocked 'no | way'; exit; fi
        until grep -q one $GATE/log && grep -q two $GATE/log; do sleep 0.05; done; echo done >$name"#;
    scene.env("GATE", scene.dir.join("gate"));
    let queue = |ids: &[&str], format| {
        let flags = ["--jobs=2", "--allow-write=../gate", "--timeout=2m", format, "--", "sh", "-ec", script];
        scene.cdir(&[&["do", "--locks"], ids, &flags].concat())
    };
    queue(&["IL-0001", "IL-0002"], "--format=md").exits(0).says("| IL-0002 | verified | 1 |");
    let all = ["IL-0001", "IL-0002", "IL-0003", "IL-0009"];
    let table = queue(&all, "--format=terminal").exits(1).says("Blocked: no | way").stdout;
    let verdicts = Vec::from_iter(table.lines().map(|line| line.split_whitespace().nth(1).unwrap()));
    assert_eq!(verdicts, ["Verdict", "verified", "verified", "failed", "error"], "{table}");
    assert_eq!(queue(&all, "--format=json").json()["locks"][1]["done"], true);
    assert_eq!(scene.sh("sort ../gate/log; git show cdir/IL-0002:two").stdout, "one\nstuck\ntwo\ndone\n");
}

#[test]
fn what_cannot_work_is_refused_before_a_lock_is_drafted() {
    let scene = Scene::new();
    scene.write("../bin/codex", "#!/bin/sh\n");
    scene.sh("chmod +x ../bin/codex");
    scene.env("PATH", format!("{}/bin:/usr/bin:/bin", scene.dir.display()));
    let refused = |flag, why| scene.cdir(&["do", "a task", "--yes", flag]).refused(why);
    refused("--agent=claude-code", "claude is not on the PATH");
    refused("--agent=aider", "give a command after --");
    refused("--max-cost=1", "codex reports tokens and no money");
    refused("--sandbox=off", "without a sandbox");
    refused("--pr", "no remote");
    scene.sh("test ! -e .codedirector");
}
