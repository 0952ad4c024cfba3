//! A lock means what it seems to: its test command, its `deny`, and protected names in any letter case.

use serde_json::json;

use crate::mcp_client::Client;
use crate::scene::Scene;

#[test]
fn the_test_command_is_found_whatever_else_is_given() {
    let scene = Scene::new();
    scene.commit(&[("package.json", r#"{"scripts":{"test":"node --test"}}"#), ("src/a.js", ""), ("tool.py", "")]);
    for flags in [&["--budget-files", "src"][..], &["--deny", "src"], &["--budget-files", "tool.py"]] {
        assert!(scene.read(scene.lock(flags)).contains("verifyCommand: npm test"), "{flags:?}");
    }
    assert!(!scene.read(scene.lock(&["--budget-files", "src", "--no-verify-command"])).contains("verifyCommand"));

    let mut client = Client::new(&scene);
    let draft = client.call("lock_draft", json!({ "utterance": "tidy", "budgetFiles": ["src"] })).json();
    assert_eq!(draft["verifyCommand"], "npm test");
    let amended = client.call("lock_amend", json!({ "lockId": draft["lockId"], "noVerifyCommand": true })).json();
    assert!(amended["verifyCommand"].is_null());
}

#[test]
fn a_deny_that_misses_files_is_refused_with_the_pattern_to_write() {
    let scene = Scene::new();
    scene.commit(&[("a", ""), ("db/x.sql", ""), (".gitignore", "out\n"), ("out/y.log", "")]);
    scene.draft(&["--budget-files", "**", "--deny", "*.sql,*.log,*.yaml"]);
    let told = r#"deny: "*.sql" does not cover db/x.sql; write "**/*.sql", or "./*.sql""#;
    scene.cdir(&["lock", "check", "IL-0001"]).exits(1).says(told).says("1 error");
    scene.cdir(&["lock", "activate", "IL-0001"]).refused("not valid").says(told);

    scene.lock(&["--budget-files", "**", "--deny", "./*.sql"]);
    scene.run("echo > db/x.sql; echo > top.sql").violates("DENY: top.sql").never_says("DENY: db");

    scene.write(".codedirector/policy.yaml", "schemaVersion: 1\ndeny: [DB]\n");
    scene.draft(&["--budget-files", "a"]);
    scene
        .cdir(&["lock", "check", "IL-0003"])
        .exits(1)
        .says(r#"policy.yaml: deny: "DB" does not cover db/x.sql; write "db""#);
}

#[test]
fn an_approved_lock_runs_on_and_a_profile_is_never_refused() {
    let scene = Scene::new();
    scene.commit(&[("a", ""), ("web/yarn.lock", "")]);
    scene.lock(&["--budget-files", "**", "--deny", "*.sql", "--profile", "node"]);
    scene.run("mkdir db; echo > db/x.sql").verified();
    scene.run("echo > web/yarn.lock").violates("DENY: web/yarn.lock");
}

#[test]
fn protected_names_match_in_any_letter_case() {
    let scene = Scene::new();
    scene.commit(&[("a", ""), (".gitignore", ".ENV\n.VSCode\nHooks\n")]);
    scene.sh("git config core.hooksPath hooks");
    scene.lock(&["--budget-files", "**"]);
    let paths =
        [".MCP.json", ".ENV", ".VSCode/tasks.json", ".CodeDirector/policy.yaml", "sub/.GIT/config", "Hooks/pre-push"];
    let writes = paths.map(|path| format!("mkdir -p $(dirname {path}); echo > {path}")).join("; ");
    let run = scene.run(&writes);
    paths.iter().fold(run, |run, path| run.violates(&format!("PROTECTED: {path}")));
    for path in paths {
        scene.write("../payload", json!({ "tool_name": "Write", "tool_input": { "file_path": path } }).to_string());
        scene.try_sh("$CDIR hook < ../payload").exits(2).says(path);
    }
    scene.run("mkdir .git/HOOKS; echo > .git/HOOKS/pre-commit").violates("PROTECTED: .git/HOOKS/pre-commit");
}
