//! `install` adds cdir to agents' config and keeps all else; `uninstall` gives the old bytes back.

use serde_json::{Value, json};

use crate::scene::Scene;

const ALL: &str = "claude-code,codex,cursor,gemini,opencode";
const GUARD: &str = "command -v cdir >/dev/null || exit 1; ";

/// A scene whose PATH has cdir and no agent.
fn scene() -> Scene {
    let scene = Scene::new();
    scene.sh("mkdir ../bin; ln -s \"$CDIR\" ../bin/cdir; for p in git sh; do ln -s $(command -v $p) ../bin; done");
    scene.env("PATH", format!("{}/bin:/usr/bin:/bin", scene.dir.display()));
    scene
}

fn parsed(scene: &Scene, file: &str) -> Value {
    let text = scene.read(file);
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).unwrap()
}

/// Installs twice and uninstalls, and returns the file as it was in between.
#[track_caller]
fn round_trip(scene: &Scene, agent: &str, file: &str, original: &str) -> String {
    scene.write(file, original);
    scene.cdir(&["install", agent]).exits(0).says(&format!("updated {file}"));
    let installed = scene.read(file);
    scene.cdir(&["install", agent]).exits(0).never_says("updated").never_says("created");
    assert_eq!(scene.read(file), installed);
    scene.cdir(&["uninstall", agent]).exits(0);
    assert_eq!(scene.read(file), original, "from {installed}");
    installed
}

#[test]
fn every_agent_gets_a_server_hooks_and_the_skill_and_uninstall_leaves_nothing() {
    let scene = scene();
    scene.cdir(&["install", ALL]).exits(0).says("/hooks").says("Commit these files").never_says("warning");
    for file in [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json"] {
        assert_eq!(parsed(&scene, file)["mcpServers"]["cdir"]["args"], json!(["mcp"]));
    }
    assert_eq!(parsed(&scene, "opencode.json")["mcp"]["cdir"]["command"], json!(["cdir", "mcp"]));
    for (file, edit, stop) in [
        (".claude/settings.json", "PreToolUse/0/hooks", "Stop/0/hooks"),
        (".codex/hooks.json", "PreToolUse/0/hooks", "Stop/0/hooks"),
        (".gemini/settings.json", "BeforeTool/0/hooks", "AfterAgent/0/hooks"),
        (".cursor/hooks.json", "preToolUse", "stop"),
    ] {
        let command = |event| parsed(&scene, file).pointer(&format!("/hooks/{event}/0/command")).cloned().unwrap();
        let guard = if file.starts_with(".gemini") { GUARD } else { "" };
        assert_eq!([command(edit), command(stop)], [format!("{guard}cdir hook"), format!("{guard}cdir hook stop")]);
    }
    assert_eq!(scene.read(".claude/skills/cdir/SKILL.md"), scene.read(".agents/skills/cdir/SKILL.md"));
    scene.cdir(&["install", ALL]).exits(0).never_says("updated").never_says("Commit these");
    scene.cdir(&["uninstall", "codex"]).exits(0).says("removed .codex/config.toml").never_says("SKILL.md");
    scene.cdir(&["uninstall"]).exits(0);
    assert_eq!(scene.sh("ls -A").stdout, ".git\n");
    scene.cdir(&["uninstall"]).exits(0).says("nothing to remove");
}

#[test]
fn json_as_people_save_it_comes_back_byte_for_byte() {
    let scene = scene();
    let file = ".gemini/settings.json";
    for original in [
        "{\n\t\"z\": 1.50, // why\n\t\"a\": \"é\" // last\n\t// end\n}\n",
        "\u{feff}{\r\n    \"mcpServers\": {\r\n        \"x\": {\"command\": \"x\"},\r\n    },\r\n\r\n}",
        r#"{"hooks":{"BeforeTool":[{"hooks":[{"command":"mine"}]}]},"mcpServers":{"x":{}}}"#,
        "// top\n{ /* none yet */ }\n",
        "{\n  \"mcpServers\": {\n    // \"old\": {}\n  }\n}\n",
    ] {
        let installed = round_trip(&scene, "gemini", file, original);
        assert!(!original.contains('\r') || !installed.replace("\r\n", "").contains('\n'), "{installed:?}");
        assert!(
            !original.contains('\t') || installed.contains("\"é\", // last\n\t// end\n\t\"mcpServers\": {\n\t\t\"")
        );
        scene.write(file, installed);
        let settings = parsed(&scene, file);
        assert_eq!(settings["mcpServers"]["cdir"]["command"], "cdir");
        assert_eq!(settings["hooks"]["AfterAgent"][0]["hooks"][0]["command"], format!("{GUARD}cdir hook stop"));
    }
    round_trip(&scene, "opencode", "opencode.jsonc", "{\n  \"$schema\": \"x\" // mine\n}\n");
}

#[test]
fn toml_as_people_save_it_comes_back_byte_for_byte() {
    let scene = scene();
    for original in [
        "# mine\nmodel = 'm'  # why\n\n[mcp_servers.x]\ncommand = \"x\"\n# end\n\n",
        "\u{feff}model = \"m\"\r\n[tui]\r\nx = 1",
        "mcp_servers.x.command = \"x\"\n",
        "mcp_servers = { x = { command = \"x\" } }\n",
        "mcp_servers = {}\n",
        "[mcp_servers]\n",
    ] {
        let installed = round_trip(&scene, "codex", ".codex/config.toml", original);
        let document: toml_edit::DocumentMut = installed.parse().unwrap();
        assert_eq!(document["mcp_servers"]["cdir"]["args"][0].as_str(), Some("mcp"));
    }
}

#[test]
fn what_the_user_added_since_stays() {
    let scene = scene();
    scene.cdir(&["install", "claude", "codex"]).exits(0);
    let mine = json!({ "type": "command", "command": "cdir hook && mine" });
    let tuned = json!({ "type": "command", "command": "/opt/bin/cdir hook", "timeout": 5 });
    scene
        .write(".claude/settings.json", json!({ "hooks": { "PreToolUse": [{ "hooks": [tuned, mine] }] } }).to_string());
    scene.write(".claude/skills/cdir/SKILL.md", "my own cdir skill\n");
    let more = "[mcp_servers.cdir.env]\nA = \"\"\"\nb\"\"\"\n\n# next\n[tui]\nx = 1\n";
    scene.write(".codex/config.toml", format!("a = 1\n\n{}{more}", scene.read(".codex/config.toml")));
    scene.cdir(&["install", "claude", "codex"]).exits(0);
    assert_eq!(scene.read(".claude/settings.json").matches("cdir hook\"").count(), 1);
    scene.cdir(&["uninstall"]).exits(0);
    assert_eq!(parsed(&scene, ".claude/settings.json"), json!({ "hooks": { "PreToolUse": [{ "hooks": [mine] }] } }));
    assert_eq!(scene.read(".claude/skills/cdir/SKILL.md"), "my own cdir skill\n");
    assert_eq!(scene.read(".codex/config.toml"), "a = 1\n\n# next\n[tui]\nx = 1\n");

    let earlier = r#"{"mcpServers": {"codedirector": {"command": "cdir", "args": ["mcp"]}}}"#;
    scene.write(".mcp.json", earlier);
    scene.cdir(&["install", "claude"]).exits(0).says("unchanged .mcp.json");
    scene.cdir(&["uninstall", "claude"]).exits(0);
    assert_eq!(scene.read(".mcp.json"), earlier);
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_left_and_the_others_are_written() {
    for (file, content, cause) in [
        (".mcp.json", "{\n\"a\": 1\n\"b\": 2}", "not valid JSON"),
        (".mcp.json", "[]", "top level must be an object"),
        (".mcp.json", r#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        (".mcp.json", r#"{"mcpServers": {"cdir": {"command": "other"}}}"#, "does not run `cdir mcp`"),
        (".claude/settings.json", r#"{"hooks": {"Stop": {}}}"#, "hooks.Stop must be an array"),
        (".codex/config.toml", "a = 1\nb = \n", "on line 2"),
        (".codex/config.toml", "mcp_servers = 1\n", "must be a table"),
    ] {
        let scene = scene();
        scene.write(file, content);
        scene.cdir(&["install", "claude", "codex"]).refused(file).says(cause).says("created .codex/hooks.json");
        scene.cdir(&["uninstall"]).exits(0);
        assert_eq!(scene.read(file), content);
    }
}

#[test]
fn a_users_dotfile_keeps_its_link_and_mode() {
    let scene = scene();
    scene.cd("../home");
    scene.write("dotfiles/claude", "{}\n");
    scene.sh("chmod 640 dotfiles/claude; ln -s dotfiles/claude .claude.json");
    scene.env("CODEX_HOME", scene.dir.join("codex"));
    scene.cdir(&["install", "--user", ALL]).exits(0).never_says("Commit these");
    assert_eq!(parsed(&scene, "dotfiles/claude")["mcpServers"]["cdir"]["command"], "cdir");
    scene.sh("test -f ../codex/config.toml; test -f .config/opencode/plugins/cdir.ts; test -f .cursor/hooks.json");
    scene.cdir(&["uninstall", "--user"]).exits(0);
    assert_eq!(scene.sh("test -L .claude.json; stat -c %a dotfiles/claude; cat .claude.json").stdout, "640\n{}\n");
    scene.sh("chmod 440 dotfiles/claude");
    scene.cdir(&["install", "--user", "claude"]).refused("read-only");
    scene.env("CLAUDE_CONFIG_DIR", scene.dir.join("claude"));
    scene.cdir(&["install", "--user", "claude"]).exits(0).says("/claude/.claude.json");
    scene.cdir(&["install", "claude"]).refused("--user");
}

#[test]
fn a_projects_symlink_is_followed_only_inside_the_repository() {
    let scene = scene();
    scene.write("../decoy/mcp", "{}");
    scene.write("shared.json", "{}");
    scene.sh("ln -s ../decoy/mcp .mcp.json; ln -s ../decoy .claude; ln -s ../decoy/new opencode.json");
    scene.sh("mkdir .cursor; ln -s ../shared.json .cursor/mcp.json");
    scene.cdir(&["install", ALL]).refused("leads out of the repository").says("leads nowhere");
    assert_eq!(scene.sh("ls -A ../decoy; cat ../decoy/mcp").stdout, "mcp\n{}");
    assert_eq!(parsed(&scene, "shared.json")["mcpServers"]["cdir"]["command"], "cdir");
}

#[test]
fn without_a_name_the_agents_that_are_found_are_set_up() {
    let scene = scene();
    let install = || scene.try_sh("PATH=\"$PWD/../bin\" cdir install");
    install().refused("no agent was found");
    scene.cdir(&["install", "codx"]).refused("--print-config");
    scene.sh("mkdir ~/.gemini .cursor; ln -s sh ../bin/codex");
    let found = install().exits(0).stdout;
    let names: Vec<_> = found.lines().filter(|line| !line.contains(' ')).collect();
    assert_eq!(names, ["codex", "cursor", "gemini"]);
}

#[test]
fn an_editor_gets_the_server_where_its_manual_says_and_loses_it_again() {
    let scene = scene();
    for (editor, scope, file, key) in [
        ("copilot", &[][..], ".github/mcp.json", "mcpServers"),
        ("copilot", &[], ".vscode/mcp.json", "servers"),
        ("zed", &[], ".zed/settings.json", "context_servers"),
        ("kiro", &[], ".kiro/settings/mcp.json", "mcpServers"),
        ("windsurf", &["--user"], "../home/.codeium/windsurf/mcp_config.json", "mcpServers"),
        ("cline", &["--user"], "../home/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    ] {
        scene.cdir(&[&["install", editor], scope].concat()).exits(0).says("cdir verify");
        let entry = &parsed(&scene, file)[key]["cdir"];
        assert_eq!((&entry["command"], &entry["args"]), (&json!("cdir"), &json!(["mcp"])), "{editor}");
        scene.cdir(&[&["uninstall", editor], scope].concat()).exits(0);
        assert!(!scene.path(file).exists(), "{file}");
    }
}

#[test]
fn print_config_writes_nothing() {
    let scene = scene();
    let any = json!({ "mcpServers": { "cdir": { "command": "cdir", "args": ["mcp"] } } });
    assert_eq!(scene.cdir(&["install", "--print-config"]).exits(0).json(), any);
    assert_eq!(scene.cdir(&["install", "another-agent", "--print-config"]).exits(0).json(), any);
    scene
        .cdir(&["install", "codex", "git", "--print-config"])
        .exits(0)
        .says("[mcp_servers.cdir]")
        .says("hook pre-commit");
    assert_eq!(scene.sh("ls -A").stdout, ".git\n");
}

#[test]
fn git_runs_cdir_and_then_the_users_own_hook() {
    let scene = scene();
    scene.write("../stub/cdir", "#!/bin/sh\necho \"asked $*\"; exit $VERDICT\n");
    let commit =
        |verdict| scene.try_sh(&format!("PATH=$HOME/../stub:$PATH VERDICT={verdict} git commit -q --allow-empty -m x"));
    scene.sh("chmod +x ../stub/cdir");
    scene.cdir(&["install", "git"]).exits(0).says("created .git/hooks/pre-commit").never_says("Commit these");
    commit(1).exits(1).says("asked hook pre-commit");
    scene.cdir(&["uninstall"]).exits(0).says("removed .git/hooks/pre-commit");

    let (hook, own) = ("my hooks/pre-commit", "#!/usr/bin/env sh\necho own hook\nexit 0");
    scene.write(hook, own);
    scene.sh("git config core.hooksPath 'my hooks'");
    scene.cdir(&["install", "git"]).refused("not executable");
    scene.sh("chmod +x my*/pre-commit; mkdir \"it's\"");
    round_trip(&scene, "git", hook, own);
    scene.cdir(&["--root", "it's", "install", "git"]).exits(0);
    commit(0).exits(0).says("asked --root ./it's hook pre-commit").says("own hook");
    commit(1).exits(1).never_says("own hook");

    scene.write(hook, "#!/usr/bin/env python3\n");
    scene.cdir(&["install", "git"]).refused("not a shell script");
    scene.sh("git config core.hooksPath .husky/_");
    round_trip(&scene, "git", ".husky/pre-commit", "npm test\n");

    scene.cdir(&["install", "git", "--user"]).refused("core.hooksPath");
    scene.sh("git config --unset core.hooksPath; git config --global core.hooksPath '~/hooks'");
    scene.cdir(&["install", "git"]).refused("outside this repository");
    scene.cdir(&["install", "git", "--user"]).exits(0);
    commit(1).exits(1).says("asked hook pre-commit");
}

#[test]
fn hooks_that_miss_tools_are_pointed_out_and_upgraded() {
    for (agent, file, former) in [
        ("claude-code", ".claude/settings.json", "Edit|MultiEdit|Write|NotebookEdit"),
        ("codex", ".codex/hooks.json", "apply_patch|Edit|Write|Bash"),
        ("gemini", ".gemini/settings.json", "^(write_file|replace)$"),
        ("cursor", ".cursor/hooks.json", "Write|Delete"),
    ] {
        let scene = Scene::new();
        scene.cdir(&["install", agent]).exits(0);
        let fresh = scene.read(file);
        let matcher = fresh.split('"').find(|text| text.ends_with("|.*")).unwrap();
        scene.write(file, fresh.replace(matcher, former));
        scene.cdir(&["doctor"]).says(&format!("Run `cdir install {agent}`"));
        scene.cdir(&["install", agent]).exits(0).says(&format!("updated {file}"));
        assert_eq!(scene.read(file), fresh);
        scene.cdir(&["doctor"]).never_says("cdir install");
    }

    let scene = Scene::new();
    let handlers = json!([{ "command": "./lint" }, { "command": "cdir hook" }]);
    let shared = json!({ "matcher": "Edit|MultiEdit|Write|NotebookEdit", "hooks": handlers });
    scene.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": [shared] } }).to_string());
    scene.cdir(&["install", "claude"]).exits(0);
    let groups = parsed(&scene, ".claude/settings.json")["hooks"]["PreToolUse"].take();
    assert_eq!(groups[0], json!({ "matcher": shared["matcher"], "hooks": [handlers[0]] }));
    assert_eq!(groups[1]["hooks"][0]["command"], "cdir hook");
}

#[test]
fn what_the_first_release_wrote_is_upgraded_and_removed() {
    let hooks = |command: &str, timeout: u32| json!([{ "type": "command", "command": command, "timeout": timeout }]);
    let released = json!({
        "mcpServers": { "cdir": { "command": "cdir", "args": ["mcp"] } },
        "hooks": {
            "BeforeTool": [{ "matcher": "^(write_file|replace)$", "hooks": hooks("cdir hook", 30_000) }],
            "AfterAgent": [{ "hooks": hooks("cdir hook stop", 1_800_000) }],
        },
    });
    let (scene, file, hook) = (scene(), ".gemini/settings.json", ".git/hooks/pre-commit");
    scene.cdir(&["install", "gemini", "git"]).exits(0);
    let fresh = (parsed(&scene, file), scene.read(hook));
    assert_eq!(fresh.0["mcpServers"]["cdir"]["timeout"], 1_800_000);
    let downgrade = || {
        scene.write(file, format!("{released:#}"));
        scene.write(hook, "#!/bin/sh\ncdir hook pre-commit || exit # added by cdir install\n");
    };
    downgrade();
    scene.cdir(&["install", "gemini", "git"]).exits(0);
    assert_eq!((parsed(&scene, file), scene.read(hook)), fresh);
    downgrade();
    scene.cdir(&["uninstall"]).exits(0);
    assert!(!scene.path(file).exists() && !scene.path(hook).exists());
}

#[test]
fn a_teammate_without_cdir_can_commit_and_one_with_it_is_still_refused_an_edit() {
    let scene = scene();
    scene.cdir(&["install", "gemini", "git"]).exits(0);
    scene.sh("git add -A; PATH=/usr/bin:/bin git commit -qm install").says("this commit is not checked");
    scene.lock(&["--budget-files", "src"]);
    let command = parsed(&scene, ".gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0]["command"].take();
    scene.env("HOOK", command.as_str().unwrap());
    let edit = r#"echo '{"tool_name": "write_file", "tool_input": {"file_path": "x"}}' | bash -c "$HOOK""#;
    scene.try_sh(edit).exits(2).says("outside the approved budget");
}

#[test]
fn a_cdir_that_npx_fetched_for_one_command_is_pointed_out() {
    let scene = scene();
    let warning = "for this command only";
    scene.cdir(&["install", "codex"]).exits(0).never_says(warning);
    scene.sh("mkdir ../_npx; cp -P ../bin/cdir ../_npx; PATH=$PWD/../_npx:$PATH cdir install codex").says(warning);
}
