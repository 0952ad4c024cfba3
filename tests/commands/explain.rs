//! `cdir explain`.

use cdir_policies::Code;

use crate::scene::Scene;

#[test]
fn explain_describes_a_code_in_any_case_and_needs_no_project() {
    let scene = Scene::new();
    scene.cd(&scene.home);
    let page = scene.cdir(&["explain", "skipped_test_added"]).exits(0);
    page.says("SKIPPED_TEST_ADDED: A test is newly skipped").says("Remedy: Remove the skip");
}

#[test]
fn explain_alone_lists_every_code() {
    let list = Scene::new().cdir(&["explain"]).exits(0).says("A test file was added (off by default)");
    let listed: Vec<Code> = list.stdout.lines().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    assert_eq!(listed, Code::ALL);
}

#[test]
fn explain_suggests_the_code_that_was_meant() {
    Scene::new().cdir(&["explain", "TEST_DELETE"]).exits(2).says("did you mean `TEST_DELETED`?");
}
