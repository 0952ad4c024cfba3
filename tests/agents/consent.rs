//! What an agent's client may approve when it can ask no person.

use serde_json::json;

use crate::mcp_client::{Client, Reply};
use crate::scene::Scene;

const POLICY: &str = ".codedirector/policy.yaml";

fn project() -> Scene {
    let scene = Scene::new();
    scene.commit(&[("src/a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")]);
    scene
}

/// Of the latest lock.
fn approve(scene: &Scene) -> Reply {
    Client::new(scene).call("lock_activate", json!({ "lockId": scene.id() }))
}

#[test]
fn the_report_says_that_the_client_approved() {
    let scene = project();
    scene.draft(&["--budget-files", "src"]);
    approve(&scene).says("is now active");
    let run = scene.run("echo x >> src/a.txt").verified().says("The agent's client approved IL-0001");
    assert_eq!(run.json()["approvedBy"], "client");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0);
    assert_eq!(scene.verify().verified().never_says("client approved").json()["approvedBy"], "owner");
}

#[test]
fn an_approved_lock_may_be_narrowed_and_never_widened() {
    let scene = project();
    let flags = ["--budget-files", "src,b.txt", "--deny", "c.txt", "--keep", "no-new-secret", "--max-files", "2"];
    let file = scene.lock(&[&flags[..], &["--verify-command", "make check", "--max-attempts", "3"]].concat());
    let approved = scene.read(&file);
    for (old, new, reason) in [
        ("- b.txt", "- src/.env", "adds to the approved budget"),
        ("maxFiles: 2", "maxFiles: 3", "raises maxFiles"),
        ("maxLines: 400", "maxLines: 401", "raises maxLines"),
        ("- c.txt", "- d.txt", "drops a denied path"),
        ("no-new-secret", "no-new-dependency", "drops a promise"),
        ("make check", "make", "goal, checks or attempts"),
        ("maxAttempts: 3", "maxAttempts: 4", "goal, checks or attempts"),
        ("createdAt", "tests: {mayChange: [a]}\ncreatedAt", "which tests are waived"),
        ("createdAt", "sandbox: {network: open}\ncreatedAt", "changes the sandbox"),
    ] {
        assert!(approved.contains(old), "{approved}");
        scene.write(&file, approved.replace(old, new));
        approve(&scene).fails("needs a person").fails(reason);
    }
    scene.write(&file, approved.replace("    - b.txt\n", "").replace("maxLines: 400", "maxLines: 9"));
    approve(&scene).says("is now active");
}

#[test]
fn a_first_approval_waives_and_grants_nothing_through_the_lock_or_the_policy() {
    let scene = project();
    let file = scene.draft(&["--budget-files", "src"]);
    let draft = scene.read(&file);
    for (key, reason) in [("tests: {mayFail: [a]}", "waives tests"), ("sandbox: {env: [TOKEN]}", "grants more sandbox")]
    {
        scene.write(&file, format!("{draft}{key}\n"));
        approve(&scene).fails(reason);
        scene.write(&file, &draft);
        scene.write(POLICY, format!("schemaVersion: 1\n{key}\n"));
        approve(&scene).fails(&format!("{POLICY} {reason}"));
        scene.sh(&format!("rm {POLICY}"));
    }
    scene.write(&file, format!("{draft}sandbox: {{timeout: 5m, network: none}}\n"));
    approve(&scene).says("is now active");
}

#[test]
fn a_policy_that_the_owner_approved_holds_for_later_locks_until_it_changes() {
    let scene = project();
    scene.commit(&[(POLICY, "schemaVersion: 1\ndeny: [c.txt]\ntests: {mayFail: [flaky]}\n")]);
    scene.lock(&["--budget-files", "src"]);
    scene.draft(&["--budget-files", "b.txt"]);
    approve(&scene).says("is now active");
    scene.commit(&[(POLICY, "schemaVersion: 1\ntests: {mayFail: [flaky]}\n")]);
    scene.draft(&["--budget-files", "c.txt"]);
    approve(&scene).fails("policy.yaml has changed since IL-0002 was approved");
}

#[test]
fn a_new_lock_does_not_shed_a_failed_one() {
    let scene = project();
    scene.lock(&["--budget-files", "src"]);
    scene.run("echo x >> b.txt").failed();
    // Approving it again clears its verdict, and must not clear the way.
    approve(&scene).says("is now active");
    scene.draft(&["--budget-files", "src"]);
    approve(&scene).fails("would accept the unverified changes of IL-0001");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    approve(&scene).says("is now active");
}

#[test]
fn nor_does_a_lock_that_was_approved_in_advance() {
    let scene = project();
    scene.lock(&["--budget-files", "src"]);
    scene.draft(&["--budget-files", "src"]);
    approve(&scene).says("is now active");
    scene.cdir(&["run", "IL-0001", "--", "sh", "-c", "echo x >> b.txt"]).exits(1);
    scene.run("true").refused("would accept the unverified changes of IL-0001");
    scene.cdir(&["checkpoint", "IL-0002"]).refused("would accept the unverified changes of IL-0001");
    scene.cdir(&["lock", "activate", "IL-0002"]).exits(0);
    scene.run("true").did_nothing();
}
