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
