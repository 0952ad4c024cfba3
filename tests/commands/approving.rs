//! `cdir lock activate`, and what `ls` and `show` say of an approval.

use cdir_policies::{Lock, LockFile, Status};

use crate::scene::Scene;

#[test]
fn approval_changes_only_the_status_line() {
    let scene = Scene::new();
    let file = scene.draft(&["--budget-files", "src"]);
    let saved = format!("\u{feff}# Mind the export.\n{}", scene.read(&file)).replace('\n', "\r\n");
    scene.write(&file, &saved);
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).says("IL-0001 is now active");
    assert_eq!(scene.read(&file), saved.replace("status: draft", "status: active"));
}

#[test]
fn an_invalid_or_abandoned_lock_is_not_approved() {
    let scene = Scene::new();
    scene.cdir(&["lock", "new", "x", "--deny", "/etc", "--activate"]).refused("not approved").says("it is absolute");
    let file = scene.draft(&[]);
    scene.write(&file, scene.read(&file).replace("status: draft", "status: abandoned"));
    scene.cdir(&["lock", "activate", "IL-0002"]).refused("abandoned");
    scene.cdir(&["lock", "ls"]).never_says("active");
}

#[test]
fn a_bad_policy_stops_an_approval() {
    let scene = Scene::new();
    scene.draft(&[]);
    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ndenny: [dist]\n");
    scene
        .cdir(&["lock", "activate", "IL-0001"])
        .exits(1)
        .says("policy.yaml:2: unknown key `denny`; did you mean `deny`?");
}

#[test]
fn an_edit_is_marked_until_it_is_approved() {
    let scene = Scene::new();
    let file = scene.lock(&["--budget-files", "src"]);
    scene.write(&file, scene.read(&file).replace("maxLines: 400", "maxLines: 999"));
    scene.cdir(&["lock", "ls"]).says("(edited since approval)");
    scene.cdir(&["lock", "show", "IL-0001"]).says("+   maxLines: 999");
    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ndeny: [dist]\n");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).says("-   maxLines: 400").says("+ deny: [dist]");
    scene.cdir(&["lock", "ls"]).never_says("edited");
}

#[test]
fn a_status_written_by_hand_is_not_believed() {
    let scene = Scene::new();
    let (approved, draft) = (scene.lock(&[]), scene.draft(&[]));
    scene.write(&approved, scene.read(&approved).replace("status: active", "status: verified"));
    scene.write(&draft, scene.read(&draft).replace("status: draft", "status: verified"));
    let rows = "IL-0001  active     the job\nIL-0002  verified   the job  (not approved on this machine)\n";
    assert_eq!(scene.cdir(&["lock", "ls"]).stdout, rows);
}

#[test]
fn bad_lock_files_do_not_hide_the_rest() {
    let scene = Scene::new();
    std::fs::remove_file(scene.lock(&[])).unwrap();
    scene.draft(&[]);
    scene.sh("cd .codedirector/locks && echo 'gaol: x' > IL-0003-typo.yaml && mkfifo IL-0004-fifo.yaml");
    let listed = scene.cdir(&["lock", "ls"]).exits(0).says("IL-0001  missing").says("IL-0002  draft      the job");
    listed.says("IL-0003-typo.yaml:1: unknown key `gaol`").says("IL-0004-fifo.yaml: it is not a regular file");
}

#[test]
fn a_new_clone_in_the_same_place_does_not_reuse_an_approved_id() {
    let scene = Scene::new();
    scene.lock(&[]);
    scene.sh("rm -rf .git .codedirector && git init -q");
    scene.cdir(&["lock", "new", "x"]).says("drafted IL-0002");
}

#[test]
fn a_status_is_not_written_through_what_replaced_the_file() {
    for swap in [
        "mv locks/IL-* ../../decoy && ln -s ../../../decoy locks/IL-0001-the-job.yaml",
        "mv locks ../../decoy && ln -s ../../decoy locks",
        "mv locks/IL-* ../../decoy && mkfifo locks/IL-0001-the-job.yaml",
    ] {
        let scene = Scene::new();
        let path = scene.draft(&[]);
        let text = scene.read(&path);
        let file = LockFile { path, lock: Lock::parse(&text, "").unwrap(), text };
        scene.sh(&format!("cd .codedirector && {swap}"));
        assert!(file.set_status(Status::Verified).is_err(), "{swap}");
        scene.sh("grep -r '^status: draft' ../decoy");
    }
}
