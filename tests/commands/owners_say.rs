//! `cdir lock allow` and `cdir lock holdout`.

use cdir_policies::{Lock, Policy};

use crate::scene::{Outcome, Scene};

fn allow(scene: &Scene, flags: &[&str]) -> Outcome {
    scene.cdir(&[&["lock", "allow", "IL-0001"], flags].concat())
}

fn hold_out(scene: &Scene, file: &str, path: &str) -> Outcome {
    scene.cdir(&["lock", "holdout", "IL-0001", file, "--as", path])
}

#[test]
fn a_waiver_is_added_and_approved_in_one_step() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "a.txt"]);
    scene.run("echo a > a.txt").verified();
    scene.write(&file, format!("# Mind the export.\n{}", scene.read(&file)));
    allow(&scene, &["--test", "-a, \"b\"", "c"]).exits(0).says("2 names added to tests.mayChange");
    allow(&scene, &["--test", "flaky", "--may-fail"]).exits(0);
    let text = scene.read(&file);
    allow(&scene, &["--test", "c"]).exits(0).says("already allows");
    assert_eq!(scene.read(&file), text);
    assert!(text.starts_with("# Mind the export.\n"));
    assert_eq!(Lock::parse(&text, "l").unwrap().tests.may_change, ["-a, \"b\"", "c"]);
    scene.cdir(&["lock", "show", "IL-0001"]).says("may change · c").says("may fail · flaky").never_says("edited");
    scene.verify().verified();
    scene.sh(r#"grep -raq '"event":"waiver"' "$CDIR_STATE_DIR""#);
}

#[test]
fn a_waiver_needs_an_approved_and_unedited_lock() {
    let scene = Scene::new();
    let file = scene.draft(&[]);
    allow(&scene, &["--test", "a"]).refused("cdir lock activate");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
    allow(&scene, &["--test", " "]).exits(2);
    let edited = format!("{}tests: {{mayChange: ['*']}}\n", scene.read(&file));
    scene.write(&file, &edited);
    allow(&scene, &["--test", "a"]).refused("edited after it was approved");
    assert_eq!(scene.read(&file), edited);
}

#[test]
fn a_waiver_approves_none_of_the_works_edits() {
    let scene = Scene::new();
    scene.commit(&[(Policy::FILE, "schemaVersion: 1\ndeny: [a.txt]\n")]);
    scene.lock(&["--budget-files", "**"]);
    scene.run("echo 'schemaVersion: 1' > .codedirector/policy.yaml; echo a > a.txt").failed();
    allow(&scene, &["--test", "a"]).exits(0);
    scene.verify().violates("PROTECTED").violates("DENY");
    scene.run("for lock in .codedirector/locks/*; do echo '# mine' >> $lock; done").failed();
    allow(&scene, &["--test", "b"]).refused("# mine");
}

#[test]
fn a_held_out_test_is_kept_outside_the_tree_and_shown_by_its_path() {
    let scene = Scene::new();
    scene.draft(&[]);
    let file = scene.home.join("edges.py");
    scene.write(&file, "the hidden answer");
    for path in ["tests/test_edges.py", "./tests/test_edges.py"] {
        hold_out(&scene, file.to_str().unwrap(), path).exits(0).says("no verifyCommand");
    }
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).says("Held out tests/test_edges.py");
    assert_eq!(scene.cdir(&["lock", "show", "IL-0001"]).stdout.matches("test_edges.py").count(), 1);
    scene.sh(r#"grep -raq 'the hidden answer' "$CDIR_STATE_DIR""#);
    scene.try_sh("grep -raq 'the hidden answer' .").exits(1);

    scene.run("true").incomplete();
    hold_out(&scene, file.to_str().unwrap(), "tests/test_more.py").exits(0);
    scene.cdir(&["lock", "ls"]).says("active");
}

#[test]
fn a_file_that_the_work_can_read_is_not_held_out() {
    let scene = Scene::new();
    scene.commit(&[("edges.py", "")]);
    scene.draft(&[]);
    hold_out(&scene, "edges.py", "t.py").refused("it lies in the work tree; move it out");
    hold_out(&scene, "/bin/sh", "t.py").refused("which the sandbox grants");
    scene.sh(r#"ln -s "$PWD/edges.py" ../in; echo x > ../out; ln -s ../out link; mkfifo ../pipe"#);
    scene.sh("dd if=/dev/zero of=../large bs=1024 count=1 seek=16384");
    hold_out(&scene, "../in", "t.py").refused("it lies in the work tree");
    hold_out(&scene, "link", "t.py").refused("through a symlink");
    hold_out(&scene, "../pipe", "t.py").refused("not a regular file");
    hold_out(&scene, "../large", "t.py").refused("limit of 16 MiB");
    scene.cdir(&["lock", "show", "IL-0001"]).never_says("Held out");
}

#[test]
fn a_held_out_test_needs_a_files_place_in_the_project() {
    let scene = Scene::new();
    scene.commit(&[("tests/a.py", "")]);
    scene.draft(&[]);
    scene.write("../edges.py", "");
    hold_out(&scene, "../edges.py", "new/t.py").exits(0);
    for path in ["/t.py", "../t.py", ".", "tests", "x/", "tests/a.py/t", ".git/hooks/x", "a\\b", "new", "new/t.py/x"] {
        hold_out(&scene, "../edges.py", path).refused("cannot lie at");
    }
}
