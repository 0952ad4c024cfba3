//! A tier proves itself on decoys before it is used. A kernel that falls short is imitated as in `hosts`.

use crate::run::hosts::on;
use crate::scene::{Scene, each_setting, need};

const BREACH: &str = "a command could read a file outside";

#[test]
fn a_proof_is_kept_out_of_reach_until_the_system_changes() {
    each_setting(|scene| {
        let record = format!("{}/proved/{}", scene.state.display(), scene.tier);
        let was_proved_again = || scene.sh(&format!("stat -c %Y {record}; touch -d @1 {record}")).stdout != "1\n";
        scene.denies(&format!("echo forged > {record} || touch {record} || rm {record}"));
        assert!(was_proved_again());
        scene.sandboxed("true").exits(0);
        scene.cdir(&["doctor"]).exits(0).says("; on record").says("✓ change the mode of a file outside");
        assert!(!was_proved_again());
        scene.env("CDIR_MAX_LANDLOCK_ABI", "4");
        scene.sandboxed("true").exits(0);
        assert!(was_proved_again());
    });
}

#[test]
fn another_binary_proves_the_tier_again() {
    let scene = Scene::new();
    scene.sh("$CDIR sandbox -- true; cat ../state/proved/* > ../first; cp $CDIR ../cdir; ../cdir sandbox -- true");
    scene.try_sh("cat ../state/proved/* | cmp ../first").exits(1);
}

#[test]
fn a_tier_that_lets_an_act_through_starts_nothing() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    scene.env("CDIR_SANDBOX", "landlock");
    scene.commit(&[("a", "a\n")]);
    scene.lock(&["--budget-files", "ran", "--verify-command", "true"]);
    // A proof from before the fault does not count.
    scene.sandboxed("true").exits(0);
    for command in [
        &["sandbox", "--", "touch", "ran"][..],
        &["run", "IL-0001", "--", "touch", "ran"],
        &["run", "IL-0001", "--worktree", "--", "touch", "ran"],
        &["verify", "IL-0001"],
        &["ci", "--base-ref", "main"],
    ] {
        on("landlock-does-nothing", &scene, command).refused("the landlock sandbox does not work here").says(BREACH);
    }
    on("landlock-does-nothing", &scene, &["doctor"]).exits(1).says("✗ landlock").says(BREACH);
    assert!(!scene.path("ran").exists() && !scene.state.join("proved/landlock").exists());
    scene.run("touch ran").verified();
}

#[test]
fn a_trial_whose_control_fails_proves_nothing() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    on("no-deleting", &scene, &["sandbox", "--", "touch", "ran"]).refused("could not delete a granted file");
    assert!(!scene.path("ran").exists() && !scene.state.join("proved").exists());
}
