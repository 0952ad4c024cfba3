//! `cdir mcp`: its tools, their arguments, and the protocol around them.

use std::path::Path;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::scene::{Outcome, Scene, each_tier, skip};

const SHOP: [(&str, &str); 2] = [
    ("src/money.py", "def round_price(x):\n    return x\n"),
    ("src/cart.py", "from money import round_price\n\ndef cart_total(x):\n    return round_price(x)\n"),
];

fn shop() -> Scene {
    let scene = Scene::new();
    scene.commit(&SHOP);
    scene
}

#[test]
fn the_tools_are_listed_in_order_with_schemas_and_annotations() {
    let scene = Scene::new();
    let listed = Client::new(&scene).ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "repo_map blast_radius lock_draft lock_amend lock_check lock_activate run_locked report undo search callers \
         callees affected status verify run_poll run_cancel"
    );
    assert!(tools.iter().all(|tool| tool["inputSchema"]["properties"]["root"]["type"] == "string"));
    assert_eq!(tools[6]["inputSchema"]["required"], json!(["lockId", "command"]));
    assert_eq!(tools[0]["annotations"]["readOnlyHint"], true);
    assert_eq!(tools[8]["annotations"]["destructiveHint"], true);
}

#[test]
fn the_index_tools_answer_as_the_commands_do() {
    let scene = shop();
    let mut client = Client::new(&scene);
    for (tool, key, command) in [
        ("repo_map", "query", "map"),
        ("blast_radius", "symbol", "why"),
        ("search", "query", "search"),
        ("callers", "symbol", "callers"),
        ("callees", "symbol", "callees"),
    ] {
        let reply = client.call(tool, json!({ key: "round_price" })).says("round_price");
        assert_eq!(reply.text, scene.cdir(&[command, "round_price"]).stdout);
        assert_eq!(reply.data, scene.cdir(&[command, "round_price", "--json"]).json());
        assert!(client.call(tool, json!({ key: "zzzqqq" })).is_error, "{tool}");
    }
    client.call("affected", json!({ "paths": ["src/money.py"] })).says("src/cart.py");
    client.call("affected", json!({ "paths": ["../home"] })).fails("outside the project");
}

#[test]
fn a_draft_is_proposed_amended_checked_and_then_closed_to_amending() {
    let scene = shop();
    let (mut client, id) = (Client::new(&scene), json!({ "lockId": "IL-0001" }));
    let keep = json!([{ "kind": "api-unchanged", "symbols": ["src/money.py#round_price"] }]);
    let asked =
        json!({ "utterance": "fix round_price", "keep": keep, "accept": ["looks right"], "maxLines": 0, "goal": null });
    let draft = client.call("lock_draft", asked).json();
    assert_eq!(draft["budget"]["files"], json!(["src/cart.py", "src/money.py"]));
    assert_eq!((&draft["budget"]["maxLines"], &draft["keep"]), (&json!(400), &keep));
    assert_eq!((&draft["anchors"], &draft["anchorStrength"]), (&keep[0]["symbols"], &json!("exact")));
    assert!(scene.read(draft["path"].as_str().unwrap()).contains("looks right"));

    let absent = json!([{ "kind": "api-unchanged", "symbols": ["src/money.py#absent"] }]);
    assert_eq!(client.call("lock_amend", json!({ "lockId": "IL-0001", "keep": absent })).json()["ok"], false);
    assert_eq!(client.call("lock_check", id.clone()).json()["ok"], false);
    client.call("lock_activate", id.clone()).fails("IL-0001 is not valid");
    let amended =
        client.call("lock_amend", json!({ "lockId": "IL-0001", "budgetFiles": ["src"], "keep": keep })).json();
    assert_eq!((&amended["ok"], &amended["accept"]), (&json!(true), &json!(["looks right"])));
    client.call("lock_activate", id).says("IL-0001 is now active");
    scene.sh("sed -i 's/^status: active/status: draft/' .codedirector/locks/*");
    client.call("lock_amend", json!({ "lockId": "IL-0001", "maxLines": 9000 })).fails("only drafts");
    assert_eq!(client.call("lock_draft", json!({ "utterance": "make it nicer" })).json()["confidence"], "low");
}

#[test]
fn a_wrong_call_is_a_result_that_names_the_mistake() {
    let scene = shop();
    let mut client = Client::new(&scene);
    for (tool, arguments, text) in [
        ("lock_rebase", json!({}), "unknown tool: lock_rebase"),
        ("repo_map", json!({}), "repo_map failed: missing required argument: query"),
        ("verify", json!({}), "missing required argument: lockId"),
        ("run_locked", json!({ "lockId": "IL-1", "command": [] }), "missing required argument: command"),
        ("run_locked", json!({ "lockId": "IL-1", "command": "ls" }), "invalid argument command"),
        ("run_locked", json!({ "lockId": "IL-1", "command": ["ls"], "allowExpand": true }), "unknown argument"),
        ("report", json!({ "lockId": "IL-0009" }), "no such lock: IL-0009"),
        ("lock_check", json!({ "lockId": "--help" }), "no such lock: --help"),
        ("lock_draft", json!({ "utterance": "x", "deny": [""] }), "deny has an empty entry"),
        ("lock_draft", json!({ "utterance": "x", "keep": [{ "kind": "tests-pass" }] }), "needs `glob`"),
        ("lock_draft", json!({ "utterance": "x", "budgetFile": ["a"] }), "budgetFiles"),
        ("run_poll", json!({}), "has started nothing"),
    ] {
        client.call(tool, arguments).fails(text);
    }
    assert!(!scene.path(".codedirector").exists());
}

#[test]
fn malformed_and_oversized_messages_get_an_error_and_the_server_lives_on() {
    let scene = Scene::new();
    let mut client = Client::spawn(scene.command(&scene.binary).arg("mcp"));
    client.send(json!({ "method": "notifications/initialized" }));
    let mut client = client.greeting(json!({}));
    let large = |bytes| json!({ "method": "ping", "params": { "a": "x".repeat(bytes) }, "id": "big" }).to_string();
    for (line, code, id) in [
        (b"{not json".to_vec(), -32700, Value::Null),
        (b"\xff\xfe".to_vec(), -32700, Value::Null),
        (b"[]".to_vec(), -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.to_vec(), -32600, Value::Null),
        (br#"{"id":"old","method":"ping"}"#.to_vec(), -32600, json!("old")),
        (br#"{"jsonrpc":"2.0","id":"odd","method":"nothing"}"#.to_vec(), -32601, json!("odd")),
        (large(2 << 20).into_bytes(), -32600, json!("big")),
        (vec![b'x'; 17 << 20], -32600, Value::Null),
    ] {
        client.send_line(&line);
        let answer = client.receive(|_| true);
        assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{answer}");
        assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
    }
}

#[test]
fn a_server_in_the_home_folder_needs_a_root() {
    let scene = shop();
    scene.cd(&scene.home);
    let mut client = Client::new(&scene);
    client.call("search", json!({ "query": "cart" })).fails("pass `root`");
    client.call("search", json!({ "query": "cart", "root": scene.repo })).says("cart_total");
}

#[test]
fn calls_are_logged_without_their_arguments_and_the_log_rotates() {
    let scene = shop();
    let mut client = Client::new(&scene);
    client.call("search", json!({ "query": "cart" }));
    scene.sh(r#"grep '"outcome":"ok"' ../state/mcp.log && truncate -s 5M ../state/mcp.log"#);
    client.call("search", json!({ "query": "hunter2" }));
    let text = scene.read("../state/mcp.log");
    let line: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(json!([line["tool"], line["root"], line["outcome"]]), json!(["search", scene.repo, "error"]));
    assert!(line["at"].is_string() && line["durationMs"].is_u64() && !text.contains("hunter2"));
    assert!(scene.state.join("mcp.log.1").exists());
}

#[test]
fn inside_a_run_the_server_answers_questions_and_changes_nothing() {
    each_tier(|scene| {
        scene.commit(&SHOP);
        scene.lock(&["--budget-files", "src/money.py"]);
        let script = r#"exec "$0" run IL-0001 --no-report -- "$0" mcp"#;
        let mut client = Client::spawn(scene.command("sh").args(["-c", script]).arg(&scene.binary)).greeting(json!({}));
        let id = json!({ "lockId": "IL-0001" });
        client.call("callers", json!({ "symbol": "round_price" })).says("cart_total");
        client.call("status", json!({})).says("IL-0001");
        assert_eq!(client.call("lock_check", id.clone()).json()["ok"], true);
        scene.sh("echo >> src/money.py");
        client.call("verify", json!({})).says("verify IL-0001 passes so far");
        scene.write("src/cart.py", "");
        client.call("verify", id.clone()).fails("src/cart.py");
        for (tool, arguments) in [
            ("lock_draft", json!({ "utterance": "more" })),
            ("lock_amend", id.clone()),
            ("lock_activate", id.clone()),
            ("run_locked", json!({ "lockId": "IL-0001", "command": ["true"] })),
            ("report", id.clone()),
            ("undo", json!({})),
        ] {
            client.call(tool, arguments).fails("runs inside `cdir run`");
        }
        drop(client.server.stdin.take());
        client.server.wait().unwrap();
    });
}

#[test]
fn the_official_sdk_drafts_approves_runs_and_reports() {
    let Some(python) = std::env::var_os("CDIR_MCP_PYTHON") else {
        return skip("CDIR_MCP_PYTHON does not name a Python with the MCP SDK; source .ci/tools");
    };
    let scene = shop();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agents/mcp_sdk.py");
    let seen = Outcome::of(scene.command(python).arg(script).arg(&scene.binary)).exits(0).json();
    let each = json!({ "nobody": "client", "yes": "person", "no": "refused" });
    assert_eq!(seen, json!({ "legacy": each, "auto": each }));
}
