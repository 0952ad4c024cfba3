//! `turns`: the verify command waits for a lock that lies outside the sandbox.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::scene::{Scene, need};

const WORK: &str = "echo two > a.txt";

fn locked(scene: &Scene, turns: &str, verify_command: &str) {
    scene.commit(&[("a.txt", "one\n"), (".codedirector/checks.yaml", &format!("schemaVersion: 1\nturns: {turns}\n"))]);
    scene.lock(&["--budget-files", "a.txt", "--verify-command", verify_command]);
}

#[test]
fn without_the_turn_the_verdict_is_incomplete() {
    if !need("flock") {
        return;
    }
    let scene = Scene::new();
    locked(&scene, "{run: flock $HOME/turn, waitMs: 1500}", "true");
    let other = File::create(scene.home.join("turn")).unwrap();
    other.lock().unwrap();
    scene.run(WORK).incomplete().says("did not get the turn");
    other.unlock().unwrap();
    scene.verify().verified();
    other.try_lock().unwrap();
    // Checks that are reused need no turn.
    scene.report().verified();
}

#[test]
fn waiting_is_outside_the_timeout() {
    let scene = Scene::new();
    scene.write("../home/slow.sh", "sleep 3; \"$@\"; echo done >> \"$HOME/log\"\n");
    locked(&scene, "sh ~/slow.sh", "true");
    scene.run_with(&["--test-timeout", "2500"], WORK).verified();
    assert_eq!(scene.read("../home/log"), "done\n");
}

#[test]
fn the_turn_is_released_when_cdir_dies() {
    let scene = Scene::new();
    scene.write("../home/turn.sh", "echo taken >&2; \"$@\"; echo released >&2\n");
    locked(&scene, "sh ~/turn.sh", "sleep 600");
    let mut command = scene.command(&scene.binary);
    command.args(["run", "IL-0001", "--", "true"]).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut cdir = command.spawn().unwrap();
    let mut lines = BufReader::new(cdir.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "taken"));
    cdir.kill().unwrap();
    cdir.wait().unwrap();
    assert!(lines.any(|line| line == "released"));
}

#[test]
fn a_prefix_that_the_work_can_write_never_runs() {
    for prefix in ["bin/turn", "sh bin/turn", "sh ~/../repo/bin/turn", "~/link", "env link", "turn", "true; bin/turn"] {
        let scene = Scene::new();
        scene.write("bin/turn", "#!/bin/sh\ntouch \"$HOME/ran\"; exec \"$@\"\n");
        scene.sh("chmod +x bin/turn; ln -s \"$PWD/bin/turn\" ~/link");
        let (bin, path) = (scene.path("bin"), std::env::var("PATH").unwrap());
        scene.env("PATH", format!("{}:bin:{}:{path}", bin.display(), scene.home.display()));
        locked(&scene, prefix, "true");
        scene.run(WORK).incomplete().says("did not get the turn");
        assert!(!scene.home.join("ran").exists(), "{prefix}");
    }
}
