//! Agents' own programs accept what `install` wrote. They run with a scratch home and no network.

use crate::scene::{Outcome, Scene, need, skip};

/// Runs `script` after a project's install and after a user's, and hands each outcome to `check`.
fn in_both_scopes(agent: &str, prepare: impl Fn(&Scene), script: &str, check: impl Fn(Outcome)) {
    if !need(agent) {
        return;
    }
    for flags in ["", "--user"] {
        let scene = Scene::new();
        if scene.try_sh("unshare --map-root-user --net true").code != 0 {
            return skip("this machine has no user namespaces");
        }
        prepare(&scene);
        scene.env("SCRIPT", script);
        scene.sh(&format!("mkdir ../bin; ln -s \"$CDIR\" ../bin/cdir; \"$CDIR\" install {agent} {flags}"));
        check(scene.sh("PATH=$PWD/../bin:$PATH unshare --map-root-user --net sh -ec \"$SCRIPT\""));
    }
}

#[test]
fn gemini_lists_the_server_and_the_skill() {
    let trust = |scene: &Scene| scene.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    in_both_scopes("gemini", trust, "gemini mcp list; gemini skills list", |listed| {
        listed.says("cdir: cdir mcp (stdio)").says("cdir/SKILL.md").never_says("Invalid");
    });
}

#[test]
fn codex_lists_the_server_and_the_skill() {
    let trust = |scene: &Scene| {
        scene.write("../home/.codex/config.toml", format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", scene.repo));
    };
    in_both_scopes("codex", trust, "codex mcp get cdir; codex debug prompt-input", |listed| {
        listed.says("args: mcp").says("tool_timeout_sec: 1800").says("cdir/SKILL.md");
    });
}

#[test]
fn claude_code_lists_the_server() {
    in_both_scopes("claude", |_| {}, "claude mcp list", |listed| _ = listed.says("cdir: cdir mcp"));
}

#[test]
fn opencodes_plugin_asks_the_hook_about_edits_and_passes_on_a_refusal() {
    if !need("tsc") || !need("node") {
        return;
    }
    let scene = Scene::new();
    scene.cdir(&["install", "opencode"]).exits(0);
    scene.write("bin/cdir", "#!/bin/sh\nif tee -a asked | grep -q secret; then echo \"no, says $1\" >&2; exit 2; fi\n");
    let calls = r#"
        const before = (await (await import("./cdir.mjs")).Cdir({ directory: process.cwd() }))["tool.execute.before"]
        const calls = [["read", { filePath: "secret" }], ["edit", { filePath: "a" }], ["write", { filePath: "secret" }],
            ["apply_patch", { patchText: "*** Delete File: secret" }]]
        for (const [tool, args] of calls)
            console.log(await before({ tool, sessionID: "s" }, { args }).then(() => "yes", (error) => error.message))"#;
    scene.write("calls.mjs", calls);
    scene.sh("chmod +x bin/cdir; cp .opencode/plugins/cdir.ts cdir.mts; tsc --noCheck --target es2022 cdir.mts");
    assert_eq!(scene.sh("PATH=$PWD/bin:$PATH node calls.mjs").stdout, "yes\nyes\nno, says hook\nno, says hook\n");
    assert!(scene.read("asked").contains(r#""tool_name":"read""#));
    assert!(scene.read("asked").contains(r#""tool_name":"Edit","tool_input":{"file_path":"a"}"#));
}
