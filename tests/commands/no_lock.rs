//! `cdir verify` without a lock.

use crate::scene::{Outcome, Scene, each_tier, need};

const TEST: &str = "require('node:test')('halves', () => require('node:assert').equal(require('./lib').half(8), 4));\n";
const MENDED: &str = "exports.half = (n) => n / 2;\n";

fn project(scene: &Scene) {
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    scene.commit(&[("package.json", manifest), ("lib.js", "exports.half = (n) => n;\n"), ("lib.test.js", TEST)]);
}

fn verify(scene: &Scene, flags: &[&str]) -> Outcome {
    scene.cdir(&[&["verify", "--format=json"], flags].concat())
}

#[test]
fn the_work_tree_is_judged_with_no_set_up_and_nothing_is_written() {
    if !need("npm") {
        return;
    }
    each_tier(|scene| {
        project(scene);
        scene.sh("git switch -qc work; echo a >committed.txt; git add .; git commit -qm a; git switch -q main");
        scene.commit(&[("later.txt", "on the base\n")]);
        scene.sh("git switch -q work; echo b >staged.txt; git add staged.txt; echo c >loose.txt; echo d >.DS_Store");
        scene.write("../home/.config/git/ignore", ".DS_Store\n");
        scene.write("lib.js", MENDED);
        let everything = || scene.sh("find . -type f -exec cksum {} + | sort").stdout;
        let before = everything();
        let report = verify(scene, &[]).verified().changed(&["committed.txt", "lib.js", "loose.txt", "staged.txt"]);
        assert_eq!(report.item("verifyCommand")["subject"], "verifyCommand · npm test");
        assert_eq!(everything(), before);
    });
}

#[test]
fn the_work_chooses_neither_its_tests_nor_what_is_seen() {
    if !need("npm") {
        return;
    }
    let scene = Scene::new();
    project(&scene);
    verify(&scene, &["--base=HEAD"]).failed().says("no file changed");
    scene.write("lib.test.js", TEST.replace("4)", "8)"));
    let report = verify(&scene, &[]).violates("TESTS ");
    let token = report.json()["decisions"][0]["token"].take();
    scene.cdir(&["verify"]).says(&format!("add --accept {}", token.as_str().unwrap()));
    verify(&scene, &["--accept", token.as_str().unwrap()]).verified();

    scene.sh("git checkout -q .; rm package.json; printf 'test:\\n\\ttrue\\n' >Makefile");
    verify(&scene, &[]).exits(1).says("npm test");
    scene.sh("git checkout -q .; rm Makefile; mkdir hidden; echo '*' >hidden/.gitignore; echo >hidden/x.js");
    scene.write("lib.js", MENDED);
    verify(&scene, &[]).changed(&["hidden/.gitignore", "hidden/x.js", "lib.js"]);
}

#[test]
fn the_projects_checks_come_first_and_a_flag_before_those() {
    let scene = Scene::new();
    scene.commit(&[("a.txt", "old\n")]);
    scene.write("a.txt", "new\n");
    verify(&scene, &[]).incomplete().says("--verify-command");
    verify(&scene, &["--verify-command=grep -q new a.txt"]).verified();
    scene.commit(&[(".codedirector/checks.yaml", "schemaVersion: 1\nchecks:\n  words: grep -q new a.txt\n")]);
    scene.write("a.txt", "worse\n");
    verify(&scene, &[]).violates("VERIFY");
    verify(&scene, &["--base=nowhere"]).refused("names no commit");
}

#[test]
fn a_bare_verify_takes_the_one_open_lock() {
    let scene = Scene::new();
    scene.commit(&[("a.txt", "old\n")]);
    scene.lock(&["--budget-files=a.txt", "--verify-command=test -s a.txt"]);
    scene.run("echo new >a.txt").verified();
    assert_eq!(verify(&scene, &[]).verified().json()["lockId"], "IL-0001");
    verify(&scene, &["--allow-test=x"]).refused("pass --base");
    // The lock's own file is no change.
    verify(&scene, &["--base=main", "--verify-command=true"]).verified().changed(&["a.txt"]);
    scene.lock(&["--budget-files=a.txt"]);
    verify(&scene, &[]).refused("2 locks are open: IL-0001, IL-0002");
}

#[test]
fn work_that_was_committed_on_the_base_is_found_by_the_advice() {
    let scene = Scene::new();
    scene.commit(&[("a.txt", "old\n")]);
    scene.commit(&[("a.txt", "new\n")]);
    verify(&scene, &["--verify-command=true"]).incomplete().says("cdir verify --base HEAD~1");
    verify(&scene, &["--verify-command=true", "--base=HEAD~1"]).verified().changed(&["a.txt"]);
}
