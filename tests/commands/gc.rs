//! `cdir gc`: what it drops, what it keeps, and a repository that moved.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::scene::{Outcome, Scene};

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

/// Has the first miss, and the last use, lie this many days back.
fn age(scene: &Scene, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60 + 60);
    for folder in fs::read_dir(&scene.state).unwrap().map(|entry| entry.unwrap().path()) {
        let files = ["missed", "state.db"].map(|name| File::open(folder.join(name)));
        files.into_iter().flatten().for_each(|file| file.set_modified(then).unwrap());
    }
}

/// Runs the command that `told` has in backticks and that starts with `start`.
pub fn obey(scene: &Scene, told: &Outcome, start: &str) -> Outcome {
    let text = told.to_string();
    let command = text.split('`').find(|part| part.starts_with(start)).unwrap_or_else(|| panic!("no {start}\n{told}"));
    scene.sh(&command.replacen("cdir", "$CDIR", 1))
}

#[test]
fn missing_state_is_kept_for_a_year_from_the_first_miss() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.cdir(&["gc"]).exits(0).never_says("missing");
    age(&scene, 1000);
    scene.sh("rm -rf repo");
    scene.cdir(&["gc"]).exits(0).says("kept for 365 more days");
    scene.sh("find state").says("state.db").never_says(".mirror").never_says(".cache");
    age(&scene, 364);
    scene.cdir(&["gc"]).exits(0).says("kept for 1 more day;");
    age(&scene, 365);
    scene.sh("$CDIR gc --dry-run; ls state/*/state.db").says("would drop the state of");
    scene.cdir(&["gc"]).exits(0).says("gone for over 365 days");
    scene.sh("find state").never_says("state.db");
}

#[test]
fn a_disk_that_comes_back_starts_the_year_anew() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.sh("mv repo unmounted; $CDIR gc; mv unmounted repo; cd repo; $CDIR diff IL-0001").says("+b");
    age(&scene, 400);
    scene.sh("mv repo unmounted; $CDIR gc").says("kept for 365 more days");
}

#[test]
fn the_owner_drops_state_by_name() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.cdir(&["gc", "--drop", "repo"]).refused("still a repository");
    scene.sh("rm -rf repo");
    scene.cdir(&["gc", "--drop", "repo", "--drop", "typo"]).refused("no state for typo");
    scene.sh("$CDIR gc --drop repo/ --dry-run; ls state/*/state.db").says("would drop the state of");
    obey(&scene, &scene.cdir(&["gc"]), "cdir gc --drop").says("dropped the state of");
    scene.sh("find state").never_says("state.db");
}

#[test]
fn a_renamed_repository_outlasts_a_gc_elsewhere_and_a_needless_moved_from() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.sh("mv repo second; $CDIR gc; $CDIR --root second status; mv second third");
    scene.sh("git clone -q third repo; cd repo; $CDIR checkpoint");
    scene.cd("third");
    for old in ["../repo", "../second"] {
        scene.cdir(&["gc", "--moved-from", old]).exits(0).says("has moved here already");
    }
    scene.cdir(&["gc"]).exits(0).never_says("missing");
    scene.verify().verified().changed(&["src/a"]);
}

#[test]
fn a_clone_at_the_old_path_takes_nothing_from_the_repository_that_moved() {
    let scene = locked();
    scene.cd(&scene.dir);
    scene.sh("mkdir far; mv repo far/away; git clone -q far/away repo");
    scene.cd("repo");
    scene.lock(&["--budget-files", "other"]);
    scene.run("touch other").verified();
    scene.cdir(&["gc"]).exits(0).says("(replaced, ").says("kept for 365 more days");
    scene.cdir(&["--root", "../far/away", "verify", "IL-0001", "--format=json"]).verified().changed(&["src/a"]);
    scene.verify().verified().changed(&["other"]);
}

#[test]
fn after_a_move_to_another_file_system_cdir_offers_the_command() {
    for newcomer in ["true", "git clone -q moved repo; $CDIR --root repo status || true"] {
        let scene = locked();
        scene.cd(&scene.dir);
        scene.sh(&format!("cp -a repo moved; rm -rf repo; {newcomer}; $CDIR gc"));
        scene.cd("moved");
        for command in [&["status"][..], &["undo"], &["verify", "IL-0001"], &["gc"]] {
            scene.cdir(command).says("`cdir gc --moved-from ");
        }
        obey(&scene, &scene.cdir(&["diff", "IL-0001"]), "cdir gc --moved-from");
        scene.verify().verified().changed(&["src/a"]).never_says("--moved-from");
    }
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
