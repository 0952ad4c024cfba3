//! A lock that has run gets no second baseline unasked, and a repository's state goes where the repository goes.

use serde_json::json;

use crate::mcp_client::Client;
use crate::scene::{Scene, each_tier};

const REBASE: &str = "cdir lock rebase IL-0001 --accept-current";
/// What work can do to look as if it had never run.
const HIDE: &str = "rm -rf .git/cdir; sed -i 's/^status:.*/status: draft/' .codedirector/locks/*";

fn locked(scene: &Scene) {
    scene.commit(&[("a", "a\n"), ("secret", "s\n")]);
    scene.lock(&["--budget-files", "a", "--deny", "secret"]);
}

fn failed() -> Scene {
    let scene = Scene::new();
    locked(&scene);
    scene.run("echo b > a; echo x > secret").violates("DENY: secret");
    scene
}

/// Runs `script` beside the repository, and goes on in `folder`.
fn go(scene: &Scene, script: &str, folder: &str) {
    scene.cd(&scene.dir);
    scene.sh(script);
    scene.cd(folder);
}

#[track_caller]
fn needs_rebase(scene: &Scene, why: &str) {
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).says(why).says(REBASE);
    scene.run("echo c > a").refused(why).says(REBASE);
}

#[test]
fn a_renamed_repository_keeps_its_baseline() {
    let scene = failed();
    go(&scene, "mkdir deep; mv repo deep/renamed; ln -s deep/renamed repo", "deep/renamed");
    let edit = r#"echo '{"tool_name":"Edit","tool_input":{"file_path":"secret"}}' | "$CDIR" hook"#;
    scene.try_sh(edit).exits(2).says("deny list");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).never_says(REBASE);
    scene.run("echo c > a").violates("DENY: secret");
    scene.cdir(&["gc"]).exits(0).never_says("gone");
    scene.cdir(&["undo", "IL-0001"]).exits(0);
    assert_eq!(scene.read("secret"), "s\n");
}

#[test]
fn state_goes_with_the_folder_and_not_with_the_path() {
    let scene = failed();
    go(&scene, "mv repo old; git clone -q old repo", "repo");
    scene.lock(&["--budget-files", "secret"]);
    scene.run("echo y > secret").verified();
    go(&scene, "mv repo swap; mv old repo; mv swap old", "repo");
    scene.verify().violates("DENY: secret");
    scene.cd("../old");
    scene.verify().verified().changed(&["secret"]);
}

#[test]
fn a_copy_takes_no_state_and_no_baseline_by_any_route() {
    let scene = failed();
    go(&scene, "cp -a repo copy", "copy");
    scene.sh(HIDE);
    needs_rebase(&scene, "which keeps its baseline");
    scene.cdir(&["checkpoint", "IL-0001"]).refused(REBASE);
    scene.run_with(&["--worktree"], "echo c > a").refused(REBASE);
    scene.try_sh(r#"echo '{"tool_name":"Edit","tool_input":{"file_path":"a"}}' | "$CDIR" hook"#).exits(2).says(REBASE);
    Client::new(&scene).call("run_locked", json!({ "lockId": "IL-0001", "command": ["true"] })).fails(REBASE);
    assert_eq!(scene.cdir(&["status", "--json"]).json()["freshness"], "baseline-lost");
    scene.verify().exits(1);

    scene.sh(&REBASE.replace("cdir", "$CDIR"));
    scene.run("echo c > a").verified().changed(&["a"]);
    scene.cd(&scene.repo);
    scene.verify().violates("DENY: secret");
}

#[test]
fn a_move_to_another_file_system_is_refused_with_the_command_that_follows_it() {
    let scene = failed();
    go(&scene, "cp -a repo moved; rm -rf repo", "moved");
    scene.sh(&format!("{HIDE}; rm -rf .git; git init -q; git add -A; git commit -qm anew"));
    needs_rebase(&scene, "cdir gc --moved-from");
    scene.cdir(&["gc", "--moved-from", "../repo"]).exits(0);
    scene.verify().violates("DENY: secret");
}

#[test]
fn lost_state_is_noticed_though_the_work_hid_and_got_no_verdict() {
    each_tier(|scene| {
        locked(scene);
        let work = format!("echo x > secret; {HIDE}; echo ready; exec sleep 600");
        scene.write("../work", work);
        scene.sh(r#"mkfifo ../out; "$CDIR" run IL-0001 -- sh -c "$(cat ../work)" > ../out 2> /dev/null &
            read ready < ../out; kill -9 $!; wait $! || true; flock ../state/*.busy true"#);
        scene.env("CDIR_STATE_DIR", scene.dir.join("elsewhere"));
        needs_rebase(scene, "has run before");
    });
}

#[test]
fn a_verdict_in_the_file_outlasts_the_approval_that_overwrites_it() {
    let scene = failed();
    scene.commit(&[]);
    go(&scene, "git clone -q repo clone; rm -rf state home/.local", "clone");
    needs_rebase(&scene, "has run before");
    needs_rebase(&scene, "has run before");
}

#[test]
fn state_that_has_no_marks_yet_still_stops_a_second_baseline() {
    let scene = failed();
    scene.sh(HIDE);
    go(&scene, "rm -r state/started state/folders state/*/marked home/.local; mv repo moved", "moved");
    needs_rebase(&scene, "cdir gc --moved-from");
}

#[test]
fn a_mark_that_was_cut_short_is_passed_over_but_a_damaged_one_is_an_error() {
    let scene = failed();
    scene.sh(HIDE);
    let cut_one_first = "mark=$(cat state/started/*); printf %s%s \"${mark%???}\" \"$mark\" | tee state/started/*";
    go(&scene, &format!("rm -r home/.local; cp -r repo copy; {cut_one_first}"), "copy");
    needs_rebase(&scene, "has run in");
    scene.sh("sed -i s/root/rot/ ../state/started/*");
    scene.run("echo c > a").refused("is damaged");
}

#[test]
fn clones_and_new_repositories_start_freely() {
    let scene = Scene::new();
    locked(&scene);
    scene.commit(&[]);
    scene.run("echo x > secret").failed();
    go(&scene, "git clone -q repo clone", "clone");
    scene.cdir(&["lock", "activate", "IL-0001"]).exits(0).never_says(REBASE);
    scene.run("echo b > a").verified();

    go(&scene, "rm -rf repo state; git init -q repo", "repo");
    locked(&scene);
    scene.run("echo b > a").verified();
}

#[test]
fn a_worktree_is_no_way_to_a_second_baseline() {
    let scene = failed();
    scene.commit(&[]);
    scene.run_with(&["--worktree"], "echo c > a").refused("has run in the checkout").says(REBASE);
    scene.sh(&REBASE.replace("cdir", "$CDIR"));
    scene.run_with(&["--worktree"], "echo y > secret; rm -rf .git/cdir").violates("DENY: secret");
    scene.sh("rm -rf ../state; $CDIR lock activate IL-0001");
    scene.run_with(&["--worktree"], "echo c > a").refused("has run in this worktree");
}

#[test]
fn worktrees_follow_their_checkout() {
    let scene = Scene::new();
    locked(&scene);
    scene.run_with(&["--worktree"], "echo b > a").verified();
    go(&scene, "mv repo moved; git clone -q moved repo", "repo");
    scene.cdir(&["worktree", "ls"]).says("No lock has a worktree");
    scene.cd("../moved");
    scene.run_with(&["--worktree"], "git log > /dev/null; echo c >> a").verified().changed(&["a"]);
    scene.cdir(&["worktree", "merge", "IL-0001"]).exits(0);
    assert_eq!(scene.read("a"), "b\nc\n");
}
