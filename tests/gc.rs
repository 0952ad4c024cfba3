//! `cdir gc`: what it drops, what it keeps, and a repository that moved.

use crate::scene::Scene;

fn locked() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a", "a\n")]);
    scene.lock(&["--budget-files", "src"]);
    scene.run("echo b > src/a").verified();
    scene
}

#[test]
fn old_checkpoints_go_and_baselines_stay() {
    let scene = locked();
    scene.sh("head -c 2000000 /dev/zero > big; $CDIR checkpoint; rm big");
    scene.sh("for n in $(seq 20); do $CDIR checkpoint; done");
    scene.cdir(&["gc", "--dry-run"]).exits(0).says("would drop 1 checkpoint");
    scene.sh("test -n \"$(ls ../state/*/objects)\"");
    scene.cdir(&["gc"]).exits(0).says("dropped 1 checkpoint");
    scene.sh("test -z \"$(ls ../state/*/objects)\"");
    scene.verify().verified();
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.read("src/a"), "a\n");
}

#[test]
fn nothing_is_swept_or_undone_while_the_tree_is_held() {
    let scene = locked();
    scene.try_sh("flock ../state/*.busy $CDIR gc").refused("repository busy");
    scene.try_sh("flock ../state/*.busy $CDIR undo").refused("repository busy");
}

#[test]
fn the_state_of_a_tree_that_is_gone_is_dropped() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.cdir(&["gc"]).exits(0).never_says("gone");
    scene.sh("rm -rf repo; $CDIR gc --dry-run; ls state/*/state.db").says("would drop the state of");
    scene.cdir(&["gc"]).exits(0).says("which is gone");
    scene.sh("find state").never_says("state.db").never_says(".mirror").never_says(".cache");
}

#[test]
fn a_moved_repository_takes_its_state_along() {
    let scene = locked();
    scene.sh("cp -a . ../moved");
    scene.cd(scene.dir.join("moved"));
    scene.cdir(&["gc", "--moved-from", "../repo"]).refused("still a repository");
    scene.sh("rm -rf ../repo");
    scene.verify().exits(1);
    scene.cdir(&["gc", "--moved-from", "../repo/"]).exits(0);
    scene.cdir(&["gc"]).exits(0).never_says("gone");
    scene.verify().verified().changed(&["src/a"]);
}

#[test]
fn what_a_killed_ci_left_is_swept_unless_it_is_held() {
    let scene = locked();
    scene.write("../state/ci-abc123/key/state.db", "");
    scene.write("../state/ci-mynote/notes", "");
    scene.sh("flock ../state/ci-abc123 $CDIR gc; $CDIR gc --dry-run; test -d ../state/ci-abc123");
    scene.cdir(&["gc"]).exits(0).says("a killed `cdir ci` left");
    scene.sh("test ! -e ../state/ci-abc123; test -e ../state/ci-mynote/notes");
}
