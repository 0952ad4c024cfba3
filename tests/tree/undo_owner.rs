//! Undo takes back the work, and not what the owner did between the runs or after them.

use std::process::Stdio;

use crate::scene::{Scene, need};

fn locked() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a", "1\n2\n3\n4\n5\n"), ("notes", "n\n"), (".gitignore", "*.log\n")]);
    scene.lock(&["--budget-files", "src"]);
    scene
}

const REMOTE: &str = "git init -q --bare ../remote; git remote add origin ../remote";

#[test]
fn edits_between_and_after_the_runs_are_merged_around() {
    let scene = locked();
    scene.run("sed -i s/1/work/ src/a; echo new > src/n; echo work > a.log").verified();
    scene.sh("sed -i s/3/mine/ src/a; echo own > src/own; git add src/own");
    scene.run("sed -i s/4/work/ src/a; git add src").verified();
    scene.sh("echo later >> src/a; echo later >> notes; echo later >> a.log; git add notes");
    let worked = scene.sh("cat src/*; git status -s src notes").stdout;
    for _ in 0..2 {
        scene.cdir(&["undo", "IL-0001"]).exits(0).says("kept: notes, ");
        assert_eq!(scene.sh("cat src/* notes a.log").stdout, "1\n2\nmine\n4\n5\nlater\nown\nn\nlater\nwork\nlater\n");
        assert_eq!(scene.sh("git status -s src notes").stdout, "M  notes\n M src/a\nA  src/own\n");
    }
    scene.cdir(&["undo"]).exits(0);
    assert_eq!(scene.sh("cat src/*; git status -s src notes").stdout, worked);
    scene.cdir(&["undo", "IL-0001", "--to-baseline"]).exits(0);
    assert_eq!(scene.sh("git status -s src notes").stdout, "");
}

#[test]
fn a_conflict_is_refused_without_a_terminal_and_forced_without_loss() {
    let scene = locked();
    scene.run("sed -i s/1/work/ src/a; echo new > src/n").verified();
    scene.sh("sed -i s/work/mine/ src/a");
    scene.cdir(&["undo", "IL-0001"]).refused("src/a was changed again later").says("--force").says("delete  src/n");
    scene.sh("grep -q mine src/a; test -e src/n; $CDIR undo IL-0001 --force; git diff --quiet src; test ! -e src/n");
    scene.sh("$CDIR undo; grep -q mine src/a");
}

#[test]
fn on_a_terminal_a_conflict_is_put_to_the_owner() {
    if !need("script") {
        return;
    }
    let scene = locked();
    scene.run("echo work > src/a").verified();
    scene.sh("echo mine > src/a");
    let answer = |word| scene.try_sh(&format!(r#"echo {word} | script -qec '"$CDIR" undo IL-0001' /dev/null"#));
    answer("n").exits(1).says("conflict: src/a").says("[y/N]");
    assert_eq!(scene.read("src/a"), "mine\n");
    answer("y").exits(0).says("Done.");
    scene.sh("git diff --quiet");
}

#[test]
fn a_commit_that_a_remote_has_or_that_later_ones_rest_on_is_not_rewound() {
    let later = [("git push -q origin main", "a remote has"), ("echo l > l; git add l; git commit -qm l", "moved on")];
    for (owner, reason) in later {
        let scene = locked();
        scene.sh(REMOTE);
        scene.run("echo work > src/a; echo new > src/n; git add src; git commit -qm work").verified();
        let tip = scene.sh(&format!("{owner}; git rev-parse HEAD")).stdout;
        scene.cdir(&["undo", "IL-0001", "--force"]).exits(0).says(reason).says("uncommitted changes");
        assert_eq!(scene.sh("git rev-parse HEAD").stdout, tip);
        assert_eq!(scene.sh("git status -s src").stdout, " M src/a\n D src/n\n");
    }
}

#[test]
fn unpushed_commits_and_new_branches_go_unless_the_owner_went_on_with_them() {
    let scene = locked();
    scene.sh(&format!("{REMOTE}; git push -q origin main"));
    let work = "git checkout -qb feature; echo work > src/a; git commit -qam work; git tag mark; git pack-refs --all";
    scene.run(work).verified();
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.sh("git branch; git tag; git status -s src").stdout, "* main\n");

    scene.sh("$CDIR undo; echo mine > notes; git commit -qam mine; $CDIR undo IL-0001");
    assert_eq!(scene.sh("git branch --show-current; git status -s src notes").stdout, "feature\n M src/a\n");
}

#[test]
fn history_that_cannot_go_back_is_rescued_and_undo_does_not_say_done() {
    let scene = locked();
    let old = scene.sh("git rev-parse HEAD").stdout;
    scene.run("git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now").failed();
    scene.sh("echo mine > notes; git commit -qam mine");
    scene.cdir(&["undo", "IL-0001"]).exits(1).says("cdir-rescued/main-").never_says("Done.");
    assert_eq!(
        scene.sh("git log -1 --format=%s; git fsck; git rev-parse --branches=cdir-rescued").stdout,
        format!("mine\n{old}")
    );
}

#[test]
fn without_a_run_later_edits_cannot_be_told_apart_so_undo_asks() {
    let scene = locked();
    scene.sh("$CDIR checkpoint IL-0001; echo work > src/a; $CDIR verify IL-0001; echo mine >> notes");
    scene.cdir(&["undo", "IL-0001"]).refused("notes changed after the last verdict");
    scene.sh("git checkout -q notes; git commit -qam work");
    scene.cdir(&["undo"]).refused("HEAD has moved");
    assert_eq!(scene.read("src/a"), "work\n");
}

#[test]
fn an_edit_after_a_killed_run_is_not_taken_for_the_work() {
    let scene = locked();
    let mut command = scene.command(&scene.binary);
    command.args(["run", "IL-0001", "--", "sh", "-c", "echo work > src/a; read never"]);
    let mut run = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    scene.sh("timeout 60 sh -c 'until grep -q work src/a; do sleep 0.05; done'");
    run.kill().unwrap();
    run.wait().unwrap();
    scene.sh("flock ../state/*.busy sleep 0.05; echo mine >> notes");
    scene.cdir(&["undo", "IL-0001"]).refused("did not see the end of the run");
    assert_eq!(scene.read("notes"), "n\nmine\n");
}

#[test]
fn a_branch_that_was_pushed_without_a_trace_in_the_refs_stays() {
    let scene = locked();
    scene.run("git checkout -qb feature; echo work > src/a; git commit -qam work").verified();
    scene.sh("git init -q --bare ../remote; git push -qu ../remote feature");
    scene.cdir(&["undo", "IL-0001"]).exits(0).says("may have its commits");
    scene.sh("git rev-parse feature");
}
