//! Trees and checks that are made to hang cdir, mislead it or use up the machine.

use std::os::unix::fs::MetadataExt;

use crate::scene::{Scene, each_setting, each_tier, need};

fn locked(scene: &Scene, check: &str) {
    scene.commit(&[("src/a", "a\n"), ("src/in/b", "b\n")]);
    scene.lock(&["--budget-files", "src", "--verify-command", check]);
}

#[track_caller]
fn undone(scene: &Scene) {
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.sh("find src | sort; cat src/a src/in/b").stdout, "src\nsrc/a\nsrc/in\nsrc/in/b\na\nb\n");
}

#[test]
fn special_files_and_links_are_changes_and_are_never_opened_or_followed() {
    if !need("python3") {
        return;
    }
    each_tier(|scene| {
        scene.write("../decoy/b", "decoy's text\n");
        locked(scene, "true");
        let work = "cd src; rm -r a in; mkfifo a .gitignore; ln -s loop loop; ln -s ../../decoy in; ln -s in/b out
            python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"sock\")'";
        let paths = ["src/.gitignore", "src/a", "src/in", "src/in/b", "src/loop", "src/out", "src/sock"];
        scene.run(work).verified().changed(&paths);
        scene.verify().verified().changed(&paths);
        scene.cdir(&["diff", "IL-0001"]).refused("src/a is left out").says("+../../decoy").never_says("decoy's text");
        undone(scene);
        assert_eq!(scene.sh("cat ../decoy/*").stdout, "decoy's text\n");
    });
}

#[test]
fn a_fifo_in_place_of_a_ref_does_not_hang_status() {
    for name in ["HEAD", "packed-refs", "refs/heads/main"] {
        let scene = Scene::new();
        locked(&scene, "true");
        scene.run("echo b > src/a").verified();
        scene.sh(&format!("git pack-refs --all; rm -f .git/{name}; mkfifo .git/{name}"));
        scene.cdir(&["status"]).exits(1).never_says("matches the tree");
    }
}

#[test]
fn a_change_in_an_unreadable_folder_is_never_verified() {
    each_setting(|scene| {
        scene.commit(&[("other/c", "c\n")]);
        locked(scene, "true");
        scene.run("echo x > other/c; chmod 0 other").exits(1).says("other");
        scene.verify().exits(1).says("other");
        if scene.try_sh("ls other").code != 0 {
            scene.cdir(&["diff", "IL-0001"]).refused("other is left out");
            scene.cdir(&["undo", "IL-0001"]).refused("chmod u+rX");
        }
        scene.sh("chmod 755 other");
        undone(scene);
        assert_eq!(scene.read("other/c"), "c\n");
    });
}

/// 1,000 folders, and then 5,000 bytes of path.
const DEEP: &str = "p=src/$(printf 'd/%.0s' $(seq 1000)); mkdir -p $p; echo deep > ${p}f";
const TOO_DEEP: &str = "p=src/$(printf '%0100d/' $(seq 50)); mkdir -p $p";

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_folders_deep_is_judged_and_a_path_too_long_is_refused() {
    let scene = Scene::new();
    locked(&scene, "true");
    let path = format!("src/{}f", "d/".repeat(1000));
    scene.run(DEEP).verified().changed(&[&path]);
    scene.verify().verified();
    scene.cdir(&["diff", "IL-0001"]).exits(0).says("+deep");
    undone(&scene);
    refuses_all(&scene, TOO_DEEP, "limit on a path's length");
}

/// Each command names the limit, and all is well once the cause is gone.
#[track_caller]
fn refuses_all(scene: &Scene, work: &str, limit: &str) {
    scene.run(work).refused(limit);
    for command in ["verify", "diff", "undo"] {
        scene.cdir(&[command, "IL-0001"]).refused(limit);
    }
    scene.sh("rm -r src/0*");
    scene.run("true").did_nothing();
}

#[test]
fn sparse_files_past_the_limit_are_refused() {
    let scene = Scene::new();
    locked(&scene, "true");
    refuses_all(&scene, "truncate -s 1T src/0", "4 GiB for one file");
    refuses_all(&scene, "truncate -s 3G src/00 src/01 src/02", "4 GiB for all of them");
}

#[test]
fn a_sparse_file_stays_sparse_in_the_state_and_after_undo() {
    let scene = Scene::new();
    locked(&scene, "test $(wc -c < src/big) = 33554432 && grep -qa middle src/big");
    scene.run("truncate -s 9999999 src/big; echo middle >> src/big; truncate -s 32M src/big").verified();
    let sum = scene.sh("cksum src/big").stdout;
    scene.cdir(&["diff", "IL-0001"]).refused("16 MiB");
    undone(&scene);
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh("cksum src/big").stdout, sum);
    assert!(scene.path("src/big").metadata().unwrap().blocks() < 8192);
    let kibibytes: u64 = scene.sh("du -sk ../state | cut -f1").stdout.trim().parse().unwrap();
    assert!(kibibytes < 16 << 10, "{kibibytes} KiB");
}

#[test]
fn a_check_that_prints_for_ever_runs_out_of_time_and_leaves_a_short_report() {
    let scene = Scene::new();
    locked(&scene, "test ! -e src/go || yes $(seq 99)");
    let run = scene.run_with(&["--test-timeout", "500"], "touch src/go").incomplete().says("timed out");
    assert!(run.stdout.len() < 100_000);
}

#[test]
#[cfg(target_os = "linux")]
fn a_check_with_too_many_processes_is_ended_and_the_next_run_works() {
    each_tier(|scene| {
        scene.env("CDIR_MAX_PROCESSES", "20");
        locked(scene, "test ! -e src/go || { for i in $(seq 40); do (sleep 60 &); done; sleep 60; }");
        scene.run("touch src/go").exits(1).says("limit of 20 processes");
        scene.run("rm src/go").did_nothing();
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_check_that_nests_folders_too_deep_does_not_spoil_the_next_run() {
    let scene = Scene::new();
    locked(&scene, &format!("test ! -e src/go || {{ {TOO_DEEP}; }}"));
    scene.run("touch src/go");
    scene.run("rm src/go").did_nothing();
}
