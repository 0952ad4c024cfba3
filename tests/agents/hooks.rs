//! `cdir hook`, `hook stop`, `hook pre-commit` and `cdir status`.

use serde_json::{Value, json};

use crate::scene::{Outcome, Scene, each_tier};

const SCOPE: [&str; 4] = ["--budget-files", "src", "--deny", "src/secret.txt"];

fn locked(scene: &Scene, flags: &[&str]) {
    scene.commit(&[("src/a.txt", "a\n"), ("src/secret.txt", "s\n"), ("other.txt", "o\n"), (".gitignore", ".env\n")]);
    scene.lock(&[&SCOPE, flags].concat());
}

fn scene() -> Scene {
    let scene = Scene::new();
    locked(&scene, &[]);
    scene
}

fn hook(scene: &Scene, event: &str, payload: impl ToString) -> Outcome {
    scene.write(scene.dir.join("payload"), payload.to_string());
    scene.try_sh(&format!("\"$CDIR\" hook {event} < '{}/payload'", scene.dir.display()))
}

fn edit(scene: &Scene, path: &str) -> Outcome {
    hook(scene, "", json!({ "tool_name": "Edit", "tool_input": { "file_path": path }, "cwd": scene.path(".") }))
}

fn stop(scene: &Scene) -> Outcome {
    hook(scene, "stop", json!({ "session_id": "s", "stop_hook_active": false }))
}

fn status(scene: &Scene) -> Value {
    scene.cdir(&["status", "--json"]).exits(0).json()
}

#[test]
fn an_edit_is_held_against_the_approved_lock_whatever_the_tree_says() {
    let scene = scene();
    assert_eq!(edit(&scene, "src/new/b.txt").exits(0).stdout, "");
    let denied = edit(&scene, "src/secret.txt").exits(2).says("deny list").says("IL-0001").says("the job");
    assert_eq!(denied.json(), json!({ "decision": "deny", "reason": denied.stderr.trim_end() }));
    edit(&scene, "../x").exits(2).says("outside the project root");
    edit(&scene, "src/.env").exits(2).says("PROTECTED");
    edit(&scene, ".git/config").exits(2).says("git's own data");
    edit(&scene, ".codedirector/locks/IL-0002-next.yaml").exits(0);
    edit(&scene, "../home/.claude/plans/plan.md").exits(0);

    scene.run("echo b >> src/a.txt").verified();
    scene.sh("rm -r .codedirector; ln -s ../other.txt src/out; ln -s ../gone src/dangling; ln -s loop src/loop");
    scene.cd("src");
    for path in ["../other.txt", "out", "dangling"] {
        edit(&scene, path).exits(2).says("outside the approved budget (src)");
    }
    edit(&scene, "loop").exits(2).says("form a loop");
    edit(&scene, "a.txt").exits(0);
    hook(&scene, "", json!({ "tool_name": "Delete", "tool_input": { "path": "out" } })).exits(0);
}

#[test]
fn each_agents_payload_is_understood() {
    let scene = scene();
    let patch = |header| format!("*** Begin Patch\n*** Update File: src/a.txt\n{header}\n@@\n-a\n+b\n*** End Patch");
    for (tool, input) in [
        ("NotebookEdit", json!({ "notebook_path": "other.txt" })),
        ("replace", json!({ "file_path": scene.path("other.txt") })),
        ("write", json!({ "filePath": "other.txt" })),
        ("apply_patch", json!({ "command": patch("*** Move to: other.txt") })),
        ("apply_patch", json!({ "patchText": patch("*** Delete File: other.txt\r") })),
        ("Bash", json!({ "command": format!("apply_patch <<'E'\n{}\nE", patch("*** Add File: other.txt")) })),
    ] {
        let payload = json!({ "tool_name": tool, "tool_input": input, "transcript_path": null });
        assert_eq!(hook(&scene, "", payload).exits(2).says("other.txt is outside").stdout, "");
    }
    let context = json!({ "command": patch(" *** Add File: other.txt") });
    hook(&scene, "", json!({ "tool_name": "apply_patch", "tool_input": context })).exits(0);

    scene.write("src/a.txt", "b\n");
    scene.cd(&scene.home);
    let mut cursor = json!({ "cursor_version": "3", "workspace_roots": [scene.repo], "tool_name": "Write" });
    cursor["tool_input"] = json!({ "file_path": "other.txt" });
    hook(&scene, "", format!("\u{feff}{cursor}")).exits(2);
    assert!(hook(&scene, "stop", &cursor).exits(0).json()["followup_message"].is_string());
    cursor["loop_count"] = 3.into();
    hook(&scene, "stop", &cursor).exits(0).says("NOT verified");
}

#[test]
fn without_a_lock_an_edit_gets_a_reminder_and_nothing_is_written() {
    let scene = Scene::new();
    assert_eq!(edit(&scene, "a").exits(0).says("no active Vibe Check").json()["decision"], "allow");
    let strict = json!({ "tool_name": "Write", "tool_input": { "file_path": "a" }, "transcript_path": "t" });
    assert!(hook(&scene, "", strict).says("no active Vibe Check").json().get("decision").is_none());
    for payload in ["", "{", "[]", r#"{"tool_name":"Bash","tool_input":{"command":"ls"}}"#] {
        assert_eq!(hook(&scene, "", payload).exits(0).stdout, "");
    }
    stop(&scene).exits(0);
    scene.cdir(&["hook", "pre-commit"]).exits(0);
    assert!(!scene.state.exists());
    assert_eq!(status(&scene)["verified"], false);
}

#[test]
fn approve_edit_and_stop_end_in_a_real_verdict_and_a_commit_frees_the_tree() {
    let scene = scene();
    edit(&scene, "src/a.txt").exits(0);
    scene.sh("echo b >> src/a.txt; echo b >> other.txt");
    stop(&scene).exits(2).says("run `cdir verify IL-0001`");
    scene.verify().failed();
    stop(&scene).exits(2).says("OUT-OF-BUDGET: other.txt");
    scene.sh("git checkout other.txt");
    scene.verify().verified().changed(&["src/a.txt"]);
    assert_eq!(stop(&scene).exits(0).stdout, "");

    scene.sh("echo unjudged > src/b.txt; git add -A; git commit -qm more; git commit -qm none --allow-empty");
    stop(&scene).exits(2).says("changed since the verdict: src/b.txt");
    scene.sh("git reset -q HEAD~2; rm src/b.txt; git add -A; git commit -qm work");
    assert_eq!(status(&scene)["verified"], true);
    edit(&scene, "other.txt").exits(0).says("no active Vibe Check");
    scene.sh("echo later >> other.txt; git add -A; \"$CDIR\" hook pre-commit");
    assert_eq!(stop(&scene).exits(0).stdout, "");
}

#[test]
fn stop_lets_go_after_three_refusals_and_says_so() {
    let scene = scene();
    scene.write("src/a.txt", "b\n");
    for _ in 0..3 {
        hook(&scene, "stop", "").exits(2);
    }
    hook(&scene, "stop", "").exits(0).says("NOT verified");
    hook(&scene, "stop", "").exits(0).says("NOT verified");
    hook(&scene, "stop", json!({ "stop_hook_active": false })).exits(2);
    scene.cdir(&["lock", "abandon", "IL-0001", "--reason", "no"]).exits(0);
    stop(&scene).exits(0).never_says("verified");
}

#[test]
fn a_verdict_is_fresh_only_while_all_that_it_rests_on_stands() {
    let scene = Scene::new();
    locked(&scene, &["--verify-command", "test -f src/a.txt"]);
    scene.run("echo b >> src/a.txt").verified();
    for (change, back) in [
        ("git update-index --assume-unchanged other.txt; echo x > other.txt", "echo o > other.txt"),
        ("echo x > .env", "rm .env"),
        ("echo x > staged; git add staged; rm staged", "git reset -q"),
        ("git config core.fsmonitor true", "git config --unset core.fsmonitor"),
        (
            "sed -i.old 's/the job/a job/' .codedirector/locks/*",
            "for f in .codedirector/locks/*.old; do mv $f ${f%.old}; done",
        ),
    ] {
        scene.sh(change);
        assert_eq!(status(&scene)["fresh"], false, "{change}");
        scene.sh(back);
        assert_eq!(status(&scene)["verified"], true, "{back}");
    }
    scene.cdir(&["status", "IL-0001"]).says("still matches the tree");
    scene.cdir(&["status", "IL-0009"]).refused("no such lock");
}

#[test]
fn pre_commit_judges_what_git_is_about_to_commit() {
    let scene = Scene::new();
    locked(&scene, &["--max-lines", "5"]);
    scene.sh("printf '#!/bin/sh\\nexec \"$CDIR\" hook pre-commit\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    scene.sh("echo b >> other.txt; seq 9 >> src/a.txt");
    scene.try_sh("git commit -qam all").exits(1).says("OUT-OF-BUDGET: other.txt").says("maxLines 5");
    scene.try_sh("git commit -qm one other.txt").exits(1).says("OUT-OF-BUDGET: other.txt");
    scene.sh("echo b > src/a.txt; git add -A; git commit -qm part src/a.txt .codedirector");
    scene.try_sh("git commit -qm rest").exits(1).says("OUT-OF-BUDGET: other.txt");
}

#[test]
fn inside_a_run_the_hooks_answer_for_the_running_lock() {
    each_tier(|scene| {
        locked(scene, &[]);
        scene.lock(&["--budget-files", "other.txt"]);
        let script = r#"
            edit() { echo '{"tool_name":"Write","tool_input":{"file_path":"'$1'"}}' | cdir hook; }
            echo {} | cdir hook stop
            edit src/a.txt; edit other.txt || echo "edit $?"
            echo x > stray; git add stray
            cdir hook pre-commit || echo "commit $?"
            echo {} | cdir hook stop || echo "stop $?"
            git rm -qf stray; echo b >> src/a.txt
            echo {} | cdir hook stop; cdir status"#;
        let run = scene.cdir(&["run", "IL-0001", "--", "sh", "-ec", script]).exits(0);
        run.says("edit 2").says("commit 1").says("stop 2").says("is under way").never_says("NOT verified");
    });
}

fn call(scene: &Scene, tool: &str, input: Value) -> Outcome {
    hook(scene, "", json!({ "tool_name": tool, "tool_input": input, "transcript_path": "t" }))
}

#[test]
fn the_first_tool_of_any_kind_takes_the_baseline() {
    for (tool, input) in [
        ("Bash", json!({ "command": "echo x >> src/secret.txt" })),
        ("mcp__github__create_file", json!({ "path": "other.txt" })),
        ("Read", json!({ "file_path": "other.txt" })),
    ] {
        let scene = scene();
        call(&scene, "mcp__cdir__run_locked", json!({})).exits(0);
        assert_eq!(status(&scene)["freshness"], "no-baseline");
        assert_eq!(call(&scene, tool, input).exits(0).stdout, "");
        scene.sh("echo x >> src/secret.txt");
        edit(&scene, "src/a.txt").exits(0);
        scene.verify().violates("DENY: src/secret.txt");
        call(&scene, "mcp__files__write_file", json!({ "path": scene.path("other.txt") })).exits(2);
    }
}

#[test]
fn only_a_reader_goes_ahead_without_a_baseline() {
    let scene = scene();
    scene.sh("sed -i 's/the job/a job/' .codedirector/locks/*");
    call(&scene, "Bash", json!({ "command": "ls" })).exits(2).says("cannot take the baseline");
    call(&scene, "Read", json!({ "file_path": "other.txt" })).exits(0);
}

#[test]
fn a_baseline_taken_before_a_worktree_run_does_not_hold_the_checkout() {
    let scene = scene();
    call(&scene, "Bash", json!({ "command": "cdir run IL-0001 --worktree" })).exits(0);
    scene.run_with(&["--worktree"], "echo b > src/a.txt").verified();
    scene.cdir(&["worktree", "merge", "IL-0001"]).exits(0);
    assert_eq!(stop(&scene).exits(0).stdout, "");
    scene.cdir(&["status"]).says("is merged");
}

#[test]
fn stop_lets_a_mere_answer_end_but_no_change() {
    let scene = Scene::new();
    scene.commit(&[("a", "a\n"), ("b", "b\n")]);
    scene.write("b", "the owner's\n");
    scene.lock(&["--budget-files", "a", "--verify-command", "false"]);
    scene.commit(&[]);
    assert_eq!(stop(&scene).exits(0).stdout, "");
    scene.sh("echo work > a; git commit -qam work");
    stop(&scene).exits(2).says("cdir checkpoint IL-0001");

    call(&scene, "Grep", json!({})).exits(0);
    assert_eq!(stop(&scene).exits(0).stdout, "");
    scene.run("echo {} | cdir hook stop && echo let go >&2").says("let go");
    scene.sh("echo more > a");
    stop(&scene).exits(2);
}

#[test]
fn the_stop_hook_runs_no_check_on_a_tree_that_it_has_checked() {
    let scene = Scene::new();
    scene.commit(&[("a", "a\n")]);
    scene.lock(&["--budget-files", "a", "--verify-command", "cat /proc/sys/kernel/random/uuid; grep a a"]);
    let ask = "echo {} | cdir hook stop || true; cdir report --format json | grep '^ *.outputTail'";
    let script =
        format!("echo b > a; {ask}; {ask}; echo c > a; {ask}; cdir verify --format json | grep '^ *.outputTail'");
    let said = scene.run(&format!("({script}) 2>/dev/null | sed 's/^/seen /' >&2")).stderr;
    let seen = Vec::from_iter(said.lines().filter(|line| line.starts_with("seen ")));
    assert!(seen[0] == seen[1] && seen[1] != seen[2] && seen[2] != seen[3], "{said}");
}
