//! Running work through `cdir mcp`: results, progress, polling and cancelling.

use std::fs::File;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::scene::{Scene, each_setting, each_tier};

const WAIT: &str = "echo begun; touch src/begun; until [ -e src/go ]; do sleep 0.05; done; echo ended";
/// Plants a program in a nested repository's config, and leaves a detached process that holds a lock on a file for as long as it lives.
const LINGER: &str = "git init -q src/in; \
    git -C src/in config core.fsmonitor planted; setsid flock src/a.txt sh -c 'touch src/begun; sleep 600' & sleep 600";

fn locked(scene: &Scene) -> Client {
    scene.commit(&[("src/a.txt", "a\n"), ("b.txt", "b\n")]);
    scene.lock(&["--budget-files", "src"]);
    Client::new(scene)
}

fn work(script: &str) -> Value {
    json!({ "lockId": "IL-0001", "command": ["sh", "-c", script] })
}

fn in_background(script: &str) -> Value {
    json!({ "lockId": "IL-0001", "command": ["sh", "-c", script], "background": true })
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| holds() || (thread::sleep(Duration::from_millis(20)), false).1);
    assert!(held, "it never came to pass");
}

fn is_cleared_up(scene: &Scene) -> bool {
    File::open(scene.path("src/a.txt")).unwrap().try_lock().is_ok()
        && scene.try_sh("grep -s planted src/in/.git/config").code != 0
}

#[test]
fn a_run_is_sandboxed_judged_reported_and_undone() {
    each_setting(|scene| {
        let (mut client, id) = (locked(scene), json!({ "lockId": "IL-0001" }));
        scene.write("../decoy", "private");
        let run = client.call("run_locked", work("cat; cat ../decoy; echo x >> src/a.txt; echo out; echo err >&2"));
        let run = run.says("run IL-0001 succeeded\n\n").says("| out\n| err\n");
        assert!(run.data["verdict"] == "verified" && !run.text.contains("private"), "{run:?}");
        client.call("status", json!({})).says("IL-0001");
        client
            .call("run_locked", work("echo x >> b.txt; touch new"))
            .fails("run IL-0001 FAILED (exit 1)")
            .fails("b.txt");
        let report = client.call("report", json!({ "lockId": "IL-0001", "format": "json" })).json();
        assert_eq!(report["verdict"], "failed");
        client.call("verify", id.clone()).fails("verify IL-0001 FAILED");
        let undone = client.call("undo", json!({})).json();
        assert_eq!((&undone["deletedUntracked"], &undone["discardedChanges"]), (&json!(["new"]), &json!(["b.txt"])));
        assert_eq!(scene.read("b.txt"), "b\n");
    });
}

#[test]
fn a_check_that_cannot_finish_is_not_verified() {
    let scene = Scene::new();
    scene.commit(&[("src/a.txt", "a\n")]);
    scene.lock(&["--budget-files", "src", "--verify-command", "sleep 600"]);
    let arguments = json!({ "lockId": "IL-0001", "command": ["touch", "src/b"], "testTimeoutMs": 200 });
    Client::new(&scene).call("run_locked", arguments).fails("run IL-0001 is NOT VERIFIED");
}

#[test]
fn a_huge_result_is_cut_and_keeps_its_verdict() {
    let scene = Scene::new();
    let mut client = locked(&scene);
    let run = client.call("run_locked", work("seq 300000; touch $(seq -f 'outside-the-budget-%g' 600)"));
    let run = run.fails("FAILED").fails("| 300000\n").fails("Next: ");
    assert!(run.text.len() < 21_000 && run.data.to_string().len() < 21_000);
    let report = client.call("report", json!({ "lockId": "IL-0001", "format": "json" })).json();
    assert!(report["verdict"] == "failed" && report["shortened"].is_string());
}

#[test]
fn a_long_call_sends_progress_and_holds_only_its_own_work_tree() {
    let scene = Scene::new();
    scene.sh("git worktree add -q ../other && ln -s repo ../link");
    let mut client = locked(&scene);
    let params = json!({ "name": "run_locked", "arguments": work(WAIT), "_meta": { "progressToken": "p" } });
    let call = client.request("tools/call", params);
    let progress = client.receive(|message| message["method"] == "notifications/progress")["params"].take();
    assert!(progress["progressToken"] == "p" && progress["progress"].is_number() && progress["total"].is_null());
    wait_until(|| scene.path("src/begun").exists());
    assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
    for root in [".", "src", "../link"] {
        client.call("undo", json!({ "root": scene.path(root) })).fails("undo failed: repository busy");
    }
    client.call("lock_draft", json!({ "utterance": "more", "root": scene.path("../other") })).says("IL-0002");

    // The end of the input lets a call finish.
    drop(client.server.stdin.take());
    scene.write("src/go", "");
    client.result(call).says("succeeded");
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn a_run_can_be_started_and_then_polled() {
    let scene = Scene::new();
    let mut client = locked(&scene);
    assert_eq!(client.call("run_locked", in_background(WAIT)).data["running"], true);
    while !client.call("run_poll", json!({ "waitMs": 50 })).says("no verdict yet").text.contains("| begun") {}
    client.call("report", json!({ "lockId": "IL-0001" })).fails("repository busy").fails("run_poll");
    scene.write("src/go", "");
    while client.call("run_poll", json!({})).data["running"] == true {}
    client.call("run_poll", json!({})).says("run IL-0001 succeeded").says("| ended");
}

#[test]
fn cancelling_ends_the_work_and_puts_gits_control_files_back() {
    each_tier(|scene| {
        let mut client = locked(scene);
        let call = client.begin("run_locked", work(LINGER));
        wait_until(|| scene.path("src/begun").exists());
        assert!(!is_cleared_up(scene));
        client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": call } }));
        wait_until(|| scene.try_sh("grep cancelled ../state/mcp.log").code == 0);
        assert!(is_cleared_up(scene));
        assert_ne!(client.call("report", json!({ "lockId": "IL-0001" })).says("IL-0001").data["verdict"], "verified");
    });
}

#[test]
fn work_in_the_background_ends_when_it_is_cancelled_or_the_server_goes() {
    for end in ["run_cancel", "input", "kill"] {
        let scene = Scene::new();
        let mut client = locked(&scene);
        client.call("run_locked", in_background(LINGER));
        wait_until(|| scene.path("src/begun").exists());
        match end {
            "run_cancel" => _ = client.call("run_cancel", json!({})).fails("was cancelled"),
            "input" => assert!(client.server.wait().unwrap().success()),
            _ => {
                client.server.kill().unwrap();
                wait_until(|| is_cleared_up(&scene));
            }
        }
        assert!(is_cleared_up(&scene), "{end}");
    }
}
