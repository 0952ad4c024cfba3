//! Secrets stay out of what cdir prints or keeps, and masking neither hides evidence nor confirms a guess.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::scene::{Outcome, Scene, each_tier, need};

/// Every secret in these tests holds this, and nothing else does.
const DECOY: &str = "decoy";
const SECRET: &str = "made-up-decoy-4711";
const FORMATS: [&str; 5] = ["terminal", "json", "md", "junit", "sarif"];

/// The check fails once the work has written `out`, and prints it.
fn locked(scene: &Scene, env: &str) {
    scene.commit(&[(".gitignore", ".env*\n*.env\nprivate/\n"), ("src/a", "a\n")]);
    scene.write(".env", env);
    scene.lock(&["--budget-files", "out,src", "--verify-command", "! cat out"]);
}

fn tail(outcome: &Outcome) -> String {
    let report = outcome.json();
    let mut items = report["items"].as_array().unwrap().iter();
    items.find_map(|item| item["outputTail"].as_str()).unwrap_or_else(|| panic!("no output\n{outcome}")).into()
}

/// What a command shows on a terminal.
fn on_terminal(scene: &Scene, words: &str) -> Outcome {
    scene.sh(&format!("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \"$CDIR\" {words}"))
}

#[test]
fn no_format_summary_receipt_or_record_holds_a_secret() {
    let scene = Scene::new();
    scene.commit(&[(".gitignore", ".env\n")]);
    scene.write(".env", format!("DB_PASSWORD={SECRET}\nPORT=3000\nNODE_ENV=test\nDEBUG=true\n"));
    let check = format!("test ! -e out || ! cat .env || echo {SECRET} | grep -q no");
    scene.lock(&["--budget-files", "out", "--verify-command", &check, "--goal", &format!("log in with {SECRET}")]);
    scene.env("GITHUB_ACTIONS", "true");
    scene.env("GITHUB_STEP_SUMMARY", scene.dir.join("summary"));

    let ran = scene.run_with(&["--receipt", "../receipt"], &format!(": {SECRET}; touch out")).failed();
    assert_eq!(tail(&ran), "DB_PASSWORD=[redacted]\nPORT=3000\nNODE_ENV=test\nDEBUG=true");
    ran.says("::error").never_says(DECOY);
    for format in FORMATS {
        scene.cdir(&["report", "IL-0001", "--format", format]).exits(1).says("VERIFY").never_says(DECOY);
    }
    scene.cdir(&["status", "--json"]).says("VERIFY").never_says(DECOY);
    scene.sh("cat ../summary").says("redacted").never_says(DECOY);
    let envelope: Value = serde_json::from_str(&scene.read("../receipt")).unwrap();
    let statement = String::from_utf8(STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap();
    assert!(statement.contains("[redacted]") && !statement.contains(DECOY), "{statement}");

    scene.cdir(&["lock", "abandon", "IL-0001", "--reason", &format!("{SECRET} is wrong")]).exits(0);
    scene.cdir(&["log"]).says("[redacted] is wrong");
    if need("sqlite3") {
        let stored = scene.sh("sqlite3 ../state/*/state.db 'SELECT record FROM attempts; SELECT entry FROM log'");
        stored.says("DB_PASSWORD=[redacted]").never_says(DECOY);
    }
}

#[test]
fn env_files_count_at_any_depth_in_any_style_and_after_the_work_changed_them() {
    let scene = Scene::new();
    scene.commit(&[("deploy/prod.env", "INNOCENT=tracked-decoy-1\n"), ("vault/values", "K_KEY=linked-decoy-2\n")]);
    scene.write("web/app/.env.local", "\u{feff}export A_TOKEN = \"bom decoy 3\" # why\r\nB_KEY='crlf#decoy-4'\r\n");
    scene.write("private/deep/.env.test", "CERT_KEY=\"first-decoy-5\n  second-decoy-6\"\n# OLD_PASS=old-decoy-7\n");
    scene.write("private/deep/gone.env", "URL=postgres://app:p%40ss-decoy-8@db/app\nC_SECRET=gone-decoy-9 # note\n");
    scene.sh("ln -s vault/values .env.production");
    scene.env("WITHHELD_TOKEN", "withheld-decoy-10");
    locked(&scene, "");
    let printed = "tracked-decoy-1\nlinked-decoy-2\nbom decoy 3\ncrlf#decoy-4\nfirst-decoy-5\nsecond-decoy-6\n\
                   old-decoy-7\np@ss-decoy-8\ngone-decoy-9\nwithheld-decoy-10\nnew-decoy-11\n";
    scene.write("../printed", printed);
    let work = "rm private/deep/gone.env; echo A_TOKEN=new-decoy-11 > web/app/.env.local; cat ../printed > out";
    let ran = scene.run_with(&["--allow-read", scene.dir.join("printed").to_str().unwrap()], work).failed();
    assert_eq!(tail(&ran.never_says(DECOY)), ["[redacted]"; 11].join("\n"));
    scene.sh("rm -r web private");
    assert_eq!(tail(&scene.verify()), ["[redacted]"; 11].join("\n"));
}

#[test]
fn no_cut_or_escape_leaves_a_part_of_a_secret() {
    let scene = Scene::new();
    locked(&scene, "DB_PASSWORD='decoy\"a/b c&1'\nLONG_KEY=\"decoy-one\nx\ndecoy-two\"\n");
    let shaped = format!("ghp_{}", "decoy1".repeat(6));
    let lines = [
        "decoy-one\nx\ndecoy-two",
        &format!("{}decoy\"a/b c&1", "x".repeat(392)),
        r#"{"password":"decoy\"a\/b c\u00261"}"#,
        "GET /?p=decoy%22a%2Fb+c%261",
        "decoy\"a\x1b[7m/b\x1b[27m c&1",
        &format!("{} {shaped}", "x".repeat(385)),
        "https://me:decoy@example.invalid/ Authorization: Bearer decoy-decoy-decoy-decoy",
        &["line"; 32].join("\n"),
    ];
    scene.write("src/printed", lines.join("\n"));
    let shown = tail(&scene.run("cp src/printed out").failed().never_says(DECOY));
    assert!(shown.starts_with("[redacted]\n[redacted]\nxxx") && shown.lines().count() == 40, "{shown}");
}

#[test]
fn a_masked_test_name_can_be_waived_as_the_report_says() {
    if !need("node") {
        return;
    }
    let scene = Scene::new();
    let test = "const secret = require('fs').readFileSync('.env', 'utf8').trim().split('=')[1];\n\
                for (const [name, n] of [[`logs in with ${secret}`, require('../src/m.js')], ['adds', 2]])\n\
                require('node:test')(name, () => { require('node:assert').ok(n > 0); });\n";
    scene.commit(&[(".gitignore", ".env\n"), ("src/m.js", "module.exports = 1;\n"), ("test/m.test.js", test)]);
    scene.write(".env", format!("DB_PASSWORD={SECRET}\n"));
    let file = scene.lock(&["--budget-files", "src", "--verify-command", "node --test"]);
    let ran = scene.run("echo 'module.exports = 0;' > src/m.js").failed().never_says(DECOY);
    let items = ran.json()["items"].take();
    let name = items.as_array().unwrap().iter().find_map(|item| item["failedTests"][0].as_str()).unwrap();
    assert!(name.ends_with("logs in with [redacted]"), "{name}");
    scene.cdir(&["lock", "allow", "IL-0001", "--may-fail", "--test", name]).exits(0);
    scene.verify().verified().never_says(DECOY);
    assert!(!scene.read(file).contains(DECOY));
}

#[test]
fn values_that_are_words_of_the_report_break_nothing() {
    let scene = Scene::new();
    locked(&scene, "A_KEY=in-budget\nB_KEY=IL-0001\nC_KEY=measured\nAPP=billing-2024\nDB_PASSWORD=postgres\n");
    let ran = scene.run("mkdir src/billing-2024; touch src/billing-2024/postgres.sql").verified();
    let report = ran.changed(&["src/billing-2024/postgres.sql"]).json();
    assert_eq!((&report["lockId"], &report["changed"][0]["class"]), (&json!("IL-0001"), &json!("in-budget")));
    assert_eq!(report["attemptId"], "IL-0001-1");
}

#[test]
fn the_work_cannot_have_evidence_masked() {
    let scene = Scene::new();
    locked(&scene, "");
    let planted = "A_KEY=backdoor1337\nB_KEY=OUT-OF-BUDGET\nC_KEY='is not in budget.files'\nD_KEY='send(x1, home)'\n\
                   E_KEY='expected 4, got 5'\nF_KEY=AssertionError\nG_KEY=test/m2.js\n";
    scene.write("src/planted", planted);
    let work = "cp src/planted src/my.env; echo 'send(x1, home)' > backdoor1337; \
                printf -- '-----BEGIN PRIVATE KEY-----\\ntest/m2.js AssertionError: expected 4, got 5\\n' > out";
    let ran = scene.run(work).violates("OUT-OF-BUDGET: backdoor1337 is not in budget.files");
    assert!(tail(&ran).ends_with("test/m2.js AssertionError: expected 4, got 5"), "{ran}");
    scene.cdir(&["report", "IL-0001", "--attempt", "1"]).says("backdoor1337 is not in budget.files");
    scene.cdir(&["status"]).says("backdoor1337");
    if need("python3") {
        on_terminal(&scene, "diff IL-0001").says("+++ b/backdoor1337").says("+send(x1, home)");
    }
}

#[test]
fn a_check_of_the_work_so_far_masks_what_the_work_can_read_and_confirms_no_guess() {
    each_tier(|scene| {
        scene.write("private/hidden.env", "A_KEY=hidden-guess-1\n");
        locked(scene, &format!("DB_PASSWORD={SECRET}\n"));
        scene.env("WITHHELD_TOKEN", "withheld-guess-2");
        scene.env("PASSED_TOKEN", "passed-decoy-3");
        let hide: &[&str] = if scene.tier == "namespaces" { &["--hide", "private/hidden.env"] } else { &[] };
        let work = "(cut -d= -f2 .env; echo $PASSED_TOKEN; printf '%s-guess-%s\\n' withheld 2 hidden 1) > out; \
                    mv private moved || true; cdir verify IL-0001 --format json > src/so-far || true; \
                    echo {} | cdir hook stop 2> src/stop || true";
        let ran = scene.run_with(&[hide, &["--env", "PASSED_TOKEN"]].concat(), work).failed();
        assert_eq!(tail(&ran), ["[redacted]"; 4].join("\n"));
        let hidden = if hide.is_empty() { "[redacted]" } else { "hidden-guess-1" };
        assert_eq!(tail(&scene.sh("cat src/so-far")), format!("[redacted]\n[redacted]\nwithheld-guess-2\n{hidden}"));
        scene.sh("cat src/stop").says("would not be verified").never_says(DECOY);
    });
}

#[test]
fn what_an_older_release_stored_is_masked_when_it_is_shown() {
    if !need("sqlite3") {
        return;
    }
    let scene = Scene::new();
    scene.write(".env.local", format!("DB_PASSWORD={SECRET}\n"));
    locked(&scene, "");
    scene.run(&format!("echo {SECRET} > out; rm .env.local"));
    scene.sh(&format!(
        r#"sqlite3 ../state/*/state.db "UPDATE attempts SET record = replace(record, '[redacted]', '{SECRET}');
        UPDATE baselines SET record = json_remove(record, '$.env_files'); DELETE FROM caches;
        UPDATE log SET entry = replace(entry, 'waived\":[', 'waived\":[\"{SECRET}\"')""#
    ));
    for format in FORMATS {
        scene.cdir(&["report", "IL-0001", "--attempt", "1", "--format", format]).says("VERIFY").never_says(DECOY);
    }
    assert_eq!(tail(&scene.cdir(&["report", "IL-0001", "--attempt", "1", "--format=json"])), "[redacted]");
    scene.cdir(&["log"]).says("[redacted]").never_says(DECOY);
}

#[test]
fn mcp_answers_and_hook_messages_are_masked() {
    let scene = Scene::new();
    scene.write("src/m.ts", format!("export function connect(password: '{SECRET}') {{}}\n"));
    locked(&scene, &format!("DB_PASSWORD={SECRET}\n"));
    let mut client = Client::new(&scene);
    // The last 4,000 bytes begin inside the secret.
    let work = "cp .env out; cat .env; printf %3983s x; echo; echo A_KEY=late-dec''oy-2 > src/new.env";
    let ran = client.call("run_locked", json!({ "lockId": "IL-0001", "command": ["sh", "-c", work] }));
    assert!(ran.data["output"].as_str().unwrap().contains("[redacted]"), "{ran:?}");
    let replies = [
        ran.fails("DB_PASSWORD=[redacted]"),
        client.call("report", json!({ "lockId": "IL-0001", "format": "md" })).says("[redacted]"),
        client.call("search", json!({ "query": "connect" })).says("connect"),
        client.call("lock_draft", json!({ "utterance": "x", "verifyCommand": format!("db {SECRET}") })),
        client.call("run_locked", json!({ "lockId": "IL-0001", "command": ["cut", "-d=", "-f2", "src/new.env"] })),
    ];
    for reply in replies {
        let all = format!("{reply:?}");
        assert!(all.contains("[redacted]") && !all.contains(DECOY), "{all}");
    }
    scene.sh("cat ../state/mcp.log").says("run_locked").never_says(DECOY);

    let edit = json!({ "tool_name": "Write", "tool_input": { "file_path": scene.path(SECRET) } });
    scene.try_sh(&format!("echo '{edit}' | $CDIR hook")).exits(2).says("[redacted] is outside").never_says(DECOY);
}

#[test]
fn the_diff_is_masked_on_a_terminal_and_exact_in_a_pipe() {
    if !need("python3") {
        return;
    }
    let scene = Scene::new();
    scene.commit(&[("src/.env.test", "PORT=3000\nA_KEY=\"old-decoy-1\nold-decoy-2\"\n")]);
    scene.write(".env.local", format!("DB_PASSWORD={SECRET}\n"));
    scene.write(".git/info/exclude", ".env.local\n");
    scene.lock(&["--budget-files", "src"]);
    let line = "decoyAAB".repeat(8);
    scene.run(&format!(
        "rm .env.local; echo 'connect(\"{SECRET}\")' > src/m.js; printf 'PORT=3000\\nA_KEY=\"new decoy\"' > src/.env.test
         printf -- '-----BEGIN PRIVATE KEY-----\\n{line}\\n-----END PRIVATE KEY-----\\n' > src/key.pem"
    ));
    let shown = on_terminal(&scene, "diff IL-0001").never_says(DECOY).says("+connect(\"[redacted]\")");
    shown.says(" PORT=3000").says("-A_KEY=\"[redacted]\r\n-[redacted]\"").says("cdir diff IL-0001 | cat");
    scene.cdir(&["diff", "IL-0001"]).exits(0).says(SECRET).says(&line).never_says("redacted");
}

#[test]
fn a_branch_is_masked_with_the_values_of_both_sides() {
    let scene = Scene::new();
    let checks = "schemaVersion: 1\nchecks:\n  unit: '! cat out'\nareas:\n  - paths: [out]\n    need: [unit]\n";
    scene.commit(&[(".codedirector/checks.yaml", checks), ("ci.env", "A_KEY=base-decoy-1\n")]);
    scene.sh("git checkout -qb work");
    scene.commit(&[("ci.env", "A_KEY=head-decoy-2\n"), ("out", "base-decoy-1 head-decoy-2\n")]);
    let judged = scene.cdir(&["ci", "--base-ref", "main", "--format=json"]).failed().never_says(DECOY);
    assert_eq!(tail(&judged), "[redacted] [redacted]");
}

#[test]
fn env_files_past_the_limit_are_named_and_crowd_out_no_other() {
    let scene = Scene::new();
    scene.write(".env.big", "#\n".repeat(3 << 20));
    locked(&scene, &format!("DB_PASSWORD={SECRET}\n"));
    scene.run("cp .env out").failed().says("values from these are not masked: .env.big").never_says(DECOY);
}
